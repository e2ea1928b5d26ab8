//! `outply actor`: the actor role.

use std::cell::Cell;

use metrics::{counter, gauge};
use outply_actor::Actor;
use outply_launch::Retries;
use outply_proto::{WorkerExit, wire};
use outply_run::Error;
use outply_run::store::Role;
use outply_uci::{Pool, find_stockfish};

use super::args::WorkerArgs;
use crate::machine;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    worker: WorkerArgs,
    /// Stockfish processes, of 135 MB each; 0 will do for outcome rewards [default: one for each core, up to 8]
    #[arg(long, value_name = "N", value_parser = machine::count_from(0))]
    engines: Option<usize>,
    /// Threads for the network on a CPU
    #[arg(long, value_name = "N", value_parser = machine::count(), default_value_t = 1)]
    threads: usize,
}

pub fn run(Args { worker, engines, threads }: Args, output: Output) -> anyhow::Result<()> {
    let link = worker.worker(Role::Actor)?;
    if worker.stopping.is_supervised() {
        outply_launch::lower_priority();
    }
    let _server = worker.serve_metrics()?;
    let pool = match engines.unwrap_or(outply_launch::cores().min(8)) {
        0 => Pool::empty(),
        engines => Pool::start(&find_stockfish(worker.engine.as_deref())?, engines)?,
    };
    outply_model::use_threads(threads);
    let (mut retries, has_worked) = (Retries::default(), Cell::new(false));
    let mut observer = |batch: &wire::Batch| {
        has_worked.set(true);
        counter!("outply_actor_groups_total").increment(batch.groups.len() as u64);
        counter!("outply_actor_positions_total").increment(batch.positions.len() as u64);
        counter!("outply_actor_games_total").increment(batch.games_ended.into());
        gauge!("outply_actor_policy_step").set(batch.version as f64);
    };
    observer(&wire::Batch::default());
    let exit = link.serve(|learner, patience| {
        loop {
            let actor = Actor {
                name: worker.name(),
                pool: &pool,
                device: worker.device,
                observer: &mut observer,
            };
            let error = match actor.run(learner, patience) {
                // The pool replaces its engines, so a burst of deaths passes. `train` does its own retrying.
                Err(Error::Engine(error)) => error,
                ended => return ended,
            };
            let pause = retries.after_failure(has_worked.take());
            let Some(pause) = pause.filter(|_| !worker.stopping.is_supervised()) else {
                return Err(Error::failed(error));
            };
            tracing::warn!("{error}; trying again in {pause:.1?}");
            if outply_launch::pause(&link.stop, pause) {
                return Ok(WorkerExit::Stopped);
            }
        }
    })?;
    worker.exit(exit, output)
}
