use std::collections::HashSet;

use outply_chess::formats::Positions;

use crate::samples::EPD;
use crate::{file, moves, read};

fn take(positions: &mut Positions, count: usize) -> Vec<String> {
    (0..count).map(|_| positions.next_start().unwrap().fen()).collect()
}

/// More positions than the shuffle window holds, told apart by their move numbers.
fn large_list() -> String {
    (1..=20_000).map(|number| format!("4k3/8/8/8/8/8/8/R3K3 w - - 0 {number}\n")).collect()
}

#[test]
fn a_small_file_is_dealt_whole_again_and_again_in_a_seeded_order() {
    let file = file(".epd", EPD);
    let dealt = |seed| take(&mut Positions::open(file.path(), seed).unwrap(), 30);
    let all: HashSet<_> = read(".epd", EPD).fens().into_iter().collect();
    assert!(dealt(1).chunks(3).all(|pass| pass.iter().cloned().collect::<HashSet<_>>() == all));
    assert_eq!(dealt(1), dealt(1));
    assert_ne!(dealt(1), dealt(2));
}

#[test]
fn a_played_game_gives_each_position_but_the_mate() {
    let file = file(".pgn", "1. f3 e5 2. g4 Qh4# 0-1\n");
    let mut positions = Positions::open(file.path(), 0).unwrap();
    let seen: HashSet<_> = take(&mut positions, 100).into_iter().collect();
    let game = read(".pgn", "1. f3 e5 2. g4\n").games().next().unwrap();
    assert_eq!(seen, (0..4).map(|plies| game.prefix(plies).fen()).collect());
}

#[test]
fn an_opening_gives_its_last_position_with_the_moves_that_led_to_it() {
    let file = file(".pgn", "1. e4 e5 2. Nf3 Nc6 *\n");
    let start = Positions::open(file.path(), 0).unwrap().next_start().unwrap();
    assert_eq!(moves(&start), "e2e4 e7e5 g1f3 b8c6");
}

#[test]
fn a_large_file_is_read_round_and_round_and_its_faults_count_once() {
    let file = file(".epd", large_list() + "nonsense\n");
    let mut positions = Positions::open(file.path(), 0).unwrap();
    let seen: HashSet<_> = take(&mut positions, 200_000).into_iter().collect();
    assert!(seen.len() > 19_990, "{}", seen.len());
    assert_eq!((positions.skipped(), positions.problems()[0].line), (1, 20_001));
}

#[test]
fn a_file_replaced_by_one_without_positions_is_an_error_and_not_a_hang() {
    let file = file(".epd", large_list());
    let mut positions = Positions::open(file.path(), 0).unwrap();
    std::fs::write(file.path(), "nonsense\n").unwrap();
    let error = (0..20_000).find_map(|_| positions.next_start().err()).unwrap();
    assert!(error.to_string().contains("has no position to play from"), "{error}");
}
