//! `outply eval stats`: the statistics of a match that was played elsewhere.

use std::fmt;

use outply_rating::{Method, PairStatistics, Sprt, SprtModel, Verdict, resolvable_elo};
use serde::Serialize;

use crate::failure::bad_input;
use crate::output::Output;

/// Beyond this, rounding in the likelihoods would reach the printed digits.
const MAX_COUNT: u64 = 1_000_000_000;

#[derive(clap::Args)]
pub struct Args {
    /// Pairs of games that scored 0, ½, 1, 1½ and 2 points, as in fastchess's "Ptnml(0-2)"
    #[arg(long, value_name = "LL,LD,DD,WD,WW", value_parser = counts, allow_hyphen_values = true)]
    pentanomial: [u64; 5],
    /// Test an edge of E0 against an edge of E1
    #[arg(long, value_name = "E0,E1", allow_hyphen_values = true)]
    sprt: Option<String>,
    /// The scale of E0 and E1: normalized (nElo) or logistic (Elo)
    #[arg(long, default_value_t)]
    model: SprtModel,
    /// The test's chance of accepting E1 when E0 holds
    #[arg(long, default_value_t = 0.05, requires = "sprt", allow_negative_numbers = true)]
    alpha: f64,
    /// The test's chance of accepting E0 when E1 holds
    #[arg(long, default_value_t = 0.05, requires = "sprt", allow_negative_numbers = true)]
    beta: f64,
}

fn counts(text: &str) -> Result<[u64; 5], String> {
    let fields = text.split([',', ';', ' ', '\t', '[', ']']).filter(|field| !field.is_empty());
    if text.split([',', ';']).any(|field| field.trim().is_empty()) {
        return Err("a count is missing; write 0 for a result that never happened".into());
    }
    let count = |field: &str| match field.parse() {
        Ok(count @ 0..=MAX_COUNT) => Ok(count),
        _ => Err(format!("{field:?} is not a count; write a whole number from 0 to {MAX_COUNT}")),
    };
    let counts = fields.map(count).collect::<Result<Vec<_>, _>>()?;
    counts[..].try_into().map_err(|_| {
        format!("five counts of pairs are needed, not {}; for example 3,20,50,25,4", counts.len())
    })
}

#[derive(Serialize)]
struct Report {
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

pub fn run(args: Args, output: Output) -> anyhow::Result<()> {
    let test = |text: &str| Sprt::parse(text, args.model)?.with_error_rates(args.alpha, args.beta);
    let test = args.sprt.as_deref().map(test).transpose().map_err(bad_input)?;
    let statistics = PairStatistics::of(&args.pentanomial);
    let games = 2 * statistics.pairs;
    output.print(&Report {
        games,
        statistics,
        resolvable_elo: resolvable_elo(games),
        llr: test.map(|test| test.llr(&args.pentanomial)),
        llr_bounds: test.map(|test| test.bounds()),
        verdict: test.and_then(|test| test.verdict(&args.pentanomial)),
        test,
    })
}

impl fmt::Display for Report {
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
