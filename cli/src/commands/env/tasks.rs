//! `outply env tasks`: a file of tasks.

use std::fmt;
use std::path::PathBuf;

use outply_chess::formats::WholeFile;
use outply_llm_env::Task;
use serde::Serialize;

use super::engines::Engines;
use crate::failure::bad_input;
use crate::output::Output;

pub const DEFAULT_COUNT: usize = 50;

#[derive(clap::Args)]
pub struct Args {
    /// How many; they are White's and Black's in turn
    #[arg(long, value_name = "N", default_value_t = DEFAULT_COUNT)]
    count: usize,
    /// Chooses the tasks
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// The JSONL file to write or replace
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    engines: Engines,
}

#[derive(Serialize)]
struct Written {
    tasks: usize,
    seed: u64,
    path: String,
}

pub fn run(Args { count, seed, out, engines }: Args, output: Output) -> anyhow::Result<()> {
    let (stop, mut file) =
        (crate::interrupt::on_signal()?, WholeFile::create(&out).map_err(bad_input)?);
    let tasks = Task::generate(count, seed, &engines.start()?.until(stop.clone()));
    anyhow::ensure!(!stop.is_cancelled(), "interrupted; no task was written");
    let tasks = tasks?;
    tasks.iter().try_for_each(|task| file.write_json(task))?;
    file.finish()?;
    output.print(&Written { tasks: tasks.len(), seed, path: out.display().to_string() })
}

impl fmt::Display for Written {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "wrote {} tasks to {} (seed {})", self.tasks, self.path, self.seed)
    }
}
