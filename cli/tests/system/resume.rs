//! A run survives kills, damage, a full disk and later releases.

use std::fs;

use rustix::process::Signal;

use crate::rig::*;

fn steps(scratch: &Scratch) -> Vec<u64> {
    items(&scratch.json("checkpoints list run")["checkpoints"])
        .iter()
        .map(|each| each["step"].as_u64().unwrap())
        .collect()
}

/// How many updates the optimiser of a checkpoint has made, from its file's header.
fn updates(scratch: &Scratch, step: u64) -> u64 {
    let file =
        fs::read(scratch.path(&format!("run/checkpoints/{step}/optimizer.safetensors"))).unwrap();
    let text = String::from_utf8_lossy(&file);
    text.split("updates\\\":")
        .nth(1)
        .unwrap()
        .split(|each: char| !each.is_ascii_digit())
        .next()
        .unwrap()
        .parse()
        .unwrap()
}

#[test]
fn a_killed_run_goes_on_with_its_optimiser_reference_counters_and_retention() {
    let scratch = Scratch::new();
    let mut train = scratch.start("train --config small.toml --run run --steps 1000000 --set warm_start.fraction=0.00001 --set checkpoint.keep=2");
    scratch.await_step("run", 50);
    train.signal_group(Signal::KILL);
    train.status();
    eventually("the lock to be free", || {
        outply_run::store::Writer::lock(&scratch.path("run")).ok()
    });
    let (reference, last) =
        (scratch.json("checkpoints show run@reference"), *steps(&scratch).last().unwrap());

    let summary = scratch.json(&format!("train --run run --steps {}", last + 35));
    let in_grpo = last + 35 - 10;
    assert_eq!(scratch.json("checkpoints show run@reference")["sha256"], reference["sha256"]);
    assert_eq!(updates(&scratch, last + 35), in_grpo);
    assert_eq!(number(&summary["groups"]) - number(&summary["flat_groups"]), 16.0 * in_grpo as f64);
    let mut kept = vec![10, summary["best"].as_u64().unwrap(), last + 30, last + 35];
    kept.sort_unstable();
    kept.dedup();
    assert_eq!(steps(&scratch), kept);
    let rows = scratch.lines("run/metrics.jsonl");
    assert!(
        rows.is_sorted_by(|a, b| number(&a["step"]) < number(&b["step"])),
        "no step is reported twice"
    );
}

#[test]
fn a_damaged_checkpoint_is_named_and_the_one_before_is_used() {
    let scratch = Scratch::trained();
    let path = scratch.path("run/checkpoints/30/model.safetensors");
    let mut file = fs::read(&path).unwrap();
    *file.last_mut().unwrap() ^= 1;
    fs::write(&path, file).unwrap();
    scratch.refuses("checkpoints pull run@30 --out model", "30/model.safetensors is damaged");
    let mut again = scratch.start("train --run run");
    assert_eq!(again.json()["steps"], 30);
    assert!(
        again.log().contains("30/model.safetensors is damaged")
            && again.log().contains("from checkpoint 23"),
        "{}",
        again.log()
    );
    assert!(scratch.json("checkpoints show run@30")["evaluation"].is_object());
}

#[test]
fn matches_that_no_evaluator_played_are_played_after_a_restart() {
    let scratch = Scratch::new();
    let mut learner = scratch
        .start("learner --config small.toml --run run --steps 30 --set evaluation.wait_seconds=0");
    let mut actor =
        scratch.start(&format!("actor --engines 1 --learner {}", scratch.endpoints("run").0));
    let summary = learner.json();
    assert!(
        summary["match"].is_null() && summary["best"].is_null() && actor.json()["finished"] == true
    );
    scratch.refuses("checkpoints pull run@best --out model", "no checkpoint has been evaluated");
    let again = scratch.json("train --run run --set evaluation.wait_seconds=60");
    assert_eq!((&again["steps"], &again["match"]["games"]), (&30.into(), &8.into()));
    assert!(scratch.json("checkpoints show run@23")["evaluation"].is_object());
}

#[test]
fn two_learners_cannot_share_a_run() {
    let scratch = Scratch::new();
    let _first = scratch.start("learner --config small.toml --run run");
    let before = scratch.endpoints("run");
    scratch.start("learner --config small.toml --run run").fails(1, "another learner is using run");
    assert_eq!(scratch.endpoints("run"), before);
}

