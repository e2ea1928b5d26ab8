//! Stored scores, split by position.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use outply_chess::formats::Dropped;
use outply_run::Error;
use outply_run::scores::{RowKind, Rows, ScoredRow, files_of};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::shuffle::{Pass, Shuffle};
use super::{Dataset, Stream};
use crate::Config;
use crate::objective::warm_start::PositionExample;
use crate::shared::sync::locked;

/// One position in this many is never trained on, and those among the first rows are measured.
const HOLD_ONE_IN: u32 = 64;
const SCANNED: usize = 65_536;
/// Rows shuffled together: about 40 MB.
const WINDOW: usize = 32_768;
/// Files that are read in turn, a row from each.
const OPEN_FILES: usize = 8;
const SLICES: [(RowKind, &str); 3] = [
    (RowKind::Position, "every move scored"),
    (RowKind::Group, "groups"),
    (RowKind::Best, "best moves"),
];

/// One pass over some files.
struct RowReader {
    unopened: std::vec::IntoIter<PathBuf>,
    open: VecDeque<Rows>,
    /// Counts the unreadable records, in the one pass that reports them.
    dropped: Option<Arc<Mutex<Dropped>>>,
}

impl RowReader {
    fn new(files: Vec<PathBuf>, dropped: Option<Arc<Mutex<Dropped>>>) -> Self {
        Self { unopened: files.into_iter(), open: VecDeque::new(), dropped }
    }

    fn read(&mut self) -> Result<Option<ScoredRow>, Error> {
        loop {
            for path in self.unopened.by_ref().take(OPEN_FILES - self.open.len()) {
                self.open.push_back(Rows::open(&path)?);
            }
            let Some(mut rows) = self.open.pop_front() else { return Ok(None) };
            if let Some(row) = rows.next() {
                self.open.push_back(rows);
                return row.map(Some);
            } else if let Some(dropped) = &self.dropped {
                locked(dropped).add_many("unreadable", rows.report_skipped());
            }
        }
    }
}

impl Iterator for RowReader {
    type Item = Result<ScoredRow, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

/// By the pieces alone, so that a position falls on one side whatever its clocks or its history.
fn is_held_out(row: &ScoredRow) -> bool {
    let board = row.fen.split(' ').next().unwrap_or_default();
    crc32c::crc32c(board.as_bytes()).is_multiple_of(HOLD_ONE_IN)
}

pub fn dataset(config: &Config) -> Result<Dataset<PositionExample>, Error> {
    let files = config.data.scores.iter().map(|path| files_of(path)).collect::<Result<Vec<_>, _>>();
    let (mut files, legal_mask, seed) = (files?.concat(), config.play.legal_mask, config.seed);
    files.iter().try_for_each(|path| Rows::open(path)?.next().transpose().map(drop))?;
    let example = move |row: &ScoredRow| {
        row.label().map(|label| PositionExample::stored(row.kind, &label, legal_mask))
    };

    let mut held_out: Vec<_> = SLICES.iter().map(|&(_, name)| (name, Vec::new())).collect();
    let (mut has_example, mut faults) = (false, Dropped::default());
    for row in RowReader::new(files.clone(), None).take(SCANNED) {
        let row = row?;
        if is_held_out(&row) {
            let slice = SLICES.iter().position(|&(kind, _)| kind == row.kind).unwrap_or(0);
            held_out[slice].1.extend(example(&row));
        } else if !has_example {
            has_example = example(&row).map_err(|why| faults.add(why)).is_ok();
        }
    }
    if !has_example {
        return Err(Error::Input(format!(
            "data.scores has no row to train on (dropped: {faults}); `outply data inspect` reads a file of evaluations, \
             and docs/formats.md describes the Parquet files"
        )));
    }

    let dropped = Arc::<Mutex<Dropped>>::default();
    let counts = dropped.clone();
    let open = move |skip| {
        let (mut rng, mut first_pass) = (ChaCha8Rng::seed_from_u64(seed), Some(counts.clone()));
        let pass = move || {
            files.shuffle(&mut rng);
            let is_first_pass = first_pass.is_some();
            let rows = RowReader::new(files.clone(), first_pass.take());
            let with_places = move |row: ScoredRow| {
                let places = if is_held_out(&row) { Vec::new() } else { vec![0u32] };
                ((row, is_first_pass), places)
            };
            Ok(Box::new(rows.map(move |row| row.map(with_places))) as Pass<(ScoredRow, bool)>)
        };
        let mut shuffle = Shuffle::new(pass, WINDOW, seed, skip);
        Box::new(move || {
            loop {
                match shuffle.next(|(row, is_first_pass), _| (example(row), *is_first_pass))? {
                    (Ok(example), _) => return Ok(example),
                    (Err(why), true) => locked(&counts).add(why),
                    (Err(_), false) => {}
                }
            }
        }) as Stream<PositionExample>
    };
    Ok(Dataset { held_out, open: Box::new(open), dropped })
}
