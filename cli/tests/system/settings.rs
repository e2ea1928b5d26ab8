//! Flags, files and `--set`.

use crate::rig::*;

#[test]
fn flags_beat_set_which_beats_the_file_and_a_dry_run_changes_nothing() {
    let place = Place::new();
    place.write("sub/mine.toml", "\u{feff}seed = 1\r\nsteps = 9\r\n[grpo]\r\nbeta = 0.5\r\nmax_lag = 3\r\n[play]\r\npositions = 'a.pgn'\r\n[cluster]\r\nactors = 2\r\n");
    let line = "train --dry-run --run run --config sub/mine.toml --set seed=2 --set grpo.beta=1 --set model.size=small --seed 3 --minutes 0.5";
    let config = &place.json(line)["config"];
    assert_eq!(
        (&config["seed"], &config["grpo"]["beta"], &config["grpo"]["max_lag"]),
        (&3.into(), &1.0.into(), &3.into())
    );
    assert!(
        config["minutes"] == 0.5 && config["steps"].is_null() && config["model"]["size"] == "small"
    );
    assert_eq!(config["play"]["positions"], place.path("sub/a.pgn").to_str().unwrap());
    assert!(!place.path("run").exists());

    place.write("printed.toml", place.text(&mut place.command(line)));
    assert_eq!(&place.json("train --dry-run --config printed.toml")["config"], config);
}

#[test]
fn a_bad_setting_is_named_with_its_place() {
    let place = Place::new();
    place.write("typo.toml", "[grpo]\nbeta = 0.1\nbtea = 0.2\n");
    place.write("elsewhere/config.toml", "seed = 1\n");
    for (flags, cause) in [
        ("--config typo.toml", "typo.toml: TOML parse error at line 3"),
        ("--config typo.toml", "unknown field `btea`"),
        ("--config missing.toml", "missing.toml"),
        ("--set grpo.btea=1", "--set grpo.btea=1: unknown field `btea`"),
        ("--set grpo.beta", "write KEY=VALUE"),
        ("--set grpo.beta=nan", "grpo.beta is NaN"),
        ("--set grpo.group_size=257", "from 2 to 256"),
        ("--set evaluation.games=7", "it must be even"),
        ("--set model.heads=5", "must divide"),
        ("--minutes -1", "minutes is -1"),
        ("--run elsewhere", "outply did not write it"),
    ] {
        place.refuses(&format!("train --dry-run {flags}"), cause);
    }
}

#[test]
fn the_manual_gives_every_setting_with_its_default() {
    let config = &Place::new().json("train --dry-run")["config"];
    let manual = std::fs::read_to_string(project("docs/configuration.md")).unwrap();
    for (table, keys) in config
        .as_object()
        .unwrap()
        .iter()
        .filter_map(|(name, value)| Some((name, value.as_object()?)))
    {
        for (key, default) in keys {
            let start = format!("| `{table}.{key}` | ");
            let row = manual
                .lines()
                .find_map(|line| line.strip_prefix(&start))
                .unwrap_or_else(|| panic!("{table}.{key} is missing"));
            let stated = row.split(" |").next().unwrap();
            if let Some(default) = default.as_f64() {
                assert_eq!(stated.parse(), Ok(default), "{table}.{key}");
            }
        }
    }
}

#[test]
fn the_shipped_configurations_are_valid() {
    let config =
        |flags: &str| Place::new().json(&format!("train --dry-run {flags}"))["config"].take();
    assert_eq!(config("--config laptop"), config(""));
    assert_eq!(config("--config hour")["minutes"], 60.0);
    for file in std::fs::read_dir(project("configs")).unwrap() {
        let line = format!(
            "cluster up --scheduler slurm --dry-run --config {}",
            file.unwrap().path().display()
        );
        assert_eq!(items(&Place::new().json(&line)["plan"]).len(), 4);
    }
}

#[test]
fn a_setting_that_would_have_no_effect_is_refused() {
    let place = Place::new();
    place.write("rloo.toml", "[grpo]\nobjective = 'rloo'\nclip = 0.3\n");
    for (flags, key) in [
        ("--config rloo.toml", "grpo.clip"),
        ("--set grpo.objective=rloo --set grpo.scale=std", "grpo.scale"),
        ("--set grpo.objective=rloo --set grpo.kl=exact", "grpo.kl"),
        ("--set grpo.objective=rloo --set grpo.ranking=1", "grpo.ranking"),
        ("--set dpo.beta=0.5", "dpo.beta"),
        ("--set optimizer.muon=1", "optimizer.muon"),
        ("--config minute --set scoring.late_depth=5", "scoring.late_depth"),
        ("--set warm_start.fraction=0 --set warm_start.depth=4", "warm_start.depth"),
    ] {
        place.refuses(&format!("train --dry-run {flags}"), &format!("{key} would have no effect"));
    }
    let rloo = "train --dry-run --config plain --set grpo.objective=rloo";
    place.write("printed.toml", place.text(&mut place.command(rloo)));
    place.json("train --dry-run --config printed.toml");
    place.refuses(
        "sweep --run grid --dry-run --vary play.legal_mask=true,false",
        "the design attention",
    );
}

#[test]
fn a_resumed_run_and_a_new_one_resolve_the_same_settings_alike() {
    let place = Place::new();
    let first = "--steps 2 --set warm_start.fraction=0 --set grpo.beta=0.5 --set grpo.groups_per_step=16 \
                 --set evaluation.games=2 --set evaluation.promotion_games=2 --set evaluation.final_games=2";
    place.json(&format!("train --run run {first}"));
    place.write("reward.py", "");
    let config = |flags: &str| place.json(&format!("train --dry-run {flags}"))["config"].take();
    let command = "--set 'reward.command=python3 reward.py -q'";
    for flags in [
        command,
        "--set scoring.depth=5",
        "--set grpo.max_lag=8",
        "--set scoring.reward_model=x",
        "",
    ] {
        assert_eq!(
            config(&format!("--run run {flags}")),
            config(&format!("{first} {flags}")),
            "{flags}"
        );
    }
    let resumed = config(&format!("--run run {command}"));
    assert!(resumed["grpo"]["ranking"] == 0.0 && resumed["grpo"]["shaping"] == false, "{resumed}");
    assert_eq!(
        resumed["reward"]["command"],
        format!("python3 {} -q", place.path("reward.py").display())
    );
}
