//! `outply data`: what a file holds, and which of its records cannot be used.

use std::fmt;
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};
use outply_formats::{Kind, Problem, Reader};
use serde::Serialize;

use crate::failure::bad_input;
use crate::output::Output;

/// How many problems the text output lists.
const SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Count a file's usable records, and list the others with their lines
    Inspect {
        /// PGN, EPD or FEN, a puzzle CSV, evaluation JSONL or an opening TSV; plain, .gz or .zst
        file: PathBuf,
    },
}

#[derive(Serialize)]
struct Inspection {
    kind: Kind,
    records: u64,
    plies: u64,
    skipped: u64,
    problems: Vec<Problem>,
    #[serde(skip)]
    file: PathBuf,
}

pub fn run(args: Args, output: Output) -> anyhow::Result<()> {
    let Command::Inspect { file } = args.command;
    output.print(&inspect(&file)?)
}

fn inspect(file: &Path) -> anyhow::Result<Inspection> {
    let mut reader = Reader::open(file).map_err(bad_input)?;
    let style = ProgressStyle::with_template("{spinner} {human_pos} records")?;
    let progress = ProgressBar::new_spinner().with_style(style);
    let (mut records, mut plies) = (0, 0);
    for record in &mut reader {
        plies += record.map_err(bad_input)?.plies() as u64;
        records += 1;
        progress.set_position(records);
    }
    progress.finish_and_clear();
    let (skipped, problems) = (reader.skipped(), reader.problems().to_vec());
    Ok(Inspection { kind: reader.kind(), records, plies, skipped, problems, file: file.into() })
}

impl fmt::Display for Inspection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "kind     {}", self.kind)?;
        writeln!(f, "records  {}", self.records)?;
        writeln!(f, "plies    {}", self.plies)?;
        writeln!(f, "skipped  {}", self.skipped)?;
        for Problem { line, reason } in self.problems.iter().take(SHOWN) {
            writeln!(f, "{}:{line}: {reason}", self.file.display())?;
        }
        match self.skipped.saturating_sub(SHOWN as u64) {
            0 => Ok(()),
            more => writeln!(f, "and {more} more; --json lists the first {}", Problem::KEPT),
        }
    }
}
