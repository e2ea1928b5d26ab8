//! Checkpoints joined with their evaluations, and the names that pick one out.

use std::str::FromStr;

use outply_rating::MatchSummary;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::store::{Evaluation, Finding, Manifest, Phase, Purpose, StoreError};

/// A checkpoint and what is known of its strength.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// Its step.
    pub step: u64,
    /// Its model file's hash.
    pub sha256: String,
    /// Whether it is the run's `best`.
    pub best: bool,
    /// Its match against the reference: the final one, if it played that.
    pub evaluation: Option<MatchSummary>,
    /// Its rating on the ladder.
    pub ladder: Option<Value>,
    /// Its puzzle results.
    pub puzzles: Option<Value>,
    /// Its manifest.
    pub manifest: Manifest,
}

/// An [`Entry`] with what else its run knows of the checkpoint. As JSON it is the entry with more fields.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AnnotatedEntry {
    /// The entry.
    #[serde(flatten)]
    pub entry: Entry,
    /// The rest.
    #[serde(flatten)]
    pub notes: Notes,
}

/// What [`AnnotatedEntry`] adds. A learner or a mirror of an earlier release gives none of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Notes {
    /// Which match the entry's `evaluation` is. Only [`Purpose::Final`] took no part in choosing `best`.
    pub evaluation_purpose: Option<Purpose>,
    /// The report of `outply eval weaknesses`.
    pub weaknesses: Option<Value>,
    /// The run's whole log of changed settings, which may go on after the checkpoint was written.
    pub changes: Vec<Value>,
}

/// A measured value, with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct Estimate {
    /// The value.
    #[serde(rename = "elo", alias = "accuracy")]
    pub value: f64,
    /// The lower end of the interval.
    #[serde(rename = "elo_low", alias = "accuracy_low")]
    pub low: f64,
    /// The upper end.
    #[serde(rename = "elo_high", alias = "accuracy_high")]
    pub high: f64,
}

impl Entry {
    /// Its Elo on the ladder.
    pub fn rating(&self) -> Option<Estimate> {
        Estimate::deserialize(self.ladder.as_ref()?).ok()
    }

    /// The share of the puzzles that it solved.
    pub fn puzzle_accuracy(&self) -> Option<Estimate> {
        Estimate::deserialize(self.puzzles.as_ref()?).ok()
    }
}

/// The checkpoint last promoted. If every challenger has failed it is the reference, and if none has
/// played yet there is no `best`.
pub fn best<'a>(manifests: &'a [Manifest], evaluations: &[Evaluation]) -> Option<&'a Manifest> {
    let promoted = evaluations.iter().rev().filter(|evaluation| evaluation.promoted);
    let mut surviving = promoted.filter_map(|won| manifests.iter().find(|each| won.concerns(each)));
    surviving.next().or_else(|| {
        let defended = evaluations
            .iter()
            .any(|each| matches!(each.purpose, Purpose::Promotion | Purpose::Final));
        manifests.iter().find(|manifest| defended && manifest.phase == Phase::Reference)
    })
}

/// Joins manifests with their evaluations.
pub fn catalog(manifests: &[Manifest], evaluations: &[Evaluation]) -> Vec<Entry> {
    let best = best(manifests, evaluations).map(|manifest| manifest.step);
    let entry = |manifest: &Manifest| {
        let last = |purpose| {
            evaluations.iter().rfind(|each| each.purpose == purpose && each.concerns(manifest))
        };
        let report = |purpose| match &last(purpose)?.finding {
            Finding::Report(report) => Some(report.clone()),
            Finding::Match(_) => None,
        };
        let against_reference = last(Purpose::Final).or_else(|| last(Purpose::Reference));
        Entry {
            step: manifest.step,
            sha256: manifest.model.sha256.clone(),
            best: best == Some(manifest.step),
            evaluation: against_reference.and_then(Evaluation::summary).cloned(),
            ladder: report(Purpose::Ladder),
            puzzles: report(Purpose::Puzzles),
            manifest: manifest.clone(),
        }
    };
    manifests.iter().map(entry).collect()
}

/// What follows the `@` of `RUN@…`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selector {
    /// The strongest, by match evidence.
    Best,
    /// The newest.
    Latest,
    /// The one that GRPO started from.
    Reference,
    /// The one at a step.
    Step(u64),
}

impl FromStr for Selector {
    type Err = StoreError;

    fn from_str(text: &str) -> Result<Self, StoreError> {
        match text.to_ascii_lowercase().as_str() {
            "best" => Ok(Self::Best),
            "latest" => Ok(Self::Latest),
            "reference" => Ok(Self::Reference),
            step => step.parse().map(Self::Step).map_err(|_| {
                StoreError::NoSuchCheckpoint(format!(
                    "@{text} names no checkpoint; write @best, @latest, @reference or @STEP"
                ))
            }),
        }
    }
}

impl Selector {
    /// Picks from a run's entries, which are oldest first.
    pub fn pick(self, entries: &[Entry]) -> Result<&Entry, StoreError> {
        let found = entries.iter().rfind(|entry| match self {
            Self::Best => entry.best,
            Self::Latest => true,
            Self::Reference => entry.manifest.phase == Phase::Reference,
            Self::Step(step) => entry.step == step,
        });
        found.ok_or_else(|| {
            let steps: Vec<String> = entries.iter().map(|entry| entry.step.to_string()).collect();
            StoreError::NoSuchCheckpoint(match self {
                Self::Best => {
                    "no checkpoint has been evaluated yet, so there is no best; take @latest, or wait for \
                     an evaluator if the run has a reference to play"
                        .into()
                }
                Self::Reference if !entries.is_empty() => {
                    "there is no reference until the warm start ends; @latest is the newest".into()
                }
                Self::Step(step) if !entries.is_empty() => {
                    format!("there is no checkpoint at step {step}, only at {}", steps.join(", "))
                }
                _ => "the run has no checkpoint yet".into(),
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::{FORMAT, Fingerprint};

    #[test]
    fn best_is_the_last_promoted_checkpoint_whose_weights_are_still_there() {
        let manifest = |(step, phase): (u64, Phase)| Manifest {
            step,
            phase,
            model: Fingerprint::of(&step.to_le_bytes()),
            ..Manifest::default()
        };
        let manifests = [(1, Phase::Reference), (2, Phase::Grpo), (3, Phase::Grpo)].map(manifest);
        let challenge = |at: usize, promoted| Evaluation {
            format: FORMAT,
            purpose: Purpose::Promotion,
            step: manifests[at].step,
            sha256: manifests[at].model.sha256.clone(),
            opponent: Some(1),
            promoted,
            finding: Finding::Report(Value::Null),
        };
        let best_after = |played: &[Evaluation]| best(&manifests, played).map(|best| best.step);
        assert_eq!(best_after(&[]), None);
        assert_eq!(best_after(&[challenge(1, false)]), Some(1));
        assert_eq!(best_after(&[challenge(1, true), challenge(2, false)]), Some(2));
        assert_eq!(best_after(&[challenge(1, true), challenge(2, true)]), Some(3));
        // A step that was trained again after a kill has other weights than those that won.
        let of_other_weights = Evaluation { sha256: "other".into(), ..challenge(2, true) };
        assert_eq!(best_after(&[challenge(1, true), of_other_weights]), Some(2));
    }
}
