//! The contents of what a run's settings name, since a name may come to mean something else.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use outply_formats::{FormatError, Positions};
use outply_store::{sha256, sha256_of_file};

use crate::Config;

/// A SHA-256 for each setting that names a book, puzzles, a model or a program, by its key.
pub type Inputs = BTreeMap<String, String>;

impl Config {
    /// The hashes of the positions that training games may have started from, in every file that the run has
    /// had as `play.positions`.
    pub fn training_starts(&self) -> Result<HashSet<u64>, FormatError> {
        let changes = self.changes.iter().filter(|change| change.key == "play.positions");
        let earlier = changes.filter_map(|change| change.from.as_ref()?.as_str()).map(Path::new);
        let mut all = HashSet::new();
        for path in earlier.chain(self.play.positions.as_deref()) {
            all.extend(Positions::keys(path)?);
        }
        Ok(all)
    }

    /// Fills in [`Self::inputs`], given the hash of the reward model if the run uses one. A file that cannot be
    /// read is left out, for whoever opens it to report.
    pub fn hash_inputs(&mut self, reward_model: Option<String>) {
        let words =
            self.reward_program.command.as_deref().and_then(shlex::split).unwrap_or_default();
        let files = words.iter().map(Path::new).filter(|path| path.is_absolute());
        let program: String = files.filter_map(sha256_of_file).collect();
        let hashes = [
            ("evaluation.book", self.evaluation.book.as_deref().and_then(sha256_of_file)),
            ("evaluation.puzzles", self.evaluation.puzzles.as_deref().and_then(sha256_of_file)),
            ("reward.command", (!program.is_empty()).then(|| sha256(program.as_bytes()))),
            ("scoring.reward_model", reward_model),
        ];
        self.inputs =
            hashes.into_iter().filter_map(|(key, hash)| Some((key.into(), hash?))).collect();
    }
}
