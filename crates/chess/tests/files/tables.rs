//! Puzzle CSV and opening TSV.

use outply_chess::formats::{Puzzle, PuzzleReader, Record};
use outply_chess::uci;

use crate::samples::{OPENINGS, PGN, PUZZLES};
use crate::{file, moves, read, refusal};

fn puzzles(text: &str) -> Vec<Puzzle> {
    PuzzleReader::open(file(".csv", text).path()).unwrap().map(Result::unwrap).collect()
}

fn each_row(text: &str, separator: char, rewrite: fn(Vec<&str>) -> String) -> String {
    text.lines().map(|line| rewrite(line.split(separator).collect()) + "\n").collect()
}

#[test]
fn a_puzzle_begins_after_the_opponents_move() {
    let puzzle = &puzzles(PUZZLES)[0];
    assert_eq!(puzzle.game.fen(), "6k1/5ppp/8/8/8/8/8/R3K3 w - - 1 2");
    assert_eq!(moves(&puzzle.game), "h8g8");
    assert_eq!(puzzle.solution.iter().copied().map(uci).collect::<Vec<_>>(), ["a1a8"]);
    assert_eq!((puzzle.id.as_str(), puzzle.rating), ("one", Some(600)));
    assert_eq!(puzzle.themes, ["mate", "mateIn1"]);
}

#[test]
fn tables_read_the_same_as_spreadsheets_rewrite_them() {
    for (suffix, text, separator) in [(".csv", PUZZLES, ','), (".tsv", OPENINGS, '\t')] {
        let (header, rows) = text.split_once('\n').unwrap();
        let rewritten = |rewrite| each_row(text, separator, rewrite);
        let empty_row = separator.to_string().repeat(2);
        for version in [
            rewritten(|cells| cells.join(";")),
            rewritten(|cells| cells.join("\t")),
            rewritten(|cells| cells.join(" , ")),
            rewritten(|cells| format!("\"{}\"", cells.join("\",\""))),
            rewritten(|cells| format!("\"{}\"", cells.join("\", \""))),
            rewritten(|cells| format!("\"a, b\",{},,", cells.join(","))),
            rewritten(|cells| cells.into_iter().rev().collect::<Vec<_>>().join(";")),
            format!("{}\n{rows}", header.to_uppercase()),
            format!("My export{empty_row}\n{empty_row}\n{text}{empty_row}\n"),
            format!("sep={separator}\n{text}"),
            rows.into(),
        ] {
            let contents = read(suffix, &version).clean().contents();
            assert_eq!(contents, read(suffix, text).contents(), "{version}");
        }
    }
}

#[test]
fn only_the_position_and_the_moves_are_required() {
    let bare = puzzles(&each_row(PUZZLES, ',', |cells| cells[1..3].join(",")));
    let described: Vec<_> = bare.iter().map(|it| (&*it.id, it.rating, it.themes.len())).collect();
    assert_eq!(described, [("2", None, 0), ("3", None, 0), ("4", None, 0)]);
}

#[test]
fn a_header_that_lacks_or_repeats_a_column_is_refused() {
    let lacking = refusal(".csv", PUZZLES.replace("Moves", "Line"));
    assert!(lacking.contains(".csv:1: the header has no column Moves"), "{lacking}");
    let repeating = refusal(".csv", PUZZLES.replace("GameUrl", "fen"));
    assert!(repeating.contains(".csv:1: the header has two columns FEN"), "{repeating}");
}

#[test]
fn reordered_columns_without_a_header_name_the_order() {
    let rows = PUZZLES.split_once('\n').unwrap().1;
    let swapped = each_row(rows, ',', |it| [it[1], it[0], it[2], it[3]].join(","));
    let cause = "without a header the columns must be PuzzleId,FEN,Moves,Rating";
    read(".csv", swapped).skipping(&[(1, cause), (2, cause), (3, cause)]);
}

#[test]
fn a_bad_row_costs_that_row_alone() {
    for (sound, broken, cause) in [
        ("c8e8 e1e8", "c8e8 e1f8", "\"e1f8\" is illegal"),
        (" e1e8", "", "Moves lists 3"),
        ("two,", "two,\"", "the header has 10 cells, but the row has 2"),
        (",1250,80,90,10,mateIn2,,", "", "the header has 10 cells, but the row has 3"),
    ] {
        let reading = read(".csv", PUZZLES.replacen(sound, broken, 1)).skipping(&[(3, cause)]);
        assert_eq!(reading.moves(), ["h8g8", "a2a3"]);
    }
}

#[test]
fn another_kind_of_file_is_not_taken_for_puzzles() {
    let error = PuzzleReader::open(file(".csv", PGN).path()).err().unwrap();
    assert!(error.to_string().contains("holds PGN games, but Lichess puzzles are needed"));
}

#[test]
fn an_opening_has_its_code_name_and_moves() {
    let reading = read(".tsv", OPENINGS.replace("Bb5", "Bb6")).skipping(&[(3, "\"Bb6\"")]);
    let Record::Opening(first) = &reading.records[0] else { panic!("{:?}", reading.records) };
    assert_eq!([first.tag("ECO"), first.tag("Opening")], [Some("B20"), Some("Sicilian Defense")]);
    assert_eq!(reading.moves(), ["e2e4 c7c5", "d2d4 d7d5 c2c4"]);
}

#[test]
fn a_formatted_rating_is_read_and_an_unclear_one_costs_only_the_rating() {
    for (cell, rating) in [
        ("\"1,250\"", Some(1250)),
        ("1.250", Some(1250)),
        ("1\u{202f}250", Some(1250)),
        ("1250.00", Some(1250)),
        ("\"1.249,6\"", Some(1250)),
        ("hard", None),
        ("-5", None),
        ("1e3", None),
        ("1.2.3", None),
    ] {
        let all = puzzles(&PUZZLES.replacen("1250", cell, 1));
        assert_eq!((all.len(), all[1].rating), (3, rating), "{cell}");
    }
}

#[test]
fn a_quoted_cell_may_span_lines_in_the_header_too() {
    let row = "6k1/5ppp/8/8/8/8/r7/1R2K3 b - - 0 1,a2a3 b1b8";
    let text = format!(
        "FEN,Moves,\"My\r\nnote\",Rating\r\n{row},\"one\r\n\r\n# two, \"\"three\"\"\",840\r\n{row},,900\r\n"
    );
    assert_eq!(read(".csv", &text).clean().records.len(), 2);
    assert_eq!(
        puzzles(&text).iter().map(|each| each.rating).collect::<Vec<_>>(),
        [Some(840), Some(900)]
    );
}
