//! The matches that a sweep itself plays, and keeps in its record.

use outply_chess::formats::Book;
use outply_evaluator::MAX_PLIES;
use outply_evaluator::matches::{MatchRequest, Players};
use outply_rating::MatchSummary;
use outply_run::Error;
use outply_run::config::Config;
use outply_run::store::{Entry, Purpose};
use tokio_util::sync::CancellationToken;

use crate::sweep::record::Record;

/// A player's name, and what tells it from every other: a checkpoint's hash, or an engine's name.
pub struct Opponent {
    pub name: String,
    pub identity: String,
}

/// One finished run's matches against the common opponent.
pub struct Matches<'a> {
    pub players: &'a Players,
    pub opponent: &'a Opponent,
    pub record: &'a mut Record,
    pub stop: &'a CancellationToken,
    /// The name under which the run's checkpoints are read.
    pub source: &'a str,
    pub config: &'a Config,
    /// The checkpoints that it still has.
    pub entries: &'a [Entry],
    /// Whether the opponent is its own reference.
    pub meets_reference: bool,
}

impl Matches<'_> {
    /// A checkpoint's match, which is played unless the run or the sweep has it on record. `None` if it cannot
    /// be, because the sweep is stopped or the checkpoint is gone.
    pub fn of(&mut self, sha256: &str) -> Result<Option<MatchSummary>, Error> {
        let entry = self.entries.iter().find(|entry| entry.sha256 == sha256);
        let is_final = |entry: &&Entry| entry.evaluation_purpose == Some(Purpose::Final);
        if let Some(entry) = entry.filter(is_final).filter(|_| self.meets_reference) {
            return Ok(entry.evaluation.clone());
        }
        let (games, seed) = (self.config.evaluation.final_games, self.config.seed);
        let key =
            format!("{sha256} against {}, {games} games of seed {seed}", self.opponent.identity);
        if let Some(entry) =
            entry.filter(|_| !self.record.matches.contains_key(&key) && !self.stop.is_cancelled())
        {
            let played = self.play(&format!("{}@{}", self.source, entry.step))?;
            self.record.matches.extend(played.map(|played| (key.clone(), played)));
            self.record.save()?;
        }
        Ok(self.record.matches.get(&key).cloned())
    }

    fn play(&self, checkpoint: &str) -> Result<Option<MatchSummary>, Error> {
        let Config { evaluation, seed, .. } = self.config;
        let (games, book, seed) = (evaluation.final_games, evaluation.book.clone(), *seed);
        tracing::info!("{checkpoint} against {}", self.opponent.name);
        let [a, b] =
            [checkpoint, &self.opponent.name].map(|name| self.players.player(name, None, &[]));
        // A run plays a short book to its end, where `eval match` would refuse it.
        let games = match &book {
            Some(path) => 2 * Book::sample(path, games / 2, seed)?.openings.len(),
            None => games,
        };
        let (max_plies, threads) = (MAX_PLIES, crate::cores());
        let terms = MatchRequest { games, book, seed, pgn: None, sprt: None, max_plies, threads };
        Ok(terms.play([&a?, &b?], self.stop, |_| ())?.0.finished())
    }
}
