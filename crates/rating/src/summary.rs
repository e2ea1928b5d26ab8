//! What a match shows.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::likelihood::Observed;
use crate::{Method, PairStatistics, Tally, bootstrap, elo_from_score, resolvable_elo};

/// The result of a match, from player A's side. [`Tally::summary`] makes one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MatchSummary {
    /// The number of games, twice the number of pairs.
    pub games: u64,
    /// Games that A won.
    pub wins: u64,
    /// Games drawn.
    pub draws: u64,
    /// Games that A lost.
    pub losses: u64,
    /// Pairs in which A scored 0, ½, 1, 1½ and 2 points.
    pub pentanomial: [u64; 5],
    /// A's share of the points; ½ if there are no games.
    pub score: f64,
    /// A's rating less B's.
    pub elo: f64,
    /// The lower end of the 95% interval for `elo`.
    pub elo_low: f64,
    /// Its upper end.
    pub elo_high: f64,
    /// The likelihood that A is the stronger, from 0 to 1.
    pub los: f64,
    /// Normalised Elo.
    pub nelo: f64,
    /// Half the width of the 95% interval for `nelo`.
    pub nelo_error: f64,
    /// The edge that this many games can resolve. See [`resolvable_elo`].
    pub resolvable_elo: f64,
    /// Games that A lost by an illegal move.
    pub illegal_a: u64,
    /// Games that B lost by an illegal move.
    pub illegal_b: u64,
    /// Games that A lost by crashing, hanging or running out of time.
    pub forfeits_a: u64,
    /// Games that B lost by crashing, hanging or running out of time.
    pub forfeits_b: u64,
}

impl Tally {
    /// What the match shows. The same counts and `seed` give the same interval.
    pub fn summary(&self, seed: u64) -> MatchSummary {
        let statistics = PairStatistics::of(&self.pentanomial);
        let (elo_low, elo_high) = if statistics.method == Method::Wilson {
            (statistics.elo_low, statistics.elo_high)
        } else {
            // A bootstrap never draws a result that the match did not see, so alone it is too sure
            // of a short or one-sided match. On any other the two intervals agree.
            let resampled = bootstrap::interval(&self.pentanomial, seed);
            let likely = Observed::new(&self.pentanomial).interval(statistics.score);
            (elo_from_score(resampled.0.min(likely.0)), elo_from_score(resampled.1.max(likely.1)))
        };
        MatchSummary {
            games: self.games(),
            wins: self.wins,
            draws: self.draws,
            losses: self.losses,
            pentanomial: self.pentanomial,
            score: statistics.score,
            elo: statistics.elo,
            elo_low,
            elo_high,
            los: statistics.los,
            nelo: statistics.nelo,
            nelo_error: statistics.nelo_error,
            resolvable_elo: resolvable_elo(self.games()),
            illegal_a: self.illegal_a,
            illegal_b: self.illegal_b,
            forfeits_a: self.forfeits_a,
            forfeits_b: self.forfeits_b,
        }
    }
}

/// A report of several lines, with no newline at its end.
impl fmt::Display for MatchSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { games, wins, draws, losses, score, elo, elo_low, elo_high, .. } = self;
        if *games == 0 {
            return write!(f, "No pair of games was finished.");
        }
        let [ll, ld, level, wd, ww] = self.pentanomial;
        writeln!(
            f,
            "Games     {games}: {wins} won, {draws} drawn, {losses} lost; score {score:.4}"
        )?;
        writeln!(f, "Pairs     LL {ll}, LD {ld}, DD or WL {level}, WD {wd}, WW {ww}")?;
        writeln!(f, "Elo       {elo:+.1} (95% interval {elo_low:+.1} to {elo_high:+.1})")?;
        writeln!(f, "nElo      {:+.1} ± {:.1}", self.nelo, self.nelo_error)?;
        match 100.0 * self.los {
            ..0.1 => writeln!(f, "LOS       under 0.1%")?,
            99.9.. => writeln!(f, "LOS       over 99.9%")?,
            percent => writeln!(f, "LOS       {percent:.1}%")?,
        }
        for (label, a, b) in [
            ("Illegal ", self.illegal_a, self.illegal_b),
            ("Forfeits", self.forfeits_a, self.forfeits_b),
        ] {
            if a > 0 || b > 0 {
                writeln!(f, "{label}  {a} by A, {b} by B")?;
            }
        }
        let edge = self.resolvable_elo;
        let decimals = usize::from(edge < 10.0);
        write!(f, "Resolves  an edge of about {edge:.decimals$} Elo, or less where many are drawn")
    }
}
