//! A job that has begun, cut into parts that evaluators lease.

use std::ops::Range;
use std::time::Instant;

use outply_rating::{Sprt, Tally, Verdict};

use super::queue::Job;

/// Enough games to fill a forward pass, and few enough for a sequential test to stop soon.
const PAIRS_PER_PART: usize = 50;

struct Part {
    /// Indices into the match's openings.
    pairs: Range<usize>,
    leased_until: Option<Instant>,
    /// Its last evaluator, and when that lease would have ended without renewals.
    taken: Option<(String, Instant)>,
    tally: Option<Tally>,
    /// Its games, if the run keeps them.
    pgn: Vec<u8>,
}

pub struct RunningJob {
    pub job: Job,
    parts: Vec<Part>,
}

impl RunningJob {
    /// Splits a match of `pairs` game pairs into parts. A job that is not a match, such as the puzzles,
    /// passes 1 and so has a single part.
    pub fn new(job: Job, pairs: usize) -> Self {
        let part = |first| Part {
            pairs: first..pairs.min(first + PAIRS_PER_PART),
            leased_until: None,
            taken: None,
            tally: None,
            pgn: Vec::new(),
        };
        Self { job, parts: (0..pairs).step_by(PAIRS_PER_PART).map(part).collect() }
    }

    /// Leases the first part that nobody has, or whose lease has run out.
    pub fn lease(&mut self, worker: &str, now: Instant, until: Instant) -> Option<Range<usize>> {
        self.lease_first(worker, until, |part| part.leased_until.is_none_or(|end| end <= now))
    }

    /// Leases the first part that another, slow evaluator keeps renewing. Whichever finishes first counts.
    pub fn take_over(
        &mut self,
        worker: &str,
        now: Instant,
        until: Instant,
    ) -> Option<Range<usize>> {
        self.lease_first(worker, until, |part| {
            part.taken.as_ref().is_some_and(|(holder, due)| holder != worker && *due <= now)
        })
    }

    fn lease_first(
        &mut self,
        worker: &str,
        until: Instant,
        is_offered: impl Fn(&Part) -> bool,
    ) -> Option<Range<usize>> {
        let part = self.parts.iter_mut().find(|part| part.tally.is_none() && is_offered(part))?;
        (part.leased_until, part.taken) = (Some(until), Some((worker.into(), until)));
        Some(part.pairs.clone())
    }

    /// Moves the end of a part's lease, unless the part has passed to another evaluator since.
    pub fn renew(&mut self, pairs: &Range<usize>, before: Instant, until: Instant) {
        let part = &mut self.parts[pairs.start / PAIRS_PER_PART];
        if part.leased_until.is_none_or(|end| end == before) {
            part.leased_until = Some(until);
        }
    }

    /// Frees a part, unless it has passed to another evaluator since.
    pub fn release(&mut self, pairs: &Range<usize>, until: Instant) {
        let part = &mut self.parts[pairs.start / PAIRS_PER_PART];
        part.leased_until.take_if(|end| *end == until);
    }

    /// Takes a part's result, and says whether it was the first for that part.
    pub fn record(&mut self, pairs: &Range<usize>, tally: Tally) -> bool {
        let part = &mut self.parts[pairs.start / PAIRS_PER_PART];
        let is_first = part.tally.is_none();
        part.tally.get_or_insert(tally);
        is_first
    }

    pub fn keep_games(&mut self, pairs: &Range<usize>, pgn: Vec<u8>) {
        self.parts[pairs.start / PAIRS_PER_PART].pgn = pgn;
    }

    /// The games of the first `pairs`, which are those that [`Self::result`] counted.
    pub fn pgn(&self, pairs: usize) -> Vec<u8> {
        let counted = self.parts.iter().take_while(|part| part.pairs.start < pairs);
        counted.flat_map(|part| &part.pgn).copied().collect()
    }

