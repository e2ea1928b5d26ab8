//! The reward against values worked by hand, and its bounds.

use outply_chess::{Centipawns, Game};
use outply_reward::{Reward, RewardWeights, Scale, ScoredMove, advantages, is_flat};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn check(history: &str, played: &str, scores: Option<(i32, i32)>, expected: f64) {
    let mut game = Game::new();
    history.split_whitespace().for_each(|each| game.play_uci(each).unwrap());
    let cp = scores.and_then(|(cp, _)| Centipawns::new(cp));
    let best = scores.and_then(|(_, best)| Centipawns::new(best));
    let terms =
        Reward::default().of(&game, ScoredMove { played: game.parse_uci(played).ok(), cp }, best);
    assert_eq!(terms.total, expected, "{history} then {played}: {terms:?}");
}

#[test]
fn rewards_equal_the_formula() {
    check("", "e2e4", Some((30, 30)), 1.0);
    check("", "e2e4", Some((80, 30)), 1.0);
    check("", "a2a3", Some((-20, 30)), 0.75);
    check("", "g2g4", Some((-500, 30)), 0.0);
    check("", "e2e4", None, 0.0);
    check("", "e2e5", Some((30, 30)), -1.25);
    check("f2f3 e7e5 g2g4", "d8h4", Some((10_000, 10_000)), 1.25);
    check("e2e4 f7f6", "d1h5", Some((0, 0)), 1.0);
    check("g1f3 g8f6 f3g1", "f6g8", Some((0, 0)), 0.75);
    check("g1f3 g8f6 f3g1", "f6g8", None, -0.25);
}

#[test]
fn advantages_equal_the_formula() {
    // Mean 0.25, sample standard deviation 0.5, to which 0.0001 is added.
    let rewards = [1.0, 0.0, 0.0, 0.0];
    assert_eq!(advantages(&rewards, Scale::None), [0.75, -0.25, -0.25, -0.25]);
    assert!((advantages(&rewards, Scale::Std)[0] - 1.499_7).abs() < 1e-5);
}

#[test]
fn a_tiny_spread_gives_zeros_and_does_not_explode() {
    let rewards = [1.0, 1.000_01, 1.0, 1.0];
    assert!(is_flat(&rewards));
    assert_eq!(advantages(&rewards, Scale::Std), [0.0; 4]);
}

#[test]
fn weights_that_would_unbound_the_reward_are_refused() {
    for mate in [f64::NAN, f64::INFINITY, -1.0] {
        let error = Reward::new(RewardWeights { mate, ..Default::default() }).unwrap_err();
        assert!(error.contains("reward.mate"), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn every_legal_move_is_within_bounds_and_above_any_illegal_one(
        // Low choices come up often, so that pieces shuffle and positions repeat.
        choices in prop::collection::vec(prop_oneof![0..2usize, 0..256usize], 0..120),
        (quality, mate, repetition) in (0.0..100.0, 0.0..100.0, 0.0..100.0),
        scale_cp in 1.0..20_000.0,
        (cp, best) in (prop::option::of(-10_000..=10_000), prop::option::of(-10_000..=10_000)),
    ) {
        let mut weights = RewardWeights::default();
        (weights.quality, weights.mate) = (quality, mate);
        (weights.repetition, weights.scale_cp) = (repetition, scale_cp);
        let reward = Reward::new(weights).unwrap();
        let mut game = Game::new();
        for choice in choices {
            let moves = game.legal_moves();
            let played = moves[choice % moves.len()];
            let mut next = game.clone();
            next.play(played);
            if !next.legal_moves().is_empty() {
                game = next;
            }
        }
        let (cp, best) = (cp.and_then(Centipawns::new), best.and_then(Centipawns::new));
        let illegal = reward.of(&game, ScoredMove { played: None, cp }, best).total;
        prop_assert_eq!(illegal, -repetition - 1.0);
        for &played in game.legal_moves() {
            let total = reward.of(&game, ScoredMove { played: Some(played), cp }, best).total;
            prop_assert!((-repetition..=quality + mate).contains(&total), "{}", total);
        }
    }
}
