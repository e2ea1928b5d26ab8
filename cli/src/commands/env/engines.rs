//! The flags that choose the Stockfish processes, which oppose and grade.

use std::path::PathBuf;

use outply_uci::{Pool, find_stockfish};

use crate::machine;

#[derive(clap::Args)]
pub struct Engines {
    /// The Stockfish to use [default: the one on PATH, or the set-up's]
    #[arg(long, value_name = "PATH")]
    pub engine: Option<PathBuf>,
    /// Stockfish processes, of 135 MB each [default: one for each core, up to 8]
    #[arg(long, value_name = "N", value_parser = machine::count())]
    engines: Option<usize>,
}

impl Engines {
    pub fn start(&self) -> anyhow::Result<Pool> {
        let count = self.engines.unwrap_or(outply_launch::cores().min(8));
        Ok(Pool::start_for_analysis(&find_stockfish(self.engine.as_deref())?, count)?)
    }
}
