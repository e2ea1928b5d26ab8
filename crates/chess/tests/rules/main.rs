//! The rules of chess as this crate applies them, and its openings.

mod endings;
mod fen;
mod history;
mod move_index;
mod openings;
mod won_endings;

use outply_chess::Game;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const INITIAL: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";
/// Castling either way, en passant and promotions are all within a few moves.
const KIWIPETE: &str = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1";

fn played(fen: &str, moves: &str) -> Game {
    let mut game = Game::from_fen(fen).unwrap();
    moves.split_whitespace().for_each(|uci| game.play_uci(uci).unwrap());
    game
}

fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() }
}

/// Random legal play. Bare boards make repetitions and promotions common.
fn any_game() -> impl Strategy<Value = Game> {
    let starts = [INITIAL, KIWIPETE, "7k/P5p1/8/8/8/8/1P5p/K7 b - - 0 1"];
    (prop::sample::select(starts.to_vec()), prop::collection::vec(any::<usize>(), 0..80)).prop_map(
        |(fen, choices)| {
            let mut game = played(fen, "");
            for choice in choices {
                let Some(at) = choice.checked_rem(game.legal_moves().len()) else { break };
                game.play(game.legal_moves()[at]);
            }
            game
        },
    )
}
