//! The names that pick out one of a run's checkpoints.

use crate::Error;
use crate::store::{Entry, Phase};

/// What follows the `@` of `RUN@…`.
#[derive(Clone, Copy)]
pub enum Selector {
    /// The strongest, by match evidence.
    Best,
    /// The newest.
    Latest,
    /// The one that GRPO started from.
    Reference,
    /// The one at a step.
    Step(u64),
}

impl Selector {
    pub fn parse(text: &str) -> Result<Self, Error> {
        match text.to_ascii_lowercase().as_str() {
            "best" => Ok(Self::Best),
            "latest" => Ok(Self::Latest),
            "reference" => Ok(Self::Reference),
            step => step.parse().map(Self::Step).map_err(|_| {
                Error::Input(format!(
                    "@{text} names no checkpoint; write @best, @latest, @reference or @STEP"
                ))
            }),
        }
    }

    /// Picks from a run's entries, which are oldest first, or says why none fits.
    pub fn pick(self, entries: &[Entry]) -> Result<&Entry, String> {
        let found = entries.iter().rfind(|entry| match self {
            Self::Best => entry.best,
            Self::Latest => true,
            Self::Reference => entry.manifest.phase == Phase::Reference,
            Self::Step(step) => entry.step == step,
        });
        found.ok_or_else(|| {
            let steps: Vec<String> = entries.iter().map(|entry| entry.step.to_string()).collect();
            match self {
                Self::Best => {
                    "no checkpoint has been evaluated yet, so there is no best; take @latest, or wait for \
                     an evaluator if the run has a reference to play"
                        .into()
                }
                Self::Reference if !entries.is_empty() => {
                    "there is no reference until the warm start ends; @latest is the newest".into()
                }
                Self::Step(step) if !entries.is_empty() => {
                    format!("there is no checkpoint at step {step}, only at {}", steps.join(", "))
                }
                _ => "the run has no checkpoint yet".into(),
            }
        })
    }
}
