//! Seeded simulations. Run with `--nocapture`, they print the rates in `docs/benchmarks.md`.

use std::collections::HashMap;

use outply_rating::ladder::{Link, Rung, fit};
use outply_rating::{PairStatistics, Power, Sprt, SprtModel, Tally, Verdict, games_needed};

use crate::players::{BIASED, DECISIVE, DRAWISH, Pairing, STYLES, Style, rng};

const TRIALS: u32 = 2000;

fn share(mut happens: impl FnMut(u32) -> bool) -> f64 {
    (0..TRIALS).filter(|&trial| happens(trial)).count() as f64 / f64::from(TRIALS)
}

fn match_coverage(style: Style, elo: f64, pairs: u32) -> f64 {
    let (pairing, mut rng) = (Pairing::with_elo(style, elo), rng(pairs.into()));
    let covered = share(|trial| {
        let tally = Tally { pentanomial: pairing.play(pairs, &mut rng), ..Tally::default() };
        let summary = tally.summary(trial.into());
        (summary.elo_low..=summary.elo_high).contains(&elo)
    });
    println!("match, {}, {elo} Elo, {} games: covers {covered:.4}", style.name, 2 * pairs);
    covered
}

#[test]
fn a_match_interval_covers_the_true_elo_93_to_97_times_in_100() {
    for (style, elo, pairs) in
        [(DECISIVE, 30.0, 25), (DRAWISH, 50.0, 50), (BIASED, 0.0, 200), (DRAWISH, -200.0, 500)]
    {
        assert!((0.93..=0.97).contains(&match_coverage(style, elo, pairs)));
    }
}

#[test]
fn a_short_or_one_sided_match_errs_towards_a_wide_interval() {
    for (style, elo, pairs) in [(DRAWISH, 50.0, 2), (DECISIVE, 100.0, 5), (DRAWISH, 600.0, 25)] {
        assert!(match_coverage(style, elo, pairs) >= 0.93);
    }
}

#[test]
fn sprt_keeps_both_error_rates_in_both_models() {
    for (model, elo1, style) in [
        (SprtModel::Normalized, 100.0, DRAWISH),
        (SprtModel::Normalized, 50.0, BIASED),
        (SprtModel::Logistic, 100.0, DECISIVE),
        (SprtModel::Logistic, 20.0, DRAWISH),
    ] {
        let test = Sprt::new(0.0, elo1, model).unwrap();
        // Trials pass through the same early counts.
        let mut verdicts = HashMap::new();
        for (edge, right) in [(0.0, Verdict::H0), (elo1, Verdict::H1)] {
            let pairing = match model {
                SprtModel::Normalized => Pairing::with_nelo(style, edge),
                SprtModel::Logistic => Pairing::with_elo(style, edge),
            };
            let (mut rng, mut games) = (rng(7), 0);
            let wrong = share(|_| {
                let mut pairs = [0; 5];
                loop {
                    pairs[pairing.pair(&mut rng)] += 1;
                    games += 2;
                    if let Some(verdict) =
                        *verdicts.entry(pairs).or_insert_with(|| test.verdict(&pairs))
                    {
                        return verdict != right;
                    }
                }
            });
            println!(
                "sprt {test}, {}, {right:?} true: wrong {wrong:.4}, {} games",
                style.name,
                games / TRIALS
            );
            // 6% is two standard errors of the simulation above 5%. Far too few errors waste games.
            assert!((0.02..=0.06).contains(&wrong));
        }
    }
}

#[test]
fn a_match_of_the_advised_size_sees_the_edge_as_often_as_promised() {
    for chance in [0.5, 0.8, 0.95] {
        let games = games_needed(40.0, Power::new(chance).unwrap());
        let (pairing, mut rng) = (Pairing::with_elo(DECISIVE, 40.0), rng(3));
        let seen =
            share(|_| PairStatistics::of(&pairing.play(games as u32 / 2, &mut rng)).elo_low > 0.0);
        println!("power {chance}, {games} games: seen {seen:.4}");
        crate::assert_near(seen, chance, 0.035);
    }
}

fn ladder_coverage(style: Style, player: f64, met: &[usize]) -> f64 {
    // The first two are unrated, and known only through a chain of matches.
    let truth = [850.0, 1100.0, 1350.0, 1550.0, 1750.0];
    let against = truth.map(|elo| Pairing::with_elo(style, player - elo));
    let neighbours = Pairing::with_elo(style, -250.0);
    let mut rng = rng(11);
    let covered = share(|_| {
        let rungs = [0, 1, 2, 3, 4].map(|index| Rung {
            rating: (index >= 2).then_some(truth[index]),
            pentanomial: against[index].play(if met.contains(&index) { 25 } else { 0 }, &mut rng),
        });
        let links =
            [0, 1].map(|a| Link { a, b: a + 1, pentanomial: neighbours.play(25, &mut rng) });
        let rating = fit(&rungs, &links).unwrap().player;
        (rating.elo_low..=rating.elo_high).contains(&player)
    });
    println!("ladder, {}, player {player}: covers {covered:.4}", style.name);
    covered
}

#[test]
fn a_ladder_interval_covers_the_true_rating_among_rated_and_unrated_rungs() {
    for style in STYLES {
        assert!((0.93..=0.97).contains(&ladder_coverage(style, 1600.0, &[0, 1, 2, 3, 4])));
        assert!((0.93..=0.97).contains(&ladder_coverage(style, 900.0, &[0, 1])));
    }
}
