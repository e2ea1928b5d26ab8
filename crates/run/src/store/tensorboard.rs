//! The run's metrics and Elo again, as a TensorBoard event file.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use prost::Message;

use crate::store::error::at;
use crate::store::layout::TENSORBOARD;
use crate::store::{Evaluation, Purpose, Row, StoreError};

const PREFIX: &str = "events.out.tfevents.";
const SUFFIX: &str = ".outply";

/// The fields of TensorFlow's `Event` that scalars need.
#[derive(Message)]
struct Event {
    #[prost(double, tag = "1")]
    wall_time: f64,
    #[prost(int64, tag = "2")]
    step: i64,
    #[prost(string, optional, tag = "3")]
    file_version: Option<String>,
    #[prost(message, optional, tag = "5")]
    summary: Option<Summary>,
}

#[derive(Message)]
struct Summary {
    #[prost(message, repeated, tag = "1")]
    values: Vec<Scalar>,
}

#[derive(Message)]
struct Scalar {
    #[prost(string, tag = "1")]
    tag: String,
    #[prost(float, optional, tag = "2")]
    value: Option<f32>,
}

#[derive(Debug)]
pub(crate) struct Events {
    path: PathBuf,
    file: BufWriter<File>,
    /// The time to which a row's `seconds` are added.
    origin: f64,
    seconds: f64,
}

impl Events {
    /// Starts an empty file in place of any earlier one, which may hold steps that a kill undid.
    pub fn replace(root: &Path) -> Result<Self, StoreError> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let folder = root.join(TENSORBOARD);
        let path = folder.join(format!("{PREFIX}{}{SUFFIX}", now.as_secs()));
        let create = || {
            fs::create_dir_all(&folder)?;
            for item in fs::read_dir(&folder)? {
                let item = item?;
                if item
                    .file_name()
                    .to_str()
                    .is_some_and(|name| name.starts_with(PREFIX) && name.ends_with(SUFFIX))
                {
                    fs::remove_file(item.path())?;
                }
            }
            File::create(&path)
        };
        let file = BufWriter::new(create().map_err(at(&path))?);
        let mut events = Self { path, file, origin: now.as_secs_f64(), seconds: 0.0 };
        events.write(&Event {
            wall_time: events.origin,
            step: 0,
            file_version: Some("brain.Event:2".into()),
            summary: None,
        })?;
        Ok(events)
    }

    pub fn add_row(&mut self, row: &Row) -> Result<(), StoreError> {
        self.seconds = row.seconds;
        self.add(row.step, row.values.iter().map(|(name, value)| (name.as_str(), *value)))
    }

    pub fn add_evaluation(&mut self, evaluation: &Evaluation) -> Result<(), StoreError> {
        let Some(played) =
            evaluation.summary().filter(|_| evaluation.purpose == Purpose::Reference)
        else {
            return Ok(());
        };
        self.add(
            evaluation.step,
            [("elo", played.elo), ("elo_low", played.elo_low), ("elo_high", played.elo_high)],
        )
    }

    pub fn flush(&mut self) -> Result<(), StoreError> {
        self.file.flush().map_err(at(&self.path))
    }

    fn add<'a>(
        &mut self,
        step: u64,
        values: impl IntoIterator<Item = (&'a str, f64)>,
    ) -> Result<(), StoreError> {
        let values = values
            .into_iter()
            .map(|(tag, value)| Scalar { tag: tag.into(), value: Some(value as f32) })
            .collect();
        self.write(&Event {
            wall_time: self.origin + self.seconds,
            step: step as i64,
            file_version: None,
            summary: Some(Summary { values }),
        })
    }

    /// A TFRecord: the length and the data, each followed by its masked checksum.
    fn write(&mut self, event: &Event) -> Result<(), StoreError> {
        let masked = |bytes: &[u8]| {
            crc32c::crc32c(bytes).rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes()
        };
        let data = event.encode_to_vec();
        let length = (data.len() as u64).to_le_bytes();
        self.file
            .write_all(&[&length[..], &masked(&length), &data, &masked(&data)].concat())
            .map_err(at(&self.path))
    }
}
