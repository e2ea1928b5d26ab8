//! Tables, with or without a header.
//!
//! A quoted cell may span lines, but never one that is a row of its own. So a stray quote costs one row, and
//! not the rest of the file.

use crate::formats::columns::{Header, Layout, Row};
use crate::formats::game_record::name_key;
use crate::formats::lines::{Line, Lines};
use crate::formats::notation::is_uci;
use crate::formats::parser::{Entry, Format, read_line_record};
use crate::formats::{FormatError, Kind, Record, epd, named_opening, pgn, puzzle};

const SEPARATORS: [u8; 4] = *b"\t,;|";
/// The most line breaks within one row.
const MAX_BREAKS: usize = 64;

pub(crate) type ParseRow = fn(&Row) -> Result<Record, String>;

pub(crate) struct Table {
    layout: &'static Layout,
    parse_row: ParseRow,
    separator: u8,
    header: Option<Header>,
    /// The header as it was written, by which it is known at the end of a row.
    header_text: Option<String>,
}

/// The kind of table that a line is the header or a row of.
pub(crate) fn kind_of(text: &str) -> Option<Kind> {
    SEPARATORS.iter().find_map(|&separator| kind_of_cells(&split(text, separator)))
}

fn kind_of_cells(cells: &[String]) -> Option<Kind> {
    let has = |test: fn(&str) -> bool| cells.iter().any(|cell| test(cell));
    let is_uci_line = |cell: &str| cell.contains(' ') && cell.split_whitespace().all(is_uci);
    let names_eco = has(|cell| matches!(name_key(cell).as_str(), "eco" | "pgn"));
    if cells.len() < 2 {
        None
    } else if names_eco && Header::parse(&named_opening::LAYOUT, cells).is_some() {
        Some(Kind::Openings)
    } else if Header::parse(&puzzle::LAYOUT, cells).is_some() {
        Some(Kind::Puzzles)
    } else if has(epd::begins_with_board) {
        has(is_uci_line).then_some(Kind::Puzzles)
    } else {
        (cells.len() > 2 && has(pgn::begins_movetext)).then_some(Kind::Openings)
    }
}

fn split(text: &str, separator: u8) -> Vec<String> {
    if !text.contains('"') {
        return text.split(char::from(separator)).map(|cell| cell.trim().into()).collect();
    }
    let mut builder = csv::ReaderBuilder::new();
    let mut reader = builder.has_headers(false).delimiter(separator).from_reader(text.as_bytes());
    let record = reader.records().next().and_then(Result::ok).unwrap_or_default();
    // Quotes that follow a space are left in the cell.
    let bare = |cell: &str| {
        cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell).into()
    };
    record.iter().map(str::trim).map(bare).collect()
}

impl Table {
    /// Finds the separator and the header, and passes over any title above the header.
    pub fn open(
        kind: Kind,
        layout: &'static Layout,
        parse_row: ParseRow,
        lines: &mut Lines,
    ) -> Result<Self, FormatError> {
        let usual = if kind == Kind::Openings { b'\t' } else { b',' };
        let mut table =
            Self { layout, parse_row, separator: usual, header: None, header_text: None };
        for index in 0.. {
            let Some(line) = lines.peek(index)? else { break };
            let mut splits = SEPARATORS.iter().map(|&it| (it, split(&line.text, it)));
            let Some((separator, _)) = splits.find(|it| kind_of_cells(&it.1) == Some(kind)) else {
                continue;
            };
            table.separator = separator;
            let (number, first) = (line.number, line.text.clone());
            let (text, breaks) = table.whole_row(&first, lines, index + 1)?;
            let cells = split(&text, separator);
            let header = Header::parse(layout, &cells).transpose();
            table.header = header.map_err(|reason| lines.refuse(number, reason))?;
            if table.header.is_some() {
                table.header_text = Some(first);
                for _ in 0..=index + breaks {
                    lines.next()?;
                }
            }
            break;
        }
        Ok(table)
    }

    /// A row that begins with the line `first`, and how many of the lines from `next` on it also takes.
    fn whole_row(
        &self,
        first: &str,
        lines: &mut Lines,
        next: usize,
    ) -> Result<(String, usize), FormatError> {
        let is_open = |text: &str| text.matches('"').count() % 2 == 1;
        let mut text = first.to_string();
        for breaks in 1..=if is_open(first) { MAX_BREAKS } else { 0 } {
            let has_board =
                |text: &str| text.split(self.separator as char).any(epd::begins_with_board);
            let is_row = |line: &&Line| {
                // A row's FEN may come after the cell that spans lines.
                let is_rest_of_row =
                    is_open(&line.text) && has_board(&line.text) && !has_board(&text);
                !is_rest_of_row && kind_of_cells(&split(&line.text, self.separator)).is_some()
            };
            let Some(line) = lines.peek(next + breaks - 1)?.filter(|line| !is_row(line)) else {
                break;
            };
            text = format!("{text} {}", line.text);
            if !is_open(&text) {
                return Ok((text, breaks));
            }
        }
        Ok((first.into(), 0))
    }

    fn parse(&mut self, line: u64, text: &str) -> Option<Result<Record, String>> {
        let cells = split(text, self.separator);
        let filled = cells.iter().rposition(|cell| !cell.is_empty())? + 1;
        let (layout, header) = (self.layout, self.header.as_ref());
        // A row that has run into the next may still have a sound beginning.
        if header.is_none() && cells.iter().filter(|cell| epd::begins_with_board(cell)).count() > 1
        {
            return Some(Err(
                "two rows share this line; end each file with a line end before joining them"
                    .into(),
            ));
        }
        let record = self
            .check_width(cells.len(), filled)
            .and_then(|()| (self.parse_row)(&Row { line, cells, layout, header }));
        // Joined files repeat the header, not always with the columns in the same order.
        if record.is_err()
            && let Some(Ok(header)) = Header::parse(self.layout, &split(text, self.separator))
        {
            self.header = Some(header);
            return None;
        }
        Some(record)
    }

    /// A short row was cut off, and in a long one the cells have shifted.
    fn check_width(&self, cells: usize, filled: usize) -> Result<(), String> {
        let Some(header) = &self.header else {
            let Layout { least_cells, order, .. } = self.layout;
            return match cells >= *least_cells {
                true => Ok(()),
                false => Err(format!("the row has {cells} of the {least_cells} cells {order}")),
            };
        };
        let width = header.keys.len();
        if filled > width || header.found.iter().any(|&(_, index)| index >= cells) {
            return Err(format!("the header has {width} cells, but the row has {cells}"));
        }
        Ok(())
    }
}

impl Format for Table {
    fn read(&mut self, lines: &mut Lines) -> Result<Option<Entry>, FormatError> {
        let header = self.header_text.clone();
        let starts = |text: &str| {
            let row = header.as_ref().and_then(|header| text.strip_suffix(header));
            row.map(str::len).filter(|&at| at > 0).into_iter().collect()
        };
        read_line_record(lines, starts, |line, lines| {
            let (text, breaks) = self.whole_row(&line.text, lines, 0)?;
            (0..breaks).try_for_each(|_| lines.next().map(drop))?;
            Ok(self.parse(line.number, &text))
        })
    }
}
