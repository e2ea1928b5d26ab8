//! `outply eval tournament`.

use rustix::fs::{Mode, OFlags};
use rustix::process::Signal;

use crate::rig::*;

#[test]
fn its_ratings_agree_with_an_independent_fit_of_its_pgn() {
    let scratch = Scratch::new();
    let players = "stockfish:depth=1 stockfish:depth=2 stockfish:nodes=200";
    let report =
        scratch.json(&format!("eval tournament --players {players} --games 30 --pgn all.pgn"));
    let fitted: serde_json::Value =
        serde_json::from_str(&scratch.text(&mut scratch.python("fit_ratings.py", "all.pgn")))
            .unwrap();
    assert_eq!(items(&report["players"]).len(), 3);
    for player in items(&report["players"]) {
        let [elo, low, high] = ["elo", "elo_low", "elo_high"].map(|key| number(&player[key]));
        let theirs = number(&fitted[player["name"].as_str().unwrap()]);
        assert!(
            (elo - theirs).abs() < 0.5 && low < elo && elo < high && player["games"] == 60,
            "{player} {fitted}"
        );
    }
}

#[test]
fn in_a_gauntlet_only_the_first_plays_and_a_player_without_a_point_gets_only_a_bound() {
    let scratch = Scratch::new();
    let line = "eval tournament --gauntlet --players stockfish:depth=4 stockfish:depth=3 random --games 12";
    let report = scratch.json(line);
    assert!(
        items(&report["matches"]).iter().map(|each| &each["a"]).eq(["stockfish:depth=4"; 2].iter())
    );
    let last = &report["players"][2];
    assert!(
        last["name"] == "random"
            && last["bounded"] == false
            && report["players"][0]["bounded"] == true,
        "{report}"
    );
    assert!(scratch.text(&mut scratch.command(line)).contains("under -"));
    scratch.refuses("eval tournament --players random --games 2", "from 2 to 64");
    scratch.refuses("eval tournament --players random random --games 2", "twice");
}

#[test]
fn one_that_is_stopped_early_has_rated_everyone_and_had_its_pgn_to_itself() {
    let scratch = Scratch::new();
    let players = "random stockfish:depth=1 stockfish:depth=2 stockfish:nodes=200";
    let mut playing =
        scratch.start(&format!("eval tournament --players {players} --games 2000 --pgn all.pgn"));
    // The first round gives each of the six matches a pair for each core.
    let first_round = 12 * std::thread::available_parallelism().unwrap().get();
    eventually("a round", || {
        (scratch.read("all.pgn").matches("[Event ").count() > first_round).then_some(())
    });
    scratch.refuses(
        "eval match --a random --b random --games 2 --pgn all.pgn",
        "another match is writing",
    );
    playing.signal_group(Signal::TERM);
    let report = playing.json();
    assert!(report["interrupted"] == true && items(&report["players"]).len() == 4, "{report}");
    let games: Vec<f64> =
        items(&report["matches"]).iter().map(|each| number(&each["games"])).collect();
    assert!(games.len() == 6 && games.iter().all(|&count| 2.0 * count >= games[0]), "{games:?}");
    assert_eq!(
        scratch.read("all.pgn").matches("[Event ").count() as f64,
        games.iter().sum::<f64>()
    );
}

#[test]
fn a_signal_ends_a_command_that_is_waiting_for_an_engine_or_a_file() {
    let scratch = Scratch::new();
    scratch.script("mute", "touch waiting; exec sleep 600");
    scratch.text(&mut scratch.program("mkfifo", "scores.parquet"));
    for line in
        ["eval tournament --players random uci:./mute", "eval match --a random --b uci:./mute"]
    {
        let mut command = scratch.start(&format!("{line} --games 2"));
        eventually("the engine", || std::fs::remove_file(scratch.path("waiting")).ok());
        signal(command.id(), Signal::TERM);
        command.fails(1, "stopped while starting");
    }
    let mut pretrain = scratch.start("pretrain --run run --scores scores.parquet");
    // This succeeds once the learner has opened the file, which then never gives a byte.
    let open = || {
        rustix::fs::open(
            scratch.path("scores.parquet"),
            OFlags::WRONLY | OFlags::NONBLOCK,
            Mode::empty(),
        )
    };
    let _writer = eventually("the learner", || open().ok());
    signal(pretrain.id(), Signal::TERM);
    pretrain.fails(1, "stopped while starting");
}
