//! What the machine offers, as defaults for flags.

/// The cores that this process may use.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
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
    /// A backward pass of `tiny` takes about as long as the actor's forward pass and search together,
    /// and one actor's forward passes keep about three engines busy.
    pub fn new(actors: Option<usize>) -> Self {
        let learner_threads = (cores() / 2).clamp(1, 8);
        let spare = (cores() - learner_threads).max(1);
        let actors = actors.unwrap_or(spare.div_ceil(4));
        Self { actors, engines: (spare / actors).max(1), learner_threads }
    }
}
