//! The built-in page and its diagnoses.

use serde_json::{Value, json};

use crate::rig::*;

fn overview(scratch: &Scratch, http: &str) -> Value {
    serde_json::from_str::<Value>(&scratch.curl(&format!("{http}/api/runs")).1).unwrap()[0].take()
}

fn diagnoses(scratch: &Scratch, http: &str) -> Vec<String> {
    items(&overview(scratch, http)["diagnoses"])
        .iter()
        .map(|each| each["id"].as_str().unwrap().into())
        .collect()
}

/// Returns its remedy.
fn await_diagnosis(scratch: &Scratch, id: &str) -> String {
    let http = scratch.endpoints("run").1;
    eventually(id, || {
        let run = overview(scratch, &http);
        Some(
            items(&run["diagnoses"]).iter().find(|each| each["id"] == id)?["remedy"]
                .as_str()?
                .into(),
        )
    })
}

fn serve(scratch: &Scratch, runs: &str) -> (Process, String) {
    let server = scratch.start(&format!("dashboard {runs}"));
    let url = server.url();
    (server, url)
}

#[test]
fn runs_set_up_to_go_wrong_raise_their_diagnoses() {
    for (settings, id) in [
        ("small.toml --set scoring.depth=10", "actor_bound"),
        // Replaying keeps the learner busy however slowly the actor works.
        ("small.toml --set grpo.reuse=100 --set model.width=64", "learner_bound"),
        (
            "plain --set grpo.groups_per_step=32 --set grpo.learning_rate=0.2 --set grpo.beta=0 \
             --set grpo.scale=std --set grpo.keep_flat=true",
            "entropy_collapse",
        ),
        ("small.toml --set play.temperature=0.01", "mostly_flat"),
    ] {
        let scratch = Scratch::new();
        let _train = scratch.start(&format!(
            "train --run run --steps 1000000 --set checkpoint.every_steps=100000 \
             --set warm_start.fraction=0 --config {settings}"
        ));
        let remedy = await_diagnosis(&scratch, id);
        let pasted = remedy.split('`').rev().nth(1).expect(&remedy);
        let line = pasted
            .strip_prefix("outply ")
            .map_or(format!("train --run run {pasted}"), String::from);
        scratch.json(&format!("{line} --dry-run"));
    }
}

#[test]
fn missing_workers_are_diagnosed_and_a_healthy_run_has_no_learning_fault() {
    let scratch = Scratch::new();
    let _learner = scratch.start(
        "learner --config small.toml --run run --steps 100000 --set warm_start.fraction=0.0005",
    );
    await_diagnosis(&scratch, "no_actor");
    let (grpc, http) = scratch.endpoints("run");
    let actor = scratch.start(&format!("actor --engines 1 --learner {grpc}"));
    scratch.await_step("run", 200);
    await_diagnosis(&scratch, "evaluations_behind");
    let run = overview(&scratch, &http);
    assert!(
        items(&run["diagnoses"]).iter().all(|each| each["learning"] == false),
        "{}",
        run["diagnoses"]
    );
    drop(actor);
    await_diagnosis(&scratch, "actor_gone");
}

#[test]
fn the_advice_to_start_an_actor_works_on_a_run_that_has_a_token() {
    let scratch = Scratch::new();
    scratch.write("token", "a-secret-of-sixteen-letters");
    let _learner =
        scratch.start("learner --config small.toml --run run --steps 100000 --token-file token");
    scratch.endpoints("run");
    let advice = eventually("advice", || {
        let status = scratch.text(&mut scratch.command("status run"));
        Some(status.split('`').nth(1)?.strip_prefix("outply ")?.to_string())
    });
    let _actor = scratch.start(&advice);
    scratch.await_step("run", 2);
}

/// A run of `rows` steps whose reward climbs, and whose three matches have the given pairs.
fn write_run(scratch: &Scratch, rows: u64, pentanomial: [u64; 5]) {
    scratch.write("run/config.toml", "format = 1\n");
    let row = |step| {
        format!(
            "{{\"format\":1,\"step\":{step},\"seconds\":{step},\"phase\":\"grpo\",\"reward_mean\":{}}}\n",
            step as f64 / rows as f64
        )
    };
    scratch
        .write("run/metrics.jsonl", (1..=rows).map(row).collect::<String>() + "{\"format\":1,\"st");
    let played = outply_rating::Tally { pentanomial, ..Default::default() }.summary(0);
    let line = |step| json!({ "format": 1, "purpose": "reference", "step": step, "sha256": "", "opponent": 0, "promoted": false, "match": played });
    scratch
        .write("run/evaluations.jsonl", [1, 2, 3].map(|step| format!("{}\n", line(step))).concat());
}

