use outply_chess::formats::Record;
use outply_chess::uci;

use crate::read;
use crate::samples::EVALUATIONS;

#[test]
fn the_deepest_search_is_given_with_scores_for_the_side_to_move() {
    let mut lines = Vec::new();
    for record in read(".jsonl", EVALUATIONS).clean().records {
        let Record::Evaluation(it) = record else { panic!("{record:?}") };
        for line in it.lines {
            lines.push(format!("{} {} {}", it.depth, uci(line.moves[0]), line.score.get()));
        }
    }
    assert_eq!(lines, ["30 e1g1 10000", "30 h1h2 700", "20 e8e7 -40", "20 a8a2 10000"]);
}

#[test]
fn a_fault_anywhere_in_a_record_skips_all_of_it() {
    for (sound, broken, cause) in [
        ("h1h7", "h1g7", "\"h1g7\" is illegal"),
        ("\"h1h2\"", "\"\"", "no moves"),
        ("\"cp\":500,", "", "either `cp` or a `mate`"),
        ("\"mate\":12", "\"mate\":0", "other than 0"),
        (",\"depth\":30", "", "missing field `depth`"),
        ("\"depth\":30}]}", "\"dep", "one whole JSON record"),
        ("w K -", "w Q -", "no rook on a1"),
    ] {
        let reading = read(".jsonl", EVALUATIONS.replacen(sound, broken, 1));
        assert_eq!(reading.skipping(&[(1, cause)]).records.len(), 2);
    }
}
