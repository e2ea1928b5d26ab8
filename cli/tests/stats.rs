//! `outply eval stats` and `outply eval games-needed`.

use std::collections::HashMap;
use std::process::{Command, Output};

use serde_json::Value;

fn eval(arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_outply")).arg("eval").args(arguments).output().unwrap()
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

fn json(arguments: &[&str]) -> Value {
    let output = eval(&[arguments, &["--json"]].concat());
    assert!(output.status.success(), "{arguments:?}: {output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

/// JSON writes NaN and infinity as null, so being a number is being finite.
fn number(result: &Value, field: &str) -> f64 {
    result[field].as_f64().unwrap_or_else(|| panic!("{field} is not a number in {result}"))
}

#[test]
#[ignore = "reads ../shared/data"]
fn stats_reproduces_the_figures_that_fastchess_and_fishtest_publish() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/data/stats/pentanomial.tsv");
    let table = std::fs::read_to_string(path).unwrap();
    let (header, rows) = table.split_once('\n').unwrap();
    let mut compared = 0;
    for row in rows.lines() {
        let row: HashMap<_, _> = header.split('\t').zip(row.split('\t')).collect();
        let counts = ["LL", "LD", "DD_WL", "WD", "WW"].map(|column| row[column]).join(",");
        let mut line = format!("stats --pentanomial {counts}");
        if !row["model"].is_empty() {
            line += &format!(" --model {} --sprt {},{}", row["model"], row["elo0"], row["elo1"]);
        }
        let result = json(&words(&line));
        for column in ["elo", "elo_error", "los_percent", "nelo", "nelo_error", "llr"] {
            let Ok(published) = row[column].parse::<f64>() else { continue };
            let ours = match column {
                "los_percent" => 100.0 * number(&result, "los"),
                _ => number(&result, column),
            };
            assert!(
                (ours - published).abs() <= 0.01,
                "{line}: {column} is {ours}, not {published}"
            );
            compared += 1;
        }
    }
    assert!(compared >= 17, "only {compared} figures were compared");
}

#[test]
fn one_sided_and_tiny_matches_give_finite_figures_and_a_wide_interval() {
    for counts in ["0,0,0,0,20", "20,0,0,0,0", "0,0,20,0,0", "0,0,0,1,0", "0,0,0,1,1", "0,0,0,0,0"]
    {
        let result = json(&["stats", "--pentanomial", counts, "--sprt", "0,5"]);
        for field in ["elo", "los", "nelo", "nelo_error"] {
            number(&result, field);
        }
        assert!(number(&result, "elo_error") > 100.0, "{result}");
        assert!(number(&result, "llr").abs() < 1.0 && result["verdict"].is_null(), "{result}");
    }
}

#[test]
fn negative_hypotheses_and_pasted_counts_are_read() {
    let plain = json(&words("stats --pentanomial 30,900,2000,1000,40 --sprt=-1.75,0.25"));
    assert!(number(&plain, "llr") > 0.0);
    for counts in ["[30, 900, 2000, 1000, 40]", "30 900 2000 1000 40", "30;900;2000;1000;40"] {
        assert_eq!(json(&["stats", "--sprt", "-1.75,0.25", "--pentanomial", counts]), plain);
    }
    assert!(json(&words("stats --pentanomial 1,2,3,4,5"))["llr"].is_null());
}

#[test]
fn the_text_names_the_verdict_and_the_scale() {
    let output = eval(&words("stats --pentanomial 20,60,120,100,40 --sprt 0,20 --model logistic"));
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(text.contains("0 against 20 Elo: H1"), "{text}");
}

#[test]
fn games_needed_answers_in_both_directions() {
    let by_games = json(&words("games-needed --games 200"));
    assert_eq!((number(&by_games, "elo").round(), number(&by_games, "games")), (48.0, 200.0));
    assert_eq!(by_games["ladder_games"], 816);

    // 70.44 Elo is a score of 0.6.
    for elo in ["70.44", "-70.44"] {
        let by_elo = json(&["games-needed", "--elo", elo]);
        assert_eq!((number(&by_elo, "games"), number(&by_elo, "ladder_games")), (93.0, 385.0));
        assert_eq!(by_elo["higher_power"]["games"], 189);
    }
    assert_eq!(json(&words("games-needed --elo 70.44 --power 0.8"))["games"], 189);
    assert_eq!(json(&words("games-needed --elo 0"))["games"], 0);
}

#[test]
fn bad_input_exits_with_2_and_names_its_cause() {
    for (line, cause) in [
        ("stats --pentanomial 10,20,30", "five counts"),
        ("stats --pentanomial 1,2,,3,4,5", "missing"),
        ("stats --pentanomial -1,2,3,4,5", "not a count"),
        ("stats --pentanomial 1,2,3.5,4,5", "not a count"),
        ("stats --pentanomial 1,2,3,4,99999999999999999999", "1000000000"),
        ("stats --pentanomial 1,2,3,4,5 --sprt 5,0", "below the second"),
        ("stats --pentanomial 1,2,3,4,5 --sprt 0,nan", "1200"),
        ("stats --pentanomial 1,2,3,4,5 --sprt 5", "two numbers"),
        ("stats --pentanomial 1,2,3,4,5 --sprt 0,5 --alpha 5", "0.05"),
        ("stats --pentanomial 1,2,3,4,5 --model bayesian", "logistic"),
        ("games-needed", "--elo"),
        ("games-needed --elo 5 --games 100", "cannot be used with"),
        ("games-needed --games 0", "--games"),
        ("games-needed --elo nan", "1200"),
        ("games-needed --elo 1e-300", "0.001"),
        ("games-needed --elo 5 --power 80", "0.8"),
    ] {
        let output = eval(&words(line));
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(2), "{line}: {message}");
        assert!(message.contains(cause), "{line}: {message}");
    }
}
