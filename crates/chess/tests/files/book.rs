use outply_chess::formats::Book;
use outply_chess::{Game, Openings};

use crate::samples::{ALL, PGN};
use crate::{file, moves};

fn fens(book: Book) -> Vec<String> {
    book.openings.iter().map(Game::fen).collect()
}

fn distinct_fens(count: usize) -> Vec<String> {
    Openings::new(0).take(count).map(|game| game.fen()).collect()
}

#[test]
fn a_seed_fixes_the_sample_and_a_larger_one_extends_it() {
    let file = file(".epd", distinct_fens(100).join("\n"));
    let sample = |count, seed| fens(Book::sample(file.path(), count, seed).unwrap());
    assert_eq!(sample(10, 1), sample(30, 1)[..10]);
    assert_ne!(sample(10, 1), sample(10, 2));
    assert_eq!(sample(500, 1).len(), 100);
}

#[test]
fn every_position_is_as_likely_wherever_and_however_often_it_stands() {
    let all = distinct_fens(10);
    let file = file(".epd", format!("{}\n", all[0]).repeat(20) + &all.join("\n"));
    let mut drawn = [0; 10];
    for seed in 0..1000 {
        for fen in fens(Book::sample(file.path(), 2, seed).unwrap()) {
            drawn[all.iter().position(|it| *it == fen).unwrap()] += 1;
        }
    }
    // Each count is binomial, with mean 200 and standard deviation 12.6.
    assert!(drawn.iter().all(|count| (150..=250).contains(count)), "{drawn:?}");
}

#[test]
fn transpositions_count_once_and_keep_their_moves() {
    let file = file(".pgn", "1. e4 e6 2. d4 d5\n1. d4 e6 2. e4 d5\n");
    let book = Book::sample(file.path(), 5, 0).unwrap();
    assert_eq!(book.openings.iter().map(moves).collect::<Vec<_>>(), ["e2e4 e7e6 d2d4 d7d5"]);
}

#[test]
fn a_decided_game_gives_16_plies_and_a_book_line_all_of_them() {
    let line = "a3 a6 b3 b6 c3 c6 d3 d6 e3 e6 f3 f6 g3 g6 h3 h6 a4 a5 b4 b5";
    for (result, plies) in [("1-0", 16), ("1/2-1/2", 20), ("*", 20)] {
        let file = file(".pgn", format!("[Event \"a\"]\n{line} {result}\n"));
        assert_eq!(Book::sample(file.path(), 1, 0).unwrap().openings[0].moves().len(), plies);
    }
}

#[test]
fn every_kind_of_file_is_a_book_but_finished_games_are_skipped() {
    for (suffix, text) in ALL {
        let book = Book::sample(file(suffix, text).path(), 5, 0).unwrap();
        let expected = if text == PGN { (2, 1) } else { (3, 0) };
        assert_eq!((book.openings.len(), book.skipped), expected, "{suffix}");
    }
}

#[test]
fn a_book_without_an_opening_is_an_error_that_names_the_first_fault() {
    let file = file(".pgn", "\n1. f3 e5 2. g4 Qh4#\n");
    let message = Book::sample(file.path(), 1, 0).unwrap_err().to_string();
    assert!(message.contains("line 2: the game is already over, by checkmate"), "{message}");
}
