//! Ctrl-C, SIGTERM, and the closing of the terminal.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

/// A flag that the first Ctrl-C, SIGTERM or SIGHUP raises. A second Ctrl-C ends the process at once.
pub fn flag() -> anyhow::Result<Arc<AtomicBool>> {
    let raised = Arc::new(AtomicBool::new(false));
    // Counted apart from `raised`: `train` may pass a Ctrl-C on by closing a role's stdin before the
    // same Ctrl-C reaches that role, which must still save.
    let pressed = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register_conditional_shutdown(SIGINT, 130, Arc::clone(&pressed))?;
    signal_hook::flag::register(SIGINT, pressed)?;
    for signal in [SIGINT, SIGTERM].into_iter().chain((!ignores_hangups()).then_some(SIGHUP)) {
        signal_hook::flag::register(signal, Arc::clone(&raised))?;
    }
    Ok(raised)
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

/// Returns once the flag is raised.
pub fn wait(flag: &AtomicBool) {
    wait_for(flag, Duration::MAX);
}

/// Whether the flag is raised within `limit`.
pub fn wait_for(flag: &AtomicBool, limit: Duration) -> bool {
    let began = Instant::now();
    while !flag.load(Ordering::Relaxed) && began.elapsed() < limit {
        std::thread::sleep(Duration::from_millis(50));
    }
    flag.load(Ordering::Relaxed)
}

/// The start of a command, which has nothing to save or report yet, and may not look at its stop flag: it is
/// waiting for engines, or reading large files. If the flag is raised meanwhile, the process ends.
pub struct Starting(Arc<AtomicBool>);

impl Starting {
    /// How long the command has to notice the flag by itself.
    const GRACE: Duration = Duration::from_secs(2);

    pub fn watch(stop: &Arc<AtomicBool>) -> Self {
        let has_started = Arc::new(AtomicBool::new(false));
        let (stop, started) = (stop.clone(), has_started.clone());
        std::thread::spawn(move || {
            while !wait_for(&started, Duration::from_millis(50)) {
                if stop.load(Ordering::Relaxed) && !wait_for(&started, Self::GRACE) {
                    crate::failure::exit(anyhow::anyhow!("stopped while starting"));
                }
            }
        });
        Self(has_started)
    }

    /// From now on the command has something to lose, and watches the flag itself.
    pub fn end(&self) {
        self.0.store(true, Ordering::Relaxed);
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
    pub fn flag(&self) -> anyhow::Result<Arc<AtomicBool>> {
        let raised = flag()?;
        if self.supervised {
            let raised = raised.clone();
            std::thread::spawn(move || {
                let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
                raised.store(true, Ordering::Relaxed);
            });
        }
        Ok(raised)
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
            flag().unwrap().store(true, Ordering::Relaxed);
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
