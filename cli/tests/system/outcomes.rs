//! Rewards from the results of games.

use crate::rig::*;

const OUTCOME: &str = "--set reward.source=outcome --set play.playout_plies=1 --set grpo.groups_per_step=8 --set evaluation.games=2 \
    --set evaluation.promotion_games=2 --set evaluation.final_games=2";
/// Ra8 mates. If the rook leaves its rank in any other way, Rb1 mates.
const BACK_RANKS: &str = "6k1/1p3ppp/8/8/8/1r6/5PPP/R5K1 w - - 0 1";

/// The rewards that the run's kept groups gave each move.
fn rewards(scratch: &Scratch, run: &str) -> Vec<(String, f64)> {
    let kept: serde_json::Value =
        serde_json::from_str(&scratch.read(&format!("{run}/groups.json"))).unwrap();
    let moves = items(&kept["groups"]).iter().flat_map(|group| items(&group["moves"]));
    moves.map(|it| (it["uci"].as_str().unwrap().into(), number(&it["reward"]))).collect()
}

#[test]
fn with_no_engine_a_policy_learns_the_move_that_wins() {
    let scratch = Scratch::new();
    scratch.write("start.fen", BACK_RANKS);
    scratch.json(&format!(
        "train --run run --steps 60 --positions start.fen --set play.max_plies=1 --engine /no/such/engine {OUTCOME}"
    ));
    let card = scratch.text(&mut scratch.command("checkpoints show run@latest"));
    assert!(card.contains("Scored by   the results of games"), "{card}");
    for (checkpoint, finds_it) in [("reference", false), ("latest", true)] {
        scratch.script(
            "ask",
            &format!("printf 'position fen {BACK_RANKS}\\ngo\\n' | {OUTPLY} uci run@{checkpoint}"),
        );
        assert_eq!(
            scratch.text(&mut scratch.program("bash", "ask")).contains("bestmove a1a8"),
            finds_it
        );
    }

    // A group of one move, drawn eight times, earns its result too.
    scratch.json(&format!(
        "train --config grpo --run sure --init run@latest --steps 1 --positions start.fen --set play.max_plies=1 \
         --set play.temperature=0.01 {OUTCOME}"
    ));
    assert_eq!(rewards(&scratch, "sure"), vec![("a1a8".into(), 1.0); 8]);
}

#[test]
fn each_kind_of_opponent_makes_the_replies() {
    let scratch = Scratch::new();
    scratch.write("start.fen", BACK_RANKS);
    // This network has learnt to mate on the back rank.
    scratch.write(
        "mates.fen",
        ["a2", "a3", "a4", "a5", "a6", "a7"]
            .map(|square| {
                let mut game = outply_chess::Game::from_fen(BACK_RANKS).unwrap();
                game.play_uci(&format!("a1{square}")).unwrap();
                game.fen() + "\n"
            })
            .concat(),
    );
    scratch.json("pretrain --run mater --steps 40 --positions mates.fen --set play.max_plies=1");
    for (run, settings, punishes) in [
        ("a", "play.opponent=random", false),
        ("b", "play.opponent=stockfish:depth=2", true),
        ("c", "play.opponent=mater@latest", true),
        ("d", "play.opponent=mater@latest --set play.inference=learner", true),
    ] {
        scratch.json(&format!(
            "train --run {run} --steps 1 --positions start.fen --set play.max_plies=1 --set play.game_temperature=0 \
             --set grpo.group_size=32 {OUTCOME} --set {settings}"
        ));
        let all = rewards(&scratch, run);
        let of = |moves: &[&str]| -> Vec<f64> {
            all.iter().filter(|it| moves.contains(&&*it.0)).map(|it| it.1).collect()
        };
        assert_eq!((of(&["a1a8"]), of(&["h2h3"])), (vec![1.0; 8], vec![0.5; 8]), "{settings}");
        let lost =
            of(&["a1a4", "a1a5", "a1a6", "a1a7"]).iter().filter(|&&reward| reward == 0.0).count();
        assert_eq!(lost >= 16, punishes, "{settings}: {lost} of 32 were lost");
    }
}

#[test]
fn a_stockfish_that_sees_many_mates_plays_the_quickest() {
    let scratch = Scratch::new();
    // Rb8 mates after either of Black's moves, and most other moves mate later.
    scratch.write("lost.fen", "4k3/R7/8/8/8/8/1R6/1Q5K b - - 0 1");
    scratch.json(&format!(
        "train --run run --steps 1 --positions lost.fen --set play.max_plies=1 --set grpo.keep_flat=true \
         --set play.opponent=stockfish:depth=6 {OUTCOME}"
    ));
    let all = rewards(&scratch, "run");
    assert!(!all.is_empty() && all.iter().all(|it| it.1 == 0.0), "{all:?}");
}

#[test]
fn what_needs_scores_is_refused_and_so_is_an_actor_without_the_engine_that_a_run_needs() {
    let scratch = Scratch::new();
    for (setting, cause) in [
        ("grpo.ranking=0.1", "set grpo.ranking=0"),
        ("record.scores=true", "set record.scores=false"),
        ("play.opponent=stockfish:elo=1500", "stockfish:depth=N"),
        ("play.opponent=nobody", "cannot read"),
    ] {
        scratch.refuses(
            &format!("train --run run --set reward.source=outcome --set {setting}"),
            cause,
        );
    }
    scratch.refuses("train --dry-run --set play.opponent=random", "reward.source=outcome");
    let _learner = scratch.start("learner --config small.toml --run run");
    let mut actor =
        scratch.start(&format!("actor --engines 0 --learner {}", scratch.endpoints("run").0));
    assert!(
        actor.status() != Some(0) && actor.log().contains("leave out --engines 0"),
        "{}",
        actor.log()
    );
}
