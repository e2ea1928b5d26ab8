//! Batches of made-up groups, for timing and checking train steps without actors.

use outply_chess::{Centipawns, Openings};
use outply_proto::{DrawnMove, ScoredGroup};
use outply_run::Error;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::Config;
use crate::objective::on_policy::{GroupExample, GroupObjective};
use crate::shared::rewards::Rewards;

/// Random moves with random scores, in the positions of random games. They are the same every time.
pub fn random_batches<const COUNT: usize>(
    config: &Config,
) -> Result<[(GroupObjective, Vec<GroupExample>); COUNT], Error> {
    let (mut rng, mut openings) = (ChaCha8Rng::seed_from_u64(0), Openings::with_repeats(0));
    let mut game = outply_chess::Game::new();
    let grpo = &config.grpo;
    let mut random_group = || {
        game.play(*game.legal_moves().choose(&mut rng).expect("the game is not over"));
        if game.ending().is_some() || game.moves().len() > 100 {
            game = openings.next().expect("openings never run out");
        }
        let legal = game.legal_moves();
        let size = if grpo.distinct { grpo.group_size.min(legal.len()) } else { grpo.group_size };
        let drawn: Vec<_> = legal.sample(&mut rng, size).copied().collect();
        let sample = |&played| DrawnMove {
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
    let (rewards, objective) = (Rewards::new(config)?, GroupObjective::new(config)?);
    let mut batches = [(); COUNT].map(|()| (objective.clone(), Vec::new()));
    for (_, examples) in &mut batches {
        let groups =
            rewards.of_batch((0..grpo.groups_per_step).map(|_| random_group()).collect(), 0)?;
        examples.extend(groups.into_iter().map(|group| group.example));
    }
    Ok(batches)
}
