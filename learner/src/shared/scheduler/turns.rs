//! The policy of a deterministic run, in which nothing may depend on timing.
//!
//! A turn carries all that decides its answer, so any actor gives the same one, and a turn that is lost can be
//! asked of another. The first answer counts, and answers are passed on in the order of their turns.

use std::collections::{BTreeMap, BTreeSet};

pub struct Turns<Turn, Answer> {
    offered: u64,
    unanswered: BTreeMap<u64, Turn>,
    unclaimed: BTreeSet<u64>,
    /// Answers that came before an earlier turn's.
    early: BTreeMap<u64, Answer>,
}

impl<Turn, Answer> Default for Turns<Turn, Answer> {
    fn default() -> Self {
        Self {
            offered: 0,
            unanswered: BTreeMap::new(),
            unclaimed: BTreeSet::new(),
            early: BTreeMap::new(),
        }
    }
}

impl<Turn: Clone, Answer> Turns<Turn, Answer> {
    pub fn offer(&mut self, turn: Turn) {
        self.unanswered.insert(self.offered, turn);
        self.unclaimed.insert(self.offered);
        self.offered += 1;
    }

    pub fn offer_again(&mut self, number: u64) {
        if self.unanswered.contains_key(&number) {
            self.unclaimed.insert(number);
        }
    }

    /// The oldest turn that no actor is working on, and its number.
    pub fn claim(&mut self) -> Option<(u64, Turn)> {
        self.unclaimed.pop_first().map(|number| (number, self.unanswered[&number].clone()))
    }

    /// Returns the answers that no longer wait for an earlier one.
    pub fn answer(&mut self, number: u64, answer: Answer) -> Vec<Answer> {
        if self.unanswered.remove(&number).is_some() {
            self.unclaimed.remove(&number);
            self.early.insert(number, answer);
        }
        let awaited = self.unanswered.keys().next().unwrap_or(&self.offered);
        let later = self.early.split_off(awaited);
        std::mem::replace(&mut self.early, later).into_values().collect()
    }
}
