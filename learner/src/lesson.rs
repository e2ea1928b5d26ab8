//! Checked groups and surveys, encoded for the network, and the tensors that a step makes of them.

use outply_game::shakmaty::Move;
use outply_game::{Game, MoveIndex};
use outply_model::{Compute, Example, PADDING_LOGIT};
use outply_proto::{Group, Settings, Survey};
use outply_reward::{Scored, advantages, engine_logits, is_flat};
use tch::Tensor;

use crate::hub::Hub;
use crate::objective::grpo::Samples;

/// A group's order, and its place in that order's batch. No two groups of a run share one.
pub type GroupId = (u64, usize);

/// A group, ready to train on.
pub struct GroupLesson {
    pub id: GroupId,
    /// The step of the weights that drew it.
    pub version: u64,
    pub group: Group,
    pub flat: bool,
    /// The moves that the sampler chose among, so that π and π_ref are normalised as it was.
    pub example: Example,
    pub advantages: Vec<f32>,
}

impl GroupLesson {
    /// The groups of one order, with the run's variant of the reward in place of the sound one.
    pub fn of_batch(groups: Vec<(GroupId, Group)>, version: u64, hub: &Hub) -> Vec<Self> {
        let scored = |(_, group): &(_, Group)| {
            group.samples.iter().map(|each| Scored { cp: each.cp, terms: each.terms }).collect()
        };
        let batch: Vec<Vec<Scored>> = groups.iter().map(scored).collect();
        let lesson = |((id, mut group), rewards): ((_, Group), Vec<f32>)| {
            for (sample, &reward) in group.samples.iter_mut().zip(&rewards) {
                sample.terms.total = reward.into();
            }
            let example = match &group.kept {
                Some(kept) => Example::with_moves(&group.game, kept.iter().copied()),
                None if hub.settings.legal_mask => Example::legal(&group.game),
                None => Example::with_moves(&group.game, MoveIndex::all()),
            };
            let (flat, advantages) = (is_flat(&rewards), advantages(&rewards, hub.scale));
            Self { id, version, group, flat, example, advantages }
        };
        let rewards = hub.variant.rewards(&hub.settings.reward, &batch);
        groups.into_iter().zip(rewards).map(lesson).collect()
    }
}

pub fn samples(lessons: &[GroupLesson], compute: Compute) -> Samples {
    let (mut columns, mut behaviour, mut advantages) = (Vec::new(), Vec::new(), Vec::<f32>::new());
    for lesson in lessons {
        for sample in &lesson.group.samples {
            let column = lesson.example.moves().position(|index| index == sample.index);
            columns.push(column.expect("a checked sample is among its group's moves") as i64);
            behaviour.push(sample.log_probability);
        }
        advantages.extend(&lesson.advantages);
    }
    let rows = |flat: Tensor| flat.view([lessons.len() as i64, -1]).to_device(compute.device());
    Samples {
        columns: rows(Tensor::from_slice(&columns)),
        behaviour: rows(Tensor::from_slice(&behaviour)),
        advantages: rows(Tensor::from_slice(&advantages)),
    }
}

/// A survey, ready to train on.
#[derive(Clone)]
pub struct SurveyLesson {
    pub example: Example,
    /// The engine's logit for each of the example's moves.
    target: Vec<f32>,
}

impl SurveyLesson {
    /// A policy that will sample without the legal mask must also learn to leave illegal moves alone.
    pub fn new(Survey { game, scores }: &Survey, settings: &Settings) -> Self {
        let logits = engine_logits(game, scores);
        if settings.legal_mask {
            return Self { example: Example::legal(game), target: logits };
        }
        let mut target = vec![PADDING_LOGIT as f32; MoveIndex::COUNT];
        for (&played, logit) in game.legal_moves().iter().zip(logits) {
            target[game.index(played).get() as usize] = logit;
        }
        Self { example: Example::with_moves(game, MoveIndex::all()), target }
    }
}

/// The engine's logits, `[positions, moves]`, padded as the network's are.
pub fn targets(lessons: &[SurveyLesson], compute: Compute) -> Tensor {
    let width = lessons.iter().map(|lesson| lesson.target.len()).max().unwrap_or(0);
    let mut all = Vec::with_capacity(lessons.len() * width);
    for (row, lesson) in lessons.iter().enumerate() {
        all.extend(&lesson.target);
        all.resize((row + 1) * width, PADDING_LOGIT as f32);
    }
    Tensor::from_slice(&all).view([lessons.len() as i64, -1]).to_device(compute.device())
}

/// Where a legal move stands among the logits of [`Example::legal`].
pub fn column(game: &Game, played: Move) -> i64 {
    game.legal_moves().iter().position(|&each| each == played).expect("the move is legal") as i64
}
