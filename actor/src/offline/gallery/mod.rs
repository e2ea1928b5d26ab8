//! The sound reward beside broken ones, on real groups.

mod audit;
mod text;

use std::ops::ControlFlow;
use std::time::Duration;

use outply_chess::shakmaty::Move;
use outply_chess::{Centipawns, Game, uci};
use outply_model::Distribution;
use outply_reward::{Reward, Scale, ScoredMove, Variant};
use outply_run::Error;
use outply_run::scores::{RewardProgram, RowKind, ScoredRow};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use self::audit::{Audit, Auditor, Group};
use crate::offline::Sampler;

/// Without a policy, moves are drawn from softmax(cp / this), which errs as a young policy does.
const ERRING_CP: f32 = 150.0;
/// Mates are drawn as if they scored this, or they would never be missed or allowed.
const MOST_CP: i32 = 600;

/// What each reward does to the advantages of the same groups.
#[derive(Serialize)]
pub struct Gallery {
    /// Those that are not flat under the sound reward. The others teach nothing.
    groups: usize,
    scale: Scale,
    rewards: Vec<Audit>,
}

impl Gallery {
    /// Draws `count` groups, and audits each broken reward on them, and that of the settings if it is
    /// another. `illegal_share` of the samples, from 0 to 1, are made illegal.
    pub fn measure(sampler: &Sampler, count: usize, illegal_share: f64) -> Result<Self, Error> {
        let config = &sampler.config;
        let own = config.reward()?;
        let groups = draw_groups(sampler, count, illegal_share)?;
        let auditor = Auditor::new(&groups, config.play.order_size, config.grpo.scale);
        let standard = Variant::ALL.map(|variant| {
            auditor.audit(variant.name(), &auditor.rewards(variant, &Reward::default()))
        });
        let mut rewards = auditor.rewards(config.grpo.reward, &own);
        let program = &config.reward;
        if let Some(command) = &program.command {
            let rows: Vec<_> = groups.iter().map(row).collect();
            let timeout = Duration::from_secs_f64(program.timeout_seconds);
            rewards = RewardProgram::start(command, timeout)?.rewards(&rows, &rewards)?;
        }
        let is_custom = own != Reward::default()
            || config.grpo.reward != Variant::Sound
            || program.command.is_some();
        let yours = is_custom.then(|| auditor.audit("yours", &rewards));
        let rewards = standard.into_iter().chain(yours).collect();
        Ok(Self { groups: auditor.not_flat(), scale: config.grpo.scale, rewards })
    }
}

/// A sample that was made illegal becomes UCI's null move. The chances of the draws are not kept.
fn row(Group { game, moves }: &Group) -> ScoredRow {
    let scored = moves.iter().map(|scored| (scored.played.map_or("0000".into(), uci), scored.cp));
    let mut row = ScoredRow::new(RowKind::Group, game, scored);
    row.probabilities = vec![1.0 / moves.len() as f32; moves.len()];
    row
}

fn draw_groups(sampler: &Sampler, count: usize, illegal_share: f64) -> Result<Vec<Group>, Error> {
    let (size, mut groups) = (sampler.config.grpo.group_size, Vec::new());
    let mut rng = ChaCha8Rng::seed_from_u64(sampler.config.seed);
    sampler.run(size, true, |game: &Game, scored| {
        let drawn =
            if sampler.policy.is_some() { scored.to_vec() } else { draw(scored, size, &mut rng) };
        let judge = |(played, cp)| {
            let legal = Some((played, cp)).filter(|_| !rng.random_bool(illegal_share));
            let (played, cp) = legal.unzip();
            ScoredMove { played, cp }
        };
        groups.push(Group { game: game.recent(), moves: drawn.into_iter().map(judge).collect() });
        Ok(if groups.len() < count { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    })?;
    Ok(groups)
}

fn draw(all: &[(Move, Centipawns)], size: usize, rng: &mut ChaCha8Rng) -> Vec<(Move, Centipawns)> {
    let logits: Vec<f32> =
        all.iter().map(|(_, cp)| cp.get().clamp(-MOST_CP, MOST_CP) as f32).collect();
    let distribution = Distribution::new(&logits, ERRING_CP, None);
    (0..size).map(|_| all[distribution.sample(rng)]).collect()
}
