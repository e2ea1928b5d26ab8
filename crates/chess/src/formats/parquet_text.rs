//! Lichess's Parquet tables as the text in which it also publishes them, so that one parser reads both.
//!
//! Each row makes one line, so the line in a message is the row.

use std::collections::HashSet;
use std::fs::File;
use std::io::{Cursor, Error, Read, Result};
use std::iter::Peekable;

use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::RowIter;
use parquet::schema::types::Type;
use serde_json::{Value, json};

use crate::formats::game_record::name_key;

/// In the order of the CSV file. The three without a name are of no use here.
const PUZZLES: &[&str] = &["puzzleid", "fen", "moves", "rating", "", "", "", "themes"];
const EVALUATIONS: &[&str] = &["fen", "line", "depth", "knodes", "cp", "mate"];
/// Far more lines than any position's searches have.
const MAX_ROWS_OF_A_POSITION: usize = 4096;
/// How many of the latest positions are remembered, to notice rows that have been shuffled.
const REMEMBERED: usize = 100_000;

const UNKNOWN: &str = "this Parquet file has the columns of neither Lichess's puzzles (FEN, Moves) nor its \
                       evaluations (fen, line, cp, mate); a run's stored scores go with --scores";

type Cells = Vec<String>;
type Rows = Box<dyn Iterator<Item = Result<Cells>> + Send>;

/// The text of the table in a Parquet file.
pub(crate) fn open(file: File) -> Result<impl Read + Send> {
    let reader = SerializedFileReader::new(file)?;
    let columns = reader.metadata().file_metadata().schema().get_fields();
    let has = |name: &str| columns.iter().any(|column| name_key(column.name()) == name);
    let pieces: Box<dyn Iterator<Item = Result<String>> + Send> =
        if has("fen") && has("line") && (has("cp") || has("mate")) {
            let (mut rows, mut seen) = (rows(reader, EVALUATIONS)?.peekable(), HashSet::new());
            Box::new(std::iter::from_fn(move || evaluation(&mut rows, &mut seen).transpose()))
        } else if has("fen") && has("moves") && !has("scores") {
            let line = |mut cells: Cells| {
                // Unquoted, that would make the line a comment.
                if cells[0].trim_start().starts_with('#') {
                    cells[0] = format!("\"{}\"", cells[0]);
                }
                cells.join("\t") + "\n"
            };
            Box::new(rows(reader, PUZZLES)?.map(move |cells| cells.map(line)))
        } else {
            return Err(Error::other(UNKNOWN));
        };
    Ok(Text { pieces, piece: Cursor::default() })
}

/// Each row's cells in the `wanted` columns. A cell is empty if it is null, or if there is no such column.
fn rows(reader: SerializedFileReader<File>, wanted: &'static [&str]) -> Result<Rows> {
    let schema = reader.metadata().file_metadata().schema();
    let place =
        |name: &str| wanted.iter().position(|&known| !known.is_empty() && known == name_key(name));
    let (places, columns): (Vec<_>, Vec<_>) =
        schema.get_fields().iter().filter_map(|it| Some((place(it.name())?, it.clone()))).unzip();
    let projection = Type::group_type_builder(schema.name()).with_fields(columns).build()?;
    let rows = RowIter::from_file_into(Box::new(reader)).project(Some(projection))?;
    Ok(Box::new(rows.map(move |row| {
        let mut cells = vec![String::new(); wanted.len()];
        for (&place, (_, field)) in places.iter().zip(row?.get_column_iter()) {
            cells[place] = text(field).replace(|it: char| it.is_control() || it == '"', " ");
        }
        Ok(cells)
    })))
}

fn text(field: &Field) -> String {
    match field {
        Field::Null => String::new(),
        Field::Str(text) => text.clone(),
        // pandas stores whole numbers so, in a column that has nulls.
        Field::Double(number) => number.to_string(),
        Field::Float(number) => number.to_string(),
        Field::Decimal(_) => {
            field.to_string().parse().map_or(String::new(), |it: f64| it.to_string())
        }
        Field::ListInternal(list) => list.elements().iter().map(text).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    }
}

/// The next position's record. The table has a row for each line of each search.
fn evaluation(rows: &mut Peekable<Rows>, seen: &mut HashSet<String>) -> Result<Option<String>> {
    let Some(first) = rows.next().transpose()? else { return Ok(None) };
    let fen = first[0].clone();
    let more = std::iter::from_fn(|| rows.next_if(|row| row.as_ref().is_ok_and(|it| it[0] == fen)));
    let mut all = vec![first];
    all.extend(more.flatten().take(MAX_ROWS_OF_A_POSITION));
    if seen.len() == REMEMBERED {
        seen.clear();
    }
    // Apart from the others, a position's worst line would pass for its best.
    if !fen.is_empty() && !seen.insert(fen.clone()) {
        return Err(Error::other(format!("the rows of {fen} lie apart; sort the table by `fen`")));
    }

    let value = |cell: &str| match cell {
        "" | "NaN" => Value::Null,
        _ => serde_json::from_str(cell).unwrap_or_else(|_| cell.into()),
    };
    let sign = if fen.split(' ').nth(1) == Some("b") { -1 } else { 1 };
    // Rows have no rank, so the best for the mover is put first. The quickest mate is the best.
    let worth = |row: &Cells| match value(&row[5]).as_i64() {
        Some(moves) => moves.signum() * i64::from(i32::MAX) - moves,
        None => value(&row[4]).as_i64().unwrap_or(0),
    };
    all.sort_by_cached_key(|row| {
        (row[2].clone(), row[3].clone(), worth(row).saturating_mul(-sign))
    });
    let search = |rows: &[Cells]| {
        let line =
            |row: &Cells| json!({ "line": row[1], "cp": value(&row[4]), "mate": value(&row[5]) });
        let depth = value(&rows[0][2]).as_u64().unwrap_or(0);
        json!({ "depth": depth, "pvs": rows.iter().map(line).collect::<Vec<_>>() })
    };
    let searches: Vec<_> = all.chunk_by(|a, b| a[2..4] == b[2..4]).map(search).collect();
    Ok(Some(json!({ "fen": fen, "evals": searches }).to_string() + &"\n".repeat(all.len())))
}

struct Text {
    pieces: Box<dyn Iterator<Item = Result<String>> + Send>,
    piece: Cursor<String>,
}

impl Read for Text {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        if self.piece.position() == self.piece.get_ref().len() as u64 {
            self.piece = Cursor::new(self.pieces.next().transpose()?.unwrap_or_default());
        }
        self.piece.read(buffer)
    }
}
