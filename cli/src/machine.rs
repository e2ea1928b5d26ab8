//! What the machine offers, as defaults for flags.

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
    /// In GRPO the learner and the actors each need about half the cores. In the warm start the engines
    /// are the limit, so there are enough of them to also use what the learner leaves idle.
    pub fn new(actors: Option<usize>) -> Self {
        let learner_threads = (cores() / 2).clamp(1, 8);
        let spare = cores() - learner_threads;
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
