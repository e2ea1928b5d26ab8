//! Writing rows as they come, on a thread of its own.
//!
//! A Parquet file can be read only once its footer is written. So rows go to a scratch file, which is renamed
//! into the folder when it is whole, and a kill loses only the rows of the last half-minute.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};
use parquet::errors::Result;
use parquet::file::writer::SerializedFileWriter;

use crate::scores::ScoredRow;
use crate::scores::columns::{self, Rollouts};

const FILE_INTERVAL: Duration = Duration::from_secs(30);
const ROWS_PER_GROUP: usize = 8192;
/// Rollout requests that may wait for the thread.
const QUEUE: usize = 256;

/// Keeps rows in a folder of Parquet files.
pub struct Recorder {
    /// `None` ends the thread.
    queue: Sender<Option<Rollouts>>,
    thread: Mutex<Option<JoinHandle<()>>>,
}

impl Recorder {
    /// Adds files to `folder` until it holds `max_bytes`. `scratch` must be on the same file system.
    pub fn start(folder: PathBuf, scratch: PathBuf, max_bytes: u64) -> Self {
        let (queue, rows) = crossbeam_channel::bounded(QUEUE);
        let thread = std::thread::spawn(move || {
            let name = folder.display();
            match record(&folder, &scratch, max_bytes, &rows) {
                Ok(false) => {}
                Ok(true) => tracing::warn!(
                    "{name} has reached record.max_megabytes, so no more scores are kept"
                ),
                Err(error) => tracing::warn!(
                    "no more scores are kept, since {name} cannot be written: {error}"
                ),
            }
            drop(fs::remove_file(&scratch));
        });
        Self { queue, thread: Mutex::new(Some(thread)) }
    }

    /// Queues the rows that the weights of step `policy_version` gave. It waits only if the disk is far behind.
    pub fn add(&self, rows: Vec<ScoredRow>, policy_version: u64, engine: String, depth: u32) {
        drop(self.queue.send(Some(Rollouts { rows, policy_version, engine, depth })));
    }

    /// Writes what is queued, and keeps nothing after that.
    pub fn finish(&self) {
        drop(self.queue.send(None));
        let thread = self.thread.lock().expect("joining does not panic").take();
        drop(thread.map(JoinHandle::join));
    }
}

/// Says whether it ended because the folder is full.
fn record(
    folder: &Path,
    scratch: &Path,
    max_bytes: u64,
    queue: &Receiver<Option<Rollouts>>,
) -> Result<bool> {
    fs::create_dir_all(folder)?;
    let (mut bytes, mut number) = (0, 0);
    for item in fs::read_dir(folder)? {
        let item = item?;
        bytes += item.metadata()?.len();
        number = number.max(
            item.path().file_stem().and_then(|name| name.to_str()?.parse().ok()).unwrap_or(0u64),
        );
    }
    let mut is_over = false;
    while !is_over && bytes < max_bytes {
        let (mut file, due) = (columns::create(scratch)?, Instant::now() + FILE_INTERVAL);
        while !is_over && Instant::now() < due && bytes + (file.bytes_written() as u64) < max_bytes
        {
            is_over = add_row_group(&mut file, queue, due)?;
        }
        if !file.flushed_row_groups().is_empty() {
            let file = file.into_inner()?;
            file.sync_all()?;
            (bytes, number) = (bytes + file.metadata()?.len(), number + 1);
            fs::rename(scratch, folder.join(format!("{number:06}.parquet")))?;
        }
    }
    Ok(!is_over)
}

/// Says whether the rows have ended.
fn add_row_group(
    file: &mut SerializedFileWriter<File>,
    queue: &Receiver<Option<Rollouts>>,
    due: Instant,
) -> Result<bool> {
    let (mut all, mut rows, mut is_over) = (Vec::new(), 0, false);
    while rows < ROWS_PER_GROUP && !is_over {
        match queue.recv_deadline(due) {
            Ok(Some(more)) => {
                rows += more.rows.len();
                all.push(more);
            }
            Err(error) if error.is_timeout() => break,
            _ => is_over = true,
        }
    }
    if rows > 0 {
        columns::write(file, all)?;
    }
    Ok(is_over)
}

#[cfg(test)]
mod tests {
    use outply_chess::{Centipawns, Openings, uci};

    use super::*;
    use crate::scores::{RowKind, Rows, files_of};

    fn rows(count: usize) -> Vec<ScoredRow> {
        let row = |(at, game): (usize, outply_chess::Game)| {
            let scored = |(&played, cp)| (uci(played), Centipawns::new(cp).filter(|_| cp != 1));
            let moves = game.legal_moves().iter().zip(0..).map(scored).take(at % 4);
            ScoredRow::new(RowKind::NAMES[at % 3].0, &game.recent(), moves)
        };
        Openings::new(1).take(count).enumerate().map(row).collect()
    }

    fn record_and_read(
        folder: &Path,
        rows: &[ScoredRow],
        times: usize,
        max_bytes: u64,
    ) -> Vec<ScoredRow> {
        let recorder = Recorder::start(folder.join("scores"), folder.join("scratch"), max_bytes);
        (0..times).for_each(|_| recorder.add(rows.to_vec(), 7, "engine".into(), 2));
        recorder.finish();
        let files = files_of(folder).unwrap();
        files.iter().flat_map(|path| Rows::open(path).unwrap()).map(|row| row.unwrap()).collect()
    }

    #[test]
    fn rows_come_back_as_they_went_in_and_a_second_recorder_adds_to_the_first() {
        let (folder, rows) = (tempfile::tempdir().unwrap(), rows(300));
        assert!(record_and_read(folder.path(), &rows, 30, u64::MAX).chunks(300).eq([&rows; 30]));
        assert_eq!(record_and_read(folder.path(), &rows, 1, u64::MAX).len(), 31 * 300);
    }

    #[test]
    fn a_full_folder_takes_no_more_than_one_last_row_group() {
        let (folder, rows) = (tempfile::tempdir().unwrap(), rows(256));
        for _ in 0..2 {
            assert_eq!(record_and_read(folder.path(), &rows, 400, 1000).len(), ROWS_PER_GROUP);
        }
    }
}
