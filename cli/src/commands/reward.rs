//! `outply reward`: the reward of one move.

use std::fmt;
use std::path::PathBuf;

use anyhow::Context;
use outply_engine::{Pool, Search, find_stockfish};
use outply_game::shakmaty::Move;
use outply_game::{Centipawns, Game, MoveError};
use outply_reward::{Judged, Terms};
use serde::Serialize;

use crate::failure::{Blame, bad_input, bad_usage};
use crate::output::Output;
use crate::settings::ConfigArgs;

#[derive(clap::Args)]
pub struct Args {
    /// The position
    #[arg(long)]
    fen: String,
    /// UCI moves to play from it first, such as "g1f3 g8f6"
    #[arg(long, value_name = "MOVES", default_value = "", hide_default_value = true)]
    history: String,
    /// The move to judge
    #[arg(long = "move", value_name = "UCI")]
    played: String,
    /// The move's score for the mover, in centipawns [default: ask Stockfish]
    #[arg(long, value_name = "N", requires = "best_cp", allow_negative_numbers = true)]
    cp: Option<i64>,
    /// The score of the best move that it is compared with [default: the best legal move's]
    #[arg(long, value_name = "N", requires = "cp", allow_negative_numbers = true)]
    best_cp: Option<i64>,
    #[command(flatten)]
    config: ConfigArgs,
    /// The Stockfish to use [default: the one on PATH, or the set-up's]
    #[arg(long, value_name = "PATH")]
    engine: Option<PathBuf>,
}

#[derive(Serialize)]
struct Judgement {
    #[serde(flatten)]
    terms: Terms,
    cp: Option<i32>,
    best_cp: Option<i32>,
}

pub fn run(args: Args, output: Output) -> anyhow::Result<()> {
    let settings = args.config.resolve()?.actor_settings().map_err(Blame::blame)?;
    let mut game = Game::from_fen(&args.fen).context("--fen").map_err(bad_input)?;
    for (number, text) in (1..).zip(args.history.split_whitespace()) {
        game.play_uci(text)
            .with_context(|| format!("--history, move {number}"))
            .map_err(bad_input)?;
    }
    let played = match game.parse_uci(args.played.trim()) {
        Ok(played) => Some(played),
        Err(MoveError::Illegal { .. }) => None,
        Err(error) => return Err(bad_usage(format!("--move: {error}"))),
    };
    let scores = match (played, args.cp.zip(args.best_cp)) {
        (None, _) => None,
        (_, Some((cp, best))) => Some((Centipawns::saturating(cp), Centipawns::saturating(best))),
        (Some(played), None) => {
            Some(ask(args.engine, &game, played, settings.group_depth).map_err(Blame::blame)?)
        }
    };
    let (cp, best_cp) = scores.unzip();
    let terms = settings.reward.of(&game, Judged { played, cp }, best_cp);
    output.print(&Judgement {
        terms,
        cp: cp.map(Centipawns::get),
        best_cp: best_cp.map(Centipawns::get),
    })
}

/// The move's score and the best legal move's.
fn ask(
    engine: Option<PathBuf>,
    game: &Game,
    played: Move,
    depth: u32,
) -> Result<(Centipawns, Centipawns), outply_engine::EngineError> {
    let moves = game.legal_moves().to_vec();
    let at = moves.iter().position(|&each| each == played).expect("the move is legal");
    let pool = Pool::start(&find_stockfish(engine.as_deref())?, 1)?;
    let scores = pool.submit(vec![Search { game: game.clone(), moves, depth }]).wait()?.concat();
    Ok((scores[at], scores.iter().copied().fold(scores[at], Ord::max)))
}

impl fmt::Display for Judgement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Terms { total, quality, mate, repetition, .. } = self.terms;
        match self.cp.zip(self.best_cp) {
            Some((cp, best)) => writeln!(
                f,
                "quality    {quality:+.4}  ({cp:+} cp; the best is {best:+})\nmate       {mate:+.4}\nrepetition {repetition:+.4}"
            )?,
            None => writeln!(f, "The move is illegal, so it earns less than any legal move can.")?,
        }
        write!(f, "total      {total:+.4}")
    }
}
