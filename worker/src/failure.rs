//! Errors as the user meets them: one message, and the exit status that fits.

use std::io::Write;
use std::process::ExitCode;
use std::sync::OnceLock;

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

/// Marks an error as [`bad_input`] if it is of one of these types, and says so itself.
#[macro_export]
macro_rules! mark_bad_input {
    ($error:ident: $($kind:ty),*) => {
        if $($error.downcast_ref().is_some_and(<$kind>::is_bad_input))||* {
            $crate::failure::bad_input($error)
        } else {
            $error
        }
    };
}

/// The other arguments of [`report`], for [`exit`].
pub(crate) static REPORTING: OnceLock<(Output, bool)> = OnceLock::new();

/// Reports an error and ends the process, from any thread. That is as safe for a run as a kill is.
pub fn exit(error: anyhow::Error) -> ! {
    if let Some(&(output, is_supervised)) = REPORTING.get() {
        report(error, output, is_supervised);
    }
    std::process::exit(1)
}

/// Prints an error, and chooses the exit status.
pub fn report(error: anyhow::Error, output: Output, is_supervised: bool) -> ExitCode {
    let error = mark_bad_input!(
        error: outply_checkpoints::CheckpointError,
        outply_engine::EngineError,
        outply_launch::LaunchError,
        outply_proto::CredentialsError
    );
    // `train` prints the errors of its roles. The terminal may have been closed.
    if !is_supervised {
        let _ = writeln!(std::io::stderr(), "error: {error:#}");
    }
    output.print_failure(&format!("{error:#}"));
    ExitCode::from(if error.is::<BadInput>() { 2 } else { 1 })
}
