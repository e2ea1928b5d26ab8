//! Timing GRPO's optimiser step alone, on made-up groups.

use std::time::Instant;

use outply_game::{Centipawns, Openings};
use outply_model::{Compute, Weights};
use outply_proto::{Group, Sample};
use outply_reward::{Judged, Reward};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::lesson::{Arrival, GroupLesson};
use crate::objective::grpo::Grpo;
use crate::state::State;
use crate::{Config, LearnerError};

/// Different batches, so that their shapes vary as real ones do, and no cache holds them all.
const BATCHES: usize = 16;
/// Small enough that noise for rewards cannot blow the weights up.
const RATE: f64 = 1e-6;

/// The groups a second that the learner trains on when it never waits for one. Each step encodes its
/// positions anew, as a real one does.
pub fn time_steps(config: &Config, weights: &Weights, seconds: f64) -> Result<f64, LearnerError> {
    let mut state =
        State::new(config, weights, Compute::select(config.device, config.model.precision)?, None);
    state.freeze(config);
    let (mut rng, mut openings) = (ChaCha8Rng::seed_from_u64(0), Openings::with_repeats(0));
    let mut game = outply_game::Game::new();
    let grpo = &config.grpo;
    let mut arrival = || {
        game.play(*game.legal_moves().choose(&mut rng).expect("the game is not over"));
        if game.ending().is_some() || game.moves().len() > 100 {
            game = openings.next().expect("openings never run out");
        }
        let legal = game.legal_moves();
        let size = if grpo.distinct { grpo.group_size.min(legal.len()) } else { grpo.group_size };
        let drawn: Vec<_> = legal.sample(&mut rng, size).copied().collect();
        let sample = |&played| {
            let cp = Centipawns::new(rng.random_range(-200..=0));
            Sample {
                index: game.index(played),
                log_probability: -(legal.len() as f32).ln(),
                cp,
                terms: Reward::default().of(
                    &game,
                    Judged { played: Some(played), cp },
                    Some(Centipawns::DRAW),
                ),
            }
        };
        let samples = drawn.iter().cycle().take(size).map(sample).collect();
        let group = Group { game: game.recent(), samples, kept: None, centipawns_lost: None };
        Arrival { id: (0, 0), group, threshold: grpo.distinct.then_some(f32::NEG_INFINITY) }
    };
    let (size, settings) = (grpo.groups_per_step, config.actor_settings()?);
    let batches = [(); BATCHES].map(|()| {
        let lessons =
            GroupLesson::of_batch((0..size).map(|_| arrival()).collect(), 0, &settings, grpo);
        (Grpo::of(config), lessons.into_iter().map(|lesson| lesson.example).collect::<Vec<_>>())
    });
    batches.iter().take(4).for_each(|batch| drop(state.descend(batch, RATE)));
    let (began, mut steps) = (Instant::now(), 0);
    while steps == 0 || began.elapsed().as_secs_f64() < seconds {
        let stuck =
            || LearnerError::Stuck("the loss is not finite, so no step can be timed".into());
        state.descend(&batches[steps % BATCHES], RATE).ok_or_else(stuck)?;
        steps += 1;
    }
    Ok((steps * size) as f64 / began.elapsed().as_secs_f64())
}
