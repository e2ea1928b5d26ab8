//! Tokens and TLS.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use crate::rig::*;

const TOKEN: &str = "c0ffee-secret-of-the-test";

#[test]
fn an_address_that_others_can_reach_needs_a_token() {
    let scratch = Scratch::new();
    for line in [
        "learner --run run --listen 0.0.0.0:0",
        "learner --run run --http [::]:0",
        "train --run run --http 0.0.0.0:0",
    ] {
        scratch.refuses(line, "needs a token");
    }
    assert!(!scratch.path("run").exists());
}

#[test]
fn with_a_token_every_rpc_and_route_but_healthz_demands_it() {
    let scratch = Scratch::new();
    scratch.write("token", format!("\u{feff}{TOKEN}\r\n"));
    scratch.write("wrong", "guess");
    let mut learner = scratch.spawn(
        scratch
            .command("learner --config small.toml --run run --steps 20")
            .env("OUTPLY_TOKEN", TOKEN)
            .env("OUTPLY_LOG", "debug"),
    );
    let (grpc, http) = scratch.endpoints("run");
    for flags in ["", "--token-file wrong"] {
        for command in
            ["actor --engines 1 --learner", "evaluator --threads 1 --learner", "checkpoints list"]
        {
            scratch
                .start(&format!("{command} {grpc} {flags}"))
                .fails(1, "the token is missing or wrong");
        }
    }
    for route in ["", "metrics", "api/runs", "api/runs/0/checkpoints/0", "main.js", "nothing"] {
        assert_eq!(scratch.curl(&format!("{http}/{route}")).0, 401, "{route}");
        assert_eq!(
            scratch.curl(&format!("{http}/{route} --oauth2-bearer guess")).0,
            401,
            "{route}"
        );
    }
    assert_eq!(scratch.curl(&format!("{http}/healthz")).0, 200);
    assert_eq!(scratch.curl(&format!("{http}/ --user anyone:{TOKEN}")).0, 200);
    let metrics = format!("{http}/metrics --oauth2-bearer {TOKEN}");
    assert_eq!(scratch.metric(&metrics, "outply_refusals_total{reason=\"token\"}"), Some(6.0));
    for path in ["api/runs/0/checkpoints/..%2F..%2Fconfig.toml", "../token", "api/runs/7/groups"] {
        assert!(
            matches!(
                scratch.curl(&format!("--path-as-is {http}/{path} --oauth2-bearer {TOKEN}")).0,
                400 | 404
            ),
            "{path}"
        );
    }

    let _workers = ["actor --engines 1", "evaluator"]
        .map(|role| scratch.start(&format!("{role} --learner {grpc} --token-file token")));
    learner.output();
    let found = scratch.program("grep", &format!("-rl {TOKEN} .")).output().unwrap();
    assert_eq!(
        String::from_utf8_lossy(&found.stdout),
        "./token\n",
        "no log or stored file holds it"
    );
}

#[test]
fn tls_serves_those_who_trust_its_certificate() {
    let scratch = Scratch::new();
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=test \
                   -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    scratch.text(&mut scratch.program("openssl", request));
    scratch.refuses(
        "learner --run other --tls-cert small.toml --tls-key small.toml",
        "not a PEM certificate",
    );
    let mut learner = scratch.start(
        "learner --config small.toml --run run --steps 5 --tls-cert cert.pem --tls-key key.pem",
    );
    let grpc = scratch.endpoints("run").0;
    scratch.start(&format!("checkpoints list {grpc}")).fails(1, "certificate");
    let _workers = ["actor --engines 1", "evaluator"]
        .map(|role| scratch.start(&format!("{role} --learner {grpc} --tls-ca cert.pem")));
    assert!(grpc.starts_with("https://") && learner.json()["match"].is_object());
}

#[test]
#[ignore = "needs grpcurl"]
fn standard_tools_find_the_services_and_their_health() {
    let scratch = Scratch::new();
    let _learner = scratch.start("learner --config small.toml --run run");
    let address = scratch.endpoints("run").0.replace("http://", "");
    let grpcurl = |what: &str| {
        scratch.text(&mut scratch.program("grpcurl", &format!("-plaintext {address} {what}")))
    };
    assert!(grpcurl("describe outply.v1.Training").contains("rpc Play"));
    assert!(grpcurl("grpc.health.v1.Health/Check").contains("\"SERVING\""));
}

#[test]
fn an_empty_token_variable_is_an_error_and_not_an_open_door() {
    let scratch = Scratch::new();
    for line in [
        "learner --run run",
        "train --run run",
        "cluster up --scheduler slurm --dry-run",
        "checkpoints list http://127.0.0.1:1",
    ] {
        scratch.spawn(scratch.command(line).env("OUTPLY_TOKEN", "")).fails(2, "set but empty");
    }
    assert!(!scratch.path("run").exists());
}

