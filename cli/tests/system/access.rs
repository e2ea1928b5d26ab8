//! Tokens and TLS.

use crate::rig::*;

const TOKEN: &str = "c0ffee-secret-of-the-test";

#[test]
fn an_address_that_others_can_reach_needs_a_token() {
    let place = Place::new();
    for line in [
        "learner --run run --listen 0.0.0.0:0",
        "learner --run run --http [::]:0",
        "train --run run --http 0.0.0.0:0",
    ] {
        place.refuses(line, "needs a token");
    }
    assert!(!place.path("run").exists());
}

#[test]
fn with_a_token_every_rpc_and_route_but_healthz_demands_it() {
    let place = Place::new();
    place.write("token", format!("\u{feff}{TOKEN}\r\n"));
    place.write("wrong", "guess");
    let mut learner = place.spawn(
        place
            .command("learner --config small.toml --run run --steps 20")
            .env("OUTPLY_TOKEN", TOKEN)
            .env("OUTPLY_LOG", "debug"),
    );
    let (grpc, http) = place.endpoints("run");
    for flags in ["", "--token-file wrong"] {
        for command in
            ["actor --engines 1 --learner", "evaluator --threads 1 --learner", "checkpoints list"]
        {
            place
                .start(&format!("{command} {grpc} {flags}"))
                .fails(1, "the token is missing or wrong");
        }
    }
    for route in ["", "metrics", "api/runs", "api/runs/0/checkpoints/0", "main.js", "nothing"] {
        assert_eq!(place.curl(&format!("{http}/{route}")).0, 401, "{route}");
        assert_eq!(place.curl(&format!("{http}/{route} --oauth2-bearer guess")).0, 401, "{route}");
    }
    assert_eq!(place.curl(&format!("{http}/healthz")).0, 200);
    assert_eq!(place.curl(&format!("{http}/ --user anyone:{TOKEN}")).0, 200);
    let metrics = format!("{http}/metrics --oauth2-bearer {TOKEN}");
    assert_eq!(place.metric(&metrics, "outply_refusals_total{reason=\"token\"}"), Some(6.0));
    for path in ["api/runs/0/checkpoints/..%2F..%2Fconfig.toml", "../token", "api/runs/7/groups"] {
        assert!(
            matches!(
                place.curl(&format!("--path-as-is {http}/{path} --oauth2-bearer {TOKEN}")).0,
                400 | 404
            ),
            "{path}"
        );
    }

    let _workers = ["actor --engines 1", "evaluator"]
        .map(|role| place.start(&format!("{role} --learner {grpc} --token-file token")));
    learner.output();
    let found = place.program("grep", &format!("-rl {TOKEN} .")).output().unwrap();
    assert_eq!(
        String::from_utf8_lossy(&found.stdout),
        "./token\n",
        "no log or stored file holds it"
    );
}

#[test]
fn tls_serves_those_who_trust_its_certificate() {
    let place = Place::new();
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=test \
                   -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    place.text(&mut place.program("openssl", request));
    place.refuses(
        "learner --run other --tls-cert small.toml --tls-key small.toml",
        "not a PEM certificate",
    );
    let mut learner = place.start(
        "learner --config small.toml --run run --steps 5 --tls-cert cert.pem --tls-key key.pem",
    );
    let grpc = place.endpoints("run").0;
    place.start(&format!("checkpoints list {grpc}")).fails(1, "certificate");
    let _workers = ["actor --engines 1", "evaluator"]
        .map(|role| place.start(&format!("{role} --learner {grpc} --tls-ca cert.pem")));
    assert!(grpc.starts_with("https://") && learner.json()["match"].is_object());
}

#[test]
#[ignore = "needs grpcurl"]
fn standard_tools_find_the_services_and_their_health() {
    let place = Place::new();
    let _learner = place.start("learner --config small.toml --run run");
    let address = place.endpoints("run").0.replace("http://", "");
    let grpcurl = |what: &str| {
        place.text(&mut place.program("grpcurl", &format!("-plaintext {address} {what}")))
    };
    assert!(grpcurl("describe outply.v1.Training").contains("rpc Play"));
    assert!(grpcurl("grpc.health.v1.Health/Check").contains("\"SERVING\""));
}
