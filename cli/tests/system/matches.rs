//! `outply eval match`.

use outply_model::{Design, Layout, Weights};
use rustix::process::Signal;

use crate::rig::*;

/// With the untrained models `one` and `two`.
pub fn with_models() -> Scratch {
    let scratch = Scratch::new();
    for (name, seed) in [("one", 1), ("two", 2)] {
        scratch.write(
            name,
            Weights::random(Layout::smallest(Design::first()), seed).to_safetensors(0),
        );
    }
    scratch
}

#[test]
fn a_checkpoint_scores_exactly_a_half_against_its_copy() {
    let scratch = with_models();
    let played = scratch.json("eval match --a one --b one --games 100");
    assert!(
        played["score"] == 0.5 && played["pentanomial"][2] == 50 && played["illegal_a"] == 0,
        "{played}"
    );
}

#[test]
fn a_seed_gives_the_same_games_on_any_number_of_threads() {
    let scratch = with_models();
    let games = |flags: &str| {
        scratch.json(&format!(
            "eval match --a one --b two --games 300 --max-plies 30 --pgn games.pgn {flags}"
        ));
        scratch
            .read("games.pgn")
            .lines()
            .filter(|line| !line.starts_with("[Date"))
            .collect::<String>()
    };
    assert!(games("--seed 5 --concurrency 1") == games("--seed 5 --concurrency 3"));
    assert!(
        games("--seed 5 --temperature 1 --concurrency 1")
            == games("--seed 5 --temperature 1 --concurrency 3")
    );
    assert!(games("--seed 5") != games("--seed 6"));
}

#[test]
fn other_programs_accept_the_pgn_and_agree_on_every_ending() {
    let scratch = with_models();
    std::fs::rename(scratch.path("one"), scratch.path("say \"hi\" \\")).unwrap();
    let played = scratch.json(
        r#"eval match --a 'say "hi" \' --b random --games 60 --max-plies 250 --pgn games.pgn"#,
    );
    let mut extract = scratch.spawn(&mut scratch.program("pgn-extract", "--quiet games.pgn"));
    assert_eq!(extract.output().matches("[Event ").count(), 60);
    assert_eq!(extract.log(), "");
    let counted = scratch.text(&mut scratch.python("judge_games.py", "games.pgn random"));
    assert_eq!(
        counted.trim(),
        format!("{} {} {}", played["losses"], played["draws"], played["wins"])
    );
}

#[test]
fn an_engine_that_misbehaves_loses_that_game_and_plays_the_next() {
    let stockfish = outply_uci::find_stockfish(None).unwrap();
    for (fault, limit, counter, termination) in [
        ("crash", "depth=3", "forfeits_a", "abandoned"),
        ("hang", "depth=3", "forfeits_a", "abandoned"),
        ("illegal", "depth=3", "illegal_a", "rules infraction"),
        ("slow", "tc=3+0.05", "forfeits_a", "time forfeit"),
    ] {
        let scratch = Scratch::new();
        let engine = format!(
            "uci:{} {fault} {}",
            project("cli/tests/system/faulty_engine.sh").display(),
            stockfish.display()
        );
        let played = scratch.json(&format!("eval match --a '{engine}' --b random --games 2 --limit-a {limit} --timeout 3 --pgn games.pgn"));
        assert!(
            played[counter] == 1 && played["losses"] == 1 && played["wins"] == 1,
            "{fault}: {played}"
        );
        assert!(
            scratch.read("games.pgn").contains(&format!("[Termination \"{termination}\"]")),
            "{fault}"
        );
    }
}

#[test]
fn a_sequential_test_stops_a_one_sided_match_early() {
    let played = Scratch::new().json(
        "eval match --a stockfish:depth=2 --b random --games 2000 --sprt 0,100 --model logistic",
    );
    assert!(
        played["sprt"]["verdict"] == "H1"
            && number(&played["games"]) < 100.0
            && played["interrupted"] == false,
        "{played}"
    );
}

#[test]
fn ctrl_c_reports_the_finished_pairs() {
    let scratch = Scratch::new();
    let mut running = scratch
        .start("eval match --a stockfish:nodes=2000 --b random --games 20000 --pgn games.pgn");
    eventually("a pair", || scratch.read("games.pgn").contains("[Round \"2\"]").then_some(()));
    running.signal_group(Signal::INT);
    let played = running.json();
    assert!(played["interrupted"] == true && played["forfeits_a"] == 0, "{played}");
    assert_eq!(played["games"], scratch.read("games.pgn").matches("[Event ").count());
}

#[test]
fn a_replayed_opening_is_refused_unless_a_player_varies() {
    let scratch = with_models();
    scratch.write("book.pgn", "1. e4 e5 *\n\n1. d4 d5 *\n\n1. e4 e5 *\n");
    scratch.refuses(
        "eval match --a one --b stockfish:depth=1 --games 6 --book book.pgn",
        "give --games 4",
    );
    let mut varied =
        scratch.start("eval match --a one --b random --games 6 --book book.pgn --pgn games.pgn");
    assert!(varied.json()["games"] == 6 && varied.log().contains("openings repeat"));
    assert!(scratch.read("games.pgn").contains("1. d4 d5 2."), "games begin with their book moves");
}

#[test]
fn a_match_that_cannot_be_played_is_refused_and_keeps_an_old_pgn() {
    let scratch = with_models();
    scratch.write("empty.epd", "# nothing\n");
    scratch.write("old.pgn", "1. e4 *\n");
    for (flags, cause) in [
        ("--b two --games 3", "must be even"),
        ("--b two --games 2 --book empty.epd", "empty.epd"),
        ("--b stockfish:elo=10 --games 2", "UCI_Elo"),
        ("--b stockfish:depth=0 --games 2", "is no limit"),
        ("--b stockfish --option-b Nonsense=1 --games 2", "Nonsense"),
        ("--b uci:/no/such/engine --games 2", "cannot run the engine"),
        ("--b two --option-b Hash=1 --games 2", "is no engine"),
        ("--b two --games 2 --sprt 5,0", "SPRT"),
    ] {
        scratch.refuses(&format!("eval match --a one --pgn old.pgn {flags}"), cause);
    }
    assert_eq!(scratch.read("old.pgn"), "1. e4 *\n");
}
