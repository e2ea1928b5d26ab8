//! What a run on a GPU does, as far as a machine without one can show it.

use serde_json::Value;

use crate::rig::*;

fn rehearse(scratch: &Scratch, line: &str) -> Process {
    let mut command = scratch.command(&format!("{line} --device cuda --json"));
    scratch.spawn(command.env("OUTPLY_REHEARSE_GPU", "1"))
}

#[test]
fn every_design_trains_and_resumes_on_a_gpus_paths_and_counts_no_prefetched_batch() {
    for model in
        ["design = 'graph'\nlayers = 3", "design = 'attention'\nlayers = 1", "sparse", "deep"]
    {
        let scratch = Scratch::new();
        let small = scratch.read("small.toml");
        let settings = match model {
            "sparse" | "deep" => {
                format!("[model]\ndesign = '{model}'\n[play]")
                    + small.split_once("[play]").unwrap().1
            }
            _ => small.replace("design = 'graph'\nlayers = 1", model),
        };
        scratch.write("mine.toml", settings);
        for steps in [8, 14] {
            let line = format!("train --config mine.toml --run run --steps {steps}");
            let mut train = rehearse(&scratch, &line);
            let summary = train.json();
            assert!(train.log().contains("rehearsing a GPU"), "{}", train.log());
            let trained = number(&summary["groups"]) - number(&summary["flat_groups"]);
            assert_eq!(
                trained,
                16.0 * (f64::from(steps) - number(&summary["reference"])),
                "{model}"
            );
            assert_eq!(summary["match"]["games"], 8);
        }
    }
}

#[test]
fn doctor_passes_on_a_gpus_paths() {
    let report = rehearse(&Scratch::new(), "doctor").json();
    assert!(
        report["checks"][2]["detail"].as_str().unwrap().contains("bf16, rehearsing"),
        "{report}"
    );
}

#[test]
#[ignore = "needs libtorch with CUDA"]
fn a_driver_that_is_too_old_is_named_by_auto_and_refused_by_cuda() {
    let scratch = Scratch::new();
    scratch.write("old.c", "int cuDriverGetVersion(int *version) { *version = 12040; return 0; }");
    scratch.text(&mut scratch.program("cc", "-shared -fPIC -o libcuda.so.1 old.c"));
    let train = |device: &str| {
        let line = format!("train --config small.toml --run {device} --steps 1 --device {device}");
        scratch.spawn(scratch.command(&line).env("LD_LIBRARY_PATH", scratch.path("")))
    };
    let why = "the NVIDIA driver supports CUDA 12, and libtorch needs CUDA 13; install driver 580";
    let mut automatic = train("auto");
    automatic.output();
    let log = automatic.log();
    assert_eq!(log.matches(&format!("using the CPU and not the GPU: {why}")).count(), 1, "{log}");
    train("cuda").fails(2, why);
}

#[test]
fn reserving_more_gpus_than_the_learner_uses_gets_a_warning() {
    let (scratch, up) = (Scratch::new(), "cluster up --scheduler slurm --dry-run --config cluster");
    for (flags, warns) in [("", false), ("--set cluster.learner_gpus=4", true)] {
        let mut process = scratch.start(&format!("{up} {flags}"));
        process.json();
        assert_eq!(process.log().contains("uses only one GPU"), warns, "{flags}");
    }
}

#[test]
fn a_reserved_gpu_implies_cuda_and_cuda_reserves_one_gpu() {
    let options = "--set 'cluster.slurm.learner_options=[\"--gres=gpu:h100:1\"]'";
    for (flags, device, reservations) in [
        ("--config cluster", "cuda:0", 1),
        ("--device cuda", "cuda:0", 1),
        (options, "cuda:0", 1),
        (&format!("--config cluster {options}"), "cuda:0", 1),
        ("--config cluster --device cpu", "cpu", 0),
        ("", "auto", 0),
    ] {
        let report =
            Scratch::new().json(&format!("cluster up --scheduler slurm --dry-run {flags}"));
        let plan: String = items(&report["plan"]).iter().filter_map(Value::as_str).collect();
        assert!(plan.contains(&format!("device = \"{device}\"")), "{flags}: {plan}");
        assert_eq!(plan.matches("--gres=gpu").count(), reservations, "{flags}");
    }
}
