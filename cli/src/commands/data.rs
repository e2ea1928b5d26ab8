//! `outply data`: what a file holds, and which of its records cannot be used.

use std::path::PathBuf;

use outply_chess::formats::Inspection;

use crate::failure::bad_input;
use crate::output::Output;
use crate::terminal;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Count a file's usable records, and list the others with their lines
    Inspect {
        /// PGN, EPD or FEN, a puzzle CSV, evaluation JSONL or an opening TSV; plain, .gz or .zst
        file: PathBuf,
    },
}

pub fn run(command: Command, output: Output) -> anyhow::Result<()> {
    let Command::Inspect { file } = command;
    let bar = terminal::bar(0, "{spinner} {human_pos} records");
    let inspection = Inspection::of(&file, |records| bar.set_position(records));
    bar.finish_and_clear();
    output.print(&inspection.map_err(bad_input)?)
}
