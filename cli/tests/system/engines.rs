//! Engines that are slow to load, fail to, or hide their options. Each is Stockfish behind a script.

use crate::rig::*;

/// `cases` are arms of a shell's `case` on each line that the engine is sent.
fn wrap(scratch: &Scratch, cases: &str) {
    let stockfish = outply_uci::find_stockfish(None).unwrap();
    let filter = format!("while read -r line; do case $line in {cases} esac; echo \"$line\"; done");
    scratch.script("engine", &format!("exec 3>&1\n{filter} | {}", stockfish.display()));
}

const MATCH: &str =
    "eval match --a uci:./engine --b random --limit depth=1 --games 2 --concurrency 1";

#[test]
#[ignore = "takes half a minute"]
fn an_engine_that_takes_25_seconds_to_load_plays() {
    let scratch = Scratch::new();
    wrap(&scratch, "ucinewgame) [[ -e loaded ]] || { sleep 25; touch loaded; } ;;");
    let played = scratch.json(MATCH);
    assert!(played["forfeits_a"] == 0 && played["wins"] == 2, "{played}");
}

#[test]
fn an_engine_that_cannot_start_is_quoted() {
    let scratch = Scratch::new();
    scratch.script("engine", "echo 'Engine 1.0'; echo 'info string ERROR: no file net.nnue'; echo 'info string Bye'; exit 1");
    scratch.refuses(MATCH, "ERROR: no file net.nnue");
    wrap(&scratch, "ucinewgame) echo 'error Cannot read weights from x.pb' >&3 ;;");
    scratch.refuses(MATCH, "Cannot read weights from x.pb");
}

#[test]
fn an_option_that_is_not_listed_is_sent_only_with_a_plus() {
    let scratch = Scratch::new();
    wrap(&scratch, "*Hidden*) echo \"$line\" >>sent; continue ;;");
    scratch.refuses(&format!("{MATCH} --option-a Hidden=1.5"), "put + before the name");
    scratch.json(&format!("{MATCH} --option-a +Hidden=1.5"));
    assert_eq!(scratch.read("sent"), "setoption name Hidden value 1.5\n");
    scratch.refuses(&format!("{MATCH} --option-a '+Hidden=1\nquit'"), "line break");
}
