//! Running a scheduler's own command. No shell sees its arguments.

use std::io::{ErrorKind, Write};
use std::process::{Command, Stdio};

use outply_proto::TOKEN_VARIABLE;
use outply_run::Error;
use outply_run::config::quoted;

/// A program and its arguments.
pub struct CommandLine(pub Vec<String>);

impl CommandLine {
    pub fn new<Word: Into<String>>(words: impl IntoIterator<Item = Word>) -> Self {
        Self(Vec::new()).with(words)
    }

    pub fn with<Word: Into<String>>(mut self, words: impl IntoIterator<Item = Word>) -> Self {
        self.0.extend(words.into_iter().map(Into::into));
        self
    }

    /// Returns what it printed, or fails with its own complaint.
    pub fn run(&self, input: &str) -> Result<String, Error> {
        let program = &self.0[0];
        let mut command = Command::new(program);
        // A scheduler copies the environment into its records.
        command.args(&self.0[1..]).env_remove(TOKEN_VARIABLE);
        // Slurm takes these as filters, which would hide a run's jobs or spare them.
        for (name, _) in std::env::vars_os() {
            if ["SQUEUE_", "SCANCEL_", "SINFO_"]
                .iter()
                .any(|start| name.to_string_lossy().starts_with(start))
            {
                command.env_remove(name);
            }
        }
        let mut child = match command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
        {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Err(Error::Input(format!(
                    "{program} is not on PATH; install it, or see what would be run with --dry-run"
                )));
            }
            child => child?,
        };
        // If it exits without reading, its status says why.
        let _ = child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes()));
        let output = child.wait_with_output()?;
        if !output.status.success() {
            let complaint = String::from_utf8_lossy(&output.stderr);
            return Err(Error::Failed(format!("{program} failed: {}", complaint.trim())));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

impl std::fmt::Display for CommandLine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" "))
    }
}
