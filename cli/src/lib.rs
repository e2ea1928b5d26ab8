//! What the programs `outply` and `outply-worker` share: the commands that can do without libtorch, and
//! logs, errors and signals. It is no library for other programs, and may change in any release.
#![doc(hidden)]
#![allow(missing_docs)]

pub mod access;
pub mod classes;
pub mod failure;
pub mod interrupt;
pub mod machine;
pub mod memory;
pub mod output;
pub mod terminal;
pub mod workers;

use crate::output::Output;

/// Prepares the process, runs a command, reports its failure, and ends the process.
pub fn run(matches: &clap::ArgMatches, command: impl FnOnce(Output) -> anyhow::Result<()>) -> ! {
    let is_supervised = matches
        .subcommand()
        .is_some_and(|(_, role)| matches!(role.try_get_one("supervised"), Ok(Some(true))));
    let output = Output::new(matches.get_flag("json"));
    terminal::start_logging();
    failure::REPORTING.get_or_init(|| (output, is_supervised));
    memory::report_exhaustion();
    machine::allow_many_files();
    match command(output) {
        Ok(()) => failure::end(0),
        Err(error) => failure::exit(error),
    }
}
