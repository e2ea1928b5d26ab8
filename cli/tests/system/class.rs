//! Training and playing a user's PyTorch class.

use rustix::process::Signal;
use serde_json::json;

use crate::rig::*;

const TRAIN: &str = "train --config small.toml --run run";

#[test]
fn a_class_learns_and_plays_and_is_run_only_where_it_is_named() {
    let scratch = Scratch::with_classes();
    let trained = scratch.json(&format!(
        "{TRAIN} --model net.py:Net --steps 160 --set model.arguments.width=24 --set checkpoint.every_steps=999 \
         --set warm_start.positions_per_step=32 --set warm_start.learning_rate=0.02"
    ));
    assert_eq!((&trained["reference"], &trained["latest_match"]["games"]), (&json!(40), &json!(8)));

    std::fs::remove_file(scratch.path("was-run")).unwrap();
    let card = scratch.json("checkpoints show run@latest");
    let source = outply_run::store::sha256(scratch.read("net.py").as_bytes());
    assert_eq!(card["manifest"]["settings"]["inputs"]["model.class"], source);
    assert_eq!(card["class"]["arguments"], json!({ "width": 24 }));
    // Two tables, a batch norm and the head.
    assert_eq!(card["parameters"], (13 + 64 + 2 + 1) * 24 + 1);
    scratch.json("checkpoints pull run@latest --out model");
    for line in
        ["uci model", "eval match --a model --b random --games 2", "train --run next --init model"]
    {
        scratch.refuses(line, "never runs code by itself; give --model FILE.py:");
    }
    assert!(!scratch.path("was-run").exists() && !scratch.path("next").exists());

    let played = scratch.json("eval match --a model --b random --games 4 --model net.py:Net");
    assert_eq!(played["games"], 4);

    for (flag, status) in [("", 400), ("--model net.py:Net", 200)] {
        let page = scratch.start(&format!("dashboard run {flag}"));
        let (found, body) =
            scratch.curl(&format!("{}/api/runs/0/checkpoints/160/moves", page.url()));
        assert_eq!(found, status, "{body}");
    }

    scratch.write("net.py", scratch.read("net.py") + "# Another source.\n");
    scratch.script(
        "gui",
        &format!("printf 'position startpos moves e2e4 g8f6 d1h5\\ngo\\n' | {OUTPLY} uci model --model net.py:Net"),
    );
    let mut engine = scratch.spawn(&mut scratch.program("./gui", ""));
    let said = engine.output();
    assert!(engine.log().contains("is not the source that this checkpoint was trained with"));
    assert!(
        said.lines().all(|line| line.starts_with("info ") || line.starts_with("bestmove ")),
        "{said}"
    );
    assert!(said.ends_with("bestmove f6h5\n"), "it has learnt to take a queen: {said}");
    let script = "import chess, outply; net = outply.load('model', 'net.py:Net'); outply.save(net, 'copy'); \
                  board = chess.Board(); [board.push_san(move) for move in ['e4', 'Nf6', 'Qh5']]; \
                  logits = outply.load('copy', type(net))(outply.Batch.of([board])); \
                  print('bestmove', list(board.legal_moves)[logits.argmax()])";
    let printed = scratch.text(scratch.program("./python", "-c").arg(script));
    assert_eq!(printed.lines().last(), said.lines().last());
}

#[test]
fn a_class_is_shown_the_position_that_its_whole_history_leads_to() {
    let scratch = Scratch::with_classes();
    let flags = "--config small.toml --model net.py:Witness --set play.endings=0";
    let longest = || {
        let longest = scratch.spawn(&mut scratch.python("check_seen.py", "")).json();
        scratch.text(&mut scratch.program("find", ". -name 'seen-*' -delete"));
        longest
    };
    // These count the plies before the last capture or pawn move, which the built-in designs are not sent.
    scratch.json(&format!(
        "train --run run --steps 60 {flags} --set checkpoint.every_steps=999 --set evaluation.keep_games=true \
         --set warm_start.reuse=3 --set play.games=16"
    ));
    let seen = longest();
    assert!(number(&seen["training"]) > 8.0 && number(&seen["play"]) > 8.0, "{seen}");

    let games =
        scratch.text(&mut scratch.program("find", "run/games -name '*.pgn'")).replace('\n', " ");
    scratch.json("pairs --out pairs.jsonl --count 200");
    for method in
        [&format!("pretrain --games {games}"), "dpo --pairs pairs.jsonl --init run@latest"]
    {
        scratch.json(&format!("{method} --steps 12 {flags}"));
        assert!(number(&longest()["training"]) > 2.0, "{method}");
    }
}

