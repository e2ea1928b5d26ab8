//! `outply sweep`.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::rig::*;

fn elos(arm: &Value) -> Vec<f64> {
    items(&arm["matches"]).iter().map(|played| number(&played["elo"])).collect()
}

#[test]
fn a_killed_sweep_resumes_grows_and_ends_in_a_table_and_a_plot() {
    let scratch = Scratch::trained();
    let line = "sweep --config small.toml --init run@latest --run grid --steps 8 --set evaluation.final_games=20 --vary grpo.beta=0,0.1";
    let mut killed = scratch.start(&format!("{line} --seeds 2"));
    scratch.endpoints("grid/grpo.beta=0.1,seed=0");
    killed.signal_group(Signal::KILL);
    killed.status();
    let first = scratch.read("grid/grpo.beta=0,seed=0/evaluations.jsonl");

    assert_eq!(items(&scratch.json(&format!("{line} --seeds 2"))["arms"][1]["runs"]).len(), 2);
    let swept = scratch.json(&format!("{line} --seeds 3"));
    assert_eq!(
        scratch.read("grid/grpo.beta=0,seed=0/evaluations.jsonl"),
        first,
        "it was not trained again"
    );
    assert!(
        swept["opponent"] == "the reference" && swept["differences"][0]["shown"].is_boolean(),
        "{swept}"
    );
    let csv = scratch.read("grid/results.csv");
    for (arm, beta) in items(&swept["arms"]).iter().zip([json!(0), json!(0.1)]) {
        assert_eq!(arm["settings"], json!({ "grpo.beta": beta }));
        let own = |run: &Value| {
            scratch.json(&format!("train --run {}", run.as_str().unwrap()))["latest_match"].take()
        };
        assert_eq!(items(&arm["runs"]).iter().map(own).collect::<Vec<_>>(), items(&arm["matches"]));
        // Student's t for two degrees of freedom is 4.3027.
        let mean = elos(arm).iter().sum::<f64>() / 3.0;
        let error = (elos(arm).iter().map(|elo| (elo - mean).powi(2)).sum::<f64>() / 6.0).sqrt();
        assert!(
            (number(&arm["elo"]) - mean).abs() < 1e-9
                && number(&arm["elo_high"]) >= mean + 4.302 * error
        );
        assert!(csv.contains(&format!("\n{beta},3,{mean:.1},")), "{csv}");
    }
    assert_eq!(scratch.read("grid/results.svg").matches("<circle").count(), 2 + 6);
    assert!(scratch.read("grid/results.txt").contains("grpo.beta=0.1 over grpo.beta=0: "));
    scratch.refuses(&format!("{line} --set grpo.clip=0.5"), "was begun with another grpo.clip");
}

#[test]
fn runs_from_nothing_meet_one_opponent_and_a_failed_run_is_reported() {
    let scratch = Scratch::new();
    scratch.write(
        "<flat>&.toml",
        "reward = { quality = 0, mate = 0, repetition = 0 }\nscoring.depth = 0\n",
    );
    scratch.write("=plain.toml", "");
    let line = "sweep --config small.toml --run grid --steps 6 --seeds 2 --vary 'config==plain.toml,<flat>&.toml'";
    let mut sweep = scratch.start(line);
    sweep.fails(1, "2 of the runs failed");
    let swept: Value =
        serde_json::Deserializer::from_str(&sweep.printed()).into_iter().next().unwrap().unwrap();
    let first = swept["arms"][0]["runs"][0].as_str().unwrap();
    assert_eq!(swept["opponent"], format!("{first}@reference"));
    assert!(swept["arms"][1]["elo"].is_null() && items(&swept["failed"]).len() == 2, "{swept}");
    let second = swept["arms"][0]["runs"][1].as_str().unwrap();
    let direct = scratch
        .json(&format!("eval match --a {second}@latest --b {first}@reference --games 8 --seed 1"));
    assert_eq!(swept["arms"][0]["matches"][1]["pentanomial"], direct["pentanomial"]);
    assert!(scratch.read("grid/results.csv").contains("\n'=plain.toml,2,"));
    assert!(scratch.read("grid/results.svg").contains("config=&lt;flat&gt;&amp;.toml"));
}

