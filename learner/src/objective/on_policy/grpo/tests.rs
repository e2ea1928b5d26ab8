use tch::Kind;

use super::*;

const PLAIN: Grpo = Grpo {
    temperature: 1.0,
    scale: Scale::None,
    clip: Clip { low: 0.2, high: 0.2 },
    beta: 0.0,
    kl: Kl::K3,
    ranking: 0.0,
    ranking_cp: 100.0,
};

fn logs<const N: usize>(probabilities: [f64; N]) -> Tensor {
    Tensor::from_slice2(&[probabilities]).log()
}

fn samples<const N: usize>(
    columns: [i64; N],
    behaviour: [f64; N],
    advantages: [f64; N],
) -> Samples {
    Samples {
        columns: Tensor::from_slice2(&[columns]),
        behaviour: logs(behaviour),
        weights: Tensor::from_slice2(&[[1.0 / N as f64; N]]),
        advantages: Tensor::from_slice2(&[advantages]),
        cp: Tensor::from_slice2(&[[0.0; N]]),
        is_repeat: Tensor::from_slice2(&[std::array::from_fn::<_, N, _>(|at| {
            columns[..at].contains(&columns[at])
        })]),
    }
}

fn loss_and_gradient(
    grpo: Grpo,
    policy: &Tensor,
    reference: &Tensor,
    samples: &Samples,
) -> (f64, Vec<f64>) {
    let policy = policy.detach().copy().set_requires_grad(true);
    let loss = grpo.loss(&policy, reference, samples).value;
    loss.backward();
    (loss.double_value(&[]), policy.grad().to_kind(Kind::Double).flatten(0, -1).try_into().unwrap())
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    let close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < tolerance);
    assert!(close, "{found:?} is not {expected:?}");
}

#[test]
fn loss_and_gradient_equal_those_worked_by_hand() {
    // π = (1/2, 1/4, 1/4) and π_ref = (1/4, 1/2, 1/4). Moves 0 and 1 are drawn at lag 0, A = ±1/2.
    // The surrogate is 0. k3 is ln 2 − 1/2 and 1 − ln 2, so its mean is 1/4.
    // ∂loss/∂log π at the two samples is (−A + β(1 − π_ref/π)) / 2 = (−0.225, 0.2), and
    // ∂log π_a/∂z = e_a − π, so the gradient is (−0.225, 0.2, 0) + 0.025 π.
    let drawn = samples([0, 1], [0.5, 0.25], [0.5, -0.5]);
    let (loss, gradient) = loss_and_gradient(
        Grpo { beta: 0.1, ..PLAIN },
        &logs([0.5, 0.25, 0.25]),
        &logs([0.25, 0.5, 0.25]),
        &drawn,
    );
    assert_close(&[loss], &[0.025], 1e-12);
    assert_close(&gradient, &[-0.2125, 0.20625, 0.00625], 1e-12);
}

#[test]
fn every_move_once_with_its_weight_gives_the_gradient_of_samples_in_the_policys_proportions() {
    let (policy, reference) = (logs([0.5, 0.25, 0.25]), logs([0.1, 0.6, 0.3]));
    let repeated = samples([0, 0, 1, 2], [0.5, 0.5, 0.25, 0.25], [0.3, 0.3, -0.4, -0.2]);
    let weights = Tensor::from_slice2(&[[0.5, 0.25, 0.25]]);
    let distinct = Samples { weights, ..samples([0, 1, 2], [0.5, 0.25, 0.25], [0.3, -0.4, -0.2]) };
    let grpo = Grpo { beta: 0.3, ranking: 0.7, ..PLAIN };
    let [found, expected] =
        [distinct, repeated].map(|each| loss_and_gradient(grpo, &policy, &reference, &each));
    assert_close(&[found.0], &[expected.0], 1e-12);
    assert_close(&found.1, &expected.1, 1e-12);
}

#[test]
fn the_ranking_term_pulls_the_drawn_moves_towards_the_softmax_of_their_scores() {
    // Between moves 0 and 1 the policy is (2/3, 1/3), and a lead of 100 ln 3 cp asks for (1/4, 3/4).
    let policy = logs([0.5, 0.25, 0.25]);
    let cp = Tensor::from_slice2(&[[0.0, 100.0 * 3f64.ln(), 0.0]]);
    let drawn = Samples { cp, ..samples([0, 1, 0], [0.5, 0.25, 0.5], [0.0; 3]) };
    let (loss, gradient) =
        loss_and_gradient(Grpo { ranking: 1.0, ..PLAIN }, &policy, &policy, &drawn);
    assert_close(&[loss], &[0.25 * 1.5f64.ln() + 0.75 * 3f64.ln()], 1e-12);
    assert_close(&gradient, &[5.0 / 12.0, -5.0 / 12.0, 0.0], 1e-12);
}

