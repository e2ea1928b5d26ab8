//! A part of an evaluation in an evaluator's hands, and what becomes of its report.

use std::ops::Range;
use std::time::Instant;

use outply_proto::wire;
use outply_rating::Tally;
use outply_store::{Finding, Purpose, StoreError};

use super::Referee;
use super::agenda::Question;
use crate::hub::locked;
use crate::showing;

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
    pub(super) referee: &'a Referee,
    pub(super) question: Question,
    pub(super) pairs: Range<usize>,
    pub(super) until: Instant,
}

impl Lease<'_> {
    /// Takes the part's report, and returns how many games it added. A late report adds none.
    pub fn settle(self, report: wire::Report) -> Result<u64, ReportError> {
        let Self { referee, question, ref pairs, .. } = self;
        let mut desk = locked(&referee.desk);
        let Some(contest) = desk.contest(question) else { return Ok(0) };
        match (report.result, question.opponent) {
            (Some(wire::report::Result::Json(text)), None) => {
                let report = serde_json::from_str(&text)
                    .map_err(|_| ReportError::Impossible("a report is not JSON"))?;
                referee.conclude(&mut desk, question, Finding::Report(report), false)?;
                Ok(0)
            }
            (Some(wire::report::Result::Tally(sent)), Some(_)) => {
                let tally = checked(&sent, pairs.len())
                    .ok_or(ReportError::Impossible("a tally does not add up"))?;
                if !contest.record(pairs, tally) {
                    return Ok(0);
                }
                if pairs.start == 0 && question.purpose != Purpose::Promotion {
                    let openings = referee.openings(question.purpose);
                    referee.writer.show(&showing::games(question.step, openings, &sent.games))?;
                }
                let test =
                    (question.purpose == Purpose::Promotion).then_some(&referee.promotion_test);
                if let Some((total, promoted)) = contest.result(test) {
                    let finding = Finding::Match(Box::new(total.summary(referee.config.seed)));
                    referee.conclude(&mut desk, question, finding, promoted)?;
                }
                Ok(2 * pairs.len() as u64)
            }
            _ => Err(ReportError::Impossible("a report does not answer its job")),
        }
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        let mut desk = locked(&self.referee.desk);
        if let Some(at) = desk.leases.iter().position(|&until| until == self.until) {
            desk.leases.swap_remove(at);
        }
        if let Some(contest) = desk.contest(self.question) {
            contest.release(&self.pairs, self.until);
        }
        self.referee.news.send_modify(|_| ());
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
