//! A checked group, given its rewards and advantages.

use outply_game::{Centipawns, MoveIndex};
use outply_model::Example;
use outply_proto::{Group, Settings, wire};
use outply_reward::{Judged, Scored, importance_weights, is_flat, shaped, weighted_advantages};

use crate::config;
use crate::objective::grpo::{GroupExample, Sample};

/// A group's order, and its place in that order's batch. No two groups of a run share one.
pub type GroupId = (u64, usize);

/// A group that has passed the protocol's checks.
pub struct Arrival {
    pub id: GroupId,
    pub group: Group,
    /// [`wire::Group::threshold`], which is set if its moves were drawn without replacement.
    pub threshold: Option<f32>,
}

impl Arrival {
    pub fn check(
        id: GroupId,
        sent: &wire::Group,
        settings: &Settings,
    ) -> Result<Self, outply_proto::Rejection> {
        Ok(Self { id, group: Group::check(sent, settings)?, threshold: sent.threshold })
    }
}

/// A group, ready to train on.
pub struct GroupLesson {
    pub id: GroupId,
    /// The step of the weights that drew it.
    pub version: u64,
    pub group: Group,
    pub flat: bool,
    /// All that the objective needs of it.
    pub example: GroupExample,
}

impl GroupLesson {
    /// The groups of one order, with the run's shaping and its variant of the reward.
    pub fn of_batch(
        mut arrivals: Vec<Arrival>,
        version: u64,
        settings: &Settings,
        grpo: &config::Grpo,
    ) -> Vec<Self> {
        let scored = |arrival: &mut Arrival| scores(&mut arrival.group, settings, grpo.shaping);
        let batch: Vec<Vec<Scored>> = arrivals.iter_mut().map(scored).collect();
        let rewards = grpo.reward.rewards(&settings.reward, &batch);
        let lesson = |((mut arrival, scored), rewards): ((Arrival, &Vec<Scored>), Vec<f32>)| {
            for (sample, &reward) in arrival.group.samples.iter_mut().zip(&rewards) {
                sample.terms.total = reward.into();
            }
            let example = example(&arrival, scored, &rewards, settings, grpo);
            Self { id: arrival.id, version, group: arrival.group, flat: is_flat(&rewards), example }
        };
        arrivals.into_iter().zip(&batch).zip(rewards).map(lesson).collect()
    }
}

/// The scores that the reward is computed from. With shaping, the samples' terms are replaced to match.
fn scores(group: &mut Group, settings: &Settings, is_shaped: bool) -> Vec<Scored> {
    let Group { game, samples, .. } = group;
    if !is_shaped {
        return samples.iter().map(|each| Scored { cp: each.cp, terms: each.terms }).collect();
    }
    let judge = |sample: &outply_proto::Sample| {
        let played = game.legal_move(sample.index);
        Judged { played, cp: played.zip(sample.cp).map(|(played, cp)| shaped(game, played, cp)) }
    };
    let judged: Vec<Judged> = samples.iter().map(judge).collect();
    let rewarded = samples.iter_mut().zip(&judged).zip(settings.reward.of_group(game, &judged));
    let scored = rewarded.map(|((sample, judged), terms)| {
        sample.terms = terms;
        Scored { cp: judged.cp, terms }
    });
    scored.collect()
}

fn example(
    Arrival { group, threshold, .. }: &Arrival,
    scored: &[Scored],
    rewards: &[f32],
    settings: &Settings,
    grpo: &config::Grpo,
) -> GroupExample {
    let logs: Vec<f32> = group.samples.iter().map(|sample| sample.log_probability).collect();
    let weights = importance_weights(&logs, *threshold);
    let advantages = weighted_advantages(rewards, &weights, grpo.scale);
    let drawn = group.samples.iter().map(|sample| sample.index);
    // π and π_ref are normalised over the example's moves, so the sampler's probabilities must be too.
    let (example, log_total) = match (threshold, &group.kept) {
        (Some(_), _) => (Example::with_moves(&group.game, drawn), log_sum_exp(&logs)),
        (None, Some(kept)) => (Example::with_moves(&group.game, kept.iter().copied()), 0.0),
        (None, None) if settings.legal_mask => (Example::legal(&group.game), 0.0),
        (None, None) => (Example::with_moves(&group.game, MoveIndex::all()), 0.0),
    };
    let sample = |at: usize| {
        let index = group.samples[at].index;
        let column = example.moves().position(|each| each == index);
        Sample {
            column: column.expect("a checked sample is among its group's moves") as u16,
            behaviour: logs[at] - log_total,
            weight: weights[at],
            advantage: advantages[at],
            cp: scored[at].cp.unwrap_or(Centipawns::MATED).get() as i16,
        }
    };
    GroupExample { samples: (0..logs.len()).map(sample).collect(), example }
}

fn log_sum_exp(logs: &[f32]) -> f32 {
    logs.iter().map(|&log| f64::from(log).exp()).sum::<f64>().ln() as f32
}
