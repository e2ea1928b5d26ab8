//! Which evaluations are still to be run, and which checkpoints may be removed.
//!
//! These are worked out from the checkpoints and evaluations on disk, and from nothing in memory, so a
//! resumed learner has the same queue.

use outply_run::store::{Evaluation, Manifest, Phase, Purpose};

/// One evaluation: a checkpoint, what is asked of it, and its opponent in a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Job {
    pub purpose: Purpose,
    pub step: u64,
    pub opponent: Option<u64>,
}

#[derive(Default)]
pub struct JobQueue {
    /// Oldest first.
    pub manifests: Vec<Manifest>,
    pub evaluations: Vec<Evaluation>,
    /// Among the first so many evaluations, those of that purpose were run under other settings.
    pub outdated: Vec<(Purpose, usize)>,
    /// The ladder and the puzzles, where they are turned on.
    pub extras: Vec<Purpose>,
    /// No checkpoint will follow.
    pub is_closing: bool,
    /// Play the final match even if no checkpoint follows the reference.
    pub always_plays_final_match: bool,
}

impl JobQueue {
    pub fn manifest(&self, step: u64) -> Option<&Manifest> {
        self.manifests.iter().find(|manifest| manifest.step == step)
    }

    fn reference(&self) -> Option<&Manifest> {
        self.manifests.iter().find(|manifest| manifest.phase == Phase::Reference)
    }

    pub fn best(&self) -> Option<&Manifest> {
        outply_run::store::best(&self.manifests, &self.evaluations)
    }

    pub fn result_of(&self, purpose: Purpose, manifest: &Manifest) -> Option<&Evaluation> {
        let outdated =
            self.outdated.iter().rfind(|each| each.0 == purpose).map_or(0, |each| each.1);
        let mut newest_first = self.evaluations.iter().skip(outdated).rev();
        newest_first.find(|each| each.purpose == purpose && each.concerns(manifest))
    }

    /// Checkpoints that have not played the reference, newest first.
    pub fn unevaluated(&self) -> impl Iterator<Item = &Manifest> {
        let trained = self.manifests.iter().rev().filter(|manifest| manifest.follows_reference());
        trained.filter(|manifest| self.result_of(Purpose::Reference, manifest).is_none())
    }

    /// The open jobs, most urgent first. Those already `begun` stay open.
    pub fn jobs(&self, begun: &[Job]) -> Vec<Job> {
        let Some(reference) = self.reference() else { return Vec::new() };
        let incumbent = self.best().unwrap_or(reference);
        let is_open = |purpose, manifest: &Manifest| self.result_of(purpose, manifest).is_none();
        let job = |purpose, manifest: &Manifest, opponent: Option<&Manifest>| Job {
            purpose,
            step: manifest.step,
            opponent: opponent.map(|opponent| opponent.step),
        };

        // Only the newest checkpoint challenges, and one at a time, so that each meets the true `best`.
        let newest = self.manifests.last().filter(|last| last.follows_reference());
        let challenger = newest.filter(|newest| is_open(Purpose::Promotion, newest));
        let running = begun.iter().copied().find(|each| each.purpose == Purpose::Promotion);
        let promotion =
            running.or(challenger.map(|each| job(Purpose::Promotion, each, Some(incumbent))));

        let mut jobs = begun.to_vec();
        jobs.extend(promotion);
        for manifest in self.manifests.iter().rev().filter(|each| each.step >= reference.step) {
            if manifest.follows_reference() && is_open(Purpose::Reference, manifest) {
                jobs.push(job(Purpose::Reference, manifest, Some(reference)));
            }
            let extras = self.extras.iter().filter(|&&purpose| is_open(purpose, manifest));
            jobs.extend(extras.map(|&purpose| job(purpose, manifest, None)));
        }
        let has_final_match = newest.is_some() || self.always_plays_final_match;
        if self.is_closing && has_final_match && promotion.is_none() {
            // The last checkpoint plays one too. If it is not `best`, its other games are known to have gone badly.
            let last = newest.filter(|newest| newest.step != incumbent.step);
            let open =
                [incumbent].into_iter().chain(last).filter(|each| is_open(Purpose::Final, each));
            jobs.extend(open.map(|manifest| job(Purpose::Final, manifest, Some(reference))));
        }
        let later = jobs.split_off(begun.len());
        jobs.extend(later.into_iter().filter(|job| !begun.contains(job)));
        jobs
    }

