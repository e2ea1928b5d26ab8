use outply_chess::formats::{BookWriter, PgnWriter, Record};
use outply_chess::shakmaty::{Color, KnownOutcome, Outcome};
use outply_chess::{Game, Openings};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{moves, read};

fn pgn(game: &Game, tags: &[(&str, &str)], result: Outcome, reason: Option<&str>) -> String {
    let mut writer = PgnWriter::new(Vec::new());
    writer.write(game, tags, result, reason).unwrap();
    String::from_utf8(writer.finish().unwrap()).unwrap()
}

#[test]
fn a_game_is_written_in_export_format() {
    let mut game = Game::from_fen("7k/5ppp/8/8/8/8/8/R3K3 b - - 0 12").unwrap();
    ["h8g8", "a1a8"].into_iter().for_each(|uci| game.play_uci(uci).unwrap());
    let tags = [("Termination", "normal"), ("White", r#"the "C:\" bot"#)];
    let result = KnownOutcome::Decisive { winner: Color::White }.into();
    let expected = r#"[Event "?"]
[Site "?"]
[Date "????.??.??"]
[Round "?"]
[White "the \"C:\\\" bot"]
[Black "?"]
[Result "1-0"]
[SetUp "1"]
[FEN "7k/5ppp/8/8/8/8/8/R3K3 b - - 0 12"]
[Termination "normal"]
[PlyCount "2"]

12... Kg8 13. Ra8# {checkmate} 1-0

"#;
    assert_eq!(pgn(&game, &tags, result, Some("checkmate")), expected);
}

#[test]
fn tags_that_could_contradict_the_game_are_refused() {
    for name in ["Result", "fen", "two words", ""] {
        let mut writer = PgnWriter::new(Vec::new());
        assert!(writer.write(&Game::new(), &[(name, "x")], Outcome::Unknown, None).is_err());
        assert_eq!(writer.finish().unwrap(), b"");
    }
}

#[test]
fn a_book_reads_back_in_every_format() {
    let directory = tempfile::tempdir().unwrap();
    let openings: Vec<Game> = Openings::new(0).take(20).collect();
    for (name, start) in [
        ("a.pgn", &b"[Event"[..]),
        ("b.epd", b"r"),
        ("new/c.fen", b"r"),
        ("d.PGN.GZ", b"\x1f\x8b"),
        ("e.epd.zst", b"\x28\xb5\x2f\xfd"),
    ] {
        let path = directory.path().join(name);
        let mut writer = BookWriter::create(&path).unwrap();
        openings.iter().for_each(|opening| writer.write(opening).unwrap());
        writer.finish().unwrap();
        let bytes = std::fs::read(path).unwrap();
        assert!(bytes.starts_with(start), "{name}");
        let keys: Vec<_> = read(".txt", bytes).clean().games().map(|game| game.key()).collect();
        assert_eq!(keys, openings.iter().map(Game::key).collect::<Vec<_>>(), "{name}");
    }
}

#[test]
fn an_unfinished_book_leaves_the_old_one_and_nothing_else() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("book.epd");
    std::fs::write(&path, "old").unwrap();
    BookWriter::create(&path).unwrap().write(&Game::new()).unwrap();
    assert_eq!(std::fs::read_to_string(path).unwrap(), "old");
    assert_eq!(directory.path().read_dir().unwrap().count(), 1);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn any_game_reads_back_and_names_and_reasons_stay_text(
        choices in prop::collection::vec(any::<usize>(), 0..300),
        text in r#"(["\\\[\]{}%;*\n\ré ]|1-0|e4){0,12}"#,
    ) {
        let mut game = Game::new();
        for choice in choices {
            let Some(at) = choice.checked_rem(game.legal_moves().len()) else { break };
            game.play(game.legal_moves()[at]);
        }
        let written = pgn(&game, &[("White", &text)], Outcome::Unknown, Some(&text));
        prop_assert!(written.lines().all(|line| line.len() < 80));
        let reading = read(".pgn", written.repeat(2)).clean();
        let Record::Game(first) = &reading.records[0] else { unreachable!() };
        prop_assert_eq!(first.tag("White").unwrap(), text.replace(['\n', '\r'], " "));
        prop_assert_eq!(reading.moves(), [moves(&game), moves(&game)]);
    }
}
