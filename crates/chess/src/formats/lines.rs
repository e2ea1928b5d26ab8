//! A plain or compressed file as numbered lines of bounded length.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, ErrorKind, Read};
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;

use crate::formats::{FormatError, Problem, parquet_text};

/// The most bytes that a line, or a PGN game, may take.
pub(crate) const MAX_BYTES: usize = 1 << 20;
const MAX_LOOKAHEAD_LINES: usize = 256;

const BYTE_ORDER_MARK: char = '\u{feff}';
/// What a file may begin or end with: a byte-order mark, or the Ctrl-Z of DOS.
const MARKS: [char; 2] = [BYTE_ORDER_MARK, '\u{1a}'];

const TOO_LONG: &str = "the line is longer than the limit of 1 MiB";
const CUT_OFF: &str = "the compressed file is cut off here; fetch or compress it again";

/// Beginnings of files that would otherwise be reported as thousands of bad lines.
const REFUSED: [(&[u8], &str); 6] = [
    (b"\xff\xfe", "this is UTF-16 text; save it as UTF-8"),
    (b"\xfe\xff", "this is UTF-16 text; save it as UTF-8"),
    (b"PK\x03\x04", "this is a zip archive or a workbook; unpack it, or export it as CSV"),
    (b"BZh", "this is bzip2 data; unpack it, or compress it with gzip or zstd"),
    (b"\xfd7zXZ\0", "this is xz data; unpack it, or compress it with gzip or zstd"),
    (b"7z\xbc\xaf", "this is a 7-Zip archive; unpack it"),
];

type Input = Box<dyn Read + Send>;

pub(crate) struct Line {
    pub number: u64,
    /// Without its line end or a byte-order mark.
    pub text: String,
    /// False if no line end follows it: it is the last, or another record begins on the same line.
    pub terminated: bool,
    /// Why `text` is only the beginning of the line.
    pub fault: Option<&'static str>,
}

pub(crate) struct Lines {
    pub path: PathBuf,
    input: BufReader<Input>,
    ahead: VecDeque<Line>,
    ahead_bytes: usize,
    count: u64,
    /// The last line ended in CR, so an LF that follows belongs to it.
    after_cr: bool,
    /// The rest of an overlong line is still to be dropped.
    overlong: bool,
    ended: bool,
    /// The most bytes of a line.
    pub limit: usize,
}

