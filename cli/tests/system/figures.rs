//! Figures that could mislead: each says what it is, and rests on what it should.

use outply_chess::formats::{Reader, Record};
use serde_json::Value;

use crate::rig::*;

const TRAIN: &str = "train --config small.toml --run run";

fn card(scratch: &Scratch, checkpoint: &str) -> String {
    scratch.text(&mut scratch.command(&format!("checkpoints show {checkpoint}")))
}

fn games(scratch: &Scratch, name: &str) -> Vec<outply_chess::Game> {
    Reader::open(&scratch.path(name))
        .unwrap()
        .map(|record| Record::into_game(record.unwrap()))
        .collect()
}

#[test]
fn a_run_that_lost_strength_reports_the_loss_and_labels_its_games() {
    let scratch = Scratch::new();
    scratch.json("pretrain --run base --steps 100");
    let ruinous = "--set grpo.learning_rate=1 --set grpo.keep_flat=true --set grpo.groups_per_step=32 --set checkpoint.every_steps=4";
    let games = "--set evaluation.games=20 --set evaluation.promotion_games=40 --set evaluation.final_games=60";
    let ended =
        scratch.json(&format!("train --init base@latest --run run --steps 8 {ruinous} {games}"));
    assert!(ended["best"] == ended["reference"] && ended["match"]["elo"] == 0.0, "{ended}");
    assert!(
        ended["latest_match"]["games"] == 60 && number(&ended["latest_match"]["elo_high"]) < 0.0,
        "{ended}"
    );
    assert!(card(&scratch, "run@8").contains("in the final match"));
    assert!(card(&scratch, "run@4").contains("on the openings that also select `best`"));
    assert_eq!(scratch.json("status run")["answer"], "No");
    assert_ne!(serde_json::from_str::<Value>(&scratch.read("run/games.json")).unwrap()["step"], 0);
}

#[test]
fn changed_settings_are_logged_with_their_step_and_a_finished_run_takes_only_those_that_act() {
    let scratch = Scratch::new();
    scratch.json(&format!("{TRAIN} --steps 20 --set grpo.beta=0.02"));
    let stored = scratch.read("run/config.toml");
    scratch
        .refuses("train --run run --set grpo.beta=0.5", "another grpo.beta would change nothing");
    assert_eq!(scratch.read("run/config.toml"), stored);

    let mut resumed = scratch.start("train --run run --steps 30 --set grpo.beta=0.5");
    resumed.json();
    scratch.write(
        "run/config.toml",
        scratch.read("run/config.toml").replace("clip = 0.2", "clip = 0.3"),
    );
    scratch.json("train --run run --steps 40");
    let beta = "grpo.beta changed from 0.02 to 0.5 after step 20";
    let last = card(&scratch, "run@40");
    assert!(resumed.log().contains(beta) && last.matches(beta).count() == 1, "{last}");
    assert!(last.contains("grpo.clip changed from 0.2 to 0.3 after step 30"), "{last}");
    assert!(!card(&scratch, "run@20").contains("changed"));

    // A new run that copies these settings does not inherit their history.
    scratch.json("train --config run/config.toml --run copy --steps 2");
    assert!(!card(&scratch, "copy@latest").contains("changed"));
}

