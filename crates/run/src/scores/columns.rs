//! Rows as the columns of a Parquet file, and back.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::column::reader::get_typed_column_reader;
use parquet::data_type::{
    ByteArray, ByteArrayType, DataType, DoubleType, FloatType, Int32Type, Int64Type,
};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::reader::RowGroupReader;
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

/// Each row's entries in one column. A column that is no list has one for each row.
type Column<V> = Box<dyn Iterator<Item = Result<Vec<Option<V>>>> + Send>;

/// Reads a column a few rows at a time. `None` if there is no such column of that type.
fn column<T: DataType, V>(
    group: &dyn RowGroupReader,
    name: &str,
    convert: fn(T::T) -> V,
) -> Result<Option<Column<V>>>
where
    V: Send + 'static,
{
    const ROWS_AT_ONCE: usize = 1024;
    let leaves = group.metadata().schema_descr().columns();
    let found = leaves.iter().position(|leaf| {
        leaf.path().parts()[0] == name && leaf.physical_type() == T::get_physical_type()
    });
    let Some(index) = found else { return Ok(None) };
    let has_value = leaves[index].max_def_level();
    let has_entry = has_value - i16::from(leaves[index].self_type().is_optional());
    let mut reader = get_typed_column_reader::<T>(group.get_column_reader(index)?);
    let mut read = move || {
        let (mut values, mut definitions, mut repetitions) = (Vec::new(), Vec::new(), Vec::new());
        let (_, _, entries) = reader.read_records(
            ROWS_AT_ONCE,
            Some(&mut definitions),
            Some(&mut repetitions),
            &mut values,
        )?;
        let (mut values, mut rows) = (values.into_iter().map(convert), Vec::<Vec<_>>::new());
        for at in 0..entries {
            if repetitions.get(at).is_none_or(|&level| level == 0) {
                rows.push(Vec::new());
            }
            let level = definitions.get(at).copied().unwrap_or(has_value);
            if let Some(row) = rows.last_mut().filter(|_| level >= has_entry) {
                row.push(if level == has_value { values.next() } else { None });
            }
        }
        Ok(rows)
    };
    let batches = std::iter::from_fn(move || match read() {
        Ok(rows) => (!rows.is_empty()).then(|| rows.into_iter().map(Ok).collect()),
        Err(error) => Some(vec![Err(error)]),
    });
    Ok(Some(Box::new(batches.flatten())))
}

/// The rows of a row group. Only `fen`, `moves` and `scores` must be there, so that a user can write such files.
pub fn read(
    group: &dyn RowGroupReader,
) -> Result<impl Iterator<Item = Result<ScoredRow>> + Send + use<>> {
    let text = |name| {
        column::<ByteArrayType, _>(group, name, |bytes| {
            String::from_utf8_lossy(bytes.data()).into_owned()
        })
    };
    let missing =
        |name| ParquetError::General(format!("it has no column `{name}` of the right type"));
    let optional = |column: Option<_>| {
        column.unwrap_or_else(|| {
            Box::new(std::iter::repeat_with(|| Ok(Vec::new()))) as Column<String>
        })
    };
    // pandas widens the numbers of a file that it writes again.
    let scores = (column::<Int32Type, _>(group, "scores", f64::from)?)
        .or(column::<Int64Type, _>(group, "scores", |cp| cp as f64)?)
        .or(column::<FloatType, _>(group, "scores", f64::from)?)
        .or(column::<DoubleType, _>(group, "scores", |cp| cp)?);
    let whole = |cp: Option<f64>| cp.filter(|cp| !cp.is_nan()).map(|cp| cp.round() as i32);
    let (mut scores, fens) =
        (scores.ok_or(missing("scores"))?, text("fen")?.ok_or(missing("fen"))?);
    let mut moves = text("moves")?.ok_or(missing("moves"))?;
    let [mut kinds, mut starts, mut histories] =
        [text("kind")?, text("history_fen")?, text("history")?].map(optional);
    Ok(fens.map(move |fen| {
        fn next<V>(column: &mut Column<V>) -> Result<Vec<Option<V>>> {
            column.next().unwrap_or_else(|| Err(ParquetError::EOF("a column ends early".into())))
        }
        let list = |entries: Vec<Option<String>>| {
            entries.into_iter().map(Option::unwrap_or_default).collect::<Vec<_>>()
        };
        let one = |entries| list(entries).pop().unwrap_or_default();
        let name = one(next(&mut kinds)?);
        let known =
            RowKind::NAMES.iter().find(|(_, known)| known.eq_ignore_ascii_case(name.trim()));
        let kind = known.map(|&(kind, _)| kind).or(name.is_empty().then_some(RowKind::Group));
        Ok(ScoredRow {
            kind: kind.ok_or_else(|| {
                ParquetError::General(format!(
                    "a row's `kind` is {name:?}, not position, group or best"
                ))
            })?,
            fen: one(fen?),
            history_fen: one(next(&mut starts)?),
            history: list(next(&mut histories)?),
            moves: list(next(&mut moves)?),
            scores: next(&mut scores)?.into_iter().map(whole).collect(),
            probabilities: Vec::new(),
        })
    }))
}
