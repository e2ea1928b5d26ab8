//! Object storage, against a real S3 server on loopback.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::DefaultBodyLimit;
use axum::http::{Method, StatusCode, Uri};

use crate::rig::*;

#[test]
fn without_credentials_nothing_is_asked_of_anyone() {
    let scratch = Scratch::new();
    let mut command = scratch.command("checkpoints list s3://bucket/run");
    command
        .env("AWS_ENDPOINT", "http://127.0.0.1:1")
        .env("AWS_METADATA_ENDPOINT", "http://127.0.0.1:1");
    scratch.spawn(&mut command).fails(2, "no credentials");
    scratch.refuses("learner --run run --mirror ftp://bucket", "write s3://BUCKET/FOLDER");
}

#[test]
#[ignore = "needs SeaweedFS"]
fn a_run_is_mirrored_pushed_and_pulled() {
    let (scratch, s3) = (Scratch::new(), free_port());
    scratch.write("s3.json", r#"{"identities": [{"name": "test", "credentials": [{"accessKey": "key", "secretKey": "secret"}], "actions": ["Admin", "Read", "Write", "List"]}]}"#);
    scratch.write("data/.keep", "");
    let ports = [
        "master.port",
        "master.port.grpc",
        "volume.port",
        "volume.port.grpc",
        "filer.port",
        "filer.port.grpc",
        "s3.port.grpc",
    ];
    let mut weed = scratch.program("weed", &format!("server -s3 -s3.config=s3.json -s3.port={s3} -dir=data -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB=64 -volume.max=32"));
    let _server = scratch.spawn(weed.args(ports.map(|flag| format!("-{flag}={}", free_port()))));
    let request = |line: &str| {
        scratch.curl(&format!("--aws-sigv4 aws:amz:us-east-1:s3 --user key:secret -H 'x-amz-content-sha256: UNSIGNED-PAYLOAD' http://127.0.0.1:{s3}/{line}")).0
    };
    eventually("the bucket", || (request("bucket -X PUT") == 200).then_some(()));
    eventually("a volume", || {
        (request("bucket/probe --upload-file small.toml") == 200).then_some(())
    });
    let start = |line: &str| {
        let credentials = [("AWS_ACCESS_KEY_ID", "key"), ("AWS_SECRET_ACCESS_KEY", "secret")];
        scratch.spawn(
            scratch
                .command(line)
                .arg("--json")
                .envs(credentials)
                .env("AWS_ENDPOINT", format!("http://127.0.0.1:{s3}")),
        )
    };

    start("train --config small.toml --run run --steps 30 --mirror s3://bucket/runs/a").json();
    assert_eq!(
        start("checkpoints list s3://bucket/runs/a").json(),
        scratch.json("checkpoints list run")
    );
    let pulled = start("checkpoints pull s3://bucket/runs/a@best --out model").json();
    assert_eq!(pulled["sha256"], scratch.json("checkpoints show run@best")["sha256"]);
    assert_eq!(
        start("checkpoints push run s3://bucket/b").json()["uploaded"],
        serde_json::json!([10, 13, 23, 30])
    );
    assert!(items(&start("checkpoints push run s3://bucket/b").json()["uploaded"]).is_empty());

    assert_eq!(request("bucket/b/checkpoints/30/model.safetensors --upload-file small.toml"), 200);
    start("checkpoints pull s3://bucket/b@30 --out damaged").fails(1, "does not match its SHA-256");
    assert!(!scratch.path("damaged").exists());
    start("checkpoints list s3://bucket/nothing").fails(2, "holds no run");
    let keys = [("AWS_ACCESS_KEY_ID", "key"), ("AWS_SECRET_ACCESS_KEY", "wrong")];
    let mut denied = scratch.command("checkpoints push run s3://bucket/c");
    denied.envs(keys).env("AWS_ENDPOINT", format!("http://127.0.0.1:{s3}"));
    scratch.spawn(&mut denied).fails(1, "s3:ListBucket");
    let _unstarted = scratch.start("learner --config small.toml --run other");
    scratch.endpoints("other");
    start("checkpoints push other s3://bucket/b").fails(1, "it holds another run");

    for (run, seed) in [("first", 1), ("second", 2)] {
        scratch.json(&format!(
            "train --config small.toml --init run@best --run {run} --steps {seed} --seed {seed}"
        ));
    }
    start("checkpoints push first s3://bucket/d").json();
    start("checkpoints push second s3://bucket/d").fails(1, "it holds another run");
    // As an earlier release left them, without identities.
    ["first", "second"]
        .iter()
        .for_each(|run| std::fs::remove_file(scratch.path(&format!("{run}/run.json"))).unwrap());
    start("checkpoints push first s3://bucket/e").json();
    start("checkpoints push second s3://bucket/e").fails(1, "it holds another run");
    scratch.text(&mut scratch.program("cp", "-r first copy"));
    scratch.json("train --run first --steps 3");
    scratch.json("train --run copy --steps 3 --seed 9");
    assert_eq!(
        start("checkpoints push first s3://bucket/e").json()["uploaded"],
        serde_json::json!([3])
    );
    start("checkpoints push copy s3://bucket/e").fails(1, "it holds another run");

    // A copy has its original's identity. It may be behind it, or have gone on to other steps.
    scratch.text(&mut scratch.program("cp", "-r run twin"));
    start("train --run run --steps 32 --mirror s3://bucket/runs/a").json();
    start("checkpoints push twin s3://bucket/runs/a").fails(1, "gone on differently");
    scratch.json("train --run twin --steps 35 --seed 9");
    start("checkpoints push twin s3://bucket/runs/a").fails(1, "gone on differently");
    // The original goes on, also when retention has removed all that the mirror has.
    scratch.json("train --run run --steps 90 --set checkpoint.keep=2");
    start("checkpoints push run s3://bucket/runs/a").json();
}

#[test]
#[ignore = "takes over half a minute"]
fn an_upload_that_fails_after_half_a_minute_is_tried_again() {
    static HAS_FAILED: AtomicBool = AtomicBool::new(false);
    let store = async |method: Method, _: Bytes| {
        let mut status = if method == Method::PUT { StatusCode::OK } else { StatusCode::NOT_FOUND };
        if method == Method::PUT && !HAS_FAILED.swap(true, Ordering::Relaxed) {
            tokio::time::sleep(Duration::from_secs(31)).await;
            status = StatusCode::SERVICE_UNAVAILABLE;
        }
        (status, [("etag", "1")])
    };
    push_to(&Scratch::trained(), axum::Router::new().fallback(store));
    assert!(HAS_FAILED.load(Ordering::Relaxed));
}

#[test]
fn a_slow_link_carries_two_parts_of_a_large_file_at_a_time() {
    static IN_FLIGHT: AtomicUsize = AtomicUsize::new(0);
    static MOST: AtomicUsize = AtomicUsize::new(0);
    let store = async |method: Method, uri: Uri, _: Bytes| {
        if uri.query().is_some_and(|query| query.contains("partNumber")) {
            MOST.fetch_max(IN_FLIGHT.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
            tokio::time::sleep(Duration::from_secs(1)).await;
            IN_FLIGHT.fetch_sub(1, Ordering::SeqCst);
        }
        let status = if method == Method::GET { StatusCode::NOT_FOUND } else { StatusCode::OK };
        (status, [("etag", "1")], "<Result><UploadId>1</UploadId><ETag>1</ETag></Result>")
    };
    let scratch = Scratch::trained();
    scratch.write("run/metrics.jsonl", "\n".repeat(55 << 20));
    push_to(&scratch, axum::Router::new().fallback(store).layer(DefaultBodyLimit::disable()));
    assert_eq!(MOST.load(Ordering::SeqCst), 2);
}

/// Pushes the run to a store that has a fault.
fn push_to(scratch: &Scratch, store: axum::Router) {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    runtime.spawn(async move { axum::serve(listener, store).await });
    let mut push = scratch.command("checkpoints push run s3://bucket/run");
    scratch.text(push.env("AWS_ENDPOINT", endpoint).env("AWS_SKIP_SIGNATURE", "true"));
}
