//! `outply pretrain`, `dpo` and `reward-model`: `train` with another method, and flags for its data.

use std::path::PathBuf;

use outply_learner::Method;

use crate::failure::bad_usage;
use crate::output::Output;

#[derive(clap::Args)]
pub struct PretrainArgs {
    /// PGN files to imitate [default: none, and the engine teaches]
    #[arg(long, value_name = "FILE", num_args = 1..)]
    games: Vec<PathBuf>,
    /// Keep only games in which both players are rated this or more
    #[arg(long, value_name = "ELO")]
    min_rating: Option<u32>,
    /// Keep only games in which both players are rated this or less
    #[arg(long, value_name = "ELO")]
    max_rating: Option<u32>,
    #[command(flatten)]
    train: super::Args,
}

#[derive(clap::Args)]
pub struct PairsArgs {
    /// Preference pairs, as `outply pairs` writes them
    #[arg(long, value_name = "FILE")]
    pairs: Option<PathBuf>,
    #[command(flatten)]
    train: super::Args,
}

pub fn pretrain(args: PretrainArgs, output: Output) -> anyhow::Result<()> {
    let PretrainArgs { games, min_rating, max_rating, mut train } = args;
    let training = &mut train.training;
    if !games.is_empty() {
        training.set("data.games", games)?;
    }
    for (key, rating) in [("data.min_rating", min_rating), ("data.max_rating", max_rating)] {
        rating.map(|rating| training.set(key, rating)).transpose()?;
    }
    // The games may also come from --config, or from the run that resumes.
    let has_games = !training.resolve()?.config.data.games.is_empty();
    if !has_games && min_rating.or(max_rating).is_some() {
        return Err(bad_usage(
            "--min-rating and --max-rating choose among games; give --games FILE",
        ));
    }
    super::run(train, if has_games { Method::Imitation } else { Method::WarmStart }, output)
}

pub fn on_pairs(args: PairsArgs, method: Method, output: Output) -> anyhow::Result<()> {
    let PairsArgs { pairs, mut train } = args;
    pairs.map(|path| train.training.set("data.pairs", path)).transpose()?;
    if method == Method::Dpo && train.training.resolve()?.config.init.is_none() {
        tracing::warn!(
            "without --init, DPO's reference is random weights; give it a trained checkpoint"
        );
    }
    super::run(train, method, output)
}
