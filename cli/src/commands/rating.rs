//! `outply checkpoints rate`: a checkpoint's rating, and its dial.

use std::fmt;
use std::path::PathBuf;

use anyhow::Context;
use outply_evaluator::{Calibration, Ladder, LadderReport, Maia, Pace, Player};
use outply_model::DeviceChoice;
use outply_model::python::Class;
use outply_rating::Dial;
use outply_run::checkpoints::Checkpoint;
use outply_run::store::ModelRating;
use outply_uci::find_stockfish;
use serde::Serialize;

use super::eval::players::even_games;

/// A limit of nodes gives every machine the same rungs. Those that a policy can match choose their move within it.
const PACE: Pace = Pace::Nodes(10_000);
/// A policy's games against itself cost so little that each such match gets this many times the games.
const DIAL_FACTOR: usize = 10;

#[derive(clap::Args)]
#[group(skip)]
pub struct RatingArgs {
    /// Games against each rung of a ladder, an even number; each match of the calibration has ten times as many
    #[arg(long, value_name = "N", default_value_t = 40, value_parser = even_games)]
    games: usize,
    /// The Stockfish to use [default: the one on PATH, or the set-up's]
    #[arg(long, value_name = "PATH")]
    engine: Option<PathBuf>,
    /// The lc0 that plays the Maia networks [default: the one on PATH, if there is one]
    #[arg(long, value_name = "PATH")]
    lc0: Option<PathBuf>,
    /// The folder of those networks, such as maia-1500.pb.gz [default: lc0's own]
    #[arg(long, value_name = "FOLDER")]
    maia: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct Rated {
    ladder: LadderReport,
    maia: Option<LadderReport>,
    dial: Dial,
}

impl RatingArgs {
    /// Plays the matches, and gives the checkpoint their result. It is also kept beside the model, if that is on
    /// this machine.
    pub fn rate(&self, checkpoint: &mut Checkpoint, classes: &[Class]) -> anyhow::Result<Rated> {
        let (stockfish, threads) =
            (&find_stockfish(self.engine.as_deref())?, outply_launch::cores());
        let maia = Maia::find(self.lc0.as_deref(), self.maia.as_deref())?;
        let policy = checkpoint.policy(DeviceChoice::Auto, classes)?;
        let player = &Player::policy(&checkpoint.name, policy.duplicate());
        let (stop, pairs) = (&crate::interrupt::on_signal()?, self.games / 2);
        let terms = Ladder { stockfish, pairs, pace: PACE, seed: 0, threads };
        let observer = |a: &str, b: &str| tracing::info!("{a} against {b}");
        let maia = maia
            .map(|maia| terms.rate_on_maia(&maia, player, stop, observer))
            .transpose()?
            .flatten();
        let stopped = "stopped before the rating was complete, so nothing is kept";
        let ladder = terms.rate(player, stop, observer)?.context(stopped)?;
        let calibration = Calibration { pairs: DIAL_FACTOR * pairs, seed: 0, threads };
        let dial = calibration.dial(&policy, ladder.rating.elo, stop)?.context(stopped)?;

        let rated = Rated { ladder, maia, dial };
        let rating: ModelRating = serde_json::from_value(serde_json::to_value(&rated)?)?;
        if let Some(Err(error)) =
            checkpoint.path().map(|path| rating.write(&path, &checkpoint.sha256))
        {
            tracing::warn!("the rating is not kept beside the model: {error}");
        }
        checkpoint.rating = Some(rating);
        Ok(rated)
    }
}

impl fmt::Display for Rated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.maia.iter().chain([&self.ladder]).try_for_each(|ladder| writeln!(f, "{ladder}\n"))?;
        match self.dial.range() {
            Some(range) => write!(
                f,
                "On that scale, UCI_Elo now sets its level from {} to {}.",
                range.start(),
                range.end()
            ),
            None if self.ladder.rating.elo < 1.0 => {
                write!(f, "UCI_Elo ends at 0, so it offers none.")
            }
            None => write!(f, "No temperature was shown to weaken it, so it offers no UCI_Elo."),
        }
    }
}
