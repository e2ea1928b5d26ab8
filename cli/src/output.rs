//! A command's result on stdout, as text or as one JSON object.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Serialize;

static PRINTED: AtomicBool = AtomicBool::new(false);

/// How the user asked to see results.
#[derive(Clone, Copy)]
pub struct Output {
    json: bool,
}

impl Output {
    pub fn new(json: bool) -> Self {
        Self { json }
    }

    /// Prints a command's one result. A reader that has gone away, such as `head`, is no error.
    pub fn print(self, result: &(impl Serialize + Display)) -> anyhow::Result<()> {
        let text = if self.json { serde_json::to_string(result)? } else { result.to_string() };
        PRINTED.store(true, Ordering::Relaxed);
        match writeln!(std::io::stdout(), "{}", text.trim_end()) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// Gives a script that asked for JSON its one object, if the command failed before printing it.
    pub fn print_failure(self, message: &str) {
        if self.json && !PRINTED.load(Ordering::Relaxed) {
            let _ = writeln!(std::io::stdout(), "{}", serde_json::json!({ "error": message }));
        }
    }
}
