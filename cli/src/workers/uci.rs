//! `outply uci`: a checkpoint as a UCI engine.

use std::io::{self, ErrorKind};

use outply_model::DeviceChoice;
use outply_uci::server::{Options, Session};

use crate::access::ClientArgs;
use crate::classes::ClassArgs;
use crate::output::Output;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    /// A .safetensors file, a checkpoint directory, or RUN@best, RUN@latest, RUN@reference, RUN@STEP
    checkpoint: String,
    /// Sample moves at this temperature; 0 plays the likeliest move
    #[arg(long, default_value_t = 0.0, value_parser = Options::parse_temperature)]
    temperature: f32,
    /// Sample only from this many of the likeliest moves; 0 keeps all
    #[arg(long, default_value_t = 0, value_parser = Options::parse_top_k)]
    top_k: usize,
    /// Play at this rating, which `outply checkpoints rate` must have calibrated
    #[arg(long, conflicts_with_all = ["temperature", "top_k"])]
    elo: Option<String>,
    /// The seed for sampling; -1 takes a new one each time
    #[arg(long, default_value_t = 0, value_parser = Options::parse_seed)]
    seed: i32,
    /// CPU threads for the network
    #[arg(long, default_value_t = 1, value_parser = Options::parse_threads)]
    threads: usize,
    /// Where the network runs: auto, cpu, cuda or cuda:N
    #[arg(long, default_value = "cpu")]
    device: DeviceChoice,
    #[command(flatten)]
    classes: ClassArgs,
}

pub fn run(args: Args, _: Output) -> anyhow::Result<()> {
    let Args { checkpoint, temperature, top_k, elo, seed, threads, device, classes } = args;
    let loaded = ClientArgs::default().loader().load(&checkpoint)?;
    let policy = loaded.policy(device, &classes.find()?)?;
    let name = format!("outply {} step {}", env!("CARGO_PKG_VERSION"), loaded.info.step);
    let dial = loaded.rating.as_ref().map(|rating| rating.dial.clone()).unwrap_or_default();
    drop(loaded);

    let mut options = Options::new(temperature, top_k, seed, threads, dial);
    if let Some(elo) = elo {
        options = options
            .limited_to(&elo)
            .map_err(|why| outply_run::Error::Input(format!("--elo: {why}")))?;
    }
    match Session::new(name, policy, options, io::stdout().lock()).serve(io::stdin().lock()) {
        // A GUI that has gone away has ended the session, as `quit` would.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
