//! Checked groups and positions as the rows that are recorded, or shown to a reward program.

use outply_chess::uci;
use outply_proto::{DrawnMove, ScoredGroup, ScoredPosition};
use outply_run::scores::{RowKind, ScoredRow};

pub fn of_group(ScoredGroup { game, samples, .. }: &ScoredGroup) -> ScoredRow {
    // An actor searches no group whose legal moves are all the same, and gives that move 0.
    let mut legal = samples.iter().filter_map(|sample| sample.played);
    let was_searched = legal.next().is_some_and(|first| legal.any(|other| other != first));
    let scored = |sample: &DrawnMove| {
        let text = sample.played.map_or_else(|| sample.index.to_uci(game.turn()), uci);
        (text, sample.cp.filter(|_| was_searched))
    };
    let mut row = ScoredRow::new(RowKind::Group, game, samples.iter().map(scored));
    row.probabilities = samples.iter().map(|sample| sample.log_probability.exp()).collect();
    row
}

pub fn of_position(ScoredPosition { game, scores }: &ScoredPosition) -> ScoredRow {
    let scored =
        game.legal_moves().iter().zip(scores).map(|(&played, &cp)| (uci(played), Some(cp)));
    ScoredRow::new(RowKind::Position, game, scored)
}
