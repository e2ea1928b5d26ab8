//! `outply eval stats`: the statistics of a match that was played elsewhere.

use outply_rating::{PentanomialReport, Sprt, SprtModel};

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

pub fn run(args: Args, output: Output) -> anyhow::Result<()> {
    let test = |text: &str| Sprt::parse(text, args.model)?.with_error_rates(args.alpha, args.beta);
    let test = args.sprt.as_deref().map(test).transpose().map_err(bad_input)?;
    output.print(&PentanomialReport::new(&args.pentanomial, test))
}
