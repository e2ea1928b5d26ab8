//! Stored scores as a stream, in memory that does not grow with the files.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use outply_chess::formats::{Evaluation, Kind, Reader, Record, report_skipped};
use outply_chess::uci;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use walkdir::{DirEntry, WalkDir};

use crate::Error;
use crate::scores::columns::{FORMAT, FORMAT_KEY};
use crate::scores::{FOLDER, RowKind, ScoredRow, decode, unit};
use crate::store::Run;

fn fault(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::Input(format!("{}: {cause}", path.display()))
}

/// The files that a path means: itself, a run's scores, or the Parquet files at any depth in a folder.
pub fn files_of(path: &Path) -> Result<Vec<PathBuf>, Error> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let scores = Some(path.join(FOLDER)).filter(|inner| inner.is_dir() && Run::open(path).is_ok());
    // As Arrow and Spark have it. Such names are those of macOS's forks, caches and unfinished writes.
    let is_shown = |item: &DirEntry| {
        item.depth() == 0 || !item.file_name().to_string_lossy().starts_with(['.', '_'])
    };
    let mut files = Vec::new();
    let walk = WalkDir::new(scores.unwrap_or(path.into())).follow_links(true);
    for item in walk.into_iter().filter_entry(is_shown) {
        let file = item.map_err(|cause| fault(path, cause))?.into_path();
        if file.is_file() && file.extension().is_some_and(|it| it.eq_ignore_ascii_case("parquet")) {
            files.push(file);
        }
    }
    if files.is_empty() {
        return Err(fault(
            path,
            "it holds no Parquet files; a run keeps its scores with --set record.scores=true",
        ));
    }
    files.sort();
    Ok(files)
}

/// The rows of one file: of Parquet, without their probabilities, or of Lichess evaluations.
pub struct Rows(Source);

enum Source {
    Parquet(Box<dyn Iterator<Item = Result<ScoredRow, Error>> + Send>),
    Evaluations(PathBuf, Box<Reader>),
}

impl Rows {
    /// Tells the kind of file from its content.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let (mut file, mut magic) = (File::open(path).map_err(|cause| fault(path, cause))?, [0; 4]);
        let evaluations = || {
            Ok(Self(Source::Evaluations(
                path.into(),
                Reader::open_as(path, Kind::Evaluations)?.into(),
            )))
        };
        if file.read_exact(&mut magic).is_err() || magic != *b"PAR1" {
            return evaluations();
        }
        let name = path.to_path_buf();
        let unusable = move |error: ParquetError| {
            let cause = match error {
                ParquetError::General(cause) => cause,
                other => other.to_string(),
            };
            fault(&name, format!("{cause}; docs/formats.md describes the files"))
        };
        let reader = SerializedFileReader::new(file).map_err(&unusable)?;
        let has =
            |name| decode::find(reader.metadata().file_metadata().schema_descr(), name).is_some();
        if has("line") && !has("scores") {
            return evaluations();
        }
        check(&reader).map_err(&unusable)?;
        // A table that is partitioned by a column has that only in the names of its folders.
        let partition = path.iter().rev().find_map(|name| name.to_str()?.strip_prefix("kind="));
        let kind = partition.unwrap_or("group").to_string();
        let groups = (0..reader.num_row_groups()).flat_map(move |at| {
            or_error(reader.get_row_group(at).and_then(|group| decode::rows(&*group, kind.clone())))
        });
        Ok(Self(Source::Parquet(Box::new(groups.map(move |row| row.map_err(&unusable))))))
    }

    /// Warns of the records that could not be read so far, and says how many they are.
    pub fn report_skipped(&self) -> u64 {
        let Source::Evaluations(path, reader) = &self.0 else { return 0 };
        report_skipped(path, reader.skipped(), reader.problems());
        reader.skipped()
    }
}

/// The items, or else the reason that there are none.
fn or_error<T, E>(
    items: Result<impl Iterator<Item = Result<T, E>>, E>,
) -> impl Iterator<Item = Result<T, E>> {
    let (items, error) = items.map_or_else(|error| (None, Some(Err(error))), |it| (Some(it), None));
    items.into_iter().flatten().chain(error)
}

/// Refuses a later release's file, and another program's whose scores are not centipawns.
fn check(reader: &SerializedFileReader<File>) -> Result<(), ParquetError> {
    let keys = reader.metadata().file_metadata().key_value_metadata().into_iter().flatten();
    let format = keys
        .filter(|each| each.key == FORMAT_KEY)
        .find_map(|each| each.value.as_ref()?.parse::<u32>().ok());
    if let Some(format) = format.filter(|&format| format > FORMAT) {
        return Err(ParquetError::General(format!("it has format {format}, so upgrade outply")));
    }
    // pyarrow keeps the key when it writes a changed table.
    let writer = reader.metadata().file_metadata().created_by().unwrap_or_default();
    if format.is_some() && writer.starts_with("parquet-rs") {
        return Ok(());
    }
    let rows = (0..reader.num_row_groups()).flat_map(|at| {
        or_error(reader.get_row_group(at).and_then(|group| decode::scores(&*group)))
    });
    let sample = rows.take(unit::SAMPLED_ROWS).collect::<Result<Vec<_>, _>>()?;
    match unit::other_unit(sample.into_iter().map(|row| row.into_iter().flatten().collect())) {
        Some(unit) => Err(ParquetError::General(format!(
            "its scores are not centipawns, and look like {unit}; convert them, so that a pawn's lead is 100"
        ))),
        None => Ok(()),
    }
}

impl Iterator for Rows {
    type Item = Result<ScoredRow, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        match &mut self.0 {
            Source::Parquet(rows) => rows.next(),
            Source::Evaluations(_, reader) => Some(match reader.next()? {
                Ok(Record::Evaluation(Evaluation { game, lines, .. })) => {
                    let first_moves =
                        lines.iter().map(|line| (uci(line.moves[0]), Some(line.score)));
                    Ok(ScoredRow::new(RowKind::Best, &game, first_moves))
                }
                Ok(_) => unreachable!("the file was opened as evaluations"),
                Err(error) => Err(error.into()),
            }),
        }
    }
}
