use outply_chess::formats::Record;

use crate::read;
use crate::samples::PGN;

/// `movetext` on line 3, between a tag and a second game that must always survive.
fn before_another(movetext: &str) -> String {
    format!("[Event \"a\"]\n\n{movetext}\n\n[Event \"b\"]\n\n1. h4 *\n")
}

#[track_caller]
fn check(movetext: &str, expected: &str) {
    assert_eq!(read(".pgn", before_another(movetext)).clean().moves(), [expected, "h2h4"]);
}

#[track_caller]
fn check_skipped(movetext: &str, line: u64, cause: &str) {
    let reading = read(".pgn", before_another(movetext)).skipping(&[(line, cause)]);
    assert_eq!(reading.moves(), ["h2h4"]);
}

#[test]
fn games_give_their_main_lines_and_results() {
    let reading = read(".pgn", PGN).clean();
    let result = |record: &Record| match record {
        Record::Game(game) => game.result.as_str(),
        other => panic!("{other:?}"),
    };
    assert_eq!(reading.records.iter().map(result).collect::<Vec<_>>(), ["1-0", "*", "1/2-1/2"]);
    let expected = ["e2e4 e7e5 f1c4 b8c6 d1h5 g8f6 h5f7", "e1g1 e8d7 a7a8q", "d2d4 d7d5"];
    assert_eq!(reading.moves(), expected);
}

#[test]
fn comments_variations_and_blank_lines_are_not_moves() {
    for movetext in [
        "1.e4 e5 2.Nf3",
        "1. e4\n\n\n1... e5\n\n2. Nf3 *",
        "1. e4 {a (smile :) 1-0\n\n2. Qh5 } e5 2. Nf3 *",
        "1. e4 { [%clk 0:03:00] } e5 ; 2. Qh5 {\n% 2. Qg4\n2. Nf3 *",
        "1. e4 {as in\n[Event \"quoted\"]\n} e5 2. Nf3 *",
        "1. e4 (1. d4 {)} (1. c4 1-0) d5) e5 2. Nf3 *",
        "1. e4!! $1 e5?! +- 2. Nf3$14 ± ½-½",
    ] {
        check(movetext, "e2e4 e7e5 g1f3");
    }
}

#[test]
fn moves_are_read_as_people_and_engines_spell_them() {
    for movetext in [
        "1. e4 d5 2. exd5 Nf6 3. Bb5+ c6 4. Nf3 cxb5 5. O-O",
        "e2e4 d7d5 e4d5 g8f6 f1b5 c7c6 g1f3 c6b5 e1g1",
        "1. e2-e4 d7-d5 2. e4xd5 Ng8-f6 3. Bf1-b5+ c7-c6 4. Ng1-f3 c6xb5 5. 0-0",
        "1. e4 d5 2. ed5 ♞f6 3. ♗b5 c6 4. ♘f3 c×b5 5. O–O",
    ] {
        check(movetext, "e2e4 d7d5 e4d5 g8f6 f1b5 c7c6 g1f3 c6b5 e1g1");
    }
    check("1. e4 a6 2. e5 d5 3. exd6 e.p. *", "e2e4 a7a6 e4e5 d7d5 e5d6");
}

#[test]
fn a_null_move_passes_the_turn() {
    for null in ["--", "Z0", "0000", "@@@@"] {
        let reading = read(".pgn", format!("[Event \"a\"]\n1. e4 {null} 2. d4 *")).clean();
        assert_eq!(reading.records[0].plies(), 3);
        assert_eq!(reading.fens(), ["rnbqkbnr/pppppppp/8/8/3PP3/8/PPP2PPP/RNBQKBNR b KQkq - 0 2"]);
    }
    check_skipped("1. e4 f6 2. Qh5+ -- 3. Qxe8 *", 3, "\"--\" is illegal");
}

