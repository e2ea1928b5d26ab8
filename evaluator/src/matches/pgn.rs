//! A match's games, written as they finish.

use std::fs::{File, TryLockError};
use std::path::PathBuf;

use outply_chess::formats::PgnWriter;
use outply_chess::shakmaty::{KnownOutcome, Outcome};
use outply_run::Error;

use crate::{End, Pair, Player};

pub struct PgnFile {
    path: PathBuf,
    file: File,
    has_begun: bool,
    date: String,
}

impl PgnFile {
    /// Checks that the file can be written, and keeps other matches out of it. What it held stays until there is a game to replace it.
    pub fn open(path: PathBuf) -> Result<Self, Error> {
        let file = File::options().create(true).append(true).open(&path);
        let file = file
            .map_err(|cause| Error::Input(format!("cannot write {}: {cause}", path.display())))?;
        let is_regular = file.metadata().is_ok_and(|found| found.is_file());
        if is_regular && matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
            let path = path.display();
            return Err(Error::Input(format!(
                "another match is writing {path}; choose another --pgn"
            )));
        }
        Ok(Self {
            path,
            file,
            has_begun: false,
            date: jiff::ZonedDateTime::now().strftime("%Y.%m.%d").to_string(),
        })
    }

    /// Has `write` add games to the file.
    pub fn add(
        &mut self,
        write: impl FnOnce(PgnWriter<&File>) -> std::io::Result<()>,
    ) -> Result<(), Error> {
        let add = || {
            if !std::mem::replace(&mut self.has_begun, true) && self.file.metadata()?.is_file() {
                self.file.set_len(0)?;
            }
            write(PgnWriter::new(&self.file))
        };
        add().map_err(|cause| {
            Error::Failed(format!("cannot write {}: {cause}", self.path.display()))
        })
    }

    /// Rounds count from 1.
    pub fn add_pair(
        &mut self,
        round: u64,
        players: [&Player; 2],
        pair: &Pair,
    ) -> Result<(), Error> {
        let ([a, b], date) = (players.map(Player::name), self.date.clone());
        for played in &pair.0 {
            let (white, black) = played.a_is.fold_wb((a, b), (b, a));
            let termination = match played.end {
                End::Rules(_) => "normal",
                End::Illegal(_) => "rules infraction",
                End::Failed(_) => "abandoned",
                End::Flag => "time forfeit",
                _ => "adjudication",
            };
            let round = round.to_string();
            let tags = [
                ("Event", "outply match"),
                ("Date", &date),
                ("Round", &round),
                ("White", white),
                ("Black", black),
                ("Termination", termination),
            ];
            let result = Outcome::Known(KnownOutcome::from_winner(played.winner()));
            self.add(|mut pgn| {
                pgn.write(&played.game, &tags, result, Some(&played.end.to_string()))
            })?;
        }
        Ok(())
    }
}
