//! Reading parts of `metrics.jsonl`, without reading the whole file.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Seek, SeekFrom};
use std::ops::{ControlFlow, Range};

use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};

use crate::store::disk::parse;
use crate::store::error::at;
use crate::store::layout::METRICS;
use crate::store::{FORMAT, Row, Run, StoreError};

/// More than a row takes.
const ROW_BYTES: u64 = 1024;

/// The numbers of a [`Row`], borrowed from its line. They are several times quicker to read.
#[derive(Default)]
pub struct Numbers<'a> {
    /// The step.
    pub step: u64,
    /// The run's seconds by then.
    pub seconds: f64,
    /// Each metric's name and value.
    pub values: Vec<(&'a str, f64)>,
}

impl<'de> Deserialize<'de> for Numbers<'de> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_map(Self { values: Vec::with_capacity(32), ..Self::default() })
    }
}

impl<'de> Visitor<'de> for Numbers<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a row of metrics")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        let mut format = u32::MAX;
        while let Some(name) = entries.next_key()? {
            match name {
                "format" => format = entries.next_value()?,
                "step" => self.step = entries.next_value()?,
                "seconds" => self.seconds = entries.next_value()?,
                "phase" => _ = entries.next_value::<IgnoredAny>()?,
                _ => self.values.push((name, entries.next_value()?)),
            }
        }
        if format <= FORMAT { Ok(self) } else { Err(serde::de::Error::custom("an unknown format")) }
    }
}

impl Run {
    /// Cuts the history into `stretches` of equal length, and gives the first `each` rows of each. A short
    /// history comes back whole, with some stretches empty.
    pub fn sample_metrics(&self, stretches: u64, each: usize) -> Result<Vec<Vec<Row>>, StoreError> {
        self.with_metrics(|file, length| {
            let stretch = |at| length * at / stretches..length * (at + 1) / stretches;
            (0..stretches).map(|at| self.rows(file, stretch(at), each)).collect()
        })
    }

    /// The last `count` rows.
    pub fn recent_metrics(&self, count: usize) -> Result<Vec<Row>, StoreError> {
        self.with_metrics(|file, length| {
            let mut rows = self.rows(
                file,
                length.saturating_sub(ROW_BYTES * count as u64)..length,
                usize::MAX,
            )?;
            Ok(rows.split_off(rows.len().saturating_sub(count)))
        })
    }

    /// Visits the rows from byte `offset` on, each with the bytes that it takes, until `visit` breaks. A
    /// line that is damaged, or still being written, is passed over.
    pub fn scan_metrics(
        &self,
        offset: u64,
        mut visit: impl FnMut(Range<u64>, &Numbers) -> ControlFlow<()>,
    ) -> Result<(), StoreError> {
        self.with_metrics(|file, _| {
            let (mut place, mut line) = (file.seek(SeekFrom::Start(offset))?, Vec::new());
            while file.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
                let bytes = place..place + line.len() as u64;
                place = bytes.end;
                let row =
                    str::from_utf8(&line).ok().and_then(|line| serde_json::from_str(line).ok());
                if row.is_some_and(|row| visit(bytes, &row).is_break()) {
                    break;
                }
                line.clear();
            }
            Ok(())
        })
    }

    fn with_metrics<T: Default>(
        &self,
        read: impl FnOnce(&mut BufReader<File>, u64) -> std::io::Result<T>,
    ) -> Result<T, StoreError> {
        let path = self.root.join(METRICS);
        match File::open(&path).and_then(|file| Ok((file.metadata()?.len(), file))) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(T::default()),
            opened => opened
                .and_then(|(length, file)| read(&mut BufReader::new(file), length))
                .map_err(at(&path)),
        }
    }

    /// Up to `most` of the readable rows that begin within `bytes`.
    fn rows(
        &self,
        file: &mut BufReader<File>,
        bytes: Range<u64>,
        most: usize,
    ) -> std::io::Result<Vec<Row>> {
        let mut place = file.seek(SeekFrom::Start(bytes.start.saturating_sub(1)))?;
        if bytes.start > 0 {
            place += file.skip_until(b'\n')? as u64;
        }
        let (mut rows, mut line) = (Vec::new(), Vec::new());
        while place < bytes.end && rows.len() < most && file.read_until(b'\n', &mut line)? > 0 {
            place += line.len() as u64;
            rows.extend(parse(&self.root, &line).ok());
            line.clear();
        }
        Ok(rows)
    }
}
