//! `POST /score`, and the trainers that use it.

use serde_json::{Value, json};

use crate::rig::*;

const BACK_RANK: &str = "6k1/5ppp/8/8/8/8/7r/R3K3 w - - 0 1";

fn serve(scratch: &Scratch) -> (Process, String) {
    let server = scratch.start("env serve --engines 1");
    let url = server.url();
    (server, url)
}

fn post(scratch: &Scratch, url: &str, body: Value, seconds: u32) -> (u16, Value) {
    scratch.write("body.json", body.to_string());
    let (status, body) = scratch.curl(&format!("--max-time {seconds} --json @body.json {url}"));
    (status, serde_json::from_str(&body).unwrap_or_default())
}

#[test]
fn replies_are_ranked_by_their_moves_and_an_illegal_one_earns_the_least() {
    let scratch = Scratch::new();
    let (_server, url) = serve(&scratch);
    let replies = json!(["a1a8", "<move>Ra8#</move>", "a1d1", "a1a2", "a1b2", "I resign", null]);
    let items = json!([{ "fen": BACK_RANK, "replies": replies }, { "fen": BACK_RANK, "replies": ["x"] }, { "fen": BACK_RANK, "replies": [] }]);
    let graded =
        post(&scratch, &format!("{url}/score"), json!({ "items": items }), 60).1["items"].take();
    let rewards: Vec<f64> = crate::rig::items(&graded[0]["rewards"]).iter().map(number).collect();
    assert!(
        rewards[..2] == [1.0; 2]
            && rewards[1] > rewards[2]
            && rewards[2] > rewards[3]
            && rewards[3] > 0.0,
        "{graded}"
    );
    assert!(
        rewards[4..] == [-1.0; 3]
            && graded[1]["rewards"] == json!([-1.0])
            && graded[2]["rewards"] == json!([])
    );
    let (status, why) = post(
        &scratch,
        &format!("{url}/score"),
        json!({ "items": [items[0], { "fen": "x", "replies": [] }] }),
        60,
    );
    assert!(
        status == 400 && why["error"].as_str().unwrap().starts_with("items[1]: bad FEN"),
        "{why}"
    );

    // The same engine then finds the best move alone again.
    let first = post(
        &scratch,
        &format!("{url}/reset"),
        json!({ "task": { "format": 1.0, "fen": BACK_RANK } }),
        60,
    )
    .1;
    let step = post(
        &scratch,
        &format!("{url}/step"),
        json!({ "episode": first["episode"], "reply": "a1d1" }),
        60,
    )
    .1;
    assert_eq!(step["turn"]["cp_before"], 10_000);
}

#[test]
fn the_training_reward_is_given_by_name_and_a_history_shows_a_repetition() {
    let scratch = Scratch::new();
    let server = scratch.start("env serve --engines 1 --set reward.repetition=0.5");
    let score = |item: Value, reward: &str| {
        let (status, mut answer) = post(
            &scratch,
            &format!("{}/score", server.url()),
            json!({ "items": [item], "reward": reward }),
            60,
        );
        if status == 200 { answer["items"][0].take() } else { answer["error"].take() }
    };
    // White is a queen up. Qd8 mates, and Qd1 brings back the history's first position.
    let fen = "6k1/5ppp/8/8/8/8/3Q1PPP/6K1 w - - 3 3";
    let mut item = json!({ "fen": fen, "replies": ["Qd8#", "Qd1", "Qh8"] });
    assert!(number(&score(item.clone(), "expected-score")["rewards"][1]) > 0.7);
    item["history_fen"] = "6k1/5ppp/8/8/8/8/5PPP/3Q2K1 b - - 0 1".into();
    item["history"] = json!(["g8h8", "d1d2", "h8g8"]);
    assert_eq!(score(item.clone(), "expected-score")["rewards"], json!([1.0, 0.5, -1.0]));
    assert_eq!(score(item.clone(), "training")["rewards"], json!([1.25, -0.5, -1.5]));
    item["history"] = "g8h8 d1d3 h8g8".into();
    assert!(score(item.clone(), "training").as_str().unwrap().contains("does not lead to `fen`"));
    assert!(score(item, "other").as_str().unwrap().contains("`training`"));

    // Quality follows the scores as the manual says that they are shaped.
    let fen = "r3k3/ppp2ppp/8/3p4/4P3/8/PPP2PPP/R2QK2R w - - 0 1";
    let graded = score(json!({ "fen": fen, "replies": ["Qxd5", "a3"] }), "training");
    let shaped = [0, 1].map(|at| (400.0 * (number(&graded["scores"][at]) / 400.0).asinh()).round());
    let quality = 1.0 - (shaped[0] - shaped[1]) / 200.0;
    assert!(quality < 1.0 && (number(&graded["rewards"][1]) - quality).abs() < 1e-9, "{graded}");
    scratch.refuses("env serve --set reward.source=outcome", "leave out reward.source");
}

