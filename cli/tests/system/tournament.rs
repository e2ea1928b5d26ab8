//! `outply eval tournament`.

use crate::rig::*;

#[test]
fn its_ratings_agree_with_an_independent_fit_of_its_pgn() {
    let place = Place::new();
    let players = "stockfish:depth=1 stockfish:depth=2 stockfish:nodes=200";
    let report =
        place.json(&format!("eval tournament --players {players} --games 30 --pgn all.pgn"));
    let fitted: serde_json::Value =
        serde_json::from_str(&place.text(&mut place.python("fit_ratings.py", "all.pgn"))).unwrap();
    assert_eq!(items(&report["players"]).len(), 3);
    for player in items(&report["players"]) {
        let [elo, low, high] = ["elo", "elo_low", "elo_high"].map(|key| number(&player[key]));
        let theirs = number(&fitted[player["name"].as_str().unwrap()]);
        assert!(
            (elo - theirs).abs() < 0.5 && low < elo && elo < high && player["games"] == 60,
            "{player} {fitted}"
        );
    }
}

#[test]
fn in_a_gauntlet_only_the_first_plays_and_a_player_without_a_point_gets_only_a_bound() {
    let place = Place::new();
    let line = "eval tournament --gauntlet --players stockfish:depth=4 stockfish:depth=3 random --games 12";
    let report = place.json(line);
    assert!(
        items(&report["matches"]).iter().map(|each| &each["a"]).eq(["stockfish:depth=4"; 2].iter())
    );
    let last = &report["players"][2];
    assert!(
        last["name"] == "random"
            && last["bounded"] == false
            && report["players"][0]["bounded"] == true,
        "{report}"
    );
    assert!(place.text(&mut place.command(line)).contains("under -"));
    place.refuses("eval tournament --players random --games 2", "from 2 to 64");
    place.refuses("eval tournament --players random random --games 2", "twice");
}
