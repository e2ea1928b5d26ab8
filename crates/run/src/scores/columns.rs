//! Rows as the columns of a Parquet file.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::data_type::{ByteArray, ByteArrayType, DataType, FloatType, Int32Type, Int64Type};
use parquet::errors::Result;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::parser::parse_message_type;

use crate::scores::{RowKind, ScoredRow};

/// The key in a file's metadata that holds its version.
pub const FORMAT_KEY: &str = "outply.format";
pub const FORMAT: u32 = 1;

const SCHEMA: &str = "message scores {
    required binary kind (STRING);
    required binary fen (STRING);
    required binary history_fen (STRING);
    required group history (LIST) { repeated group list { optional binary element (STRING); } }
    required group moves (LIST) { repeated group list { optional binary element (STRING); } }
    required group scores (LIST) { repeated group list { optional int32 element; } }
    required group probabilities (LIST) { repeated group list { optional float element; } }
    required int64 policy_version;
    required binary engine (STRING);
    required int32 depth;
}";

/// Rows that one rollout request has yielded.
pub struct Rollouts {
    pub rows: Vec<ScoredRow>,
    pub policy_version: u64,
    pub engine: String,
    pub depth: u32,
}

pub fn create(path: &Path) -> Result<SerializedFileWriter<File>> {
    let properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(Default::default()))
        .set_statistics_enabled(EnabledStatistics::None)
        .set_column_dictionary_enabled("fen".into(), false)
        .set_column_dictionary_enabled("history_fen".into(), false)
        .set_key_value_metadata(Some(vec![KeyValue::new(FORMAT_KEY.into(), FORMAT.to_string())]));
    SerializedFileWriter::new(
        File::create(path)?,
        Arc::new(parse_message_type(SCHEMA)?),
        Arc::new(properties.build()),
    )
}

/// Writes one row group. The columns are in the order of [`SCHEMA`].
pub fn write(file: &mut SerializedFileWriter<File>, mut all: Vec<Rollouts>) -> Result<()> {
    let mut rows: Vec<ScoredRow> = Vec::new();
    let (mut versions, mut engines, mut depths) = (Vec::new(), Vec::new(), Vec::new());
    for Rollouts { rows: more, policy_version, engine, depth } in &mut all {
        rows.append(more);
        versions.resize(rows.len(), *policy_version as i64);
        engines.resize(rows.len(), ByteArray::from(&**engine));
        depths.resize(rows.len(), *depth as i32);
    }
    let text = |text: &mut String| ByteArray::from(std::mem::take(text).into_bytes());
    let names = RowKind::NAMES.map(|(_, name)| ByteArray::from(name));
    let mut row_group = file.next_row_group()?;
    let group = &mut row_group;
    put::<ByteArrayType>(group, rows.iter().map(|row| names[row.kind as usize].clone()).collect())?;
    put::<ByteArrayType>(group, rows.iter_mut().map(|row| text(&mut row.fen)).collect())?;
    put::<ByteArrayType>(group, rows.iter_mut().map(|row| text(&mut row.history_fen)).collect())?;
    put_lists::<ByteArrayType>(
        group,
        rows.iter_mut().map(|row| row.history.iter_mut().map(text).map(Some)),
    )?;
    put_lists::<ByteArrayType>(
        group,
        rows.iter_mut().map(|row| row.moves.iter_mut().map(text).map(Some)),
    )?;
    put_lists::<Int32Type>(group, rows.iter().map(|row| row.scores.iter().copied()))?;
    put_lists::<FloatType>(
        group,
        rows.iter().map(|row| row.probabilities.iter().copied().map(Some)),
    )?;
    put::<Int64Type>(group, versions)?;
    put::<ByteArrayType>(group, engines)?;
    put::<Int32Type>(group, depths)?;
    row_group.close().map(drop)
}

fn put<T: DataType>(group: &mut SerializedRowGroupWriter<File>, values: Vec<T::T>) -> Result<()> {
    let mut column = group.next_column()?.expect("the schema has this column");
    column.typed::<T>().write_batch(&values, None, None)?;
    column.close()
}

/// In Parquet, an entry's definition level is 0 for an empty list, 1 for a null and 2 for a value. Its
/// repetition level is 0 where a list begins.
fn put_lists<T: DataType>(
    group: &mut SerializedRowGroupWriter<File>,
    lists: impl Iterator<Item = impl Iterator<Item = Option<T::T>>>,
) -> Result<()> {
    let (mut values, mut definitions, mut repetitions) = (Vec::new(), Vec::new(), Vec::new());
    for list in lists {
        let first = definitions.len();
        for entry in list {
            definitions.push(1 + i16::from(entry.is_some()));
            values.extend(entry);
        }
        definitions.resize(definitions.len().max(first + 1), 0);
        repetitions.push(0);
        repetitions.resize(definitions.len(), 1);
    }
    let mut column = group.next_column()?.expect("the schema has this column");
    column.typed::<T>().write_batch(&values, Some(&definitions), Some(&repetitions))?;
    column.close()
}
