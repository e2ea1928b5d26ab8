//! A match between any two players.

use std::ops::ControlFlow;

use outply_chess::Game;
use outply_rating::{Sprt, Tally, Verdict};
use outply_run::Error;
use tokio_util::sync::CancellationToken;

use crate::games::Players;
use crate::{MAX_PLIES, Pair, Player, threads};

/// The most pairs that one thread plays at once when neither side is an engine. It does not depend on the number
/// of threads, so neither do the games.
const BATCH_PAIRS: usize = 256;

/// The terms of a match.
pub struct Match<'a> {
    /// The player whose results are reported.
    pub a: &'a Player,
    /// Its opponent.
    pub b: &'a Player,
    /// One for each pair of games.
    pub openings: &'a [Game],
    /// For whatever the players do at random.
    pub seed: u64,
    /// A game this many plies past its opening is drawn.
    pub max_plies: usize,
    /// A test that ends the match as soon as it decides.
    pub sprt: Option<Sprt>,
    /// How many threads play.
    pub threads: usize,
}

/// How far a match came.
#[derive(Clone, Debug, Default)]
pub struct MatchResult {
    /// The finished pairs.
    pub tally: Tally,
    /// The sequential test's decision.
    pub verdict: Option<Verdict>,
}

impl<'a> Match<'a> {
    /// A match on one thread, with seed 0, the usual ply cap and no test.
    pub fn new(a: &'a Player, b: &'a Player, openings: &'a [Game]) -> Self {
        Self { a, b, openings, seed: 0, max_plies: MAX_PLIES, sprt: None, threads: 1 }
    }

    /// Plays until the openings run out, the test decides, `stop` is cancelled or `observer` breaks. The
    /// observer sees each pair in the openings' order, with the tally that includes it.
    ///
    /// The errors are an engine that does not start, and a user's class that fails. An engine that fails later
    /// loses that game.
    pub fn play(
        &self,
        stop: &CancellationToken,
        mut observer: impl FnMut(&Pair, &Tally) -> ControlFlow<()>,
    ) -> Result<MatchResult, Error> {
        // An even number of equal parts keeps threads busy to the end.
        let count = match self.openings.len() {
            pairs if pairs <= BATCH_PAIRS / 4 => 1,
            pairs => pairs.div_ceil(BATCH_PAIRS).next_multiple_of(2),
        };
        let has_engine = self.a.is_engine() || self.b.is_engine();
        let size = if has_engine { 1 } else { self.openings.len().div_ceil(count).max(1) };
        let parts = self.openings.chunks(size).enumerate();
        let halt = &stop.child_token();
        let new_worker = || {
            let (a, b) = (self.a.instance(halt)?, self.b.instance(halt)?);
            let mut players =
                Players { a, b, seed: self.seed, max_plies: self.max_plies.max(1), stop: halt };
            Ok(move |(part, openings)| players.play(part * size, openings))
        };
        let mut result = MatchResult::default();
        let threads = self.threads.min(parts.len()).max(1);
        threads::in_order(parts, threads, halt, new_worker, |pairs| {
            for pair in pairs {
                pair.count(&mut result.tally);
                observer(&pair, &result.tally)?;
                result.verdict = self.sprt.and_then(|test| test.verdict(&result.tally.pentanomial));
                if result.verdict.is_some() {
                    return ControlFlow::Break(());
                }
            }
            ControlFlow::Continue(())
        })?;
        self.a.check().and(self.b.check())?;
        Ok(result)
    }
}