#[test]
fn a_ratio_past_the_clip_stops_a_gain_but_not_a_correction() {
    let policy = logs([0.5, 0.5]);
    let (loss, gradient) = loss_and_gradient(PLAIN, &policy, &policy, &samples([0], [0.25], [1.0]));
    assert_close(&[loss, gradient[0], gradient[1]], &[-1.2, 0.0, 0.0], 1e-12);
    let (loss, gradient) =
        loss_and_gradient(PLAIN, &policy, &policy, &samples([0], [0.25], [-1.0]));
    assert_close(&[loss, gradient[0], gradient[1]], &[2.0, 1.0, -1.0], 1e-12);
}

#[test]
fn gradients_equal_finite_differences_for_every_kl() {
    let policy = Tensor::from_slice2(&[[0.3, -1.2, 0.8, 0.1, -1e9]]);
    let reference = Tensor::from_slice2(&[[-0.5, 0.4, 0.2, 1.0, -1e9]]);
    let drawn = samples([0, 2, 2, 1], [0.25, 0.3, 0.3, 0.05], [0.4, 0.3, 0.3, -1.0]);
    for kl in [Kl::K3, Kl::K3Corrected, Kl::Exact] {
        let grpo = Grpo { temperature: 0.7, beta: 0.3, kl, ..PLAIN };
        let nudged = |at: usize, by: f64| {
            let mut change = [0.0; 5];
            change[at] = by;
            loss_and_gradient(grpo, &(&policy + Tensor::from_slice(&change)), &reference, &drawn).0
        };
        let slopes: Vec<f64> =
            (0..5).map(|at| (nudged(at, 1e-6) - nudged(at, -1e-6)) / 2e-6).collect();
        assert_close(&loss_and_gradient(grpo, &policy, &reference, &drawn).1, &slopes, 1e-7);
    }
}

#[test]
fn the_corrected_k3_has_the_gradient_of_the_exact_kl_and_plain_k3_does_not() {
    // The samples are in the proportions of π, so their mean is the expectation.
    let (policy, reference) = (logs([0.5, 0.25, 0.25]), logs([0.1, 0.6, 0.3]));
    let drawn = samples([0, 0, 1, 2], [0.5, 0.5, 0.25, 0.25], [0.0; 4]);
    let [plain, corrected, exact] = [Kl::K3, Kl::K3Corrected, Kl::Exact]
        .map(|kl| loss_and_gradient(Grpo { beta: 1.0, kl, ..PLAIN }, &policy, &reference, &drawn));
    let by_hand = 0.5 * 5f64.ln() + 0.25 * (0.25f64 / 0.6).ln() + 0.25 * (0.25f64 / 0.3).ln();
    assert_close(&[plain.0, corrected.0, exact.0], &[by_hand; 3], 1e-12);
    assert_close(&corrected.1, &exact.1, 1e-12);
    assert_close(&plain.1, &[0.4, -0.35, -0.05], 1e-12); // π − π_ref
}

#[test]
fn k3_is_never_negative_and_neither_overflows_nor_lets_go() {
    let values = [-1e9f32, -200.0, -1.0, -1e-4, 0.0, 1e-4, 1.0, 10.0, 89.0, 200.0, 1e9];
    let d = Tensor::from_slice(&values).set_requires_grad(true);
    let estimates = k3(&d);
    estimates.sum(None).backward();
    for (at, value) in values.into_iter().enumerate() {
        let [estimate, slope] = [&estimates, &d.grad()].map(|each| each.double_value(&[at as i64]));
        assert!(estimate.is_finite() && estimate >= 0.0, "k3({value}) = {estimate}");
        assert!(
            slope.is_finite() && (value == 0.0 || slope * f64::from(value) > 0.0),
            "{value}: {slope}"
        );
    }
}

#[test]
fn a_flat_group_gives_no_policy_gradient() {
    let flat = outply_reward::advantages(&[0.7; 3], outply_reward::Scale::Std);
    let drawn = samples([0, 1, 1], [0.4, 0.3, 0.3], [0, 1, 2].map(|at| f64::from(flat[at])));
    let (loss, gradient) =
        loss_and_gradient(PLAIN, &logs([0.5, 0.25, 0.25]), &logs([0.2, 0.4, 0.4]), &drawn);
    assert_eq!((loss, gradient), (0.0, vec![0.0; 3]));
}
