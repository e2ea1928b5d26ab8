//! `outply eval tournament`: a round robin or a gauntlet.

use std::path::PathBuf;

use outply_evaluator::MAX_PLIES;
use outply_matches::{MatchRequest, Tournament};

use super::players::{self, Common};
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
    /// A PGN or EPD file of openings [default: generated ones]
    #[arg(long, value_name = "FILE")]
    book: Option<PathBuf>,
    /// Chooses the openings, and any random moves
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Write the games to this file
    #[arg(long, value_name = "OUT")]
    pgn: Option<PathBuf>,
    /// Draw a game this many plies after its opening
    #[arg(long, value_name = "N", default_value_t = MAX_PLIES as u16, value_parser = clap::value_parser!(u16).range(1..))]
    max_plies: u16,
    #[command(flatten)]
    common: Common,
}

pub fn run(args: Args, output: Output) -> anyhow::Result<()> {
    let Args { players: names, games, gauntlet, book, seed, pgn, max_plies, common } = args;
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
    let players = names.iter().map(|name| common.players().player(name, None, &[]));
    let players = players.collect::<Result<Vec<_>, _>>()?;
    let (max_plies, threads) = (max_plies.into(), common.threads());
    let terms = MatchRequest { games, book, seed, pgn, sprt: None, max_plies, threads };
    let tournament = Tournament::new(&players, gauntlet);
    let bar = terminal::bar(
        (games * tournament.matches()) as u64,
        "[{bar:30}] {pos}/{len} games, {eta} left",
    );
    let (report, ending) = tournament.play(terms, &*interrupt::flag()?, || bar.inc(2))?;
    bar.finish_and_clear();
    output.print(&report)?;
    Ok(ending?)
}
