//! `outply uci`, as a GUI meets it.

use std::collections::HashSet;
use std::io::{Seek, Write};
use std::process::{Command, Stdio};

use outply_chess::{Game, uci};
use outply_model::{Compute, Design, Layout, Policy, Weights, greedy};
use tempfile::NamedTempFile;

const OUTPLY: &str = env!("CARGO_BIN_EXE_outply");

fn weights() -> Weights {
    Weights::random(Layout::smallest(Design::first()), 1)
}

fn policy() -> Policy {
    Policy::BuiltIn(weights().on(Compute::cpu()))
}

fn checkpoint() -> NamedTempFile {
    let mut file = NamedTempFile::with_suffix(".safetensors").unwrap();
    file.write_all(&weights().to_safetensors(7)).unwrap();
    file
}

/// Everything that the engine says to a script. It must end well at the end of its input.
fn talk(script: impl AsRef<[u8]>) -> Vec<String> {
    let checkpoint = checkpoint();
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(script.as_ref()).unwrap();
    input.rewind().unwrap();
    let output =
        Command::new(OUTPLY).arg("uci").arg(checkpoint.path()).stdin(input).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().lines().map(Into::into).collect()
}

/// The replies to each of several scripts, sent in turn to one engine.
fn replies(scripts: &[impl AsRef<str>]) -> Vec<Vec<String>> {
    let script: String =
        scripts.iter().map(|script| format!("{}\nisready\n", script.as_ref())).collect();
    let replies: Vec<_> = talk(script).split(|line| line == "readyok").map(<[_]>::to_vec).collect();
    assert_eq!(replies.len(), scripts.len() + 1, "{replies:?}");
    replies
}

fn moves(lines: &[String]) -> Vec<&str> {
    lines.iter().filter_map(|line| line.strip_prefix("bestmove ")).collect()
}

fn says(lines: &[String], text: &str) -> bool {
    lines.iter().any(|line| line.starts_with("info ") && line.contains(text))
}

#[test]
fn python_chess_plays_whole_games_ponders_and_analyses() {
    let checkpoint = checkpoint();
    let output = Command::new(std::env::var_os("OUTPLY_TEST_PYTHON").unwrap_or("python3".into()))
        .args([concat!(env!("CARGO_MANIFEST_DIR"), "/tests/uci/play.py"), OUTPLY, "uci"])
        .arg(checkpoint.path())
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(String::from_utf8_lossy(&output.stdout).lines().count(), 6);
}

#[test]
fn the_handshake_names_the_engine_and_accepts_the_default_of_every_option() {
    let lines = talk("uci\n");
    assert!(lines[0].starts_with("id name outply") && lines[0].ends_with("step 7"));
    assert!(lines[1].starts_with("id author "));
    assert_eq!(lines.last().unwrap(), "uciok");
    let mut script = String::new();
    for option in &lines[2..lines.len() - 1] {
        let name = option.strip_prefix("option name ").unwrap().split(" type ").next().unwrap();
        let default = option.split(" default ").nth(1).unwrap().split(' ').next().unwrap();
        script += &format!("setoption name {name} value {default}\n");
    }
    assert!(script.contains("Temperature") && script.contains("Seed"));
    assert_eq!(talk(script), [""; 0]);
}

#[test]
fn any_limit_gets_a_score_and_then_the_policys_likeliest_move() {
    let mut game = Game::new();
    ["e2e4", "e7e5", "g1f3"].into_iter().for_each(|played| game.play_uci(played).unwrap());
    let likeliest = uci(game.legal_moves()[greedy(&policy().logits(&[&game]).unwrap()[0])]);
    let limits = [
        "",
        "wtime 100",
        "btime -5",
        "btime 100 binc 100 wtime 100 winc 100 movestogo 3",
        "depth 0",
        "nodes 99999999999999999999",
        "mate 2",
        "movetime 86400000",
    ];
    let scripts = limits.map(|limit| format!("position startpos moves e2e4 e7e5 g1f3\ngo {limit}"));
    for reply in &replies(&scripts)[..limits.len()] {
        let [_, score, best] = &reply[..] else { panic!("{reply:?}") };
        assert!(score.contains(" score cp ") && score.ends_with(&format!(" pv {likeliest}")));
        assert_eq!(*best, format!("bestmove {likeliest}"));
    }
}

#[test]
fn infinite_and_ponder_hold_their_move_until_it_is_asked_for() {
    let steps = [
        ("stop\nponderhit", 0),
        ("go infinite", 0),
        ("ponderhit", 0),
        ("stop", 1),
        ("stop", 0),
        ("go ponder wtime 100 btime 100", 0),
        ("ponderhit", 1),
        ("go ponder", 0),
        ("stop", 1),
        ("go infinite\ngo depth 1", 2),
        ("go ponder\nposition startpos moves e2e4", 1),
        ("stop", 0),
    ];
    for (reply, (script, expected)) in replies(&steps.map(|step| step.0)).iter().zip(steps) {
        assert_eq!(moves(reply).len(), expected, "{script}: {reply:?}");
    }
}

#[test]
fn searchmoves_confines_the_choice() {
    let replies = replies(&[
        "go searchmoves h2h3 depth 1",
        "go depth 1 searchmoves e2e5 b1a3",
        "go searchmoves e2e5",
        "position fen 4k3/8/8/8/8/8/8/4K2R w K - 0 1\ngo searchmoves e1g1",
    ]);
    assert_eq!(moves(&replies.concat()), ["h2h3", "b1a3", "(none)", "e1g1"]);
    assert!(says(&replies[1], "e2e5 is not legal"));
}

