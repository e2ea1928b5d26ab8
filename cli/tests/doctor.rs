//! `outply doctor`, on this machine as it is and with one thing broken at a time.

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// `doctor` in an empty directory, with no GPU in sight.
fn doctor(directory: &TempDir) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_outply"));
    command.arg("doctor").current_dir(directory).env("CUDA_VISIBLE_DEVICES", "");
    command
}

fn report(command: &mut Command) -> (Option<i32>, Value) {
    let output = command.arg("--json").output().unwrap();
    let report = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    (output.status.code(), report)
}

/// Asserts that only the check `name` fails, for a stated cause and with a remedy.
fn fails(command: &mut Command, status: i32, name: &str, cause: &str) {
    let (code, report) = report(command);
    assert_eq!((code, &report["ok"]), (Some(status), &false.into()), "{report}");
    let checks = report["checks"].as_array().unwrap();
    let failed: Vec<_> = checks.iter().filter(|check| check["ok"] == false).collect();
    assert_eq!((checks.len(), failed.len()), (4, 1), "{report}");
    assert_eq!(failed[0]["name"], name);
    assert!(failed[0]["detail"].as_str().unwrap().contains(cause), "{report}");
    assert!(failed[0]["remedy"].is_string(), "{report}");
}

#[test]
fn a_set_up_machine_passes_every_check_and_no_file_is_left() {
    let directory = TempDir::new().unwrap();
    let (code, report) = report(doctor(&directory).env_remove("LD_LIBRARY_PATH"));
    assert_eq!((code, &report["ok"]), (Some(0), &true.into()), "{report}");
    let checks = report["checks"].as_array().unwrap();
    let expected =
        [("engine", "Stockfish"), ("libtorch", "2.1"), ("device", "cpu"), ("disk", "GB free")];
    assert_eq!(checks.len(), expected.len());
    for (check, (name, detail)) in checks.iter().zip(expected) {
        assert_eq!((&check["name"], &check["remedy"]), (&name.into(), &Value::Null));
        assert!(check["detail"].as_str().unwrap().contains(detail), "{check}");
    }
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 0);
}

#[test]
fn a_missing_engine_or_another_program_fails_the_engine_check() {
    let directory = TempDir::new().unwrap();
    fails(doctor(&directory).args(["--engine", "./absent"]), 2, "engine", "absent");
    fails(doctor(&directory).args(["--engine", "true"]), 2, "engine", "UCI engine");
}

#[test]
fn cuda_without_a_gpu_is_a_failure_and_not_a_cpu_run() {
    let directory = TempDir::new().unwrap();
    fails(doctor(&directory).args(["--device", "cuda"]), 2, "device", "CUDA is not available");
}

#[test]
fn a_run_directory_that_cannot_be_made_fails_the_disk_check() {
    let directory = TempDir::new().unwrap();
    fs::write(directory.path().join("runs"), "a file").unwrap();
    fails(&mut doctor(&directory), 1, "disk", "cannot write to");
    let text = String::from_utf8(doctor(&directory).output().unwrap().stdout).unwrap();
    assert!(text.contains("FAIL  disk") && text.contains("--run"), "{text}");
}
