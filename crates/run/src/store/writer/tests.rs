use std::fs;

use tempfile::TempDir;

use crate::store::{FORMAT, Fingerprint, Manifest, Phase, Progress, Row, Writer};

fn manifest(step: u64, reference: Option<u64>) -> Manifest {
    Manifest {
        format: FORMAT,
        step,
        model: Fingerprint::of(b"model"),
        optimizer: Fingerprint::of(b"moments"),
        progress: Progress { reference, ..Progress::default() },
        ..Manifest::default()
    }
}

fn run_with(steps: &[u64], reference: Option<u64>) -> (TempDir, Writer) {
    let folder = TempDir::new().unwrap();
    let writer = Writer::lock(folder.path()).unwrap();
    for &step in steps {
        writer.save(&manifest(step, reference), b"model", b"moments").unwrap();
    }
    (folder, writer)
}

fn recovered_steps(writer: &Writer) -> Vec<u64> {
    writer.recover().unwrap().iter().map(|manifest| manifest.step).collect()
}

#[test]
fn a_second_writer_is_refused_until_the_first_is_gone() {
    let (folder, first) = run_with(&[], None);
    let error = Writer::lock(folder.path()).unwrap_err().to_string();
    assert!(error.contains("another learner is using"), "{error}");
    drop(first);
    assert!(Writer::lock(folder.path()).is_ok());
}

#[test]
fn recovery_keeps_a_damaged_checkpoint_aside_and_drops_the_metrics_of_its_steps() {
    let (folder, writer) = run_with(&[9, 10, 20], None);
    fs::write(folder.path().join("checkpoints/20/model.safetensors"), "modem").unwrap();
    let row = |step| format!(r#"{{"format":1,"step":{step},"seconds":1,"phase":"grpo"}}"#);
    let cut_short = r#"{"format":1,"st"#.into();
    fs::write(folder.path().join("metrics.jsonl"), [row(10), row(11), cut_short].join("\n"))
        .unwrap();

    assert_eq!(recovered_steps(&writer), [9, 10]);
    assert_eq!(fs::read(folder.path().join("damaged/20.1/model.safetensors")).unwrap(), b"modem");
    writer.add_metrics(&serde_json::from_str::<Row>(&row(12)).unwrap()).unwrap();
    let steps: Vec<u64> =
        writer.run().recent_metrics(9).unwrap().iter().map(|row| row.step).collect();
    assert_eq!(steps, [10, 12]);
}

#[test]
fn a_save_that_a_kill_cut_short_is_swept_away_and_can_be_repeated() {
    let (folder, writer) = run_with(&[1], None);
    fs::create_dir(folder.path().join(format!("checkpoints/{}2", crate::store::disk::SCRAP)))
        .unwrap();
    assert_eq!(recovered_steps(&writer), [1]);
    writer.save(&manifest(2, None), b"model", b"moments").unwrap();
    assert_eq!(recovered_steps(&writer), [1, 2]);
}

#[test]
fn a_damaged_reference_is_an_error_and_nothing_is_moved() {
    let (folder, writer) = run_with(&[5, 10], Some(5));
    fs::write(folder.path().join("checkpoints/5/optimizer.safetensors"), "").unwrap();
    let error = writer.recover().unwrap_err().to_string();
    assert!(error.contains("it is the reference"), "{error}");
    assert!(folder.path().join("checkpoints/5").exists());
}

#[test]
fn amending_a_manifest_leaves_the_checkpoint_whole() {
    let (_folder, writer) = run_with(&[5], None);
    let amended = Manifest { phase: Phase::Reference, ..manifest(5, Some(5)) };
    writer.amend(&amended).unwrap();
    assert_eq!(writer.recover().unwrap(), [amended]);
}

#[test]
fn a_run_remembers_the_checkpoints_that_it_no_longer_has() {
    let (folder, writer) = run_with(&[1], None);
    writer.remove(1).unwrap();
    let has_saved = |sha256: &str| writer.run().has_saved(sha256).unwrap();
    assert!(has_saved(&Fingerprint::of(b"model").sha256) && !has_saved("ab12"));
    let of_format_1 = "{\"format\":1,\"step\":5,\"sha256\":\"ab12\"}\n";
    fs::write(folder.path().join("saved.jsonl"), of_format_1).unwrap();
    assert!(has_saved("ab12"));
}
