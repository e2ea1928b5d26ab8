//! Playing openings out, once with each colour.

use std::fmt;

use outply_chess::shakmaty::{Color, Move, Position};
use outply_chess::{Ending, Game};
use outply_rating::{Outcome, Tally};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use tokio_util::sync::CancellationToken;

use crate::instance::{Fault, Instance, MoveRequest};

/// A game that is this many plies past its opening is drawn, unless a match sets another cap.
pub const MAX_PLIES: usize = 400;

/// Why a game ended. In the last three, the side to move is at fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End {
    /// By the rules of chess.
    Rules(Ending),
    /// It reached the ply cap.
    PlyCap,
    /// An illegal move.
    Illegal(String),
    /// A crash or a hang.
    Failed(String),
    /// The clock ran out.
    Flag,
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rules(ending) => ending.fmt(f),
            Self::PlyCap => f.write_str("ply cap"),
            Self::Illegal(how) => write!(f, "illegal move: {how}"),
            Self::Failed(how) => write!(f, "forfeit: {how}"),
            Self::Flag => f.write_str("time forfeit"),
        }
    }
}

/// A finished game.
#[derive(Clone, Debug)]
pub struct PlayedGame {
    /// Its moves, the opening's included.
    pub game: Game,
    /// The colour of player A.
    pub a_is: Color,
    /// Why it ended.
    pub end: End,
}

impl PlayedGame {
    /// `None` for a draw.
    pub fn winner(&self) -> Option<Color> {
        let waiting = !self.game.turn();
        match self.end {
            End::Rules(ending) => ending.winner(),
            End::PlyCap => None,
            End::Flag if self.game.position().has_insufficient_material(waiting) => None,
            End::Illegal(_) | End::Failed(_) | End::Flag => Some(waiting),
        }
    }

    fn outcome(&self) -> Outcome {
        self.winner().map_or(Outcome::Draw, |winner| {
            if winner == self.a_is { Outcome::Win } else { Outcome::Loss }
        })
    }
}

/// The two games of an opening: A with White, then with Black.
#[derive(Clone, Debug)]
pub struct Pair(pub [PlayedGame; 2]);

impl Pair {
    pub(crate) fn count(&self, tally: &mut Tally) {
        tally.add_pair(self.0[0].outcome(), self.0[1].outcome());
        for played in &self.0 {
            match (&played.end, played.outcome()) {
                (End::Illegal(_), Outcome::Loss) => tally.illegal_a += 1,
                (End::Illegal(_), Outcome::Win) => tally.illegal_b += 1,
                (End::Failed(_) | End::Flag, Outcome::Loss) => tally.forfeits_a += 1,
                (End::Failed(_) | End::Flag, Outcome::Win) => tally.forfeits_b += 1,
                _ => {}
            }
        }
    }
}

struct Board {
    game: Game,
    a_is: Color,
    rng: ChaCha8Rng,
    plies_left: usize,
    end: Option<End>,
}

impl Board {
    /// `None` if the player was interrupted.
    fn apply(&mut self, choice: Result<Move, Fault>) -> Option<()> {
        self.end = match choice {
            Ok(played) => {
                self.game.play(played);
                self.plies_left -= 1;
                self.game.ending().map(End::Rules).or((self.plies_left == 0).then_some(End::PlyCap))
            }
            Err(Fault::Illegal(how)) => Some(End::Illegal(how)),
            Err(Fault::Failed(how)) => Some(End::Failed(how)),
            Err(Fault::Flag) => Some(End::Flag),
            Err(Fault::Interrupted) => return None,
        };
        Some(())
    }
}

/// Two players, and the rules that they meet under.
pub(crate) struct Players<'a> {
    pub a: Instance,
    pub b: Instance,
    pub seed: u64,
    /// At least 1.
    pub max_plies: usize,
    pub stop: &'a CancellationToken,
}

impl Players<'_> {
    /// Plays the pairs numbered from `first`. `None` if it was stopped.
    pub fn play(&mut self, first: usize, openings: &[Game]) -> Option<Vec<Pair>> {
        let mut boards = Vec::new();
        for opening in openings {
            for a_is in [Color::White, Color::Black] {
                let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
                rng.set_stream((2 * first + boards.len()) as u64);
                let end = opening.ending().map(End::Rules);
                boards.push(Board {
                    game: opening.clone(),
                    a_is,
                    rng,
                    plies_left: self.max_plies,
                    end,
                });
            }
        }
        let has_engine =
            [&self.a, &self.b].iter().any(|instance| matches!(instance, Instance::Engine(_)));
        let at_once = if has_engine { 1 } else { boards.len().max(1) };
        for together in boards.chunks_mut(at_once) {
            self.play_out(together)?;
        }
        let played = |Board { game, a_is, end, .. }| PlayedGame {
            game,
            a_is,
            end: end.expect("it was played out"),
        };
        let mut played = boards.into_iter().map(played);
        Some(std::iter::from_fn(|| Some(Pair([played.next()?, played.next()?]))).collect())
    }

    /// In each round, one player moves on all the boards where it is its turn, and then the other.
    /// Both lists are made before anyone moves. Two copies of a network therefore get identical
    /// batches, make identical rounding errors, and score exactly a half.
    fn play_out(&mut self, boards: &mut [Board]) -> Option<()> {
        self.a.new_game();
        self.b.new_game();
        while !self.stop.is_cancelled() {
            let open = boards.iter_mut().filter(|board| board.end.is_none());
            let (for_a, for_b): (Vec<_>, Vec<_>) =
                open.partition(|board| board.game.turn() == board.a_is);
            if for_a.is_empty() && for_b.is_empty() {
                return Some(());
            }
            let clocks = (self.a.clock(), self.b.clock());
            for (instance, mut boards, their_clock) in
                [(&mut self.a, for_a, clocks.1), (&mut self.b, for_b, clocks.0)]
            {
                let mut turns: Vec<_> = boards
                    .iter_mut()
                    .map(|board| MoveRequest { game: &board.game, rng: &mut board.rng })
                    .collect();
                let choices = instance.choose(&mut turns, their_clock, self.stop);
                for (board, choice) in boards.into_iter().zip(choices) {
                    board.apply(choice)?;
                }
            }
        }
        None
    }
}
