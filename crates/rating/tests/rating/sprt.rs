//! The sequential test's likelihood ratio.

use outply_rating::SprtModel::{Logistic, Normalized};
use outply_rating::{Sprt, Verdict};
use proptest::prelude::*;

use crate::{any_pentanomial, assert_near, seeded};

#[test]
fn with_only_two_results_the_ratio_is_walds_binomial_one() {
    // Near the observed score no weight goes to the unseen results, which leaves a biased coin.
    let pairs = [450, 0, 0, 0, 550];
    let wald = |p: f64| 550.0 * (2.0 * p).ln() + 450.0 * (2.0 * (1.0 - p)).ln();
    let logistic = Sprt::new(0.0, 20.0, Logistic).unwrap();
    assert_near(logistic.llr(&pairs), wald(1.0 / (1.0 + 10f64.powf(-0.05))), 1e-3);

    let t = 20.0 * 2f64.sqrt() * 10f64.ln() / 800.0;
    let normalized = Sprt::new(0.0, 20.0, Normalized).unwrap();
    assert_near(normalized.llr(&pairs), wald(0.5 + 0.5 * t / t.hypot(1.0)), 1e-3);
}

/// The best log-likelihood at a normalised Elo, by brute force: each point of a grid over all
/// distributions is mixed with sure wins or sure losses until it has that edge.
fn searched_log_likelihood(pairs: [u64; 5], nelo: f64) -> f64 {
    const STEPS: u32 = 24;
    let excess = |chances: [f64; 5]| {
        let moment =
            |power| (0..5).map(|at| chances[at] * (at as f64 / 4.0).powi(power)).sum::<f64>();
        let variance = (moment(2) - moment(1).powi(2)).max(0.0);
        moment(1) - 0.5 - nelo * 10f64.ln() / 800.0 * (2.0 * variance).sqrt()
    };
    let mut best = f64::NEG_INFINITY;
    for code in 0..(STEPS + 1).pow(4) {
        let [a, b, c, d] = [0, 1, 2, 3].map(|digit| code / (STEPS + 1).pow(digit) % (STEPS + 1));
        let Some(e) = STEPS.checked_sub(a + b + c + d) else { continue };
        let start = [a, b, c, d, e].map(|steps| f64::from(steps) / f64::from(STEPS));
        let too_strong = excess(start) > 0.0;
        let mixed = |share: f64| {
            let mut chances = start.map(|chance| chance * (1.0 - share));
            chances[if too_strong { 0 } else { 4 }] += share;
            chances
        };
        let (mut low, mut high) = (0.0, 1.0);
        for _ in 0..20 {
            let share = f64::midpoint(low, high);
            *(if (excess(mixed(share)) > 0.0) == too_strong { &mut low } else { &mut high }) =
                share;
        }
        let seen = pairs.into_iter().zip(mixed(high)).filter(|&(count, _)| count > 0);
        best = best.max(seen.map(|(count, chance)| count as f64 * chance.ln()).sum());
    }
    best
}

#[test]
fn on_one_sided_counts_and_wide_hypotheses_the_ratio_is_that_of_a_brute_force_search() {
    for pairs in
        [[0, 0, 0, 0, 8], [8, 0, 0, 0, 0], [0, 0, 0, 7, 1], [0, 6, 2, 0, 0], [1, 0, 5, 0, 2]]
    {
        for (elo0, elo1) in [(0.0, 100.0), (-200.0, 400.0)] {
            let searched =
                searched_log_likelihood(pairs, elo1) - searched_log_likelihood(pairs, elo0);
            assert_near(Sprt::new(elo0, elo1, Normalized).unwrap().llr(&pairs), searched, 0.06);
        }
    }
}

#[test]
fn the_bounds_are_walds() {
    let test = Sprt::new(0.0, 5.0, Normalized).unwrap();
    assert_near(test.bounds().0, -2.944, 1e-3);
    assert_near(test.bounds().1, 2.944, 1e-3);
    let (lower, upper) = test.with_error_rates(0.05, 0.1).unwrap().bounds();
    assert_near(lower, -2.251, 1e-3);
    assert_near(upper, 2.890, 1e-3);
}

#[test]
fn a_run_of_one_result_decides_nothing_at_first_and_rightly_in_the_end() {
    for model in [Normalized, Logistic] {
        let test = Sprt::new(0.0, 20.0, model).unwrap();
        for (kind, right) in [Verdict::H0, Verdict::H0, Verdict::H0, Verdict::H1, Verdict::H1]
            .into_iter()
            .enumerate()
        {
            let verdict =
                |count| test.verdict(&std::array::from_fn(|at| count * u64::from(at == kind)));
            assert!((0..10).all(|count| verdict(count).is_none()), "{model} {kind}");
            assert!((10..1000).all(|count| verdict(count).is_none_or(|verdict| verdict == right)));
            assert_eq!(verdict(1000), Some(right), "{model} {kind}");
        }
    }
}

#[test]
fn hypotheses_are_read_as_testers_write_them() {
    for text in ["-1.75,0.25", " -1.75, 0.25 ", "[-1.75, +0.25]"] {
        assert_eq!(Sprt::parse(text, Logistic).unwrap().hypotheses(), (-1.75, 0.25));
    }
    for (texts, cause) in [
        (&["", "5", "0,5,9", "a,b"][..], "write two numbers"),
        (&["0,nan", "-inf,0", "0,1201"], "from -1200 to 1200"),
        (&["5,0", "2,2"], "below the second"),
    ] {
        for text in texts {
            assert!(
                Sprt::parse(text, Normalized).unwrap_err().to_string().contains(cause),
                "{text}"
            );
        }
    }
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn the_ratio_is_finite_and_mirrors_with_the_players(
        pairs in any_pentanomial(),
        elo0 in prop_oneof![Just(0.0), Just(1e-12), -5.0..5.0, -1200.0..600.0],
        width in prop_oneof![0.01..5.0, 5.0..600.0],
        model in prop_oneof![Just(Normalized), Just(Logistic)],
    ) {
        let mut swapped = pairs;
        swapped.reverse();
        let llr = Sprt::new(elo0, elo0 + width, model).unwrap().llr(&pairs);
        let mirrored = Sprt::new(-elo0 - width, -elo0, model).unwrap().llr(&swapped);
        prop_assert!(llr.is_finite());
        assert_near(llr, -mirrored, 1e-3 + 1e-9 * llr.abs());
    }

    #[test]
    fn a_won_pair_favours_the_higher_edge_more_than_a_lost_pair(
        pairs in prop::array::uniform5(prop_oneof![Just(0), 1..200u64]),
        elo1 in 1.0..100.0,
        model in prop_oneof![Just(Normalized), Just(Logistic)],
    ) {
        let test = Sprt::new(0.0, elo1, model).unwrap();
        let [ll, ld, level, wd, ww] = pairs;
        prop_assert!(test.llr(&[ll, ld, level, wd, ww + 1]) > test.llr(&[ll + 1, ld, level, wd, ww]));
    }
}
