//! A seeded sample of a file's openings, for matches.

use std::collections::BTreeMap;
use std::path::Path;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::Game;
use crate::formats::{FormatError, Problem, Reader, Record};

/// How much of a played game makes an opening.
const OPENING_PLIES: usize = 16;

/// Distinct, unfinished openings from a file.
#[derive(Clone, Debug)]
pub struct Book {
    /// The openings with their moves, in a seeded order. No two end in the same position.
    pub openings: Vec<Game>,
    /// How many records were bad, or already over.
    pub skipped: u64,
    /// The first [`Problem::KEPT`] of those.
    pub problems: Vec<Problem>,
}

impl Book {
    /// Draws `count` openings evenly from the whole file, or all of them if it has fewer.
    ///
    /// Memory grows with `count`, not with the file. With the same seed, a smaller sample is the
    /// beginning of a larger one. A game played to a result gives its first 16 plies, since its last
    /// position is no opening. A file without any opening is an error.
    pub fn sample(path: &Path, count: usize, seed: u64) -> Result<Self, FormatError> {
        Self::sample_among(path, count, seed, |_| true)
    }

    /// The same, among the openings that `is_wanted`, which is asked about every one.
    pub fn sample_among(
        path: &Path,
        count: usize,
        seed: u64,
        mut is_wanted: impl FnMut(&Game) -> bool,
    ) -> Result<Self, FormatError> {
        let mut reader = Reader::open(path)?;
        let salt = ChaCha8Rng::seed_from_u64(seed).next_u64();
        // Keeping the lowest draws, where a position always gets the same draw, is a reservoir in
        // which a repeated position has no second chance.
        let mut lowest = BTreeMap::new();
        let mut any = false;
        while let Some(record) = reader.next() {
            let game = opening(record?);
            if let Some(ending) = game.ending() {
                reader.skip_last(format!("the game is already over, by {ending}"));
                continue;
            }
            any = true;
            if is_wanted(&game) {
                lowest.entry(scramble(game.key() ^ salt)).or_insert(game);
            }
            if lowest.len() > count {
                lowest.pop_last();
            }
        }
        if !any {
            return Err(reader.no_positions());
        }
        Ok(Self {
            openings: lowest.into_values().collect(),
            skipped: reader.skipped(),
            problems: reader.problems().to_vec(),
        })
    }
}

fn opening(record: Record) -> Game {
    match record {
        Record::Game(game) if game.result.is_known() && !game.is_opening_line() => {
            game.main_line.game_at(OPENING_PLIES)
        }
        other => other.into_game(),
    }
}

/// SplitMix64's finaliser. It is a bijection, so different positions never tie.
fn scramble(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}
