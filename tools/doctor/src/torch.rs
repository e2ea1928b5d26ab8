//! Checking libtorch, and the device that it runs on.

use std::path::Path;

use outply_game::Game;
use outply_model::{
    Architecture, Compute, ComputeError, Design, DeviceChoice, Head, Layout, Precision, Weights,
};

use crate::{Fault, Finding};

/// The release that tch is built against.
const LIBTORCH_VERSION: &str = "2.11";
/// As a share of the gradient's length. bf16 alone is off by a few per cent.
const TOLERANCE: f32 = 0.15;

/// Looks at the library that the loader really chose, which `LD_LIBRARY_PATH` can change.
pub fn check_library() -> Finding {
    const REMEDY: &str = "take any other torch off LD_LIBRARY_PATH, or install outply again";
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
    let loaded =
        maps.lines().find_map(|line| line[line.find('/')?..].strip_suffix("/libtorch_cpu.so"));
    let directory = Path::new(loaded.unwrap_or(env!("OUTPLY_LIBTORCH_LIB")));
    // A deployed copy may have no headers, and so no version to read.
    let found = match header_version(directory) {
        Some(version) if !version.starts_with(&format!("{LIBTORCH_VERSION}.")) => {
            let detail = format!("{} is {version}, not {LIBTORCH_VERSION}", directory.display());
            return Err(Fault::new(detail, REMEDY));
        }
        Some(version) => format!("{version} in {}", directory.display()),
        None => format!("in {}", directory.display()),
    };
    reference_probe(probed_layouts()[0])
        .map_err(|cause| Fault::new(format!("{found}: {cause}"), REMEDY))?;
    Ok(found)
}

fn header_version(lib: &Path) -> Option<String> {
    let header = ["headeronly", "csrc/api/include/torch"].iter().find_map(|folder| {
        std::fs::read_to_string(lib.join(format!("../include/torch/{folder}/version.h"))).ok()
    })?;
    let part = |name| {
        let prefix = format!("#define TORCH_VERSION_{name} ");
        header.lines().find_map(|line| line.strip_prefix(&prefix))
    };
    Some(format!("{}.{}.{}", part("MAJOR")?, part("MINOR")?, part("PATCH")?))
}

/// Runs the network on the device, at the precision that training would use there.
pub fn check_device(choice: DeviceChoice) -> Finding {
    const REMEDY: &str = "check that nvidia-smi shows the GPU and a driver for libtorch's CUDA \
                          (13.0 in PyPI's torch), or pass --device cpu";
    let compute = Compute::select(choice, Precision::Auto)
        .map_err(|error| Fault { bad_input: true, ..Fault::new(error, REMEDY) })?;
    let remedy = if compute.is_cuda() { REMEDY } else { "install outply again on this machine" };
    let fault = |cause: String| Fault::new(format!("{compute}: {cause}"), remedy);
    let mut error = 0f32;
    for layout in probed_layouts() {
        let actual = probe(layout, compute).map_err(fault)?;
        let expected = reference_probe(layout).map_err(fault)?;
        let distance = actual.iter().zip(&expected).map(|(a, b)| (a - b).powi(2)).sum::<f32>();
        error = error
            .max((distance / expected[1..].iter().map(|each| each * each).sum::<f32>()).sqrt());
    }
    if error > TOLERANCE {
        return Err(fault(format!(
            "its loss and gradient are {:.0}% off the CPU's in fp32",
            100.0 * error
        )));
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let mut found =
        format!("{compute}, {cores} CPU core(s), gradients within {:.1}% of fp32", 100.0 * error);
    if choice == DeviceChoice::Auto
        && let Err(ComputeError::NoCuda(why)) =
            Compute::select(DeviceChoice::Cuda(0), Precision::Auto)
    {
        found += &format!("; no GPU: {why}");
    }
    Ok(found)
}

fn probed_layouts() -> [Layout; 2] {
    [(Architecture::TINY, Design::Graph), (Architecture::sparse(64), Design::Sparse)]
        .map(|(architecture, design)| Layout::new(architecture, design, Head::Moves))
}

/// [`probe`] on libtorch, on the CPU and in fp32.
fn reference_probe(layout: Layout) -> Result<Vec<f32>, String> {
    let compute = Compute::select(DeviceChoice::Cpu, Precision::Fp32);
    probe(layout, compute.map_err(|error| error.to_string())?.without_kernels())
}

/// A seeded network's loss and gradient. tch reports libtorch's errors by panicking.
fn probe(layout: Layout, compute: Compute) -> Result<Vec<f32>, String> {
    let pass = || Weights::random(layout, 0).on(compute).loss_and_gradient(&Game::new());
    match std::panic::catch_unwind(pass) {
        Ok(values) if values.iter().all(|value| value.is_finite()) => Ok(values),
        Ok(_) => Err("a backward pass gave numbers that are not finite".into()),
        Err(_) => Err("a forward pass failed, with the message above".into()),
    }
}
