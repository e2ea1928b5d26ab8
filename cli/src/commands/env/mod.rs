//! `outply env`: the chess environment for language models.

mod engines;
mod eval;
mod serve;
mod tasks;

use std::path::PathBuf;

use outply_llm_env::{DroppedEpisode, EnvError, SelfCheck, Summary, Trace};

use self::engines::Engines;
use crate::failure::{bad_input, bad_usage};
use crate::output::Output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write distinct, balanced middlegames; the same seed gives the same tasks
    Tasks(tasks::Args),
    /// Check the environment with no model: reading replies, grading, and that farming does not pay
    Check(Engines),
    /// Serve reset, step and close over HTTP
    Serve(serve::Args),
    /// Have a model or a baseline play the tasks; repeat the command to resume
    Eval(Box<eval::Args>),
    /// Give each model's rewards with intervals, and the differences between models
    Summarize {
        /// Directories that `env eval` wrote, or their traces.jsonl
        #[arg(value_name = "PATH", required = true)]
        paths: Vec<PathBuf>,
    },
}

pub fn run(command: Command, output: Output) -> anyhow::Result<()> {
    let result = match command {
        Command::Tasks(args) => tasks::run(args, output),
        Command::Check(engines) => check(&engines, output),
        Command::Serve(args) => serve::run(args, output),
        Command::Eval(args) => eval::run(*args, output),
        Command::Summarize { paths } => summarize(&paths, output),
    };
    result.map_err(|error| match error.downcast_ref() {
        Some(cause) if EnvError::is_bad_input(cause) => bad_input(error),
        _ => error,
    })
}

fn check(engines: &Engines, output: Output) -> anyhow::Result<()> {
    let report = SelfCheck::run(&engines.start()?)?;
    output.print(&report)?;
    anyhow::ensure!(report.ok, "a check failed; try another Stockfish with --engine");
    Ok(())
}

fn summarize(paths: &[PathBuf], output: Output) -> anyhow::Result<()> {
    let (mut traces, mut dropped, mut files) = (Vec::new(), Vec::new(), Vec::new());
    for path in paths {
        let file = Trace::file(path);
        let canonical = file.canonicalize().ok();
        if canonical.is_none() || !files.contains(&canonical) {
            traces.extend(Trace::read_all(&file)?);
            dropped.extend(DroppedEpisode::read_all(&file)?);
            files.push(canonical);
        }
    }
    if traces.is_empty() {
        return Err(bad_usage(format!("{} holds no finished episode", paths[0].display())));
    }
    output.print(&Summary::of(&traces, &dropped))
}
