//! Starting a child that Ctrl-C does not reach, and that is sent SIGTERM if this process is killed.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::LazyLock;

use crossbeam_channel::{Sender, bounded};

/// The process group that a child joins.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Group {
    /// A new one. An unknown engine may handle SIGINT itself, or start children that must die too.
    Own,
    /// This process's, so that job control and accounting cover it. The child ignores SIGINT and SIGHUP.
    Callers,
}

type Spawn = (Command, Sender<io::Result<Child>>);

/// Linux sends the parent-death signal when the *thread* that forked ends. This one never does.
static SPAWNER: LazyLock<Sender<Spawn>> = LazyLock::new(|| {
    let (sender, spawns) = bounded::<Spawn>(0);
    // If the thread cannot start, `spawns` is dropped and every send fails.
    let _ = std::thread::Builder::new().name("engine-spawner".into()).spawn(move || {
        for (mut command, reply) in spawns {
            let _ = reply.send(command.spawn());
        }
    });
    sender
});

pub(crate) fn spawn(mut command: Command, group: Group) -> io::Result<Child> {
    if group == Group::Own {
        command.process_group(0);
    }
    tie_to_this_process(&mut command, group);
    let no_thread = || io::Error::other("no thread could be started");
    let (reply, child) = bounded(1);
    SPAWNER.send((command, reply)).map_err(|_| no_thread())?;
    child.recv().map_err(|_| no_thread())?
}

#[allow(unsafe_code)]
fn tie_to_this_process(command: &mut Command, group: Group) {
    use rustix::process::{Signal, getpid, getppid, set_parent_process_death_signal};
    let parent = getpid();
    // SAFETY: between fork and exec this makes only async-signal-safe calls and allocates nothing.
    unsafe {
        command.pre_exec(move || {
            if group == Group::Callers {
                libc::signal(libc::SIGINT, libc::SIG_IGN);
                libc::signal(libc::SIGHUP, libc::SIG_IGN);
            }
            // After SIGKILL, Stockfish 18 would leave its shared memory behind.
            libc::signal(libc::SIGTERM, libc::SIG_DFL);
            set_parent_process_death_signal(Some(Signal::TERM))?;
            // The parent may have died before the request took effect.
            if getppid() == Some(parent) { Ok(()) } else { Err(rustix::io::Errno::SRCH.into()) }
        });
    }
}