#[test]
fn a_classs_own_optimiser_follows_the_schedule_and_resumes_after_a_kill() {
    let scratch = Scratch::with_classes();
    let flags = "--set warm_start.fraction=0 --set grpo.learning_rate=0.001 --set evaluation.wait_seconds=0";
    let killed =
        scratch.start(&format!("{TRAIN} --model net.py:OwnOptimizer --steps 100000 {flags}"));
    scratch.await_step("run", 12);
    let learner =
        outply_run::store::Run::open(&scratch.path("run")).unwrap().endpoints().unwrap().pid;
    let (python, _) = children(learner).remove(0);
    [killed.id(), learner].into_iter().for_each(|pid| signal(pid, Signal::KILL));
    eventually("Python to exit with its learner", || (!is_running(python)).then_some(()));
    drop(killed);
    eventually("the lock", || outply_run::store::Writer::lock(&scratch.path("run")).ok());

    let saved = scratch.json("checkpoints show run@latest")["step"].as_u64().unwrap();
    assert!(saved >= 10);
    scratch.write("steps.jsonl", "");
    scratch.json(&format!("train --run run --steps {}", 4 * saved));
    let steps = scratch.lines("steps.jsonl");
    assert_eq!(steps.len() as u64, 3 * saved);
    // A quarter of the way through, the rate is at its peak, which the class has made ten times ours.
    assert_eq!(steps[0], json!([saved + 1, saved as f64 + 1.0, 0.01]));
    assert!(number(&steps[steps.len() - 1][2]) < 0.001);
}

#[test]
fn a_signal_to_every_process_saves_the_last_step() {
    let scratch = Scratch::with_classes();
    let mut run = scratch.start(&format!(
        "{TRAIN} --model net.py:Net --steps 100000 --set checkpoint.every_steps=99999"
    ));
    scratch.await_step("run", 3);
    run.signal_group(Signal::TERM);
    let steps = run.json()["steps"].clone();
    assert_eq!(scratch.json("checkpoints show run@latest")["step"], steps);
}

#[test]
fn a_sweep_varies_a_classs_arguments() {
    let scratch = Scratch::with_classes();
    let report = scratch.json(
        "sweep --config small.toml --run sweep --model net.py:Net --vary model.arguments.width=4,8 --seeds 1 --steps 8",
    );
    for (arm, width) in items(&report["arms"]).iter().zip([4, 8]) {
        assert_eq!(arm["matches"][0]["games"], 8);
        let card =
            scratch.json(&format!("checkpoints show {}@latest", arm["runs"][0].as_str().unwrap()));
        assert_eq!(card["parameters"], 80 * width + 1);
    }
}

#[test]
fn the_residual_example_trains() {
    let (scratch, example) = (Scratch::with_classes(), project("examples/resnet.py"));
    assert!(std::fs::read_to_string(&example).unwrap().lines().count() < 60);
    scratch.json(&format!(
        "pretrain --run run --model '{}:ResNet' --steps 80 --set warm_start.positions_per_step=32",
        example.display()
    ));
    // Each row has the means of the steps since the row before.
    let (mut lead, mut before) = (0.0, 0.0);
    for row in scratch.lines("run/metrics.jsonl").iter().filter(|row| row["chance"].is_number()) {
        let steps = number(&row["step"]) - std::mem::replace(&mut before, number(&row["step"]));
        lead += (number(&row["engine_agreement"]) - number(&row["chance"])) * steps / 80.0;
    }
    assert!(lead > 0.04, "it plays the engine's move more often than chance by {lead}");
}

