//! Telling a role that hangs from one that is slow: it owes work, and none of its threads is doing any.

use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

const INTERVAL: Duration = Duration::from_secs(1);
/// A role has hung once this many looks in a row say so. Looks are counted, and not seconds, so that a run
/// which is suspended as a whole wakes up unharmed.
const LOOKS: u32 = 10;
/// After this long, a role that is still busy is taken to be spinning.
const MOST_OVERDUE_SECONDS: f64 = 3600.0;

pub struct Watchdog {
    looked: Instant,
    bad_looks: u32,
}

impl Watchdog {
    pub fn new() -> Self {
        Self { looked: Instant::now(), bad_looks: 0 }
    }

    /// `overdue` says for how many seconds the run has been missing something from this process, if it is.
    pub fn finds_hung(&mut self, pid: u32, overdue: impl FnOnce() -> Option<f64>) -> bool {
        if self.looked.elapsed() >= INTERVAL {
            let state = state_and_parent(Path::new(&format!("/proc/{pid}")));
            let is_stuck = |seconds| seconds > MOST_OVERDUE_SECONDS || !is_working(pid);
            let is_bad =
                matches!(state, Some(('T', _))) || can_log() && overdue().is_some_and(is_stuck);
            self.bad_looks = if is_bad { self.bad_looks + 1 } else { 0 };
            self.looked = Instant::now();
        }
        self.bad_looks >= LOOKS
    }
}

/// The roles share this process's stderr. While a pager or Ctrl-S holds it up, they wait through no fault of theirs.
fn can_log() -> bool {
    let stderr = std::io::stderr();
    poll(&mut [PollFd::new(&stderr, PollFlags::OUT)], Some(&Timespec::default())) != Ok(0)
}

/// Of a process's or a thread's folder in `/proc`.
fn state_and_parent(folder: &Path) -> Option<(char, u32)> {
    let stat = std::fs::read_to_string(folder.join("stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    Some((fields.next()?.parse().ok()?, fields.next()?.parse().ok()?))
}

/// Whether a thread of the process or of its descendants is running, or waiting for a core or a disk.
fn is_working(pid: u32) -> bool {
    let items = |folder: &str| std::fs::read_dir(folder).into_iter().flatten().flatten();
    let with_parent = |item: std::fs::DirEntry| {
        Some((item.file_name().to_str()?.parse().ok()?, state_and_parent(&item.path())?.1))
    };
    let parents: HashMap<u32, u32> = items("/proc").filter_map(with_parent).collect();
    let is_of_family = |&&member: &&u32| {
        let ancestors = std::iter::successors(Some(member), |child| parents.get(child).copied());
        ancestors.take(parents.len()).any(|each| each == pid)
    };
    let family = parents.keys().filter(is_of_family);
    let mut threads = family.flat_map(|member| items(&format!("/proc/{member}/task")));
    threads.any(|thread| matches!(state_and_parent(&thread.path()), Some(('R' | 'D', _))))
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn a_process_works_if_any_descendant_does() {
        // The second shell waits for a child, which spins for as long as the shell lives.
        let spins = "(while kill -0 $$ 2>/dev/null; do :; done) & wait";
        for (script, expected) in [("exec sleep 60", false), (spins, true)] {
            let mut child = Command::new("sh").args(["-c", script]).spawn().unwrap();
            let agrees = || {
                std::thread::sleep(Duration::from_millis(20));
                is_working(child.id()) == expected
            };
            let has_settled = (0..200).any(|_| (0..10).all(|_| agrees()));
            child.kill().and_then(|()| child.wait()).unwrap();
            assert!(has_settled, "{script}");
        }
    }
}
