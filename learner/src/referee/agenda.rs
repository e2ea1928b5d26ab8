//! What is still to be evaluated, and what may be removed.
//!
//! Both follow from the checkpoints and evaluations on disk, so a resumed learner has the same agenda.

use outply_store::{Evaluation, Manifest, Phase, Purpose};

/// One evaluation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Question {
    pub purpose: Purpose,
    pub step: u64,
    pub opponent: Option<u64>,
}

#[derive(Default)]
pub struct Agenda {
    /// Oldest first.
    pub manifests: Vec<Manifest>,
    pub evaluations: Vec<Evaluation>,
    /// The ladder and the puzzles, where they are turned on.
    pub extras: Vec<Purpose>,
    /// No checkpoint will follow.
    pub is_closing: bool,
    /// The reference can be the run's result, which then has nobody to play a final match with.
    pub may_end_in_reference: bool,
}

impl Agenda {
    pub fn manifest(&self, step: u64) -> Option<&Manifest> {
        self.manifests.iter().find(|manifest| manifest.step == step)
    }

    fn reference(&self) -> Option<&Manifest> {
        self.manifests.iter().find(|manifest| manifest.phase == Phase::Reference)
    }

    pub fn best(&self) -> Option<&Manifest> {
        outply_store::best(&self.manifests, &self.evaluations)
    }

    pub fn answer(&self, purpose: Purpose, manifest: &Manifest) -> Option<&Evaluation> {
        self.evaluations.iter().rfind(|each| each.purpose == purpose && each.concerns(manifest))
    }

    /// Checkpoints that have not played the reference, newest first.
    pub fn unevaluated(&self) -> impl Iterator<Item = &Manifest> {
        let trained = self.manifests.iter().rev().filter(|manifest| manifest.follows_reference());
        trained.filter(|manifest| self.answer(Purpose::Reference, manifest).is_none())
    }

    /// The open questions, most urgent first. Those already `begun` stay open.
    pub fn questions(&self, begun: &[Question]) -> Vec<Question> {
        let Some(reference) = self.reference() else { return Vec::new() };
        let incumbent = self.best().unwrap_or(reference);
        let is_open = |purpose, manifest: &Manifest| self.answer(purpose, manifest).is_none();
        let question = |purpose, manifest: &Manifest, opponent: Option<&Manifest>| Question {
            purpose,
            step: manifest.step,
            opponent: opponent.map(|opponent| opponent.step),
        };

        // Only the newest checkpoint challenges, and one at a time, so that each meets the true `best`.
        let newest = self.manifests.last().filter(|last| last.follows_reference());
        let challenger = newest.filter(|newest| is_open(Purpose::Promotion, newest));
        let running = begun.iter().copied().find(|each| each.purpose == Purpose::Promotion);
        let promotion =
            running.or(challenger.map(|each| question(Purpose::Promotion, each, Some(incumbent))));

        let mut questions = begun.to_vec();
        questions.extend(promotion);
        for manifest in self.manifests.iter().rev().filter(|each| each.step >= reference.step) {
            if manifest.follows_reference() && is_open(Purpose::Reference, manifest) {
                questions.push(question(Purpose::Reference, manifest, Some(reference)));
            }
            let extras = self.extras.iter().filter(|&&purpose| is_open(purpose, manifest));
            questions.extend(extras.map(|&purpose| question(purpose, manifest, None)));
        }
        let is_contest = newest.is_some() || !self.may_end_in_reference;
        if self.is_closing
            && is_contest
            && promotion.is_none()
            && is_open(Purpose::Final, incumbent)
        {
            questions.push(question(Purpose::Final, incumbent, Some(reference)));
        }
        let later = questions.split_off(begun.len());
        questions.extend(later.into_iter().filter(|question| !begun.contains(question)));
        questions
    }

    /// The steps beyond the newest `keep`, less `best`, the reference and those under evaluation.
    pub fn surplus(&self, keep: usize, begun: &[Question]) -> Vec<u64> {
        let fixed =
            [self.best(), self.reference()].into_iter().flatten().map(|manifest| manifest.step);
        let playing = begun.iter().flat_map(|each| [Some(each.step), each.opponent]).flatten();
        let spared: Vec<u64> = fixed.chain(playing).collect();
        let old = self.manifests.iter().rev().skip(keep).map(|manifest| manifest.step);
        old.filter(|step| !spared.contains(step)).collect()
    }
}

#[cfg(test)]
mod tests {
    use outply_store::{Finding, Progress};

    use super::*;

    /// A reference at step 10, and GRPO checkpoints at `steps`.
    fn agenda(steps: &[u64]) -> Agenda {
        let manifest = |step, phase| {
            let progress =
                Progress { reference: (step >= 10).then_some(10), ..Progress::default() };
            Manifest { step, phase, progress, ..Manifest::default() }
        };
        let mut manifests = vec![manifest(5, Phase::WarmStart), manifest(10, Phase::Reference)];
        manifests.extend(steps.iter().map(|&step| manifest(step, Phase::Grpo)));
        Agenda { manifests, ..Agenda::default() }
    }

    fn answer(agenda: &mut Agenda, purpose: Purpose, step: u64, promoted: bool) {
        let (sha256, finding) = (String::new(), Finding::Report(().into()));
        agenda.evaluations.push(Evaluation {
            format: 1,
            purpose,
            step,
            sha256,
            opponent: None,
            promoted,
            finding,
        });
    }

    fn versus(purpose: Purpose, step: u64, opponent: u64) -> Question {
        Question { purpose, step, opponent: Some(opponent) }
    }

    #[test]
    fn the_newest_checkpoint_challenges_best_and_the_backlog_comes_last() {
        let mut agenda = agenda(&[20, 30, 40]);
        answer(&mut agenda, Purpose::Promotion, 20, true);
        answer(&mut agenda, Purpose::Reference, 20, false);
        let expected = [
            versus(Purpose::Promotion, 40, 20),
            versus(Purpose::Reference, 40, 10),
            versus(Purpose::Reference, 30, 10),
        ];
        assert_eq!(agenda.questions(&[]), expected);
    }

    #[test]
    fn a_challenger_waits_for_the_promotion_under_way() {
        let begun = versus(Purpose::Promotion, 20, 10);
        let questions = agenda(&[20, 30]).questions(&[begun]);
        let promotions: Vec<_> =
            questions.into_iter().filter(|each| each.purpose == Purpose::Promotion).collect();
        assert_eq!(promotions, [begun]);
    }

    #[test]
    fn the_final_match_is_played_once_best_is_settled() {
        let mut agenda = Agenda { is_closing: true, ..agenda(&[20]) };
        answer(&mut agenda, Purpose::Reference, 20, false);
        assert_eq!(agenda.questions(&[]), [versus(Purpose::Promotion, 20, 10)]);
        answer(&mut agenda, Purpose::Promotion, 20, true);
        assert_eq!(agenda.questions(&[]), [versus(Purpose::Final, 20, 10)]);
        answer(&mut agenda, Purpose::Final, 20, false);
        assert_eq!(agenda.questions(&[]), []);
    }

    #[test]
    fn retention_spares_best_the_reference_and_what_is_playing() {
        let mut agenda = agenda(&[20, 30, 40, 50, 60]);
        answer(&mut agenda, Purpose::Promotion, 20, true);
        assert_eq!(agenda.surplus(2, &[versus(Purpose::Reference, 30, 10)]), [40, 5]);
    }
}
