use outply_chess::{Game, MoveError, MoveFacts, uci};
use proptest::prelude::*;

use crate::{INITIAL, KIWIPETE, any_game, played, seeded};

fn facts(game: &Game, text: &str) -> MoveFacts {
    game.facts(game.parse_uci(text).unwrap())
}

/// A FEN without its clocks.
fn placement(game: &Game) -> String {
    game.fen().split(' ').take(4).collect::<Vec<_>>().join(" ")
}

fn perft(game: &Game, depth: u32) -> usize {
    let below = |&next| {
        let mut after = game.clone();
        after.play(next);
        perft(&after, depth - 1)
    };
    if depth == 1 { game.legal_moves().len() } else { game.legal_moves().iter().map(below).sum() }
}

#[test]
fn legal_moves_give_the_published_perft_counts() {
    assert_eq!(perft(&Game::new(), 4), 197_281);
    assert_eq!(perft(&played(KIWIPETE, ""), 3), 97_862);
}

#[test]
fn a_move_repeats_at_the_second_occurrence() {
    let game = played(INITIAL, "g1f3 g8f6 f3g1");
    assert_eq!(facts(&game, "f6g8"), MoveFacts { repeats: true, checks: false });
    assert_eq!(facts(&game, "f6h5"), MoveFacts::default());
    assert!(!facts(&played(&game.fen(), ""), "f6g8").repeats, "a FEN has no history");
}

#[test]
fn a_check_is_not_always_a_mate() {
    let game = played("7k/8/6K1/8/8/8/8/R7 w - - 0 1", "");
    for (text, checks, mates) in
        [("a1a8", true, true), ("a1h1", true, false), ("a1a2", false, false)]
    {
        assert_eq!(facts(&game, text).checks, checks, "{text}");
        assert_eq!(game.mates(game.parse_uci(text).unwrap()), mates, "{text}");
    }
}

#[test]
fn castling_is_read_in_both_spellings_and_written_in_one() {
    let game = played(KIWIPETE, "");
    for (text, written) in [("e1g1", "e1g1"), ("e1h1", "e1g1"), ("E1A1", "e1c1")] {
        assert_eq!(uci(game.parse_uci(text).unwrap()), written);
    }
}

#[test]
fn a_refused_move_leaves_the_game_as_it_was() {
    let mut game = Game::new();
    assert_eq!(game.play_uci("Nf3"), Err(MoveError::Syntax("Nf3".into())));
    for text in ["e2e5", "e7e5", "e2e4q", "0000", "Q@e4"] {
        let illegal = MoveError::Illegal { uci: text.into(), fen: INITIAL.into() };
        assert_eq!(game.play_uci(text), Err(illegal));
    }
    assert_eq!((game.fen().as_str(), game.moves().len()), (INITIAL, 0));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn repeats_agrees_with_comparing_every_earlier_fen(game in any_game()) {
        let mut replay = game.prefix(0);
        let mut earlier = Vec::new();
        for &next in game.moves() {
            earlier.push(placement(&replay));
            let repeats = replay.facts(next).repeats;
            replay.play(next);
            prop_assert_eq!(repeats, earlier.contains(&placement(&replay)));
        }
    }

    #[test]
    fn the_recent_moves_replay_to_a_game_that_is_judged_the_same(game in any_game()) {
        let recent = game.recent();
        let moves: Vec<_> = recent.moves().iter().copied().map(uci).collect();
        let replay = played(&recent.start_fen(), &moves.join(" "));
        prop_assert!(recent.moves().iter().all(|it| !it.is_zeroing()));
        prop_assert_eq!((replay.fen(), replay.ending()), (game.fen(), game.ending()));
        for &next in game.legal_moves() {
            prop_assert_eq!(replay.facts(next), game.facts(next));
        }
    }
}
