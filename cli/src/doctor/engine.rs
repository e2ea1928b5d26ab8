//! Checking Stockfish.

use std::path::Path;

use outply_chess::{Centipawns, Game};
use outply_uci::{EngineError, Pool, Search, find_stockfish};

use crate::doctor::{Fault, Finding};

/// Scores two moves as an actor would. One of them mates.
pub fn check(given: Option<&Path>) -> Finding {
    const REMEDY: &str =
        "install Stockfish (`make build` or `apt install stockfish`), or name one with --engine";
    let fault = |error: EngineError| Fault {
        bad_input: given.is_some() && error.is_bad_input(),
        ..Fault::new(error, REMEDY)
    };
    let path = find_stockfish(given).map_err(fault)?;
    let pool = Pool::start(&path, 1).map_err(fault)?;
    let game = Game::from_fen("6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1").expect("the FEN is valid");
    let moves = ["a1a8", "a1a2"].map(|text| game.parse_uci(text).expect("it is legal")).to_vec();
    let scores = pool.submit(vec![Search { game, moves, depth: 2 }]).wait().map_err(fault)?;
    let found = format!("{} at {}", pool.version(), path.display());
    if scores[0][0] != Centipawns::MATE || scores[0][1] == Centipawns::MATE {
        return Err(Fault::new(format!("{found} misjudges a mate in one"), REMEDY));
    }
    Ok(found)
}
