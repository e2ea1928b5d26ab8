//! Errors as the user meets them: one message, and the exit status that fits.

use std::io::Write;
use std::sync::OnceLock;

use outply_proto::LinkError;
use outply_run::Error;
use outply_uci::EngineError;

use crate::output::Output;

/// An error caused by an argument, a setting or a file that the user gave.
pub fn bad_input(error: impl Into<anyhow::Error>) -> anyhow::Error {
    bad_usage(format!("{:#}", error.into()))
}

/// Like [`bad_input`], from a message.
pub fn bad_usage(message: impl Into<String>) -> anyhow::Error {
    Error::Input(message.into()).into()
}

/// How errors are printed, and whether `train` has started this process and prints them itself.
pub(crate) static REPORTING: OnceLock<(Output, bool)> = OnceLock::new();

/// Ends the process without libtorch's destructors, which take a tenth of a second and must not run while
/// another thread is using it.
pub(crate) fn end(status: i32) -> ! {
    let _ = std::io::stdout().flush();
    signal_hook::low_level::exit(status)
}

/// Reports an error and ends the process, from any thread. That is as safe for a run as a kill is.
pub fn exit(error: anyhow::Error) -> ! {
    let is_bad_input = error.downcast_ref().is_some_and(Error::is_bad_input)
        || error.downcast_ref().is_some_and(EngineError::is_bad_input)
        || error.downcast_ref().is_some_and(LinkError::is_bad_input);
    if let Some(&(output, is_supervised)) = REPORTING.get() {
        // The terminal may have been closed.
        if !is_supervised {
            let _ = writeln!(std::io::stderr(), "error: {error:#}");
        }
        output.print_failure(&format!("{error:#}"));
    }
    end(if is_bad_input { 2 } else { 1 })
}