#[test]
fn the_score_states_facts_from_the_movers_side() {
    let cases = [
        ("7k/8/6K1/8/8/8/8/1Q6 w - - 0 1", "b1b8", "score mate 1 ", "b1b8"),
        ("7k/8/6K1/8/8/8/8/1Q6 w - - 0 1", "b1b3", "score cp 0 ", "b1b3"),
        ("7k/8/6K1/8/8/8/8/1Q6 w - - 0 1", "b1b4", "score cp 900 ", "b1b4"),
        ("7k/8/6K1/8/8/8/8/1Q6 b - - 0 1", "h8g8", "score cp -900 ", "h8g8"),
        // A draw that nobody has claimed is still played on.
        ("7k/8/6K1/8/8/8/8/1Q6 b - - 120 90", "h8g8", "score cp 0 ", "h8g8"),
        ("7k/6Q1/6K1/8/8/8/8/8 b - - 0 1", "", "score mate 0", "(none)"),
        ("7k/5Q2/6K1/8/8/8/8/8 b - - 0 1", "", "score cp 0", "(none)"),
    ];
    let scripts = cases.map(|(fen, only, ..)| format!("position fen {fen}\ngo searchmoves {only}"));
    for (reply, (_, _, score, best)) in replies(&scripts).iter().zip(cases) {
        assert!(says(reply, score) && moves(reply) == [best], "{score}: {reply:?}");
    }
}

#[test]
fn a_refused_position_gets_no_move_until_another_is_set() {
    let too_long = format!("position startpos moves {}", "g1f3 g8f6 f3g1 f6g8 ".repeat(60_000));
    for (bad, cause) in [
        ("position startpos moves e2e4 e2e4", "move 2 of the list: e2e4 is not legal"),
        ("position startpos moves e4", "not a UCI move"),
        ("position startpos moves 0000", "not legal"),
        ("position startpos e2e4", "position startpos"),
        ("position fen 8/8/8/8/8/8/8/K7 w - - 0 1", "king is missing"),
        ("position fen nonsense", "FEN"),
        ("position", "position fen"),
        ("positon startpos moves e2e4", "unknown command"),
        (&too_long, "1 MiB"),
    ] {
        let replies = replies(&[bad, "go depth 1", "position startpos\ngo searchmoves d2d4"]);
        assert!(says(&replies[0], cause), "{cause}: {replies:?}");
        assert_eq!(moves(&replies.concat()), ["(none)", "d2d4"], "{cause}");
    }
}

#[test]
fn a_bad_command_is_explained_and_changes_nothing() {
    let bad = [
        "xyzzy",
        "setoption",
        "setoption name Contempt value 3",
        "setoption name Temperature value nan",
        "setoption name Temperature value -1",
        "setoption name MultiPV value 0",
        "setoption name Ponder value maybe",
        "setoption name Seed",
    ];
    let replies = replies(&[&["go"], &bad[..], &["go depth x wtime", "go"]].concat());
    for reply in &replies[1..=bad.len()] {
        assert!(matches!(&reply[..], [line] if line.starts_with("info string ")), "{reply:?}");
    }
    assert!(says(&replies[bad.len() + 1], "needs a number"));
    assert_eq!(moves(&replies.concat()), [moves(&replies[0])[0]; 3]);
}

#[test]
fn line_ends_marks_letter_case_and_stray_bytes_do_not_confuse_it() {
    let lines = talk(b"\xef\xbb\xbfisready\r\n\r\n\xff\x00\x1b\n\tPOSITION  StartPos MOVES E2E4\r\njoho go searchmoves a7a6");
    assert_eq!((lines[0].as_str(), moves(&lines)), ("readyok", vec!["a7a6"]));
    assert!(!lines.concat().contains(char::is_control));
}

#[test]
fn a_seed_repeats_its_moves_and_top_k_limits_them() {
    let draw = |settings: &str| format!("setoption name {settings}\n{}", "go\n".repeat(30));
    let replies = replies(&[
        draw("Seed value 1"),
        draw("Temperature value 5\nsetoption name Seed value 1"),
        draw("seed value 1"),
        draw("Seed value 2"),
        draw("TopK value 2"),
    ]);
    let [greedy, first, again, other, two] = [0, 1, 2, 3, 4].map(|at| moves(&replies[at]));
    assert_eq!(first, again);
    assert_ne!(first, other);
    let distinct = |moves: &[&str]| moves.iter().collect::<HashSet<_>>().len();
    assert_eq!((distinct(&greedy), distinct(&two)), (1, 2));
}

#[test]
fn a_gui_that_closes_its_pipe_ends_the_engine_quietly() {
    let checkpoint = checkpoint();
    let mut command = Command::new(OUTPLY);
    command.arg("uci").arg(checkpoint.path());
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut engine = piped.spawn().unwrap();
    drop(engine.stdout.take());
    engine.stdin.as_mut().unwrap().write_all(b"uci\n").unwrap();
    let output = engine.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[test]
fn a_file_that_is_no_checkpoint_is_refused_before_the_handshake() {
    let file = NamedTempFile::with_suffix(".safetensors").unwrap();
    let output = Command::new(OUTPLY).arg("uci").arg(file.path()).output().unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
    assert!(String::from_utf8_lossy(&output.stderr).contains(file.path().to_str().unwrap()));
}
