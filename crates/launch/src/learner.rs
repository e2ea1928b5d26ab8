//! Opening a learner with the checkpoints that its settings name.

use outply_learner::{Learner, Models};
use outply_run::Error;
use outply_run::checkpoints::Loader;
use outply_run::config::{Method, Settings};

/// Reads `init` and `scoring.reward_model` if the run needs them, and locks the run.
pub fn open_learner(settings: Settings, loader: &Loader) -> Result<Learner, Error> {
    let Settings { run, config, resumes, .. } = settings;
    let load = |name: &Option<String>, is_needed: bool| {
        name.as_ref()
            .filter(|_| is_needed)
            .map(|name| loader.load(name).map(|found| found.bytes))
            .transpose()
    };
    let init = load(&config.init, !resumes)?;
    let reward_model = load(&config.scoring.reward_model, config.method == Method::Grpo)?;
    let models = Models { resumes, init: init.as_deref(), reward_model: reward_model.as_deref() };
    Learner::open(&run, config, models)
}
