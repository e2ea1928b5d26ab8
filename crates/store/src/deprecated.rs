//! Names of earlier releases, which keep working.

use crate::{Snapshot, StoreError, Writer};

/// The former name of [`crate::GroupSamples`].
#[deprecated = "renamed to `GroupSamples`"]
pub type ShownGroups = crate::GroupSamples;

/// The former name of [`crate::GroupSample`].
#[deprecated = "renamed to `GroupSample`"]
pub type ShownGroup = crate::GroupSample;

/// The former name of [`crate::MoveSample`].
#[deprecated = "renamed to `MoveSample`"]
pub type ShownMove = crate::MoveSample;

/// The former name of [`crate::GameSamples`].
#[deprecated = "renamed to `GameSamples`"]
pub type ShownGames = crate::GameSamples;

/// The former name of [`crate::GameSample`].
#[deprecated = "renamed to `GameSample`"]
pub type ShownGame = crate::GameSample;

impl Writer {
    /// The former name of [`Self::write_snapshot`].
    #[deprecated = "renamed to `write_snapshot`"]
    pub fn show<T: Snapshot>(&self, snapshot: &T) -> Result<(), StoreError> {
        self.write_snapshot(snapshot)
    }
}
