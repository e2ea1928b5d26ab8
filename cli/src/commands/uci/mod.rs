//! `outply uci`: a checkpoint as a UCI engine.

mod answer;
mod command;
mod options;
mod session;

use std::io::{self, ErrorKind};

use outply_model::DeviceChoice;

use self::options::{Options, SEEDS, TEMPERATURES, THREADS, TOP_KS, number};
use self::session::Session;
use crate::output::Output;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    /// A .safetensors file, a checkpoint directory, or RUN@best, RUN@latest, RUN@reference, RUN@STEP
    checkpoint: String,
    /// Sample moves at this temperature; 0 plays the likeliest move
    #[arg(long, default_value_t = 0.0, value_parser = |text: &str| number(text, TEMPERATURES))]
    temperature: f32,
    /// Sample only from this many of the likeliest moves; 0 keeps all
    #[arg(long, default_value_t = 0, value_parser = |text: &str| number(text, TOP_KS))]
    top_k: usize,
    /// The seed for sampling; -1 takes a new one each time
    #[arg(long, default_value_t = 0, value_parser = |text: &str| number(text, SEEDS))]
    seed: i32,
    /// CPU threads for the network
    #[arg(long, default_value_t = 1, value_parser = |text: &str| number(text, THREADS))]
    threads: usize,
    /// Where the network runs: auto, cpu, cuda or cuda:N
    #[arg(long, default_value = "cpu")]
    device: DeviceChoice,
}

pub fn run(args: Args, _: Output) -> anyhow::Result<()> {
    let Args { checkpoint, temperature, top_k, seed, threads, device } = args;
    let loaded = crate::checkpoint::load(&checkpoint)?;
    let policy = loaded.policy(&checkpoint, device)?;
    let name = format!("outply {} step {}", env!("CARGO_PKG_VERSION"), loaded.info.step);
    drop(loaded);

    let options = Options { temperature, seed, top_k, threads, lines: 1, ponder: false };
    match Session::new(name, policy, options, io::stdout().lock()).serve(io::stdin().lock()) {
        // A GUI that has gone away has ended the session, as `quit` would.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
