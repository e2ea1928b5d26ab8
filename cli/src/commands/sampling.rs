//! The flags and the wiring of commands that play and score games without a learner.

use std::path::PathBuf;

use outply_actor::offline::Sampler;
use outply_model::DeviceChoice;
use outply_run::config::Config;
use outply_uci::{Pool, find_stockfish};

use crate::access::ClientArgs;
use crate::classes::ClassArgs;
use crate::interrupt;

#[derive(clap::Args)]
pub struct SamplingArgs {
    /// The checkpoint that draws the moves [default: none; the engine's lines]
    #[arg(long, value_name = "CHECKPOINT")]
    policy: Option<String>,
    /// A PGN or EPD file of positions [default: generated openings, played on]
    #[arg(long, value_name = "FILE")]
    positions: Option<PathBuf>,
    /// Stockfish's depth after each move [default: scoring.depth]
    #[arg(long, value_name = "D", value_parser = clap::value_parser!(u32).range(0..=30))]
    depth: Option<u32>,
    /// Seeds the games and the draws
    #[arg(long, value_name = "S", default_value_t = 0)]
    pub seed: u64,
    /// Where the checkpoint runs: auto, cpu, cuda or cuda:N
    #[arg(long, default_value_t)]
    device: DeviceChoice,
    /// The Stockfish to use [default: the one on PATH, or the set-up's]
    #[arg(long, value_name = "PATH")]
    engine: Option<PathBuf>,
    #[command(flatten)]
    classes: ClassArgs,
}

impl SamplingArgs {
    /// Loads the policy and starts the engines. These flags beat the settings in `config`.
    pub fn start(self, mut config: Config) -> anyhow::Result<Sampler> {
        config.seed = self.seed;
        config.scoring.depth = self.depth.unwrap_or(config.scoring.depth);
        config.play.positions = self.positions.or(config.play.positions);
        let load = |name: &str| {
            ClientArgs::default().loader().load(name)?.policy(self.device, &self.classes.find()?)
        };
        let (stop, policy) =
            (interrupt::on_signal()?, self.policy.as_deref().map(load).transpose()?);
        let stockfish = find_stockfish(self.engine.as_deref())?;
        let pool = Pool::start(&stockfish, outply_launch::cores().min(16))?;
        Ok(Sampler { config, policy, pool, stop })
    }
}
