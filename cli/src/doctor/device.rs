//! Checking a device: every design must compute, train, save and resume there as it does on the CPU.

use std::panic::{AssertUnwindSafe, catch_unwind};

use outply_chess::Game;
use outply_learner::trial_run;
use outply_model::{
    Compute, ComputeError, Design, DeviceChoice, Example, Layout, Precision, Trainable, Weights,
};
use outply_run::config::Config;

use crate::doctor::{Fault, Finding};

/// As a share of the gradient's length. bf16 alone is off by a few per cent.
const GRADIENT_TOLERANCE: f32 = 0.15;
/// The same for three steps. AdamW and Muon scale a gradient's smallest parts up, and its rounding with them.
const STEP_TOLERANCE: f32 = 0.7;

/// Tries the device at the precision that training would use there.
pub fn check(choice: DeviceChoice) -> Finding {
    const REMEDY: &str = "check that nvidia-smi shows the GPU and driver 580 or newer, or pass \
                          --device cpu";
    let compute = Compute::select(choice, Precision::Auto)
        .map_err(|error| Fault { bad_input: true, ..Fault::new(error, REMEDY) })?;
    let remedy = if compute.is_cuda() { REMEDY } else { "install outply again on this machine" };
    let mut worst = 0f32;
    for design in Design::all() {
        let error = compare(Layout::smallest(design), compute)
            .map_err(|cause| Fault::new(format!("{compute}, {design} design: {cause}"), remedy))?;
        worst = worst.max(error);
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let mut found = format!(
        "{compute}, {cores} CPU core(s); every design trains, saves and resumes, with gradients \
         within {:.1}% of fp32",
        100.0 * worst
    );
    if choice == DeviceChoice::Auto
        && let Err(ComputeError::NoCuda(why)) =
            Compute::select(DeviceChoice::Cuda(0), Precision::Auto)
    {
        found += &format!("; no GPU: {why}");
    }
    Ok(found)
}

/// Whether libtorch computes at all.
pub fn check_cpu() -> Result<(), String> {
    gradient(Layout::smallest(Design::first()), reference()?).map(drop)
}

/// libtorch on the CPU, in fp32.
fn reference() -> Result<Compute, String> {
    let compute = Compute::select(DeviceChoice::Cpu, Precision::Fp32);
    Ok(compute.map_err(|error| error.to_string())?.without_kernels())
}

/// Returns the gradient's error.
fn compare(layout: Layout, compute: Compute) -> Result<f32, String> {
    type Probe = fn(Layout, Compute) -> Result<Vec<f32>, String>;
    let error = |what: &str, probe: Probe, tolerance: f32| {
        let (found, expected) = (probe(layout, compute)?, probe(layout, reference()?)?);
        let distance = found.iter().zip(&expected).map(|(a, b)| (a - b).powi(2)).sum::<f32>();
        let error = (distance / expected.iter().map(|each| each * each).sum::<f32>()).sqrt();
        if error <= tolerance {
            return Ok(error);
        }
        Err(format!("{what} {:.0}% off the CPU's in fp32", 100.0 * error))
    };
    let of_gradient = error("its gradient is", gradient, GRADIENT_TOLERANCE)?;
    error("its optimiser's steps are", steps, STEP_TOLERANCE)?;
    Ok(of_gradient)
}

fn gradient(layout: Layout, compute: Compute) -> Result<Vec<f32>, String> {
    let network = || Trainable::new(&Weights::random(layout, 0), compute);
    caught("a backward pass", || Ok(network().sample_gradient(Example::legal(&Game::new()))))
}

/// GRPO's steps with the design's own defaults, which for a transformer include Muon.
fn steps(layout: Layout, compute: Compute) -> Result<Vec<f32>, String> {
    let mut config = Config::of_design(layout.design);
    config.set_layout(layout);
    config.grpo.groups_per_step = 16;
    caught("a train step", || trial_run(&config, compute).map_err(|error| error.to_string()))
}

/// tch reports libtorch's errors by panicking.
fn caught(what: &str, work: impl FnOnce() -> Result<Vec<f32>, String>) -> Result<Vec<f32>, String> {
    catch_unwind(AssertUnwindSafe(work))
        .map_err(|_| format!("{what} failed, with the message above"))?
}
