//! JSON Lines in which every record counts, so that a bad one is an error.

use std::path::Path;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use crate::formats::FormatError;
use crate::formats::lines::Lines;

/// The records of a plain or compressed file, one on each line that is not blank or a `#` comment.
pub struct JsonLines {
    lines: Lines,
    line: u64,
    torn_end_allowed: bool,
}

impl JsonLines {
    /// Opens a file that a person may have written.
    pub fn open(path: &Path) -> Result<Self, FormatError> {
        Ok(Self { lines: Lines::open(path)?, line: 0, torn_end_allowed: false })
    }

    /// Opens a file that a program appends to. Its lines may take `limit` bytes, and a last line that
    /// the program has not finished is passed over.
    pub fn open_journal(path: &Path, limit: usize) -> Result<Self, FormatError> {
        let mut journal = Self { torn_end_allowed: true, ..Self::open(path)? };
        journal.lines.limit = limit;
        Ok(journal)
    }

    /// The next record, or `None` at the end.
    pub fn read<T: DeserializeOwned>(&mut self) -> Result<Option<T>, FormatError> {
        while let Some(line) = self.lines.next_cut(later_starts)? {
            let text = line.text.trim();
            self.line = line.number;
            return match line.fault.map_or_else(|| json_line(text), |fault| Err(fault.into())) {
                Ok(record) => Ok(Some(record)),
                Err(_) if line.fault.is_none() && (text.is_empty() || text.starts_with('#')) => {
                    continue;
                }
                Err(_) if self.torn_end_allowed && !line.terminated => Ok(None),
                Err(reason) => Err(self.fault(reason)),
            };
        }
        Ok(None)
    }

    /// An error about the record last read.
    pub fn fault(&self, reason: impl Into<String>) -> FormatError {
        self.lines.refuse(self.line, reason)
    }
}

pub(crate) fn json_line<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    serde_json::from_str(text).or_else(|error| {
        // Few lines need this, so the others are spared the cost of a `Value`.
        if let Ok(record) =
            serde_json::from_str(text).map(with_whole_numbers).and_then(T::deserialize)
        {
            return Ok(record);
        }
        // The parser saw one line, so its own line number would mislead.
        let message = error.to_string();
        let cause: String =
            message.split(" at line ").next().unwrap_or("").chars().take(99).collect();
        Err(format!(
            "{cause} at column {}; each line must be one whole JSON record",
            error.column()
        ))
    })
}

/// Turns `1.0` into `1`, at any depth. JSON has one kind of number, and pandas writes many so.
pub fn with_whole_numbers(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(with_whole_numbers).collect(),
        Value::Object(fields) => {
            fields.into_iter().map(|(key, value)| (key, with_whole_numbers(value))).collect()
        }
        // Past 2^53 a float has lost digits.
        Value::Number(ref number) => match number.as_f64().filter(|_| number.is_f64()) {
            Some(float) if float.fract() == 0.0 && float.abs() < 2f64.powi(53) => {
                (float as i64).into()
            }
            _ => value,
        },
        other => other,
    }
}

/// Where an object follows another on the same line.
pub(crate) fn later_starts(text: &str) -> Vec<usize> {
    let mut starts = Vec::new();
    if text.contains("}{") {
        let mut objects = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
        while matches!(objects.next(), Some(Ok(_)))
            && text[objects.byte_offset()..].starts_with('{')
        {
            starts.push(objects.byte_offset());
        }
    }
    starts
}
