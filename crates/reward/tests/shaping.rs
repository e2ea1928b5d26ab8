//! What shaping does to scores.

use outply_chess::{Centipawns, Game};
use outply_reward::shaped;

fn of(game: &Game, text: &str, cp: i32) -> i32 {
    shaped(game, game.parse_uci(text).unwrap(), Centipawns::new(cp).unwrap()).get()
}

#[test]
fn small_scores_stay_large_ones_shrink_and_a_repetition_is_a_draw() {
    let mut game = Game::new();
    // 400 asinh(1) is 352.5, and 400 asinh(6) is 996.7.
    let scores = [0, 30, -400, 2400, 9000].map(|cp| of(&game, "e2e4", cp));
    assert_eq!(scores, [0, 30, -353, 997, 997]);
    ["g1f3", "g8f6", "f3g1"].into_iter().for_each(|text| game.play_uci(text).unwrap());
    assert_eq!(of(&game, "f6g8", 500), 0);
}

#[test]
fn against_a_bare_king_mate_beats_confining_which_beats_waiting_and_stalemate() {
    let game = Game::from_fen("7k/8/6K1/8/8/8/8/1Q6 w - - 0 1").unwrap();
    // Mate, a forced mate, a king left two squares, a king left the back rank, and stalemate.
    let best_first =
        [("b1b8", 10_000), ("b1b7", 10_000), ("b1f5", 700), ("b1b7", 900), ("b1b3", 0)];
    let scores = best_first.map(|(text, cp)| of(&game, text, cp));
    assert!(scores.is_sorted_by(|a, b| a > b) && scores[4] == 0, "{scores:?}");

    let last_pawn = Game::from_fen("8/8/8/3k4/8/8/p7/Q6K w - - 0 1").unwrap();
    assert!(
        of(&last_pawn, "a1a2", 900) > of(&last_pawn, "h1g2", 9000),
        "baring the king should pay"
    );

    let rook = Game::from_fen("7k/R7/8/8/4K3/8/8/8 w - - 0 1").unwrap();
    assert!(of(&rook, "e4f5", 400) > of(&rook, "e4d3", 500), "the king should approach");
}
