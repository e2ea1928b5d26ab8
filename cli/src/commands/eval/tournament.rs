//! `outply eval tournament`: a round robin or a gauntlet.

use outply_evaluator::Player;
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
    /// A UCI option of the Nth player, such as 2:Hash=64; may be repeated
    #[arg(long, value_name = "N:NAME=VALUE", value_parser = numbered)]
    option: Vec<(usize, String)>,
    /// Only the first player meets the others [default: everyone meets everyone]
    #[arg(long)]
    gauntlet: bool,
    #[command(flatten)]
    terms: Terms,
    #[command(flatten)]
    common: Common,
}

fn numbered(text: &str) -> Result<(usize, String), &'static str> {
    let parts = text
        .split_once(':')
        .and_then(|(number, option)| Some((number.parse().ok()?, option.into())));
    parts.ok_or("begin with the player's place in --players, as in 2:Hash=64")
}

pub fn run(args: Args, output: Output) -> anyhow::Result<()> {
    let Args { players: names, games, option, gauntlet, terms, common } = args;
    if !(2..=64).contains(&names.len()) {
        return Err(bad_usage(format!(
            "a tournament has from 2 to 64 players, and --players names {}",
            names.len()
        )));
    }
    if let Some((number, _)) = option.iter().find(|(number, _)| !(1..=names.len()).contains(number))
    {
        return Err(bad_usage(format!(
            "--option names player {number}; they are numbered from 1 to {}",
            names.len()
        )));
    }
    let (all, mut players) = (common.players()?, Vec::<Player>::new());
    for (number, name) in (1..).zip(&names) {
        let own: Vec<_> =
            option.iter().filter(|it| it.0 == number).map(|it| it.1.clone()).collect();
        let label = [std::slice::from_ref(name), &own].concat().join(",");
        if players.iter().any(|player| player.name() == label) {
            return Err(bad_usage(format!("--players names {label} twice; name each player once")));
        }
        players.push(all.player(name, None, &own)?.named(label));
    }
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
