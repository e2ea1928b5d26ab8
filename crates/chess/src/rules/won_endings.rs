//! Seeded endings in which the side to move has a winning advantage.

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use shakmaty::Role::{Bishop, King, Knight, Pawn, Queen, Rook};
use shakmaty::{CastlingMode, Color, Role, Setup, Square};

use crate::{Game, Stream};

/// What the stronger side has beside its king, and what the other has. The rook's mate is the longest to
/// learn, so it comes most often.
const MATERIAL: [(&[Role], &[Role]); 10] = [
    (&[Rook], &[]),
    (&[Rook], &[]),
    (&[Rook], &[]),
    (&[Rook], &[]),
    (&[Queen], &[]),
    (&[Queen], &[]),
    (&[Queen], &[Pawn, Pawn]),
    (&[Rook, Pawn], &[Pawn]),
    (&[Bishop, Pawn, Pawn], &[Pawn]),
    (&[Knight, Pawn, Pawn], &[]),
];

/// An endless, seeded sequence of endings with a few pieces placed at random. Self-play seldom reaches
/// them, so a policy that is to finish its won games has to start from them.
pub struct WonEndings(ChaCha8Rng);

impl WonEndings {
    /// The sequence of a seed.
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    /// Positions for judging a player, in which the side to move has `pieces` against a bare king.
    pub fn against_bare_king(pieces: &[Role], seed: u64) -> impl Iterator<Item = Game> {
        let mut endings = Self(Stream::Evaluation.rng(seed));
        std::iter::repeat_with(move || endings.with_material(pieces, &[]))
    }

    /// A legal position in which the side to move has the `stronger` pieces beside its king, and the
    /// other side the `weaker` ones.
    fn with_material(&mut self, stronger: &[Role], weaker: &[Role]) -> Game {
        loop {
            let mut setup = Setup { turn: Color::from_white(self.0.random()), ..Setup::empty() };
            let mut squares = Square::ALL;
            squares.shuffle(&mut self.0);
            let sides = [(stronger, setup.turn), (weaker, !setup.turn)];
            let pieces = sides.into_iter().flat_map(|(roles, colour)| {
                [King].iter().chain(roles).map(move |role| role.of(colour))
            });
            pieces.zip(squares).for_each(|(piece, at)| setup.board.set_piece_at(at, piece));
            let game = setup.position(CastlingMode::Standard).map(Game::from_position);
            if let Some(game) = game.ok().filter(|game| game.ending().is_none()) {
                return game;
            }
        }
    }
}

impl Iterator for WonEndings {
    type Item = Game;

    fn next(&mut self) -> Option<Game> {
        let (stronger, weaker) = MATERIAL.choose(&mut self.0)?;
        Some(self.with_material(stronger, weaker))
    }
}
