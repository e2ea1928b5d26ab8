//! Timing the on-policy train step alone, on made-up groups.

use std::time::Instant;

use outply_game::{Centipawns, Openings};
use outply_model::{Compute, Weights};
use outply_proto::{ScoredGroup, ScoredMove};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::objective::on_policy::GroupObjective;
use crate::rewards::Rewards;
use crate::state::State;
use crate::{Config, LearnerError};

/// Different batches, so that their shapes vary as real ones do, and no cache holds them all.
const BATCHES: usize = 16;
/// The rewards here are random, so the learning rate is tiny to keep the weights finite.
const RATE: f64 = 1e-6;

/// The groups a second that the learner trains on when it never waits for one. Each step encodes its
/// positions anew, as a real one does.
pub fn time_steps(config: &Config, weights: &Weights, seconds: f64) -> Result<f64, LearnerError> {
    let mut state =
        State::new(config, weights, Compute::select(config.device, config.model.precision)?);
    state.freeze(config);
    let (mut rng, mut openings) = (ChaCha8Rng::seed_from_u64(0), Openings::with_repeats(0));
    let mut game = outply_game::Game::new();
    let grpo = &config.grpo;
    let mut random_group = || {
        game.play(*game.legal_moves().choose(&mut rng).expect("the game is not over"));
        if game.ending().is_some() || game.moves().len() > 100 {
            game = openings.next().expect("openings never run out");
        }
        let legal = game.legal_moves();
        let size = if grpo.distinct { grpo.group_size.min(legal.len()) } else { grpo.group_size };
        let drawn: Vec<_> = legal.sample(&mut rng, size).copied().collect();
        let sample = |&played| ScoredMove {
            index: game.index(played),
            played: Some(played),
            log_probability: -(legal.len() as f32).ln(),
            cp: Centipawns::new(rng.random_range(-200..=0)),
        };
        let samples = drawn.iter().cycle().take(size).map(sample).collect();
        let threshold = grpo.distinct.then_some(f32::NEG_INFINITY);
        (
            (0, 0),
            ScoredGroup {
                game: game.recent(),
                samples,
                kept: None,
                threshold,
                centipawns_lost: None,
            },
        )
    };
    let (size, rewards, objective) =
        (grpo.groups_per_step, Rewards::new(config)?, GroupObjective::new(config)?);
    let batches = [(); BATCHES].map(|()| {
        let groups = rewards.of_batch((0..size).map(|_| random_group()).collect(), 0);
        (&objective, groups.into_iter().map(|group| group.example).collect::<Vec<_>>())
    });
    batches.iter().take(4).for_each(|batch| drop(state.train_step(batch, RATE)));
    let (began, mut steps) = (Instant::now(), 0);
    while steps == 0 || began.elapsed().as_secs_f64() < seconds {
        let stuck =
            || LearnerError::Stuck("the loss is not finite, so no step can be timed".into());
        state.train_step(&batches[steps % BATCHES], RATE).ok_or_else(stuck)?;
        steps += 1;
    }
    Ok((steps * size) as f64 / began.elapsed().as_secs_f64())
}
