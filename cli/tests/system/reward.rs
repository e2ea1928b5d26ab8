//! `outply reward`.

use crate::rig::*;

const START: &str = "reward --fen 'rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1'";

#[test]
fn each_term_shows_where_it_applies() {
    let scratch = Scratch::new();
    let total = |line: &str| number(&scratch.json(line)["total"]);
    let best = total(&format!("{START} --move e2e4 --cp 30 --best-cp 30"));
    let worse = total(&format!("{START} --move g2g4 --cp -70 --best-cp 30"));
    let repeating =
        total(&format!("{START} --history 'g1f3 g8f6 f3g1' --move f6g8 --cp -5000 --best-cp 0"));
    let illegal = scratch.json(&format!("{START} --move e2e5"));
    let mating = scratch.json("reward --fen '6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1' --move a1a8");
    assert!(
        illegal["legal"] == false
            && number(&mating["mate"]) > 0.0
            && mating["cp"] == mating["best_cp"]
    );
    assert!(
        [number(&illegal["total"]), repeating, 0.0, worse, best, number(&mating["total"])]
            .is_sorted_by(|a, b| a < b)
    );
}

#[test]
fn bad_text_is_refused() {
    let scratch = Scratch::new();
    scratch.refuses("reward --fen 'not a fen' --move e2e4", "--fen");
    scratch.refuses(&format!("{START} --history 'e2e4 e2e4' --move e7e5"), "--history, move 2");
    scratch.refuses(&format!("{START} --move Nf3"), "not a UCI move");
}
