//! Names of earlier releases, which keep working.

/// The former name of [`crate::PlayedGame`].
#[deprecated = "renamed to `PlayedGame`"]
pub type Played = crate::PlayedGame;
