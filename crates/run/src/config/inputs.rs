//! The contents of what a run's settings name, since a name may come to mean something else.

use std::collections::HashSet;
use std::path::Path;

use outply_chess::formats::{FormatError, Positions};

use crate::config::Config;
use crate::config::layers::code_words;
use crate::store::{sha256, sha256_of_file};

const POSITIONS: &str = "play.positions";

impl Config {
    /// The hashes of the positions that training games may have started from, in every file that the run has
    /// had as `play.positions`.
    pub fn training_starts(&self) -> Result<HashSet<u64>, FormatError> {
        let path = self.play.positions.clone().unwrap_or_default();
        let was_rewritten = self.changes.iter().any(|change| change.rewritten() == Some(POSITIONS));
        if was_rewritten
            || (self.inputs.get(POSITIONS))
                .is_some_and(|then| sha256_of_file(&path).is_some_and(|now| now != *then))
        {
            return Err(FormatError::Unsupported {
                path,
                reason: "it has been rewritten since training read it".into(),
            });
        }
        let changes = self.changes.iter().filter(|change| change.key == POSITIONS);
        let earlier = changes.filter_map(|change| change.from.as_ref()?.as_str()).map(Path::new);
        let mut all = HashSet::new();
        for path in earlier.chain(self.play.positions.as_deref()) {
            all.extend(Positions::keys(path)?);
        }
        Ok(all)
    }

    /// Fills in [`Self::inputs`], given the hash of [`Self::second_network`] if the run has one. A file that cannot be
    /// read is left out, for whoever opens it to report.
    pub fn hash_inputs(&mut self, second_network: Option<String>) {
        let words = self.reward.command.as_deref().and_then(shlex::split).unwrap_or_default();
        let code = code_words(&words, |word| Path::new(word).is_file()).into_iter();
        let together = |files: Vec<&Path>| {
            let all: String = files.into_iter().filter_map(sha256_of_file).collect();
            (!all.is_empty()).then(|| sha256(all.as_bytes()))
        };
        let hashes = [
            (POSITIONS, self.play.positions.as_deref().and_then(sha256_of_file)),
            ("model.class", self.class().ok().flatten().map(|class| class.sha256)),
            ("data.pairs", self.data.pairs.as_deref().and_then(sha256_of_file)),
            ("data.games", together(self.data.games.iter().map(AsRef::as_ref).collect())),
            ("evaluation.book", self.evaluation.book.as_deref().and_then(sha256_of_file)),
            ("evaluation.puzzles", self.evaluation.puzzles.as_deref().and_then(sha256_of_file)),
            ("reward.command", together(code.map(|at| Path::new(&words[at])).collect())),
            (self.second_network().map_or("", |(key, _)| key), second_network),
        ];
        self.inputs =
            hashes.into_iter().filter_map(|(key, hash)| Some((key.into(), hash?))).collect();
    }
}