impl Lines {
    /// Opens a file once, so that a pipe works too. Compression is known by content, not by name.
    pub fn open(path: &Path) -> Result<Self, FormatError> {
        let unreadable = |cause| FormatError::Read { path: path.into(), cause };
        let mut file = File::open(path).map_err(unreadable)?;
        let mut magic = Vec::new();
        (&mut file).take(6).read_to_end(&mut magic).map_err(unreadable)?;
        let whole = |file: File| Cursor::new(magic.clone()).chain(file);
        let input: Input = match magic[..] {
            [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(whole(file))),
            // The second is a skippable frame, with which pzstd begins the Lichess downloads.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                Box::new(zstd::Decoder::new(whole(file)).map_err(unreadable)?)
            }
            // Parquet's first page follows its mark, and is no text.
            [b'P', b'A', b'R', b'1', ..b' ', ..] => {
                Box::new(parquet_text::open(file).map_err(unreadable)?)
            }
            _ => Box::new(whole(file)),
        };
        let mut lines = Self {
            path: path.into(),
            input: BufReader::with_capacity(1 << 16, input),
            ahead: VecDeque::new(),
            ahead_bytes: 0,
            count: 0,
            after_cr: false,
            overlong: false,
            ended: false,
            limit: MAX_BYTES,
        };
        let head = lines.input.fill_buf().map(|head| head[..head.len().min(6)].to_vec());
        let head = match head {
            Err(cause) if cause.kind() == ErrorKind::UnexpectedEof => {
                return Err(FormatError::unsupported(path, CUT_OFF));
            }
            other => other.map_err(unreadable)?,
        };
        match REFUSED.iter().find(|(start, _)| head.starts_with(start)) {
            Some((_, reason)) => Err(FormatError::unsupported(path, reason)),
            None => Ok(lines),
        }
    }

    /// The error for a line that the file is of no use without.
    pub fn refuse(&self, line: u64, reason: impl Into<String>) -> FormatError {
        FormatError::Line { path: self.path.clone(), problem: Problem::new(line, reason) }
    }

    pub fn next(&mut self) -> Result<Option<Line>, FormatError> {
        self.next_cut(|_| Vec::new())
    }

    /// The next line, or its first part if it holds several records. `cat` makes such lines of files that
    /// have no last line end. A record begins at a byte-order mark outside quotes, and at each place that
    /// `starts` finds.
    pub fn next_cut(
        &mut self,
        starts: impl Fn(&str) -> Vec<usize>,
    ) -> Result<Option<Line>, FormatError> {
        let line = match self.ahead.pop_front() {
            Some(line) => {
                self.ahead_bytes -= line.text.len();
                line
            }
            None => match self.read()? {
                Some(line) => line,
                None => return Ok(None),
            },
        };
        let mut cuts = starts(&line.text);
        if line.text.contains(BYTE_ORDER_MARK) {
            cuts.iter_mut()
                .for_each(|at| *at = line.text[..*at].trim_end_matches(BYTE_ORDER_MARK).len());
            cuts.extend(marks_outside_quotes(&line.text));
            cuts.sort_unstable();
            cuts.dedup();
        }
        let Line { number, mut text, mut terminated, mut fault } = line;
        for at in cuts.into_iter().rev() {
            let part = text.split_off(at).trim_matches(MARKS).to_string();
            self.ahead_bytes += part.len();
            let (terminated, fault) = (std::mem::take(&mut terminated), fault.take());
            self.ahead.push_front(Line { number, text: part, terminated, fault });
        }
        Ok(Some(Line { number, text, terminated, fault }))
    }

    /// The line `index` lines after the next one, unless that is past the end or too far to hold.
    pub fn peek(&mut self, index: usize) -> Result<Option<&Line>, FormatError> {
        while self.ahead.len() <= index.min(MAX_LOOKAHEAD_LINES) && self.ahead_bytes < MAX_BYTES {
            let Some(line) = self.read()? else { break };
            self.ahead_bytes += line.text.len();
            self.ahead.push_back(line);
        }
        Ok(self.ahead.get(index))
    }

    /// Whether peeking has reached the end of the file.
    pub fn is_all_in_view(&self) -> bool {
        self.ended
    }

    /// Reads up to LF, CRLF or CR.
    fn read(&mut self) -> Result<Option<Line>, FormatError> {
        let mut bytes = Vec::new();
        while !self.ended {
            let chunk = match self.input.fill_buf() {
                Ok(chunk) => chunk,
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                // The head of a large download is worth reading, up to where it stops.
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                    self.ended = true;
                    return Ok(Some(self.line(&bytes, false, Some(CUT_OFF))));
                }
                Err(cause) => return Err(FormatError::Read { path: self.path.clone(), cause }),
            };
            self.ended = chunk.is_empty();
            let was_after_cr = std::mem::take(&mut self.after_cr);
            if was_after_cr && chunk.starts_with(b"\n") {
                self.input.consume(1);
                continue;
            }
            // A file that has had its line ends converted twice has CR CR LF.
            if was_after_cr && chunk.starts_with(b"\r\n") {
                self.input.consume(2);
                continue;
            }
            let end = chunk.iter().position(|&byte| byte == b'\n' || byte == b'\r');
            let length = end.unwrap_or(chunk.len());
            self.after_cr = chunk.get(length) == Some(&b'\r');
            let dropping = self.overlong;
            if !dropping {
                bytes.extend_from_slice(&chunk[..length]);
            }
            self.input.consume(length + usize::from(end.is_some()));
            let too_long = bytes.len() > self.limit;
            self.overlong = (dropping || too_long) && end.is_none();
            if too_long || (end.is_some() && !dropping) {
                return Ok(Some(self.line(&bytes, true, too_long.then_some(TOO_LONG))));
            }
        }
        Ok((!bytes.is_empty()).then(|| self.line(&bytes, false, None)))
    }

    fn line(&mut self, bytes: &[u8], terminated: bool, fault: Option<&'static str>) -> Line {
        self.count += 1;
        let text = String::from_utf8_lossy(bytes).trim_matches(MARKS).into();
        Line { number: self.count, text, terminated, fault }
    }
}

fn marks_outside_quotes(text: &str) -> impl Iterator<Item = usize> {
    let (mut is_quoted, mut is_escaped, mut before) = (false, false, ' ');
    text.char_indices().filter_map(move |(at, letter)| {
        is_quoted ^= letter == '"' && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        let is_first = std::mem::replace(&mut before, letter) != BYTE_ORDER_MARK;
        (letter == BYTE_ORDER_MARK && is_first && !is_quoted).then_some(at)
    })
}