    /// The steps beyond the newest `keep`, less `best`, the reference, the milestones and those under evaluation.
    pub fn surplus(&self, keep: usize, begun: &[Job]) -> Vec<u64> {
        let fixed =
            [self.best(), self.reference()].into_iter().flatten().map(|manifest| manifest.step);
        let playing = begun.iter().flat_map(|each| [Some(each.step), each.opponent]).flatten();
        let stretches =
            self.manifests.chunk_by(|a, b| a.progress.milestones == b.progress.milestones);
        let milestones = stretches.filter(|it| it[0].progress.milestones > 0).map(|it| it[0].step);
        let spared: Vec<u64> = fixed.chain(playing).chain(milestones).collect();
        let old = self.manifests.iter().rev().skip(keep).map(|manifest| manifest.step);
        old.filter(|step| !spared.contains(step)).collect()
    }
}

#[cfg(test)]
mod tests {
    use outply_run::store::{Finding, Progress};

    use super::*;

    /// A reference at step 10, and GRPO checkpoints at `steps`.
    fn queue(steps: &[u64]) -> JobQueue {
        let manifest = |step, phase| {
            let progress =
                Progress { reference: (step >= 10).then_some(10), ..Progress::default() };
            Manifest { step, phase, progress, ..Manifest::default() }
        };
        let mut manifests = vec![manifest(5, Phase::WarmStart), manifest(10, Phase::Reference)];
        manifests.extend(steps.iter().map(|&step| manifest(step, Phase::Grpo)));
        JobQueue { manifests, ..JobQueue::default() }
    }

    fn record(queue: &mut JobQueue, purpose: Purpose, step: u64, promoted: bool) {
        let (sha256, finding) = (String::new(), Finding::Report(().into()));
        queue.evaluations.push(Evaluation {
            format: 1,
            purpose,
            step,
            sha256,
            opponent: None,
            promoted,
            finding,
        });
    }

    fn versus(purpose: Purpose, step: u64, opponent: u64) -> Job {
        Job { purpose, step, opponent: Some(opponent) }
    }

    #[test]
    fn the_newest_checkpoint_challenges_best_and_the_backlog_comes_last() {
        let mut queue = queue(&[20, 30, 40]);
        record(&mut queue, Purpose::Promotion, 20, true);
        record(&mut queue, Purpose::Reference, 20, false);
        let expected = [
            versus(Purpose::Promotion, 40, 20),
            versus(Purpose::Reference, 40, 10),
            versus(Purpose::Reference, 30, 10),
        ];
        assert_eq!(queue.jobs(&[]), expected);
    }

    #[test]
    fn a_challenger_waits_for_the_promotion_under_way() {
        let begun = versus(Purpose::Promotion, 20, 10);
        let jobs = queue(&[20, 30]).jobs(&[begun]);
        let promotions: Vec<_> =
            jobs.into_iter().filter(|each| each.purpose == Purpose::Promotion).collect();
        assert_eq!(promotions, [begun]);
    }

    #[test]
    fn the_final_match_is_played_once_best_is_settled() {
        let mut queue = JobQueue { is_closing: true, ..queue(&[20]) };
        record(&mut queue, Purpose::Reference, 20, false);
        assert_eq!(queue.jobs(&[]), [versus(Purpose::Promotion, 20, 10)]);
        record(&mut queue, Purpose::Promotion, 20, true);
        assert_eq!(queue.jobs(&[]), [versus(Purpose::Final, 20, 10)]);
        record(&mut queue, Purpose::Final, 20, false);
        assert_eq!(queue.jobs(&[]), []);
    }

    #[test]
    fn a_last_checkpoint_that_is_not_best_plays_a_final_match_and_another_book_repeats_both() {
        let mut queue = JobQueue { is_closing: true, ..queue(&[20]) };
        record(&mut queue, Purpose::Reference, 20, false);
        record(&mut queue, Purpose::Promotion, 20, false);
        let both = [versus(Purpose::Final, 10, 10), versus(Purpose::Final, 20, 10)];
        assert_eq!(queue.jobs(&[]), both);
        record(&mut queue, Purpose::Final, 10, false);
        record(&mut queue, Purpose::Final, 20, false);
        assert_eq!(queue.jobs(&[]), []);
        queue.outdated = vec![(Purpose::Final, 4)];
        assert_eq!(queue.jobs(&[]), both);
    }

    #[test]
    fn retention_spares_best_the_reference_and_what_is_playing() {
        let mut queue = queue(&[20, 30, 40, 50, 60]);
        record(&mut queue, Purpose::Promotion, 20, true);
        assert_eq!(queue.surplus(2, &[versus(Purpose::Reference, 30, 10)]), [40, 5]);
        queue.manifests[3..].iter_mut().for_each(|manifest| manifest.progress.milestones = 1);
        assert_eq!(queue.surplus(2, &[]), [40, 5], "30 is a milestone");
    }
}
