//! `outply eval match`: a mirrored-colour match.

use outply_evaluator::Pace;
use outply_rating::{Sprt, SprtModel};

use super::players::{self, Common};
use super::terms::Terms;
use crate::failure::bad_input;
use crate::output::Output;
use crate::{interrupt, terminal};

const MODEL_HELP: &str = "A checkpoint's PyTorch class as FILE.py:CLASS, or the scale of E0 and E1: normalized \
                          (nElo, the default) or logistic (Elo); may be repeated";

#[derive(clap::Args)]
#[command(mut_arg("classes", |model| model.value_name("MODEL").help(MODEL_HELP)))]
pub struct Args {
    #[arg(long, value_name = "PLAYER", help = players::HELP)]
    a: String,
    /// Its opponent
    #[arg(long, value_name = "PLAYER")]
    b: String,
    /// How many games, an even number; with --sprt, the most
    #[arg(long, value_name = "N", value_parser = players::even_games)]
    games: usize,
    #[command(flatten)]
    terms: Terms,
    /// Stop as soon as an edge of E0 or of E1 is accepted, with 5% error rates
    #[arg(long, value_name = "E0,E1", allow_hyphen_values = true)]
    sprt: Option<String>,
    /// The limit of A alone
    #[arg(long, value_name = "LIMIT")]
    limit_a: Option<Pace>,
    /// The limit of B alone
    #[arg(long, value_name = "LIMIT")]
    limit_b: Option<Pace>,
    /// A UCI option of A, as +NAME=VALUE if it does not list it; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    option_a: Vec<String>,
    /// A UCI option of B; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    option_b: Vec<String>,
    #[command(flatten)]
    common: Common,
}

pub fn run(args: Args, output: Output) -> anyhow::Result<()> {
    let Args { games, terms, mut common, .. } = args;
    let scale = common.classes.names.extract_if(.., |name| !name.contains([':', '.'])).last();
    let scale = scale.map_or(Ok(SprtModel::default()), |name| name.parse()).map_err(bad_input)?;
    let sprt = args.sprt.map(|text| Sprt::parse(&text, scale)).transpose().map_err(bad_input)?;
    let players = common.players()?;
    let a = players.player(&args.a, args.limit_a, &args.option_a)?;
    let b = players.player(&args.b, args.limit_b, &args.option_b)?;
    let request = terms.request(games, sprt, common.threads());
    let bar = terminal::bar(games as u64, "[{bar:30}] {pos}/{len} games, {eta} left  {msg}");
    let stop = interrupt::on_signal()?;
    let starting = interrupt::Starting::watch(&stop);
    let (report, written) = request.play([&a, &b], &stop, |tally| {
        starting.end();
        bar.set_message(format!("+{} ={} -{}", tally.wins, tally.draws, tally.losses));
        bar.set_position(tally.games());
    })?;
    bar.finish_and_clear();
    starting.check()?;
    output.print(&report)?;
    Ok(written?)
}
