//! `outply completions`: a shell's script for completing commands and flags.

use std::fmt;

use clap::CommandFactory;
use clap_complete::Shell;
use serde::Serialize;

use crate::output::Output;

#[derive(Serialize)]
struct Completions {
    script: String,
}

pub fn run(shell: Shell, output: Output) -> anyhow::Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut crate::Cli::command(), "outply", &mut script);
    output.print(&Completions { script: String::from_utf8(script)? })
}

impl fmt::Display for Completions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.script)
    }
}
