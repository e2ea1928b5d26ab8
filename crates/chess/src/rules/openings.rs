//! Seeded openings, made from opening principles alone.

use std::collections::HashSet;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use shakmaty::{Color, Move, Position, Role, Square};

use crate::rules::material::{can_lead_by, material_lead};
use crate::{Game, Stream};

const PLIES: usize = 8;
/// A line that has not settled by now is dropped.
const MAX_PLIES: usize = 16;
/// How often a line's last two moves are drawn before it is dropped for ending in other streams.
const REDRAWS: usize = 64;

/// An endless, seeded sequence of balanced openings. It needs no engine and no book.
///
/// Each side makes four developing moves, or a few more where an exchange has to be finished or the
/// position was given before. Material ends level, and neither side is about to win any.
///
/// ```
/// let opening = outply_chess::Openings::new(7).next().unwrap();
/// assert!(opening.moves().len() >= 8 && opening.ending().is_none());
/// ```
pub struct Openings {
    rng: ChaCha8Rng,
    stream: Option<Stream>,
    seen: Option<HashSet<u64>>,
}

impl Openings {
    /// The sequence of a seed, in which no position comes twice. It remembers a hash of each.
    pub fn new(seed: u64) -> Self {
        Self { seen: Some(HashSet::new()), ..Self::with_repeats(seed) }
    }

    /// A sequence in constant memory, in which a position may now and then come again.
    pub fn with_repeats(seed: u64) -> Self {
        Self { rng: ChaCha8Rng::seed_from_u64(seed), stream: None, seen: None }
    }

    /// Only the openings of one stream.
    pub fn within(mut self, stream: Stream) -> Self {
        Self { rng: stream.rng(self.rng.random()), stream: Some(stream), ..self }
    }

    /// Adds a move of each side. If the line may end there, it ends within the stream.
    fn extend(&mut self, game: &Game) -> Option<Game> {
        for _ in 0..REDRAWS {
            let mut next = game.clone();
            for _ in Color::ALL {
                next.play(self.choose(&next)?);
            }
            if next.moves().len() < PLIES || self.stream.is_none_or(|own| own == Stream::of(&next))
            {
                return Some(next);
            }
        }
        None
    }

    fn attempt(&mut self) -> Option<Game> {
        let mut game = Game::new();
        while game.moves().len() < MAX_PLIES {
            game = self.extend(&game)?;
            // Playing on from a repeat, instead of starting again, keeps the supply from running dry.
            if game.moves().len() >= PLIES
                && is_settled(&game)
                && self.seen.as_mut().is_none_or(|seen| seen.insert(game.key()))
            {
                return Some(game);
            }
        }
        None
    }

    /// Draws by weight among the moves that do not leave the mover behind in material.
    fn choose(&mut self, game: &Game) -> Option<Move> {
        let weigh = |&played: &Move| (played, weight(game, played));
        let mut candidates: Vec<_> = game.legal_moves().iter().map(weigh).collect();
        let mut total: u32 = candidates.iter().map(|(_, weight)| weight).sum();
        while total > 0 {
            let mut ticket = self.rng.random_range(0..total);
            let drawn = candidates.iter().position(|&(_, weight)| {
                ticket.checked_sub(weight).map(|rest| ticket = rest).is_none()
            })?;
            let (played, weight) = candidates.swap_remove(drawn);
            total -= weight;
            if !can_lead_by(&game.after(played), 1, 0) {
                return Some(played);
            }
        }
        None
    }
}

impl Iterator for Openings {
    type Item = Game;

    fn next(&mut self) -> Option<Game> {
        std::iter::repeat_with(|| self.attempt()).flatten().next()
    }
}

/// Material is level, and stays so even if a fork or a pin comes next.
fn is_settled(game: &Game) -> bool {
    let position = game.position();
    material_lead(position) == 0
        && !position.is_check()
        && can_lead_by(position, 0, 2)
        && !can_lead_by(position, 1, 2)
}

/// How natural a move is in the opening. Squares are as the mover sees them, from the first rank.
fn weight(game: &Game, played: Move) -> u32 {
    use Square::*;
    if played.is_castle() {
        return 40;
    }
    if played.is_capture() {
        return if played.role() == Role::King { 0 } else { 12 };
    }
    let (from, to) = game.index(played).squares();
    let ours = |role: Role, square: Square| {
        let square = game.turn().fold_wb(square, square.flip_vertical());
        game.position().our(role).contains(square)
    };
    // Black is a move behind, and cannot afford as many slow moves as White.
    let slow = game.turn().fold_wb(2, 1);
    match (played.role(), from, to) {
        (Role::Pawn, D2, D4) | (Role::Pawn, E2, E4) => 24,
        (Role::Pawn, C2, C4) => 12,
        (Role::Pawn, E2, E3) => 10,
        (Role::Pawn, C2, C3) | (Role::Pawn, D2, D3) | (Role::Pawn, G2, G3) => 3 * slow,
        (Role::Pawn, B2, B3) | (Role::Pawn, A2, A3) | (Role::Pawn, H2, H3) => slow,
        (Role::Pawn, D4, D5) | (Role::Pawn, E4, E5) | (Role::Pawn, D3, D4) => 4,
        (Role::Knight, G1, F3) => 24,
        (Role::Knight, B1, C3) => 12,
        (Role::Knight, B1, D2) | (Role::Knight, G1, E2) => 2 * slow,
        (Role::Bishop, F1, G2) | (Role::Bishop, C1, B2) => 40,
        (Role::Bishop, F1, D3) if ours(Role::Pawn, D2) => 0,
        (Role::Bishop, C1, E3) if ours(Role::Pawn, E2) => 0,
        (Role::Bishop, F1, E2 | D3 | C4 | B5) | (Role::Bishop, C1, F4 | G5) => 7,
        (Role::Bishop, C1, E3 | D2) => slow,
        (Role::Queen, D1, C2 | B3 | E2) => 1,
        _ => 0,
    }
}
