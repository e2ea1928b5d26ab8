//! Streaming readers and writers of chess files: PGN, EPD and FEN lists, Lichess puzzles and
//! evaluations, preference pairs, and tables of openings, each plain or compressed.
//!
//! A bad record is skipped, counted and reported with its line. It must never end the file or be
//! half used, and memory must not grow with the file. This crate runs no engine and prints nothing.
//!
//! [`Reader`] gives the records of any file. [`Book`], [`Positions`] and [`PuzzleReader`] build on it
//! for matches, training and puzzles.

mod book;
mod book_writer;
mod dropped;
mod epd;
mod error;
mod evaluation;
mod json_lines;
mod kind;
mod lines;
mod main_line;
mod named_opening;
mod notation;
mod pair;
mod pgn;
mod pgn_writer;
mod positions;
mod puzzle;
mod reader;
mod record;
mod table;
mod whole_file;

pub use book::Book;
pub use book_writer::BookWriter;
pub use dropped::Dropped;
pub use error::{FormatError, Problem};
pub use evaluation::{Evaluation, ScoredLine};
pub use json_lines::JsonLines;
pub use kind::Kind;
pub use main_line::MainLine;
pub use notation::read_move;
pub use pair::{Pair, PairReader};
pub use pgn_writer::PgnWriter;
pub use positions::Positions;
pub use puzzle::{Puzzle, PuzzleReader};
pub use reader::Reader;
pub use record::{GameRecord, Record};
pub use whole_file::WholeFile;
