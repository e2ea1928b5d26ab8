//! What a scheduler has done or would do.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

#[derive(Serialize)]
pub(super) struct Job {
    pub id: String,
    pub role: String,
    pub state: String,
    /// A node, or why it waits for one.
    pub detail: String,
}

/// A run's jobs, and what the user can do next.
#[derive(Default, Serialize)]
pub struct Report {
    pub(super) run: PathBuf,
    pub(super) jobs: Vec<Job>,
    /// Of a dry run: the commands and the files.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) plan: Vec<String>,
    #[serde(skip)]
    pub(super) notes: Vec<String>,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.jobs.iter().map(|job| job.id.len()).max().unwrap_or(0);
        for Job { id, role, state, detail } in &self.jobs {
            writeln!(
                f,
                "{}",
                format!("{id:<width$}  {role:<9}  {state:<10}  {detail}").trim_end()
            )?;
        }
        self.plan.iter().try_for_each(|part| writeln!(f, "{}\n", part.trim_end()))?;
        self.notes.iter().try_for_each(|line| writeln!(f, "{line}"))
    }
}
