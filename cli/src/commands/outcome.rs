//! What the training commands print: how the run ended, or with `--dry-run` how it would begin.

use std::fmt;
use std::path::PathBuf;

use outply_learner::Summary;
use outply_rating::MatchSummary;
use outply_run::config::{Config, Method, Settings, quoted};
use serde::Serialize;

use super::validation::Validation;

#[derive(Serialize)]
pub struct Outcome {
    #[serde(flatten)]
    pub summary: Summary,
    #[serde(flatten)]
    validation: Option<Validation>,
    method: Method,
    /// The flag that commands need to run the network, if it is a user's class.
    #[serde(skip)]
    model: String,
}

impl Outcome {
    pub fn new(summary: Summary, &Config { method, ref model, .. }: &Config) -> Self {
        let model = model.class.iter().map(|class| format!(" --model {}", quoted(class))).collect();
        let validation = summary.held_out.clone().map(|held_out| Validation::new(held_out, method));
        Self { summary, validation, method, model }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Summary { run, steps, groups, flat_groups, stale_groups, .. } = &self.summary;
        let run = run.display().to_string();
        let verb = if self.summary.interrupted { "Stopped" } else { "Finished" };
        match &self.validation {
            Some(validation) => write!(f, "{verb} at step {steps}.\n\n{validation}")?,
            None => writeln!(
                f,
                "{verb} at step {steps}, after {groups} groups ({flat_groups} flat) and {stale_groups} stale ones."
            )?,
        }
        match (self.summary.best, &self.summary.final_match) {
            (Some(best), _) if Some(best) == self.summary.reference => {
                writeln!(
                    f,
                    "No checkpoint has been shown to beat the reference, checkpoint {best}."
                )?;
            }
            (Some(best), Some(played)) => {
                writeln!(
                    f,
                    "\nThe best checkpoint is {best}. Against the reference, on openings kept for this match:"
                )?;
                writeln!(f, "{played}")?;
                if played.elo_low <= 0.0 {
                    writeln!(f, "The interval reaches 0, so this match does not prove a gain.")?;
                }
            }
            (Some(best), None) => writeln!(
                f,
                "The best checkpoint so far is {best}; it has not played the final match."
            )?,
            (None, _) if self.validation.is_some() => {}
            (None, _) => writeln!(f, "No checkpoint has been evaluated.")?,
        }
        if let Some(played) =
            self.summary.latest_match.as_ref().filter(|_| self.summary.best != Some(*steps))
        {
            let MatchSummary { elo, elo_low, elo_high, games, .. } = played;
            writeln!(
                f,
                "The last checkpoint, {steps}, scored {elo:+.0} Elo (95% interval {elo_low:+.0} to {elo_high:+.0}) \
                 against the reference, in {games} games."
            )?;
        }
        writeln!(f)?;
        if self.summary.best.is_some() {
            writeln!(
                f,
                "Pull it:   outply checkpoints pull {} --out best.safetensors",
                quoted(&format!("{run}@best"))
            )?;
        }
        let latest = quoted(&format!("{run}@latest"));
        match self.method {
            Method::WarmStart | Method::Imitation => {
                writeln!(f, "Go on:     outply train --init {latest}{}", self.model)?
            }
            Method::RewardModel => writeln!(
                f,
                "Use it:    outply train --init CHECKPOINT --set scoring.reward_model={latest}"
            )?,
            _ => {}
        }
        writeln!(f, "Charts:    outply dashboard {}{}", quoted(&run), self.model)?;
        if self.summary.interrupted {
            writeln!(f, "Resume:    outply {} --run {}", self.method.command(), quoted(&run))?;
        }
        Ok(())
    }
}

#[derive(Serialize)]
pub struct Plan {
    run: PathBuf,
    resumes: bool,
    config: Config,
}

impl From<Settings> for Plan {
    fn from(Settings { run, resumes, config, .. }: Settings) -> Self {
        Self { run, resumes, config }
    }
}

/// A file that `--config` reads.
impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "# This would {} the run {:?}.",
            if self.resumes { "resume" } else { "begin" },
            self.run
        )?;
        f.write_str(&toml::to_string(&self.config).map_err(|_| fmt::Error)?)
    }
}
