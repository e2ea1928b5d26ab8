//! `outply train`, and the other training commands: every role on this machine, each in a process of its own.

pub mod methods;
mod roles;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::time::Duration;

use outply_engine::find_stockfish;
use outply_learner::Method;
use outply_store::Run;

use self::roles::Roles;
use super::learner::Serving;
use super::outcome::{Outcome, Plan};
use crate::failure::Blame;
use crate::machine::{self, Shares};
use crate::output::Output;
use crate::settings::{TrainingArgs, flag};

const POLL_INTERVAL: Duration = Duration::from_millis(20);

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub training: TrainingArgs,
    /// Actor processes [default: one for each four cores]
    #[arg(long, value_name = "N", value_parser = machine::count())]
    actors: Option<usize>,
    /// The Stockfish to use [default: the one on PATH, or the set-up's]
    #[arg(long, value_name = "PATH")]
    engine: Option<PathBuf>,
    #[command(flatten)]
    serving: Serving,
}

pub fn run(mut args: Args, method: Method, output: Output) -> anyhow::Result<()> {
    args.training.set("method", method)?;
    let settings = args.training.resolve()?;
    if args.training.dry_run {
        return output.print(&Plan::from(settings));
    }
    let needs_engine = method.has_actors() || settings.config.evaluation.ladder_games > 0;
    let stockfish = needs_engine.then(|| find_stockfish(args.engine.as_deref()));
    let stockfish = stockfish.transpose().map_err(Blame::blame)?;
    let stop = crate::interrupt::flag()?;
    let shares = Shares::new(args.actors, &settings.config);
    let token: Option<OsString> =
        args.serving.token.token_file.map(|path| flag("token-file", path));

    let mut roles = Roles::default();
    let mut learner = args.training.to_arguments(&settings.run);
    learner.extend([flag("listen", args.serving.listen), flag("http", args.serving.http)]);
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
            let mut common = vec![flag("learner", endpoints.grpc)];
            common.extend(stockfish.iter().map(|path| flag("engine", path)));
            common.extend(
                [flag("device", settings.config.device.to_string())]
                    .into_iter()
                    .chain(token.clone()),
            );
            for number in (1..=shares.actors).filter(|_| method.has_actors()) {
                let own = [
                    flag("name", format!("local-{number}")),
                    flag("engines", shares.engines.to_string()),
                ];
                roles.start_worker("actor", &[&common[..], &own].concat())?;
            }
            if method != Method::RewardModel {
                roles
                    .start_worker("evaluator", &[&common[..], &[flag("name", "local")]].concat())?;
            }
            has_workers = true;
        }
        std::thread::sleep(POLL_INTERVAL);
    }
    output.print(&Outcome::new(roles.finish()?, method))
}
