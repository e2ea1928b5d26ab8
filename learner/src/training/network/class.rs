//! A user's PyTorch class. Its logits come to this process for the loss, and their gradient goes back.

use outply_model::python::{Class, ClassInfo, Host, Instance, PythonBatch};
use outply_model::{Compute, Example, ModelInfo, Policy, Predictions, Weights, download, upload};
use outply_run::Error;
use serde_json::{Value, json};
use tch::{Device, Tensor};

use super::{Encoded, Network, Rate, own};
use crate::Config;

pub struct UsersClass {
    description: String,
    /// `[optimizer]`, for a class that brings none of its own.
    settings: Value,
    trained: Instance,
    reference: Option<Instance>,
}

impl UsersClass {
    /// A new network, or that of a model `file`. The file's arguments stand where `config` gives none, and
    /// are added to it.
    pub fn open(
        class: Class,
        config: &mut Config,
        compute: Compute,
        file: Option<&[u8]>,
    ) -> Result<Self, Error> {
        let mut info = match file {
            Some(file) => stored(file).inspect(|info| class.compare(info))?,
            None => ClassInfo { seed: config.seed, ..ClassInfo::default() },
        };
        info.arguments
            .extend(config.model.arguments.iter().map(|(key, value)| (key.clone(), json!(value))));
        config.model.arguments = toml::Table::try_from(&info.arguments)?;
        let description = format!("{} with {}", compute.torch_device(), class.name);
        let host = Host::start(class, compute, config.model.timeout_seconds)?;
        let trained = host.build(&info, file.unwrap_or_default(), true)?;
        Ok(Self { description, settings: json!(config.optimizer), trained, reference: None })
    }

    fn build(&self, file: &[u8]) -> Result<Instance, Error> {
        Ok(self.trained.host().build(&stored(file)?, file, false)?)
    }
}

fn stored(file: &[u8]) -> Result<ClassInfo, Error> {
    let class = ModelInfo::header(file)?.class;
    class.ok_or_else(|| Error::input("the checkpoint has a built-in design; leave out --model"))
}

fn logits(network: &Instance, inputs: &Encoded, trains: bool) -> Result<Tensor, Error> {
    let batch: &PythonBatch = own(inputs);
    Ok(upload(&network.forward(batch, trains)?, Device::Cpu)
        .view(batch.shape.map(|size| size as i64)))
}

impl Network for UsersClass {
    fn describe(&self) -> String {
        self.description.clone()
    }

    fn parameter_count(&self) -> u64 {
        self.trained.info().parameters
    }

    fn pass_size(&self) -> usize {
        self.trained.batch_size()
    }

    fn is_asynchronous(&self) -> bool {
        true
    }

    fn encode(&self, examples: &[Example]) -> Encoded {
        Box::new(self.trained.encode(examples))
    }

    fn forward(&self, inputs: &Encoded) -> Result<Predictions, Error> {
        Ok(Predictions { logits: logits(&self.trained, inputs, false)?, values: None })
    }

    fn reference_logits(&self, inputs: &Encoded) -> Result<Option<Tensor>, Error> {
        self.reference.as_ref().map(|reference| logits(reference, inputs, false)).transpose()
    }

    fn logits_of(&self, examples: &[Example]) -> Result<Vec<Vec<f32>>, Error> {
        Ok(self.trained.logits_of(examples)?)
    }

    fn add_gradient(
        &mut self,
        inputs: &Encoded,
        loss: Box<dyn FnOnce(Predictions) -> Tensor + '_>,
    ) -> Result<(), Error> {
        let logits = logits(&self.trained, inputs, true)?.set_requires_grad(true);
        let loss = loss(Predictions { logits: logits.shallow_clone(), values: None });
        loss.backward();
        let arguments = json!({ "is_loss_finite": download::<f32>(&loss)[0].is_finite() });
        let slopes: Vec<u8> =
            download(&logits.grad()).into_iter().flat_map(f32::to_le_bytes).collect();
        Ok(self.trained.host().tell("backward", arguments, &slopes)?)
    }

    fn step(
        &mut self,
        rate: Rate,
        accept: Box<dyn FnOnce(Tensor) -> Option<f64> + '_>,
    ) -> Result<(), Error> {
        let step = json!({ "peak": rate.peak, "share": rate.share, "settings": self.settings });
        accept(upload(&[self.trained.host().step(step)?], Device::Cpu));
        Ok(())
    }

    fn freeze(&mut self) -> Result<(), Error> {
        self.restore_reference(&self.model_file(0)?)?;
        self.restore_optimizer(&[])
    }

    fn restore_reference(&mut self, file: &[u8]) -> Result<(), Error> {
        self.reference = Some(self.build(file)?);
        Ok(())
    }

    fn load(&self, file: &[u8]) -> Result<Policy, Error> {
        Ok(Policy::Class(self.build(file)?.into()))
    }

    fn weights(&self) -> Option<Weights> {
        None
    }

    fn model_file(&self, step: u64) -> Result<Vec<u8>, Error> {
        Ok(self.trained.to_safetensors(step, false)?)
    }

    fn optimizer_file(&self) -> Result<Vec<u8>, Error> {
        Ok(self.trained.host().ask("save_optimizer", json!({}), &[])?.1)
    }

    fn restore_optimizer(&mut self, file: &[u8]) -> Result<(), Error> {
        Ok(self.trained.host().ask("restore_optimizer", json!({}), file).map(drop)?)
    }
}
