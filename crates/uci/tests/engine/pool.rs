use std::fs;

use outply_chess::shakmaty::Position;
use outply_chess::{Centipawns, Game};
use outply_uci::{Engine, EngineCommand, EngineError, Limit, Pool, Search};
use rustix::process::Signal;

use crate::rig::{Script, eventually, game, is_running, search, stockfish, varied_searches};

fn score(pool: &Pool, search: Search) -> Vec<i32> {
    pool.submit(vec![search]).wait().unwrap()[0].iter().map(|cp| cp.get()).collect()
}

fn undisturbed(searches: &[Search]) -> Vec<Vec<Centipawns>> {
    Pool::start(&stockfish(), 1).unwrap().submit(searches.to_vec()).wait().unwrap()
}

#[test]
fn scores_are_for_the_mover_in_the_order_given_and_stalemate_is_a_draw() {
    let pool = Pool::start(&stockfish(), 1).unwrap();
    // Black can stalemate or mate.
    let ending = game(Some("8/8/8/8/8/1k6/7q/K7 b - - 0 1"), "");
    for depth in [1, 2, 6] {
        let scores = score(&pool, search(ending.clone(), "h2c2 h2h1 h2b2 h2h1", depth));
        assert_eq!(scores, [0, 10_000, 10_000, 10_000]);
    }
    let last_pawn = game(Some("k7/8/8/8/8/2p5/8/KN6 w - - 0 1"), "");
    assert_eq!(score(&pool, search(last_pawn, "b1c3", 1)), [0]);
    let scores = score(&pool, search(game(None, "f2f3 e7e5"), "g2g4 e2e4", 6));
    assert!(scores[0] == -10_000 && scores[1].abs() < 300, "{scores:?}");
}

#[test]
fn castling_promotion_en_passant_and_the_widest_position_are_scored() {
    let pool = Pool::start(&stockfish(), 1).unwrap();
    for (fen, moves) in [
        ("r3k2r/1P6/8/3pP3/8/8/8/R3K2R w KQkq d6 0 1", 36),
        ("R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - - 0 1", 218),
    ] {
        let game = game(Some(fen), "");
        let search = Search { moves: game.legal_moves().to_vec(), game, depth: 1 };
        assert_eq!(score(&pool, search).len(), moves);
    }
}

#[test]
fn history_makes_a_third_repetition_a_draw() {
    let pool = Pool::start(&stockfish(), 1).unwrap();
    let queen_up = Some("rnb1kbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1");
    let shuffled = game(queen_up, "e2e4 g8f6 g1f3 f6g8 f3g1 g8f6 g1f3 f6g8");
    let fresh = Game::from_fen(&shuffled.fen()).unwrap();
    assert!(score(&pool, search(shuffled, "f3g1", 2))[0].abs() <= 1);
    assert!(score(&pool, search(fresh, "f3g1", 2))[0] > 300);
}

#[test]
fn a_score_does_not_depend_on_other_searches_the_order_of_moves_or_the_pool() {
    let searches = varied_searches(300);
    let expected = undisturbed(&searches);
    let script = Script::real();
    let pool = Pool::start_with(&script.command(), 2).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| assert_eq!(pool.submit(searches.clone()).wait().unwrap(), expected));
        for (search, expected) in searches.iter().zip(&expected).rev() {
            let moves = search.moves.iter().rev().copied().collect();
            let scores = score(&pool, Search { moves, ..search.clone() });
            assert!(scores.into_iter().rev().eq(expected.iter().map(|cp| cp.get())));
        }
    });
    assert_eq!(script.pids().len(), 2, "no engine was replaced");
}

#[test]
fn the_best_score_is_what_a_fresh_engine_gives_the_whole_game() {
    let command = EngineCommand::program(stockfish()).with_option("Hash", 1);
    let mut engine = Engine::start(&command.with_option("MultiPV", 256)).unwrap();
    let searches: Vec<_> = varied_searches(100).into_iter().step_by(5).collect();
    for (search, scores) in searches.iter().zip(undisturbed(&searches)) {
        engine.new_game(&Default::default()).unwrap();
        let reply = engine.best_move(&search.game, &Limit::Depth(1), &Default::default()).unwrap();
        assert_eq!(scores.into_iter().max(), reply.score);
    }
}

#[test]
fn only_the_history_since_the_last_pawn_move_or_capture_is_sent() {
    let script = Script::recorded();
    let pool = Pool::start_with(&script.command(), 1).unwrap();
    score(&pool, search(game(None, "e2e4 e7e5 g1f3"), "b8c6 d7d6", 2));
    let expected = "ucinewgame\n\
        position fen rnbqkbnr/pppp1ppp/8/4p3/4P3/8/PPPP1PPP/RNBQKBNR w KQkq - 0 2 moves g1f3\n\
        go depth 2 searchmoves b8c6 d7d6\n";
    assert!(script.input().ends_with(expected), "{}", script.input());
}

