//! The Helm chart against a real API server, and the containers' arguments against the real binary.
//! No pod or image runs here.

use serde_json::{Value, json};

use crate::rig::*;

/// Runs each container's arguments as a local process, with its mounts in the scratch directory and its
/// addresses on this machine. Returns what the learner printed.
fn run_locally(scratch: &Scratch, containers: [&Value; 3], service: &str) -> Value {
    let port = free_port();
    let grpc = format!("127.0.0.1:{port}");
    let localise = |word: &Value| {
        let word = word
            .as_str()
            .unwrap()
            .replace("0.0.0.0:7400", &format!("0.0.0.0:{port}"))
            .replace(&format!("{service}:7400"), &grpc);
        assert!(!word.contains("://") || word.contains(&grpc), "{word}");
        word.replace("0.0.0.0:7401", "127.0.0.1:0").replace("=/", "=")
    };
    let mut roles = containers.map(|arguments| {
        let words = items(arguments).iter().map(localise);
        scratch.spawn(scratch.command("--json").args(words).env("OUTPLY_REHEARSE_GPU", "1"))
    });
    roles.each_mut().map(Process::json)[0].take()
}

#[test]
#[ignore = "needs Helm and kube-apiserver"]
fn an_api_server_accepts_the_release_and_its_containers_make_a_run() {
    let (scratch, [client, peer, api]) = (Scratch::new(), [(); 3].map(|()| free_port()));
    let chart = project("deploy/helm/outply").display().to_string();
    scratch.text(&mut scratch.program(
        "helm",
        &format!("lint --strict {chart} --set dashboard.enabled=true,monitor.enabled=true"),
    ));

    let etcd = format!("http://127.0.0.1:{client}");
    let _etcd = scratch.spawn(&mut scratch.program("etcd", &format!("--listen-client-urls {etcd} --advertise-client-urls {etcd} --listen-peer-urls http://127.0.0.1:{peer}")));
    scratch.text(&mut scratch.program("openssl", "genrsa -out accounts.pem 2048"));
    scratch.write("tokens.csv", "admin,admin,1,system:masters\n");
    let flags = format!(
        "--etcd-servers {etcd} --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --endpoint-reconciler-type none --secure-port {api} \
         --cert-dir certificates --token-auth-file tokens.csv --service-account-issuer test --service-account-key-file accounts.pem \
         --service-account-signing-key-file accounts.pem --service-cluster-ip-range 10.0.0.0/24 --disable-admission-plugins ServiceAccount"
    );
    let _api = scratch.spawn(&mut scratch.program("kube-apiserver", &flags));
    let kubeconfig = json!({
        "clusters": [{ "name": "test", "cluster": { "server": format!("https://127.0.0.1:{api}"), "insecure-skip-tls-verify": true } }],
        "users": [{ "name": "test", "user": { "token": "admin" } }],
        "contexts": [{ "name": "test", "context": { "cluster": "test", "user": "test", "namespace": "chess" } }],
        "current-context": "test", "apiVersion": "v1", "kind": "Config",
    });
    scratch.write("kubeconfig", kubeconfig.to_string());
    let start = |program: &str, line: &str| {
        scratch.spawn(
            scratch
                .program(program, line)
                .env("KUBECONFIG", scratch.path("kubeconfig"))
                .env("HOME", scratch.path("")),
        )
    };
    let get = |what: &str| start("kubectl", &format!("get {what} --output json")).json();
    let cluster = |line: &str| {
        start(OUTPLY, &format!("cluster {line} --scheduler kubernetes --run night --json")).json()
    };
    eventually("the API server", || {
        (scratch
            .curl(&format!("--insecure https://127.0.0.1:{api}/readyz --oauth2-bearer admin"))
            .0
            == 200)
            .then_some(())
    });
    start("kubectl", "create namespace chess").output();
    start("kubectl", "label namespace chess pod-security.kubernetes.io/enforce=restricted")
        .output();

    let up = "up --config small.toml --steps 30 --set cluster.tls=true --set cluster.actor_cpus=3 --set cluster.learner_gpus=1 --set cluster.kubernetes.values.dashboard.enabled=true";
    assert!(cluster(&format!("{up} --dry-run"))["plan"][1].as_str().unwrap().contains("kind: Job"));
    cluster(up);
    let (token, before) = (get("secret outply-night")["data"].take(), cluster("status"));
    start(OUTPLY, &format!("cluster {up} --scheduler kubernetes --run other/night"))
        .fails(2, "is the run night");
    cluster(&format!("{up} --actors 9"));
    let after = cluster("status");
    assert_eq!(
        (&after["jobs"][0]["id"], &after["jobs"][0]["detail"]),
        (&before["jobs"][0]["id"], &"0 of 9 ready, 0 failed".into())
    );
    assert_eq!(
        get("secret outply-night")["data"],
        token,
        "scaling keeps the token and the certificate"
    );

    let workloads = get("jobs,deployments");
    for pod in
        items(&workloads["items"]).iter().map(|workload| &workload["spec"]["template"]["spec"])
    {
        scratch.write("pod.json", json!({ "apiVersion": "v1", "kind": "Pod", "metadata": { "name": "probe" }, "spec": pod }).to_string());
        start("kubectl", "create --dry-run=server --filename pod.json").output();
    }
    let [actor, evaluator, learner, dashboard] =
        [0, 1, 2, 3].map(|at| &workloads["items"][at]["spec"]["template"]["spec"]["containers"][0]);
    assert_eq!(learner["resources"]["limits"]["nvidia.com/gpu"], "1");
    scratch.write(
        "etc/outply/config/config.toml",
        get("configmap outply-night")["data"]["config.toml"].as_str().unwrap(),
    );
    assert_eq!(
        actor["resources"]["limits"]["memory"], "1792Mi",
        "1280, and 256 for each of two engines"
    );
    assert_eq!(workloads["items"][1]["spec"]["backoffLimit"], 3);
    for name in ["token", "certificate", "key", "http.crt", "http.key"] {
        scratch.write("encoded", token[name].as_str().unwrap());
        scratch.write(
            &format!("etc/outply/secret/{name}"),
            scratch.text(&mut scratch.program("base64", "--decode encoded")),
        );
    }
    assert_eq!(
        run_locally(
            &scratch,
            [learner, actor, evaluator].map(|each| &each["args"]),
            "outply-night"
        )["match"]["games"],
        8
    );
    let words = items(&dashboard["args"]).iter().map(|word| {
        word.as_str()
            .unwrap()
            .replace("0.0.0.0:7401", "127.0.0.1:0")
            .replace("=/", "=")
            .replace("/data", "data")
    });
    let serving = scratch.spawn(scratch.command("").args(words));
    eventually("the dashboard", || serving.printed().contains("https://").then_some(()));

    // No controller runs here, so the test ends the learner's Job itself.
    let job = |at: usize| get("jobs")["items"][at].take();
    let end_learner = |reached: &str, ended: &str| {
        let time = "2030-01-01T00:00:00Z";
        let conditions = [reached, ended].map(|kind| json!({ "type": kind, "status": "True" }));
        let mut status = json!({ "startTime": time, "conditions": conditions });
        if ended == "Complete" {
            status["completionTime"] = time.into();
        }
        let (name, patch) = (job(2)["metadata"]["name"].take(), json!({ "status": status }));
        start(
            "kubectl",
            &format!("patch job {name} --subresource status --type merge --patch '{patch}'"),
        )
        .output();
    };
    let dashboards = || get("deployment outply-night-dashboard")["spec"]["replicas"].take();
    let uids = || [0, 2].map(|at| job(at)["metadata"]["uid"].take());
    let first = uids();
    end_learner("FailureTarget", "Failed");
    cluster(up);
    let second = uids();
    assert!(second[0] == first[0] && second[1] != first[1], "only the failed Job is made anew");
    assert_eq!(dashboards(), 0, "the learner needs the volume");
    end_learner("SuccessCriteriaMet", "Complete");
    let told = start(OUTPLY, &format!("cluster {up} --scheduler kubernetes --run night")).output();
    assert!(told.contains("nothing was started") && uids() == second, "{told}");
    assert_eq!(dashboards(), 1);
    let selector = get("service outply-night-dashboard")["spec"]["selector"].take();
    assert_eq!(selector, workloads["items"][3]["spec"]["template"]["metadata"]["labels"]);
    let light = "--set cluster.kubernetes.values.workerImage=outply-worker";
    cluster(&up.replace("--steps 30", "--steps 40").replace("--config small.toml", light));
    assert_eq!(dashboards(), 0, "a longer run needs the volume again");
    let sparse = get("jobs").to_string().matches(r#""command":["outply-worker"]"#).count();
    assert_eq!(sparse, 2);

    cluster("down");
    let left = get(
        "jobs,deployments,services,secrets,configmaps,persistentvolumeclaims --selector app.kubernetes.io/name=outply",
    );
    let live =
        items(&left["items"]).iter().filter(|item| item["metadata"]["deletionTimestamp"].is_null());
    assert_eq!(live.map(|item| &item["kind"]).collect::<Vec<_>>(), ["PersistentVolumeClaim"]);
}

#[test]
#[ignore = "needs Docker Compose"]
fn the_compose_file_is_valid_and_its_commands_make_a_run() {
    let scratch = Scratch::new();
    let line = format!("--file {} config --format json", project("deploy/compose.yaml").display());
    let services = scratch
        .spawn(
            scratch
                .program("docker-compose", &line)
                .env("MINUTES", "0.15")
                .env("OUTPLY_TOKEN", "secret"),
        )
        .json()["services"]
        .take();
    scratch.write("run/secrets/token", "secret");
    scratch.write("data/run/config.toml", format!("format = 1\n{}", scratch.read("small.toml")));
    let summary = run_locally(
        &scratch,
        ["learner", "actor", "evaluator"].map(|role| &services[role]["command"]),
        "learner",
    );
    assert_eq!(summary["match"]["games"], 8);
}

#[test]
#[ignore = "needs Docker Compose and Helm"]
fn a_gpu_that_compose_or_the_chart_reserves_is_one_that_the_learner_must_use() {
    let scratch = Scratch::new();
    let line = format!("--file {} config --format json", project("deploy/compose.yaml").display());
    for (device, driver) in [("cuda", Some("nvidia")), ("cpu", None)] {
        let mut compose = scratch.program("docker-compose", &line);
        let variables = [("DEVICE", device), ("RECIPE", "gpu"), ("OUTPLY_TOKEN", "secret")];
        let printed = scratch.spawn(compose.envs(variables)).json();
        let learner = &printed["services"]["learner"];
        assert!(items(&learner["command"]).contains(&format!("--device={device}").into()));
        assert!(items(&learner["command"]).contains(&"--config=gpu".into()));
        let reserved = &learner["deploy"]["resources"]["reservations"]["devices"][0];
        assert_eq!(reserved["driver"].as_str(), driver);
    }
    for gpus in [0, 1] {
        let chart = project("deploy/helm/outply");
        let line = format!("template night {} --set learner.gpus={gpus}", chart.display());
        let manifests = scratch.text(&mut scratch.program("helm", &line));
        assert_eq!(manifests.matches("--device=cuda").count(), gpus);
        assert_eq!(manifests.matches("nvidia.com/gpu").count(), gpus);
    }
}

#[test]
fn the_learner_is_sent_no_default_that_would_replace_a_setting_of_its_run() {
    let up =
        "cluster up --scheduler kubernetes --run night --actors 8 --set grpo.beta=0.5 --dry-run";
    let plan = Scratch::new().json(up)["plan"].to_string();
    assert!(
        plan.contains("beta = 0.5")
            && !plan.contains("minutes = ")
            && !plan.contains("learning_rate"),
        "{plan}"
    );
}

#[test]
#[ignore = "needs Helm"]
fn a_class_reaches_the_learners_pod_and_workers_without_python_complete_its_run() {
    let scratch = Scratch::with_classes();
    let up = "cluster up --scheduler kubernetes --run night --config small.toml --steps 8 --model net.py:Net --dry-run";
    let plan = scratch.json(up)["plan"][1].take();
    let sent = |name: &str| {
        let line = plan
            .as_str()
            .unwrap()
            .lines()
            .find_map(|line| line.strip_prefix(&format!("  {name}: ")));
        serde_json::from_str::<String>(line.unwrap()).unwrap()
    };
    assert_eq!(sent("network.py"), scratch.read("net.py"));
    scratch.write("pod/network.py", sent("network.py"));
    scratch.write("pod/config.toml", sent("config.toml").replace("/etc/outply/config/", ""));
    std::fs::remove_file(scratch.path("net.py")).unwrap();

    let mut learner = scratch.start("learner --run run --config pod/config.toml");
    let _workers = ["actor", "evaluator"].map(|role| {
        let mut worker =
            scratch.program(light_worker().to_str().unwrap(), &format!("{role} --learner run"));
        scratch.spawn(worker.env("OUTPLY_PYTHON", "none"))
    });
    assert_eq!(learner.json()["latest_match"]["games"], 8);
}

#[test]
#[ignore = "needs Helm"]
fn pods_get_their_account_and_runtime_and_a_value_that_would_be_ignored_is_refused() {
    let (scratch, chart) = (Scratch::new(), project("deploy/helm/outply"));
    let helm = |values: &str| {
        scratch.program("helm", &format!("template night {} --set {values}", chart.display()))
    };
    let manifests = scratch.text(&mut helm(
        "serviceAccountName=all,learner.serviceAccountName=mirror,runtimeClassName=nvidia,actor.runtimeClassName=",
    ));
    for (line, pods) in [
        ("serviceAccountName: \"all\"", 2),
        ("serviceAccountName: \"mirror\"", 1),
        ("runtimeClassName: \"nvidia\"", 2),
    ] {
        assert_eq!(manifests.matches(line).count(), pods, "{line}");
    }
    for typo in ["serviceAcount", "actor.resources", "actor.enabled", "learner.count"] {
        scratch.spawn(&mut helm(&format!("{typo}=x"))).fails(1, typo.rsplit('.').next().unwrap());
    }
}

#[test]
fn the_image_looks_for_the_driver_where_gke_mounts_it() {
    let dockerfile = std::fs::read_to_string(project("Dockerfile")).unwrap();
    let last_stage = dockerfile.rsplit("\nFROM ").next().unwrap();
    assert!(last_stage.contains("\nENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64"));
}
