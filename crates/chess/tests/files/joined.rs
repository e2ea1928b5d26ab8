//! Records that do not begin on a line of their own: files that were joined, or cut short and joined.

use outply_chess::Game;
use outply_chess::formats::{Kind, Reader, Record};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::samples::ALL;
use crate::{file, read, refusal};

const STARTS: [&str; 2] = [
    "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1",
    "rnbqkbnr/ppppppp1/7p/8/8/7P/PPPPPPP1/RNBQKBNR w KQkq - 0 2",
];
const DECORATIONS: [&str; 8] =
    ["", "", "!?", "±→", " $14", " ⇆", " {a [note]; \"b\"}", " (1. a3 {x})"];

/// A game, its text without a last line end, and whether that is cut short.
#[derive(Clone)]
struct Written {
    game: Game,
    text: String,
    is_cut: bool,
}

impl std::fmt::Debug for Written {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.text.fmt(f)
    }
}

fn written() -> impl Strategy<Value = Written> {
    let moves = prop::collection::vec((any::<Index>(), select(&DECORATIONS[..])), 1..12);
    (0..2_usize, moves, prop::option::weighted(0.4, any::<Index>())).prop_map(
        |(start, moves, cut)| {
            let mut game = Game::from_fen(STARTS[start]).unwrap();
            let setup =
                if start == 0 { String::new() } else { format!("[FEN \"{}\"]\n", STARTS[1]) };
            let mut text =
                format!("[Event \"Club; night\"]\n[Result \"1-0\"]\n{setup}[Site \"?\"]\n\n");
            for (choice, decoration) in moves {
                let Some(&played) =
                    game.legal_moves().get(choice.index(game.legal_moves().len().max(1)))
                else {
                    break;
                };
                text += &format!("{}{decoration} ", game.san(played));
                game.play(played);
            }
            text += "1-0";
            // A cut at a line's end leaves text that is sound as it stands, so nothing could tell.
            let is_within_line =
                |&at: &usize| text.is_char_boundary(at) && !text[..at].ends_with('\n');
            let places: Vec<usize> = (1..text.len()).filter(is_within_line).collect();
            text.truncate(cut.map_or(text.len(), |cut| *cut.get(&places)));
            Written { game, text, is_cut: cut.is_some() }
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn every_whole_game_is_read_unchanged_and_every_cut_one_is_reported(
        games in prop::collection::vec((written(), select(&["", "\n", "\n\n"][..]), any::<bool>()), 1..5),
        line_end in select(&["\n", "\r\n", "\r"][..]),
    ) {
        let part = |(Written { text, is_cut, .. }, end, has_mark): &(Written, &str, bool)| {
            format!("{}{text}{}", if *has_mark { "\u{feff}" } else { "" }, if *is_cut { "" } else { end })
        };
        let text = games.iter().map(part).collect::<String>() + "[Event \"last\"]\n\n1. h4 *\n";
        let reading = read(".pgn", text.replace('\n', line_end));
        let whole = games.iter().filter(|(each, ..)| !each.is_cut).map(|(each, ..)| (each.game.start_fen(), each.game.fen()));
        let whole: Vec<_> = whole.collect();
        // A game that is cut within its first tag cannot be told from the damage before it.
        let is_apart = |at: usize| at == 0 || !games[at - 1].0.is_cut || games[at].0.text.contains('\n');
        let least = (0..games.len()).filter(|&at| games[at].0.is_cut && is_apart(at)).count();
        prop_assert!((least..=games.len() - whole.len()).contains(&(reading.skipped as usize)), "{:?}\n{}", reading.problems, text);
        let is_tagged = |record: &Record| matches!(record, Record::Game(game) if game.tag("Event").is_some());
        prop_assert!(reading.records.iter().all(is_tagged), "{text}");
        let mut found: Vec<_> = reading.games().map(|game| (game.start_fen(), game.fen())).collect();
        prop_assert_eq!(found.pop().map(|(start, _)| start), Some(STARTS[0].into()));
        prop_assert_eq!(found, whole, "{}", text);
    }
}

#[test]
fn files_of_every_kind_join_without_a_last_line_end() {
    for (suffix, text) in ALL {
        let twice = read(suffix, format!("{text}{text}")).clean().contents();
        for mark in ["", "\u{feff}"] {
            let joined = format!("{mark}{}{mark}{text}", text.trim_end());
            assert_eq!(read(suffix, &joined).clean().contents(), twice, "{joined}");
        }
    }
    let fens = ["4k3/8/8/8/8/8/8/R3K3 w - - 0 1", "1r2k3/8/8/8/8/8/8/4K3 b - - 0 12"];
    assert_eq!(
        read(".epd", [fens[1], fens[0], fens[1]].concat()).clean().fens(),
        [fens[1], fens[0], fens[1]]
    );
    assert_eq!(
        read(".epd", format!("{} c0 \"x{}\";\n", fens[0], fens[1])).clean().fens(),
        [fens[0]]
    );
    let row = "a,6k1/5ppp/8/8/8/8/r7/1R2K3 b - - 0 1,a2a3 b1b8,600";
    read(".csv", format!("{row}\n{row}{row}\n")).skipping(&[(2, "two rows share this line")]);
}

#[test]
fn a_tag_that_is_commented_out_stays_so() {
    let fen = format!("[FEN \"{}\"]", STARTS[1]);
    let text = format!("[Event \"a\"]\n; {fen}\n%{fen}\n\n1. e4 {{from {fen}}} e5 ; {fen}\n*\n");
    assert_eq!(read(".pgn", text).clean().moves(), ["e2e4 e7e5"]);
}

#[test]
fn what_only_looks_like_a_joint_is_none() {
    let fen = STARTS[1];
    assert_eq!(
        read(".pgn", format!("[Event \"a\"] ; [FEN \"{fen}\"]\n\n1. h3 *\n")).clean().moves(),
        ["h2h3"]
    );
    assert_eq!(read(".pgn", "[White \"\u{feff}Carlsen\"]\n\n1. e4 *\n").clean().moves(), ["e2e4"]);
    assert_eq!(read(".epd", format!("{fen};e2e4;{}\n", STARTS[0])).clean().fens(), [fen]);
    let journal = file(".jsonl", "\"a\\\"\u{feff}b\"\n\"c\"\n");
    let mut lines = outply_chess::formats::JsonLines::open_journal(journal.path(), 99).unwrap();
    assert_eq!([(); 2].map(|()| lines.read::<String>().unwrap().unwrap()), ["a\"\u{feff}b", "c"]);
}

#[test]
fn a_record_that_is_cut_at_a_line_end_neither_takes_the_next_nor_lends_to_it() {
    let reading = read(".pgn", "[Event \"Cl\n[Event \"b\"]\n\n1. e4 *\n");
    assert!(reading.skipped == 1 && reading.moves() == ["e2e4"]);
    let text = format!("[White \"a\"]\n[FEN \"{}\"]\n[White \"b\"]\n\n1. d4 *\n", STARTS[1]);
    assert_eq!(read(".pgn", text).games().last().unwrap().start_fen(), STARTS[0]);
    assert_eq!(
        read(".pgn", "1. e4 e5 1-01. d4 d5 0-1").clean().moves(),
        ["e2e4 e7e5", "d2d4 d7d5"]
    );
}

#[test]
fn a_figurine_of_another_font_is_not_taken_for_a_glyph() {
    read(".pgn", "1. e4 e5 2. ¤f3 *\n").skipping(&[(1, "is not a move")]);
}

#[test]
fn a_cell_with_a_line_break_may_stand_before_the_fen() {
    let text =
        "PuzzleId,Note,FEN,Moves\na,\"two\nlines\",6k1/5ppp/8/8/8/8/r7/1R2K3 b - - 0 1,a2a3 b1b8\n";
    assert_eq!(read(".csv", text).clean().records.len(), 1);
}

#[test]
fn json_of_a_neighbouring_shape_is_read_or_named() {
    let pair = r#"{"fen": "4k3/8/8/8/8/8/8/R3K3 w - - 0 1", "chosen": "a1a8", "rejected": "a1a2"}"#;
    for document in
        [format!("[{pair}]"), format!("[\n  {pair},\n  {pair}\n]"), pair.replace('{', "{\n")]
    {
        assert!(refusal(".json", document).contains("one object on each line"));
    }
    let task = file(".jsonl", r#"{"format": 1.0, "fen": "4k3/8/8/8/8/8/8/R3K3 w - - 0 1"}"#);
    assert_eq!(Reader::open(task.path()).unwrap().kind(), Kind::Tasks);
    read(".jsonl", r#"{"prompt": "?", "chosen": "e4", "rejected": "a3"}"#)
        .skipping(&[(1, "missing field `fen`")]);
    let floats = r#"{"fen": "4k3/8/8/8/8/8/8/R3K3 w - -", "evals": [{"depth": 20.0, "pvs": [{"cp": 500.0, "line": "a1a7"}]}]}"#;
    assert_eq!(read(".jsonl", floats).clean().records.len(), 1);
}
