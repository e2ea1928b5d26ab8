//! `outply evaluator`: the evaluator role.

use outply_evaluator::{Evaluator, EvaluatorError};
use outply_model::{Compute, Precision};
use outply_store::Role;

use super::worker::WorkerArgs;
use crate::failure::bad_input;
use crate::machine;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    worker: WorkerArgs,
    /// Parts of a match to play at once [default: one for each core, up to 16]
    #[arg(long, value_name = "N", value_parser = machine::count())]
    threads: Option<usize>,
}

pub fn run(Args { worker, threads }: Args, output: Output) -> anyhow::Result<()> {
    let stop = worker.stopping.flag()?;
    let _server = worker.serve_metrics()?;
    metrics::counter!("outply_evaluator_games_total").increment(0);
    outply_model::use_threads(1);
    let evaluator = Evaluator {
        name: worker.name(),
        compute: Compute::select(worker.device, Precision::Auto).map_err(bad_input)?,
        engine: worker.engine.as_deref(),
        threads: threads.unwrap_or(machine::cores().min(16)),
        stop: &stop,
    };
    let exit = worker.attend(Role::Evaluator, &stop, |learner, patience| {
        evaluator.run(learner, patience).map_err(|error| match error {
            EvaluatorError::Link(error) => error.into(),
            error => error.into(),
        })
    })?;
    worker.exit(exit, output)
}
