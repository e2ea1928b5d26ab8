//! Beginning a run, or resuming one.

use std::path::Path;
use std::sync::Arc;

use outply_model::{Compute, Head, RewardModel, Weights};
use outply_store::Writer;

use super::Learner;
use crate::course::Syllabus;
use crate::hub::Hub;
use crate::referee::{Material, Referee};
use crate::starts::Starts;
use crate::state::State;
use crate::trainer::Trainer;
use crate::{Config, LearnerError, Method};

/// The model files that a run's settings name.
#[derive(Clone, Copy, Default)]
pub struct Models<'a> {
    /// `init`, unless the run resumes.
    pub init: Option<&'a [u8]>,
    /// `scoring.reward_model`.
    pub reward_model: Option<&'a [u8]>,
}

impl Learner {
    /// [`Self::open_with`] for a run that has no reward model.
    pub fn open(root: &Path, config: Config, init: Option<&[u8]>) -> Result<Self, LearnerError> {
        Self::open_with(root, config, Models { init, reward_model: None })
    }

    /// Resumes the run at `root`, or begins it: from the model file `init`, or else from random weights.
    ///
    /// Every input is read before the directory is touched.
    pub fn open_with(
        root: &Path,
        mut config: Config,
        models: Models,
    ) -> Result<Self, LearnerError> {
        config.check()?;
        let compute = Compute::select(config.device, config.model.precision)?;
        let first = models.init.map(|file| first_weights(&config, file)).transpose()?;
        if let Some(weights) = &first {
            config.set_layout(weights.layout());
        }
        if let Some(Err(cause)) =
            models.reward_model.map(|file| RewardModel::from_safetensors(file, compute))
        {
            return Err(LearnerError::Config(format!("scoring.reward_model: {cause}")));
        }
        let (material, openings) = Material::load(&config)?;
        let syllabus = Syllabus::read(&config)?;
        let mut starts = Starts::new(&config.play, config.seed, openings)?;

        let writer = Arc::new(Writer::lock(root)?);
        let manifests = writer.recover()?;
        let state = match manifests.last() {
            Some(last) => State::resume(&config, compute, writer.run(), last)?,
            None => {
                let weights =
                    first.unwrap_or_else(|| Weights::random(config.layout(), config.seed));
                State::new(&config, &weights, compute, models.init.map(outply_store::sha256))
            }
        };
        // `--init` decides the network, also when the run resumes without reading it again.
        if config.init.is_some() {
            config.set_layout(state.layout());
        } else if state.layout() != config.layout() {
            return Err(LearnerError::Config(format!(
                "the checkpoints in {} have another size or design than the model settings give; leave \
                 those as they were, or choose a new --run",
                root.display()
            )));
        }
        config.model.design = Some(state.layout().design);
        writer.write_config(
            &toml::to_string(&config).map_err(|error| LearnerError::Config(error.to_string()))?,
        )?;
        let is_new = manifests.is_empty();
        let is_given = config.method == Method::Grpo && models.init.is_some();
        let freezes = is_new && (is_given || config.begins_with_reference());
        if !is_new {
            tracing::info!("resuming {} from checkpoint {}", root.display(), state.step);
        }
        // A resumed run draws other starts and moves than it did before.
        let seed = config.seed.wrapping_add(state.step << 32);
        if seed != config.seed {
            starts = starts.reseeded(&config.play, seed)?;
        }
        let engine = manifests.last().and_then(|last| last.engine.clone());
        let (hub, queue) = Hub::new(&config, seed, starts, engine, models.reward_model)?;
        let referee = Arc::new(Referee::new(writer.clone(), &config, material, manifests)?);
        let course = syllabus.map(|syllabus| syllabus.begin(state.progress.examples));
        let mut trainer = Trainer::new(config, state, course, hub.clone(), referee.clone());
        if freezes {
            trainer.freeze()?;
        }
        Ok(Self { writer, hub, referee, queue, trainer })
    }
}

/// A reward model begins with a policy's encoder. Nothing begins with a reward model's but another.
fn first_weights(config: &Config, file: &[u8]) -> Result<Weights, LearnerError> {
    let weights = Weights::from_safetensors(file).and_then(|weights| match config.layout().head {
        Head::Value => Ok(weights.with_head(Head::Value, config.seed)),
        head => weights.expect(head),
    });
    weights.map_err(|cause| LearnerError::Config(format!("--init: {cause}")))
}
