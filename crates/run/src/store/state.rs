//! What a run is doing now. The dashboard, its diagnoses, `outply status` and the progress line all ask here.

use std::fs::{File, TryLockError};
use std::time::{Duration, Instant, SystemTime};

use serde::Serialize;

use crate::store::layout::LOCK;
use crate::store::{Activity, Role, Row, Run, Snapshot, Status, StoreError};

/// A learner that reports, but has taken no step for this many seconds, is waiting.
const IDLE_SECONDS: f64 = 10.0;
/// A learner reports every second, or after every step if those take longer. It is unreachable after the
/// longer of these two silences.
const SILENT_SECONDS: f64 = 10.0;
const SILENT_STEPS: f64 = 3.0;
/// An old report may only seem so, by another machine's clock. So the next is awaited for a step and this long.
const NEXT_REPORT_SECONDS: f64 = 2.0;
/// Reading large files of games takes minutes, and a learner reports nothing until it has.
const LONGEST_START: Duration = Duration::from_secs(600);

/// The state of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RunState {
    /// A learner has the run, and has yet to report.
    Starting,
    /// It is taking steps.
    Training,
    /// It has no actor, or its data has stopped coming.
    Waiting,
    /// Training is over; the last matches are not.
    LastMatches,
    /// The budget is spent.
    Finished,
    /// It was interrupted or killed, or it failed. Repeating the command resumes it.
    Stopped,
    /// A learner has the run, and has stopped reporting.
    Unreachable,
}

impl RunState {
    /// Whether a learner holds the run, and may change it.
    pub fn is_live(self) -> bool {
        !matches!(self, Self::Finished | Self::Stopped)
    }

    /// Whether the rates and workers that the learner last reported are true now.
    fn is_reporting(self) -> bool {
        matches!(self, Self::Training | Self::Waiting | Self::LastMatches)
    }
}

impl Status {
    /// How many workers of a role are connected.
    pub fn connected(&self, role: Role) -> usize {
        self.workers.iter().filter(|worker| worker.role == role && worker.streams > 0).count()
    }

    /// Whether the present stage needs an actor, and has none.
    pub fn lacks_actor(&self) -> bool {
        self.phase.has_actors() && self.connected(Role::Actor) == 0
    }

    /// The state when this was written.
    pub fn state(&self) -> RunState {
        let is_idle = self.idle_seconds > IDLE_SECONDS;
        match self.activity {
            Activity::Training if self.lacks_actor() || is_idle => RunState::Waiting,
            Activity::Training => RunState::Training,
            Activity::Evaluating => RunState::LastMatches,
            Activity::Finished => RunState::Finished,
            Activity::Stopped => RunState::Stopped,
        }
    }
}

/// A run as it is seen from outside its learner.
#[derive(Clone, Debug)]
pub struct Observation {
    /// Its state.
    pub state: RunState,
    /// The learner's last report, less the connections and the time left if those no longer hold.
    pub status: Status,
    /// How old that report is.
    pub silence: Duration,
}

impl Run {
    /// Whether its last learner spent the budget.
    pub fn is_finished(&self) -> bool {
        self.observe().is_ok_and(|seen| seen.state == RunState::Finished)
    }

    /// Works out the run's state from its lock, its status and their ages.
    pub fn observe(&self) -> Result<Observation, StoreError> {
        // In this order, a learner that ends meanwhile is not taken for one that was killed.
        let has_learner = self.has_writer();
        let is_starting = has_learner && self.written(Status::FILE) < self.written(LOCK);
        let mut silence = self.age(if is_starting { LOCK } else { Status::FILE });
        let rows = self.recent_metrics(2)?;
        let mut status = self.snapshot().unwrap_or_else(|| self.status_from_files(rows.last()));
        let step_seconds = match &rows[..] {
            [before, last] if last.step > before.step => {
                (last.seconds - before.seconds).max(0.0) / (last.step - before.step) as f64
            }
            _ => 0.0,
        };
        let state = match status.state() {
            _ if is_starting && silence > LONGEST_START => RunState::Unreachable,
            _ if is_starting => RunState::Starting,
            ended if !ended.is_live() => ended,
            _ if !has_learner => RunState::Stopped,
            reported
                if silence.as_secs_f64() <= SILENT_SECONDS.max(SILENT_STEPS * step_seconds) =>
            {
                reported
            }
            reported
                if self.reports_within(NEXT_REPORT_SECONDS + step_seconds.min(SILENT_SECONDS)) =>
            {
                silence = Duration::ZERO;
                reported
            }
            _ => RunState::Unreachable,
        };
        if !state.is_reporting() {
            status.workers.iter_mut().for_each(|worker| worker.streams = 0);
            status.seconds_left = None;
        }
        if state == RunState::Stopped {
            status.activity = Activity::Stopped;
        }
        Ok(Observation { state, status, silence })
    }