#[test]
fn another_book_gets_its_own_final_match_and_every_game_can_be_kept() {
    let scratch = Scratch::new();
    scratch.json(&format!("{TRAIN} --steps 20 --set evaluation.keep_games=true"));
    let before = scratch.lines("run/evaluations.jsonl").len();
    scratch.json("book generate --count 30 --out book.pgn");
    for _ in 0..2 {
        scratch.json("train --run run --book book.pgn");
    }
    let evaluations = scratch.lines("run/evaluations.jsonl");
    assert!(
        (before + 1..=before + 2).contains(&evaluations.len()),
        "each final match is played once more"
    );

    assert!(card(&scratch, "run@best").contains("evaluation.book changed from none"));

    let book = games(&scratch, "book.pgn");
    for (at, each) in evaluations.iter().enumerate() {
        let name = format!(
            "run/games/{:04}-{}-{}-vs-{}.pgn",
            at + 1,
            each["purpose"].as_str().unwrap(),
            each["step"],
            each["opponent"]
        );
        let played = games(&scratch, &name);
        assert_eq!(each["match"]["games"], played.len(), "{name}");
        assert_eq!(
            each["match"]["draws"],
            scratch.read(&name).matches("[Result \"1/2-1/2\"]").count()
        );
        let is_from_book = |game: &outply_chess::Game| {
            let first: Vec<_> = (0..16).map(|plies| game.prefix(plies).key()).collect();
            book.iter().any(|opening| first.contains(&opening.key()))
        };
        assert_eq!(played.iter().all(is_from_book), at >= before, "{name}");
    }
}

#[test]
fn puzzles_among_the_training_positions_are_named_and_left_out() {
    let scratch = Scratch::new();
    let before_mate = "6k1/p4ppp/8/8/8/8/8/1R2K3 b - - 0 1";
    scratch.write(
        "puzzles.csv",
        format!("PuzzleId,FEN,Moves,Rating\nmate,{before_mate},a7a6 b1b8,600\n"),
    );
    scratch
        .write("positions.epd", format!("{before_mate}\n4k3/pppp4/8/8/8/8/4PPPP/4K3 w - - 0 1\n"));
    let line = "--steps 4 --set warm_start.fraction=0 --set play.max_plies=1 --set evaluation.puzzles=puzzles.csv";
    let mut train = scratch.start(&format!("{TRAIN} {line} --positions positions.epd"));
    train.json();
    assert!(train.log().contains("--positions holds puzzles"), "{}", train.log());
    let groups = scratch.read("run/groups.json");
    assert!(groups.contains("4k3/pppp4") && !groups.contains("6k1/"), "{groups}");
}

#[test]
fn the_kl_counts_flat_groups_though_they_are_not_trained_on() {
    // Every move of the first position draws by the fifty-move rule, and one of the second takes the queen.
    // A group has room for all their moves, so weights that are held still have one KL in each.
    let (flat, sharp) = ("7k/8/8/8/r7/8/8/4K3 w - - 99 80\n", "7k/8/8/8/8/8/3q4/4K3 w - - 0 1\n");
    let scratch = Scratch::new();
    let moving = "--set warm_start.fraction=0 --set grpo.learning_rate=0.01 --set grpo.beta=0";
    scratch.json(&format!("{TRAIN} --steps 30 --set deterministic=true {moving}"));
    let last_row = |name: &str, positions: &str, keep_flat: bool| {
        scratch.text(&mut scratch.program("cp", &format!("-r run {name}")));
        scratch.write(&format!("{name}.epd"), positions);
        let still = "--set grpo.learning_rate=0 --set play.max_plies=1 --set grpo.distinct=true";
        scratch.json(&format!(
            "train --run {name} --steps 34 --positions {name}.epd {still} --set grpo.keep_flat={keep_flat}"
        ));
        let rows = scratch.lines(&format!("{name}/metrics.jsonl"));
        let row = rows.iter().rfind(|row| row["flat_share"].is_number()).unwrap();
        (number(&row["kl"]), number(&row["flat_share"]))
    };
    // A run that trains on its flat groups has them in its loss, so its KL needs no sample of them.
    let ((of_flat, all), (of_sharp, none)) =
        (last_row("flat", flat, true), last_row("sharp", sharp, true));
    assert_eq!((all, none), (1.0, 0.0));
    let (kl, share) = last_row("both", &format!("{flat}{sharp}"), false);
    let implied = (kl - of_sharp) / (of_flat - of_sharp);
    assert!(share > 0.0 && (implied - share).abs() < 0.01, "{kl} {of_flat} {of_sharp} {share}");
}
