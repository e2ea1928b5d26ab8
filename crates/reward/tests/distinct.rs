//! The weights of moves that are drawn without replacement.

use outply_reward::{Scale, importance_weights, weighted_advantages};

#[track_caller]
fn assert_close(found: &[f32], expected: &[f32]) {
    let is_close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6);
    assert!(is_close && found.len() == expected.len(), "{found:?} is not {expected:?}");
}

#[test]
fn a_weight_is_the_probability_over_the_chance_of_being_drawn() {
    let logs = [0.5f32.ln(), 0.25f32.ln()];
    assert_close(&importance_weights(&logs, None), &[0.5, 0.5]);
    assert_close(&importance_weights(&logs, Some(f32::NEG_INFINITY)), &[2.0 / 3.0, 1.0 / 3.0]);
    // At this threshold the chances are 1 − 1/4 and 1 − 1/2, so the weights are 2/3 and 1/2.
    let threshold = (0.25 / 2f32.ln()).ln();
    assert_close(&importance_weights(&logs, Some(threshold)), &[4.0 / 7.0, 3.0 / 7.0]);
    // A move far below the threshold stands for all that were not drawn, however unlikely it is itself.
    assert_close(&importance_weights(&[-100.0, -60.0], Some(20.0)), &[0.5, 0.5]);
}

#[test]
fn advantages_are_centred_on_the_weighted_mean() {
    let (rewards, weights) = ([1.0, 0.0], [0.8, 0.2]);
    assert_close(&weighted_advantages(&rewards, &weights, Scale::None), &[0.2, -0.8]);
    // Their standard deviation is 0.4, and √2 times that with Bessel's correction.
    let scaled = weighted_advantages(&rewards, &weights, Scale::Std);
    assert!((scaled[0] - 0.3536).abs() < 1e-3 && (scaled[1] + 1.4135).abs() < 1e-3, "{scaled:?}");
}
