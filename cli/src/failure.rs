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

/// Whether [`bad_input`] has marked the error, or its own type says so.
fn is_bad_input(error: &anyhow::Error) -> bool {
    macro_rules! any_says_so {
        ($($kind:ty),*) => { $(error.downcast_ref().is_some_and(<$kind>::is_bad_input))||* };
    }
    error.is::<BadInput>()
        || any_says_so!(
            outply_bench::BenchError,
            outply_checkpoints::CheckpointError,
            outply_config::RunError,
            outply_doctor::NotReady,
            outply_engine::EngineError,
            outply_launch::LaunchError,
            outply_matches::MatchError,
            outply_mirror::MirrorError,
            outply_offline::OfflineError,
            outply_proto::CredentialsError,
            outply_textenv::EnvError
        )
}

/// Prints an error, and chooses the exit status.
pub fn report(error: &anyhow::Error, output: Output, is_supervised: bool) -> ExitCode {
    // `train` prints the errors of its roles.
    if !is_supervised {
        eprintln!("error: {error:#}");
    }
    output.print_failure(&format!("{error:#}"));
    ExitCode::from(if is_bad_input(error) { 2 } else { 1 })
}

/// tch panics on libtorch's errors, with pages of C++ frames. A full device is no bug, so it ends the
/// process as an error does. That is as safe for a run as a kill is.
pub fn report_exhausted_memory(output: Output, is_supervised: bool) {
    const SIGNS: [&str; 2] = ["out of memory", "can't allocate memory"];
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let text = panic.payload_as_str().unwrap_or_default().replace('\\', "");
        if !SIGNS.iter().any(|sign| text.contains(sign)) {
            return usual(panic);
        }
        let error = anyhow::anyhow!(
            "the network does not fit in the device's memory; choose a smaller model.size, or lower \
             grpo.groups_per_step, warm_start.positions_per_step and play.order_size"
        );
        report(&error, output, is_supervised);
        std::process::exit(1);
    }));
}
