//! Names of earlier releases, which keep working.

/// The former name of [`crate::PreferencePair`].
#[deprecated = "renamed to `PreferencePair`"]
pub type Pair = crate::PreferencePair;
