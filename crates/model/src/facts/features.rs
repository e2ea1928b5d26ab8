//! A batch of positions and moves, as rows of the table.

use fearless_simd::{Level, dispatch};
use outply_chess::shakmaty::{Bitboard, Chess, Move, Position, Square};

use super::board::{Board, View};
use super::moves::{illegal_row, move_rows};
use super::pieces::{PieceRows, changed_pawns, piece_rows};
use super::table::{NONE, Row, rows};
use super::tactics::Tactics;
use super::whole::{WholeRows, whole_rows};
use crate::example::{Choice, Example};

/// How the facts after a move differ from those of its position.
#[derive(Clone, Copy, Debug)]
pub struct MoveRows<'a> {
    /// The rows that become true, the move's own among them.
    pub added: &'a [u16],
    /// The rows that stop being true.
    pub removed: &'a [u16],
}

/// The facts of some positions and of their moves.
///
/// A move changes about a sixth of a position's facts, so only the changes are kept.
#[derive(Clone, Debug)]
pub struct Features {
    /// Rows from this one on are of later versions, and are left out.
    limit: Row,
    shared: Vec<Row>,
    added: Vec<Row>,
    removed: Vec<Row>,
    /// Where each position's part of `shared` ends, and its part of `moves`.
    positions: Vec<[u32; 2]>,
    /// Where each move's part of `added` ends, and its part of `removed`.
    moves: Vec<[u32; 2]>,
}

/// The position before the moves.
struct Root {
    view: View,
    tactics: Tactics,
    pieces: [PieceRows; 64],
    whole: WholeRows,
}

impl Features {
    /// The facts of a batch that a network of this version is shown.
    pub fn new(version: u32, examples: &[Example]) -> Self {
        let (shared, added, removed, positions, moves) = Default::default();
        let mut all =
            Self { limit: rows(version) as Row, shared, added, removed, positions, moves };
        for example in examples {
            // Nothing here is a vector operation, but counting and finding bits have newer instructions too.
            dispatch!(Level::new(), _simd => all.push(example));
        }
        all
    }

    #[inline(always)]
    fn push(&mut self, example: &Example) {
        let position = &example.position;
        let view = View::of(position);
        let tactics = Tactics::new(Board::new(position, view));
        let mut pieces = [PieceRows::default(); 64];
        piece_rows(&tactics, Bitboard::FULL, |square: Square, rows| pieces[square as usize] = rows);
        let root = Root { view, whole: whole_rows(&tactics), tactics, pieces };
        let of_pieces = root.tactics.board.occupied.into_iter().flat_map(|at| pieces[at as usize]);
        let all = of_pieces.chain(root.whole.into_iter().flatten());
        self.shared.extend(all.filter(|&row| is_shown(row, self.limit)));

        let mut changes = Changes::new(self.limit);
        for Choice { played, facts, .. } in example.choices() {
            match played {
                Some(played) => {
                    self.push_move(position, &root, (played, facts.repeats), &mut changes)
                }
                None => self.added.push(illegal_row()),
            }
            self.moves.push([self.added.len() as u32, self.removed.len() as u32]);
        }
        self.positions.push([self.shared.len() as u32, self.moves.len() as u32]);
    }

    #[inline(always)]
    fn push_move(
        &mut self,
        position: &Chess,
        root: &Root,
        candidate: (Move, bool),
        changes: &mut Changes,
    ) {
        let mut position = position.clone();
        position.play_unchecked(candidate.0);
        let after = Tactics::new(Board::new(&position, root.view));
        changes.counts = [0, 0];
        piece_rows(
            &after,
            changed_pawns(&root.tactics, &after),
            #[inline(always)]
            |square: Square, rows| changes.compare(&root.pieces[square as usize], &rows),
        );
        for vacated in root.tactics.board.occupied & !after.board.occupied {
            changes.compare(&root.pieces[vacated as usize], &PieceRows::default());
        }
        for (old, new) in root.whole.iter().zip(whole_rows(&after)) {
            changes.compare(old, &new);
        }
        self.added.extend_from_slice(&changes.added[..changes.counts[0]]);
        self.removed.extend_from_slice(&changes.removed[..changes.counts[1]]);
        // Every version has all the facts of the move itself.
        move_rows(candidate, root.view, [&root.tactics, &after], &position, &mut self.added);
    }

    /// The number of moves in all positions.
    pub(crate) fn move_count(&self) -> usize {
        self.moves.len()
    }

    /// Each position's own rows, and the changes that each of its moves makes to them.
    #[inline(always)]
    pub fn positions(
        &self,
    ) -> impl ExactSizeIterator<Item = (&[u16], impl ExactSizeIterator<Item = MoveRows<'_>>)> {
        (0..self.positions.len()).map(|at| {
            let [shared, moves] = spans(&self.positions, at);
            let rows_of = |at| {
                let [added, removed] = spans(&self.moves, at);
                MoveRows { added: &self.added[added], removed: &self.removed[removed] }
            };
            (&self.shared[shared], moves.map(rows_of))
        })
    }
}

#[inline(always)]
fn is_shown(row: Row, limit: Row) -> bool {
    (NONE + 1..limit).contains(&row)
}

/// From the ends of the entry before `at` to its own.
#[inline(always)]
fn spans(ends: &[[u32; 2]], at: usize) -> [std::ops::Range<usize>; 2] {
    let starts = if at == 0 { [0, 0] } else { ends[at - 1] };
    [starts[0] as usize..ends[at][0] as usize, starts[1] as usize..ends[at][1] as usize]
}

/// More than the facts of a board with a piece on every square.
const MAX_CHANGES: usize = 1024;

struct Changes {
    added: [Row; MAX_CHANGES],
    removed: [Row; MAX_CHANGES],
    counts: [usize; 2],
    limit: Row,
}

impl Changes {
    fn new(limit: Row) -> Self {
        Self { added: [NONE; MAX_CHANGES], removed: [NONE; MAX_CHANGES], counts: [0, 0], limit }
    }

    /// Unless all are the same, every row is written, and kept only if it changed: a branch on that could not be predicted.
    #[inline(always)]
    fn compare<const N: usize>(&mut self, old: &[Row; N], new: &[Row; N]) {
        if old == new {
            return;
        }
        let [mut added, mut removed] = self.counts;
        for (&old, &new) in old.iter().zip(new) {
            self.added[added % MAX_CHANGES] = new;
            self.removed[removed % MAX_CHANGES] = old;
            added += usize::from((old != new) & is_shown(new, self.limit));
            removed += usize::from((old != new) & is_shown(old, self.limit));
        }
        self.counts = [added, removed];
    }
}