#[test]
fn a_search_that_stockfish_would_misread_is_refused_and_the_pool_goes_on() {
    let pool = Pool::start(&stockfish(), 1).unwrap();
    let good = search(Game::new(), "e2e4", 1);
    for bad in [
        Search { depth: 0, ..good.clone() },
        Search { depth: Search::MAX_DEPTH + 1, ..good.clone() },
        Search { game: game(None, "e2e4"), ..good.clone() },
    ] {
        let result = pool.submit(vec![good.clone(), bad]).wait();
        assert!(matches!(result, Err(EngineError::Request(_))));
    }
    assert_eq!(pool.submit(Vec::new()).wait(), Ok(Vec::new()));
    let scores = pool.submit(vec![search(Game::new(), "", 1), good]).wait().unwrap();
    assert_eq!(scores.iter().map(Vec::len).collect::<Vec<_>>(), [0, 1]);
}

#[test]
fn more_submissions_than_the_queue_holds_are_all_answered() {
    let pool = Pool::start(&stockfish(), 1).unwrap();
    let searches = varied_searches(600);
    let pending: Vec<_> = searches.iter().map(|search| pool.submit(vec![search.clone()])).collect();
    let scores: Vec<_> = pending.into_iter().flat_map(|pending| pending.wait().unwrap()).collect();
    assert_eq!(scores, undisturbed(&searches));
}

#[test]
fn a_killed_or_stopped_engine_is_replaced_and_no_score_changes() {
    let searches = varied_searches(1500);
    let expected = undisturbed(&searches);
    let script = Script::real();
    let pool = Pool::start_with(&script.impatient(1500), 1).unwrap();
    for signal in [Signal::KILL, Signal::STOP] {
        let (started, victim) = (script.pids().len(), *script.pids().last().unwrap());
        let first = pool.submit(searches[..20].to_vec());
        let rest = pool.submit(searches[20..].to_vec());
        assert_eq!(first.wait().unwrap(), expected[..20]);
        script.signal_newest(signal);
        assert_eq!(rest.wait().unwrap(), expected[20..]);
        // The engine may have finished everything before the signal came.
        assert_eq!(pool.submit(searches[..1].to_vec()).wait().unwrap(), expected[..1]);
        assert!(script.pids().len() > started && !is_running(victim));
    }
}

/// Searches that each follow a few quiet moves, which in some repeat a position.
fn searches_with_history(count: usize) -> Vec<Search> {
    let wander = |Search { mut game, depth, .. }: Search| {
        for _ in 0..6 {
            let quiet = || game.legal_moves().iter().copied().filter(|each| !each.is_zeroing());
            let next = quiet().find(|&each| game.facts(each).repeats).or(quiet().next());
            next.into_iter().for_each(|next| game.play(next));
        }
        Search { moves: game.legal_moves().iter().copied().take(8).collect(), game, depth }
    };
    varied_searches(count).into_iter().map(wander).collect()
}

#[test]
fn a_request_gets_the_same_scores_from_any_pool_after_other_requests_and_after_a_kill() {
    let searches = searches_with_history(1000);
    let expected =
        Pool::start(&stockfish(), 2).unwrap().submit_request(searches.clone()).wait().unwrap();
    assert_ne!(expected, undisturbed(&searches), "the searches share the hash");
    let script = Script::real();
    let pool = Pool::start_with(&script.command(), 1).unwrap();
    let (other, same) =
        (pool.submit_request(varied_searches(50)), pool.submit_request(searches.clone()));
    other.wait().unwrap();
    script.signal_newest(Signal::KILL);
    assert_eq!(same.wait().unwrap(), expected);
    // The engine may have finished everything before the signal came.
    assert_eq!(pool.submit_request(searches).wait().unwrap(), expected);
    assert_eq!(script.pids().len(), 2, "the engine was replaced once");
}

