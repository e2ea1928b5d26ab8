//! Stored scores as a stream, in memory that does not grow with the files.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use outply_chess::formats::{Evaluation, Kind, Reader, Record, report_skipped};
use outply_chess::uci;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};

use crate::Error;
use crate::scores::columns::{self, FORMAT, FORMAT_KEY};
use crate::scores::{FOLDER, RowKind, ScoredRow};

fn fault(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::Input(format!("{}: {cause}", path.display()))
}

/// The files that a path means: itself, the Parquet files of a folder, or those of a run.
pub fn files_of(path: &Path) -> Result<Vec<PathBuf>, Error> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let folder = Some(path.join(FOLDER)).filter(|inner| inner.is_dir()).unwrap_or(path.into());
    let items =
        folder.read_dir().map_err(|cause| fault(&folder, cause))?.flatten().map(|item| item.path());
    let mut files: Vec<_> = items
        .filter(|file| file.extension().is_some_and(|it| it.eq_ignore_ascii_case("parquet")))
        .collect();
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
        if file.read_exact(&mut magic).is_err() || magic != *b"PAR1" {
            return Ok(Self(Source::Evaluations(
                path.into(),
                Reader::open_as(path, Kind::Evaluations)?.into(),
            )));
        }
        let path = path.to_path_buf();
        let unusable = move |cause: ParquetError| {
            fault(&path, format!("{cause}; docs/formats.md describes the files"))
        };
        let reader = SerializedFileReader::new(file).map_err(&unusable)?;
        let keys = reader.metadata().file_metadata().key_value_metadata().into_iter().flatten();
        let format = keys
            .filter(|each| each.key == FORMAT_KEY)
            .find_map(|each| each.value.as_ref()?.parse::<u32>().ok());
        if let Some(format) = format.filter(|&format| format > FORMAT) {
            return Err(unusable(ParquetError::General(format!(
                "it has format {format}, so upgrade outply"
            ))));
        }
        let groups = (0..reader.num_row_groups()).flat_map(move |at| {
            let rows = reader.get_row_group(at).and_then(|group| columns::read(&*group));
            let (rows, error) =
                rows.map_or_else(|error| (None, Some(Err(error))), |rows| (Some(rows), None));
            rows.into_iter().flatten().chain(error)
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
