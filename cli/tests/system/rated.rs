//! A checkpoint's rating, its licence, its dial and its own score.

use serde_json::{Value, json};

use crate::rig::*;

const SHORT: &str =
    "--set evaluation.games=2 --set evaluation.promotion_games=2 --set evaluation.final_games=2";

fn ask(scratch: &Scratch, checkpoint: &str, commands: &str) -> String {
    scratch.write("commands", commands);
    scratch.text(&mut scratch.program("sh", &format!("-c '{OUTPLY} uci {checkpoint} < commands'")))
}

#[test]
fn a_rating_goes_onto_the_card_and_its_dial_weakens_the_engine() {
    let scratch = Scratch::new();
    scratch.json("pretrain --run run --steps 150 --set deterministic=true");
    scratch.json("checkpoints pull run@latest --out plain");
    assert!(scratch.read("plain.md").contains("outply checkpoints rate plain"));
    assert!(scratch.read("plain.md").contains("Licence: not stated"));
    assert!(!ask(&scratch, "plain", "uci\n").contains("UCI_Elo"));
    scratch.refuses("uci plain --elo 900", "checkpoints rate");

    // Stockfish plays in lc0's place, and this notes the networks that it is given.
    scratch.script(
        "lc0",
        "sed -u -e '/WeightsFile/{w /dev/stderr' -e 'd}' 2> >(cat >>given) | stockfish \\
            | sed -u 's/^uciok/option name WeightsFile type string default none\\n&/'",
    );
    scratch.write("maia-1900.pb.gz", "");
    scratch.write("maia-1100.pb.gz", "");
    scratch.json(
        "checkpoints pull run@latest --out hub --huggingface --rate --games 4 --license CC-BY-4.0 --lc0 ./lc0",
    );
    let rating = scratch.json("checkpoints show run@latest")["rating"].take();
    let [elo, low, high] = ["elo", "elo_low", "elo_high"].map(|key| number(&rating["ladder"][key]));
    let rungs = items(&rating["maia"]["rungs"]).iter();
    assert!(
        rungs.map(|it| [&it["elo"], &it["games"]].map(number)).eq([[1100.0, 4.0], [1900.0, 4.0]])
    );
    let given = scratch.read("given");
    assert!(
        given.contains("/maia-1100.pb.gz") && given.trim().ends_with("/maia-1900.pb.gz"),
        "{given}"
    );
    let card = scratch.read("hub/README.md");
    let figure = format!("Stockfish ladder: {elo:.0} (95% interval {low:.0} to {high:.0})");
    for part in [
        &figure,
        "Rating on the Maia ladder: ",
        "Scale   Stockfish 16's UCI_Elo",
        "Licence: CC-BY-4.0",
        "\nlicense: cc-by-4.0\n---",
    ] {
        assert!(card.contains(part), "{part} is not in: {card}");
    }
    scratch.refuses("checkpoints pull run@latest --out x --license 'a: b'", "such as mit");

    let model = "hub/model.safetensors";
    assert!(
        ask(&scratch, model, "uci\n").contains(&format!("UCI_Elo type spin default {elo:.0} min "))
    );
    // So weak a policy repeats moves at its top level, and draws many won games. Both levels are below that.
    let (strong, weak) = (elo.round() - 150.0, elo.round() - 550.0);
    let played = scratch.json(&format!(
        "eval match --a 'uci:{OUTPLY} uci {model} --elo {strong}' --b 'uci:{OUTPLY} uci {model}' \
         --option-b UCI_LimitStrength=true --option-b UCI_Elo={weak} --games 600 --seed 5"
    ));
    assert!((200.0..600.0).contains(&number(&played["elo"])), "{played}");

    // A rating belongs to its weights, and not to their file's name.
    scratch.json("pretrain --run other --steps 1");
    scratch.json(&format!("checkpoints pull other@latest --out {model}"));
    assert_eq!(scratch.json(&format!("checkpoints show {model}"))["rating"], Value::Null);
}

#[test]
fn a_rating_of_format_1_is_read() {
    let (scratch, fixtures) = (Scratch::new(), project("cli/tests/fixtures"));
    scratch.write("model", std::fs::read(fixtures.join("policy-format-2.safetensors")).unwrap());
    scratch
        .write("model.rating.json", std::fs::read(fixtures.join("rating-format-1.json")).unwrap());
    assert!(
        ask(&scratch, "model", "uci\n").contains("UCI_Elo type spin default 900 min 450 max 900")
    );
    let card = scratch.text(&mut scratch.command("checkpoints show model"));
    assert!(
        card.contains("Stockfish ladder: 900 (95% interval 800 to 1000)")
            && card.contains(
                "Maia ladder: under 700; the games give no lower end.\nThat lies outside"
            ),
        "{card}"
    );
}

#[test]
fn maia_networks_that_are_named_and_missing_are_refused_before_any_game() {
    let scratch = Scratch::trained();
    scratch.refuses("checkpoints rate run@latest --lc0 /bin/true --maia .", "maia-1500.pb.gz");
    scratch.write("maia-1100.pb.gz", "");
    scratch.refuses("checkpoints rate run@latest --lc0 stockfish --maia .", "WeightsFile");
}

#[test]
fn only_a_trained_value_head_gives_the_score() {
    let scratch = Scratch::new();
    scratch.json(&format!("train --run run --steps 250 --set grpo.groups_per_step=96 --set scoring.late_fraction=0 {SHORT}"));
    // Taking the pawn on d5 is a gain by the material after the move, and loses the queen.
    let go = "position fen rnbqkbnr/ppp2ppp/4p3/3p4/8/4PQ2/PPPP1PPP/RNB1KBNR w KQkq - 0 3\ngo searchmoves f3d5\n";
    let score = |checkpoint| {
        let said = ask(&scratch, checkpoint, go);
        let cp: i32 =
            said.split("score cp ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
        (cp, said.contains("cp is the network's own"))
    };
    assert_eq!(score("run@reference"), (100, false));
    assert!(matches!(score("run@latest"), (..-150, true)), "{:?}", score("run@latest"));
}

#[test]
fn each_player_of_a_tournament_has_its_own_options() {
    let scratch = Scratch::new();
    let report = scratch.json(
        "eval tournament --gauntlet --players stockfish:depth=6 'stockfish:depth=6,Skill Level=0' stockfish:depth=6 \
         --option '3:Skill Level=1' --games 8",
    );
    let opponents =
        items(&report["matches"]).iter().map(|it| (it["b"].clone(), number(&it["score"]) > 0.7));
    assert_eq!(
        json!(opponents.collect::<Vec<_>>()),
        json!([
            ["stockfish:depth=6,Skill Level=0", true],
            ["stockfish:depth=6,Skill Level=1", true]
        ])
    );
    scratch.refuses(
        "eval tournament --players random stockfish --option 3:Hash=2 --games 2",
        "from 1 to 2",
    );
    scratch.refuses("eval tournament --players random stockfish:dept=2 --games 2", "dept");
}
