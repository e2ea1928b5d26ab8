//! `outply eval tournament`: a round robin or a gauntlet.

use outply_evaluator::matches::Tournament;

use super::players::{self, Common};
use super::terms::Terms;
use crate::failure::bad_usage;
use crate::output::Output;
use crate::{interrupt, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// From 2 to 64 players: checkpoints, random, stockfish:depth=N, stockfish:elo=N or uci:COMMAND
    #[arg(long, value_name = "PLAYER", required = true, num_args = 1..)]
    players: Vec<String>,
    /// The games of each match, an even number
    #[arg(long, value_name = "N", value_parser = players::even_games)]
    games: usize,
    /// Only the first player meets the others [default: everyone meets everyone]
    #[arg(long)]
    gauntlet: bool,
    #[command(flatten)]
    terms: Terms,
    #[command(flatten)]
    common: Common,
}

pub fn run(args: Args, output: Output) -> anyhow::Result<()> {
    let Args { players: names, games, gauntlet, terms, common } = args;
    if !(2..=64).contains(&names.len()) {
        return Err(bad_usage(format!(
            "a tournament has from 2 to 64 players, and --players names {}",
            names.len()
        )));
    }
    if let Some(at) = (0..names.len()).find(|&at| names[..at].contains(&names[at])) {
        return Err(bad_usage(format!(
            "--players names {} twice; name each player once",
            names[at]
        )));
    }
    let all = common.players()?;
    let players = names.iter().map(|name| all.player(name, None, &[]));
    let players = players.collect::<Result<Vec<_>, _>>()?;
    let terms = terms.request(games, None, common.threads());
    let tournament = Tournament::new(&players, gauntlet);
    let bar = terminal::bar(
        (games * tournament.matches()) as u64,
        "[{bar:30}] {pos}/{len} games, {eta} left",
    );
    let stop = interrupt::on_signal()?;
    let starting = interrupt::Starting::watch(&stop);
    let (report, ending) = tournament.play(terms, &stop, || {
        starting.end();
        bar.inc(2);
    })?;
    bar.finish_and_clear();
    starting.check()?;
    output.print(&report)?;
    Ok(ending?)
}
