//! A class in its process, and the networks that have been made of it there.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use super::batch::encode_batch;
use super::process::Process;
use super::{Class, ClassError, ClassInfo, TIMEOUT_SECONDS};
use crate::example::columns;
use crate::parallel::threads;
use crate::{Compute, Example, ModelInfo};

/// Raised whenever the messages change. `_networks.py` has the same number.
const PROTOCOL: u32 = 1;
/// Positions in one pass, on a CPU and on a GPU.
const BATCH_SIZES: [usize; 2] = [256, 1024];

/// A Python process that has imported a class. Threads take turns with it.
pub struct Host {
    class: Class,
    compute: Compute,
    timeout_seconds: u64,
    process: Mutex<Process>,
    /// The class's first failure. Every later request gets it too, but for those that save.
    failure: Mutex<Option<ClassError>>,
    instances: AtomicU64,
}

/// One network of a class.
pub struct Instance {
    host: Arc<Host>,
    id: u64,
    info: ClassInfo,
    /// The version of the sparse facts, if it reads them.
    facts: Option<u32>,
}

/// Examples, encoded for a class.
pub struct PythonBatch {
    arrays: Vec<u8>,
    /// That of its logits: positions, and the most moves of any.
    pub shape: [usize; 2],
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics with the lock")
}

impl Host {
    /// Runs the class's file. PyTorch gets as many threads as the calling thread has.
    pub fn start(
        class: Class,
        compute: Compute,
        timeout_seconds: u64,
    ) -> Result<Arc<Self>, ClassError> {
        let request = json!({
            "protocol": PROTOCOL,
            "file": class.file.to_string_lossy(),
            "name": class.name,
            "device": compute.torch_device(),
            "threads": threads(),
        });
        let process = Mutex::new(Process::start(timeout_seconds)?);
        let (failure, instances) = Default::default();
        let host = Self { class, compute, timeout_seconds, process, failure, instances };
        host.ask("open", request, &[])?;
        Ok(Arc::new(host))
    }

    /// A new network. It gets the tensors of a model `file`, unless that is empty. Each process has at most one
    /// that `trains`, and the others share its frozen parameters.
    pub fn build(
        self: &Arc<Self>,
        info: &ClassInfo,
        file: &[u8],
        trains: bool,
    ) -> Result<Instance, ClassError> {
        let (id, ClassInfo { arguments, seed, .. }) =
            (self.instances.fetch_add(1, Ordering::Relaxed), info);
        let request =
            json!({ "network": id, "arguments": arguments, "seed": seed, "trains": trains });
        let (built, _) = self.ask("build", request, file)?;
        let info = ClassInfo {
            name: self.class.name.clone(),
            sha256: self.class.sha256.clone(),
            parameters: built["parameters"].as_u64().unwrap_or_default(),
            ..info.clone()
        };
        let facts = built["facts"].as_u64().map(|version| version as u32);
        Ok(Instance { host: self.clone(), id, info, facts })
    }

    /// The class's first failure, if it has had one.
    pub fn check(&self) -> Result<(), ClassError> {
        locked(&self.failure).clone().map_or(Ok(()), Err)
    }

    /// Calls a method of `Networks` in `_networks.py`, and waits for its reply.
    pub fn ask(
        &self,
        method: &str,
        arguments: Value,
        data: &[u8],
    ) -> Result<(Value, Vec<u8>), ClassError> {
        self.with_process(method, |process| {
            process.send(&request(method, arguments, true), data)?;
            process.receive()
        })
    }

    /// The same without waiting, so that this process can work meanwhile. A failure shows in the next `ask`.
    pub fn tell(&self, method: &str, arguments: Value, data: &[u8]) -> Result<(), ClassError> {
        self.with_process(method, |process| process.send(&request(method, arguments, false), data))
    }

    /// Has the trained network step, unless its loss was not finite. The gradient's norm, or else NaN, comes back
    /// while it does.
    pub fn step(&self, arguments: Value) -> Result<f64, ClassError> {
        self.with_process("step", |process| {
            process.send(&request("gradient_norm", json!({}), true), &[])?;
            process.send(&request("step", arguments, false), &[])?;
            Ok(process.receive()?.0["norm"].as_f64().unwrap_or(f64::NAN))
        })
    }

    fn with_process<T>(
        &self,
        method: &str,
        work: impl FnOnce(&mut Process) -> Result<T, ClassError>,
    ) -> Result<T, ClassError> {
        let mut process = locked(&self.process);
        if !method.starts_with("save") {
            self.check()?;
        }
        // Importing PyTorch and making a network take a while, however quick its steps are.
        let least = if ["open", "build"].contains(&method) { TIMEOUT_SECONDS } else { 0 };
        process.patience = self.timeout_seconds.max(least);
        work(&mut process)
            .inspect_err(|error| _ = locked(&self.failure).get_or_insert(error.clone()))
    }
}

fn request(method: &str, arguments: Value, wants_reply: bool) -> Value {
    json!({ "method": method, "arguments": arguments, "wants_reply": wants_reply })
}

impl Instance {
    /// Its process.
    pub fn host(&self) -> &Arc<Host> {
        &self.host
    }

    /// What its model file says of it.
    pub fn info(&self) -> &ClassInfo {
        &self.info
    }

    /// The most positions in one pass.
    pub fn batch_size(&self) -> usize {
        BATCH_SIZES[usize::from(self.host.compute.has_gpu_paths())]
    }

    /// Makes its inputs.
    pub fn encode(&self, examples: &[Example]) -> PythonBatch {
        let shape = [examples.len(), columns(examples)];
        PythonBatch { arrays: encode_batch(examples, self.facts), shape }
    }

    /// The logits of a batch, in padded rows. A pass that `trains` waits for their gradient.
    pub fn forward(&self, batch: &PythonBatch, trains: bool) -> Result<Vec<f32>, ClassError> {
        let request = json!({ "network": self.id, "trains": trains, "threads": threads() });
        let (_, logits) = self.host.ask("forward", request, &batch.arrays)?;
        Ok(logits.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect())
    }

    /// For each example, a logit for each of its moves.
    pub fn logits_of(&self, examples: &[Example]) -> Result<Vec<Vec<f32>>, ClassError> {
        let mut all = Vec::with_capacity(examples.len());
        for part in examples.chunks(self.batch_size()) {
            let batch = self.encode(part);
            let logits = self.forward(&batch, false)?;
            let rows = logits.chunks(batch.shape[1]).zip(part);
            all.extend(rows.map(|(row, example)| row[..example.outputs()].to_vec()));
        }
        Ok(all)
    }

    /// Its model file, as of a training step. If it `merges`, any adapters are added to the weights they adapt.
    pub fn to_safetensors(&self, step: u64, merges: bool) -> Result<Vec<u8>, ClassError> {
        let header = ModelInfo::of_class(self.info.clone(), step).to_header();
        let request = json!({ "network": self.id, "header": header, "merges": merges });
        Ok(self.host.ask("save", request, &[])?.1)
    }

    /// Its adapters, as the two files of `peft`: `adapter_config.json` and `adapter_model.safetensors`.
    pub fn adapter(&self) -> Result<(Value, Vec<u8>), ClassError> {
        self.host.ask("save_adapter", json!({ "network": self.id }), &[])
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        let _ = self.host.tell("forget", json!({ "network": self.id }), &[]);
    }
}
