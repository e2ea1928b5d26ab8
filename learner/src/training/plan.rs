//! The stages of each method. Nothing else in the learner asks which method is running.

use outply_run::Error;
use outply_run::config::Settings;
use outply_run::store::Phase;

use crate::objective::dpo::{Dpo, Preference};
use crate::objective::imitation::Imitation;
use crate::objective::on_policy::GroupObjective;
use crate::objective::reward_model::{BradleyTerry, Outcomes};
use crate::objective::warm_start::WarmStart;
use crate::training::source::files::{DataLoader, games, pairs, scores};
use crate::training::source::{GroupSource, PositionSource};
use crate::training::stage::{Schedule, Stage};
use crate::{Config, Method};

/// Refuses an unknown `grpo.objective`, and a setting that it would ignore. Objectives register in this crate,
/// so `Config::check` cannot.
pub fn check_objective(Settings { config, chosen, .. }: &Settings) -> Result<(), Error> {
    let (objective, name) = (GroupObjective::new(config)?, &config.grpo.objective);
    chosen.iter().find(|key| objective.ignores(key)).map_or(Ok(()), |key| {
        Err(Error::Input(format!(
            "{key} would have no effect: {name} does not read it; leave it out"
        )))
    })
}

/// What a run does.
pub struct Plan {
    /// In order. Each but the last must make the reference, because a resumed run finds its stage by
    /// whether it has one.
    pub stages: Vec<Stage>,
    /// Whether the first weights are the reference, so that a stage that would make it is skipped.
    pub begins_with_reference: bool,
    /// The step at which the data has been seen often enough. It ends a run that sets no `steps`.
    pub last_step: Option<u64>,
}

impl Plan {
    /// Opens and checks any files that the stages read.
    pub fn new(config: &Config) -> Result<Self, Error> {
        let Config { warm_start, grpo, imitation, dpo, reward_model, .. } = config;
        let has_init = config.init.is_some();
        let warm_stage = |share, holds_out| {
            let schedule = Schedule { peak_learning_rate: warm_start.learning_rate, share };
            let stage = if config.warms_up_without_actors() {
                let source =
                    DataLoader::new(scores::dataset(config)?, warm_start.positions_per_step);
                Stage::new(Phase::StoredScores, source, WarmStart, schedule)
            } else {
                let source = PositionSource::new(config, holds_out)?;
                Stage::new(Phase::WarmStart, source, WarmStart, schedule)
            };
            Ok::<_, Error>(stage.making_reference())
        };
        let plan =
            |stages, begins_with_reference| Self { stages, begins_with_reference, last_step: None };
        Ok(match config.method {
            Method::Grpo => {
                let objective = GroupObjective::new(config)?;
                let source = GroupSource::new(config, objective.clone());
                let stage = Stage::new(
                    Phase::Grpo,
                    source,
                    objective,
                    Schedule::to_the_end(grpo.learning_rate),
                );
                plan(
                    vec![warm_stage(warm_start.fraction, false)?, stage],
                    has_init || warm_start.fraction == 0.0,
                )
            }
            Method::WarmStart => plan(vec![warm_stage(1.0, true)?], has_init),
            Method::Imitation => {
                let source = DataLoader::new(games::dataset(config)?, imitation.positions_per_step);
                let schedule = Schedule::to_the_end(imitation.learning_rate);
                plan(
                    vec![
                        Stage::new(Phase::Imitation, source, Imitation, schedule)
                            .making_reference(),
                    ],
                    has_init,
                )
            }
            Method::Dpo => {
                let legal_mask = config.play.legal_mask;
                let (dataset, count) =
                    pairs::dataset(config, move |pair| Preference::new(pair, legal_mask))?;
                let source = DataLoader::new(dataset, dpo.pairs_per_step);
                let objective = Dpo { beta: dpo.beta, nll_weight: dpo.nll_weight };
                let stage = Stage::new(
                    Phase::Dpo,
                    source,
                    objective,
                    Schedule::to_the_end(dpo.learning_rate),
                );
                plan(vec![stage], true).ending_after(dpo.passes, count, dpo.pairs_per_step)
            }
            Method::RewardModel => {
                let (dataset, count) = pairs::dataset(config, Outcomes::new)?;
                let source = DataLoader::new(dataset, reward_model.pairs_per_step);
                let schedule = Schedule::to_the_end(reward_model.learning_rate);
                plan(vec![Stage::new(Phase::RewardModel, source, BradleyTerry, schedule)], false)
                    .ending_after(reward_model.passes, count, reward_model.pairs_per_step)
            }
        })
    }

    fn ending_after(self, passes: f64, examples: u64, per_step: usize) -> Self {
        Self { last_step: Some((passes * examples as f64 / per_step as f64).ceil() as u64), ..self }
    }

    /// Whether one stage makes the reference and another goes on from it, as in the default run.
    pub fn trains_past_its_reference(&self) -> bool {
        self.stages.len() > 1
    }
}
