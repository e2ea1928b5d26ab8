//! One module for each subcommand.

mod book;
mod data;
mod doctor;
mod eval;
mod uci;

use crate::output::Output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Play matches, rate players and solve puzzles
    Eval(eval::Args),
    /// Play a checkpoint as a UCI engine
    Uci(uci::Args),
    /// Look into PGN, EPD, puzzle, evaluation and opening files
    Data(data::Args),
    /// Make opening books
    Book(book::Args),
    /// Check Stockfish, libtorch, the device and the disk
    Doctor(doctor::Args),
}

impl Command {
    pub fn run(self, output: Output) -> anyhow::Result<()> {
        match self {
            Self::Eval(args) => eval::run(args, output),
            Self::Uci(args) => uci::run(args, output),
            Self::Data(args) => data::run(args, output),
            Self::Book(args) => book::run(args, output),
            Self::Doctor(args) => doctor::run(args, output),
        }
    }
}
