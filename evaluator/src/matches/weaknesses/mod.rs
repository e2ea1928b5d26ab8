//! Where a player goes wrong: its losses by phase, the basic endings, and its worst moves.

mod judge;
mod report;

use std::path::{Path, PathBuf};

use outply_chess::shakmaty::Role::{self, Bishop, Queen, Rook};
use outply_chess::{Game, WonEndings};
use outply_run::Error;
use outply_uci::EngineCommand;
use tokio_util::sync::CancellationToken;

use self::judge::Judge;
pub use self::report::WeaknessReport;
use self::report::{Ending, Phase};
use crate::matches::pgn::PgnFile;
use crate::matches::{MatchRequest, openings};
use crate::{MAX_PLIES, Pace, Pair, PlayedGame, Player};

/// What the player has beside its king, against a bare one.
const ENDINGS: [(&str, &[Role]); 4] = [
    ("queen", &[Queen]),
    ("two rooks", &[Rook, Rook]),
    ("rook", &[Rook]),
    ("two bishops", &[Bishop, Bishop]),
];
const DEFENCE: Pace = Pace::Depth(4);
const WORST_MOVES: usize = 20;

/// The terms of the report.
pub struct Weaknesses<'a> {
    /// The Stockfish that judges the moves, and defends the endings.
    pub stockfish: &'a Path,
    /// Whom the player meets in the games that are judged.
    pub opponent: &'a Player,
    /// How many those are, an even number. It plays half as many of each ending.
    pub games: usize,
    /// The judge's depth.
    pub depth: u32,
    /// Chooses the openings and the endings.
    pub seed: u64,
    /// Where the worst moves are written.
    pub pgn: Option<PathBuf>,
    /// How many threads play, and how many engines judge.
    pub threads: usize,
}

impl Weaknesses<'_> {
    /// `None` if `stop` was cancelled before the end.
    pub fn of(
        &self,
        player: &Player,
        stop: &CancellationToken,
    ) -> Result<Option<WeaknessReport>, Error> {
        let mut pgn = self.pgn.clone().map(PgnFile::open).transpose()?;
        let players = [player, self.opponent];
        let openings = openings::choose(None, (1, self.games), self.seed, players)?;
        tracing::info!("playing {} games against {}", self.games, self.opponent.name());
        let games = self.play(&openings, players, stop)?;

        tracing::info!("judging the moves at depth {}", self.depth);
        let judge = Judge::start(self.stockfish, self.depth, self.threads)?;
        let mut judged = Vec::new();
        for (at, played) in games.iter().enumerate().take_while(|_| !stop.is_cancelled()) {
            judged.push(judge.moves(played, openings[at / 2].moves().len())?);
        }
        let engine = judge.into_version();

        tracing::info!("playing the endings");
        let defender = Player::engine("defender", EngineCommand::program(self.stockfish), DEFENCE);
        let mut endings = Vec::new();
        for (name, pieces) in ENDINGS {
            let starts: Vec<Game> =
                WonEndings::against_bare_king(pieces, self.seed).take(self.games / 2).collect();
            let games = self.play(&starts, [player, &defender], stop)?;
            let is_win = |played: &&PlayedGame| {
                let stronger = played.game.prefix(0).turn();
                played.a_is == stronger && played.winner() == Some(stronger)
            };
            endings.push(Ending::new(name, starts.len(), games.iter().filter(is_win).count()));
        }
        if stop.is_cancelled() {
            return Ok(None);
        }

        let phases = Phase::all(&judged);
        // A player that misses the same thing move after move would otherwise fill the list with one game.
        let mut worst: Vec<_> = judged
            .into_iter()
            .filter_map(|moves| moves.into_iter().max_by_key(|each| each.lost))
            .collect();
        worst.retain(|each| each.lost > 0);
        worst.sort_by_key(|each| -each.lost);
        worst.truncate(WORST_MOVES);
        if let Some(pgn) = &mut pgn {
            pgn.add(|mut pgn| worst.iter().try_for_each(|each| each.write(&mut pgn, players)))?;
        }
        let (player, opponent) = (player.name().into(), self.opponent.name().into());
        Ok(Some(WeaknessReport {
            player,
            opponent,
            engine,
            depth: self.depth,
            games: self.games,
            phases,
            endings,
            worst,
        }))
    }

    fn play(
        &self,
        openings: &[Game],
        players: [&Player; 2],
        stop: &CancellationToken,
    ) -> Result<Vec<PlayedGame>, Error> {
        let Self { games, seed, threads, .. } = *self;
        let terms = MatchRequest {
            games,
            book: None,
            seed,
            pgn: None,
            sprt: None,
            max_plies: MAX_PLIES,
            threads,
        };
        let mut played = Vec::new();
        let keep = |Pair(both): &Pair, _: &_| played.extend_from_slice(both);
        terms.go_on(&mut Default::default(), openings, players, None, stop, keep)?;
        Ok(played)
    }
}
