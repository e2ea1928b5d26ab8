//! Ctrl-C, SIGTERM, and the closing of the terminal.

use std::sync::Arc;
use std::time::Duration;

use outply_launch::pause;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use tokio_util::sync::CancellationToken;

/// A token that the first Ctrl-C, SIGTERM or SIGHUP cancels. A second Ctrl-C ends the process at once.
pub fn on_signal() -> anyhow::Result<CancellationToken> {
    // Counted apart from the token: `train` may pass a Ctrl-C on by closing a role's stdin before the
    // same Ctrl-C reaches that role, which must still save.
    let pressed = Arc::default();
    signal_hook::flag::register_conditional_shutdown(SIGINT, 130, Arc::clone(&pressed))?;
    signal_hook::flag::register(SIGINT, pressed)?;
    let hangup = (!ignores_hangups()).then_some(SIGHUP);
    let mut signals = Signals::new([SIGINT, SIGTERM].into_iter().chain(hangup))?;
    let stop = CancellationToken::new();
    let cancelled = stop.clone();
    std::thread::spawn(move || signals.forever().for_each(|_| cancelled.cancel()));
    Ok(stop)
}

/// `nohup` starts a program so, for it to go on when the terminal closes.
#[allow(unsafe_code)]
fn ignores_hangups() -> bool {
    // SAFETY: all zeroes are a valid `sigaction`, and without a new action the call only fills it in.
    unsafe {
        let mut present: libc::sigaction = std::mem::zeroed();
        libc::sigaction(SIGHUP, std::ptr::null(), &mut present);
        present.sa_sigaction == libc::SIG_IGN
    }
}

/// The start of a command, which has nothing to save or report yet, and may be reading large files. If `stop`
/// is cancelled meanwhile, the process ends.
#[derive(Clone)]
pub struct Starting {
    stop: CancellationToken,
    has_started: CancellationToken,
}

impl Starting {
    /// How long the command has to notice by itself.
    const GRACE: Duration = Duration::from_secs(2);

    pub fn watch(stop: &CancellationToken) -> Self {
        let starting = Self { stop: stop.clone(), has_started: CancellationToken::new() };
        let watched = starting.clone();
        std::thread::spawn(move || {
            pause(&watched.stop, Duration::MAX);
            pause(&watched.has_started, Self::GRACE);
            watched.check().unwrap_or_else(|error| crate::failure::exit(error));
        });
        starting
    }

    /// From now on the command has something to lose, and stops by itself.
    pub fn end(&self) {
        self.has_started.cancel();
    }

    /// Fails if the command was stopped before it had anything to report.
    pub fn check(&self) -> anyhow::Result<()> {
        let is_too_early = self.stop.is_cancelled() && !self.has_started.is_cancelled();
        anyhow::ensure!(!is_too_early, "stopped while starting");
        Ok(())
    }
}

/// How a role is told to stop, and what that means to whoever started it.
#[derive(clap::Args, Default)]
pub struct Stopping {
    /// Exit with status 1 if stopped before the run is over, so that a scheduler starts it again
    #[arg(long)]
    fail_if_interrupted: bool,
    /// Stop when stdin closes, which it does however the parent process ends
    #[arg(long, hide = true)]
    supervised: bool,
}

impl Stopping {
    pub fn token(&self) -> anyhow::Result<CancellationToken> {
        let stop = on_signal()?;
        if self.supervised {
            let stop = stop.clone();
            std::thread::spawn(move || {
                let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
                stop.cancel();
            });
        }
        Ok(stop)
    }

    pub fn is_supervised(&self) -> bool {
        self.supervised
    }

    pub fn exit(&self, was_interrupted: bool) -> anyhow::Result<()> {
        anyhow::ensure!(
            !(was_interrupted && self.fail_if_interrupted),
            "stopped before the run was over"
        );
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use signal_hook::low_level::raise;

    use super::*;

    const CHILD: &str = "OUTPLY_TEST_CTRL_CS";

    #[test]
    fn only_a_second_ctrl_c_ends_a_process_that_is_already_stopping() {
        if let Ok(count) = std::env::var(CHILD) {
            on_signal().unwrap().cancel();
            raise(SIGTERM).unwrap();
            (0..count.parse().unwrap()).for_each(|_: u8| raise(SIGINT).unwrap());
            return;
        }
        let status = |count| {
            let mut again = Command::new(std::env::current_exe().unwrap());
            again.arg("only_a_second_ctrl_c").env(CHILD, count).output().unwrap().status.code()
        };
        assert_eq!([status("1"), status("2")], [Some(0), Some(130)]);
    }
}
