//! Playing a match, while its games are recorded and its players' faults are logged.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use outply_evaluator::{End, Match, Pair, Player};
use outply_game::Game;
use outply_rating::{Sprt, Tally, resolvable_elo};

use crate::pgn::PgnFile;
use crate::{MatchError, MatchReport, openings};

/// Later faults are only counted, and written to the PGN.
const FAULTS_LOGGED: usize = 5;

/// The terms of a mirrored-colour match.
pub struct MatchRequest {
    /// An even number. With `sprt`, the most.
    pub games: usize,
    /// A file of openings. Without one they are generated.
    pub book: Option<PathBuf>,
    /// Chooses the openings, and any random moves.
    pub seed: u64,
    /// Where the games are written.
    pub pgn: Option<PathBuf>,
    /// A test that may end the match early.
    pub sprt: Option<Sprt>,
    /// A game is drawn this many plies after its opening.
    pub max_plies: usize,
    /// How many threads play.
    pub threads: usize,
}

impl MatchRequest {
    /// Plays, and shows `progress` the tally after each pair of games. A failure to write the PGN ends the
    /// match, and is returned beside the report of the games so far.
    pub fn play(
        self,
        players: [&Player; 2],
        stop: &AtomicBool,
        progress: impl Fn(&Tally),
    ) -> Result<(MatchReport, Result<(), MatchError>), MatchError> {
        let openings = openings::choose(self.book.as_deref(), (1, self.games), self.seed, players)?;
        let mut pgn = self.pgn.clone().map(PgnFile::open).transpose()?;
        let resolvable = resolvable_elo(self.games as u64);
        tracing::info!("{} games can resolve an edge of about {resolvable:.0} Elo", self.games);
        self.play_from(&openings, players, pgn.as_mut(), stop, |_, tally| progress(tally))
    }

    pub(crate) fn play_from(
        &self,
        openings: &[Game],
        players: [&Player; 2],
        mut pgn: Option<&mut PgnFile>,
        stop: &AtomicBool,
        mut observer: impl FnMut(&Pair, &Tally),
    ) -> Result<(MatchReport, Result<(), MatchError>), MatchError> {
        let Self { games, seed, sprt, max_plies, threads, .. } = *self;
        let mut terms = Match::new(players[0], players[1], openings);
        (terms.seed, terms.max_plies, terms.sprt, terms.threads) = (seed, max_plies, sprt, threads);
        let (began, mut written, mut faults) = (Instant::now(), Ok(()), 0);
        let result = terms.play(stop, |pair, tally| {
            log_faults(pair, tally.pairs(), &mut faults);
            observer(pair, tally);
            written = pgn.as_mut().map_or(Ok(()), |pgn| pgn.add_pair(tally.pairs(), players, pair));
            if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        let (names, seconds) = (players.map(Player::name), began.elapsed().as_secs_f64());
        Ok((MatchReport::new(names, &terms, games, &result, seconds), written))
    }
}

fn log_faults(Pair(games): &Pair, round: u64, faults: &mut usize) {
    let is_fault = |end: &End| matches!(end, End::Illegal(_) | End::Failed(_) | End::Flag);
    for played in games.iter().filter(|played| is_fault(&played.end)) {
        *faults += 1;
        if *faults <= FAULTS_LOGGED {
            let side = if played.game.turn() == played.a_is { "A" } else { "B" };
            tracing::warn!("round {round}, player {side}: {}", played.end);
        }
    }
}
