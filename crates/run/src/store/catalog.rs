//! Checkpoints joined with their evaluations.

use outply_rating::MatchSummary;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::store::{Evaluation, Finding, Manifest, ModelRating, Phase, Purpose};

/// A checkpoint and what its run knows of it.
///
/// A learner or a mirror of an earlier release gives none of the fields after `manifest`.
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
    /// Which match `evaluation` is. Only [`Purpose::Final`] took no part in choosing `best`.
    pub evaluation_purpose: Option<Purpose>,
    /// The report of `outply eval weaknesses`.
    pub weaknesses: Option<Value>,
    /// What `outply checkpoints rate` has measured.
    pub rating: Option<ModelRating>,
    /// The run's whole log of changed settings, which may go on after the checkpoint was written.
    #[serde(default)]
    pub changes: Vec<Value>,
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

/// Joins manifests with their evaluations. `weaknesses`, `rating` and `changes` are in other files, and are left empty.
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
            evaluation_purpose: against_reference.map(|evaluation| evaluation.purpose),
            weaknesses: None,
            rating: None,
            changes: Vec::new(),
        }
    };
    manifests.iter().map(entry).collect()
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
