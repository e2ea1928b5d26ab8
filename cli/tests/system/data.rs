//! `outply data inspect` on real files, and `outply book generate`.

use crate::rig::*;

fn inspect(scratch: &Scratch, file: &str) -> [u64; 3] {
    let report =
        scratch.json(&format!("data inspect {}", project("../shared/data").join(file).display()));
    ["records", "plies", "skipped"].map(|field| report[field].as_u64().unwrap())
}

#[test]
#[ignore = "reads ../shared/data"]
fn counts_agree_with_python_chess() {
    let (scratch, table) = (
        Scratch::new(),
        std::fs::read_to_string(project("../shared/data/formats/expected.tsv")).unwrap(),
    );
    for row in table
        .lines()
        .skip(1)
        .map(|line| line.split('\t').collect::<Vec<_>>())
        .filter(|row| !row[0].ends_with(".perft"))
    {
        let [games, plies, errors, variants] =
            [1, 2, 3, 4].map(|at| row[at].parse::<u64>().unwrap());
        let found = inspect(&scratch, &format!("formats/{}", row[0]));
        assert_eq!(found[0] + found[2], games, "{}", row[0]);
        if row[0].ends_with("corrupted.pgn") {
            assert_eq!(found[2], 1, "a game that is cut off inside a move is skipped");
        } else if errors + variants == 0 {
            assert_eq!(found, [games, plies, 0], "{}", row[0]);
        } else if row[0].ends_with(".pgn") {
            assert_eq!(found[2], errors + variants, "{}", row[0]);
        }
    }
}

#[test]
#[ignore = "reads ../shared/data"]
fn real_games_books_puzzles_and_evaluations_give_their_published_counts() {
    let scratch = Scratch::new();
    assert_eq!(inspect(&scratch, "games/annotated_wcc_2023.pgn.zst"), [3, 216, 0]);
    assert_eq!(inspect(&scratch, "games/lichess_2025-05_head.pgn.zst"), [438, 28_538, 0]);
    for (file, records, skipped) in [
        ("games/masters_01.pgn.zst", 48_000, 0),
        ("games/masters_02.pgn.zst", 47_999, 1),
        ("books/8moves_v3.pgn.zst", 34_700, 0),
        ("books/2moves_v1.pgn.zst", 40_457, 0),
        ("books/UHO_4060_v4.epd.zst", 241_670, 0),
        ("puzzles/lichess_4col.csv", 12_154, 0),
        ("puzzles/lichess_10col.csv", 1_988, 0),
        ("evals/lichess_evals_converted.jsonl", 1_000, 0),
    ] {
        let found = inspect(&scratch, file);
        assert_eq!([found[0], found[2]], [records, skipped], "{file}");
    }
}

#[test]
fn a_generated_book_is_accepted_by_pgn_extract_without_duplicates() {
    let scratch = Scratch::new();
    assert_eq!(scratch.json("book generate --count 300 --seed 4 --out book.pgn")["openings"], 300);
    assert_eq!(scratch.json("data inspect book.pgn")["records"], 300);
    let kept = scratch.text(&mut scratch.program("pgn-extract", "--quiet --noduplicates book.pgn"));
    assert_eq!(kept.matches("[Event ").count(), 300);
}
