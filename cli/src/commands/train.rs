//! `outply train`, `pretrain`, `dpo` and `reward-model`: every role on this machine.

use std::path::PathBuf;

use outply_chess::formats::{Kind, Reader};
use outply_launch::LocalRun;
use outply_run::config::{Method, Request, Settings};
use outply_uci::{EngineError, find_stockfish};

use super::learner::Serving;
use super::outcome::{Outcome, Plan};
use crate::failure::bad_usage;
use crate::machine;
use crate::output::Output;
use crate::settings::{self, TrainingArgs};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    training: TrainingArgs,
    #[command(flatten)]
    launching: Launching,
}

/// The flags that say how the roles are started, and not what they learn.
#[derive(clap::Args)]
pub struct Launching {
    /// Actor processes [default: one for each four cores]
    #[arg(long, value_name = "N", value_parser = machine::count())]
    pub actors: Option<usize>,
    /// The Stockfish to use [default: the one on PATH, or the set-up's]
    #[arg(long, value_name = "PATH")]
    pub engine: Option<PathBuf>,
    #[command(flatten)]
    pub serving: Serving,
}

#[derive(clap::Args)]
pub struct PretrainArgs {
    /// PGN files to imitate, or Lichess evaluations, which count as --scores [default: none, and the engine teaches]
    #[arg(long, value_name = "FILE", num_args = 1..)]
    games: Vec<PathBuf>,
    /// Keep only games in which both players are rated this or more
    #[arg(long, value_name = "ELO")]
    min_rating: Option<u32>,
    /// Keep only games in which both players are rated this or less
    #[arg(long, value_name = "ELO")]
    max_rating: Option<u32>,
    #[command(flatten)]
    train: Args,
}

#[derive(clap::Args)]
pub struct PairsArgs {
    /// Preference pairs, as `outply pairs` writes them
    #[arg(long, value_name = "FILE")]
    pairs: Option<PathBuf>,
    #[command(flatten)]
    train: Args,
}

pub fn grpo(args: Args, output: Output) -> anyhow::Result<()> {
    let settings = args.resolve(args.training.request()?, Method::Grpo)?;
    args.run(settings, output)
}

pub fn pretrain(args: PretrainArgs, output: Output) -> anyhow::Result<()> {
    let PretrainArgs { games, min_rating, max_rating, mut train } = args;
    // Reading a pipe here would take its first lines from the run.
    let is_labels =
        |path: &PathBuf| path.is_file() && Reader::open_as(path, Kind::Evaluations).is_ok();
    let (labels, games): (Vec<_>, Vec<_>) = games.into_iter().partition(is_labels);
    train.training.scores.extend(labels);
    let request = (train.training.request()?)
        .flag("data.games", Some(games).filter(|games| !games.is_empty()))?
        .flag("data.min_rating", min_rating)?
        .flag("data.max_rating", max_rating)?;
    let settings = train.resolve(request, Method::WarmStart)?;
    if settings.config.data.games.is_empty() && min_rating.or(max_rating).is_some() {
        return Err(bad_usage(
            "--min-rating and --max-rating choose among games; give --games FILE",
        ));
    }
    train.run(settings, output)
}

pub fn on_pairs(args: PairsArgs, method: Method, output: Output) -> anyhow::Result<()> {
    let PairsArgs { pairs, train } = args;
    let settings = train.resolve(train.training.request()?.flag("data.pairs", pairs)?, method)?;
    train.run(settings, output)
}

impl Args {
    fn resolve(&self, request: Request, method: Method) -> anyhow::Result<Settings> {
        Ok(settings::resolve(request.method(method), &self.launching.serving.token.loader())?)
    }

    fn run(self, settings: Settings, output: Output) -> anyhow::Result<()> {
        if self.training.dry_run {
            return output.print(&Plan::from(settings));
        }
        let run = local_run(&self.launching, settings)?;
        output.print(&Outcome::new(run.run(&crate::interrupt::on_signal()?)?, &run.settings.config))
    }
}

pub fn local_run(launching: &Launching, settings: Settings) -> Result<LocalRun, EngineError> {
    let Launching { actors, engine, serving } = launching;
    let Serving { listen, http, token, certificate, mirror } = serving;
    let needs_engine =
        settings.config.actors_need_engine() || settings.config.evaluation.ladder_games > 0;
    Ok(LocalRun {
        settings,
        actors: *actors,
        stockfish: needs_engine.then(|| find_stockfish(engine.as_deref())).transpose()?,
        listen: listen.clone(),
        http: http.clone(),
        http_identity: certificate.http_cert.clone().zip(certificate.http_key.clone()),
        mirror: mirror.clone(),
        token_file: token.token_file.clone(),
    })
}
