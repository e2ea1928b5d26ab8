//! `outply book`: opening books for matches, here or in other tools.

use std::fmt;
use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressFinish, ProgressIterator};
use outply_chess::formats::BookWriter;
use outply_chess::{Openings, Stream};
use serde::Serialize;

use crate::failure::bad_input;
use crate::interrupt;
use crate::output::Output;

/// Keeping openings distinct takes memory for each: about 200 MB at this count.
const MAX_COUNT: i64 = 10_000_000;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write distinct, balanced openings; the same seed gives the same book
    Generate {
        /// How many openings, up to ten million
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=MAX_COUNT))]
        count: u32,
        /// Chooses the openings
        #[arg(long, value_name = "S", default_value_t = 0)]
        seed: u64,
        /// The file to write or replace: .pgn, .epd or .fen, then .gz or .zst to compress it
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
}

#[derive(Serialize)]
struct Generated {
    openings: u32,
    seed: u64,
    path: String,
}

pub fn run(command: Command, output: Output) -> anyhow::Result<()> {
    let Command::Generate { count, seed, out } = command;
    let interrupted = interrupt::on_signal()?;
    let mut writer = BookWriter::create(&out).map_err(bad_input)?;
    let progress = ProgressBar::new(count.into()).with_finish(ProgressFinish::AndClear);
    for opening in
        Openings::new(seed).within(Stream::Book).take(count as usize).progress_with(progress)
    {
        anyhow::ensure!(!interrupted.is_cancelled(), "interrupted; no book was written");
        writer.write(&opening)?;
    }
    writer.finish()?;
    output.print(&Generated { openings: count, seed, path: out.display().to_string() })
}

impl fmt::Display for Generated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = if self.openings == 1 { "" } else { "s" };
        write!(f, "wrote {} opening{plural} to {} (seed {})", self.openings, self.path, self.seed)
    }
}
