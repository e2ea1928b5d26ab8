//! `outply train`: every role on this machine, each in a process of its own.

mod roles;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::time::Duration;

use outply_engine::find_stockfish;
use outply_store::Run;

use self::roles::Roles;
use super::learner::Serving;
use super::outcome::{Outcome, Plan};
use crate::failure::Blame;
use crate::machine::{self, Shares};
use crate::output::Output;
use crate::settings::{TrainingArgs, flag};

const GLANCE: Duration = Duration::from_millis(20);

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    training: TrainingArgs,
    /// Actor processes [default: one for each four cores]
    #[arg(long, value_name = "N", value_parser = machine::count())]
    actors: Option<usize>,
    /// The Stockfish to use [default: the one on PATH, or the set-up's]
    #[arg(long, value_name = "PATH")]
    engine: Option<PathBuf>,
    #[command(flatten)]
    serving: Serving,
}

pub fn run(args: Args, output: Output) -> anyhow::Result<()> {
    let settings = args.training.resolve()?;
    if args.training.dry_run {
        return output.print(&Plan::from(settings));
    }
    let stockfish = find_stockfish(args.engine.as_deref()).map_err(Blame::blame)?;
    let stop = crate::interrupt::flag()?;
    let shares = Shares::new(args.actors);
    let token: Option<OsString> =
        args.serving.token.token_file.map(|path| flag("token-file", path));

    let mut roles = Roles::default();
    let mut learner = args.training.to_arguments(&settings.run);
    learner.extend([flag("listen", args.serving.listen), flag("http", args.serving.http)]);
    learner.push(flag("threads", shares.learner_threads.to_string()));
    learner.extend(
        args.serving.mirror.map(|url| flag("mirror", url)).into_iter().chain(token.clone()),
    );
    let learner = roles.start_learner(&learner)?;

    let mut has_workers = false;
    while !stop.load(Ordering::Relaxed) && roles.all_is_well()? {
        let endpoints = || Run::open(&settings.run).and_then(|run| run.endpoints()).ok();
        if !has_workers
            && let Some(endpoints) = endpoints().filter(|endpoints| endpoints.pid == learner)
        {
            let mut common = vec![flag("learner", endpoints.grpc), flag("engine", &stockfish)];
            common.extend(
                [flag("device", settings.config.device.to_string())]
                    .into_iter()
                    .chain(token.clone()),
            );
            for number in 1..=shares.actors {
                let own = [
                    flag("name", format!("local-{number}")),
                    flag("engines", shares.engines.to_string()),
                ];
                roles.start_worker("actor", &[&common[..], &own].concat())?;
            }
            roles.start_worker("evaluator", &[&common[..], &[flag("name", "local")]].concat())?;
            has_workers = true;
        }
        std::thread::sleep(GLANCE);
    }
    output.print(&Outcome(roles.finish()?))
}