    /// Whether a process holds its lock. A learner does until it ends, however it ends.
    fn has_writer(&self) -> bool {
        File::open(self.root.join(LOCK))
            .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    fn written(&self, name: &str) -> Option<SystemTime> {
        self.root.join(name).metadata().and_then(|file| file.modified()).ok()
    }

    /// How far a file's date is from now. One in the future is no more a sign of life than one in the past.
    fn age(&self, name: &str) -> Duration {
        let distance = |at: SystemTime| at.elapsed().unwrap_or_else(|ahead| ahead.duration());
        self.written(name).map(distance).unwrap_or_default()
    }

    /// Whether the status is replaced within so many seconds, which no machine's clock can mistake.
    fn reports_within(&self, seconds: f64) -> bool {
        // Reading the file, and not only its date, makes a network file system look again.
        let read = || std::fs::read(self.root.join(Status::FILE)).ok();
        let (began, first) = (Instant::now(), read());
        while began.elapsed().as_secs_f64() < seconds {
            std::thread::sleep(Duration::from_millis(50));
            if read() != first {
                return true;
            }
        }
        false
    }

    /// A run that was copied from a mirror has no status, so its newest row or checkpoint stands in.
    fn status_from_files(&self, last_row: Option<&Row>) -> Status {
        let saved = self.list().ok().and_then(|mut listing| listing.entries.pop());
        let saved = saved.map(|it| (it.step, it.manifest.phase, it.manifest.progress.seconds));
        let reported = last_row.map(|row| (row.step, row.phase, row.seconds));
        let (step, phase, seconds) =
            saved.into_iter().chain(reported).max_by_key(|it| it.0).unwrap_or_default();
        Status { step, phase, seconds, ..Status::default() }
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::store::{FORMAT, Phase, Writer};

    #[test]
    fn the_state_follows_the_lock_the_reports_and_their_age() {
        let folder = tempfile::tempdir().unwrap();
        let writer = Writer::lock(folder.path()).unwrap();
        let run = writer.run().clone();
        let state = || run.observe().unwrap().state;
        let age = |name: &str, seconds| {
            let file = File::open(folder.path().join(name)).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(seconds)).unwrap();
        };
        let report = |phase, idle_seconds| {
            let status = Status { format: FORMAT, phase, idle_seconds, ..Status::default() };
            writer.write_snapshot(&status).unwrap();
            state()
        };
        let step = |step, seconds| {
            writer.add_metrics(&Row { format: FORMAT, step, seconds, ..Row::default() }).unwrap();
        };
        assert_eq!(state(), RunState::Starting);
        assert_eq!(report(Phase::Grpo, 1.0), RunState::Waiting, "it has no actor");
        assert_eq!(report(Phase::Dpo, 1.0), RunState::Training);
        assert_eq!(report(Phase::Dpo, 11.0), RunState::Waiting, "no step has come");
        report(Phase::Dpo, 0.0);

        age(LOCK, 900);
        age(Status::FILE, 11);
        assert_eq!(state(), RunState::Unreachable);
        step(1, 5.0);
        step(2, 11.0);
        assert_eq!(state(), RunState::Training, "its steps take six seconds");

        drop(writer);
        assert_eq!(state(), RunState::Stopped);
        let _next = Writer::lock(folder.path()).unwrap();
        assert_eq!(state(), RunState::Starting, "the status is that of the learner before");
    }

    #[test]
    fn a_learner_that_reports_is_live_whatever_its_clock_says() {
        let folder = tempfile::tempdir().unwrap();
        let (writer, now) = (Writer::lock(folder.path()).unwrap(), SystemTime::now());
        let (hour, scratch) = (Duration::from_secs(3600), folder.path().join("next"));
        let date = |path: &Path, at| File::open(path).unwrap().set_modified(at).unwrap();
        date(&folder.path().join(LOCK), now - 2 * hour);
        for learners_now in [now - hour, now + hour] {
            let report = |step| {
                let status =
                    Status { format: FORMAT, phase: Phase::Dpo, step, ..Status::default() };
                std::fs::write(&scratch, serde_json::to_vec(&status).unwrap()).unwrap();
                date(&scratch, learners_now);
                std::fs::rename(&scratch, folder.path().join(Status::FILE)).unwrap();
            };
            report(0);
            std::thread::scope(|scope| {
                let observer = scope.spawn(|| writer.run().observe().unwrap().state);
                (1..).take_while(|_| !observer.is_finished()).for_each(report);
                assert_eq!(observer.join().unwrap(), RunState::Training);
            });
            assert_eq!(writer.run().observe().unwrap().state, RunState::Unreachable);
        }
    }
}
