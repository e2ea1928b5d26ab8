use std::path::Path;
use std::time::Duration;

use outply_chess::{Centipawns, Game, uci};
use outply_uci::{Clock, Engine, EngineCommand, EngineError, Limit, Reply, find_stockfish};

use crate::rig::{Script, game, stockfish};

fn ask(engine: &mut Engine, game: &Game, limit: Limit) -> Result<Reply, EngineError> {
    engine.best_move(game, &limit, &Default::default())
}

#[test]
fn stockfish_finds_a_mate_under_every_kind_of_limit() {
    let mut engine = Engine::start(&EngineCommand::program(stockfish())).unwrap();
    assert!(engine.name().starts_with("Stockfish"));
    let fools_mate = game(None, "f2f3 e7e5 g2g4");
    let (time, none) = (Duration::from_secs(2), Duration::ZERO);
    let clock = Clock { white: time, black: time, white_increment: none, black_increment: none };
    let move_time = Limit::MoveTime(Duration::from_millis(200));
    for limit in [Limit::Depth(4), Limit::Nodes(2000), move_time, Limit::Clock(clock)] {
        engine.new_game(&Default::default()).unwrap();
        let reply = ask(&mut engine, &fools_mate, limit).unwrap();
        assert_eq!((uci(reply.played).as_str(), reply.score), ("d8h4", Some(Centipawns::MATE)));
    }
}

#[test]
fn the_engine_hears_its_options_the_whole_game_and_no_limit_of_zero() {
    let script = Script::recorded();
    let command = script.command().with_option("skill  level", " 3").with_option("Ponder", "FALSE");
    let mut engine = Engine::start(&command.with_option("clear hash", "")).unwrap();
    let castled = game(None, "e2e4 e7e5 g1f3 b8c6 f1c4 g8f6 e1h1 f6e4");
    ask(&mut engine, &castled, Limit::MoveTime(Duration::ZERO)).unwrap();
    let expected = [
        "uci",
        "setoption name Skill Level value 3",
        "setoption name Ponder value false",
        "setoption name Clear Hash",
        "isready",
        "position startpos moves e2e4 e7e5 g1f3 b8c6 f1c4 g8f6 e1g1 f6e4",
        "isready",
        "go movetime 1",
    ];
    assert_eq!(script.input().lines().collect::<Vec<_>>(), expected);

    for (game, limit) in [
        (castled.clone(), Limit::Depth(0)),
        (castled.clone(), Limit::Nodes(0)),
        (game(None, "f2f3 e7e5 g2g4 d8h4"), Limit::Depth(1)),
    ] {
        assert!(matches!(ask(&mut engine, &game, limit), Err(EngineError::Request(_))));
    }
    assert!(ask(&mut engine, &castled, Limit::Depth(1)).is_ok());
}

#[test]
fn the_range_of_an_option_comes_from_the_handshake() {
    let engine = Engine::start(&EngineCommand::program(stockfish())).unwrap();
    assert_eq!(engine.spin_range("skill level"), Some(0..=20));
    assert_eq!(engine.spin_range("Ponder"), None);
}

#[test]
fn an_option_that_the_engine_would_ignore_or_misread_is_refused() {
    for (name, value, cause) in [
        ("Hashes", "1", "no such option, only Debug Log File"),
        ("Skill Level", "21", "from 0 to 20"),
        ("Skill Level", "1.5", "whole number"),
        ("Ponder", "yes", "true, false"),
        ("Clear Hash", "1", "takes no value"),
        ("UCI_Chess960", "true", "standard chess"),
        ("SyzygyPath", "x\nquit", "line break"),
        ("SyzygyPath", "x\rquit", "line break"),
        ("Skill\nLevel", "1", "line break"),
        ("Hash value 1", "1", "no such option"),
    ] {
        let command = EngineCommand::program(stockfish()).with_option(name, value);
        let error = Engine::start(&command).err().unwrap();
        assert!(matches!(error, EngineError::Option { .. }) && error.is_bad_input(), "{error}");
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_command_is_split_as_by_a_shell_but_nothing_is_expanded() {
    let script = Script::new(r#"echo "id name $#:$1:$2"; echo uciok; head -n 2; echo readyok"#);
    let command = EngineCommand::parse(&format!("{} 'two words' $HOME;ls", script.line()));
    assert_eq!(Engine::start(&command.unwrap()).unwrap().name(), "2:two words:$HOME;ls");
    for text in ["", "  ", "''", "engine 'open"] {
        assert!(matches!(EngineCommand::parse(text), Err(EngineError::Command { .. })), "{text}");
    }
}

#[test]
fn a_path_that_is_no_program_is_refused_with_its_cause() {
    let script = Script::real();
    for (path, cause) in [
        (script.path("absent"), "No such file"),
        (script.path(""), "directory"),
        (script.path("engine.sh"), "chmod +x"),
    ] {
        let error = find_stockfish(Some(&path)).unwrap_err();
        assert!(error.is_bad_input() && error.to_string().contains(cause), "{error}");
        assert!(Engine::start(&EngineCommand::program(path)).err().unwrap().is_bad_input());
    }
    assert_eq!(find_stockfish(Some(Path::new("stockfish"))), Ok(stockfish()));
}
