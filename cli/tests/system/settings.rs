//! Flags, files and `--set`.

use crate::rig::*;

#[test]
fn flags_beat_set_which_beats_the_file_and_a_dry_run_changes_nothing() {
    let scratch = Scratch::new();
    scratch.write("sub/mine.toml", "\u{feff}seed = 1\r\nsteps = 9\r\n[grpo]\r\nbeta = 0.5\r\nmax_lag = 3\r\n[play]\r\npositions = 'a.pgn'\r\n[cluster]\r\nactors = 2\r\n");
    let line = "train --dry-run --run run --config sub/mine.toml --set seed=2 --set grpo.beta=1 --set model.design=graph --set model.size=small --seed 3 --minutes 0.5";
    let config = &scratch.json(line)["config"];
    assert_eq!(
        (&config["seed"], &config["grpo"]["beta"], &config["grpo"]["max_lag"]),
        (&3.into(), &1.0.into(), &3.into())
    );
    assert!(
        config["minutes"] == 0.5 && config["steps"].is_null() && config["model"]["size"] == "small"
    );
    assert_eq!(config["play"]["positions"], scratch.path("sub/a.pgn").to_str().unwrap());
    assert!(!scratch.path("run").exists());

    scratch.write("printed.toml", scratch.text(&mut scratch.command(line)));
    assert_eq!(&scratch.json("train --dry-run --config printed.toml")["config"], config);
}

#[test]
fn a_bad_setting_is_named_with_its_place() {
    let scratch = Scratch::new();
    scratch.write("typo.toml", "[grpo]\nbeta = 0.1\nbtea = 0.2\n");
    scratch.write("elsewhere/config.toml", "seed = 1\n");
    for (flags, cause) in [
        ("--config typo.toml", "typo.toml: TOML parse error at line 3"),
        ("--config typo.toml", "unknown field `btea`"),
        ("--config missing.toml", "missing.toml"),
        ("--set grpo.btea=1", "--set grpo.btea=1: unknown field `btea`"),
        ("--set grpo.beta", "write KEY=VALUE"),
        ("--set grpo.beta=nan", "grpo.beta is NaN"),
        ("--set grpo.group_size=257", "from 2 to 256"),
        ("--set evaluation.games=7", "it must be even"),
        ("--set model.design=graph --set model.heads=5", "must divide"),
        ("--config laptop", "leave --config out"),
        ("--set model.size=tiny", "--set model.design=graph"),
        ("--set model.size=small", "--set model.design=graph"),
        ("--set play.legal_mask=false", "--set model.design=attention"),
        ("--minutes -1", "minutes is -1"),
        ("--run elsewhere", "outply did not write it"),
    ] {
        scratch.refuses(&format!("train --dry-run {flags}"), cause);
    }
    scratch.refuses("dpo --pairs pairs.jsonl", "DPO needs a trained reference");
}

#[test]
fn the_shipped_configurations_are_valid() {
    let config =
        |flags: &str| Scratch::new().json(&format!("train --dry-run {flags}"))["config"].take();
    assert_eq!(config("--config hour")["minutes"], 60.0);
    let files = project("configs").read_dir().unwrap().map(|item| item.unwrap().path());
    for file in files.filter(|path| path.is_file()) {
        let line = format!("cluster up --scheduler slurm --dry-run --config {}", file.display());
        assert_eq!(items(&Scratch::new().json(&line)["plan"]).len(), 4);
    }
}

#[test]
fn a_setting_that_would_have_no_effect_is_refused() {
    let scratch = Scratch::new();
    scratch.write("rloo.toml", "[grpo]\nobjective = 'rloo'\nscale = 'std'\n");
    for (flags, key) in [
        ("--config rloo.toml", "grpo.scale"),
        ("--set reward.source=outcome --set reward.mate=1", "reward.mate"),
        ("--set grpo.objective=rloo --set grpo.scale=std", "grpo.scale"),
        ("--set grpo.objective=rloo --set grpo.kl=exact", "grpo.kl"),
        ("--set grpo.objective=rloo --set grpo.ranking=1", "grpo.ranking"),
        ("--set dpo.beta=0.5", "dpo.beta"),
        ("--set model.version=1 --set grpo.value=3", "grpo.value"),
        ("--set scoring.depth=4 --set scoring.late_depth=2", "scoring.late_depth"),
        ("--set optimizer.muon=1", "optimizer.muon"),
        ("--config minute --set scoring.late_depth=5", "scoring.late_depth"),
        ("--set warm_start.fraction=0 --set warm_start.depth=4", "warm_start.depth"),
    ] {
        scratch
            .refuses(&format!("train --dry-run {flags}"), &format!("{key} would have no effect"));
    }
    let rloo = "train --dry-run --config plain --set grpo.objective=rloo";
    scratch.write("printed.toml", scratch.text(&mut scratch.command(rloo)));
    scratch.json("train --dry-run --config printed.toml");
}

