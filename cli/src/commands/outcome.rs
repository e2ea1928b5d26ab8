//! What `train` and `learner` print: how the run ended, or with `--dry-run` how it would begin.

use std::fmt;
use std::path::PathBuf;

use outply_learner::{Config, Summary};
use serde::Serialize;

use crate::settings::Settings;

#[derive(Serialize)]
pub struct Outcome(pub Summary);

/// A word that a shell reads back as it is.
pub fn quoted(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.into(), Into::into)
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Summary { run, steps, groups, flat_groups, stale_groups, .. } = &self.0;
        let run = run.display().to_string();
        let verb = if self.0.interrupted { "Stopped" } else { "Finished" };
        writeln!(
            f,
            "{verb} at step {steps}, after {groups} groups ({flat_groups} flat) and {stale_groups} stale ones."
        )?;
        match (self.0.best, &self.0.final_match) {
            (Some(best), _) if Some(best) == self.0.reference => {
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
            (None, _) => writeln!(f, "No checkpoint has been evaluated.")?,
        }
        writeln!(f)?;
        if self.0.best.is_some() {
            writeln!(
                f,
                "Pull it:   outply checkpoints pull {} --out best.safetensors",
                quoted(&format!("{run}@best"))
            )?;
        }
        writeln!(f, "Charts:    outply dashboard {}", quoted(&run))?;
        if self.0.interrupted {
            writeln!(f, "Resume:    outply train --run {}", quoted(&run))?;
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
