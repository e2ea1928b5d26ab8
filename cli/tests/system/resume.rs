//! A run survives kills, damage, a full disk and later releases.

use std::fs;

use rustix::process::Signal;

use crate::rig::*;

fn steps(place: &Place) -> Vec<u64> {
    items(&place.json("checkpoints list run")["checkpoints"])
        .iter()
        .map(|each| each["step"].as_u64().unwrap())
        .collect()
}

/// How many updates the optimiser of a checkpoint has made, from its file's header.
fn updates(place: &Place, step: u64) -> u64 {
    let file =
        fs::read(place.path(&format!("run/checkpoints/{step}/optimizer.safetensors"))).unwrap();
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
    let place = Place::new();
    let mut train = place.start("train --config small.toml --run run --steps 1000000 --set warm_start.fraction=0.00001 --set checkpoint.keep=2");
    place.await_step("run", 50);
    train.signal_group(Signal::KILL);
    train.status();
    eventually("the lock to be free", || outply_store::Writer::lock(&place.path("run")).ok());
    let (reference, last) =
        (place.json("checkpoints show run@reference"), *steps(&place).last().unwrap());

    let summary = place.json(&format!("train --run run --steps {}", last + 35));
    let in_grpo = last + 35 - 10;
    assert_eq!(place.json("checkpoints show run@reference")["sha256"], reference["sha256"]);
    assert_eq!(updates(&place, last + 35), in_grpo);
    assert_eq!(number(&summary["groups"]) - number(&summary["flat_groups"]), 16.0 * in_grpo as f64);
    let mut kept = vec![10, summary["best"].as_u64().unwrap(), last + 30, last + 35];
    kept.sort_unstable();
    kept.dedup();
    assert_eq!(steps(&place), kept);
    let rows = place.lines("run/metrics.jsonl");
    assert!(
        rows.is_sorted_by(|a, b| number(&a["step"]) < number(&b["step"])),
        "no step is reported twice"
    );
}

#[test]
fn a_damaged_checkpoint_is_named_and_the_one_before_is_used() {
    let place = Place::trained();
    let path = place.path("run/checkpoints/30/model.safetensors");
    let mut file = fs::read(&path).unwrap();
    *file.last_mut().unwrap() ^= 1;
    fs::write(&path, file).unwrap();
    place.refuses("checkpoints pull run@30 --out model", "30/model.safetensors is damaged");
    let mut again = place.start("train --run run");
    assert_eq!(again.json()["steps"], 30);
    assert!(
        again.log().contains("30/model.safetensors is damaged")
            && again.log().contains("from checkpoint 23"),
        "{}",
        again.log()
    );
    assert!(place.json("checkpoints show run@30")["evaluation"].is_object());
}

#[test]
fn matches_that_no_evaluator_played_are_played_after_a_restart() {
    let place = Place::new();
    let mut learner = place
        .start("learner --config small.toml --run run --steps 30 --set evaluation.wait_seconds=0");
    let mut actor =
        place.start(&format!("actor --engines 1 --learner {}", place.endpoints("run").0));
    let summary = learner.json();
    assert!(
        summary["match"].is_null() && summary["best"].is_null() && actor.json()["finished"] == true
    );
    place.refuses("checkpoints pull run@best --out model", "no checkpoint has been evaluated");
    let again = place.json("train --run run --set evaluation.wait_seconds=60");
    assert_eq!((&again["steps"], &again["match"]["games"]), (&30.into(), &8.into()));
    assert!(place.json("checkpoints show run@23")["evaluation"].is_object());
}

#[test]
fn two_learners_cannot_share_a_run() {
    let place = Place::new();
    let _first = place.start("learner --config small.toml --run run");
    let before = place.endpoints("run");
    place.start("learner --config small.toml --run run").fails(1, "another learner is using run");
    assert_eq!(place.endpoints("run"), before);
}

#[test]
fn a_run_from_init_takes_its_size_and_refuses_another_start() {
    let place = Place::trained();
    let line = "train --run next --init run@latest --set evaluation.final_games=2 --set evaluation.games=2 --set evaluation.promotion_games=2";
    place.refuses(&format!("{line} --set model.width=64"), "model.width is 64, but --init decides");
    place.json(&format!("{line} --steps 1"));
    place.json(&format!("{} --steps 2", line.replace("run@", "./run@")));
    let (origin, reference) =
        (place.json("checkpoints show run@latest"), place.json("checkpoints show next@reference"));
    assert_eq!(
        (&reference["manifest"]["parent"], &reference["parameters"]),
        (&origin["sha256"], &origin["parameters"])
    );
    place.refuses("train --run next --set model.layers=3", "model.layers is 3, but --init decides");
    place.refuses("train --run next --init run@reference", "has already begun");
    place.refuses("train --run run --set model.width=32", "another size");
}

#[test]
#[ignore = "mounts a small file system, which needs root"]
fn a_full_disk_is_a_clear_error_that_loses_nothing() {
    let place = Place::new();
    place.write("disk/.keep", "");
    let script = "mount -t tmpfs -o size=600k none disk && \"$0\" train --config small.toml --run disk/run --steps 100000 \
                  --set checkpoint.keep=1000; status=$?; cp -r disk/run run; exit $status";
    place
        .spawn(place.program("unshare", "--mount sh -c").args([script, OUTPLY]))
        .fails(1, "the disk is full");
    let last = *steps(&place).last().unwrap();
    let mut again = place.start(&format!("train --run run --steps {}", last + 2));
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
    let place = Place::new();
    place
        .text(place.program("cp", "-r").arg(project("cli/tests/fixtures/run-format-1")).arg("run"));
    assert_eq!(steps(&place), [2, 4]);
    assert_eq!(place.json("checkpoints show run@4")["evaluation"]["games"], 2);
    assert_eq!(place.json("eval match --a run@4 --b run@reference --games 2")["games"], 2);
    assert_eq!(place.json("train --run run --steps 6")["steps"], 6);
    assert_eq!(updates(&place, 6), 4);

    let manifest = "run/checkpoints/6/manifest.json";
    place.write(manifest, place.read(manifest).replacen("\"format\": 1", "\"format\": 2", 1));
    place.refuses("checkpoints list run", "upgrade outply");
}

#[test]
fn a_run_that_has_lost_its_settings_takes_them_from_its_newest_checkpoint() {
    let place = Place::new();
    place.json("train --config small.toml --run run --steps 20 --seed 7 --set grpo.beta=0.125");
    let (settings, identity) = (place.read("run/config.toml"), place.read("run/run.json"));
    place.write("run/config.toml", "");
    place.refuses("train --run run", "If you remove that file");
    fs::remove_file(place.path("run/config.toml")).unwrap();
    assert_eq!(steps(&place).last(), Some(&20));
    let mut train = place.start("train --run run");
    assert_eq!(train.json()["steps"], 20);
    assert!(train.log().contains("config.toml is missing"), "{}", train.log());
    assert_eq!((place.read("run/config.toml"), place.read("run/run.json")), (settings, identity));
}

#[test]
fn the_first_releases_manifest_gives_the_same_settings_as_its_file() {
    let place = Place::new();
    place
        .text(place.program("cp", "-r").arg(project("cli/tests/fixtures/run-format-1")).arg("run"));
    let whole = place.json("train --run run --dry-run");
    fs::remove_file(place.path("run/config.toml")).unwrap();
    assert_eq!(place.json("train --run run --dry-run"), whole);
}
