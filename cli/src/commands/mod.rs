//! One module for each subcommand.

mod bench;
mod book;
mod certificate;
mod checkpoints;
mod cluster;
mod completions;
mod dashboard;
mod data;
mod doctor;
mod env;
mod eval;
mod features;
mod gallery;
mod learner;
mod outcome;
mod pairs;
mod rating;
mod reward;
mod sampling;
mod status;
mod sweep;
mod train;
mod validation;

use outply::workers::{actor, evaluator, uci};
use outply_run::config::Method;

use crate::output::Output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Train on this machine: a learner, actors and an evaluator
    Train(train::Args),
    /// Imitate real games, or else run the engine warm start alone
    Pretrain(train::PretrainArgs),
    /// Make preference pairs from a checkpoint's moves, from evaluations or from the engine's lines
    Pairs(pairs::Args),
    /// Train on preference pairs by direct preference optimisation
    Dpo(train::PairsArgs),
    /// Fit a reward model to preference pairs
    RewardModel(train::PairsArgs),
    /// Train a grid of settings with several seeds, and say which differences are real
    Sweep(sweep::Args),
    /// Run the learner alone, for workers that are started elsewhere
    Learner(learner::Args),
    /// Play and score training games for a learner
    Actor(actor::Args),
    /// Play a learner's matches
    Evaluator(evaluator::Args),
    /// Run on Slurm or Kubernetes
    #[command(subcommand)]
    Cluster(cluster::Command),
    /// Print the token's certificate, by which Prometheus or curl can verify a server
    Certificate(certificate::Args),
    /// List, describe, pull and mirror checkpoints
    #[command(subcommand)]
    Checkpoints(checkpoints::Command),
    /// Show a run's state, progress, gain, workers and diagnoses
    Status(status::Args),
    /// Serve the dashboard of one run, or overlay several
    Dashboard(dashboard::Args),
    /// Play matches, rate players and solve puzzles
    #[command(subcommand)]
    Eval(eval::Command),
    /// Grade and train language models at chess
    #[command(subcommand)]
    Env(env::Command),
    /// Play a checkpoint as a UCI engine
    Uci(uci::Args),
    /// Show the reward of a move, term by term
    Reward(reward::Args),
    /// Show what five broken rewards do to advantages, and audit your own weights
    RewardGallery(gallery::Args),
    /// Look into PGN, EPD, puzzle, evaluation and opening files
    #[command(subcommand)]
    Data(data::Command),
    /// Give the sparse design's inputs for each line of stdin, {"fen": FEN, "moves": [UCI, ...]}
    Features(features::Args),
    /// Make opening books
    #[command(subcommand)]
    Book(book::Command),
    /// Measure the training pipeline's speed
    Bench(bench::Args),
    /// Check Stockfish, libtorch, the device and the disk
    Doctor(doctor::Args),
    /// Print a shell's script for completing commands and flags
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Command {
    pub fn run(self, output: Output) -> anyhow::Result<()> {
        match self {
            Self::Train(args) => train::grpo(args, output),
            Self::Pretrain(args) => train::pretrain(args, output),
            Self::Pairs(args) => pairs::run(args, output),
            Self::Dpo(args) => train::on_pairs(args, Method::Dpo, output),
            Self::RewardModel(args) => train::on_pairs(args, Method::RewardModel, output),
            Self::RewardGallery(args) => gallery::run(args, output),
            Self::Sweep(args) => sweep::run(args, output),
            Self::Learner(args) => learner::run(args, output),
            Self::Actor(args) => actor::run(args, output),
            Self::Evaluator(args) => evaluator::run(args, output),
            Self::Cluster(args) => cluster::run(args, output),
            Self::Certificate(args) => certificate::run(args, output),
            Self::Checkpoints(args) => checkpoints::run(args, output),
            Self::Status(args) => status::run(args, output),
            Self::Dashboard(args) => dashboard::run(args, output),
            Self::Eval(args) => eval::run(args, output),
            Self::Env(args) => env::run(args, output),
            Self::Uci(args) => uci::run(args, output),
            Self::Reward(args) => reward::run(args, output),
            Self::Data(args) => data::run(args, output),
            Self::Features(args) => features::run(args),
            Self::Book(args) => book::run(args, output),
            Self::Bench(args) => bench::run(args, output),
            Self::Doctor(args) => doctor::run(args, output),
            Self::Completions { shell } => completions::run(shell, output),
        }
    }
}
