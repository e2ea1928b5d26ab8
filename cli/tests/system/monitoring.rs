//! A real Prometheus, with the files in deploy/.

use serde_json::Value;

use crate::rig::*;

#[test]
#[ignore = "needs Prometheus"]
fn the_alert_rules_pass_their_tests() {
    let scratch = Scratch::new();
    assert!(
        scratch
            .text(
                scratch
                    .program("promtool", "test rules")
                    .arg(project("deploy/prometheus/alerts_test.yml"))
            )
            .contains("SUCCESS")
    );
}

#[test]
#[ignore = "needs Prometheus"]
fn every_role_exports_documented_metrics_and_every_panel_has_data() {
    let (scratch, ports) = (Scratch::new(), [(); 4].map(|()| free_port()));
    scratch.write("token", "secret");
    scratch.json("certificate --token-file token --out outply.crt");
    let flags = |at: usize| format!("--token-file token --http 0.0.0.0:{}", ports[at]);
    let _learner = scratch.start(&format!("learner --config small.toml --run run --minutes 30 --set warm_start.fraction=0.001 --set checkpoint.every_steps=50 {}", flags(0)));
    let grpc = scratch.endpoints("run").0;
    let _workers = [(1, "actor --engines 1"), (2, "evaluator --threads 1")]
        .map(|(at, role)| scratch.start(&format!("{role} --learner {grpc} {}", flags(at))));

    let mut config = std::fs::read_to_string(project("deploy/prometheus/prometheus.yml")).unwrap();
    let local = |at: usize| format!("static_configs: [{{targets: [\"127.0.0.1:{}\"]}}]", ports[at]);
    for (shipped, here) in [
        ("static_configs: [{targets: [\"learner:7401\"]}]", local(0)),
        ("dns_sd_configs: [{names: [actor], type: A, port: 7401}]", local(1)),
        ("dns_sd_configs: [{names: [evaluator], type: A, port: 7401}]", local(2)),
        ("/run/secrets/token", "token".into()),
        ("/etc/outply/outply.crt", "outply.crt".into()),
        ("scrape_interval: 5s", "scrape_interval: 1s".into()),
        ("alerts.yml", project("deploy/prometheus/alerts.yml").display().to_string()),
    ] {
        assert!(config.contains(shipped), "{shipped}");
        config = config.replace(shipped, &here);
    }
    scratch.write("prometheus.yml", config);
    let line = format!(
        "--config.file=prometheus.yml --storage.tsdb.path=series --web.listen-address=127.0.0.1:{}",
        ports[3]
    );
    let _prometheus = scratch.spawn(&mut scratch.program("prometheus", &line));

    let board: Value =
        serde_json::from_slice(&std::fs::read(project("deploy/grafana/board.json")).unwrap())
            .unwrap();
    for target in items(&board["panels"]).iter().flat_map(|panel| items(&panel["targets"])) {
        let query = target["expr"].as_str().unwrap().replace("$__rate_interval", "1m");
        eventually(&query, || {
            let answer = scratch
                .curl(&format!(
                    "http://127.0.0.1:{}/api/v1/query --data-urlencode 'query={query}'",
                    ports[3]
                ))
                .1;
            serde_json::from_str::<Value>(&answer).ok()?["data"]["result"].get(0).cloned()
        });
    }
    let manual = std::fs::read_to_string(project("docs/metrics.md")).unwrap();
    for port in &ports[..3] {
        let exported = scratch
            .curl(&format!(
                "https://127.0.0.1:{port}/metrics --cacert outply.crt --oauth2-bearer secret"
            ))
            .1;
        for name in exported
            .lines()
            .filter_map(|line| line.strip_prefix("# TYPE outply_")?.split(' ').next())
        {
            assert!(
                manual.contains(&format!("`outply_{name}`")),
                "outply_{name} is not in docs/metrics.md"
            );
        }
        scratch.write("exported", exported);
        scratch.text(&mut scratch.program("sh", "-c 'promtool check metrics < exported'"));
    }
}
