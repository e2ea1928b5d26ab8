//! Whether a run's settings can use the machines that it is given.
//!
//! The costs are those of docs/benchmarks.md. Machines differ, so a warning needs a wide margin.

use outply_config::{Config, Method};
use outply_layout::{Design, Layout};

/// With fewer groups than this for each engine, the engines wait for requests.
pub const SMALLEST_USEFUL_REQUEST: usize = 8;
/// How many times too slow a part must be for a warning.
const MARGIN: f64 = 4.0;
/// Stockfish's milliseconds for a group, by `scoring.depth`. Each further ply multiplies them.
const ENGINE_MILLISECONDS: [f64; 6] = [0.3, 0.4, 0.55, 0.8, 1.8, 4.3];
const PLY_FACTOR: f64 = 2.7;
/// What one core does in a transformer's products.
const CORE_FLOPS: f64 = 60e9;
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

/// One core's seconds for a group: in the actor's forward pass, and in the learner.
fn network_seconds(layout: Layout) -> [f64; 2] {
    if layout.design == Design::Sparse {
        let width = f64::from(layout.architecture.width);
        return [60e-6 + 0.25e-6 * width, 10e-6 + 0.33e-6 * width];
    }
    // Training also runs the reference, and a backward pass that costs two forward ones.
    let forward = layout.flops(LEGAL_MOVES) / CORE_FLOPS;
    [forward, 4.0 * forward]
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
        let (engine, [forward, training]) =
            (engine_seconds(config), network_seconds(config.layout()));
        let forward = if self.actors_have_gpu { 0.0 } else { forward };
        // In groups a second. An actor runs its network on one thread.
        let supply = (engines as f64 / engine)
            .min(actors / forward)
            .min(self.actor_cores as f64 / (engine + forward));
        let demand = match self.learner_has_gpu {
            true => f64::INFINITY,
            false => self.learner_cores as f64 / training / config.grpo.reuse,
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
                 and the engines will mostly wait; use the sparse design, as the gpu and cluster recipes do",
                1.0 / forward
            ));
        }
        let steps = supply.min(demand) * config.grpo.reuse / config.grpo.groups_per_step as f64;
        let model_bits = 16.0 * config.layout().parameter_count() as f64;
        let megabits = 1e-6 * model_bits * actors * steps / config.weights_lifetime() as f64;
        if self.has_network && megabits > config.grpo.publish_megabits {
            limits.push(format!(
                "keeping {actors} actors' weights fresh will take about {megabits:.0} Mbit/s, which is \
                 more than grpo.publish_megabits; raise grpo.max_lag or grpo.groups_per_step, or give \
                 fewer actors more cores each"
            ));
        }
        limits
    }
}