#[test]
fn a_request_that_its_client_has_abandoned_frees_the_engine() {
    // Each of these would keep the only engine busy for far longer than the test waits.
    let scratch = Scratch::new();
    let (server, url) = serve(&scratch);
    let item = json!({ "fen": outply_chess::Game::new().fen(), "replies": ["e4", "d4", "c4"] });
    for (route, body) in [
        ("score", json!({ "items": vec![&item; 500], "depth": 30 })),
        ("tasks", json!({ "count": 10_000 })),
    ] {
        assert_eq!(post(&scratch, &format!("{url}/{route}"), body, 1).0, 0);
        // The fields of each engine's CPU time.
        let work = || -> Vec<_> {
            let stat =
                |(pid, _)| std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
            children(server.id())
                .into_iter()
                .map(stat)
                .map(|stat| stat.split(' ').nth(13).map(String::from))
                .collect()
        };
        eventually("the engine to rest", || {
            let before = work();
            std::thread::sleep(std::time::Duration::from_secs(1));
            (work() == before).then_some(())
        });
        assert_eq!(post(&scratch, &format!("{url}/score"), json!({ "items": [item] }), 100).0, 200);
    }
}

#[test]
fn the_reward_function_takes_what_trl_passes_and_keeps_the_order() {
    let scratch = Scratch::new();
    let script = format!(
        "from outply.rewards import chess_reward; import chess; \
         chat = [{{'role': 'assistant', 'content': 'Ra8#'}}]; fens = ['{BACK_RANK}', chess.STARTING_FEN, '{BACK_RANK}']; \
         print(chess_reward(prompts=[], completions=['e4', 'Ra8', chat], fen=fens, trainer_state=None)); \
         assert chess_reward([' ' * 8000 + 'Ra8#'] * 1100, fens[:1] * 1100) == [1] * 1100"
    );
    scratch.write("reward.py", script);
    assert_eq!(
        scratch.text(&mut scratch.python(scratch.path("reward.py").to_str().unwrap(), "")).trim(),
        "[-1.0, -1.0, 1.0]"
    );
}

#[test]
#[ignore = "takes half a minute"]
fn the_example_trains_a_network_that_beats_random_moves_over_uci() {
    let scratch = Scratch::new();
    let mut train = scratch.python("../../../examples/own_network.py", "train net.pt");
    scratch.text(&mut train);
    let player = format!(
        "uci:{} {} uci net.pt",
        train.get_program().display(),
        project("examples/own_network.py").display()
    );
    let mut play =
        scratch.command(&format!("eval match --a '{player}' --b random --games 100 --json"));
    let played = scratch
        .spawn(play.envs(train.get_envs().filter_map(|(name, value)| Some((name, value?)))))
        .json();
    assert!(number(&played["elo_low"]) > 0.0 && played["forfeits_a"] == 0, "{played}");
}

#[test]
fn the_reward_function_grades_only_what_the_model_said_last() {
    let scratch = Scratch::new();
    let call =
        json!({ "role": "assistant", "content": null, "tool_calls": [{ "type": "function" }] });
    let tool = json!({ "role": "tool", "content": "Ra8#" });
    let parts = json!([{ "type": "thinking", "text": "Ra2" }, { "type": "text", "text": "Ra8#" }]);
    let answer = json!({ "role": "assistant", "content": parts });
    let rows = json!({
        "completions": [[call, tool], [call], "42", [call, tool, answer], []],
        "fen": [BACK_RANK, BACK_RANK, null, BACK_RANK, BACK_RANK],
    });
    scratch.write("rows.json", rows.to_string());
    scratch.write(
        "reward.py",
        "import json; from outply.rewards import chess_reward; print(chess_reward(**json.load(open('rows.json'))))",
    );
    assert_eq!(
        scratch.text(&mut scratch.python(scratch.path("reward.py").to_str().unwrap(), "")).trim(),
        "[-1.0, -1.0, None, 1.0, -1.0]"
    );
}
