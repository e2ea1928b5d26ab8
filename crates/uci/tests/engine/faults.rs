use std::time::Duration;

use outply_chess::{Game, uci};
use outply_uci::{Engine, EngineCommand, EngineError, Limit, Reply, Timeouts};
use tokio_util::sync::CancellationToken;

use crate::rig::{Script, eventually, is_running};

fn first_move(command: &EngineCommand) -> Result<Reply, EngineError> {
    Engine::start(command).unwrap().best_move(&Game::new(), &Limit::Depth(1), &Default::default())
}

#[test]
fn a_crash_is_told_with_its_status_and_last_words() {
    for (fault, expected) in [
        ("echo fine >&2; echo no network >&2; exit 3", r#"status 3 after writing "no network""#),
        ("kill -KILL $$", "killed by signal 9"),
        ("exec >&-", "closed its output"),
        ("sleep 600 & exit 4", "status 4"),
    ] {
        let error = first_move(&Script::on_go(fault).command()).unwrap_err();
        assert!(matches!(error, EngineError::Crashed { .. }), "{error}");
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn silence_a_stop_and_endless_chatter_are_all_hangs() {
    for fault in [":", "kill -STOP $$", "yes info depth 1", "yes warning >&2", "printf best"] {
        let script = Script::on_go(fault);
        let mut engine = Engine::start(&script.impatient(150)).unwrap();
        let limit = Limit::MoveTime(Duration::from_millis(50));
        let error = engine.best_move(&Game::new(), &limit, &Default::default()).unwrap_err();
        let waited = Duration::from_millis(200);
        assert_eq!(error, EngineError::Hung { engine: "Faulty Stockfish".into(), waited });
        assert!(!is_running(script.pids()[0]));
        assert_eq!(engine.new_game(&Default::default()), Err(error));
    }
}

#[test]
fn an_engine_that_stops_reading_cannot_block_a_long_game() {
    let mut game = Game::new();
    for text in ["g1f3", "g8f6", "f3g1", "f6g8"].iter().cycle().take(40_000) {
        game.play_uci(text).unwrap();
    }
    let script = Script::new("read -r _; echo uciok; read -r _; echo readyok; sleep 600");
    let timeouts = Timeouts { handshake: Duration::from_secs(2), ..Timeouts::default() };
    let mut engine = Engine::start(&script.command().with_timeouts(timeouts)).unwrap();
    let result = engine.best_move(&game, &Limit::Depth(1), &Default::default());
    assert!(matches!(result, Err(EngineError::Hung { .. })));
}

#[test]
fn whatever_is_not_a_legal_move_is_an_illegal_move() {
    for text in ["e2e5", "e7e5", "0000", "(none)", "Nf3", ""] {
        let error = first_move(&Script::on_go(&format!("echo 'bestmove {text}'")).command());
        assert!(matches!(error, Err(EngineError::IllegalMove { played, .. }) if played == text));
    }
}

#[test]
fn an_endless_line_is_refused_at_the_limit() {
    let error = first_move(&Script::on_go("cat /dev/zero").command()).unwrap_err();
    assert!(matches!(error, EngineError::Protocol { .. }) && error.to_string().contains("1 MiB"));
}

#[test]
fn untidy_output_is_read_and_a_stray_move_is_not_kept_for_the_next_search() {
    let script = Script::on_go(
        r"head -c 200000 /dev/zero >&2
          printf '\377\376\n\ninfo depth 3 score cp 9\r\ninfo multipv 2 score cp 1\n'
          printf ' bestmove\te2e4 ponder e7e5\r\nbestmove d2d4\n'",
    );
    let mut engine = Engine::start(&script.command()).unwrap();
    for _ in 0..2 {
        let reply = engine.best_move(&Game::new(), &Limit::Depth(1), &Default::default()).unwrap();
        assert_eq!(uci(reply.played), "e2e4");
        assert_eq!(reply.score.map(|cp| cp.get()), Some(9));
    }
}

#[test]
fn a_program_that_is_no_engine_fails_the_handshake() {
    let timeouts = Timeouts { handshake: Duration::from_millis(300), ..Timeouts::default() };
    for program in ["true", "cat", "yes", "sleep 600"] {
        let command = EngineCommand::parse(program).unwrap().with_timeouts(timeouts);
        assert!(matches!(Engine::start(&command), Err(EngineError::Handshake(_))), "{program}");
    }
}

#[test]
fn cancelling_ends_a_search_without_blaming_the_engine() {
    let script = Script::on_go("touch $HERE/searching");
    let (mut engine, stop) = (Engine::start(&script.command()).unwrap(), CancellationToken::new());
    std::thread::scope(|scope| {
        scope.spawn(|| {
            eventually("the search began", || script.path("searching").exists());
            stop.cancel();
        });
        let result = engine.best_move(&Game::new(), &Limit::Depth(1), &stop);
        assert_eq!(result, Err(EngineError::Interrupted));
    });
}
