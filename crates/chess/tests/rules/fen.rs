use outply_chess::shakmaty::Position;
use outply_chess::{Game, parse_fen};
use proptest::prelude::*;

use crate::{INITIAL, any_game, played, seeded};

#[test]
fn positions_that_would_crash_an_engine_are_refused_with_their_cause() {
    for (fen, cause) in [
        ("8/8/8/8/8/8/8/8 w - - 0 1", "the board is empty"),
        ("8/8/8/8/8/8/8/K7 w - - 0 1", "a king is missing"),
        ("k7/8/8/8/8/8/8/K6K w - - 0 1", "more than one king"),
        ("k6P/8/8/8/8/8/8/K7 w - - 0 1", "a pawn stands on the first or last rank"),
        ("k6R/8/8/8/8/8/8/K7 w - - 0 1", "not to move is in check"),
        ("k7/8/8/8/8/P7/PPPPPPPP/K7 w - - 0 1", "more pieces than promotions"),
        ("4k3/8/8/8/8/8/8/4K3 w K - 0 1", "castling right K, but no rook on h1"),
        ("r2k4/8/8/8/8/8/8/4K3 w q - 0 1", "castling right q, but no king on e8"),
        ("4k3/8/8/8/8/8/8/4K1R1 w G - 0 1", "Chess960"),
        ("4k3/8/8/8/8/8/8/4K3[Qn] w - - 0 1", "a variant's position"),
        ("4k3/8/8/8/8/8/8/4K3 w - - 3+3 0 1", "a variant's position"),
        ("4k3/8/8/8/8/8/8/4K3", "the side to move is missing"),
        ("4k3/8/8/8/8/8/8/4K3 w -", "the en passant field is missing"),
        ("4k3/8/8/8/8/8/4K3 w - - 0 1", "a FEN looks like"),
        ("", "a FEN looks like"),
    ] {
        let message = parse_fen(fen).expect_err(fen).to_string();
        assert!(message.contains(cause), "{fen}: {message}");
    }
}

#[test]
fn clocks_are_optional_and_spacing_is_free() {
    let loose = " rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR\tw  KQkq -\r\n";
    assert_eq!(played(loose, "").fen(), INITIAL);
}

#[test]
fn an_en_passant_square_is_kept_only_where_a_pawn_can_capture() {
    let capture = played("4k3/8/8/8/3pP3/8/8/4K3 b - e3", "d4e3");
    assert_eq!(capture.fen(), "4k3/8/8/8/8/4p3/8/4K3 w - - 0 2");
    for board in ["4k3/8/8/8/4P3/8/8/4K3", "4k3/8/8/8/3p4/8/8/4K3"] {
        assert_eq!(played(&format!("{board} b - e3"), "").fen(), format!("{board} b - - 0 1"));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, ..seeded() })]

    #[test]
    fn a_damaged_fen_is_refused_or_safe_to_play_from(
        game in any_game(),
        edits in prop::collection::vec((any::<usize>(), "[kKqQrRpP1-9/ wb~é-]"), 1..4),
    ) {
        let mut letters: Vec<String> = game.fen().chars().map(String::from).collect();
        for (at, letter) in edits {
            let at = at % letters.len();
            letters[at] = letter;
        }
        let Ok(game) = Game::from_fen(&letters.concat()) else { return Ok(()) };
        prop_assert!(!game.fen().contains('~'));
        for &next in game.legal_moves() {
            let mut after = game.clone();
            after.play(next);
            prop_assert_eq!(after.position().board().kings().count(), 2);
            prop_assert_eq!(played(&after.fen(), "").key(), after.key());
        }
    }
}
