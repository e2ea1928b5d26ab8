//! The flags that a match and a tournament share.

use std::path::PathBuf;

use outply_evaluator::MAX_PLIES;
use outply_evaluator::matches::MatchRequest;
use outply_rating::Sprt;

#[derive(clap::Args)]
#[group(skip)]
pub struct Terms {
    /// A PGN or EPD file of openings [default: generated ones]
    #[arg(long, value_name = "FILE")]
    book: Option<PathBuf>,
    /// Chooses the openings, and any random moves
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Write the games to this file
    #[arg(long, value_name = "OUT")]
    pgn: Option<PathBuf>,
    /// Draw a game this many plies after its opening
    #[arg(long, value_name = "N", default_value_t = MAX_PLIES as u16, value_parser = clap::value_parser!(u16).range(1..))]
    max_plies: u16,
}

impl Terms {
    pub fn request(self, games: usize, sprt: Option<Sprt>, threads: usize) -> MatchRequest {
        let Self { book, seed, pgn, max_plies } = self;
        MatchRequest { games, book, seed, pgn, sprt, max_plies: max_plies.into(), threads }
    }
}
