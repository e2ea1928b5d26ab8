//! The broken rewards and their distortions, against values worked by hand.

use outply_chess::{Centipawns, Game};
use outply_reward::{Distortion, Ranked, Reward, ScoredMove, Terms, Variant};

/// The best move, a repetition 100 cp worse, a blunder 600 cp worse, and an illegal move.
fn group(best: i32) -> Vec<Terms> {
    let mut game = Game::new();
    ["g1f3", "g8f6", "f3g1"].iter().for_each(|each| game.play_uci(each).unwrap());
    let scored = [("e7e5", 0), ("f6g8", 100), ("f6e4", 600), ("e7e4", 0)].map(|(text, lost)| {
        let played = game.parse_uci(text).ok();
        ScoredMove { played, cp: played.and(Centipawns::new(best - lost)) }
    });
    Reward::default().of_group(&game, &scored)
}

#[test]
fn each_variant_makes_its_one_mistake() {
    for (variant, expected) in [
        (Variant::Sound, [1.0, 0.25, 0.0, -1.25]),
        (Variant::NoFloor, [1.0, 0.25, -2.0, -1.25]),
        (Variant::LegalityBonus, [1.1, 0.35, 0.1, 0.0]),
        (Variant::GrowingMate, [1.1, 0.325, 0.0, -1.25]),
        (Variant::NoRepetition, [1.0, 0.5, 0.0, -1.25]),
        (Variant::BatchScale, [1.0, 0.583_333, 0.0, -1.25]),
    ] {
        let rewards = &variant.rewards(&Reward::default(), &[group(400)])[0];
        let is_near = rewards.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5);
        assert!(is_near, "{variant:?}: {rewards:?}");
    }
}

#[test]
fn only_the_batch_scale_depends_on_the_other_groups() {
    let mut missed_mate = group(400);
    missed_mate[0].cp = Some(Centipawns::MATE);
    for variant in Variant::ALL {
        let alone = variant.rewards(&Reward::default(), &[group(400)]);
        let together = variant.rewards(&Reward::default(), &[group(400), missed_mate.clone()]);
        assert_eq!(alone[0] == together[0], variant != Variant::BatchScale, "{variant:?}");
    }
}

#[test]
fn a_distortion_counts_samples_for_shares_and_moves_for_inversions() {
    let moves = [(2, 1.0, 0.75), (1, -0.5, -1.0), (1, -1.5, -0.5)]
        .map(|(count, sound, advantage)| Ranked { count, sound, advantage });
    let found = Distortion::of(&moves);
    assert_eq!((found.top_gap, found.inversions, found.distance), (1.25, 1, 0.5));
    assert_eq!(found.worst_share, 1.0 / 3.0);
}