    /// The match, once it is over, and whether it passed `test`.
    ///
    /// Parts count in order, whoever finishes first, so quick games cannot sway the test and the result
    /// does not depend on the number of evaluators. A test that is undecided after the last part goes to
    /// the likelier hypothesis.
    pub fn result(&self, test: Option<&Sprt>) -> Option<(Tally, bool)> {
        let mut total = Tally::default();
        for part in &self.parts {
            total.merge(part.tally.as_ref()?);
            if let Some(verdict) = test.and_then(|test| test.verdict(&total.pentanomial)) {
                return Some((total, verdict == Verdict::H1));
            }
        }
        let passed = test.is_some_and(|test| test.llr(&total.pentanomial) > 0.0);
        Some((total, passed))
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use outply_rating::SprtModel;
    use outply_run::store::Purpose;

    use super::*;

    fn running_job(pairs: usize) -> RunningJob {
        RunningJob::new(Job { purpose: Purpose::Promotion, step: 2, opponent: Some(1) }, pairs)
    }

    fn tally(pentanomial: [u64; 5]) -> Tally {
        Tally { pentanomial, ..Tally::default() }
    }

    #[test]
    fn a_lease_passes_on_when_it_runs_out_and_only_the_first_report_counts() {
        let (mut running_job, start) = (running_job(10), Instant::now());
        let at = |seconds| start + Duration::from_secs(seconds);
        assert_eq!(running_job.lease("a", at(0), at(5)), Some(0..10));
        assert_eq!(running_job.lease("a", at(4), at(9)), None);
        assert_eq!(running_job.lease("a", at(5), at(10)), Some(0..10));
        running_job.release(&(0..10), at(5));
        assert_eq!(
            running_job.lease("a", at(6), at(11)),
            None,
            "the first holder cannot free the second's lease"
        );
        assert!(running_job.record(&(0..10), tally([0, 0, 10, 0, 0])));
        assert!(!running_job.record(&(0..10), tally([0, 0, 0, 0, 10])));
        assert_eq!(running_job.result(None).unwrap().0.pentanomial, [0, 0, 10, 0, 0]);
    }

    #[test]
    fn a_renewed_lease_keeps_its_part_but_cannot_take_it_back() {
        let (mut running_job, start) = (running_job(10), Instant::now());
        let at = |seconds| start + Duration::from_secs(seconds);
        let part = running_job.lease("a", at(0), at(5)).unwrap();
        running_job.renew(&part, at(5), at(9));
        assert_eq!(running_job.lease("a", at(8), at(13)), None);
        assert_eq!(running_job.lease("a", at(9), at(14)), Some(0..10));
        running_job.renew(&part, at(9), at(99));
        assert_eq!(running_job.lease("a", at(14), at(19)), Some(0..10));
    }

    #[test]
    fn another_evaluator_may_take_over_a_part_that_is_slow_but_moving() {
        let (mut running_job, start) = (running_job(10), Instant::now());
        let at = |seconds| start + Duration::from_secs(seconds);
        let part = running_job.lease("slow", at(0), at(5)).unwrap();
        running_job.renew(&part, at(5), at(9));
        assert_eq!(running_job.take_over("idle", at(4), at(9)), None);
        assert_eq!(running_job.take_over("slow", at(6), at(11)), None);
        assert_eq!(running_job.take_over("idle", at(6), at(11)), Some(part));
    }

    #[test]
    fn a_sequential_test_reads_the_parts_in_order_and_stops_early() {
        let (mut running_job, test) =
            (running_job(200), Sprt::new(0.0, 100.0, SprtModel::Logistic).unwrap());
        running_job.record(&(50..100), tally([20, 3, 2, 0, 0]));
        assert!(running_job.result(Some(&test)).is_none());
        running_job.record(&(0..50), tally([0, 1, 2, 4, 18]));
        assert_eq!(running_job.result(Some(&test)), Some((tally([0, 1, 2, 4, 18]), true)));
    }
}
