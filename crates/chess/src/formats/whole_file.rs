//! Writing a file that appears whole or not at all.

use std::fs::Permissions;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use flate2::write::GzEncoder;
use tempfile::NamedTempFile;

use crate::formats::FormatError;

/// A file being written, compressed if its name ends in `.gz` or `.zst`. Dropped unfinished, it leaves
/// nothing.
pub struct WholeFile {
    path: PathBuf,
    out: BufWriter<Sink>,
}

enum Sink {
    Plain(NamedTempFile),
    Gzip(GzEncoder<NamedTempFile>),
    Zstd(zstd::Encoder<'static, NamedTempFile>),
}

impl WholeFile {
    /// Begins the file, making its folder if need be.
    pub fn create(path: &Path) -> Result<Self, FormatError> {
        if path.metadata().is_ok_and(|existing| !existing.is_file()) {
            let reason = "this exists and is not a regular file; choose another name";
            return Err(FormatError::unsupported(path, reason));
        }
        let sink = Sink::beside(path).map_err(|cause| unwritable(path, cause))?;
        Ok(Self { path: path.into(), out: BufWriter::new(sink) })
    }

    /// Adds whatever `write` writes.
    pub fn write(
        &mut self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), FormatError> {
        write(&mut self.out).map_err(|cause| unwritable(&self.path, cause))
    }

    /// Adds a line of JSON.
    pub fn write_json(&mut self, record: &impl serde::Serialize) -> Result<(), FormatError> {
        self.write(|out| {
            serde_json::to_writer(&mut *out, record)?;
            writeln!(out)
        })
    }

    /// Puts the file in place, replacing any of that name.
    pub fn finish(self) -> Result<(), FormatError> {
        let sink = self.out.into_inner().map_err(io::Error::from);
        sink.and_then(|sink| sink.persist(&self.path))
            .map_err(|cause| unwritable(&self.path, cause))
    }
}

fn unwritable(path: &Path, cause: io::Error) -> FormatError {
    FormatError::Write { path: path.into(), cause }
}

impl Sink {
    fn beside(path: &Path) -> io::Result<Self> {
        let directory = path.parent().filter(|it| !it.as_os_str().is_empty());
        let directory = directory.unwrap_or(Path::new("."));
        std::fs::create_dir_all(directory)?;
        // A temporary file is private by default; this one should get what the umask allows.
        let file = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(directory)?;
        Ok(match path.extension().map(|it| it.to_ascii_lowercase()) {
            Some(it) if it == "gz" => Self::Gzip(GzEncoder::new(file, Default::default())),
            Some(it) if it == "zst" => Self::Zstd(zstd::Encoder::new(file, 0)?),
            _ => Self::Plain(file),
        })
    }

    fn persist(self, path: &Path) -> io::Result<()> {
        let file = match self {
            Self::Plain(file) => file,
            Self::Gzip(encoder) => encoder.finish()?,
            Self::Zstd(encoder) => encoder.finish()?,
        };
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    }

    fn inner(&mut self) -> &mut dyn Write {
        match self {
            Self::Plain(file) => file,
            Self::Gzip(encoder) => encoder,
            Self::Zstd(encoder) => encoder,
        }
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner().flush()
    }
}
