//! Files that grow by one JSON object a line.

use std::fs::{File, OpenOptions};
use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::store::StoreError;
use crate::store::disk::parse;
use crate::store::error::at;

/// Visits each record until `visit` returns false, and returns the length of the file up to there.
///
/// A last line with no end is one that a kill cut short, or that is being written: it does not count. A
/// damaged line is named and passed over.
pub(crate) fn scan<T: DeserializeOwned>(
    path: &Path,
    mut visit: impl FnMut(T) -> Result<bool, StoreError>,
) -> Result<u64, StoreError> {
    let mut reader = match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(0),
        file => BufReader::new(file.map_err(at(path))?),
    };
    let (mut line, mut length) = (Vec::new(), 0);
    for number in 1.. {
        line.clear();
        reader.read_until(b'\n', &mut line).map_err(at(path))?;
        if !line.ends_with(b"\n") {
            break;
        }
        match parse(path, &line).and_then(&mut visit) {
            Ok(true) => {}
            Ok(false) => break,
            Err(_) if line.trim_ascii().is_empty() => {}
            Err(StoreError::Damaged { cause, .. }) => {
                tracing::warn!("{}:{number} is damaged, and left out: {cause}", path.display());
            }
            Err(error) => return Err(error),
        }
        length += line.len() as u64;
    }
    Ok(length)
}

pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>, StoreError> {
    let mut all = Vec::new();
    scan(path, |record| {
        all.push(record);
        Ok(true)
    })?;
    Ok(all)
}

/// Cuts the file at the first record that `keep` refuses, or at a line cut short. Creates it if need be.
pub(crate) fn trim<T: DeserializeOwned>(
    path: &Path,
    keep: impl FnMut(T) -> Result<bool, StoreError>,
) -> Result<(), StoreError> {
    let length = scan(path, keep)?;
    open(path)?.set_len(length).map_err(at(path))
}

/// Adds a record, and returns the file so that the caller can sync it.
pub(crate) fn append(path: &Path, record: &impl Serialize) -> Result<File, StoreError> {
    let mut line = serde_json::to_vec(record).expect("a record is plain data");
    line.push(b'\n');
    let mut file = open(path)?;
    file.write_all(&line).map_err(at(path))?;
    Ok(file)
}

fn open(path: &Path) -> Result<File, StoreError> {
    OpenOptions::new().append(true).create(true).open(path).map_err(at(path))
}
