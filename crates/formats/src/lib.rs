//! Streaming readers and writers of chess files: PGN, EPD and FEN lists, Lichess puzzles and
//! evaluations, and tables of openings, each plain or compressed.
//!
//! A bad record is skipped, counted and reported with its line. It must never end the file or be
//! half used, and memory must not grow with the file. This crate runs no engine and prints nothing.
//!
//! [`Reader`] gives the records of any file. [`Book`], [`Positions`] and [`PuzzleReader`] build on it
//! for matches, training and puzzles.

mod book;
mod book_writer;
mod epd;
mod error;
mod evaluation;
mod kind;
mod lines;
mod main_line;
mod named_opening;
mod notation;
mod pgn;
mod pgn_writer;
mod positions;
mod puzzle;
mod reader;
mod record;
mod table;

pub use book::Book;
pub use book_writer::BookWriter;
pub use error::{FormatError, Problem};
pub use evaluation::{Evaluation, ScoredLine};
pub use kind::Kind;
pub use main_line::MainLine;
pub use pgn_writer::PgnWriter;
pub use positions::Positions;
pub use puzzle::{Puzzle, PuzzleReader};
pub use reader::Reader;
pub use record::{GameRecord, Record};
