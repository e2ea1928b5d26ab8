//! Streaming readers and writers of chess files: PGN, EPD and FEN lists, Lichess puzzles and
//! evaluations, preference pairs, and tables of openings, each plain or compressed. Lichess's tables may also be Parquet.
//!
//! A bad record is skipped, counted and reported with its line. It must never end the file or be
//! half used, and memory must not grow with the file.
//!
//! [`Reader`] gives the records of any file. [`Book`] and [`Positions`] build on it for matches and training.

mod book;
mod book_writer;
mod columns;
mod detect;
mod dropped;
mod epd;
mod error;
mod evaluation;
mod game_record;
mod history;
mod inspection;
mod json_lines;
mod kind;
mod lines;
mod main_line;
mod named_opening;
mod notation;
mod pair;
mod parquet_text;
mod parser;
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
pub use dropped::{Dropped, report_skipped};
pub use error::{FormatError, Problem};
pub use evaluation::{Evaluation, ScoredLine};
pub use game_record::GameRecord;
pub use history::with_history;
pub use inspection::Inspection;
pub use json_lines::{JsonLines, with_whole_numbers};
pub use kind::Kind;
pub use main_line::MainLine;
pub use notation::read_move;
pub use pair::PreferencePair;
pub use pgn_writer::PgnWriter;
pub use positions::Positions;
pub use puzzle::Puzzle;
pub use reader::{PairReader, PuzzleReader, Reader, Records};
pub use record::Record;
pub use whole_file::WholeFile;
