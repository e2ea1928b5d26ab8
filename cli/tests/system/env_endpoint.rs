//! `env eval` against a mock endpoint, which injects the faults.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::rig::*;

pub struct Mock {
    pub scratch: Scratch,
    pub url: String,
    _server: Process,
}

impl Mock {
    /// With four tasks in `tasks.jsonl`.
    pub fn new() -> Self {
        let scratch = Scratch::new();
        let server = scratch.spawn(&mut scratch.python("mock_endpoint.py", ""));
        scratch.json("env tasks --count 4 --out tasks.jsonl");
        let url = eventually("the mock", || Some(server.printed().strip_suffix('\n')?.to_string()));
        Self { scratch, url, _server: server }
    }

    pub fn line(&self, model: &str, flags: &str) -> String {
        format!(
            "env eval --base-url {} --model {model} --out {model} --tasks tasks.jsonl --max-agent-moves 3 --grader-depth 4 {flags}",
            self.url
        )
    }

    /// Each episode's reward and conversation, by task and rollout. None may come twice.
    fn episodes(&self, model: &str) -> BTreeMap<String, Value> {
        let traces = self.scratch.lines(&format!("{model}/traces.jsonl"));
        let entry = |trace: &Value| {
            (
                format!("{} {}", trace["task"]["id"], trace["rollout"]),
                json!([trace["reward"], trace["turns"], trace["messages"]]),
            )
        };
        let episodes: BTreeMap<_, _> = traces.iter().map(entry).collect();
        assert_eq!(episodes.len(), traces.len());
        episodes
    }

    fn requests(&self, model: &str) -> Vec<Value> {
        self.scratch
            .lines("requests.jsonl")
            .into_iter()
            .filter(|each| each["model"] == model)
            .collect()
    }
}

#[test]
fn failed_requests_are_tried_again_and_are_no_illegal_moves() {
    let mock = Mock::new();
    for (model, retries) in [("steady", 7), ("faulty", 7), ("reasoner", 0)] {
        mock.scratch
            .json(&mock.line(model, &format!("--concurrency 1 --timeout 1 --retries {retries}")));
        assert_eq!(mock.episodes(model), mock.episodes("steady"));
    }
    let requests = mock.requests("faulty");
    assert_eq!(requests.len(), mock.requests("steady").len() + 7);
    for (at, (fault, wait)) in [("429", 2.0), ("429-ms", 1.5)].into_iter().enumerate() {
        let waited = number(&requests[at + 1]["time"]) - number(&requests[at]["time"]);
        assert!(requests[at]["fault"] == fault && waited >= wait);
    }

    for model in ["down", "filtered"] {
        mock.scratch.start(&mock.line(model, "--retries 1")).fails(1, "4 episodes are unfinished");
        assert!(mock.episodes(model).is_empty());
    }
}

#[test]
fn a_model_that_takes_no_system_message_gets_its_text_from_the_user() {
    let mock = Mock::new();
    mock.scratch.json(&mock.line("no-system", "--concurrency 1"));
    let (requests, trace) =
        (mock.requests("no-system"), &mock.scratch.lines("no-system/traces.jsonl")[3]);
    assert_eq!(requests.iter().filter(|each| each["messages"][0]["role"] == "system").count(), 1);
    let first = &trace["messages"][0];
    assert!(
        first["role"] == "user"
            && first["content"].as_str().unwrap().starts_with("You are playing chess.")
    );
    assert_eq!(requests[requests.len() - 1]["messages"][0], *first, "the trace has what was sent");
}

#[test]
fn a_fault_that_will_not_pass_gets_its_own_advice_and_no_grade() {
    let mock = Mock::new();
    for (model, status, advice) in [
        ("misparsed", 2, "reasoning parser"),
        ("broke", 2, "credit"),
        ("too-long", 1, "would be refused again"),
    ] {
        mock.scratch.start(&mock.line(model, "")).fails(status, advice);
        assert!(mock.episodes(model).is_empty());
    }
}

