//! Everything that a match's pentanomial counts say, for people and for scripts.

use std::fmt;

use serde::Serialize;

use crate::{Method, PairStatistics, Sprt, Verdict, resolvable_elo};

/// The statistics of a match that was played elsewhere.
#[derive(Serialize)]
pub struct PentanomialReport {
    games: u64,
    #[serde(flatten)]
    statistics: PairStatistics,
    resolvable_elo: f64,
    llr: Option<f64>,
    llr_bounds: Option<(f64, f64)>,
    verdict: Option<Verdict>,
    #[serde(skip)]
    test: Option<Sprt>,
}

impl PentanomialReport {
    /// `counts` are the pairs of games that scored 0, ½, 1, 1½ and 2 points.
    pub fn new(counts: &[u64; 5], test: Option<Sprt>) -> Self {
        let statistics = PairStatistics::of(counts);
        let games = 2 * statistics.pairs;
        Self {
            games,
            statistics,
            resolvable_elo: resolvable_elo(games),
            llr: test.map(|test| test.llr(counts)),
            llr_bounds: test.map(|test| test.bounds()),
            verdict: test.and_then(|test| test.verdict(counts)),
            test,
        }
    }
}

impl fmt::Display for PentanomialReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let PairStatistics {
            score, elo, elo_error, elo_low, elo_high, los, nelo, nelo_error, ..
        } = self.statistics;
        writeln!(f, "Games  {}; score {score:.4}", self.games)?;
        writeln!(
            f,
            "Elo    {elo:+.2} ± {elo_error:.2} (95% interval {elo_low:+.2} to {elo_high:+.2})"
        )?;
        writeln!(f, "nElo   {nelo:+.2} ± {nelo_error:.2}")?;
        match 100.0 * los {
            ..0.01 => writeln!(f, "LOS    under 0.01%")?,
            99.99.. => writeln!(f, "LOS    over 99.99%")?,
            percent => writeln!(f, "LOS    {percent:.2}%")?,
        }
        if let (Some(test), Some(llr)) = (self.test, self.llr) {
            let (lower, upper) = test.bounds();
            let verdict = match self.verdict {
                Some(Verdict::H0) => "H0, the lower edge, is accepted",
                Some(Verdict::H1) => "H1, the higher edge, is accepted",
                None => "undecided, so play on",
            };
            writeln!(f, "LLR    {llr:.2} ({lower:.2}, {upper:.2}) for {test}: {verdict}")?;
        }
        f.write_str(match self.statistics.method {
            Method::Normal => "",
            Method::Likelihood => {
                "Too few pairs differ to measure their spread, so the interval is a likelihood ratio's."
            }
            Method::Wilson if self.games == 0 => "With no games, any difference is possible.",
            Method::Wilson => "All pairs scored the same, so the interval is Wilson's.",
        })
    }
}
