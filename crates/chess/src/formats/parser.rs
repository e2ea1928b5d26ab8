//! What the parser of each kind of file has in common.

use crate::formats::lines::{Line, Lines};
use crate::formats::{FormatError, Problem, Record};

/// A record with its first line, or why it is skipped.
pub(crate) type Entry = Result<(u64, Record), Problem>;

/// Turns lines into records.
pub(crate) trait Format: Send {
    /// The next record, or `None` at the end of the file.
    fn read(&mut self, lines: &mut Lines) -> Result<Option<Entry>, FormatError>;
}

/// A format in which every line stands alone.
pub(crate) struct EachLine {
    pub parse: fn(&str) -> Result<Record, String>,
    /// See [`Lines::next_cut`].
    pub starts: fn(&str) -> Vec<usize>,
}

impl Format for EachLine {
    fn read(&mut self, lines: &mut Lines) -> Result<Option<Entry>, FormatError> {
        read_line_record(lines, self.starts, |line, _| Ok(Some((self.parse)(line.text.trim()))))
    }
}

/// Reads the next record that begins on a line, past blank lines, `#` comments and lines that `parse` ignores.
pub(crate) fn read_line_record(
    lines: &mut Lines,
    starts: impl Fn(&str) -> Vec<usize>,
    mut parse: impl FnMut(&Line, &mut Lines) -> Result<Option<Result<Record, String>>, FormatError>,
) -> Result<Option<Entry>, FormatError> {
    let is_comment = |text: &str| text.trim_start().starts_with('#');
    while let Some(line) =
        lines.next_cut(|text| if is_comment(text) { Vec::new() } else { starts(text) })?
    {
        let parsed = match line.fault {
            Some(fault) => Some(Err(fault.into())),
            None if line.text.trim().is_empty() || is_comment(&line.text) => None,
            None => parse(&line, lines)?,
        };
        if let Some(parsed) = parsed {
            let entry = parsed.map(|record| (line.number, record));
            return Ok(Some(entry.map_err(|reason| Problem::new(line.number, reason))));
        }
    }
    Ok(None)
}
