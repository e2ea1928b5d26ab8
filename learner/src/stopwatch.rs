//! Timing GRPO's optimiser step alone, on made-up groups.

use std::time::Instant;

use outply_game::Openings;
use outply_model::{Compute, Example, Weights};
use outply_proto::{Group, Sample};
use outply_reward::{Judged, Reward};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::lesson::GroupLesson;
use crate::objective::grpo::Grpo;
use crate::state::State;
use crate::{Config, LearnerError};

/// Different batches, so that their shapes vary as real ones do.
const BATCHES: usize = 4;
/// Small enough that noise for rewards cannot blow the weights up.
const RATE: f64 = 1e-6;

/// The groups a second that the learner trains on when it never waits for one.
pub fn time_steps(config: &Config, weights: &Weights, seconds: f64) -> Result<f64, LearnerError> {
    let mut state =
        State::new(config, weights, Compute::select(config.device, config.model.precision)?, None);
    state.freeze(config);
    let (mut rng, mut openings) = (ChaCha8Rng::seed_from_u64(0), Openings::with_repeats(0));
    let mut game = outply_game::Game::new();
    let mut lesson = || {
        game.play(*game.legal_moves().choose(&mut rng).expect("the game is not over"));
        if game.ending().is_some() || game.moves().len() > 100 {
            game = openings.next().expect("openings never run out");
        }
        let legal = game.legal_moves();
        let sample = |&played| Sample {
            index: game.index(played),
            log_probability: -(legal.len() as f32).ln(),
            cp: None,
            terms: Reward::default().of(&game, Judged { played: Some(played), cp: None }, None),
        };
        let samples = legal.iter().cycle().take(config.grpo.group_size).map(sample).collect();
        GroupLesson {
            id: (0, 0),
            version: 0,
            group: Group { game: game.recent(), samples, kept: None, centipawns_lost: None },
            flat: false,
            example: Example::legal(&game),
            advantages: (0..config.grpo.group_size).map(|_| rng.random_range(-1.0..1.0)).collect(),
        }
    };
    let size = config.grpo.groups_per_step;
    let batches =
        [(); BATCHES].map(|()| (Grpo::of(config), (0..size).map(|_| lesson()).collect::<Vec<_>>()));
    batches.iter().for_each(|batch| drop(state.descend(batch, RATE)));
    let (began, mut steps) = (Instant::now(), 0);
    while steps == 0 || began.elapsed().as_secs_f64() < seconds {
        let stuck =
            || LearnerError::Stuck("the loss is not finite, so no step can be timed".into());
        state.descend(&batches[steps % BATCHES], RATE).ok_or_else(stuck)?;
        steps += 1;
    }
    Ok((steps * size) as f64 / began.elapsed().as_secs_f64())
}
