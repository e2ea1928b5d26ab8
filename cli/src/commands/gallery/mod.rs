//! `outply reward-gallery`: the sound reward beside broken ones, on real groups.

mod exhibit;
mod text;

use std::ops::ControlFlow;

use outply_game::shakmaty::Move;
use outply_game::{Centipawns, Game};
use outply_model::Distribution;
use outply_reward::{Judged, Reward, Scale, Variant};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use self::exhibit::{Exhibit, Group};
use super::sampling::SamplingArgs;
use crate::failure::{Blame, bad_usage};
use crate::output::Output;
use crate::settings::ConfigArgs;

/// Without a policy, moves are drawn from softmax(cp / this), which errs as a young policy does.
const ERRING_CP: f32 = 150.0;
/// Mates are drawn as if they scored this, or they would never be missed or allowed.
const MOST_CP: i32 = 600;

#[derive(clap::Args)]
pub struct Args {
    /// How many groups to draw
    #[arg(long, value_name = "N", default_value_t = 4000, value_parser = clap::value_parser!(u32).range(1..=200_000))]
    groups: u32,
    /// The share of samples that are made illegal, as if the legal mask were off
    #[arg(long, value_name = "SHARE", default_value_t = 0.01)]
    illegal_share: f64,
    #[command(flatten)]
    sampling: SamplingArgs,
    #[command(flatten)]
    config: ConfigArgs,
}

#[derive(Serialize)]
struct Gallery {
    /// Those that are not flat under the sound reward. The others teach nothing.
    groups: usize,
    scale: Scale,
    rewards: Vec<Exhibit>,
}

pub fn run(
    Args { groups: wanted, illegal_share, sampling, config }: Args,
    output: Output,
) -> anyhow::Result<()> {
    if !(0.0..=1.0).contains(&illegal_share) {
        return Err(bad_usage(format!(
            "--illegal-share is {illegal_share}; it must be from 0 to 1"
        )));
    }
    let config = config.resolve()?;
    let own = config.actor_settings().map_err(Blame::blame)?.reward;
    let (size, mut groups) = (config.grpo.group_size, Vec::new());
    let mut rng = ChaCha8Rng::seed_from_u64(sampling.seed);
    sampling.sample(&config, (size, true), |game: &Game, scored| {
        let drawn =
            if sampling.policy.is_some() { scored.to_vec() } else { draw(scored, size, &mut rng) };
        let judge = |(played, cp)| {
            let legal = Some((played, cp)).filter(|_| !rng.random_bool(illegal_share));
            let (played, cp) = legal.unzip();
            Judged { played, cp }
        };
        groups.push(Group { game: game.recent(), moves: drawn.into_iter().map(judge).collect() });
        Ok(if groups.len() < wanted as usize {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        })
    })?;

    let hall = exhibit::Hall::new(&groups, config.play.order_size, config.grpo.scale);
    let standard =
        Variant::ALL.map(|variant| hall.exhibit(variant.name(), variant, &Reward::default()));
    let is_custom = own != Reward::default() || config.grpo.reward != Variant::Sound;
    let yours = is_custom.then(|| hall.exhibit("yours", config.grpo.reward, &own));
    let rewards = standard.into_iter().chain(yours).collect();
    output.print(&Gallery { groups: hall.teaching(), scale: config.grpo.scale, rewards })
}

fn draw(all: &[(Move, Centipawns)], size: usize, rng: &mut ChaCha8Rng) -> Vec<(Move, Centipawns)> {
    let logits: Vec<f32> =
        all.iter().map(|(_, cp)| cp.get().clamp(-MOST_CP, MOST_CP) as f32).collect();
    let distribution = Distribution::new(&logits, ERRING_CP, None);
    (0..size).map(|_| all[distribution.sample(rng)]).collect()
}
