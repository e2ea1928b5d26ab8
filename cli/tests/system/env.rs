//! The text environment's commands, with no model.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::rig::*;

#[test]
fn tasks_are_seeded_distinct_and_for_both_colours_and_the_self_check_passes() {
    let place = Place::new();
    for (name, count, seed) in [("a", 6, 1), ("b", 3, 1), ("c", 3, 2)] {
        assert_eq!(
            place.json(&format!("env tasks --count {count} --seed {seed} --out {name}"))["tasks"],
            count
        );
    }
    assert!(place.read("a").starts_with(&place.read("b")));
    let fens: HashSet<String> = [place.lines("a"), place.lines("c")]
        .concat()
        .iter()
        .map(|task| task["fen"].to_string())
        .collect();
    assert_eq!((fens.len(), fens.iter().filter(|fen| fen.contains(" b ")).count()), (9, 4));
    assert_eq!(place.json("env check")["ok"], true);

    place.write("saved", format!("\u{feff}\r\n{}", place.read("b").replace('\n', "\r\n\r\n")));
    let play = |tasks: &str| {
        format!("env eval --player random --max-agent-moves 1 --tasks {tasks} --out {tasks}-out")
    };
    assert_eq!(place.json(&play("saved")), place.json(&play("b")));
    place.write("bad", place.read("b") + "{\"fen\": \"8/8 w\"}\n");
    place.refuses(&play("bad"), "bad:4: bad FEN");
}

#[test]
fn the_reward_ranks_players_and_only_classic_pays_for_quitting() {
    let place = Place::new();
    place.json("env tasks --count 16 --out tasks");
    let play = |player: &str, rubric: &str| {
        let line = format!(
            "env eval --player {player} --rubric {rubric} --tasks tasks --out {rubric} --grader-depth 8 --max-agent-moves 12"
        );
        place.json(&line)["models"][0].take()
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

    let summary = place.json("env summarize guarded guarded/traces.jsonl classic");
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
    let place = Place::new();
    let traces =
        std::fs::read_to_string(project("cli/tests/fixtures/traces-format-1.jsonl")).unwrap();
    place.write("old", &traces);
    let mean = place.lines("old").iter().map(|trace| number(&trace["reward"]) / 2.0).sum::<f64>();
    assert!((number(&place.json("env summarize old")["models"][0]["reward"]) - mean).abs() < 1e-12);
    place.write("new", traces.replace("{\"format\":1,\"model\"", "{\"format\":2,\"model\""));
    place.refuses("env summarize new", "new:1: the trace has format 2; upgrade outply");
}

#[test]
fn the_server_plays_episodes_guards_them_and_forgets_idle_ones() {
    let place = Place::new();
    place.refuses("env serve --listen 0.0.0.0:0", "needs a token");
    place.write("token", "secret");
    let server = place
        .start("env serve --token-file token --idle-seconds 3 --max-episodes 2 --grader-depth 4");
    let url =
        eventually("the server", || serde_json::from_str::<Value>(&server.printed()).ok())["url"]
            .take();
    let url = url.as_str().unwrap();
    let post = |route: &str, body: Value| {
        place.write("body", body.to_string());
        let (status, text) =
            place.curl(&format!("{url}/{route} --json @body -H 'Authorization: Bearer secret'"));
        (status, serde_json::from_str::<Value>(&text).unwrap())
    };
    assert_eq!(
        (
            place.curl(&format!("{url}/reset --json {{}}")).0,
            place.curl(&format!("{url}/healthz")).0
        ),
        (401, 200)
    );
    let reset = |fen: &str, settings: Value| {
        post("reset", json!({ "task": { "fen": fen }, "settings": settings }))
    };
    let back_rank = "6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1";

    let episode = reset(back_rank, json!({ "rubric": "classic" })).1["episode"].take();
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
        (reset("8/8 w", json!({})).0, reset(back_rank, json!({ "depth": 1 })).0),
        (400, 400)
    );
    let idle = reset(back_rank, json!({})).1["episode"].take();
    assert_eq!([(); 2].map(|()| reset(back_rank, json!({})).0), [200, 429]);
    std::thread::sleep(std::time::Duration::from_millis(3100));
    assert_eq!(post("step", json!({ "episode": idle, "reply": "Ra8" })).0, 404);
    assert_eq!(reset(back_rank, json!({})).0, 200);
}
