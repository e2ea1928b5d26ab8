//! `outply eval ladder` and `outply eval puzzles`.

use crate::rig::*;

/// A mate in one whose line gives one of two mates; a mate in two; a line whose first move is right and
/// whose second no engine would play; and a row with an illegal move.
pub const PUZZLES: &str = "PuzzleId,FEN,Moves,Rating,Themes
other,7k/5ppp/8/8/8/8/8/RR2K3 b - - 0 1,h8g8 a1a8,650,mate mateIn1
two,2r4k/5ppp/8/8/8/8/4R3/4R1K1 b - - 0 1,h8g8 e2e8 c8e8 e1e8,790,mate mateIn2
half,2r4k/5ppp/8/8/8/8/4R3/4R1K1 b - - 0 1,h8g8 e2e8 c8e8 g1h1,1500,odd
broken,7k/5ppp/8/8/8/8/8/RR2K3 b - - 0 1,h8h1 a1a8,650,mate
";

#[test]
fn any_mate_solves_a_puzzle_and_half_a_line_does_not() {
    let scratch = Scratch::new();
    // The second file's line takes the other mate, and its last puzzle has no mate to fall back on.
    let other = PUZZLES.replace("h8g8 a1a8", "h8g8 b1b8").replace(
        "2r4k/5ppp/8/8/8/8/4R3/4R1K1 b - - 0 1,h8g8 e2e8 c8e8 g1h1",
        "q6k/6pp/8/r2N4/8/8/6PP/R5K1 b - - 0 1,h7h6 a1a5 a8a5 d5b4",
    );
    for (text, solved) in [(PUZZLES, 3), (&other, 2)] {
        scratch.write("puzzles.csv", text);
        let mut solving =
            scratch.start("eval puzzles --player stockfish:depth=8 --puzzles puzzles.csv");
        let report = solving.json();
        assert!(
            report["puzzles"] == 3 && report["solved"] == solved && report["skipped"] == 1,
            "{report}"
        );
        assert!(
            report["bands"][0]["from"] == 600
                && report["bands"][0]["solved"] == 2
                && report["themes"]["mateIn2"]["accuracy"] == 1.0
        );
        assert!(solving.log().contains("puzzles.csv:5: skipped"));
    }
}

#[test]
#[ignore = "reads ../shared/data"]
fn stockfish_solves_most_real_puzzles_and_random_moves_few() {
    let files = std::fs::read_dir(project("../shared/data/puzzles"))
        .unwrap()
        .map(|file| file.unwrap().path());
    let file = files
        .filter(|path| path.to_string_lossy().contains(".csv"))
        .max_by_key(|path| path.metadata().unwrap().len())
        .unwrap();
    let accuracy = |player| {
        number(
            &Scratch::new().json(&format!(
                "eval puzzles --player {player} --count 200 --puzzles {}",
                file.display()
            ))["accuracy"],
        )
    };
    assert!(accuracy("stockfish:depth=10") > 0.75 && accuracy("random") < 0.05);
}

#[test]
fn a_weak_player_is_rated_through_the_weaker_rungs() {
    let report = Scratch::new().json("eval ladder --player random --games 4 --limit movetime=2");
    let rungs = items(&report["rungs"]);
    let rated: Vec<f64> = rungs
        .iter()
        .filter(|rung| rung["rated"] == true)
        .map(|rung| number(&rung["elo"]))
        .collect();
    assert!(rated.len() == 8 && rated.is_sorted() && report["time_control"] == "movetime=2");
    assert!(rungs[0]["name"] == "random" && rungs[0]["games"] == 16, "{report}");
    assert!(
        number(&report["elo"]) < rated[0] - 300.0
            && number(&report["elo_low"]) < number(&report["elo"]),
        "{report}"
    );
    assert!(
        (number(&report["elo"]) - number(&rungs[0]["elo"])).abs() < 200.0,
        "it rates like its twin: {report}"
    );
}

#[test]
fn a_player_that_beats_every_rung_is_outside_the_ladder() {
    let report =
        Scratch::new().json("eval ladder --player stockfish:depth=9 --games 2 --limit depth=1");
    assert!(report["outside"] == "above" && number(&report["elo_high"]).is_finite(), "{report}");
}
