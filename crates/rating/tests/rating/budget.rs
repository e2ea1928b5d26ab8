//! Games needed, in both directions.

use outply_rating::{MAX_ELO, Power, games_needed, ladder_games_needed, resolvable_elo};

#[test]
fn the_usual_rule_gives_its_known_values() {
    assert_eq!([50, 200, 400].map(|games| resolvable_elo(games).round()), [95.0, 48.0, 34.0]);
    // A score of 0.6 needs 1.96² · 0.24 / 0.01 = 92.2 games, and 1.96² / 0.01 = 384.2 on a ladder.
    let elo = 400.0 * 1.5_f64.log10();
    for elo in [elo, -elo] {
        assert_eq!(games_needed(elo, Power::EVEN), 93);
        assert_eq!(ladder_games_needed(elo, Power::EVEN), 385);
        // (1.96 + 0.8416)² · 24 = 188.4.
        assert_eq!(games_needed(elo, Power::new(0.8).unwrap()), 189);
    }
    assert_eq!((games_needed(0.0, Power::EVEN), resolvable_elo(0)), (0, MAX_ELO));
}

#[test]
fn the_games_needed_are_the_fewest_that_resolve_the_edge() {
    for power in [0.5, 0.8, 0.99].map(|chance| Power::new(chance).unwrap()) {
        for elo in [0.1, 1.0, 5.0, 34.0, 200.0, 1000.0] {
            let games = games_needed(elo, power);
            assert!(power.resolvable_elo(games) <= elo && elo < power.resolvable_elo(games - 1));
        }
    }
}

#[test]
fn a_power_must_be_a_chance_of_at_least_a_half() {
    assert!([0.49, 1.0, 80.0, f64::NAN].into_iter().all(|chance| Power::new(chance).is_err()));
}
