//! `outply-worker`, the program without libtorch.

use std::io::Write;
use std::process::Stdio;

use crate::rig::*;

const SPARSE: &str =
    "--set evaluation.games=4 --set evaluation.promotion_games=4 --set evaluation.final_games=8";

/// A copy of the program, alone in its folder and with no environment.
fn start(scratch: &Scratch, line: &str) -> Process {
    let program = scratch.path("empty/outply-worker");
    if !program.exists() {
        scratch.text(scratch.program("install", "-D").args([&light_worker(), &program]));
    }
    let mut command = scratch.program(program.to_str().unwrap(), &format!("{line} --json"));
    scratch.spawn(command.env_clear().current_dir(scratch.path("empty")))
}

#[test]
fn it_is_small_and_links_only_the_systems_c_libraries() {
    assert!(light_worker().metadata().unwrap().len() < 30_000_000);
    let scratch = Scratch::new();
    let libraries = scratch.text(scratch.program("ldd", "").arg(light_worker()));
    let allowed =
        ["linux-vdso", "libgcc_s", "libm.", "libc.", "ld-linux", "libdl", "libpthread", "librt"];
    assert!(
        libraries.lines().all(|line| allowed.iter().any(|name| line.contains(name))),
        "{libraries}"
    );
}

#[test]
fn it_serves_a_whole_run_from_an_empty_folder_and_plays_as_outply_does() {
    let scratch = Scratch::new();
    let mut learner = scratch.start(&format!("learner --run run --steps 40 {SPARSE}"));
    let (url, engine) = (scratch.endpoints("run").0, outply_uci::find_stockfish(None).unwrap());
    let mut workers = ["actor", "evaluator"].map(|role| {
        start(&scratch, &format!("{role} --learner {url} --engine {}", engine.display()))
    });
    let summary = learner.json();
    assert!(summary["match"]["games"] == 8 && summary["rejected_groups"] == 0, "{summary}");
    assert!(workers.iter_mut().all(|worker| worker.json()["finished"] == true));

    let answers = [OUTPLY.into(), light_worker()].map(|program| {
        let mut engine = scratch.program(program.to_str().unwrap(), "uci run@latest");
        let mut engine = engine.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = ["", "e2e4", "d2d4 d7d5", "g1f3 g8f6 c2c4"]
            .map(|moves| format!("position startpos moves {moves}\ngo nodes 1\n"));
        engine.stdin.take().unwrap().write_all(lines.concat().as_bytes()).unwrap();
        let printed = String::from_utf8(engine.wait_with_output().unwrap().stdout).unwrap();
        printed
            .lines()
            .filter(|line| line.starts_with("bestmove"))
            .map(String::from)
            .collect::<Vec<_>>()
    });
    assert!(answers[0].len() == 4 && answers[0] == answers[1], "{answers:?}");
}

#[test]
fn given_a_transformer_to_run_itself_or_a_gpu_it_names_the_other_binary() {
    let scratch = Scratch::new();
    let _learner =
        scratch.start("learner --config small.toml --run run --set play.inference=local");
    let url = scratch.endpoints("run").0;
    for role in ["actor --engines 1", "evaluator"] {
        start(&scratch, &format!("{role} --learner {url}")).fails(1, "the `outply` binary");
        start(&scratch, &format!("{role} --learner {url} --device cuda"))
            .fails(2, "the `outply` binary");
    }
    let model = project("cli/tests/fixtures/policy-format-2.safetensors");
    start(&scratch, &format!("uci {}", model.display())).fails(2, "the `outply` binary");
}

#[test]
fn slurms_workers_use_it_unless_they_need_libtorch() {
    for (flags, count) in [
        ("", 2),
        ("--config small.toml", 0),
        ("--set model.design=graph --set model.size=medium", 2),
        ("--config small.toml --set play.inference=learner", 2),
    ] {
        let plan = Scratch::new().json(&format!("cluster up --scheduler slurm --dry-run {flags}"));
        assert_eq!(plan.to_string().matches(light_worker().to_str().unwrap()).count(), count);
    }
}
