//! What a method's held-out examples say, as its command prints it.

use std::collections::BTreeMap;
use std::fmt;

use outply_chess::formats::Dropped;
use outply_learner::{HeldOut, Scores};
use outply_run::config::Method;
use serde::Serialize;

#[derive(Serialize)]
pub struct Validation {
    /// Null where nothing could be held out.
    #[serde(flatten)]
    headlines: BTreeMap<&'static str, Option<f64>>,
    dropped: u64,
    dropped_by_reason: Dropped,
    #[serde(skip)]
    held_out: HeldOut,
    #[serde(skip)]
    method: Method,
}

/// The figure that counts right answers, and what the table calls it.
fn share(method: Method) -> (&'static str, &'static str) {
    match method {
        Method::Imitation => ("top1", "Plays the game's move"),
        Method::Dpo | Method::RewardModel => ("accuracy", "Prefers the chosen move"),
        _ => ("engine_agreement", "Plays the engine's move"),
    }
}

impl Validation {
    pub fn new(held_out: HeldOut, method: Method) -> Self {
        let figure = |name| held_out.all.figures.get(name).copied();
        let headlines = match method {
            Method::Dpo | Method::RewardModel => {
                ["margin", "accuracy"].map(|name| (name, figure(name))).into()
            }
            _ => [("top1", figure(share(method).0))].into(),
        };
        let dropped_by_reason = held_out.dropped.clone();
        Self { headlines, dropped: dropped_by_reason.total(), dropped_by_reason, held_out, method }
    }

    fn row(
        &self,
        f: &mut fmt::Formatter<'_>,
        Scores { name, examples, figures, .. }: &Scores,
    ) -> fmt::Result {
        let Some(right) = figures.get(share(self.method).0) else { return Ok(()) };
        let (low, high) =
            outply_rating::share_interval((right * *examples as f64).round() as u64, *examples);
        let [right, low, high] = [*right, low, high].map(|share| 100.0 * share);
        write!(f, "{name:<22}{examples:>8}  {right:>5.1}% ({low:.1} to {high:.1})")?;
        if let Some((margin, before)) = figures.get("margin").zip(figures.get("reference_accuracy"))
        {
            write!(f, "; the reference {:.1}%; margin {margin:+.2}", 100.0 * before)?;
        }
        writeln!(f)
    }
}

impl fmt::Display for Validation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let HeldOut { all, slices, .. } = &self.held_out;
        if slices.is_empty() {
            writeln!(f, "There was too little data to hold any out.")?;
        } else {
            writeln!(
                f,
                "{:<22}{:>8}  {} (95% interval)",
                "Held out",
                "Examples",
                share(self.method).1
            )?;
            slices
                .iter()
                .filter(|_| slices.len() > 1)
                .chain([all])
                .try_for_each(|each| self.row(f, each))?;
        }
        if !self.method.has_actors() || self.dropped > 0 {
            writeln!(f, "Dropped: {}", self.dropped_by_reason)?;
        }
        Ok(())
    }
}
