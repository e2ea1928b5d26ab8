//! What a generated position is for.

use crate::Game;

/// A use of generated positions. Every position belongs to exactly one, by its hash, so no choice of seeds
/// can make a policy train on the openings that judge it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// The starts of training games. It has half of all positions, and each of the others an eighth.
    Training,
    /// A run's matches that choose `best`.
    Selection,
    /// A run's final match.
    Final,
    /// Matches that a user asks for, and the ladder.
    Evaluation,
    /// Generated books, which may be put to any use.
    Book,
}

impl Stream {
    /// The stream that a game's present position belongs to.
    pub fn of(game: &Game) -> Self {
        match game.key() % 8 {
            0 => Self::Selection,
            1 => Self::Final,
            2 => Self::Evaluation,
            3 => Self::Book,
            _ => Self::Training,
        }
    }

    /// Keeps the streams of one seed from sharing their first moves.
    pub(crate) fn rng(self, seed: u64) -> rand_chacha::ChaCha8Rng {
        let mut rng: rand_chacha::ChaCha8Rng = rand::SeedableRng::seed_from_u64(seed);
        rng.set_stream(1 + self as u64);
        rng
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::Stream::*;
    use crate::Openings;

    #[test]
    fn no_two_streams_share_an_opening_whatever_their_seeds() {
        let mut seen = HashSet::new();
        for stream in [Training, Selection, Final, Evaluation, Book] {
            let openings = (0..4).flat_map(|seed| Openings::new(seed).within(stream).take(150));
            let boards: HashSet<_> =
                openings.map(|game| game.fen().split(' ').next().map(String::from)).collect();
            assert!(boards.len() > 550 && boards.is_disjoint(&seen), "{stream:?}");
            seen.extend(boards);
        }
    }
}
