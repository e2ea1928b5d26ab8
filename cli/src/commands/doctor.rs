//! `outply doctor`: tries each thing that a run needs, and says how to mend what fails.

use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};

use outply_engine::{EngineError, Pool, Search, find_stockfish};
use outply_game::{Centipawns, Game};
use outply_model::{
    Architecture, Compute, ComputeError, Design, DeviceChoice, Head, Layout, Precision, Weights,
};
use serde::Serialize;

use crate::failure::bad_usage;
use crate::output::Output;

/// The release that tch is built against.
const LIBTORCH_VERSION: &str = "2.11";
/// Room for the checkpoints and logs of a default run, many times over.
const MIN_FREE_BYTES: u64 = 500_000_000;
/// As a share of the gradient's length. bf16 alone is off by a few per cent.
const TOLERANCE: f32 = 0.15;

#[derive(clap::Args)]
pub struct Args {
    /// Stockfish [default: the one on PATH, in /usr/games or in the set-up's cache]
    #[arg(long, value_name = "PATH")]
    engine: Option<PathBuf>,
    /// The device to check: auto, cpu, cuda or cuda:N
    #[arg(long, default_value = "auto")]
    device: DeviceChoice,
    /// The directory whose disk is checked; it need not exist yet
    #[arg(long, value_name = "DIR", default_value = "runs")]
    run: PathBuf,
}

#[derive(Serialize)]
struct Report {
    ok: bool,
    checks: Vec<Check>,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    ok: bool,
    detail: String,
    /// Null if the check passed.
    remedy: Option<&'static str>,
}

struct Fault {
    detail: String,
    remedy: &'static str,
    /// Whether a flag is to blame, and not the machine.
    bad_input: bool,
}

/// What a check found, in words.
type Finding = Result<String, Fault>;

pub fn run(args: Args, output: Output) -> anyhow::Result<()> {
    // The device goes first: libtorch looks for CUDA once, before its first tensor.
    let device = device(args.device);
    let findings = [
        ("engine", engine(args.engine.as_deref())),
        ("libtorch", libtorch()),
        ("device", device),
        ("disk", disk(&args.run)),
    ];
    let bad_input = findings.iter().any(|(_, found)| found.as_ref().is_err_and(|f| f.bad_input));
    let checks = Vec::from(findings.map(|(name, finding)| match finding {
        Ok(detail) => Check { name, ok: true, detail, remedy: None },
        Err(fault) => Check { name, ok: false, detail: fault.detail, remedy: Some(fault.remedy) },
    }));
    let failed: Vec<_> = checks.iter().filter(|check| !check.ok).map(|check| check.name).collect();
    output.print(&Report { ok: failed.is_empty(), checks })?;
    if failed.is_empty() {
        return Ok(());
    }
    let message = format!("not ready to train: mend the {}", failed.join(" and the "));
    Err(if bad_input { bad_usage(message) } else { anyhow::anyhow!(message) })
}

/// Scores two moves as an actor would. One of them mates.
fn engine(given: Option<&Path>) -> Finding {
    const REMEDY: &str =
        "install Stockfish (`make build` or `apt install stockfish`), or name one with --engine";
    let fault = |error: EngineError| Fault {
        bad_input: given.is_some() && error.is_bad_input(),
        ..Fault::new(error, REMEDY)
    };
    let path = find_stockfish(given).map_err(fault)?;
    let pool = Pool::start(&path, 1).map_err(fault)?;
    let game = Game::from_fen("6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1").expect("the FEN is valid");
    let moves = ["a1a8", "a1a2"].map(|text| game.parse_uci(text).expect("it is legal")).to_vec();
    let scores = pool.submit(vec![Search { game, moves, depth: 2 }]).wait().map_err(fault)?;
    let found = format!("{} at {}", pool.version(), path.display());
    if scores[0][0] != Centipawns::MATE || scores[0][1] == Centipawns::MATE {
        return Err(Fault::new(format!("{found} misjudges a mate in one"), REMEDY));
    }
    Ok(found)
}

/// Looks at the library that the loader really chose, which `LD_LIBRARY_PATH` can change.
fn libtorch() -> Finding {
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
fn device(choice: DeviceChoice) -> Finding {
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
    let cores = crate::machine::cores();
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

/// Writes and syncs a file as a checkpoint would, and leaves nothing behind.
fn disk(run: &Path) -> Finding {
    const REMEDY: &str = "give `train` a --run directory that you can write to";
    let fault = |path: &Path, error: std::io::Error| {
        Fault::new(format!("cannot write to {}: {error}", path.display()), REMEDY)
    };
    let run = std::path::absolute(run).map_err(|error| fault(run, error))?;
    let existing = run.ancestors().find(|path| path.symlink_metadata().is_ok()).unwrap_or(&run);
    let space = rustix::fs::statvfs(existing).map_err(|error| fault(existing, error.into()))?;
    let free = space.f_bavail.saturating_mul(space.f_frsize);
    let found = format!("{:.1} GB free for {}", free as f64 / 1e9, run.display());
    let written = tempfile::tempfile_in(existing).and_then(|mut file| {
        file.write_all(&[0; 4096])?;
        file.sync_all()
    });
    match written {
        Err(error) if error.kind() != std::io::ErrorKind::StorageFull => {
            Err(fault(existing, error))
        }
        Ok(()) if free >= MIN_FREE_BYTES => Ok(found),
        _ => Err(Fault::new(
            format!("only {found}; keep {:.1} GB free", MIN_FREE_BYTES as f64 / 1e9),
            "delete old runs, or give `train` a --run directory on a larger disk",
        )),
    }
}

impl Fault {
    fn new(detail: impl ToString, remedy: &'static str) -> Self {
        Self { detail: detail.to_string(), remedy, bad_input: false }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Check { name, ok, detail, remedy } in &self.checks {
            writeln!(f, "{:<4}  {name:<8}  {detail}", if *ok { "ok" } else { "FAIL" })?;
            if let Some(remedy) = remedy {
                writeln!(f, "{:16}To mend it, {remedy}.", "")?;
            }
        }
        Ok(())
    }
}
