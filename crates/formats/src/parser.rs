//! What the parser of each kind of file has in common.

use std::io;

use crate::lines::Lines;
use crate::{Problem, Record};

/// A record with its first line, or why it is skipped.
pub(crate) type Entry = Result<(u64, Record), Problem>;

/// Turns lines into records.
pub(crate) trait Format: Send {
    /// The next record, or `None` at the end of the file.
    fn read(&mut self, lines: &mut Lines) -> io::Result<Option<Entry>>;
}

/// A format in which every line stands alone.
pub(crate) struct EachLine(pub fn(&str) -> Result<Record, String>);

impl Format for EachLine {
    fn read(&mut self, lines: &mut Lines) -> io::Result<Option<Entry>> {
        read_line_record(lines, |_, text| Some(self.0(text.trim())))
    }
}

/// Reads the next record of one line, past blank lines, `#` comments and lines that `parse` ignores.
pub(crate) fn read_line_record(
    lines: &mut Lines,
    mut parse: impl FnMut(u64, &str) -> Option<Result<Record, String>>,
) -> io::Result<Option<Entry>> {
    while let Some(line) = lines.next()? {
        let parsed = match (line.fault, line.text.trim().chars().next()) {
            (Some(fault), _) => Some(Err(fault.into())),
            (None, None | Some('#')) => None,
            (None, Some(_)) => parse(line.number, &line.text),
        };
        if let Some(parsed) = parsed {
            let entry = parsed.map(|record| (line.number, record));
            return Ok(Some(entry.map_err(|reason| Problem::new(line.number, reason))));
        }
    }
    Ok(None)
}
