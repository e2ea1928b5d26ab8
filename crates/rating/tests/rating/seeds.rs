//! A sweep's intervals. Run with `--nocapture`, the simulations print the rates in `docs/benchmarks.md`.

use outply_rating::seeds::Arm;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::assert_near;
use crate::players::{DRAWISH, Pairing, rng};

const TRIALS: u32 = 2000;

/// Runs whose true Elo is 50 give or take `spread`, each of which plays 200 games.
fn simulate(seeds: usize, spread: f64, rng: &mut ChaCha8Rng) -> Arm {
    let mut run = |_| {
        let truth = 50.0 + spread * rng.sample::<f64, _>(StandardNormal);
        let pentanomial = Pairing::with_elo(DRAWISH, truth).play(100, rng);
        let played = outply_rating::PairStatistics::of(&pentanomial);
        (played.elo, played.elo_high - played.elo_low)
    };
    Arm::of(&(0..seeds).map(&mut run).collect::<Vec<_>>()).unwrap()
}

#[test]
fn an_arms_interval_covers_the_truth_93_to_97_times_in_100() {
    for (seeds, spread) in [(2, 40.0), (3, 0.0), (3, 15.0), (3, 60.0), (8, 15.0)] {
        let mut rng = rng(seeds as u64);
        let covers = |_: &u32| {
            simulate(seeds, spread, &mut rng)
                .interval()
                .is_some_and(|(low, high)| low < 50.0 && 50.0 < high)
        };
        let covered = (0..TRIALS).filter(covers).count() as f64 / f64::from(TRIALS);
        println!("sweep, {seeds} seeds that spread by {spread} Elo: covers {covered:.4}");
        assert!((0.93..=0.97).contains(&covered));
    }
}

#[test]
fn equal_arms_seldom_show_any_difference() {
    let mut rng = rng(0);
    let shows_any = |_: &u32| {
        let [a, b, c] = [(); 3].map(|()| simulate(3, 40.0, &mut rng));
        [(a, b), (a, c), (b, c)].iter().any(|(a, b)| a.less(*b, 3).unwrap().shown)
    };
    let wrong = (0..TRIALS).filter(shows_any).count() as f64 / f64::from(TRIALS);
    println!("sweep, three equal arms: shows a difference in {wrong:.4}");
    assert!(wrong <= 0.05);
}

#[test]
fn differences_agree_with_welchs_test_and_the_tables_of_power() {
    // Student's sleep data, for which R's t.test gives -0.2054832 to 3.3654832.
    let arm = |values: &[f64]| {
        Arm::of(&values.iter().map(|&elo| (elo, 0.0)).collect::<Vec<_>>()).unwrap()
    };
    let first = arm(&[0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]);
    let second = arm(&[1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]);
    let difference = second.less(first, 1).unwrap();
    assert_near(difference.elo_low, -0.205_483, 1e-4);
    assert_near(difference.elo_high, 3.365_483, 1e-4);
    // An effect of one standard deviation needs 17 in each group.
    let unclear = arm(&[0.0, 1.0, 2.0]).less(arm(&[-1.0, 0.0, 1.0]), 1).unwrap();
    assert_eq!((unclear.shown, unclear.more_seeds), (false, Some(14)));
    assert!(arm(&[5.0]).interval().is_none() && arm(&[5.0]).less(first, 1).is_none());
}
