//! The rating crate, through its public interface.

mod budget;
mod ladder;
mod matches;
mod players;
mod seeds;
mod simulation;
mod sprt;
mod tournament;

#[track_caller]
fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance, "{actual} is not {expected} ± {tolerance}");
}

/// Counts of every size, with many zeros, since that is where the formulas divide by nothing.
fn any_pentanomial() -> impl proptest::strategy::Strategy<Value = [u64; 5]> {
    use proptest::prelude::*;
    proptest::array::uniform5(
        prop_oneof![4 => Just(0), 2 => 1..4u64, 2 => 1..300u64, 1 => 1..1_000_000_000u64],
    )
}

fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