#[test]
fn a_run_from_init_takes_its_size_and_refuses_another_start() {
    let scratch = Scratch::trained();
    let line = "train --run next --init run@latest --set evaluation.final_games=2 --set evaluation.games=2 --set evaluation.promotion_games=2";
    scratch
        .refuses(&format!("{line} --set model.width=64"), "model.width is 64, but --init decides");
    scratch.json(&format!("{line} --steps 1"));
    scratch.json(&format!("{} --steps 2", line.replace("run@", "./run@")));
    let (origin, reference) = (
        scratch.json("checkpoints show run@latest"),
        scratch.json("checkpoints show next@reference"),
    );
    assert_eq!(
        (&reference["manifest"]["parent"], &reference["parameters"]),
        (&origin["sha256"], &origin["parameters"])
    );
    scratch
        .refuses("train --run next --set model.layers=3", "model.layers is 3, but --init decides");
    scratch.refuses("train --run next --init run@reference", "has already begun");
    scratch.refuses("train --run run --set model.width=32", "another size");
}

#[test]
#[ignore = "mounts a small file system, which needs root"]
fn a_full_disk_is_a_clear_error_that_loses_nothing() {
    let scratch = Scratch::new();
    scratch.write("disk/.keep", "");
    let script = "mount -t tmpfs -o size=600k none disk && \"$0\" train --config small.toml --run disk/run --steps 100000 \
                  --set checkpoint.keep=1000; status=$?; cp -r disk/run run; exit $status";
    scratch
        .spawn(scratch.program("unshare", "--mount sh -c").args([script, OUTPLY]))
        .fails(1, "the disk is full");
    let last = *steps(&scratch).last().unwrap();
    let mut again = scratch.start(&format!("train --run run --steps {}", last + 2));
    again.json();
    assert!(
        again.log().contains(&format!("from checkpoint {last}"))
            && !again.log().contains("damaged"),
        "{}",
        again.log()
    );
}

#[test]
fn a_run_of_format_1_lists_plays_and_resumes() {
    let scratch = Scratch::new();
    scratch.text(
        scratch.program("cp", "-r").arg(project("cli/tests/fixtures/run-format-1")).arg("run"),
    );
    assert_eq!(steps(&scratch), [2, 4]);
    assert_eq!(scratch.json("checkpoints show run@4")["evaluation"]["games"], 2);
    assert_eq!(scratch.json("eval match --a run@4 --b run@reference --games 2")["games"], 2);
    assert_eq!(scratch.json("train --run run --steps 6")["steps"], 6);
    assert_eq!(updates(&scratch, 6), 4);

    let manifest = "run/checkpoints/6/manifest.json";
    scratch.write(manifest, scratch.read(manifest).replacen("\"format\": 1", "\"format\": 2", 1));
    scratch.refuses("checkpoints list run", "upgrade outply");
}

#[test]
fn a_run_that_has_lost_its_settings_takes_them_from_its_newest_checkpoint() {
    let scratch = Scratch::new();
    scratch.json("train --config small.toml --run run --steps 20 --seed 7 --set grpo.beta=0.125");
    let (settings, identity) = (scratch.read("run/config.toml"), scratch.read("run/run.json"));
    scratch.write("run/config.toml", "");
    scratch.refuses("train --run run", "If you remove that file");
    fs::remove_file(scratch.path("run/config.toml")).unwrap();
    assert_eq!(steps(&scratch).last(), Some(&20));
    let mut train = scratch.start("train --run run");
    assert_eq!(train.json()["steps"], 20);
    assert!(train.log().contains("config.toml is missing"), "{}", train.log());
    assert_eq!(
        (scratch.read("run/config.toml"), scratch.read("run/run.json")),
        (settings, identity)
    );
}

#[test]
fn the_first_releases_manifest_gives_the_same_settings_as_its_file() {
    let scratch = Scratch::new();
    scratch.text(
        scratch.program("cp", "-r").arg(project("cli/tests/fixtures/run-format-1")).arg("run"),
    );
    let whole = scratch.json("train --run run --dry-run");
    fs::remove_file(scratch.path("run/config.toml")).unwrap();
    assert_eq!(scratch.json("train --run run --dry-run"), whole);
}
