//! Telling what kind of record a file holds.

use std::path::Path;

use crate::kind::plain_name;
use crate::lines::Lines;
use crate::{FormatError, Kind, epd, pgn, table};

impl Kind {
    /// Judges by the first lines. The name decides only where they fit several kinds, or none.
    pub(crate) fn detect(path: &Path, lines: &mut Lines) -> Result<Self, FormatError> {
        let named = Self::of_name(path);
        let (mut first, mut fault, mut blank) = (None, None, true);
        for index in 0.. {
            let peeked = lines.peek(index);
            let peeked = peeked.map_err(|cause| FormatError::Read { path: path.into(), cause })?;
            let Some(line) = peeked else { break };
            let kind = Self::of_line(line.text.trim());
            if let Some(kind) = kind.filter(|&kind| Some(kind) == named || kind == Self::Pairs) {
                return Ok(kind);
            }
            first = first.or(kind);
            fault = fault.or(line.fault);
            blank &= line.text.trim().is_empty();
        }
        let empty = blank && fault.is_none() && lines.is_all_in_view();
        first.or(named).filter(|_| !empty).ok_or_else(|| FormatError::Unsupported {
            path: path.into(),
            reason: match fault {
                Some(fault) => fault.into(),
                None if empty => "the file is empty".into(),
                None => "its first lines are not PGN, EPD or FEN, a puzzle CSV, JSONL of evaluations or pairs, \
                         or an opening TSV"
                    .into(),
            },
        })
    }

    fn of_line(text: &str) -> Option<Self> {
        if text.starts_with('#') {
            None
        } else if pgn::begins_game(text) {
            Some(Self::Pgn)
        } else if text.starts_with('{') && text.to_ascii_lowercase().contains("\"fen\"") {
            let is_pair = text.to_ascii_lowercase().contains("\"chosen\"");
            Some(if is_pair { Self::Pairs } else { Self::Evaluations })
        } else {
            table::kind_of(text).or(epd::begins_with_board(text).then_some(Self::Epd))
        }
    }

    fn of_name(path: &Path) -> Option<Self> {
        match plain_name(path).rsplit_once('.')?.1 {
            "pgn" => Some(Self::Pgn),
            "epd" | "fen" => Some(Self::Epd),
            "csv" => Some(Self::Puzzles),
            "jsonl" | "ndjson" => Some(Self::Evaluations),
            "tsv" => Some(Self::Openings),
            _ => None,
        }
    }
}