#[test]
#[ignore = "needs peft"]
fn the_decoders_adapters_are_trained_alone_and_pulled_alone_or_merged() {
    let (scratch, class) = (Scratch::with_classes(), project("examples/decoder.py:Decoder"));
    let flags =
        format!("--config small.toml --model '{}' --set play.legal_mask=false", class.display());
    scratch.json("book generate --out games.pgn --count 400");
    let base = scratch.json(&format!(
        "pretrain --run first --games games.pgn --steps 40 {flags} --set model.arguments.width=16 \
         --set imitation.learning_rate=0.03"
    ));
    assert!(number(&base["held_out"]["all"]["chance"]) < 1e-3, "{base}");
    scratch.json(&format!(
        "train --run run --init first@latest --steps 8 {flags} --set model.arguments.rank=2"
    ));
    let legal =
        scratch.lines("run/metrics.jsonl").iter().find_map(|row| row["legal_share"].as_f64());
    assert!(legal.is_some_and(|share| 0.05 < share && share < 1.0), "{legal:?}");

    let model = format!("--model '{}'", class.display());
    scratch.json("checkpoints pull run@reference --out reference");
    scratch.json("checkpoints pull first@latest --out base");
    scratch.json("checkpoints pull run@latest --out whole");
    for form in ["merged", "adapter"] {
        scratch.json(&format!("checkpoints pull run@latest --out {form} --{form} {model}"));
    }
    scratch.text(scratch.python("check_adapters.py", "").arg(&class));
    let played = scratch.json(&format!("eval match --a reference --b base --games 4 {model}"));
    assert_eq!(played["score"], 0.5, "the reference is the base");
    scratch.refuses(
        &format!("checkpoints pull base --out none --adapter {model}"),
        "no LoRA adapters",
    );
}

#[test]
#[ignore = "needs peft"]
fn adapters_leave_a_batch_norm_alone_and_are_not_pulled_without_what_else_was_trained() {
    let (scratch, flags) =
        (Scratch::with_classes(), "--config small.toml --model net.py:Adapted --steps 4");
    scratch.json(&format!("pretrain --run base {flags}"));
    scratch.json(&format!(
        "train --run run --init base@latest {flags} --set model.arguments.rank=1 --set model.arguments.bias=lora_only"
    ));
    scratch.refuses(
        "checkpoints pull run@latest --out alone --adapter --model net.py:Adapted",
        "bias is trained as well",
    );
    let script = "from glob import glob; from safetensors.torch import load_file; \
                  first, last = (load_file(max(glob(run + '/checkpoints/*/model*'))) for run in ['base', 'run']); \
                  print([name for name in first if not first[name].equal(last[name])])";
    assert_eq!(scratch.text(scratch.program("./python", "-c").arg(script)), "['head.bias']\n");
}

#[test]
fn a_stored_run_of_a_class_resumes_with_its_weights_and_its_optimiser() {
    let scratch = Scratch::with_classes();
    let stored = project("cli/tests/fixtures/class-format-4");
    scratch.text(scratch.program("cp", "-r").arg(stored).arg("run"));
    let mut resumed = scratch.start("train --run run --steps 3");
    assert_eq!(resumed.json()["steps"], 3);
    assert!(!resumed.log().contains("is not the source"), "{}", resumed.log());
    // AdamW counts its steps, and moves a weight by no more than about its rate in each.
    let script = "from safetensors.torch import load_file as load; \
                  [a, b] = [load(f'run/checkpoints/{step}/model.safetensors')['worth'] for step in (2, 3)]; \
                  steps = [it for it in load('run/checkpoints/3/optimizer.safetensors').values() if not it.dim()]; \
                  print(steps, bool(0 < (a - b).abs().max() < a.abs().max()))";
    assert_eq!(scratch.text(scratch.program("./python", "-c").arg(script)), "[tensor(3.)] True\n");
}
