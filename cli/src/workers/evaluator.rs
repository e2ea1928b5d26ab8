//! `outply evaluator`: the evaluator role.

use outply_evaluator::Evaluator;
use outply_model::{Compute, Precision};
use outply_run::store::Role;

use super::args::WorkerArgs;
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
    let link = worker.worker(Role::Evaluator)?;
    let _server = worker.serve_metrics()?;
    metrics::counter!("outply_evaluator_games_total").increment(0);
    outply_model::use_threads(1);
    let evaluator = Evaluator {
        name: worker.name(),
        compute: Compute::select(worker.device, Precision::Auto).map_err(bad_input)?,
        engine: worker.engine.as_deref(),
        threads: threads.unwrap_or(outply_launch::cores().min(16)),
        stop: &link.stop,
    };
    let exit = link.serve(|learner, patience| evaluator.run(learner, patience))?;
    worker.exit(exit, output)
}
