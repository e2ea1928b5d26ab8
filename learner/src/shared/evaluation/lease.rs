//! An evaluator's lease on a part of a job, and the recording of its report.

use std::ops::Range;
use std::time::Instant;

use outply_proto::wire;
use outply_rating::Tally;
use outply_run::store::{Finding, Purpose, StoreError};

use super::queue::Job;
use super::{Evaluations, pgn};
use crate::shared::dashboard_samples;
use crate::shared::sync::locked;

pub enum ReportError {
    Impossible(&'static str),
    Store(StoreError),
}

impl From<StoreError> for ReportError {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}

/// An evaluator's claim to a part. Dropping it frees the part.
pub struct Lease<'a> {
    pub(super) evaluations: &'a Evaluations,
    pub(super) job: Job,
    pub(super) pairs: Range<usize>,
    pub(super) until: Instant,
}

impl Lease<'_> {
    /// Starts the lease's time again, because its evaluator has made progress.
    pub fn renew(&mut self) {
        let until = Instant::now() + self.evaluations.lease_length(self.job);
        let before = std::mem::replace(&mut self.until, until);
        let mut state = locked(&self.evaluations.state);
        if let Some(listed) = state.leases.iter_mut().find(|listed| **listed == before) {
            *listed = until;
        }
        if let Some(running_job) = state.running_job(self.job) {
            running_job.renew(&self.pairs, before, until);
        }
    }

    /// Takes the part's report, and returns how many games it added. A late report adds none.
    pub fn settle(self, report: wire::Report) -> Result<u64, ReportError> {
        let Self { evaluations, job, ref pairs, .. } = self;
        let mut state = locked(&evaluations.state);
        let line = state.queue.evaluations.len() + 1;
        let Some(running_job) = state.running_job(job) else { return Ok(0) };
        match (report.result, job.opponent) {
            (Some(wire::report::Result::Json(text)), None) => {
                let report = serde_json::from_str(&text)
                    .map_err(|_| ReportError::Impossible("a report is not JSON"))?;
                evaluations.conclude(&mut state, job, Finding::Report(report), false)?;
                Ok(0)
            }
            (Some(wire::report::Result::Tally(sent)), Some(_)) => {
                let tally = checked(&sent, pairs.len())
                    .ok_or(ReportError::Impossible("a tally does not add up"))?;
                let keeps_games = evaluations.config.evaluation.keep_games;
                let is_whole = sent.games.len() == 2 * pairs.len();
                let missing = ReportError::Impossible(
                    "evaluation.keep_games needs every game of a part; run the same release of outply on both",
                );
                let games = keeps_games
                    .then(|| {
                        pgn::of_part(job, pairs.start, &sent.games)
                            .filter(|_| is_whole)
                            .ok_or(missing)
                    })
                    .transpose()?;
                if !running_job.record(pairs, tally) {
                    return Ok(0);
                }
                running_job.keep_games(pairs, games.unwrap_or_default());
                let plays_itself = job.opponent == Some(job.step);
                if pairs.start == 0 && job.purpose != Purpose::Promotion && !plays_itself {
                    let openings = evaluations.openings(job.purpose);
                    evaluations.writer.write_snapshot(&dashboard_samples::games(
                        job.step,
                        openings,
                        &sent.games,
                    ))?;
                }
                let test =
                    (job.purpose == Purpose::Promotion).then_some(&evaluations.promotion_test);
                if let Some((total, promoted)) = running_job.result(test) {
                    if keeps_games {
                        let games = running_job.pgn(total.pairs() as usize);
                        evaluations.writer.save_games(&pgn::file_name(job, line), &games)?;
                    }
                    let finding = Finding::Match(Box::new(total.summary(evaluations.config.seed)));
                    evaluations.conclude(&mut state, job, finding, promoted)?;
                }
                Ok(2 * pairs.len() as u64)
            }
            _ => Err(ReportError::Impossible("a report does not answer its job")),
        }
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        let mut state = locked(&self.evaluations.state);
        if let Some(at) = state.leases.iter().position(|&until| until == self.until) {
            state.leases.swap_remove(at);
        }
        if let Some(running_job) = state.running_job(self.job) {
            running_job.release(&self.pairs, self.until);
        }
        self.evaluations.changed.send_modify(|_| ());
    }
}

fn checked(sent: &wire::Tally, pairs: usize) -> Option<Tally> {
    let wire::Tally { wins, draws, losses, .. } = *sent;
    let tally = Tally {
        pentanomial: sent.pentanomial[..].try_into().ok()?,
        wins,
        draws,
        losses,
        ..Tally::default()
    };
    (tally.is_consistent() && tally.pairs() == pairs as u64).then_some(tally)
}