#[test]
fn a_damaged_game_is_skipped_whole_and_spares_the_next() {
    check_skipped("1. e4 e5\n2. Ke3 Nc6 *", 4, "\"Ke3\" is illegal in rnbqkbnr/pppp1ppp/");
    check_skipped("1. d4 d5 2. Nf3 Nf6 3. Nd2 *", 3, "\"Nd2\" is ambiguous");
    check_skipped("1. e4 e5 2. Sf3 *", 3, "English algebraic");
    check_skipped("1. e4 {never closed\ne5 *", 3, "comment is never closed");
    check_skipped("1. e4 (1. d4\ne5 *", 3, "variation is never closed");
    check_skipped("1. e4 ) e5 *", 3, "closes no variation");
    check_skipped("1. e4 {a {b} c} e5 *", 3, "\"c\" is not a move");
    check_skipped("[FEN \"4k3/8/8/8/8/8/8/4K3 w K -\"]\n1. Ke2 *", 3, "no rook on h1");
    check_skipped("[FEN \"4k3/8/8/8\n1. e4 *", 3, "is not a tag");
}

#[test]
fn variant_games_are_skipped_by_name() {
    for name in ["Chess960", "Crazyhouse", "Atomic", "fischerandom"] {
        check_skipped(&format!("[Variant \"{name}\"]\n1. e4 *"), 3, name);
    }
    for name in ["Standard", "From Position"] {
        check(&format!("[Variant \"{name}\"]\n1. e4 *"), "e2e4");
    }
}

#[test]
fn games_without_moves_are_usable() {
    check("*", "");
    check("{no moves} 1-0", "");
    check("", "");
    let fens = ["4k3/8/8/8/8/8/8/R3K3 w - - 0 1", "4k3/8/8/8/8/8/8/4K2R b - - 0 1"];
    let tags_alone = fens.map(|fen| format!("[Result \"*\"]\n[FEN \"{fen}\"]\n\n")).concat();
    assert_eq!(read(".pgn", tags_alone).clean().fens(), fens);
}

#[test]
fn a_file_that_stops_before_the_promised_result_loses_that_game() {
    let cut = &PGN[..PGN.len() - " d5 1/2-1/2\n".len()];
    assert_eq!(read(".pgn", cut).skipping(&[(16, "cut off")]).records.len(), 2);
}

#[test]
fn tag_values_survive_quotes_backslashes_and_foreign_bytes() {
    let text =
        b"[White \"a \\\"b\\\"\"]\n[Black \"c \"d\" e\"]\n[Site \"C:\\\"]\n[Eco \"M\xfcller\"]\n*";
    let reading = read(".pgn", text).clean();
    let [Record::Game(game)] = &reading.records[..] else { panic!("{:?}", reading.records) };
    let values = ["White", "Black", "Site", "ECO"].map(|name| game.tag(name).unwrap());
    assert_eq!(values, ["a \"b\"", "c \"d\" e", "C:\\", "M\u{fffd}ller"]);
}

#[test]
fn a_list_of_lines_needs_no_tags_and_survives_a_bad_line() {
    for (bad, cause) in [("1. c4 Ke3", "illegal"), ("1. c4 (1. b3", "never"), ("1. c4 {a", "never")]
    {
        let reading = read(".pgn", format!("1. e4 e5\n2. Nf3\n{bad}\n1. d4\n1. g3\n"));
        assert_eq!(reading.skipping(&[(3, cause)]).moves(), ["e2e4 e7e5 g1f3", "d2d4", "g2g3"]);
    }
}

#[test]
fn escaped_glyphs_and_padding_are_not_moves() {
    let reading = read(".pgn", "[Event \"a\"]\n\n1. e4! \\$14 e5 1/2-1/2\0\0\n\x1a");
    assert_eq!(reading.clean().moves(), ["e2e4 e7e5"]);
}