#[test]
fn the_curves_keep_the_points_of_checkpoints_that_retention_then_removes() {
    let scratch = Scratch::trained();
    let line = "sweep --config small.toml --init run@latest --run grid --steps 25 --seeds 2 --set checkpoint.keep=2 \
                --set checkpoint.every_steps=100 --opponent random";
    let swept = scratch.json(line);
    let (curve, csv) = (items(&swept["arms"][0]["curve"]), scratch.read("grid/curves.csv"));
    // The reference, the end, and 4, 16, 36 and 64% of the way.
    assert!(
        curve.iter().map(|it| number(&it["step"])).eq([0.0, 1.0, 4.0, 9.0, 16.0, 25.0]),
        "{csv}"
    );
    assert!(curve.iter().all(|it| it["runs"] == 2 && number(&it["elo_low"]) < number(&it["elo"])));
    assert!(
        csv.starts_with("arm,step,core_minutes,runs,elo,elo_low,elo_high\nall,0,0.0000,2,"),
        "{csv}"
    );

    let [played, minutes]: [Vec<f64>; 2] = {
        let of = |seed| {
            let last = format!("grid/all,seed={seed}@16");
            let played =
                scratch.json(&format!("eval match --a {last} --b random --games 8 --seed {seed}"));
            let seconds = &scratch.json(&format!("checkpoints show {last}"))["manifest"]["progress"]
                ["seconds"];
            (number(&played["elo"]), number(seconds) / 60.0)
        };
        let (played, minutes) = (0..2).map(of).unzip();
        [played, minutes]
    };
    let cores = outply_launch::cores() as f64;
    assert!((number(&curve[4]["elo"]) - (played[0] + played[1]) / 2.0).abs() < 1e-9);
    assert!(
        (number(&curve[4]["core_minutes"]) - cores * (minutes[0] + minutes[1]) / 2.0).abs() < 1e-9
    );
    assert_eq!(curve[5]["elo"], swept["arms"][0]["elo"]);

    let left = scratch.json("checkpoints list grid/all,seed=0");
    assert!(items(&left["checkpoints"]).len() <= 4, "the newest two, the reference and `best`");
    assert_eq!(scratch.json(line), swept);
    assert_eq!(scratch.read("grid/curves.svg").matches("<polygon").count(), 2);
}

#[test]
fn a_value_that_is_added_in_front_leaves_the_opponent_and_the_curves_as_they_were() {
    let scratch = Scratch::new();
    let line = "sweep --config small.toml --run grid --steps 25 --seeds 1 --set checkpoint.keep=2 \
                --set checkpoint.every_steps=100 --vary warm_start.positions_per_step=";
    let (before, after) =
        (scratch.json(&format!("{line}32")), scratch.json(&format!("{line}24,32")));
    assert_eq!(
        after["opponent"],
        format!("{}@reference", before["arms"][0]["runs"][0].as_str().unwrap())
    );
    assert_eq!(items(&before["arms"][0]["curve"]).len(), 6);
    assert_eq!(after["arms"][1]["curve"], before["arms"][0]["curve"]);
}

#[test]
fn a_bad_grid_is_refused_before_anything_is_trained() {
    let scratch = Scratch::new();
    for (flags, cause) in [
        ("--vary grpo.betta=1,2", "betta"),
        ("--vary grpo.beta=0.1,-1", "grpo.beta is -1"),
        ("--vary grpo.beta=0.1,0.10", "the same settings"),
        ("--vary grpo.beta=1 --vary grpo.beta=2", "twice"),
        ("--vary grpo.beta=1,2 --seeds 600", "up to 1000 runs"),
        ("--vary grpo.beta=1,2 --opponent nobody", "nobody"),
        ("--vary grpo.beta=1,2 --scheduler kubernetes", "cluster.mirror"),
    ] {
        scratch.refuses(&format!("sweep --run grid {flags}"), cause);
    }
    assert!(!scratch.path("grid").exists());
    scratch.refuses("sweep --run . --vary grpo.beta=1,2", "holds files, and no sweep");
}

#[test]
fn a_sweep_of_format_1_is_known_by_its_settings_and_init_by_its_weights() {
    let scratch = Scratch::trained();
    scratch.write(
        "grid/sweep.json",
        std::fs::read(project("cli/tests/fixtures/sweep-format-1.json")).unwrap(),
    );
    scratch.text(&mut scratch.program("cp", "-r run grid/grpo.beta=0,seed=0"));
    let line = "sweep --config small.toml --seeds 1 --vary grpo.beta=0";
    scratch.refuses(&format!("{line} --run grid --steps 5"), "was begun with another steps");
    // Its `evaluation.promotion_sprt` is no longer the default. It keeps that, and a new arm would not.
    scratch.refuses(
        &format!("{line},1 --run grid --steps 4"),
        "another evaluation.promotion_sprt than",
    );
    std::fs::remove_dir_all(scratch.path("grid/grpo.beta=0,seed=0")).unwrap();
    scratch.json("train --config small.toml --run grid/grpo.beta=0,seed=0 --steps 4 --set grpo.beta=0 --set evaluation.promotion_sprt=[0,20]");
    assert_eq!(items(&scratch.json(&format!("{line} --run grid --steps 4"))["failed"]).len(), 0);

    let from_run = format!("{line} --run other --steps 2 --init run@latest");
    scratch.json(&from_run);
    scratch.json("train --run run --steps 32");
    scratch.refuses(&from_run, "was begun with another init");
}
