//! `outply checkpoints`.

use crate::rig::*;

#[test]
fn a_pull_from_a_directory_or_a_live_learner_gives_the_same_verified_file_and_a_card() {
    let scratch = Scratch::trained();
    let _learner = scratch.start("learner --run run --steps 1000");
    let grpc = scratch.endpoints("run").0;
    assert_eq!(
        scratch.json(&format!("checkpoints list {grpc}")),
        scratch.json("checkpoints list run")
    );
    for name in [
        "run@latest",
        "run@30",
        &format!("{grpc}@LATEST"),
        "run/checkpoints/30",
        "run/checkpoints/30/model.safetensors",
    ] {
        let pulled = scratch.json(&format!("checkpoints pull {name} --out 'new/my model'"));
        let sum = scratch.text(
            &mut scratch
                .program("sha256sum", "'new/my model' run/checkpoints/30/model.safetensors"),
        );
        assert!(
            pulled["step"] == 30 && sum.matches(pulled["sha256"].as_str().unwrap()).count() == 2,
            "{name}"
        );
    }
    scratch.json("checkpoints pull run@30 --out 'new/my model'");
    let card = scratch.read("new/my model.md");
    for part in [
        "Against its run's reference",
        "outply uci 'my model'",
        "Scored by   Stockfish",
        "Reference   step 13",
        "groups_per_step = 16",
    ] {
        assert!(card.contains(part), "{part} is not in: {card}");
    }
}

#[test]
fn a_wrong_name_says_what_would_be_right() {
    let scratch = Scratch::trained();
    for (name, cause) in [
        ("run", "run@best"),
        ("run@7", "only at 10, 13, 23, 30"),
        ("run@newest", "write @best"),
        ("nowhere@best", "not a run directory"),
        ("nothing.safetensors", "cannot read nothing.safetensors"),
        ("small.toml", "not a whole safetensors file"),
        ("run/checkpoints/30/optimizer.safetensors", "model.safetensors"),
    ] {
        scratch.refuses(&format!("checkpoints pull {name} --out model"), cause);
    }
    scratch.refuses("checkpoints pull run@latest --out run", "is a directory");
    assert!(!scratch.path("model").exists());
}

#[test]
fn a_card_that_its_owner_has_edited_is_never_lost() {
    let scratch = Scratch::trained();
    for _ in 0..2 {
        scratch.json("checkpoints pull run@23 --out model");
        scratch.json("checkpoints pull run@23 --out hub --huggingface");
    }
    assert!(!scratch.path("model.md.1").exists());
    let edited = ["model.md", "hub/README.md"].map(|name| {
        let text = scratch.read(name).replace("## Results", "Trained for my thesis.\n\n## Results");
        scratch.write(name, &text);
        text
    });
    scratch.json("checkpoints pull run@30 --out model");
    scratch.refuses(
        "checkpoints pull run@30 --out hub --huggingface",
        "README.md would be overwritten",
    );
    assert_eq!(["model.md.1", "hub/README.md"].map(|name| scratch.read(name)), edited);
    assert!(scratch.read("model.md").contains("step 30"));
}
