//! One reward's advantages on the gallery's groups, summed up.

use outply_chess::{Game, uci};
use outply_reward::{Distortion, Ranked, Reward, Scale, ScoredMove, Variant, advantages, is_flat};
use serde::Serialize;

/// Advantages that move less than this on average have not moved.
const UNMOVED: f64 = 1e-3;

pub struct Group {
    pub game: Game,
    pub moves: Vec<ScoredMove>,
}

#[derive(Serialize)]
pub struct Audit {
    pub name: &'static str,
    pub top_gap: f64,
    pub worst_share: f64,
    /// Pairs of moves, in all the groups together.
    pub inversions: u64,
    /// The share of groups whose advantages differ from the sound reward's.
    pub distorted: f64,
    /// The same with `grpo.scale = "std"`.
    pub distorted_with_std: f64,
    /// The share of all Σ|A| that the heaviest hundredth of the groups holds.
    pub heaviest_share: f64,
    pub example: Option<Example>,
}

/// The group that a reward distorts most.
#[derive(Serialize)]
pub struct Example {
    pub fen: String,
    /// Best first, by the sound reward.
    pub moves: Vec<ExampleMove>,
}

#[derive(Serialize)]
pub struct ExampleMove {
    /// Null for an illegal move.
    pub uci: Option<String>,
    pub cp: Option<i32>,
    pub repeats: bool,
    pub count: usize,
    pub sound_advantage: f32,
    pub advantage: f32,
}

/// The groups, and what the sound reward makes of them.
pub struct Auditor<'a> {
    groups: &'a [Group],
    batch: usize,
    scale: Scale,
    sound: Vec<Vec<f32>>,
}

/// A group's distinct moves, each with the place of its first sample.
fn rank(group: &Group, sound: &[f32], rewards: &[f32], scale: Scale) -> Vec<(usize, Ranked)> {
    let (sound, own) = (advantages(sound, scale), advantages(rewards, scale));
    let copies =
        |at: usize| group.moves.iter().filter(move |other| other.played == group.moves[at].played);
    let is_first =
        |&at: &usize| group.moves[..at].iter().all(|other| other.played != group.moves[at].played);
    let ranked =
        |at| (at, Ranked { count: copies(at).count(), sound: sound[at], advantage: own[at] });
    (0..group.moves.len()).filter(is_first).map(ranked).collect()
}

impl<'a> Auditor<'a> {
    /// `batch` is how many groups share a scale that is taken from the batch.
    pub fn new(groups: &'a [Group], batch: usize, scale: Scale) -> Self {
        let mut auditor = Self { groups, batch, scale, sound: Vec::new() };
        auditor.sound = auditor.rewards(Variant::Sound, &Reward::default());
        auditor
    }

    pub fn not_flat(&self) -> usize {
        self.sound.iter().filter(|rewards| !is_flat(rewards)).count()
    }

    pub fn rewards(&self, variant: Variant, reward: &Reward) -> Vec<Vec<f32>> {
        let scored = |Group { game, moves }: &Group| reward.of_group(game, moves);
        let of_batch = |batch: &[Group]| {
            variant.rewards(reward, &batch.iter().map(scored).collect::<Vec<_>>())
        };
        self.groups.chunks(self.batch).flat_map(of_batch).collect()
    }

    pub fn audit(&self, name: &'static str, rewards: &[Vec<f32>]) -> Audit {
        let ranked =
            |at: usize, scale| rank(&self.groups[at], &self.sound[at], &rewards[at], scale);
        let measure = |scale| -> Vec<(usize, Distortion)> {
            let of = |at| {
                Distortion::of(
                    &ranked(at, scale).into_iter().map(|(_, each)| each).collect::<Vec<_>>(),
                )
            };
            (0..rewards.len())
                .filter(|&at| !is_flat(&self.sound[at]))
                .map(|at| (at, of(at)))
                .collect()
        };
        let mean = |all: &[(usize, Distortion)], of: fn(&Distortion) -> f64| {
            all.iter().map(|(_, each)| of(each)).sum::<f64>() / all.len().max(1) as f64
        };
        let is_moved = |each: &Distortion| f64::from(each.distance > UNMOVED);
        let all = measure(self.scale);
        let harm = |each: &Distortion| (each.inversions.min(1), each.distance);
        let worst = all
            .iter()
            .max_by(|a, b| harm(&a.1).partial_cmp(&harm(&b.1)).expect("rewards are finite"));
        let weight = |&(at, _): &(usize, _)| {
            advantages(&rewards[at], self.scale).iter().map(|a| f64::from(a.abs())).sum()
        };
        let mut weights: Vec<f64> = all.iter().map(weight).collect();
        weights.sort_by(|a, b| b.total_cmp(a));
        let heaviest: f64 = weights[..weights.len().div_ceil(100)].iter().sum();
        Audit {
            name,
            top_gap: mean(&all, |each| each.top_gap),
            worst_share: mean(&all, |each| each.worst_share),
            inversions: all.iter().map(|(_, each)| each.inversions).sum(),
            distorted: mean(&all, is_moved),
            distorted_with_std: mean(&measure(Scale::Std), is_moved),
            heaviest_share: heaviest / weights.iter().sum::<f64>().max(f64::MIN_POSITIVE),
            example: worst.map(|&(at, _)| example(&self.groups[at], ranked(at, self.scale))),
        }
    }
}

fn example(Group { game, moves }: &Group, mut ranked: Vec<(usize, Ranked)>) -> Example {
    ranked.sort_by(|(_, a), (_, b)| b.sound.total_cmp(&a.sound));
    let show = |(at, Ranked { count, sound, advantage }): (usize, Ranked)| ExampleMove {
        uci: moves[at].played.map(uci),
        cp: moves[at].cp.map(|cp| cp.get()),
        repeats: moves[at].played.is_some_and(|played| game.facts(played).repeats),
        count,
        sound_advantage: sound,
        advantage,
    };
    Example { fen: game.fen(), moves: ranked.into_iter().map(show).collect() }
}
