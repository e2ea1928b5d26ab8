//! Opening a learner with the checkpoints that its settings name.

use outply_learner::{Learner, Models};
use outply_run::Error;
use outply_run::checkpoints::Loader;
use outply_run::config::Settings;

/// Reads `init`, and a reward model or an opponent, if the run needs them. Then it locks the run.
pub fn open_learner(settings: Settings, loader: &Loader) -> Result<Learner, Error> {
    let Settings { run, config, resumes, .. } = settings;
    let load =
        |name: Option<&str>| name.map(|name| Ok::<_, Error>(loader.load(name)?.bytes)).transpose();
    let init = load(config.init.as_deref().filter(|_| !resumes))?;
    let second = load(config.second_network().map(|(_, name)| name))?;
    let models = Models { resumes, init: init.as_deref(), second_network: second.as_deref() };
    Learner::open(&run, config, models)
}
