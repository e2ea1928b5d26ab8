use outply_chess::Ending;
use outply_chess::shakmaty::Color;

use crate::{INITIAL, played};

/// The game goes on until the last of `moves`, and then stands as `expected`.
#[track_caller]
fn check(fen: &str, moves: &str, expected: Option<Ending>) {
    let game = played(fen, moves);
    for plies in 0..game.moves().len() {
        assert_eq!(game.prefix(plies).ending(), None, "after {plies} plies");
    }
    assert_eq!(game.ending(), expected);
}

#[test]
fn the_side_that_mates_wins() {
    check(INITIAL, "f2f3 e7e5 g2g4 d8h4", Some(Ending::Checkmate { winner: Color::Black }));
    check(INITIAL, "e2e4 f7f6 d2d4 g7g5 d1h5", Some(Ending::Checkmate { winner: Color::White }));
}

#[test]
fn no_move_without_check_is_stalemate() {
    check("7k/8/8/6Q1/8/8/8/K7 w - - 0 1", "g5g6", Some(Ending::Stalemate));
}

#[test]
fn material_is_insufficient_only_when_no_mate_can_be_built() {
    let drawn = Some(Ending::InsufficientMaterial);
    check("7k/8/8/8/8/8/1q6/K7 w - - 0 1", "a1b2", drawn);
    check("7k/8/8/8/8/8/8/KN6 w - - 0 1", "", drawn);
    check("b6k/8/8/8/8/8/8/KB6 w - - 0 1", "", drawn);
    check("1b5k/8/8/8/8/8/8/KB6 w - - 0 1", "", None);
    check("7k/8/8/8/8/8/8/KNN5 w - - 0 1", "", None);
}

#[test]
fn the_hundredth_quiet_ply_draws_unless_it_mates() {
    let fen = "7k/8/6K1/8/8/8/P7/1R6 w - - 99 80";
    check(fen, "b1b2", Some(Ending::FiftyMoves));
    check(fen, "b1b8", Some(Ending::Checkmate { winner: Color::White }));
    check(fen, "a2a3", None);
}

#[test]
fn the_third_occurrence_of_a_position_draws() {
    check(INITIAL, &"g1f3 g8f6 f3g1 f6g8 ".repeat(2), Some(Ending::Repetition));
}

#[test]
fn lost_castling_rights_make_a_new_position() {
    let fen = "4k2r/8/8/8/8/8/8/4K2R w Kk - 0 1";
    let there_and_back = "h1h2 h8h7 h2h1 h7h8 ".repeat(2);
    check(fen, &there_and_back, None);
    check(fen, &(there_and_back + "h1h2 h8h7"), Some(Ending::Repetition));
}

#[test]
fn an_en_passant_square_makes_a_new_position_only_if_the_capture_is_legal() {
    let moves = format!("e2e4 {}", "e8e7 e1e2 e7e8 e2e1 ".repeat(2));
    check("4k3/8/8/8/3p4/8/4P3/4K3 w - - 0 1", &moves, None);
    check("4k3/8/8/8/2p5/8/4P3/4K3 w - - 0 1", &moves, Some(Ending::Repetition));
}
