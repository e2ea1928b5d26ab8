//! Writing an opening book that appears whole or not at all.

use std::path::Path;

use shakmaty::fen::Epd;
use shakmaty::{EnPassantMode, Outcome};

use crate::Game;
use crate::formats::kind::plain_name;
use crate::formats::{FormatError, PgnWriter, WholeFile};

/// Writes openings in the format that a file's name asks for. Dropped unfinished, it leaves nothing.
pub struct BookWriter {
    notation: Notation,
    out: WholeFile,
    count: u64,
}

enum Notation {
    Pgn,
    Epd,
    Fen,
}

impl BookWriter {
    /// Begins a book. `path` ends in `.pgn`, `.epd` or `.fen`, and then perhaps `.gz` or `.zst`.
    pub fn create(path: &Path) -> Result<Self, FormatError> {
        let notation = match plain_name(path).rsplit_once('.') {
            Some((_, "pgn")) => Notation::Pgn,
            Some((_, "epd")) => Notation::Epd,
            Some((_, "fen")) => Notation::Fen,
            _ => {
                let reason = "end the name in .pgn, .epd or .fen, then .gz or .zst if you like";
                return Err(FormatError::unsupported(path, reason));
            }
        };
        Ok(Self { notation, out: WholeFile::create(path)?, count: 0 })
    }

    /// Adds an opening. PGN keeps its moves; the other formats keep only its last position.
    pub fn write(&mut self, opening: &Game) -> Result<(), FormatError> {
        self.count += 1;
        self.out.write(|out| match self.notation {
            Notation::Pgn => {
                let tags = [("Round", &*self.count.to_string())];
                PgnWriter::new(out).write(opening, &tags, Outcome::Unknown, None)
            }
            Notation::Epd => {
                writeln!(out, "{}", Epd::from_position(opening.position(), EnPassantMode::Legal))
            }
            Notation::Fen => writeln!(out, "{}", opening.fen()),
        })
    }

    /// Puts the book in place, replacing any file of that name.
    pub fn finish(self) -> Result<(), FormatError> {
        self.out.finish()
    }
}
