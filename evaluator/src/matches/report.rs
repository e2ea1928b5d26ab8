//! The result of a match, for people and for scripts.

use std::fmt;

use outply_rating::{MatchSummary, Sprt, SprtModel, Verdict};
use serde::Serialize;

use crate::{MatchResult, Player};

#[derive(Serialize)]
struct Test {
    elo0: f64,
    elo1: f64,
    model: SprtModel,
    llr: f64,
    lower: f64,
    upper: f64,
    verdict: Option<Verdict>,
}

/// The result of a match, from A's side.
#[derive(Serialize)]
pub struct MatchReport {
    pub(crate) a: String,
    pub(crate) b: String,
    #[serde(flatten)]
    pub(crate) summary: MatchSummary,
    sprt: Option<Test>,
    pub(crate) interrupted: bool,
    seconds: f64,
}

impl MatchReport {
    /// The result, unless the match was stopped early.
    pub fn finished(self) -> Option<MatchSummary> {
        (!self.interrupted).then_some(self.summary)
    }

    /// `games` is how many were asked for.
    pub(crate) fn new(
        players: [&Player; 2],
        (games, sprt, seed): (usize, Option<Sprt>, u64),
        result: &MatchResult,
        seconds: f64,
    ) -> Self {
        let [a, b] = players.map(Player::name);
        let test = |sprt: Sprt| {
            let ((elo0, elo1), (lower, upper)) = (sprt.hypotheses(), sprt.bounds());
            Test {
                elo0,
                elo1,
                model: sprt.model(),
                llr: sprt.llr(&result.tally.pentanomial),
                lower,
                upper,
                verdict: result.verdict,
            }
        };
        Self {
            a: a.into(),
            b: b.into(),
            summary: result.tally.summary(seed),
            sprt: sprt.map(test),
            interrupted: result.verdict.is_none() && result.tally.games() < games as u64,
            seconds,
        }
    }
}

impl fmt::Display for MatchReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "A         {}\nB         {}\n{}", self.a, self.b, self.summary)?;
        if let Some(Test { elo0, elo1, model, llr, lower, upper, verdict }) = &self.sprt {
            let decision = match verdict {
                Some(Verdict::H1) => format!("H1 accepted: the edge is {elo1} rather than {elo0}"),
                Some(Verdict::H0) => format!("H0 accepted: the edge is {elo0} rather than {elo1}"),
                None => "undecided; more games would decide it".into(),
            };
            writeln!(f, "SPRT      LLR {llr:.2} ({lower:.2}, {upper:.2}), {model}; {decision}")?;
            if verdict.is_some() {
                writeln!(
                    f,
                    "A test stops on a streak, so the Elo above leans towards its verdict."
                )?;
            }
        }
        if self.interrupted {
            writeln!(f, "The match was stopped early; only its finished pairs count.")?;
        }
        Ok(())
    }
}
