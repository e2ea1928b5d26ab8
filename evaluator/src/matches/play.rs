//! Playing a match, while its games are recorded and its players' faults are logged.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Instant;

use outply_chess::Game;
use outply_rating::{Sprt, Tally, resolvable_elo};
use outply_run::Error;
use tokio_util::sync::CancellationToken;

use crate::matches::pgn::PgnFile;
use crate::matches::{MatchReport, openings};
use crate::{End, Match, MatchResult, Pair, Player};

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

/// A match so far.
#[derive(Clone, Default)]
pub(crate) struct Played {
    pub result: MatchResult,
    seconds: f64,
    faults: usize,
}

impl MatchRequest {
    /// Plays, and shows `progress` the tally after each pair of games. A failure to write the PGN ends the
    /// match, and is returned beside the report of the games so far.
    pub fn play(
        self,
        players: [&Player; 2],
        stop: &CancellationToken,
        progress: impl Fn(&Tally),
    ) -> Result<(MatchReport, Result<(), Error>), Error> {
        let openings = openings::choose(self.book.as_deref(), (1, self.games), self.seed, players)?;
        let mut pgn = self.pgn.clone().map(PgnFile::open).transpose()?;
        let resolvable = resolvable_elo(self.games as u64);
        tracing::info!("{} games can resolve an edge of about {resolvable:.0} Elo", self.games);
        let mut played = Played::default();
        match self
            .go_on(&mut played, &openings, players, pgn.as_mut(), stop, |_, tally| progress(tally))
        {
            Err(error) if played.result.tally.pairs() == 0 => Err(error),
            ending => Ok((self.report(players, &played), ending)),
        }
    }

    pub(crate) fn report(&self, players: [&Player; 2], played: &Played) -> MatchReport {
        MatchReport::new(
            players,
            (self.games, self.sprt, self.seed),
            &played.result,
            played.seconds,
        )
    }

    /// Plays those of a match's `openings` that come after the pairs that have been `played`.
    pub(crate) fn go_on(
        &self,
        played: &mut Played,
        openings: &[Game],
        players: [&Player; 2],
        mut pgn: Option<&mut PgnFile>,
        stop: &CancellationToken,
        mut observer: impl FnMut(&Pair, &Tally),
    ) -> Result<(), Error> {
        let (Self { seed, sprt, max_plies, threads, .. }, before) =
            (self, played.result.tally.pairs());
        let mut terms = Match::new(players[0], players[1], &openings[before as usize..]);
        // The large odd stride keeps random players from repeating their draws of the earlier pairs.
        terms.seed = seed.wrapping_add(before.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        (terms.max_plies, terms.sprt, terms.threads) = (*max_plies, *sprt, *threads);
        let (began, mut written) = (Instant::now(), Ok(()));
        let result = terms.play(stop, |pair, tally| {
            let round = before + tally.pairs();
            log_faults(pair, round, &mut played.faults);
            observer(pair, tally);
            written = pgn.as_mut().map_or(Ok(()), |pgn| pgn.add_pair(round, players, pair));
            if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        played.result.tally.merge(&result.tally);
        played.result.verdict = result.verdict;
        played.seconds += began.elapsed().as_secs_f64();
        written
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
