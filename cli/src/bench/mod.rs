//! Times the real training pipeline without its evaluators, and then each of its parts alone.
//!
//! The roles are threads here, but they are the real ones and talk over gRPC.

mod costs;
mod fleet;
mod intake;
mod learner_only;
mod pipeline;
mod replay;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use outply_launch::{CoreShares, cores, open_learner};
use outply_model::{Head, Weights};
use outply_run::Error;
use outply_run::checkpoints::Loader;
use outply_run::config::{Request, Settings};
use serde::Serialize;
use tokio_util::sync::CancellationToken;

pub use self::fleet::Offer;
pub use self::learner_only::LearnerSpeed;
use self::pipeline::{Trained, engine_limit, train};

/// A benchmark, ready to run.
pub struct Bench<'a> {
    settings: Settings,
    weights: Weights,
    loader: &'a Loader,
    seconds: f64,
}

/// The speed of the whole pipeline, and what each part costs.
#[derive(Serialize)]
pub struct PipelineSpeed {
    parameters: u64,
    seconds: f64,
    groups_per_second: f64,
    flat_fraction: f64,
    engine_limit: f64,
    stages: Vec<costs::Cost>,
    #[serde(skip_serializing_if = "Option::is_none")]
    replay: Option<intake::Intake>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fleet: Option<fleet::Fleet>,
}

impl<'a> Bench<'a> {
    /// Measures for about `seconds`. The `request`'s run must be an empty scratch directory.
    pub fn new(request: Request, loader: &'a Loader, seconds: f64) -> Result<Self, Error> {
        let settings = request
            .flag("warm_start.fraction", Some(0))?
            .flag("scoring.late_fraction", Some(0))?
            .flag("evaluation.wait_seconds", Some(0))?
            // The budget only shapes the learning rate's schedule. The benchmark's own clock ends the run.
            .flag("minutes", Some((seconds + 30.0) / 40.0))?
            .resolve(|init| Some(loader.load(init).ok()?.info.layout()))?;
        if settings.config.layout().runs_in_python() {
            return Err(Error::input(
                "`bench` times the built-in designs; a class's speed is in its run's metrics",
            ));
        } else if settings.config.plays_out() {
            return Err(Error::input(
                "`bench` times rewards from an engine; the speed of outcome rewards is in a run's metrics",
            ));
        }
        let weights = match &settings.config.init {
            Some(name) => {
                Weights::from_safetensors(&loader.load(name)?.bytes)?.expect(Head::Moves)?
            }
            None => Weights::random(settings.config.layout(), settings.config.seed),
        };
        Ok(Self { settings, weights, loader, seconds })
    }

    /// Times only the learner's steps, on made-up groups.
    pub fn learner_only(&self) -> Result<LearnerSpeed, Error> {
        learner_only::measure(&self.settings.config, &self.weights, self.seconds)
    }

    /// Times the learner with its actors. With `replay`, that many connections then send the same groups to
    /// a learner that takes no steps, or, with an `offer`, to one that trains.
    pub fn pipeline(
        &self,
        stockfish: &Path,
        actors: Option<usize>,
        replay: Option<usize>,
        offer: Option<Offer>,
        stop: &CancellationToken,
    ) -> Result<PipelineSpeed, Error> {
        let Self { settings, weights, loader, seconds } = self;
        let (config, seconds) = (&settings.config, *seconds);
        let Trained { progress: [first, last], groups, engine_seconds } = train(
            settings.clone(),
            loader,
            stockfish,
            &CoreShares::new(actors, config),
            seconds,
            stop,
        )?;
        let (elapsed, counted) =
            (last.seconds - first.seconds, (last.groups - first.groups) as f64);
        let flat_fraction = (last.flat_groups - first.flat_groups) as f64 / counted;
        let engine_limit = engine_limit(config, stockfish, &groups, (seconds / 2.0).min(60.0))?;
        let engine_alone_seconds = cores() as f64 / engine_limit;
        let observed = costs::Observed { engine_seconds, engine_alone_seconds, flat_fraction };
        let stages =
            costs::measure(config, weights, &groups, &observed, (seconds / 20.0).min(2.0))?;
        let groups = Arc::<[_]>::from(groups);
        let learner = || {
            let mut settings = settings.clone();
            settings.run.push("replay");
            // However long the connections take to settle, the run must outlast them.
            settings.config.minutes = Some(1e6);
            outply_model::use_threads(CoreShares::new(actors, config).learner_threads);
            open_learner(settings, loader)
        };
        let intake = |count| intake::measure(learner()?, groups.clone(), count, seconds);
        let fleet = |fleet| fleet::measure(learner()?, groups.clone(), fleet, seconds, stop);
        Ok(PipelineSpeed {
            parameters: weights.layout().parameter_count(),
            seconds: elapsed,
            groups_per_second: counted / elapsed,
            flat_fraction,
            engine_limit,
            stages,
            replay: replay.filter(|_| offer.is_none()).map(intake).transpose()?,
            fleet: replay.zip(offer).map(fleet).transpose()?,
        })
    }
}

impl fmt::Display for PipelineSpeed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            parameters,
            seconds,
            groups_per_second: rate,
            flat_fraction: flat,
            engine_limit,
            stages,
            replay,
            fleet,
        } = self;
        writeln!(f, "Model         {parameters} parameters")?;
        writeln!(
            f,
            "Groups        {rate:.0} a second over {seconds:.0} s; {:.1}% flat",
            100.0 * flat
        )?;
        writeln!(f, "Not flat      {:.0} a second", rate * (1.0 - flat))?;
        writeln!(
            f,
            "Engine limit  {engine_limit:.0} a second, with every core given to Stockfish"
        )?;
        if let Some(intake::Intake { connections, groups_per_second: rate, fewest, most }) = replay
        {
            writeln!(
                f,
                "Intake        {rate:.0} a second from {connections} connections, each of which sent {fewest} to {most}"
            )?;
        }
        fleet.iter().try_for_each(|fleet| fleet.fmt(f))?;
        writeln!(f, "\nMicroseconds of one core for a group\nStage             Cost   Limit")?;
        stages.iter().try_for_each(|stage| writeln!(f, "{stage}"))
    }
}

fn interrupted() -> Error {
    Error::failed("stopped before the time was up, so nothing was measured")
}
