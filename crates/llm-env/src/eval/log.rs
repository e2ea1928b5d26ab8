//! An append-only file of JSON lines, each of which is durable once it has been added.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use serde::Serialize;

use crate::EnvError;

pub struct Log {
    pub path: PathBuf,
    file: File,
}

impl Log {
    /// Locks the file.
    pub fn open(path: PathBuf) -> Result<Self, EnvError> {
        let unwritable = |cause| EnvError::Write { path: path.clone(), cause };
        let file =
            File::options().read(true).append(true).create(true).open(&path).map_err(unwritable)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => {
                return Err(EnvError::Invalid(format!(
                    "another evaluation is writing {}; choose another --out",
                    path.display()
                )));
            }
            locked => locked.map_err(io::Error::from).map_err(unwritable)?,
        }
        Ok(Self { path, file })
    }

    /// Ends the last line if it is a whole record, and otherwise removes it.
    pub fn mend(&mut self) -> Result<(), EnvError> {
        let mut mend = || {
            let length = self.file.metadata()?.len();
            let (mut start, mut tail) = (length, Vec::new());
            while start > 0 && !tail.contains(&b'\n') {
                start = length.saturating_sub(2 * (length - start) + 4096);
                tail.resize((length - start) as usize, 0);
                self.file.read_exact_at(&mut tail, start)?;
            }
            let last = tail.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
            match serde_json::from_slice::<serde::de::IgnoredAny>(last) {
                Ok(_) => self.file.write_all(b"\n"),
                Err(_) => self.file.set_len(length - last.len() as u64),
            }
        };
        mend().map_err(|cause| EnvError::Write { path: self.path.clone(), cause })
    }

    pub fn add(&mut self, record: &impl Serialize) -> Result<(), EnvError> {
        let mut line = serde_json::to_vec(record).expect("a record is plain data");
        line.push(b'\n');
        let written = self.file.write_all(&line).and_then(|()| self.file.sync_data());
        written.map_err(|cause| EnvError::Write { path: self.path.clone(), cause })
    }
}
