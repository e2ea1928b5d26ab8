//! The sparse design's vector kernels against the same network on libtorch.

use fearless_simd::Level;
use outply_chess::{Game, MoveIndex, Openings};
use tch::Tensor;

use super::kernels::Activations;
use crate::facts::{Features, VERSION};
use crate::seam::Pass;
use crate::{
    Architecture, Compute, Design, Example, Head, Inputs, Layout, Predictions, Trainable, Weights,
    download, use_threads,
};

fn weights(width: u32, head: Head) -> Weights {
    let sparse = Layout::smallest(Design::named("sparse"));
    Weights::random(
        Layout::new(Architecture { width, ..sparse.shape.architecture }, sparse.design, head),
        1,
    )
}

/// Openings, middlegames and endings, from a game played by a fixed, arbitrary rule.
fn games() -> Vec<Game> {
    let (mut game, mut games) = (Openings::new(1).next().unwrap(), Vec::new());
    while game.ending().is_none() && games.len() < 150 {
        games.push(game.clone());
        game.play(game.legal_moves()[game.key() as usize % game.legal_moves().len()]);
    }
    assert!(games.len() > 50);
    games
}

/// Each move's logit, and then its value if it has one.
fn joined(Predictions { logits, values }: Predictions) -> Tensor {
    Tensor::stack(&Vec::from_iter([logits].into_iter().chain(values)), 2)
}

/// A loss in which every output counts differently.
fn loss(outputs: &Tensor) -> Tensor {
    outputs.clamp_min(-100.0).sin().sum(None)
}

fn outputs_and_gradient(weights: &Weights, examples: &[Example], compute: Compute) -> [Tensor; 2] {
    let (mut network, inputs) =
        (Trainable::new(weights, compute), Inputs::new(examples, weights.layout(), compute));
    network.add_gradient(&inputs, |outputs| loss(&joined(outputs)));
    [joined(network.forward(&inputs)), network.take_gradient(|_, gradient| gradient.copy())]
}

#[track_caller]
fn assert_close(found: &Tensor, expected: &Tensor) {
    let [found, expected] = [found, expected].map(|each| each.clamp_min(-1e4));
    let error = (&found - &expected).abs() / (expected.abs() + 1.0);
    assert!(error.max().double_value(&[]) < 1e-3 && expected.max().double_value(&[]) > 0.0);
}

#[test]
fn outputs_and_gradients_agree_for_every_width_head_and_number_of_threads() {
    let games = games();
    let mut choices: Vec<Example> = games.iter().map(Example::legal).collect();
    choices.push(Example::with_moves(&games[0], MoveIndex::all().skip(700).take(90)));
    let outcomes: Vec<_> =
        games.iter().map(|game| Example::after(game, game.legal_moves()[0])).collect();
    for (width, head, examples) in
        [(64, Head::Moves, &choices), (192, Head::Moves, &choices), (64, Head::Value, &outcomes)]
    {
        let weights = weights(width, head);
        let expected = outputs_and_gradient(&weights, examples, Compute::cpu().without_kernels());
        for threads in [1, 3] {
            use_threads(threads);
            let found = outputs_and_gradient(&weights, examples, Compute::cpu());
            found.iter().zip(&expected).for_each(|(found, expected)| assert_close(found, expected));
        }
    }
}

/// Every instruction set that this processor has.
fn instruction_sets() -> impl Iterator<Item = Level> {
    #[cfg(target_arch = "x86_64")]
    let wider =
        [Level::new().as_avx2().map(Level::Avx2), Level::new().as_avx512().map(Level::Avx512)];
    #[cfg(not(target_arch = "x86_64"))]
    let wider = [None];
    wider.into_iter().flatten().chain([Level::baseline()])
}

#[test]
fn every_instruction_set_of_this_processor_agrees_with_libtorch() {
    let (games, weights) = (games(), weights(128, Head::Moves));
    let examples: Vec<Example> = games.iter().map(Example::legal).collect();
    let [padded, expected] =
        outputs_and_gradient(&weights, &examples, Compute::cpu().without_kernels());
    let parameters = download::<f32>(weights.parameters());
    let (features, layout) = (Features::new(VERSION, &examples), weights.layout());
    for instructions in instruction_sets() {
        let mut rest = &parameters[..];
        let slices = layout.slices(|length| rest.split_off(..length));
        let pass = Activations::new(&features, slices, instructions);
        assert_close(&Tensor::from_slice(pass.outputs()), &padded.masked_select(&padded.gt(-1e8)));
        let slopes: Vec<f32> = pass.outputs().iter().map(|output| output.cos()).collect();
        let mut gradient = vec![0.0; parameters.len()];
        let mut rest = &mut gradient[..];
        pass.backward(&slopes, layout.slices(|length| rest.split_off_mut(..length)));
        assert_close(&Tensor::from_slice(&gradient), &expected);
    }
}

#[test]
fn a_policy_gives_the_same_logits_on_both_backends_and_after_saving() {
    let (games, weights) = (games(), weights(64, Head::Moves));
    let games: Vec<&Game> = games.iter().collect();
    let logits = |weights: &Weights, compute| {
        Tensor::from_slice(
            &crate::Policy::BuiltIn(weights.on(compute)).logits(&games).unwrap().concat(),
        )
    };
    let saved = Weights::from_safetensors(&weights.to_safetensors(0)).unwrap();
    assert_close(
        &logits(&saved, Compute::cpu()),
        &logits(&weights, Compute::cpu().without_kernels()),
    );
}
