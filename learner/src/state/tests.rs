use outply_formats::Pair;
use outply_game::{Centipawns, Game, Openings};
use outply_model::{Design, DeviceChoice, Precision};

use super::*;
use crate::objective::dpo::Dpo;
use crate::objective::imitation::{Imitation, Played};
use crate::objective::reward_model::BradleyTerry;

fn state(method: Method, design: Design) -> State {
    let mut config = Config { method, ..Config::default() };
    config.model.design = Some(design);
    let compute = Compute::select(DeviceChoice::Cpu, Precision::Fp32).unwrap();
    let mut state = State::new(&config, &Weights::random(config.layout(), 1), compute, None);
    state.freeze(&config);
    state
}

/// The first has three legal moves, and the others about thirty.
fn pairs() -> Vec<Pair> {
    let few = Game::from_fen("7k/8/8/8/8/8/r7/4K3 w - - 0 1").unwrap();
    let pair = |game: Game| {
        let moves = game.legal_moves();
        let scored = [(moves[1], Centipawns::MATE), (moves[0], Centipawns::DRAW)];
        Pair::of_extremes(&game, &scored, 1).unwrap()
    };
    [few].into_iter().chain(Openings::new(1).take(7)).map(pair).collect()
}

fn batch(method: Method, pairs: &[Pair]) -> Box<dyn Batch> {
    let played = |pair: &Pair| Played::new(&pair.game, pair.chosen);
    match method {
        Method::Dpo => {
            Box::new((Dpo { beta: 0.1, nll_weight: 0.0 }, pairs.iter().map(Into::into).collect()))
        }
        Method::RewardModel => Box::new((BradleyTerry, pairs.iter().map(Into::into).collect())),
        _ => Box::new((Imitation, pairs.iter().map(played).collect())),
    }
}

fn figure(figures: &Figures, name: &str) -> f64 {
    figures.iter().find(|(each, _)| *each == name).unwrap().1
}

#[test]
fn dpo_starts_at_ln_2_and_its_reference_never_changes() {
    let (mut state, batch) = (state(Method::Dpo, Design::Graph), batch(Method::Dpo, &pairs()));
    let frozen = state.reference.as_ref().unwrap().to_safetensors(0);
    let first = state.descend(&*batch, 0.003).unwrap();
    assert!((figure(&first, "loss") - 2f64.ln()).abs() < 1e-6 && figure(&first, "margin") == 0.0);
    let last = (0..30).filter_map(|_| state.descend(&*batch, 0.003)).last().unwrap();
    assert!(figure(&last, "margin") > 1.0 && figure(&last, "accuracy") == 1.0, "{last:?}");
    assert_eq!(figure(&last, "reference_accuracy"), figure(&first, "accuracy"));
    assert!(state.reference.unwrap().to_safetensors(0) == frozen);
}

#[test]
fn padding_a_batch_changes_no_rows_loss() {
    for design in [Design::Attention, Design::Graph] {
        for method in [Method::Imitation, Method::Dpo, Method::RewardModel] {
            let (mut state, pairs) = (state(method, design), pairs());
            (0..3).for_each(|_| drop(state.descend(&*batch(method, &pairs), 0.003)));
            let loss = |pairs: &[Pair]| {
                figure(&state.measure(&*batch(method, pairs), pairs.len()), "loss")
            };
            let apart = pairs.chunks(1).map(loss).sum::<f64>() / pairs.len() as f64;
            assert!((loss(&pairs) - apart).abs() < 1e-5, "{design:?} {method:?}");
        }
    }
}
