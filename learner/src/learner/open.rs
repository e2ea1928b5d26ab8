//! Beginning a run, or resuming one.

use std::path::Path;
use std::sync::Arc;

use outply_model::{Compute, Layout};
use outply_run::Error;
use outply_run::config::Change;
use outply_run::scores::Recorder;
use outply_run::store::{GroupSamples, Purpose, Writer};

use super::Learner;
use crate::Config;
use crate::serving::Backend;
use crate::shared::actor_setup::ActorSetup;
use crate::shared::dispatcher::Dispatcher;
use crate::shared::evaluation::{EvaluationSet, Evaluations};
use crate::shared::rewards::Rewards;
use crate::shared::start_positions::StartPositions;
use crate::training::budget::Budget;
use crate::training::checkpoints::Checkpoints;
use crate::training::inference::{InferenceServer, SecondNetwork};
use crate::training::plan::Plan;
use crate::training::state::State;
use crate::training::trainer::Trainer;

/// The model files that a run's settings name.
#[derive(Clone, Copy, Default)]
pub struct Models<'a> {
    /// Whether the run has checkpoints of its own.
    pub resumes: bool,
    /// `init`, unless it does.
    pub init: Option<&'a [u8]>,
    /// [`Config::second_network`].
    pub second_network: Option<&'a [u8]>,
}

impl Learner {
    /// Resumes the run at `root`, or begins it: from the model file `init`, or else from random weights.
    ///
    /// Every input is read before the directory is touched.
    pub fn open(root: &Path, mut config: Config, models: Models) -> Result<Self, Error> {
        config.check()?;
        let compute = Compute::select(config.device, config.model.precision)?;
        let begin = |config: &mut Config| {
            let state = State::open(config, compute, models.init).map_err(|error| match error {
                Error::Input(why) if models.init.is_some() => {
                    Error::Input(format!("--init: {why}"))
                }
                other => other,
            })?;
            config.set_layout(state.layout);
            Ok::<_, Error>(state)
        };
        let first = (!models.resumes).then(|| begin(&mut config)).transpose()?;
        let second = models.second_network.map(|file| SecondNetwork::read(&config, file, compute));
        let second = second.transpose()?;
        config.hash_inputs(models.second_network.map(outply_run::store::sha256));
        let rewards = Rewards::new(&config)?;
        let (evaluation_set, openings) = EvaluationSet::load(&config)?;
        let plan = Plan::new(&config)?;
        let mut starts = StartPositions::new(&config, config.seed, openings)?;

        let writer = Arc::new(Writer::lock(root)?);
        let manifests = writer.recover()?;
        let state = match (manifests.last(), first) {
            (Some(last), _) => State::resume(&mut config, compute, writer.run(), last)?,
            (None, Some(first)) => first,
            (None, None) => begin(&mut config)?,
        };
        let budget = Budget::new(&config, plan.last_step);
        let is_spent = budget.is_spent(state.step, state.progress.seconds);
        store_config(&mut config, state.layout, is_spent, &evaluation_set, &writer)?;
        if config.deterministic && compute.is_cuda() {
            tracing::warn!(
                "a GPU adds in no fixed order, so this run's weights may not repeat; --device cpu does"
            );
        }
        let freezes = manifests.is_empty() && plan.begins_with_reference;
        if !manifests.is_empty() {
            tracing::info!("resuming {} from checkpoint {}", root.display(), state.step);
        }
        // A resumed run draws other start positions and moves than it did before.
        let seed = config.seed.wrapping_add(state.step << 32);
        if seed != config.seed {
            starts = starts.reseeded(seed)?;
        }

        let engine = manifests.last().and_then(|last| last.engine.clone());
        let actor_setup =
            Arc::new(ActorSetup::new(&config, seed, starts, engine, models.second_network));
        let evaluations = Arc::new(Evaluations::new(
            writer.clone(),
            &config,
            evaluation_set,
            manifests,
            plan.trains_past_its_reference(),
        )?);
        let origin = models.init.map(outply_run::store::sha256);
        let checkpoints = Checkpoints::new(
            &config,
            writer.clone(),
            evaluations.clone(),
            actor_setup.clone(),
            origin,
        );
        let recorder = || {
            let max_bytes = (config.record.max_megabytes * 1e6) as u64;
            Arc::new(Recorder::start(
                root.join(outply_run::scores::FOLDER),
                writer.scratch_path("scores"),
                max_bytes,
            ))
        };
        let inference = InferenceServer::new(writer.run().clone(), second);
        let backend = Backend {
            config: Arc::new(config.clone()),
            dispatcher: Arc::new(Dispatcher::new(&config, actor_setup.clone(), seed)),
            actor_setup,
            inference: inference.sender.clone(),
            has_gpu: compute.has_gpu_paths(),
            rewards,
            recorder: config.record.scores.then(recorder),
            evaluations,
            workers: Default::default(),
            failure: Default::default(),
        };
        let mut trainer =
            Trainer::new(config, plan, state, checkpoints, backend.dispatcher.clone(), inference);
        if freezes {
            trainer.freeze_reference()?;
        }
        Ok(Self { writer, backend, trainer })
    }
}

/// Writes `config.toml`, once the settings are known to describe the run's network and its training.
fn store_config(
    config: &mut Config,
    network: Layout,
    is_spent: bool,
    evaluation_set: &EvaluationSet,
    writer: &Writer,
) -> Result<(), Error> {
    // `--init` decides the network, also when the run resumes without reading it again.
    if config.init.is_some() {
        config.set_layout(network);
    } else if network != config.layout() {
        return Err(Error::Input(format!(
            "the checkpoints in {} have another size, design or version than the model settings give; leave \
             those as they were, or choose a new --run",
            writer.run().root().display()
        )));
    }
    config.model.design = Some(network.design);
    let changes = config.log_changes(writer.run())?;
    if let Some(Change { key, .. }) =
        changes.iter().find(|change| is_spent && change.is_of_training())
    {
        return Err(Error::Input(format!(
            "{} has spent its budget, so another {key} would change nothing but its record; give more \
             --minutes or --steps to go on with it, or choose a new --run",
            writer.run().root().display()
        )));
    }
    if changes.iter().any(|change| change.rewritten() == Some("scoring.reward_model")) {
        return Err(Error::Input(format!(
            "scoring.reward_model now names other weights than {} has trained against; name the ones that \
             you mean as RUN@STEP, or by another file name",
            writer.run().root().display()
        )));
    }
    let count = |value: &Option<toml::Value>| value.as_ref().and_then(toml::Value::as_integer);
    let adds_puzzles = |change: &Change| {
        change.outdates() == Some(Purpose::Puzzles) && count(&change.to) >= count(&change.from)
    };
    if changes.iter().any(adds_puzzles) {
        evaluation_set.check_puzzles_are_unseen(config)?;
    }
    // The dashboard would explain the kept groups by settings that did not make them.
    if let Some(kept) = writer.run().snapshot::<GroupSamples>()
        && changes.iter().any(Change::is_of_training)
    {
        writer.write_snapshot(&GroupSamples { groups: Vec::new(), ..kept })?;
    }
    changes.iter().for_each(|change| tracing::info!("{change}"));
    let toml = toml::to_string(config).map_err(|error| Error::Input(error.to_string()))?;
    Ok(writer.write_config(&toml)?)
}
