//! A position together with the moves that led to it.

use shakmaty::fen::Fen;
use shakmaty::san::SanPlus;
use shakmaty::uci::UciMove;
use shakmaty::zobrist::Zobrist64;
use shakmaty::{CastlingMode, Chess, Color, EnPassantMode, Move, Position};

use crate::{Ending, FenError, MoveIndex, parse_fen};

/// A game in progress. It is legal by construction, and knows which positions it has seen.
///
/// ```
/// let mut game = outply_chess::Game::new();
/// for uci in ["g1f3", "g8f6", "f3g1"] {
///     game.play_uci(uci)?;
/// }
/// assert!(game.facts(game.parse_uci("f6g8")?).repeats);
/// # Ok::<(), outply_chess::MoveError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Game {
    start: Chess,
    moves: Vec<Move>,
    position: Chess,
    legal: Vec<Move>,
    /// The position after the last capture or pawn move. Nothing earlier can recur.
    anchor: Chess,
    /// Hashes of the positions from `anchor` to `position`, both included.
    seen: Vec<u64>,
}

/// What the rules alone say about a legal move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MoveFacts {
    /// It reaches a position that this game has already seen.
    pub repeats: bool,
    /// It gives check.
    pub checks: bool,
}

/// Why a move's text was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MoveError {
    /// The text is not a move.
    #[error("{0:?} is not a UCI move; write the two squares, as in e2e4 or a7a8q")]
    Syntax(String),
    /// The move cannot be played here.
    #[error("{uci} is not legal in {fen}")]
    Illegal {
        /// The move.
        uci: String,
        /// The position.
        fen: String,
    },
}

/// A move in UCI notation, with castling as `e1g1`.
pub fn uci(played: Move) -> String {
    played.to_uci(CastlingMode::Standard).to_string()
}

pub(crate) fn hash(position: &Chess) -> u64 {
    position.zobrist_hash::<Zobrist64>(EnPassantMode::Legal).0
}

pub(crate) fn fen(position: &Chess) -> String {
    Fen::from_position(position, EnPassantMode::Legal).to_string()
}

impl Game {
    /// A game at the initial position.
    pub fn new() -> Self {
        Self::from_position(Chess::new())
    }

    /// A game that starts at `start`, with no earlier history.
    pub fn from_position(start: Chess) -> Self {
        Self {
            moves: Vec::new(),
            legal: start.legal_moves().to_vec(),
            seen: vec![hash(&start)],
            anchor: start.clone(),
            position: start.clone(),
            start,
        }
    }

    /// The game after `moves`, which are known to be legal. Up to the last capture or pawn move, no position's
    /// legal moves or hash are needed, and skipping those makes it several times as quick.
    pub(crate) fn of_legal_moves(start: Chess, mut moves: Vec<Move>) -> Self {
        let recent =
            moves.split_off(moves.iter().rposition(|it| it.is_zeroing()).map_or(0, |at| at + 1));
        let mut anchor = start.clone();
        moves.iter().for_each(|&played| anchor.play_unchecked(played));
        let mut game = Self { start, moves, ..Self::from_position(anchor) };
        recent.into_iter().for_each(|played| game.play(played));
        game
    }

    /// A game that starts at a FEN. See [`parse_fen`].
    pub fn from_fen(text: &str) -> Result<Self, FenError> {
        parse_fen(text).map(Self::from_position)
    }

    /// The position that the game started from.
    pub fn start(&self) -> &Chess {
        &self.start
    }

    /// The FEN of [`Self::start`].
    pub fn start_fen(&self) -> String {
        fen(&self.start)
    }

    /// Every move played since [`Self::start`].
    pub fn moves(&self) -> &[Move] {
        &self.moves
    }

    /// The index of each of those moves.
    pub fn indices(&self) -> impl Iterator<Item = MoveIndex> {
        let first = self.start.turn();
        let movers = [first, !first].into_iter().cycle();
        self.moves.iter().zip(movers).map(|(&played, mover)| MoveIndex::of(played, mover))
    }

    /// The current position.
    pub fn position(&self) -> &Chess {
        &self.position
    }

    /// The FEN of the current position.
    pub fn fen(&self) -> String {
        fen(&self.position)
    }

    /// A hash of the current position, equal for positions that the repetition rule calls the same.
    pub fn key(&self) -> u64 {
        self.seen[self.seen.len() - 1]
    }

