//! Sharing one machine's cores between the roles.

use outply_model::{Compute, DeviceChoice};
use outply_run::config::Config;

use crate::cores;

/// With less of the window than this many groups, an actor would mostly wait.
const GROUPS_PER_ACTOR: usize = 16;

/// How one machine's cores are shared when it runs every role.
pub struct CoreShares {
    /// Actor processes.
    pub actors: usize,
    /// Stockfish processes for each actor.
    pub engines: usize,
    /// Threads for the learner's network.
    pub learner_threads: usize,
    /// Where the workers' networks run. Of the actors, only the first may use a GPU: each process that
    /// does so takes a CUDA context of its own, and they would only take turns on the card.
    pub worker_device: DeviceChoice,
}

impl CoreShares {
    /// The learner gets the share of the cores that `outply bench` shows it to need, and the actors' engines
    /// run at a lower priority, so that they also use whatever it leaves idle.
    pub fn new(actors: Option<usize>, config: &Config) -> Self {
        // Whether the learner can have its device, and why not, is for the learner to say.
        let has_gpu = match config.device {
            DeviceChoice::Auto => Compute::has_gpu(),
            choice => choice != DeviceChoice::Cpu,
        };
        Self::of_machine(cores(), has_gpu, actors, config)
    }

    fn of_machine(cores: usize, has_gpu: bool, actors: Option<usize>, config: &Config) -> Self {
        let (has_kernels, is_served) = (config.layout().has_kernels(), config.serves_every_actor());
        let (actors, engine_cores, learner_threads) = if !config.has_actors() {
            (0, 0, cores.min(8))
        } else if is_served {
            // An actor only feeds its engines. A learner on a CPU computes all of the network.
            let threads = if has_gpu { cores.div_ceil(4) } else { cores.div_ceil(2) };
            (actors.unwrap_or(cores.div_ceil(8)), cores, threads.min(16))
        } else if config.plays_out() {
            // Nearly all the work is the actors' forward passes, and each has one thread.
            (actors.unwrap_or(cores), cores, 1)
        } else if has_kernels {
            // The engines are two thirds of the work, the learner a fifth and the actors' networks the rest.
            (actors.unwrap_or(cores.div_ceil(4)), cores, cores.div_ceil(4).min(16))
        } else if has_gpu {
            (actors.unwrap_or(1), cores.saturating_sub(2).max(1), 1)
        } else {
            // A transformer's learner needs about half the cores in GRPO, and less in the warm start.
            let threads = (cores / 2).clamp(1, 8);
            let useful = config.window() / GROUPS_PER_ACTOR;
            let actors = actors.unwrap_or((cores - threads).div_ceil(2).min(useful).max(1));
            (actors, cores - threads / 2, threads)
        };
        Self {
            actors,
            engines: if config.actors_need_engine() {
                engine_cores.div_ceil(actors.max(1))
            } else {
                0
            },
            learner_threads,
            // A network with kernels spends its time on its inputs, so a GPU would not speed a worker up.
            worker_device: if has_gpu && !has_kernels && !is_served {
                config.device
            } else {
                DeviceChoice::Cpu
            },
        }
    }

    /// Where the network of an actor runs. They are numbered from 0.
    pub fn actor_device(&self, number: usize) -> DeviceChoice {
        if number == 0 { self.worker_device } else { DeviceChoice::Cpu }
    }
}

#[cfg(test)]
mod tests {
    use outply_model::Design;

    use super::*;

    fn config(design: Design) -> Config {
        Config { device: DeviceChoice::Cuda(0), ..Config::of_design(design) }
    }

    #[test]
    fn at_most_one_local_actor_uses_the_gpu_and_none_for_the_sparse_design() {
        let on_gpu = |design, actors| {
            let shares = CoreShares::of_machine(16, true, actors, &config(design));
            let uses_gpu = |&number: &usize| shares.actor_device(number) != DeviceChoice::Cpu;
            ((0..shares.actors).filter(uses_gpu).count(), shares.actors * shares.engines)
        };
        assert_eq!(on_gpu(Design::named("sparse"), None), (0, 16));
        assert_eq!(on_gpu(Design::named("graph"), None), (1, 14));
        assert_eq!(on_gpu(Design::named("graph"), Some(7)), (1, 14));
    }

    #[test]
    fn a_large_machine_starts_no_more_actors_than_the_window_has_requests_for() {
        for design in [Design::named("sparse"), Design::named("graph")] {
            let config = config(design);
            let shares = CoreShares::of_machine(64, false, None, &config);
            assert!(config.window() / shares.actors >= 16, "{design:?}: {}", shares.actors);
            assert!(shares.actors * shares.engines >= 56, "{design:?}");
        }
    }
}
