use outply_chess::formats::Problem;

use crate::samples::{ALL, EPD, PGN};
use crate::{read, refusal};

const MIB: usize = 1 << 20;

#[test]
fn a_line_may_take_one_mib_and_no_more() {
    let padded = |length: usize| {
        let start = "4k3/8/8/8/8/8/8/R3K3 w - - #";
        format!("{EPD}{start}{}\r\n{EPD}", "x".repeat(length - start.len()))
    };
    assert_eq!(read(".epd", padded(MIB)).clean().records.len(), 7);
    let over = read(".epd", padded(MIB + 1)).skipping(&[(4, "limit of 1 MiB")]);
    assert_eq!(over.records.len(), 6);
}

#[test]
fn every_kind_reads_on_after_an_overlong_line() {
    for (suffix, text) in ALL {
        let line = text.lines().count() as u64 + 1;
        let reading = read(suffix, format!("{text}{}\n{text}", "x".repeat(3 * MIB)));
        assert_eq!(reading.skipping(&[(line, "limit of 1 MiB")]).records.len(), 6, "{suffix}");
    }
}

#[test]
fn a_file_without_line_ends_is_refused_by_the_limit() {
    assert!(refusal(".bin", vec![0; 2 * MIB]).contains("limit of 1 MiB"));
}

#[test]
fn a_game_may_take_one_mib_and_no_more() {
    let commented = |kib: usize| {
        let comment = format!("{}\n", "x".repeat(1023)).repeat(kib);
        format!("[Event \"long\"]\n1. e4 {{\n{comment}}} *\n{PGN}")
    };
    assert_eq!(read(".pgn", commented(1023)).clean().records.len(), 4);
    let over = read(".pgn", commented(1024)).skipping(&[(1026, "game is longer than the limit")]);
    assert_eq!(over.records.len(), 3);
}

#[test]
fn variations_may_nest_256_deep_and_no_more() {
    let nested = |depth: usize| {
        format!("[Event \"deep\"]\n1. e4 {}{} *\n{PGN}", "(1. d4 ".repeat(depth), ")".repeat(depth))
    };
    assert_eq!(read(".pgn", nested(256)).clean().records.len(), 4);
    for depth in [257, 100_000] {
        assert_eq!(read(".pgn", nested(depth)).skipping(&[(2, "limit of 256")]).records.len(), 3);
    }
}

#[test]
fn all_problems_are_counted_but_few_are_kept_and_each_is_short() {
    let bad_line = format!("\x1b[2J{}\n", "é".repeat(500));
    let reading = read(".epd", format!("{EPD}{}", bad_line.repeat(300)));
    assert_eq!((reading.skipped, reading.problems.len()), (300, Problem::KEPT));
    let reason = &reading.problems[0].reason;
    assert!(reason.len() < 300 && !reason.contains('\x1b'), "{reason}");
}