#[test]
fn marks_and_results_are_read_as_people_write_them() {
    for capture in ["exd6ep", "exd6e.p", "exd6 ep", "exd6ep!", "⌓exd6 Δ", "exd6??±→ ⇆ ↑ ⊕ TN"]
    {
        check(&format!("1. e4 a6 2. e5 d5 3. {capture} *"), "e2e4 a7a6 e4e5 d7d5 e5d6");
    }
    for (marker, result) in [
        ("1:0", "1-0"),
        ("0.5-0.5", "1/2-1/2"),
        ("½:½", "1/2-1/2"),
        ("-:+", "0-1"),
        ("0:0", "*"),
        ("1/2-0", "*"),
    ] {
        let reading = read(".pgn", format!("[Event \"a\"]\n\n1. e4 {marker}\n")).clean();
        assert!(
            matches!(&reading.records[..], [Record::Game(game)] if game.result.as_str() == result),
            "{marker}"
        );
    }
}

#[test]
fn a_last_nil_nil_is_the_result_only_of_a_double_forfeit() {
    let opening = "1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5";
    for (result, ending, plies) in [
        ("0-0", "0-0", 6),
        ("0-0", "0-0 {both absent}", 6),
        ("0-0", "4. 0-0", 7),
        ("0-0", "4. 0-0 0-0", 7),
        ("0-0", "4. 0-0 Nf6 5. d3 0-0 0-0", 10),
        ("*", "0-0", 7),
    ] {
        let text =
            format!("[Result \"{result}\"]\n\n{opening} {ending}\n\n[Result \"*\"]\n\n1. h4 *\n");
        let reading = read(".pgn", text).clean();
        assert_eq!(
            reading.records.iter().map(Record::plies).collect::<Vec<_>>(),
            [plies, 1],
            "{ending}"
        );
    }
}

#[test]
fn stray_carriage_returns_do_no_harm_and_foreign_bytes_are_named() {
    let fen = "4k3/8/8/8/8/8/8/R3K3 w - - 0 1";
    assert_eq!(
        read(".pgn", format!("[FEN \"{fen}\r\"]\n[Site \"a\rb\"]\n\n*\n")).clean().fens(),
        [fen]
    );
    read(".pgn", "[Event \"a\"]\r\r\n\r\r\n1. Ke2 *\r\r\n").skipping(&[(3, "illegal")]);
    read(".pgn", b"[Event \"a\"]\n\n1. e4 \xbd-\xbd\n").skipping(&[(3, "not UTF-8")]);
}

#[test]
fn a_fen_tag_that_is_given_twice_begins_no_second_game() {
    let fen = |board: &str| format!("[FEN \"{board} w - - 0 1\"]\n");
    let (rook, queen) = (fen("4k3/8/8/8/8/8/8/R3K3"), fen("4k3/8/8/8/8/8/8/Q3K3"));
    let counts = |text: String| {
        let reading = crate::read(".pgn", text);
        (reading.records.len(), reading.skipped)
    };
    for head in ["", "[Event \"Study\"]\n"] {
        assert_eq!(counts(format!("{head}{rook}[SetUp \"1\"]\n{rook}\n1. Ra7 *\n")), (1, 0));
    }
    assert_eq!(counts(format!("[Event \"Study\"]\n{rook}{queen}\n1. Ke2 *\n")), (0, 1));
    assert_eq!(counts(format!("[Event \"Study\"]\n{rook}\n{rook}\n1. Ra7 *\n")), (1, 0));
    assert_eq!(counts(format!("{rook}\n{rook}")), (2, 0), "a list that repeats a position");
    assert_eq!(counts(format!("{rook}{queen}")), (2, 0), "a list of positions");
}

#[test]
fn a_null_move_passes_the_turn_however_it_is_written() {
    for null in [
        "--", "<>", "<>!", "Z0", "0000", "@@@@", "—", "––", "---", "<>=", "<>-+", "<>±", "--=",
        "--+-", "−−",
    ] {
        let text = format!("1. e4 e5 2. Nf3 Nf6 3. Bc4 Bc5 4. d3 {null} 5. O-O *\n");
        let outply_chess::formats::Record::Game(game) = &crate::read(".pgn", text).records[0]
        else {
            panic!("{null}")
        };
        let (line, castled) =
            (&game.main_line, game.main_line.turn(8).map(|it| outply_chess::uci(it.1)));
        assert_eq!((line.plies(), castled.as_deref()), (9, Some("e1g1")), "{null}");
    }
}
