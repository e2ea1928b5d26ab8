//! Writing an opening book that appears whole or not at all.

use std::fs::Permissions;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use flate2::write::GzEncoder;
use outply_game::Game;
use shakmaty::EnPassantMode;
use shakmaty::Outcome;
use shakmaty::fen::Epd;
use tempfile::NamedTempFile;

use crate::kind::plain_name;
use crate::{FormatError, PgnWriter};

/// Writes openings in the format that a file's name asks for. Dropped unfinished, it leaves nothing.
pub struct BookWriter {
    path: PathBuf,
    notation: Notation,
    out: BufWriter<Sink>,
    count: u64,
}

enum Notation {
    Pgn,
    Epd,
    Fen,
}

enum Sink {
    Plain(NamedTempFile),
    Gzip(GzEncoder<NamedTempFile>),
    Zstd(zstd::Encoder<'static, NamedTempFile>),
}

impl BookWriter {
    /// Begins a book. `path` ends in `.pgn`, `.epd` or `.fen`, and then perhaps `.gz` or `.zst`.
    pub fn create(path: &Path) -> Result<Self, FormatError> {
        let unsupported = |reason: &str| {
            Err(FormatError::Unsupported { path: path.into(), reason: reason.into() })
        };
        let notation = match plain_name(path).rsplit_once('.') {
            Some((_, "pgn")) => Notation::Pgn,
            Some((_, "epd")) => Notation::Epd,
            Some((_, "fen")) => Notation::Fen,
            _ => {
                return unsupported(
                    "end the name in .pgn, .epd or .fen, then .gz or .zst if you like",
                );
            }
        };
        if path.metadata().is_ok_and(|existing| !existing.is_file()) {
            return unsupported("this exists and is not a regular file; choose another name");
        }
        let sink = Sink::beside(path).map_err(|cause| unwritable(path, cause))?;
        Ok(Self { path: path.into(), notation, out: BufWriter::new(sink), count: 0 })
    }

    /// Adds an opening. PGN keeps its moves; the other formats keep only its last position.
    pub fn write(&mut self, opening: &Game) -> Result<(), FormatError> {
        self.count += 1;
        let written = match self.notation {
            Notation::Pgn => {
                let tags = [("Round", &*self.count.to_string())];
                PgnWriter::new(&mut self.out).write(opening, &tags, Outcome::Unknown, None)
            }
            Notation::Epd => {
                let epd = Epd::from_position(opening.position(), EnPassantMode::Legal);
                writeln!(self.out, "{epd}")
            }
            Notation::Fen => writeln!(self.out, "{}", opening.fen()),
        };
        written.map_err(|cause| unwritable(&self.path, cause))
    }

    /// Puts the book in place, replacing any file of that name.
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
        // A temporary file is private by default; a book should get what the umask allows.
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
