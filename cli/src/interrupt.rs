//! Ctrl-C and SIGTERM.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};

/// A flag that the first Ctrl-C or SIGTERM raises. A second Ctrl-C ends the process at once.
pub fn flag() -> anyhow::Result<Arc<AtomicBool>> {
    let raised = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register_conditional_shutdown(SIGINT, 130, Arc::clone(&raised))?;
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&raised))?;
    }
    Ok(raised)
}

/// Returns once the flag is raised.
pub fn wait(flag: &AtomicBool) {
    while !flag.load(Ordering::Relaxed) {
        std::thread::sleep(std::time::Duration::from_millis(50));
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
