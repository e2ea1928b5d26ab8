//! Sharing one machine's cores between the roles.

use outply_config::Config;
use outply_layout::Design;

/// The cores that this process may use.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// How one machine's cores are shared when it runs every role.
#[non_exhaustive]
pub struct CoreShares {
    /// Actor processes.
    pub actors: usize,
    /// Stockfish processes for each actor.
    pub engines: usize,
    /// Threads for the learner's network.
    pub learner_threads: usize,
}

impl CoreShares {
    /// The learner gets the share of the cores that `outply bench` shows it to need, and the actors' engines
    /// run at a lower priority, so that they also use whatever it leaves idle.
    pub fn new(actors: Option<usize>, config: &Config) -> Self {
        let cores = cores();
        if !config.method.has_actors() {
            return Self { actors: 0, engines: 0, learner_threads: cores.min(8) };
        }
        if config.layout().design == Design::Sparse {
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
pub fn lower_priority() {
    let _ = rustix::process::nice(5);
}
