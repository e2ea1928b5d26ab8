//! Tallies, summaries and pair statistics.

use outply_rating::Outcome::{Draw, Loss, Win};
use outply_rating::{MAX_ELO, MatchSummary, PairStatistics, Tally};
use proptest::prelude::*;

use crate::{any_pentanomial, assert_near, seeded};

fn summary(pentanomial: [u64; 5]) -> MatchSummary {
    Tally { pentanomial, ..Tally::default() }.summary(0)
}

#[test]
fn a_win_and_a_loss_count_as_a_level_pair() {
    let mut tally = Tally::default();
    for (first, second) in [(Win, Loss), (Draw, Draw), (Draw, Win), (Loss, Loss)] {
        tally.add_pair(first, second);
    }
    assert_eq!(tally.pentanomial, [1, 0, 2, 1, 0]);
    assert_eq!((tally.wins, tally.draws, tally.losses, tally.games()), (2, 3, 3, 8));
    let MatchSummary { pentanomial, wins, draws, losses, .. } = tally.summary(0);
    assert_eq!(Tally { pentanomial, wins, draws, losses, ..Tally::default() }, tally);
}

#[test]
fn counts_that_no_match_could_give_are_inconsistent() {
    let sound = Tally { pentanomial: [0, 0, 1, 1, 0], wins: 1, draws: 3, ..Tally::default() };
    assert!(sound.is_consistent());
    for tally in [
        Tally { wins: 2, ..sound.clone() },
        // The same games and points, but the drawn-and-won pair must hold a draw.
        Tally { wins: 3, draws: 0, losses: 1, ..sound.clone() },
        Tally { illegal_a: 1, ..sound.clone() },
        Tally { forfeits_b: 2, ..sound.clone() },
        Tally { pentanomial: [u64::MAX; 5], ..sound.clone() },
    ] {
        assert!(!tally.is_consistent(), "{tally:?}");
    }
}

#[test]
fn identical_pairs_get_wilsons_interval() {
    // Wilson's lower bound for n successes in n is n / (n + z²), so the odds are n / z².
    let wins = summary([0, 0, 0, 0, 50]);
    assert_near(wins.elo_low, 400.0 * (50.0 / 3.841_459_f64).log10(), 1e-3);
    assert_eq!((wins.elo, wins.elo_high), (MAX_ELO, MAX_ELO));
    assert_near(summary([50, 0, 0, 0, 0]).elo_high, -wins.elo_low, 1e-9);

    // The tabulated interval for 50 of 100 is 0.4038 to 0.5962.
    let draws = summary([0, 0, 100, 0, 0]);
    assert_near(draws.elo_high, 400.0 * (0.5962_f64 / 0.4038).log10(), 0.05);
    assert_eq!((draws.score, draws.elo, draws.los, draws.nelo), (0.5, 0.0, 0.5, 0.0));
}

#[test]
fn no_match_of_one_or_two_pairs_shows_an_edge() {
    for first in 0..5 {
        for second in 0..6 {
            let mut pairs = [0; 6];
            pairs[first] += 1;
            pairs[second] += 1;
            let pairs = pairs[..5].try_into().unwrap();
            let (summary, statistics) = (summary(pairs), PairStatistics::of(&pairs));
            assert!(summary.elo_low < 0.0 && summary.elo_high > 0.0, "{summary:?}");
            assert!(statistics.elo_low < 0.0 && statistics.elo_high > 0.0, "{statistics:?}");
            assert!((0.025..0.975).contains(&summary.los), "{summary:?}");
        }
    }
}

#[test]
fn no_games_rule_nothing_out() {
    let empty = summary([0; 5]);
    assert_eq!((empty.elo_low, empty.elo, empty.elo_high), (-MAX_ELO, 0.0, MAX_ELO));
    assert_eq!((empty.score, empty.los), (0.5, 0.5));
}

#[test]
fn a_million_pairs_get_the_interval_of_the_normal_approximation() {
    // The mean is 0.5 and the variance 0.075; near 0.5 a unit of score is 1600 / ln 10 Elo.
    let expected = 1.96 * (0.075_f64 / 1e6).sqrt() * 1600.0 / 10f64.ln();
    let summary = summary([100_000, 200_000, 400_000, 200_000, 100_000]);
    assert_near(summary.elo_high, expected, 0.05 * expected);
    assert_near(summary.elo_low, -expected, 0.05 * expected);
}

#[test]
fn the_seed_decides_the_interval_and_nothing_else() {
    let tally = Tally { pentanomial: [340, 540, 630, 640, 750], ..Tally::default() };
    assert_eq!(tally.summary(1), tally.summary(1));
    let others: Vec<_> = (2..10).map(|seed| tally.summary(seed)).collect();
    assert!(others.iter().any(|other| other.elo_low != others[0].elo_low));
    assert!(others.iter().all(|other| other.elo == others[0].elo));
}

#[test]
fn the_largest_counts_overflow_nothing() {
    let mut tally = Tally { pentanomial: [u64::MAX; 5], wins: u64::MAX, ..Tally::default() };
    tally.merge(&tally.clone());
    let summary = tally.summary(0);
    assert_near(summary.elo_low, 0.0, 0.01);
    assert_near(summary.elo_high, 0.0, 0.01);
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn every_figure_is_finite_and_the_interval_holds_the_estimate(pairs in any_pentanomial()) {
        let (summary, statistics) = (summary(pairs), PairStatistics::of(&pairs));
        prop_assert!(summary.elo_low <= summary.elo && summary.elo <= summary.elo_high);
        prop_assert!(statistics.elo_low <= summary.elo && summary.elo <= statistics.elo_high);
        prop_assert!((0.0..=1.0).contains(&summary.los));
        for figure in [summary.elo_low, summary.elo_high, summary.nelo, summary.nelo_error] {
            prop_assert!(figure.abs() <= MAX_ELO);
        }
    }

    #[test]
    fn swapping_the_players_mirrors_the_statistics(pairs in any_pentanomial()) {
        let mut swapped = pairs;
        swapped.reverse();
        let (a, b) = (PairStatistics::of(&pairs), PairStatistics::of(&swapped));
        assert_near(a.elo, -b.elo, 1e-6);
        assert_near(a.elo_low, -b.elo_high, 1e-3);
        assert_near(a.los, 1.0 - b.los, 1e-6);
    }

    #[test]
    fn merged_parts_equal_the_whole(games in prop::collection::vec((0..3usize, 0..3usize), 0..40)) {
        let [mut whole, mut even, mut odd] = [(); 3].map(|()| Tally::default());
        for (index, &(first, second)) in games.iter().enumerate() {
            for tally in [&mut whole, if index % 2 == 0 { &mut even } else { &mut odd }] {
                tally.add_pair([Win, Draw, Loss][first], [Win, Draw, Loss][second]);
            }
        }
        even.merge(&odd);
        prop_assert!(whole.is_consistent());
        prop_assert_eq!(even, whole);
    }
}
