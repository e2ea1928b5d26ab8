//! Writing so that a kill or a power cut leaves the old contents or the new.

use std::fs::{File, Permissions};
use std::io::{Read, Seek, SeekFrom, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::store::error::at;
use crate::store::{FORMAT, StoreError};

/// Starts the name of whatever is half written or half removed. Such things can always be deleted.
pub(crate) const SCRAP: &str = ".scrap-";

/// The SHA-256 of bytes, in hexadecimal.
pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The same of a regular file, if it can be read. A pipe is left unread.
///
/// A month of games would take minutes, so past the first 256 MiB only the last MiB and the length count.
pub fn sha256_of_file(path: &Path) -> Option<String> {
    hash_of_ends(path, 1 << 28, 1 << 20)
}

fn hash_of_ends(path: &Path, head: u64, tail: u64) -> Option<String> {
    let open = || File::open(Some(path).filter(|path| path.is_file())?).ok();
    let (start, mut end) = (open()?, open()?);
    let length = end.metadata().ok()?.len();
    end.seek(SeekFrom::Start(length.saturating_sub(tail).max(head))).ok()?;
    let length = if length > head { length.to_string() } else { String::new() };
    let mut file = start.take(head).chain(end).chain(length.as_bytes());
    let (mut hash, mut buffer) = (Sha256::new(), vec![0; 1 << 16]);
    while let count @ 1.. = file.read(&mut buffer).ok()? {
        hash.update(&buffer[..count]);
    }
    Some(hex::encode(hash.finalize()))
}

/// An absolute path with its links resolved, as far as it exists.
pub fn resolve(path: &Path) -> std::io::Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for part in std::path::absolute(path)?.components() {
        match part {
            std::path::Component::ParentDir => _ = resolved.pop(),
            part => resolved.push(part),
        }
        resolved = resolved.canonicalize().unwrap_or(resolved);
    }
    Ok(resolved)
}

/// Writes a file beside `path`, syncs it, and renames it over `path`.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<(), StoreError> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let folder = folder.unwrap_or(Path::new("."));
    let write = || {
        let mut builder = tempfile::Builder::new();
        let mut file =
            builder.prefix(SCRAP).permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        file.as_file_mut().write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        sync_folder(folder)
    };
    write().map_err(at(path))
}

pub(crate) fn sync_folder(folder: &Path) -> std::io::Result<()> {
    File::open(folder)?.sync_all()
}

/// Reads a file that holds one JSON object.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, StoreError> {
    parse(path, &std::fs::read(path).map_err(at(path))?)
}

/// Parses a stored JSON object. One of a later format is refused as such, not taken for damage.
pub(crate) fn parse<T: DeserializeOwned>(path: &Path, bytes: &[u8]) -> Result<T, StoreError> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }

    let damaged = |error: serde_json::Error| StoreError::Damaged {
        path: path.into(),
        cause: error.to_string(),
    };
    match serde_json::from_slice::<Versioned>(bytes).map_err(damaged)?.format {
        format if format > FORMAT => Err(StoreError::Other(format!(
            "{} has format {format}, and this release reads format {FORMAT}; upgrade outply",
            path.display()
        ))),
        _ => serde_json::from_slice(bytes).map_err(damaged),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_file_has_its_usual_hash_and_a_long_one_changes_with_its_end_or_length() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let hash = |text: &str| {
            std::fs::write(&file, text).unwrap();
            hash_of_ends(file.path(), 4, 2).unwrap()
        };
        assert!(hash("abc").starts_with("ba7816bf8f01cfea414140de5dae2223"));
        let long = ["headxxab", "headxxac", "headxxxab"].map(hash);
        assert!(long[0] != long[1] && long[0] != long[2]);
    }
}