#[test]
fn a_resumed_run_and_a_new_one_resolve_the_same_settings_alike() {
    let scratch = Scratch::new();
    let first = "--steps 2 --set warm_start.fraction=0 --set grpo.beta=0.5 --set grpo.groups_per_step=16 \
                 --set evaluation.games=2 --set evaluation.promotion_games=2 --set evaluation.final_games=2";
    scratch.json(&format!("train --run run {first}"));
    scratch.write("reward.py", "");
    let config = |flags: &str| scratch.json(&format!("train --dry-run {flags}"))["config"].take();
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
    let init = "--config gpu --device cpu --init run@latest --steps 1 --set grpo.groups_per_step=16 \
                --set evaluation.games=2 --set evaluation.promotion_games=2 --set evaluation.final_games=2";
    scratch.json(&format!("train --run next {init}"));
    assert_eq!(
        config(&format!("--run next {init}")),
        config(init),
        "the recipe names another design"
    );
    let resumed = config(&format!("--run run {command}"));
    assert!(resumed["grpo"]["ranking"] == 0.0 && resumed["grpo"]["shaping"] == false, "{resumed}");
    assert_eq!(
        resumed["reward"]["command"],
        format!("python3 {} -q", scratch.path("reward.py").display())
    );
}

#[test]
fn none_unsets_a_setting_for_good_and_a_count_may_have_an_exponent() {
    let scratch = Scratch::new();
    let typed = "--set play.game_temperature=None --set play.positions=none --set grpo.scale=None --set steps=1e5 \
        --set grpo.beta=.01 --set grpo.shaping=False --set model.design=none --set data.scores=none \
        --set evaluation.promotion_sprt=[-.5,5]";
    scratch.write(
        "typed.toml",
        scratch.text(&mut scratch.command(&format!("train --dry-run {typed}"))),
    );
    let again = scratch.text(&mut scratch.command("train --dry-run --config typed.toml"));
    for line in [
        "game_temperature = \"none\"",
        "steps = 100000",
        "beta = 0.01",
        "promotion_sprt = [-0.5, 5.0]",
        "shaping = false",
        "design = \"sparse\"",
    ] {
        assert!(again.lines().any(|it| it == line), "{line} in {again}");
    }
    assert!(!again.contains("\npositions ="), "{again}");
    scratch.write("both.toml", "minutes = 30\nsteps = 99");
    let one =
        scratch.text(&mut scratch.command("train --dry-run --config both.toml --set steps=none"));
    assert!(one.contains("\nminutes = 30.0") && !one.contains("\nsteps"), "{one}");
    for (setting, cause) in [("steps=1.5", "expected u64"), ("grpo.beta=none", "expected f64")] {
        scratch.refuses(&format!("train --dry-run --set {setting}"), cause);
    }

    scratch.write(
        "same.py",
        "import json, sys\nfor line in sys.stdin:\n    \
         print(json.dumps({'rewards': [it['rewards'] for it in json.loads(line)['groups']]}), flush=True)\n",
    );
    let own = "reward.command='python3 same.py'";
    let small = "--run run --set init=none --set evaluation.games=2 --set evaluation.promotion_games=2 --set evaluation.final_games=2";
    for (steps, setting, shaping) in [(4, own, false), (6, "reward.command=none", true)] {
        scratch.json(&format!("train {small} --steps {steps} --set {setting}"));
        let stored = &scratch.json("checkpoints show run@latest")["manifest"]["settings"];
        assert_eq!(stored["grpo"]["shaping"], shaping);
        assert_eq!(stored["reward"]["command"].is_null(), shaping, "{stored}");
    }
    scratch.json("train --run run --steps 7 --set reward.command='python3 same.py'");
    scratch.json("train --run run --steps 8 --set reward.command=none");
    scratch.json("train --dry-run --init run@latest --set model.width=none");
    let log = scratch.read("run/config.toml");
    assert_eq!(log.matches("key = \"reward.command\"").count(), 3, "{log}");
}
