//! Refusing an output that would destroy an input, or a part of a run.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use clap::ArgMatches;
use outply_run::store::Run;

use crate::failure::bad_usage;

/// The flags that name a file to write, in any command.
const OUTPUTS: [&str; 2] = ["out", "pgn"];

/// Checks a command's outputs against every file that its other arguments name.
pub fn check_arguments(matches: &ArgMatches) -> anyhow::Result<()> {
    if let Some((_, inner)) = matches.subcommand() {
        return check_arguments(inner);
    }
    let others = matches.ids().filter(|id| !OUTPUTS.contains(&id.as_str()));
    let values = others.filter_map(|id| matches.get_raw(id.as_str())).flatten();
    let mut inputs = Vec::new();
    for value in values {
        inputs.push(PathBuf::from(value));
        // A file may be part of a value, as in `KEY=FILE` and `uci:PROGRAM FILE`.
        inputs.extend(value.to_string_lossy().split(['=', ':', ' ']).map(PathBuf::from));
    }
    for flag in OUTPUTS {
        if let Ok(Some(path)) = matches.try_get_one::<PathBuf>(flag) {
            check(flag, path, &inputs)?;
        }
    }
    Ok(())
}

/// Links are followed. A device, such as `/dev/stdout`, holds nothing to destroy.
pub fn check(flag: &str, output: &Path, inputs: &[PathBuf]) -> anyhow::Result<()> {
    let file = |path: &Path| {
        path.metadata().ok().filter(|found| found.is_file()).map(|found| (found.dev(), found.ino()))
    };
    let name = output.display();
    if let Some(input) =
        inputs.iter().find(|input| file(output).is_some() && file(input) == file(output))
    {
        return Err(bad_usage(format!(
            "--{flag} {name} is the input {}, which it would overwrite; choose another name",
            input.display()
        )));
    }
    match Run::owning(&outply_run::store::resolve(output)?) {
        Some(run) => Err(bad_usage(format!(
            "--{flag} {name} belongs to the run {}, which it would damage; choose another name",
            run.root().display()
        ))),
        None => Ok(()),
    }
}
