use outply_chess::formats::PreferencePair;
use outply_chess::{Centipawns, Game, Openings};
use outply_model::{Design, DeviceChoice, Precision};

use super::*;
use crate::Method;
use crate::objective::dpo::{Dpo, Preference};
use crate::objective::imitation::{Imitation, PlayedMove};
use crate::objective::reward_model::{BradleyTerry, Outcomes};

fn state(method: Method, design: Design) -> State {
    state_on(method, design, Compute::select(DeviceChoice::Cpu, Precision::Fp32).unwrap())
}

fn state_on(method: Method, design: Design, compute: Compute) -> State {
    let mut config = Config::default();
    (config.method, config.model.design) = (method, Some(design));
    let mut state = State::new(&config, &Weights::random(config.layout(), 1), compute);
    state.freeze().unwrap();
    state
}

/// The first has three legal moves, and the others about thirty.
fn pairs() -> Vec<PreferencePair> {
    let few = Game::from_fen("7k/8/8/8/8/8/r7/4K3 w - - 0 1").unwrap();
    let pair = |game: Game| {
        let moves = game.legal_moves();
        let scored = [(moves[1], Centipawns::MATE), (moves[0], Centipawns::DRAW)];
        PreferencePair::of_extremes(&game, &scored, 1).unwrap()
    };
    [few].into_iter().chain(Openings::new(1).take(7)).map(pair).collect()
}

fn preferences(pairs: &[PreferencePair]) -> Vec<Preference> {
    pairs.iter().map(|pair| Preference::new(pair, true)).collect()
}

fn batch(method: Method, pairs: &[PreferencePair]) -> Box<dyn Batch> {
    let played = |pair: &PreferencePair| PlayedMove::new(&pair.game, pair.chosen, true);
    match method {
        Method::Dpo => Box::new((Dpo { beta: 0.1, nll_weight: 0.0 }, preferences(pairs))),
        Method::RewardModel => {
            Box::new((BradleyTerry, pairs.iter().map(Outcomes::new).collect::<Vec<_>>()))
        }
        Method::Grpo => {
            let mut config = Config::default();
            config.grpo.groups_per_step = pairs.len();
            let [groups] = crate::training::random_groups::random_batches(&config).unwrap();
            Box::new(groups)
        }
        _ => Box::new((Imitation, pairs.iter().map(played).collect::<Vec<_>>())),
    }
}

fn metric(metrics: &Metrics, name: &str) -> f64 {
    metrics.iter().find(|(each, _)| *each == name).unwrap().1
}

#[test]
fn dpo_starts_at_ln_2_and_its_reference_never_changes() {
    let (mut state, batch) =
        (state(Method::Dpo, Design::named("graph")), batch(Method::Dpo, &pairs()));
    let inputs = state.prefetch(&*batch);
    let reference = |state: &State| state.network.reference_logits(&inputs).unwrap().unwrap();
    let frozen = reference(&state);
    let first = state.train_step(&*batch, 0.003).unwrap().unwrap();
    assert!((metric(&first, "loss") - 2f64.ln()).abs() < 1e-6 && metric(&first, "margin") == 0.0);
    let last = (0..30).filter_map(|_| state.train_step(&*batch, 0.003).unwrap()).last().unwrap();
    assert!(metric(&last, "margin") > 1.0 && metric(&last, "accuracy") == 1.0, "{last:?}");
    assert_eq!(metric(&last, "reference_accuracy"), metric(&first, "accuracy"));
    assert!(reference(&state).equal(&frozen));
}

#[test]
fn padding_a_batch_changes_no_rows_loss() {
    for design in Design::all() {
        for method in [Method::Imitation, Method::Dpo, Method::RewardModel] {
            let (mut state, pairs) = (state(method, design), pairs());
            (0..3).for_each(|_| drop(state.train_step(&*batch(method, &pairs), 0.003).unwrap()));
            let loss = |pairs: &[PreferencePair]| {
                metric(&state.measure(&*batch(method, pairs), pairs.len()).unwrap(), "loss")
            };
            let apart = pairs.chunks(1).map(loss).sum::<f64>() / pairs.len() as f64;
            assert!((loss(&pairs) - apart).abs() < 1e-5, "{design:?} {method:?}");
        }
    }
}

#[test]
fn gradients_summed_over_uneven_passes_equal_those_of_one_pass() {
    for design in Design::all() {
        let steps = [8, 3].map(|pass_size| {
            let mut state = State { pass_size, ..state(Method::Imitation, design) };
            let batch = batch(Method::Imitation, &pairs());
            assert_eq!(state.passes(batch.len()).count(), 8usize.div_ceil(pass_size));
            // The first step's metrics show the gradient's size, and the second's show its direction.
            [(); 2].map(|()| state.train_step(&*batch, 0.003).unwrap().unwrap())
        });
        for (whole, parts) in steps[0].iter().zip(&steps[1]) {
            for name in ["loss", "gradient_norm"] {
                let [whole, parts] = [whole, parts].map(|metrics| metric(metrics, name));
                assert!((parts / whole - 1.0).abs() < 1e-3, "{design:?} {name}: {whole}, {parts}");
            }
        }
    }
}

#[test]
fn on_a_gpus_paths_a_prefetched_step_waits_once_and_learns_as_on_a_cpu() {
    for design in Design::all() {
        for method in [Method::Grpo, Method::Imitation, Method::Dpo, Method::RewardModel] {
            let (mut cpu, batch) = (state(method, design), batch(method, &pairs()));
            let gpu = state_on(method, design, Compute::rehearsing_gpu(Precision::Fp32));
            let mut gpu = State { pass_size: 3, ..gpu };
            for _ in 0..3 {
                let expected = metric(&cpu.train_step(&*batch, 0.001).unwrap().unwrap(), "loss");
                let before = outply_model::downloads();
                let means = gpu.begin_step(&*batch, Some(gpu.prefetch(&*batch))).unwrap();
                assert_eq!(outply_model::downloads(), before);
                let found = metric(
                    &gpu.finish_step(means, Rate::constant(0.001)).unwrap().unwrap(),
                    "loss",
                );
                assert_eq!(outply_model::downloads(), before + 1);
                assert!((found / expected - 1.0).abs() < 0.02, "{design:?} {method:?}: {found}");
            }
        }
    }
}

#[test]
fn a_step_whose_loss_is_not_finite_changes_nothing() {
    for design in Design::all() {
        let mut state = state(Method::Dpo, design);
        state.train_step(&*batch(Method::Dpo, &pairs()), 0.003).unwrap().unwrap();
        let before = (state.step, state.files().unwrap());
        let examples = preferences(&pairs());
        for nll_weight in [f64::NAN, f64::INFINITY] {
            let bad = (Dpo { beta: 0.1, nll_weight }, &examples);
            assert_eq!(state.train_step(&bad, 0.003).unwrap(), None);
        }
        assert!((state.step, state.files().unwrap()) == before);
    }
}