#[test]
fn a_request_clears_the_hash_once_and_sends_each_move_once_in_order() {
    let script = Script::recorded();
    let pool = Pool::start_with(&script.command(), 1).unwrap();
    let searches = [("", "g1f3 a2a3 g1f3"), ("g1f3", "e7e5"), ("g1f3 g8f6 f3g1 f6g8", "g1f3")]
        .map(|(history, moves)| search(game(None, history), moves, 1));
    let scores = pool.submit_request(searches.into()).wait().unwrap();
    assert_eq!(scores[0][0], scores[0][2]);
    let expected = "ucinewgame\nposition startpos\ngo depth 1 searchmoves a2a3 g1f3\n\
        position fen rnbqkbnr/pppppppp/8/8/8/5N2/PPPPPPPP/RNBQKB1R b KQkq - 1 1\n\
        go depth 1 searchmoves e7e5\n\
        ucinewgame\nposition startpos moves g1f3 g8f6 f3g1 f6g8\ngo depth 1 searchmoves g1f3\n";
    assert!(script.input().ends_with(expected), "{}", script.input());
}

#[test]
fn a_search_that_keeps_failing_is_an_error_and_spares_the_others() {
    for (fault, cause) in
        [("exit 1", "status 1"), ("sleep 2", "no answer"), ("echo bestmove a2a3", "no score")]
    {
        let script = Script::on_go(&format!(
            "case $line in *a2a3) {fault};; *) echo info score cp 5 pv e2e4; echo bestmove; esac"
        ));
        let pool = Pool::start_with(&script.impatient(500), 1).unwrap();
        let poisoned = pool.submit(vec![search(Game::new(), "a2a3", 1)]);
        let sound = pool.submit(vec![search(Game::new(), "e2e4", 1)]);
        let error = poisoned.wait().unwrap_err();
        assert!(matches!(error, EngineError::KeepsFailing { attempts: 3, .. }), "{error}");
        assert!(error.to_string().contains(cause) && error.to_string().contains("a2a3"), "{error}");
        assert_eq!(sound.wait().unwrap()[0][0].get(), 5);
    }
}

#[test]
fn an_engine_that_cannot_restart_or_has_changed_is_an_error_until_it_is_back() {
    let script = Script::real();
    let pool = Pool::start_with(&script.command(), 1).unwrap();
    let (path, other) = (script.path("engine.sh"), Script::on_go(":"));
    let original = fs::read_to_string(&path).unwrap();
    script.signal_newest(Signal::KILL);
    let replaced = format!("exec {}", other.line());
    for (body, cause) in [("exit 9", "status 9"), (&replaced, "whose scores differ")] {
        fs::write(&path, body).unwrap();
        let error = pool.submit(varied_searches(1)).wait().unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    fs::write(&path, original).unwrap();
    assert!(pool.submit(varied_searches(1)).wait().is_ok());
}

#[test]
fn dropping_the_pool_ends_a_deep_search_and_its_processes() {
    let script = Script::real();
    let pool = Pool::start_with(&script.command(), 2).unwrap();
    let pending = pool.submit(vec![search(Game::new(), "e2e4 d2d4", Search::MAX_DEPTH)]);
    drop(pool);
    assert_eq!(pending.wait(), Err(EngineError::Interrupted));
    eventually("both engines died", || !script.pids().into_iter().any(is_running));
}

#[test]
fn another_engine_is_refused_as_a_scorer() {
    let script = Script::new("read -r _; echo id name Other; echo uciok; read -r _");
    let error = Pool::start_with(&script.command(), 1).err().unwrap();
    assert_eq!(error, EngineError::NotStockfish("Other".into()));
}

#[test]
fn the_scores_of_an_earlier_version_are_put_on_todays_scale() {
    let old = Script::on_go("echo info depth 1 multipv 1 score cp 174 pv e2e4; echo bestmove e2e4");
    let text = std::fs::read_to_string(old.path("engine.sh")).unwrap();
    std::fs::write(old.path("engine.sh"), text.replace("Faulty Stockfish", "Stockfish 14.1"))
        .unwrap();
    let pool = Pool::start_with(&old.command(), 1).unwrap();
    assert_eq!(
        pool.submit(vec![search(game(None, ""), "e2e4", 1)]).wait().unwrap()[0][0].get(),
        100
    );
}

#[test]
fn every_kind_of_pool_finds_the_quickest_mate_and_no_stalemate() {
    for start in [Pool::start, Pool::start_for_analysis] {
        let pool = start(&outply_uci::find_stockfish(None).unwrap(), 1).unwrap();
        let best = |fen: &str, depth| {
            let game = Game::from_fen(fen).unwrap();
            game.after(pool.best(&game, depth).unwrap().0)
        };
        assert!(best("3k4/R7/8/8/8/8/1R6/1Q5K w - - 0 1", 6).is_checkmate());
        for fen in ["8/8/8/8/8/1Q6/8/2K1k3 w - - 0 1", "8/8/8/8/2K5/8/k7/2Q5 w - - 0 1"] {
            assert!(!best(fen, 1).is_stalemate(), "{fen}");
        }
    }
}