#[test]
fn traces_of_the_first_parser_are_summarised_apart_from_newer_ones_and_not_continued() {
    let mock = Mock::new();
    for model in ["old", "new"] {
        mock.scratch.json(&mock.line(model, "--episodes 2"));
    }
    let traces = mock.scratch.read("old/traces.jsonl");
    mock.scratch.write(
        "old/traces.jsonl",
        traces.replace("\"parser\":3,", "").replace("\"format\":1,", "\"format\":1.0,"),
    );
    let stored = || (mock.scratch.read("old/traces.jsonl"), mock.requests("old").len());
    let before = stored();
    assert_eq!(mock.scratch.json(&mock.line("old", "--episodes 2"))["models"][0]["parser"], 1);
    mock.scratch.refuses(&mock.line("old", ""), "reply parser 1");
    assert_eq!(stored(), before);
    assert_eq!(mock.scratch.json("env summarize old new")["differences"], json!([]));
    assert!(
        mock.scratch
            .text(&mut mock.scratch.command("env summarize old new"))
            .contains("read by parser 1")
    );
}

#[test]
fn paid_replies_of_the_first_parser_are_kept_and_not_graded_again() {
    let mock = Mock::new();
    // The first reply passes the cap, so no episode ends.
    mock.scratch.json(&mock.line("old", "--input-price 1000 --output-price 0 --max-cost 0.1"));
    let replies = mock.scratch.read("old/replies.jsonl").replace("\"parser\":3,", "");
    mock.scratch.write("old/replies.jsonl", &replies);
    mock.scratch.refuses(&mock.line("old", ""), "reply parser 1");
    assert_eq!(mock.scratch.read("old/replies.jsonl"), replies);
}

#[test]
fn reasoning_that_only_the_total_counts_is_paid_for_and_one_token_limit_is_sent() {
    let mock = Mock::new();
    let flags = r#"--episodes 1 --extra-body '{"max_completion_tokens": 77}'"#;
    let total = mock.scratch.json(&mock.line("thinker", flags))["models"][0]["total"].take();
    let requests = mock.requests("thinker");
    assert_eq!(total["completion_tokens"], 110 * requests.len());
    assert!(requests[0]["max_completion_tokens"] == 77 && requests[0]["max_tokens"].is_null());
}

#[test]
fn empty_cut_off_and_endless_replies_are_illegal_and_five_end_the_episode() {
    let mock = Mock::new();
    for (model, why) in [("silent", "no_move"), ("cut", "cut_off"), ("endless", "too_long")] {
        let mut process = mock.scratch.start(&mock.line(model, "--episodes 1"));
        let row = process.json()["models"][0].take();
        let trace = &mock.scratch.lines(&format!("{model}/traces.jsonl"))[0];
        assert!(row["illegal_moves"] == 5.0 && trace["turns"][4]["illegal"] == why, "{row}");
        assert!(
            (number(&row["reward"]) + 0.5 + number(&trace["start_win_probability"])).abs() < 1e-9
        );
        assert!(process.log().contains(&format!("reward {:+.3}", number(&row["reward"]))));
    }
}

#[test]
fn a_kill_loses_no_episode_and_pays_again_only_for_requests_in_flight() {
    let mock = Mock::new();
    mock.scratch.json(&mock.line("steady", "--rollouts 4"));
    let line = mock.line("slow", "--rollouts 4 --concurrency 2");
    let killed = mock.scratch.start(&line);
    eventually("some episodes", || (mock.episodes("slow").len() >= 3).then_some(()));
    mock.scratch.refuses(&line, "another evaluation is writing");
    drop(killed);
    mock.scratch
        .write("slow/traces.jsonl", mock.scratch.read("slow/traces.jsonl") + "{\"format\":1,\"mod");
    assert_eq!(mock.scratch.json(&line)["models"][0]["episodes"], 16);
    assert_eq!(mock.episodes("slow"), mock.episodes("steady"));
    assert!(mock.requests("slow").len() <= mock.requests("steady").len() + 2);
    mock.scratch.refuses(&format!("{line} --rubric classic"), "other settings");
}

#[test]
fn sixty_four_episodes_at_once_equal_one_at_a_time() {
    let mock = Mock::new();
    mock.scratch.json("book generate --count 64 --out tasks.epd");
    for (model, concurrency) in [("one", 1), ("many", 64)] {
        let line = mock
            .line(model, &format!("--opponent-random-move-prob 0.5 --concurrency {concurrency}"));
        mock.scratch.json(&line.replace("tasks.jsonl", "tasks.epd"));
    }
    assert!(mock.episodes("one").len() == 64 && mock.episodes("one") == mock.episodes("many"));
}

