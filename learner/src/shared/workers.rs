//! The registry of the actors and evaluators that are connected, or were.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use outply_proto::Rejection;
use outply_run::store::{Role, Worker};

use crate::shared::sync::locked;

/// How many departed workers are remembered.
const MAX_GONE: usize = 64;
const MAX_TEXT: usize = 300;

type Key = (Role, String);

struct Member {
    worker: Worker,
    joined: Instant,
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
            if !members.contains_key(&key) {
                replace_one_lost(&mut members, role);
            }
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
            members.insert(key.clone(), Member { worker, joined: Instant::now() });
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
fn replace_one_lost(members: &mut BTreeMap<Key, Member>, role: Role) {
    let is_lost = |member: &&mut Member| member.worker.role == role && member.worker.lost.is_some();
    if let Some(member) = members.values_mut().filter(is_lost).min_by_key(|member| member.joined) {
        member.worker.lost = None;
    }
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
        let Some(Member { worker, .. }) = members.get_mut(&self.key) else { return };
        worker.streams -= 1;
        if worker.streams > 0 {
            return;
        }
        worker.lost = self.lost.take();
        if let Some(why) = &worker.lost {
            tracing::info!("{} {} left: {why}", worker.role, worker.name);
        }
        let gone = || members.iter().filter(|(_, member)| member.worker.streams == 0);
        let oldest = gone().min_by_key(|(_, member)| member.joined).map(|(key, _)| key.clone());
        if let Some(oldest) = oldest.filter(|_| gone().count() > MAX_GONE) {
            members.remove(&oldest);
        }
    }
}