#[test]
fn a_plain_self_signed_certificate_is_pinned_and_any_other_fault_is_named_at_once() {
    let scratch = Scratch::new();
    for name in ["own", "other"] {
        let request = format!(
            "req -x509 -newkey rsa:2048 -nodes -keyout {name}.key -out {name}.pem -subj /CN=test"
        );
        scratch.text(&mut scratch.program("openssl", &request));
    }
    let _learners = ["--run run --tls-cert own.pem --tls-key own.key", "--run plain"]
        .map(|flags| scratch.start(&format!("learner --config small.toml {flags}")));
    let (secure, plain) =
        (scratch.endpoints("run").0, scratch.endpoints("plain").0.replace("http", "https"));
    scratch.json(&format!("checkpoints list {secure} --tls-ca own.pem"));
    for (flags, status, cause) in [
        (format!("{secure} --tls-ca other.pem"), 1, "its certificate is not trusted"),
        (secure.clone(), 1, "its certificate is not trusted"),
        (format!("{secure} --tls-ca own.key"), 2, "own.key: it holds no PEM certificate"),
        (format!("{plain} --tls-ca own.pem"), 1, "it does not speak TLS"),
    ] {
        let mut worker = scratch.start(&format!("evaluator --patience 9999 --learner {flags}"));
        worker.fails(status, cause);
        assert!(!worker.log().contains("no learner"), "{}", worker.log());
    }
}

#[test]
fn a_certificate_from_a_trusted_issuer_must_name_the_host() {
    let scratch = Scratch::new();
    let openssl = |line: &str| {
        scratch.text(
            &mut scratch.program("openssl", &format!("req -x509 -newkey rsa:2048 -nodes {line}")),
        )
    };
    openssl("-keyout ca.key -out ca.pem -subj /CN=issuer");
    for (name, host, status) in [("right", "127.0.0.1", 0), ("wrong", "127.0.0.2", 1)] {
        openssl(&format!(
            "-keyout {name}.key -out {name}.pem -subj /CN={name} -CA ca.pem -CAkey ca.key \
             -addext subjectAltName=IP:{host} -addext basicConstraints=CA:FALSE"
        ));
        let _learner = scratch
            .start(&format!("learner --run {name} --tls-cert {name}.pem --tls-key {name}.key"));
        let mut list = scratch
            .start(&format!("checkpoints list {} --tls-ca ca.pem", scratch.endpoints(name).0));
        assert_eq!(list.status(), Some(status), "{}", list.log());
    }
}

/// Relays connections to `port`, and keeps what the clients send.
fn eavesdropper(port: u16) -> (u16, Arc<Mutex<Vec<u8>>>) {
    let (listener, heard) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<Vec<u8>>>::default());
    let (own, kept) = (listener.local_addr().unwrap().port(), heard.clone());
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let Ok(mut server) = TcpStream::connect(("127.0.0.1", port)) else { return };
            let (mut from, mut to) = (server.try_clone().unwrap(), client.try_clone().unwrap());
            std::thread::spawn(move || std::io::copy(&mut from, &mut to));
            let (kept, mut buffer) = (kept.clone(), [0; 4096]);
            std::thread::spawn(move || {
                while let Ok(count @ 1..) = client.read(&mut buffer) {
                    kept.lock().unwrap().extend(&buffer[..count]);
                    let _ = server.write_all(&buffer[..count]);
                }
            });
        }
    });
    (own, heard)
}

fn port_of(url: &str) -> u16 {
    assert!(url.starts_with("https://"), "{url}");
    url.rsplit_once(':').unwrap().1.parse().unwrap()
}

#[test]
fn off_loopback_all_is_encrypted_and_the_token_alone_verifies_the_learner() {
    let scratch = Scratch::new();
    scratch.write("token", TOKEN);
    scratch.write("wrong", "guess");
    let mut learner = scratch.start(
        "learner --config small.toml --run run --steps 20 --token-file token --listen 0.0.0.0:0 --http 0.0.0.0:0",
    );
    let (grpc, http) = scratch.endpoints("run");
    let (port, heard) = eavesdropper(port_of(&grpc));
    for scheme in ["https", "http"] {
        let list = format!("checkpoints list {scheme}://127.0.0.1:{port} --token-file");
        scratch.json(&format!("{list} token"));
        scratch.start(&format!("{list} wrong")).fails(1, "its certificate is not trusted");
    }

    scratch.json("certificate --token-file token --out right.crt");
    scratch.json("certificate --token-file wrong --out wrong.crt");
    let status = |scheme: &str, flags: &str| {
        scratch.curl(&format!("{scheme}://127.0.0.1:{}/metrics {flags}", port_of(&http))).0
    };
    assert_eq!(status("https", &format!("--cacert right.crt --oauth2-bearer {TOKEN}")), 200);
    assert_eq!(status("https", "--cacert right.crt"), 401);
    assert_eq!([status("https", "--cacert wrong.crt"), status("http", "")], [0, 0]);

    let _workers = ["actor --engines 1", "evaluator"].map(|role| {
        scratch.start(&format!("{role} --learner http://127.0.0.1:{port} --token-file token"))
    });
    assert!(learner.json()["match"].is_object());
    // Without TLS, HTTP/2 begins with these words.
    let heard = String::from_utf8_lossy(&heard.lock().unwrap()).into_owned();
    assert!(heard.len() > 10_000 && !heard.contains("PRI * HTTP"));
}

#[test]
fn the_python_client_verifies_an_environment_by_the_token() {
    let scratch = Scratch::new();
    scratch.write("token", TOKEN);
    let server = scratch.start("env serve --listen 0.0.0.0:0 --token-file token");
    let url = format!("http://127.0.0.1:{}", port_of(&server.url()));
    let ask =
        |token| scratch.spawn(scratch.python("ask_tasks.py", &url).env("OUTPLY_TOKEN", token));
    assert!(ask(TOKEN).output().contains("fen"));
    ask("guess").fails(1, "CERTIFICATE_VERIFY_FAILED");
}