#[test]
fn rising_reward_is_a_fault_only_without_rising_elo() {
    for (pentanomial, expected) in
        [([10, 25, 30, 25, 10], &["reward_without_elo"][..]), ([2, 8, 30, 35, 25], &[])]
    {
        let scratch = Scratch::new();
        write_run(&scratch, 100, pentanomial);
        let (_server, url) = serve(&scratch, "run");
        assert_eq!(diagnoses(&scratch, &url), expected);
        assert_eq!(
            items(&overview(&scratch, &url)["history"]).len(),
            100,
            "a short history comes whole"
        );
    }
}

#[test]
fn a_long_history_is_sampled_evenly_from_end_to_end() {
    let scratch = Scratch::new();
    write_run(&scratch, 200_000, [0, 0, 1, 0, 0]);
    let (_server, url) = serve(&scratch, "run");
    let run = overview(&scratch, &url);
    let steps: Vec<f64> = items(&run["history"]).iter().map(|row| number(&row["step"])).collect();
    assert!(
        steps.len() == 200
            && steps[0] < 10.0
            && steps.windows(2).all(|pair| (500.0..1500.0).contains(&(pair[1] - pair[0])))
    );
    assert_eq!(run["now"]["step"], 200_000);
}

#[test]
fn the_board_refuses_bad_questions_and_needs_the_token() {
    let scratch = Scratch::trained();
    scratch.write("token", "a-secret-of-sixteen-letters");
    let (_server, url) = serve(&scratch, "run --token-file token");
    let moves = format!("{url}/api/runs/0/checkpoints/30/moves");
    assert_eq!(scratch.curl(&moves).0, 401);
    let ask =
        |query: &str| scratch.curl(&format!("-u ':a-secret-of-sixteen-letters' '{moves}?{query}'"));
    let mated: Value = serde_json::from_str(&ask("moves=f2f3+e7e5+g2g4+d8h4").1).unwrap();
    assert_eq!(mated["outcome"], json!({ "result": "0-1", "reason": "checkmate" }));
    let too_long = format!("moves={}", "g1f3+g8f6+f3g1+f6g8+".repeat(501));
    for (query, cause) in [("moves=e2e5", "not legal"), ("fen=x", "FEN"), (&too_long, "2000 plies")]
    {
        let (status, why) = ask(query);
        assert!(status == 400 && why.contains(cause), "{why}");
    }
}

/// Each script of `browser/` starts the processes that it watches, and says at its top what it checks.
mod in_a_browser {
    use super::*;

    fn browse(scratch: Scratch, script: &str) {
        scratch.text(&mut scratch.python(&format!("browser/{script}.py"), ""));
    }

    #[test]
    #[ignore = "needs Chromium"]
    fn a_live_run_is_followed_and_its_names_stay_text() {
        browse(Scratch::new(), "live_run");
    }

    #[test]
    #[ignore = "needs Chromium"]
    fn an_open_page_ends_with_the_final_match() {
        browse(Scratch::new(), "finish");
    }

    #[test]
    #[ignore = "needs Chromium"]
    fn an_open_page_is_truthful_through_a_lost_actor_a_hang_and_a_kill() {
        browse(Scratch::new(), "faults");
    }

    #[test]
    #[ignore = "needs Chromium"]
    fn an_overlay_gives_each_run_its_own_exact_values() {
        browse(Scratch::new(), "overlay");
    }

    #[test]
    #[ignore = "needs Chromium"]
    fn a_game_is_played_to_its_end_with_a_promotion() {
        browse(Scratch::new(), "play");
    }

    #[test]
    #[ignore = "needs Chromium"]
    fn the_board_is_used_by_hand_and_keeps_its_game() {
        browse(Scratch::new(), "board");
    }

    #[test]
    #[ignore = "needs Chromium"]
    fn a_collapse_is_named_and_each_kind_of_reward_explained() {
        browse(Scratch::new(), "truth");
    }

    #[test]
    #[ignore = "needs Chromium"]
    fn a_healthy_run_soon_shows_its_strength_and_warns_of_nothing() {
        browse(Scratch::new(), "healthy");
    }

    #[test]
    #[ignore = "needs Chromium"]
    fn a_long_history_is_shown_before_it_has_all_been_read() {
        browse(Scratch::new(), "history");
    }

    #[test]
    #[ignore = "needs Chromium"]
    fn a_sweep_shows_its_curves_and_a_rated_checkpoint_offers_levels() {
        browse(Scratch::new(), "sweep");
    }

    #[test]
    #[ignore = "needs Chromium"]
    fn each_method_shows_only_what_it_has() {
        let scratch = Scratch::new();
        crate::methods::write_games(&scratch);
        browse(scratch, "methods");
    }
}
