//! The text environment's commands, with no model.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::rig::*;

#[test]
fn tasks_are_seeded_distinct_and_for_both_colours_and_the_self_check_passes() {
    let scratch = Scratch::new();
    for (name, count, seed) in [("a", 6, 1), ("b", 3, 1), ("c", 3, 2)] {
        assert_eq!(
            scratch.json(&format!("env tasks --count {count} --seed {seed} --out {name}"))["tasks"],
            count
        );
    }
    assert!(scratch.read("a").starts_with(&scratch.read("b")));
    let fens: HashSet<String> = [scratch.lines("a"), scratch.lines("c")]
        .concat()
        .iter()
        .map(|task| task["fen"].to_string())
        .collect();
    assert_eq!((fens.len(), fens.iter().filter(|fen| fen.contains(" b ")).count()), (9, 4));
    assert_eq!(scratch.json("env check")["ok"], true);

    scratch.write("saved", format!("\u{feff}\r\n{}", scratch.read("b").replace('\n', "\r\n\r\n")));
    let play = |tasks: &str| {
        format!("env eval --player random --max-agent-moves 1 --tasks {tasks} --out {tasks}-out")
    };
    assert_eq!(scratch.json(&play("saved")), scratch.json(&play("b")));
    scratch.write("bad", scratch.read("b") + "{\"fen\": \"8/8 w\"}\n");
    scratch.refuses(&play("bad"), "bad:4: bad FEN");
}

#[test]
fn the_reward_ranks_players_and_only_classic_pays_for_quitting() {
    let scratch = Scratch::new();
    scratch.json("env tasks --count 16 --out tasks");
    let play = |player: &str, rubric: &str| {
        let line = format!(
            "env eval --player {player} --rubric {rubric} --tasks tasks --out {rubric} --grader-depth 8 --max-agent-moves 12"
        );
        scratch.json(&line)["models"][0].take()
    };
    let [random, weak, strong, repeater, quitter] =
        ["random", "stockfish:depth=1", "stockfish:depth=8", "script:repeater", "script:quitter"]
            .map(|player| play(player, "guarded"));
    let is_below = |a: &Value, b: &Value| number(&a["reward_high"]) < number(&b["reward_low"]);
    assert!(
        is_below(&random, &weak) && number(&weak["reward_high"]) < number(&strong["reward"]),
        "{random} {weak} {strong}"
    );
    assert!(is_below(&repeater, &weak) && is_below(&quitter, &random), "{repeater} {quitter}");
    assert!(is_below(&play("random", "classic"), &play("script:quitter", "classic")));

    let summary = scratch.json("env summarize guarded guarded/traces.jsonl classic");
    assert!(items(&summary["models"]).iter().all(|model| model["episodes"] == 16));
    assert_eq!(items(&summary["differences"]).len(), 10 + 1);
    let is_ours = |each: &&Value| each["a"] == "stockfish:depth=8" && each["b"] == "random";
    let lead = items(&summary["differences"]).iter().find(is_ours).unwrap();
    assert!(
        (number(&lead["difference"]) - number(&strong["reward"]) + number(&random["reward"])).abs()
            < 1e-9
    );
    assert_eq!(lead["more_episodes_needed"], 0);
}

#[test]
fn traces_of_format_1_are_summarised_and_later_ones_are_refused() {
    let scratch = Scratch::new();
    let traces =
        std::fs::read_to_string(project("cli/tests/fixtures/traces-format-1.jsonl")).unwrap();
    scratch.write("old", &traces);
    let mean = scratch.lines("old").iter().map(|trace| number(&trace["reward"]) / 2.0).sum::<f64>();
    assert!(
        (number(&scratch.json("env summarize old")["models"][0]["reward"]) - mean).abs() < 1e-12
    );
    std::fs::copy(
        project("cli/tests/fixtures/dropped-format-1.jsonl"),
        scratch.path("dropped.jsonl"),
    )
    .unwrap();
    assert_eq!(scratch.json("env summarize old")["models"][0]["dropped_episodes"], 1);
    scratch.write("new", traces.replace("{\"format\":1,\"model\"", "{\"format\":2,\"model\""));
    scratch.refuses("env summarize new", "new:1: the trace has format 2; upgrade outply");
}

const BACK_RANK: &str = "6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1";

/// A server whose token is `secret`, and its URL.
fn serve(scratch: &Scratch, flags: &str) -> (Process, String) {
    scratch.write("token", "secret");
    let server = scratch.start(&format!("env serve --token-file token --grader-depth 4 {flags}"));
    let url = server.url();
    (server, url)
}

fn post(scratch: &Scratch, url: &str, route: &str, body: Value) -> (u16, Value) {
    scratch.write("body", body.to_string());
    let (status, text) =
        scratch.curl(&format!("{url}/{route} --json @body -H 'Authorization: Bearer secret'"));
    (status, serde_json::from_str(&text).unwrap())
}

#[test]
fn the_server_plays_episodes_and_guards_them() {
    let scratch = Scratch::new();
    scratch.refuses("env serve --listen 0.0.0.0:0", "needs a token");
    let (_server, url) = serve(&scratch, "--max-episodes 2");
    let post = |route: &str, body: Value| post(&scratch, &url, route, body);
    assert_eq!(
        (
            scratch.curl(&format!("{url}/reset --json {{}}")).0,
            scratch.curl(&format!("{url}/healthz")).0
        ),
        (401, 200)
    );
    let reset = |fen: &str, settings: Value| {
        post("reset", json!({ "task": { "fen": fen }, "settings": settings }))
    };

    let episode = reset(BACK_RANK, json!({ "rubric": "classic" })).1["episode"].take();
    let step = |reply: &str| post("step", json!({ "episode": episode, "reply": reply }));
    assert_eq!(step("Ra9").1["turn"]["illegal"], "no_move");
    let last = step("Mate: **Ra8#**").1;
    assert!(
        last["terminated"] == true && last["reward"] == 1.9 && last["score"]["end"] == "won",
        "{last}"
    );
    assert_eq!(step("Ra8").0, 400);
    assert_eq!(post("close", json!({ "episode": episode })).1["reward"], 1.9);
    assert_eq!(step("Ra8").0, 404);

    assert_eq!(
        (reset("8/8 w", json!({})).0, reset(BACK_RANK, json!({ "depth": 1 })).0),
        (400, 400)
    );
    assert_eq!([(); 3].map(|()| reset(BACK_RANK, json!({})).0), [200, 200, 429]);
}

#[test]
fn the_server_forgets_an_idle_episode_and_frees_its_place() {
    let scratch = Scratch::new();
    let (_server, url) = serve(&scratch, "--idle-seconds 1 --max-episodes 1");
    let reset = || post(&scratch, &url, "reset", json!({ "task": { "fen": BACK_RANK } }));
    let idle = reset().1["episode"].take();
    // A slow machine only makes the episode idle for longer.
    std::thread::sleep(std::time::Duration::from_millis(1100));
    assert_eq!(post(&scratch, &url, "step", json!({ "episode": idle, "reply": "Ra8" })).0, 404);
    assert_eq!(reset().0, 200);
}