    /// The side to move.
    pub fn turn(&self) -> Color {
        self.position.turn()
    }

    /// The legal moves, in an order that depends only on the position.
    pub fn legal_moves(&self) -> &[Move] {
        &self.legal
    }

    /// The legal move with this index, if there is one.
    pub fn legal_move(&self, index: MoveIndex) -> Option<Move> {
        self.legal.iter().copied().find(|&candidate| self.index(candidate) == index)
    }

    /// The index of a move by the side to move.
    pub fn index(&self, played: Move) -> MoveIndex {
        MoveIndex::of(played, self.turn())
    }

    /// Reads a legal move in UCI notation. Castling may be `e1g1` or `e1h1`.
    pub fn parse_uci(&self, text: &str) -> Result<Move, MoveError> {
        let parsed = UciMove::from_ascii(text.to_ascii_lowercase().as_bytes())
            .map_err(|_| MoveError::Syntax(text.into()))?;
        parsed
            .to_move(&self.position)
            .map_err(|_| MoveError::Illegal { uci: text.into(), fen: self.fen() })
    }

    /// A legal move in standard notation, with its mark of check or mate.
    pub fn san(&self, played: Move) -> String {
        SanPlus::from_move(self.position.clone(), played).to_string()
    }

    /// Plays a move given in UCI notation.
    pub fn play_uci(&mut self, text: &str) -> Result<(), MoveError> {
        self.play(self.parse_uci(text)?);
        Ok(())
    }

    /// Plays a move. Play may go on past a draw that could have been claimed.
    ///
    /// # Panics
    ///
    /// If the move is not one of [`Self::legal_moves`].
    pub fn play(&mut self, played: Move) {
        assert!(self.legal.contains(&played), "{played} is not legal in {}", self.fen());
        self.position.play_unchecked(played);
        self.moves.push(played);
        if played.is_zeroing() {
            self.anchor = self.position.clone();
            self.seen.clear();
        }
        self.seen.push(hash(&self.position));
        self.legal.clear();
        self.legal.extend_from_slice(&self.position.legal_moves());
    }

    /// Whether a legal move repeats a position, and whether it gives check.
    pub fn facts(&self, played: Move) -> MoveFacts {
        let after = self.after(played);
        // The shortest cycle is four plies long.
        let can_repeat = self.seen.len() >= 4 && !played.is_zeroing();
        MoveFacts {
            repeats: can_repeat && self.seen.contains(&hash(&after)),
            checks: after.is_check(),
        }
    }

    /// Whether a legal move gives checkmate.
    pub fn mates(&self, played: Move) -> bool {
        self.after(played).is_checkmate()
    }

    /// The position after a legal move.
    pub fn after(&self, played: Move) -> Chess {
        let mut after = self.position.clone();
        after.play_unchecked(played);
        after
    }

    /// How the game has ended, or `None` while it goes on.
    pub fn ending(&self) -> Option<Ending> {
        if self.legal.is_empty() {
            let mate = Ending::Checkmate { winner: !self.turn() };
            Some(if self.position.is_check() { mate } else { Ending::Stalemate })
        } else if self.position.is_insufficient_material() {
            Some(Ending::InsufficientMaterial)
        } else if self.position.halfmoves() >= 100 {
            Some(Ending::FiftyMoves)
        } else if self.seen.iter().filter(|&&key| key == self.key()).count() >= 3 {
            Some(Ending::Repetition)
        } else {
            None
        }
    }

    /// Whether some position that could still come again has occurred twice.
    pub fn has_repeated(&self) -> bool {
        (1..self.seen.len()).any(|at| self.seen[..at].contains(&self.seen[at]))
    }

    /// The same game, begun at its last capture or pawn move: all the history that still matters.
    pub fn recent(&self) -> Self {
        Self {
            start: self.anchor.clone(),
            moves: self.moves[self.moves.len() + 1 - self.seen.len()..].to_vec(),
            position: self.position.clone(),
            legal: self.legal.clone(),
            anchor: self.anchor.clone(),
            seen: self.seen.clone(),
        }
    }

    /// The game as it stood after its first `plies` moves.
    pub fn prefix(&self, plies: usize) -> Self {
        let mut game = Self::from_position(self.start.clone());
        self.moves.iter().take(plies).for_each(|&played| game.play(played));
        game
    }
}

impl Default for Game {
    fn default() -> Self {
        Self::new()
    }
}
