//! Telling what kind of record a file holds.

use std::path::Path;

use crate::formats::kind::plain_name;
use crate::formats::lines::Lines;
use crate::formats::{FormatError, Kind, epd, pgn, table};

const DOCUMENT: &str = "this is one JSON document, such as a list; write one object on each line, \
                        as `jq -c '.[]'` does with a list";
const UNKNOWN: &str = "its first lines are not PGN, EPD or FEN, a puzzle CSV, an opening TSV, \
                       or JSON objects with a `fen`, one on each line";

/// Whether a line begins a JSON list, or continues a value that the file's first line has only `opened`.
fn is_json_document(opened: &str, text: &str) -> bool {
    let is_list = opened.is_empty()
        && text.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('{'));
    is_list || (["[", "{"].contains(&opened) && text.starts_with(['{', '"']))
}

impl Kind {
    /// Judges by the first lines. The name decides only where they fit several kinds, or none.
    pub(crate) fn detect(lines: &mut Lines) -> Result<Self, FormatError> {
        let named = Self::of_name(&lines.path);
        let (mut first, mut fault, mut blank) = (None, None, true);
        let mut opening = String::new();
        for index in 0.. {
            let Some(line) = lines.peek(index)? else { break };
            let text = line.text.trim();
            if first.is_none() && is_json_document(&opening, text) {
                return Err(FormatError::unsupported(&lines.path, DOCUMENT));
            }
            if blank {
                opening = text.into();
            }
            let kind = Self::of_line(text);
            if let Some(kind) = kind.filter(|&kind| {
                Some(kind) == named || [Self::Pairs, Self::Evaluations].contains(&kind)
            }) {
                return Ok(kind);
            }
            first = first.or(kind);
            fault = fault.or(line.fault);
            blank &= line.text.trim().is_empty();
        }
        let empty = blank && fault.is_none() && lines.is_all_in_view();
        let reason = fault.unwrap_or(if empty { "the file is empty" } else { UNKNOWN });
        let kind = first.or(named).filter(|_| !empty);
        kind.ok_or_else(|| FormatError::unsupported(&lines.path, reason))
    }

    fn of_line(text: &str) -> Option<Self> {
        if text.starts_with('#') {
            None
        } else if pgn::begins_game(text) {
            Some(Self::Pgn)
        } else if text.starts_with('{') {
            let has = |key: &str| text.to_ascii_lowercase().contains(&format!("\"{key}\""));
            let kinds =
                [("chosen", Self::Pairs), ("evals", Self::Evaluations), ("fen", Self::Tasks)];
            kinds.into_iter().find_map(|(key, kind)| has(key).then_some(kind))
        } else {
            table::kind_of(text).or(epd::begins_with_board(text).then_some(Self::Epd))
        }
    }

    fn of_name(path: &Path) -> Option<Self> {
        match plain_name(path).rsplit_once('.')?.1 {
            "pgn" => Some(Self::Pgn),
            "epd" | "fen" => Some(Self::Epd),
            "csv" => Some(Self::Puzzles),
            "tsv" => Some(Self::Openings),
            _ => None,
        }
    }
}