#[test]
fn the_key_is_sent_and_never_stored_and_the_cap_holds_across_runs() {
    let mock = Mock::new();
    let run = |model, cap| {
        let flags = format!(
            "--json --api-key-env KEY --header 'X-Team: chess' --concurrency 1 --input-price 1000 \
             --cached-input-price 100 --output-price 6000 --max-cost {cap}"
        );
        mock.scratch.spawn(mock.scratch.command(&mock.line(model, &flags)).env("KEY", "sk-secret"))
    };
    // A request costs 600 × 0.001 + 400 × 0.0001 + 10 × 0.006 = 0.7.
    for _ in 0..2 {
        let mut capped = run("steady", 3);
        capped.json();
        assert!(capped.log().contains("spending cap") && mock.requests("steady").len() == 5);
    }
    let total = number(&run("steady", 99).json()["models"][0]["total"]["cost"]);
    let requests = mock.requests("steady");
    assert!((total - 0.7 * requests.len() as f64).abs() < 1e-9);
    assert!(requests.iter().all(|each| each["headers"]["authorization"] == "Bearer sk-secret"
        && each["headers"]["x-team"] == "chess"));
    for pair in requests.windows(2).filter(|pair| items(&pair[1]["messages"]).len() > 2) {
        assert!(items(&pair[1]["messages"]).starts_with(items(&pair[0]["messages"])));
    }
    let mut refused = run("locked", 99);
    refused.fails(2, "401");
    assert!(
        !(refused.log() + &refused.printed() + &mock.scratch.read("steady/traces.jsonl"))
            .contains("sk-secret")
    );
}

#[test]
fn a_summary_counts_the_episodes_that_errors_dropped_until_they_are_played() {
    let mock = Mock::new();
    let dropped =
        || mock.scratch.json("env summarize steady")["models"][0]["dropped_episodes"].take();
    mock.scratch.json(&mock.line("steady", "--episodes 2"));
    assert_eq!(dropped(), 0);
    // The endpoint has gone, so the other two episodes fail, each time that they are tried.
    let unreachable = mock
        .line("steady", "--retries 0")
        .replace(&mock.url, &format!("http://127.0.0.1:{}", free_port()));
    for _ in 0..2 {
        mock.scratch.start(&unreachable).fails(1, "2 episodes are unfinished");
    }
    assert_eq!(dropped(), 2);
    assert!(
        mock.scratch
            .text(&mut mock.scratch.command("env summarize steady"))
            .contains("ended in errors")
    );
    mock.scratch.json(&mock.line("steady", ""));
    assert_eq!(dropped(), 0);
}

#[test]
fn the_cost_has_what_the_provider_charged_and_a_reply_that_the_server_gave_up_is_asked_for_again() {
    let mock = Mock::new();
    for (model, each) in [("own-key", 1.0625), ("credits", 1.0), ("aborting", 1.0)] {
        let total = mock.scratch.json(&mock.line(model, ""))["models"][0]["total"].take();
        assert_eq!(number(&total["cost"]), each * mock.requests(model).len() as f64, "{model}");
        assert_eq!(mock.episodes(model), mock.episodes("own-key"));
    }
    assert_eq!(mock.requests("aborting").len(), mock.requests("credits").len() + 2);
    // Each of its responses costs 1, and only the first two hold a reply.
    for _ in 0..2 {
        let mut capped = mock.scratch.start(&mock.line("gives-up", "--max-cost 4 --concurrency 1"));
        capped.status();
        assert!(capped.log().contains("spending cap"), "{}", capped.log());
        assert_eq!(mock.requests("gives-up").len(), 4);
    }
}

#[test]
fn a_conversation_that_the_server_has_cut_is_not_graded() {
    let mock = Mock::new();
    let line = |model| mock.line(model, "").replace("moves 3", "moves 8");
    mock.scratch.json(&line("roomy"));
    for model in ["cramped", "tiny"] {
        mock.scratch.start(&line(model)).fails(1, "OLLAMA_CONTEXT_LENGTH");
        assert!(mock.episodes(model).is_empty());
    }
}
