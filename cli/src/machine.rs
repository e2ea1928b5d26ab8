//! What the machine offers, as defaults for flags.

use outply_learner::Config;
use outply_model::Design;

/// The cores that this process may use.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

/// Raises the limit of open files, often 1,024, as far as it goes. Each worker's connection takes one,
/// and a server that has none left spins without a word.
pub fn allow_many_files() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let maximum = getrlimit(Resource::Nofile).maximum;
    let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
}

/// Parses a number of threads or processes.
pub fn count() -> clap::builder::RangedU64ValueParser<usize> {
    clap::builder::RangedU64ValueParser::new().range(1..=4096)
}

/// How one machine's cores are shared when it runs every role.
pub struct Shares {
    pub actors: usize,
    /// For each actor.
    pub engines: usize,
    pub learner_threads: usize,
}

impl Shares {
    /// The learner gets the share of the cores that `outply bench` shows it to need, and the actors' engines
    /// run at a lower priority, so that they also use whatever it leaves idle.
    pub fn new(actors: Option<usize>, config: &Config) -> Self {
        Self::of(cores(), actors, config.layout().design)
    }

    fn of(cores: usize, actors: Option<usize>, design: Design) -> Self {
        if design == Design::Sparse {
            // The engines are two thirds of the work, the learner a fifth and the actors' networks the rest.
            let actors = actors.unwrap_or(cores.div_ceil(4));
            let learner_threads = cores.div_ceil(4).min(16);
            return Self { actors, engines: cores.div_ceil(actors), learner_threads };
        }
        // A transformer's learner needs about half the cores in GRPO, and less in the warm start.
        let learner_threads = (cores / 2).clamp(1, 8);
        let spare = cores - learner_threads;
        let actors = actors.unwrap_or(spare.div_ceil(2).max(1));
        let engines = ((spare + learner_threads.div_ceil(2)) / actors).max(1);
        Self { actors, engines, learner_threads }
    }
}

/// Lowers the priority of the calling thread, and of the threads and engines that it starts, so that on
/// a shared machine they fill the learner's gaps rather than interrupt its steps.
pub fn give_way_to_learner() {
    let _ = rustix::process::nice(5);
}
