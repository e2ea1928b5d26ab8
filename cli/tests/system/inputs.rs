//! A run knows its inputs by their contents, and is never tested on what it was trained on.

use crate::rig::*;

#[test]
fn a_book_that_is_rewritten_gets_a_new_final_match_and_spoils_a_sweep() {
    let place = Place::new();
    let sweep = "sweep --run grid --config small.toml --steps 4 --seeds 1 --book book.pgn";
    let finals = || place.read("run/evaluations.jsonl").matches("\"purpose\":\"final\"").count();
    place.json("book generate --count 40 --seed 1 --out book.pgn");
    place.json("train --run run --config small.toml --steps 4 --book book.pgn");
    place.json(sweep);
    let first = finals();
    place.json("train --run run");
    assert_eq!(finals(), first);

    place.json("book generate --count 40 --seed 2 --out book.pgn");
    for _ in 0..2 {
        place.json("train --run run");
        assert_eq!(finals(), 2 * first);
    }
    place.refuses(sweep, "another inputs.evaluation.book");
}

#[test]
fn a_sweep_has_its_folder_to_itself_and_does_not_count_a_run_that_was_trained_further() {
    let place = Place::new();
    let sweep = "sweep --run grid --config small.toml --steps 4 --seeds 1 --vary grpo.beta=0,1";
    place.json(sweep);
    let held = std::fs::File::open(place.path("grid/.lock")).unwrap();
    held.lock().unwrap();
    place.refuses(sweep, "another sweep is using grid");
    held.unlock().unwrap();

    place.json("train --run grid/grpo.beta=1,seed=0 --steps 8");
    let mut again = place.start(sweep);
    again.fails(1, "1 of the runs failed");
    assert!(again.printed().contains("steps changed from 4 to 8"), "{}", again.printed());
}

#[test]
fn a_reward_model_cannot_change_under_its_name_and_the_card_names_it_without_folders() {
    let place = Place::new();
    place.json("pairs --count 200 --out pairs.jsonl");
    let fit = |steps: u32| {
        place.json(&format!(
            "reward-model --config small.toml --run judge --pairs pairs.jsonl --steps {steps}"
        ))
    };
    fit(2);
    place.json(
        "train --config small.toml --run run --steps 4 --set scoring.reward_model=judge@latest",
    );
    fit(4);
    place.refuses("train --run run --steps 6", "now names other weights");
    place.json("train --run run --steps 6 --set scoring.reward_model=judge@2");

    place.json("checkpoints pull run@latest --out model");
    let card = place.read("model.md");
    assert!(card.contains("Scored by   the reward model judge@2"), "{card}");
    assert!(!card.contains(place.path("").to_str().unwrap()), "{card}");
}

#[test]
fn puzzles_that_training_started_from_are_left_out_and_counted() {
    let place = Place::new();
    let header = "PuzzleId,FEN,Moves,Rating";
    let [seen, unseen] = ["1R2K3", "1R3K2"]
        .map(|rank| format!("{rank},6k1/p4ppp/8/8/8/8/8/{rank} b - - 0 1,a7a6 b1b8,600"));
    place.write("seen.csv", format!("{header}\n{seen}\n"));
    place.write("both.csv", format!("{header}\n{seen}\n{unseen}\n"));
    let train = "train --config small.toml --steps 4 --positions seen.csv";
    place.json(&format!("{train} --run run"));

    let report = place.json("eval puzzles --player run@latest --puzzles both.csv");
    assert!(report["puzzles"] == 1 && report["trained_on"] == 1, "{report}");
    place.refuses("eval puzzles --player run@latest --puzzles seen.csv", "from all 1 puzzles");
    place.refuses("train --run run --set evaluation.puzzles=both.csv", "have started from some");
    place.refuses(
        &format!("{train} --run next --set evaluation.puzzles=both.csv"),
        "must stay unseen",
    );
    place.write("seen.csv", format!("{header}\n{unseen}\n"));
    place.refuses("eval puzzles --player run@latest --puzzles both.csv", "has been rewritten");
}
