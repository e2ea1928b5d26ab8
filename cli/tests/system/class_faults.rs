//! A user's class that fails, and settings that cannot go with one.

use crate::rig::*;

/// `net.py:LINE` of the line that ends with this comment.
fn line_of(scratch: &Scratch, comment: &str) -> String {
    let at =
        scratch.read("net.py").lines().position(|line| line.ends_with(&format!("# {comment}")));
    format!("net.py:{}: ", at.unwrap() + 1)
}

fn failing(fault: &str) -> String {
    format!(
        "pretrain --run {fault} --config small.toml --steps 9 --model net.py:Net --set model.timeout_seconds=5 \
         --set model.arguments.fault='\"{fault}\"' --set model.arguments.after=4"
    )
}

#[test]
fn a_traceback_a_wrong_shape_a_nan_or_a_hang_saves_and_names_its_line() {
    let scratch = Scratch::with_classes();
    let faults = [
        ("raise", "raise", "KeyError: 'a bug'"),
        ("shape", "shape", "forward gave torch.float32 [8, "),
        ("nan", "nan", "a logit is NaN"),
        ("slope", "forward", "the gradient of piece.weight is NaN"),
        ("hang", "hang", "Hang: it gave no answer in time"),
    ];
    for (fault, comment, cause) in faults {
        let mut run = scratch.start(&failing(fault));
        run.fails(1, &(line_of(&scratch, comment) + cause));
        assert!(run.log().contains("The run is saved at step 4"), "{}", run.log());
        assert_eq!(scratch.json(&format!("checkpoints show {fault}@latest"))["step"], 4);
    }
    scratch.write("net.py", scratch.read("net.py").replace("(x - 1000).log()", "x"));
    let mut mended = scratch.start(&failing("nan"));
    assert_eq!(mended.json()["steps"], 9);
    assert!(mended.log().contains("the contents of model.class changed after step 4"));
}

#[test]
fn a_python_that_dies_leaves_the_last_checkpoint() {
    let scratch = Scratch::with_classes();
    let mut run = scratch.start(&(failing("crash") + " --set checkpoint.every_steps=3"));
    run.fails(1, "has died (signal: 6");
    assert!(run.log().contains("Its latest steps are lost"));
    assert_eq!(scratch.json("checkpoints show crash@latest")["step"], 3);

    // A match that the class cannot finish has no result.
    scratch.write(
        "net.py",
        scratch.read("net.py").replace("-= self.training", "-= 1").replace("os.abort()", "1 / 0"),
    );
    scratch.refuses(
        "eval match --a crash@latest --b random --games 2 --model net.py:Net",
        "ZeroDivisionError",
    );
}

#[test]
fn a_class_that_cannot_start_is_refused_before_a_run_is_made() {
    let scratch = Scratch::with_classes();
    scratch.write("typo.py", "import torch\n\nclass Net(:\n");
    for (flags, cause) in [
        ("net.py", "write FILE.py:CLASS"),
        ("nowhere.py:Net", "cannot read"),
        ("net.py:Other", "it defines Net, Diverging"),
        ("typo.py:Net", "typo.py:3: SyntaxError"),
        ("net.py:Net --set model.arguments.depth=2", "unexpected keyword argument 'depth'"),
        ("net.py:Net --set model.arguments.width=inf", "finite numbers"),
        ("net.py:Net --set model.width=32", "write model.arguments.width"),
        ("net.py:Net --set model.design=deep", "has a built-in network"),
        ("net.py:Net --set model.precision=bf16", "would have no effect"),
        ("net.py:Net --set play.inference=local", "only the learner runs a class"),
    ] {
        scratch.refuses(&format!("train --run run --model {flags}"), cause);
    }
    scratch.refuses("train --run run --set model.arguments.width=2", "give --model");
    scratch.script("python", "exit 1");
    scratch
        .refuses("train --run run --model net.py:Net", "could not start outply's Python package");
    assert!(!scratch.path("run").exists());
}

#[test]
fn a_recipe_leaves_the_network_to_a_class_and_arguments_are_read_as_python_writes_them() {
    let plan = Scratch::with_classes().json(
        "train --dry-run --config gpu --model net.py:Net --set model.arguments.bias=False --set model.arguments.drop=.1",
    );
    let model = &plan["config"]["model"];
    assert_eq!(model["design"], "python");
    assert_eq!(model["arguments"], serde_json::json!({ "bias": false, "drop": 0.1 }));
}

#[test]
fn weights_that_have_diverged_are_not_saved() {
    let scratch = Scratch::with_classes();
    let mut run =
        scratch.start("pretrain --run run --config small.toml --steps 9 --model net.py:Diverging");
    run.fails(1, "its weights have diverged");
    assert_eq!(scratch.json("checkpoints list run")["checkpoints"], serde_json::json!([]));
}
