//! Whether a run's settings can use the machines that it is given.
//!
//! The costs are those of docs/benchmarks.md. Machines differ, so a warning needs a wide margin.

use outply_config::{Config, Method};

/// With fewer groups than this for each engine, the engines wait for requests.
pub const SMALLEST_USEFUL_REQUEST: usize = 8;
/// How many times too slow a part must be for a warning.
const MARGIN: f64 = 4.0;
/// Stockfish's milliseconds for a group, by `scoring.depth`. Each further ply multiplies them.
const ENGINE_MILLISECONDS: [f64; 6] = [0.3, 0.4, 0.55, 0.8, 1.8, 4.3];
const PLY_FACTOR: f64 = 2.7;
/// What training on a group costs, in forward passes over all its position's moves. It runs the reference
/// too, and a backward pass that costs two forward ones.
const PASSES_TO_LEARN: f64 = 4.0;
const LEGAL_MOVES: f64 = 30.0;

/// The machines of a run.
pub struct Fleet {
    pub actors: usize,
    /// Of each actor.
    pub engines: usize,
    /// Of all actors.
    pub actor_cores: usize,
    pub actors_have_gpu: bool,
    pub learner_cores: usize,
    pub learner_has_gpu: bool,
    /// Whether weights travel between machines.
    pub has_network: bool,
}

fn engine_seconds(config: &Config) -> f64 {
    let depth = config.scoring.depth as usize;
    let known = depth.min(ENGINE_MILLISECONDS.len() - 1);
    1e-3 * ENGINE_MILLISECONDS[known] * PLY_FACTOR.powi((depth - known) as i32)
}

/// One core's seconds for a group: in the forward pass that draws it, and in training on it.
fn network_seconds(config: &Config) -> [f64; 2] {
    let layout = config.layout();
    let moves = if config.grpo.distinct { config.grpo.group_size as f64 } else { LEGAL_MOVES };
    let share = layout.flops(moves) / layout.flops(LEGAL_MOVES);
    [layout.core_seconds(), PASSES_TO_LEARN * share * layout.core_seconds()]
}

impl Fleet {
    pub fn warn(&self, config: &Config) {
        self.limits(config).iter().for_each(|limit| tracing::warn!("{limit}"));
    }

    fn limits(&self, config: &Config) -> Vec<String> {
        let mut limits = Vec::new();
        if config.method != Method::Grpo {
            return limits;
        }
        let (actors, engines) = (self.actors as f64, self.actors * self.engines);
        let (engine, [forward, training]) = (engine_seconds(config), network_seconds(config));
        let is_served = config.serves_every_actor();
        let training = config.grpo.reuse * training + if is_served { forward } else { 0.0 };
        let forward = if self.actors_have_gpu || is_served { 0.0 } else { forward };
        // In groups a second. An actor runs its network on one thread.
        let supply = (engines as f64 / engine)
            .min(actors / forward)
            .min(self.actor_cores as f64 / (engine + forward));
        let demand = match self.learner_has_gpu {
            true => f64::INFINITY,
            false => self.learner_cores as f64 / training,
        };

        let (window, needed) = (config.window(), engines * SMALLEST_USEFUL_REQUEST);
        if window < needed {
            limits.push(format!(
                "these settings keep at most {window} groups in flight, and {engines} engines need \
                 {needed} to stay busy; raise grpo.groups_per_step or grpo.max_lag, or use fewer actors"
            ));
        }
        if supply > MARGIN * demand {
            limits.push(format!(
                "the actors can make about {supply:.0} groups a second, and the learner's {} core(s) \
                 train on about {demand:.0}; give it a GPU or more cores, raise scoring.depth, or use \
                 fewer actors",
                self.learner_cores
            ));
        }
        if self.learner_has_gpu && forward > MARGIN * MARGIN * engine {
            limits.push(format!(
                "an actor on a CPU runs this network on only about {:.0} positions a second, so the GPU \
                 and the engines will mostly wait; set play.inference=learner",
                1.0 / forward
            ));
        }
        let steps = supply.min(demand) * config.grpo.reuse / config.grpo.groups_per_step as f64;
        let model_bits = 16.0 * config.layout().parameter_count() as f64;
        let megabits = 1e-6 * model_bits * actors * steps / config.weights_lifetime() as f64;
        if self.has_network && !is_served && megabits > config.grpo.publish_megabits {
            limits.push(format!(
                "keeping {actors} actors' weights fresh will take about {megabits:.0} Mbit/s, which is \
                 more than grpo.publish_megabits; raise grpo.max_lag or grpo.groups_per_step, or give \
                 fewer actors more cores each"
            ));
        }
        limits
    }
}
