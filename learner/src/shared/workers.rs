//! The registry of the actors and evaluators that are connected, or were.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use outply_proto::Rejection;
use outply_run::store::{Role, Worker};

use crate::shared::sync::locked;

/// How many departed workers are remembered.
const MAX_GONE: usize = 64;
const MAX_TEXT: usize = 300;
/// A replacement may join before its forerunner is missed, which takes as long as a ping does to time out.
const HANDOVER: Duration = Duration::from_secs(30);
/// Workers that join within this time were started together, and neither replaces the other.
const TOGETHER: Duration = Duration::from_secs(3);

type Key = (Role, String);

struct Member {
    worker: Worker,
    joined: Instant,
    /// Whether it has made up for no worker that was lost.
    is_spare: bool,
}

/// Workers by role and name. Streams that give the same name count as one worker.
#[derive(Clone, Default)]
pub struct WorkerRegistry {
    members: Arc<Mutex<BTreeMap<Key, Member>>>,
    /// Groups rejected since [`Self::take_rejected`].
    rejected: Arc<AtomicU64>,
}

/// One stream's entry in the registry, which it leaves when this is dropped.
pub struct WorkerHandle {
    registry: WorkerRegistry,
    key: Key,
    lost: Option<String>,
}

/// Text from a worker, cut and cleaned to fit one line of a log.
pub fn printable(text: &str) -> String {
    text.chars().take(MAX_TEXT).map(|each| if each.is_control() { ' ' } else { each }).collect()
}

impl WorkerRegistry {
    pub fn join(&self, role: Role, name: &str) -> WorkerHandle {
        let key = (role, printable(name));
        let mut members = locked(&self.members);
        if members.get(&key).is_none_or(|member| member.worker.streams == 0) {
            tracing::info!("{role} {} joined", key.1);
            let is_back = members.get(&key).is_some_and(|member| member.worker.lost.is_some());
            let is_spare = !is_back && !replace_one_lost(&mut members, role);
            let worker = Worker {
                role,
                name: key.1.clone(),
                streams: 0,
                lost: None,
                delivered: 0,
                rejected: 0,
                seconds: 0.0,
                inference_seconds: 0.0,
                engine_seconds: 0.0,
            };
            members.insert(key.clone(), Member { worker, joined: Instant::now(), is_spare });
        }
        members.entry(key.clone()).and_modify(|member| member.worker.streams += 1);
        WorkerHandle { registry: self.clone(), key, lost: None }
    }

    pub fn workers(&self) -> Vec<Worker> {
        let mut members = locked(&self.members);
        for member in members.values_mut().filter(|member| member.worker.streams > 0) {
            member.worker.seconds = member.joined.elapsed().as_secs_f64();
        }
        members.values().map(|member| member.worker.clone()).collect()
    }

    pub fn take_rejected(&self) -> u64 {
        self.rejected.swap(0, Ordering::Relaxed)
    }

    pub fn streams(&self, role: Role) -> u32 {
        let members = locked(&self.members);
        members
            .iter()
            .filter(|(key, _)| key.0 == role)
            .map(|(_, member)| member.worker.streams)
            .sum()
    }
}

/// A worker that is started again usually has a new name, since the default holds its process number. So
/// each newcomer makes up for one worker that was lost.
fn replace_one_lost(members: &mut BTreeMap<Key, Member>, role: Role) -> bool {
    let is_lost = |member: &&mut Member| member.worker.role == role && member.worker.lost.is_some();
    let oldest = members.values_mut().filter(is_lost).min_by_key(|member| member.joined);
    oldest.and_then(|member| member.worker.lost.take()).is_some()
}

/// The same, where the newcomer came first.
fn take_spare(members: &mut BTreeMap<Key, Member>, role: Role, lost_joined: Instant) -> bool {
    let is_successor = |member: &&mut Member| {
        let Member { worker, joined, is_spare } = &**member;
        let is_recent = joined.elapsed() < HANDOVER && *joined > lost_joined + TOGETHER;
        *is_spare && is_recent && worker.role == role && worker.streams > 0
    };
    members
        .values_mut()
        .find(is_successor)
        .is_some_and(|member| std::mem::take(&mut member.is_spare))
}

impl WorkerHandle {
    pub fn name(&self) -> &str {
        &self.key.1
    }

    pub fn update(&self, change: impl FnOnce(&mut Worker)) {
        if let Some(member) = locked(&self.registry.members).get_mut(&self.key) {
            change(&mut member.worker);
        }
    }

    /// Counts groups of this worker that failed a check.
    pub fn reject(&self, groups: u64, why: Rejection) {
        self.update(|worker| worker.rejected += groups);
        self.registry.rejected.fetch_add(groups, Ordering::Relaxed);
        metrics::counter!("outply_rejections_total", "reason" => why.label()).increment(groups);
    }

    /// Leaves while the run still has work.
    pub fn lose(mut self, why: &str) {
        self.lost = Some(printable(why));
    }
}

impl Drop for WorkerHandle {
    fn drop(&mut self) {
        let mut members = locked(&self.registry.members);
        let Some(Member { worker, joined, .. }) = members.get_mut(&self.key) else { return };
        worker.streams -= 1;
        if worker.streams > 0 {
            return;
        }
        let ((role, name), joined) = (&self.key, *joined);
        if let Some(why) = self.lost.take() {
            tracing::info!("{role} {name} left: {why}");
            if !take_spare(&mut members, *role, joined) {
                members.entry(self.key.clone()).and_modify(|member| member.worker.lost = Some(why));
            }
        }
        let gone = || members.iter().filter(|(_, member)| member.worker.streams == 0);
        let oldest = gone().min_by_key(|(_, member)| member.joined).map(|(key, _)| key.clone());
        if let Some(oldest) = oldest.filter(|_| gone().count() > MAX_GONE) {
            members.remove(&oldest);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_worker_is_lost_until_another_has_come_in_its_place_in_either_order() {
        let registry = WorkerRegistry::default();
        let join = |name| registry.join(Role::Actor, name);
        let lost = || {
            registry
                .workers()
                .into_iter()
                .filter(|it| it.lost.is_some())
                .map(|it| it.name)
                .collect::<String>()
        };
        let wait = |seconds| {
            locked(&registry.members)
                .values_mut()
                .for_each(|it| it.joined -= Duration::from_secs(seconds))
        };

        let (a, b) = (join("a"), join("b"));
        a.lose("killed");
        let _evaluator = registry.join(Role::Evaluator, "e");
        assert_eq!(lost(), "a", "b was started with it, and e has another role");
        let c = join("c");
        c.lose("killed");
        let a = join("a");
        assert_eq!(lost(), "", "c came for a, and a under its old name for c");

        wait(10);
        let d = join("d");
        b.lose("no answer to a ping");
        assert_eq!(lost(), "", "d came first");
        a.lose("killed");
        assert_eq!(lost(), "a", "d makes up for only one");

        let _others = (join("a"), {
            wait(10);
            join("f")
        });
        wait(40);
        d.lose("killed");
        assert_eq!(lost(), "d", "f had long been there");
    }
}
