//! A run knows its inputs by their contents, and is never tested on what it was trained on.

use crate::rig::*;

#[test]
fn a_book_that_is_rewritten_gets_a_new_final_match_and_spoils_a_sweep() {
    let scratch = Scratch::new();
    let sweep = "sweep --run grid --config small.toml --steps 4 --seeds 1 --book book.pgn";
    let finals = || scratch.read("run/evaluations.jsonl").matches("\"purpose\":\"final\"").count();
    scratch.json("book generate --count 40 --seed 1 --out book.pgn");
    scratch.json("train --run run --config small.toml --steps 4 --book book.pgn");
    scratch.json(sweep);
    let first = finals();
    scratch.json("train --run run");
    assert_eq!(finals(), first);

    scratch.json("book generate --count 40 --seed 2 --out book.pgn");
    for _ in 0..2 {
        scratch.json("train --run run");
        assert_eq!(finals(), 2 * first);
    }
    scratch.refuses(sweep, "another inputs.evaluation.book");
}

#[test]
fn a_sweep_has_its_folder_to_itself_and_does_not_count_a_run_that_was_trained_further() {
    let scratch = Scratch::new();
    let sweep = "sweep --run grid --config small.toml --steps 4 --seeds 1 --vary grpo.beta=0,1";
    scratch.json(sweep);
    let held = std::fs::File::open(scratch.path("grid/.lock")).unwrap();
    held.lock().unwrap();
    scratch.refuses(sweep, "another sweep is using grid");
    held.unlock().unwrap();

    scratch.json("train --run grid/grpo.beta=1,seed=0 --steps 8");
    let mut again = scratch.start(sweep);
    again.fails(1, "1 of the runs failed");
    assert!(again.printed().contains("steps changed from 4 to 8"), "{}", again.printed());
}

#[test]
fn a_reward_model_cannot_change_under_its_name_and_the_card_names_it_without_folders() {
    let scratch = Scratch::new();
    scratch.json("pairs --count 200 --out pairs.jsonl");
    let fit = |steps: u32| {
        scratch.json(&format!(
            "reward-model --config small.toml --run judge --pairs pairs.jsonl --steps {steps}"
        ))
    };
    fit(2);
    scratch.json(
        "train --config small.toml --run run --steps 4 --set scoring.reward_model=judge@latest",
    );
    fit(4);
    scratch.refuses("train --run run --steps 6", "now names other weights");
    scratch.json("train --run run --steps 6 --set scoring.reward_model=judge@2");

    scratch.json("checkpoints pull run@latest --out model");
    let card = scratch.read("model.md");
    assert!(card.contains("Scored by   the reward model judge@2"), "{card}");
    assert!(!card.contains(scratch.path("").to_str().unwrap()), "{card}");
}

#[test]
fn puzzles_that_training_started_from_are_left_out_and_counted() {
    let scratch = Scratch::new();
    let header = "PuzzleId,FEN,Moves,Rating";
    let [seen, unseen] = ["1R2K3", "1R3K2"]
        .map(|rank| format!("{rank},6k1/p4ppp/8/8/8/8/8/{rank} b - - 0 1,a7a6 b1b8,600"));
    scratch.write("seen.csv", format!("{header}\n{seen}\n"));
    scratch.write("both.csv", format!("{header}\n{seen}\n{unseen}\n"));
    let train = "train --config small.toml --steps 4 --positions seen.csv";
    scratch.json(&format!("{train} --run run"));

    let report = scratch.json("eval puzzles --player run@latest --puzzles both.csv");
    assert!(report["puzzles"] == 1 && report["trained_on"] == 1, "{report}");
    scratch.json("train --config small.toml --steps 1 --init run@latest --run child");
    scratch.json("checkpoints pull run@latest --out model");
    for (player, expected) in [("child@latest", (1.0, false)), ("model", (0.0, true))] {
        let report = scratch.json(&format!("eval puzzles --player {player} --puzzles both.csv"));
        assert_eq!((number(&report["trained_on"]), report["training_unknown"] == true), expected);
    }
    scratch.refuses("eval puzzles --player run@latest --puzzles seen.csv", "from all 1 puzzles");
    scratch.refuses("train --run run --set evaluation.puzzles=both.csv", "have started from some");
    scratch.refuses(
        &format!("{train} --run next --set evaluation.puzzles=both.csv"),
        "must stay unseen",
    );
    scratch.write("seen.csv", format!("{header}\n{unseen}\n"));
    scratch.refuses("eval puzzles --player run@latest --puzzles both.csv", "has been rewritten");
}

#[test]
fn an_evaluation_of_a_checkpoint_does_not_go_on_with_other_weights_of_the_same_name() {
    let scratch = Scratch::trained();
    scratch.json("env tasks --count 1 --out tasks");
    let eval = "env eval --player model --tasks tasks --max-agent-moves 1 --out llm";
    scratch.json("checkpoints pull run@reference --out model");
    assert_eq!(scratch.json(eval), scratch.json(eval));
    scratch.json("checkpoints pull run@latest --out model");
    scratch.refuses(eval, "other settings or weights");
}
