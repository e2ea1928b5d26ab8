//! Who works for the run.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use outply_store::{Role, Worker};

use crate::hub::locked;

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
pub struct Roster(Arc<Mutex<BTreeMap<Key, Member>>>);

/// One stream's place on the roster, which it leaves when this is dropped.
pub struct Seat {
    roster: Roster,
    key: Key,
    lost: Option<String>,
}

/// A worker's own words, made fit for one line of a log.
pub fn printable(text: &str) -> String {
    text.chars().take(MAX_TEXT).map(|each| if each.is_control() { ' ' } else { each }).collect()
}

impl Roster {
    pub fn join(&self, role: Role, name: &str) -> Seat {
        let key = (role, printable(name));
        let mut members = locked(&self.0);
        if members.get(&key).is_none_or(|member| member.worker.streams == 0) {
            tracing::info!("{role} {} joined", key.1);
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
        Seat { roster: self.clone(), key, lost: None }
    }

    pub fn workers(&self) -> Vec<Worker> {
        let mut members = locked(&self.0);
        for member in members.values_mut().filter(|member| member.worker.streams > 0) {
            member.worker.seconds = member.joined.elapsed().as_secs_f64();
        }
        members.values().map(|member| member.worker.clone()).collect()
    }

    pub fn streams(&self, role: Role) -> u32 {
        let members = locked(&self.0);
        members
            .iter()
            .filter(|(key, _)| key.0 == role)
            .map(|(_, member)| member.worker.streams)
            .sum()
    }
}

impl Seat {
    pub fn name(&self) -> &str {
        &self.key.1
    }

    pub fn update(&self, change: impl FnOnce(&mut Worker)) {
        if let Some(member) = locked(&self.roster.0).get_mut(&self.key) {
            change(&mut member.worker);
        }
    }

    /// Leaves while the run still has work.
    pub fn lose(mut self, why: &str) {
        self.lost = Some(printable(why));
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let mut members = locked(&self.roster.0);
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
