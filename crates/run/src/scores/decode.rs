//! The columns of a Parquet file as rows, whichever program wrote it.

use parquet::basic::{ConvertedType, LogicalType};
use parquet::column::reader::get_typed_column_reader;
use parquet::data_type::{
    ByteArrayType, DataType, DoubleType, FixedLenByteArray, FixedLenByteArrayType, FloatType,
    Int32Type, Int64Type,
};
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::RowGroupReader;
use parquet::schema::types::SchemaDescriptor;

use crate::scores::{RowKind, ScoredRow};

/// The place of the column of this name, in any letter case.
pub fn find(schema: &SchemaDescriptor, name: &str) -> Option<usize> {
    schema.columns().iter().position(|leaf| leaf.path().parts()[0].eq_ignore_ascii_case(name))
}

fn missing(name: &str) -> ParquetError {
    ParquetError::General(format!("it has no column `{name}` of the right type"))
}

/// Each row's entries in one column. A column that is no list has one for each row.
pub type Column<V> = Box<dyn Iterator<Item = Result<Vec<Option<V>>>> + Send>;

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
    let schema = group.metadata().schema_descr();
    let leaves = schema.columns();
    let found =
        find(schema, name).filter(|&at| leaves[at].physical_type() == T::get_physical_type());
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

/// The column `scores`, in any type of number. pandas widens those of a file that it writes again, and DuckDB
/// makes a DECIMAL of whatever has met a constant such as 1.0.
pub fn scores(group: &dyn RowGroupReader) -> Result<Column<f64>> {
    const NAME: &str = "scores";
    /// Two's complement, with the highest byte first.
    fn signed(bytes: &[u8]) -> f64 {
        let sign = if bytes.first().is_some_and(|&byte| byte >= 0x80) { -1 } else { 0 };
        bytes.iter().fold(sign, |sum: i128, &byte| sum << 8 | i128::from(byte)) as f64
    }
    let schema = group.metadata().schema_descr();
    let leaf = schema.column(find(schema, NAME).ok_or_else(|| missing(NAME))?);
    let mut numbers = (column::<Int32Type, _>(group, NAME, f64::from)?)
        .or(column::<Int64Type, _>(group, NAME, |cp| cp as f64)?)
        .or(column::<FloatType, _>(group, NAME, f64::from)?)
        .or(column::<DoubleType, _>(group, NAME, |cp| cp)?);
    let mut one = 1.0;
    if leaf.converted_type() == ConvertedType::DECIMAL {
        one = 10f64.powi(leaf.type_scale());
        numbers = numbers
            .or(column::<FixedLenByteArrayType, _>(group, NAME, |it| signed(it.data()))?)
            .or(column::<ByteArrayType, _>(group, NAME, |it| signed(it.data()))?);
    } else if leaf.logical_type_ref() == Some(&LogicalType::Float16) {
        let half = |it: FixedLenByteArray| {
            it.data().try_into().map_or(f64::NAN, |it| half::f16::from_le_bytes(it).into())
        };
        numbers = column::<FixedLenByteArrayType, _>(group, NAME, half)?;
    }
    let scaled = move |cp: Option<f64>| cp.filter(|cp| !cp.is_nan()).map(|cp| cp / one);
    let rows = numbers.ok_or_else(|| missing(NAME))?;
    Ok(Box::new(rows.map(move |row| Ok(row?.into_iter().map(scaled).collect()))))
}

/// The rows of a row group. Only `fen`, `moves` and `scores` must be there, so that a user can write such files.
/// `usual_kind` names the kind of a row that gives none.
pub fn rows(
    group: &dyn RowGroupReader,
    usual_kind: String,
) -> Result<impl Iterator<Item = Result<ScoredRow>> + Send + use<>> {
    let text = |name| {
        column::<ByteArrayType, _>(group, name, |bytes| {
            String::from_utf8_lossy(bytes.data()).into_owned()
        })
    };
    let optional = |column: Option<_>| {
        column.unwrap_or_else(|| {
            Box::new(std::iter::repeat_with(|| Ok(Vec::new()))) as Column<String>
        })
    };
    let whole = |cp: Option<f64>| cp.map(|cp| cp.round() as i32);
    let (mut scores, fens) = (scores(group)?, text("fen")?.ok_or(missing("fen"))?);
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
        let name = if name.is_empty() { &usual_kind } else { &name };
        let known =
            RowKind::NAMES.iter().find(|(_, known)| known.eq_ignore_ascii_case(name.trim()));
        Ok(ScoredRow {
            kind: known.map(|&(kind, _)| kind).ok_or_else(|| {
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
