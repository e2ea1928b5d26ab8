use std::collections::HashSet;

use outply_chess::shakmaty::{Color, Position};
use outply_chess::{Game, Openings};

fn fens(openings: Openings, count: usize) -> Vec<String> {
    openings.take(count).map(|game| game.fen()).collect()
}

/// Material in pawns, counted from the letters of a FEN.
fn material(game: &Game, letters: &str) -> usize {
    let board = game.position().board().to_string();
    letters.chars().zip([1, 3, 3, 5, 9]).map(|(it, value)| board.matches(it).count() * value).sum()
}

#[test]
fn a_seed_gives_its_own_sequence_every_time() {
    assert_eq!(fens(Openings::new(1), 50), fens(Openings::new(1), 50));
    assert_eq!(fens(Openings::with_repeats(1), 50), fens(Openings::with_repeats(1), 50));
    let first: HashSet<_> = fens(Openings::new(1), 200).into_iter().collect();
    let shared = fens(Openings::new(2), 200).into_iter().filter(|fen| first.contains(fen)).count();
    assert!(shared <= 10, "two seeds share {shared} of 200 openings");
}

#[test]
fn openings_are_distinct_level_and_unfinished() {
    let mut seen = HashSet::new();
    for game in Openings::new(3).take(2000) {
        let fen = game.fen();
        assert!(seen.insert(fen.split(' ').take(4).collect::<String>()), "{fen} came twice");
        assert!((8..=16).contains(&game.moves().len()), "{fen}");
        assert_eq!(game.start_fen(), crate::INITIAL);
        assert_eq!((game.turn(), game.ending()), (Color::White, None), "{fen}");
        assert_eq!(material(&game, "PNBRQ"), material(&game, "pnbrq"), "{fen}");
        assert!(!game.legal_moves().iter().any(|&next| game.mates(next)), "{fen}");
    }
}
