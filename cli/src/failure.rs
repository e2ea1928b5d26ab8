//! Errors as the user meets them: one message, and the exit status that fits.

use std::process::ExitCode;

use crate::output::Output;

/// Marks an error as the user's to mend, which exits with status 2.
#[derive(Debug, thiserror::Error)]
#[error("{0:#}")]
struct BadInput(anyhow::Error);

/// An error caused by an argument, a setting or a file that the user gave.
pub fn bad_input(error: impl Into<anyhow::Error>) -> anyhow::Error {
    BadInput(error.into()).into()
}

/// Like [`bad_input`], from a message.
pub fn bad_usage(message: impl Into<String>) -> anyhow::Error {
    bad_input(anyhow::Error::msg(message.into()))
}

/// Prints an error, and chooses the exit status.
pub fn report(error: &anyhow::Error, output: Output) -> ExitCode {
    eprintln!("error: {error:#}");
    output.print_failure(&format!("{error:#}"));
    ExitCode::from(if error.is::<BadInput>() { 2 } else { 1 })
}
