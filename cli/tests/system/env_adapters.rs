//! The real Gymnasium and the real verifiers, on the Python adapters.

use std::path::Path;

use serde_json::Value;

use crate::env_endpoint::Mock;
use crate::rig::*;

#[test]
fn gymnasiums_checks_pass() {
    let scratch = Scratch::new();
    assert_eq!(scratch.text(&mut scratch.python("check_gym.py", "")), "passed\n");
}

#[test]
fn the_two_python_packages_have_the_same_tls_module() {
    let read = |package: &str| std::fs::read_to_string(project(package).join("_tls.py")).unwrap();
    assert_eq!(read("python/outply"), read("environments/outply_chess/outply_chess"));
}

#[test]
#[ignore = "needs verifiers and uv, which fetches packages"]
fn vf_eval_runs_the_built_package_and_records_the_same_rewards() {
    let mock = Mock::new();
    let (scratch, python) = (&mock.scratch, std::env::var("OUTPLY_TEST_PYTHON").unwrap());
    let tool = |name: &str, line: &str| {
        scratch.program(Path::new(&python).with_file_name(name).to_str().unwrap(), line)
    };
    scratch.text(
        tool("uv", "build --wheel --out-dir dist --python")
            .arg(&python)
            .arg(project("environments/outply_chess")),
    );
    scratch.text(
        tool(
            "uv",
            "pip install --no-deps --target site dist/outply_chess-0.1.0-py3-none-any.whl --python",
        )
        .arg(&python),
    );
    for model in ["steady", "cut"] {
        let line = format!(
            "outply-chess --no-push --no-rich --model {model} --client.base-url {} --client.api-key-var KEY --output-dir vf \
             --run.dir {model} --env.taskset.count 2 --env.taskset.settings '{{\"max_agent_moves\": 3, \"grader_depth\": 4}}'",
            mock.url
        );
        scratch.text(
            tool("vf-eval", &line)
                .env("PYTHONPATH", scratch.path("site"))
                .env("OUTPLY", OUTPLY)
                .env("KEY", "none"),
        );
        scratch.json(&mock.line(model, "--episodes 2"));
        let theirs = scratch.lines(&format!("vf/{model}/traces.jsonl"));
        assert_eq!(theirs.len(), 2);
        for ours in scratch.lines(&format!("{model}/traces.jsonl")) {
            let is_same = |episode: &&Value| episode["task"]["data"]["name"] == ours["task"]["id"];
            let trace = &theirs.iter().find(is_same).unwrap()["traces"][0];
            for term in ["outcome", "move_quality", "illegal_move_penalty"] {
                assert!(
                    (number(&trace["rewards"][term]["score"]) - number(&ours[term])).abs() < 1e-4,
                    "{term}: {trace}"
                );
            }
            assert_eq!(number(&trace["metrics"]["illegal_moves"]), number(&ours["illegal_moves"]));
        }
    }
}
