//! A match's games, written as they finish.

use std::fs::File;
use std::path::PathBuf;

use outply_evaluator::{End, Pair, Player};
use outply_formats::PgnWriter;
use outply_game::shakmaty::{KnownOutcome, Outcome};

use crate::MatchError;

pub struct PgnFile<'a> {
    path: PathBuf,
    file: File,
    players: [&'a Player; 2],
    date: String,
}

impl<'a> PgnFile<'a> {
    /// Checks that the file can be written. What it held stays until there is a game to replace it.
    pub fn open(path: PathBuf, players: [&'a Player; 2]) -> Result<Self, MatchError> {
        let file = File::options().create(true).append(true).open(&path);
        let file = file.map_err(|cause| {
            MatchError::Input(format!("cannot write {}: {cause}", path.display()))
        })?;
        Ok(Self {
            path,
            file,
            players,
            date: jiff::ZonedDateTime::now().strftime("%Y.%m.%d").to_string(),
        })
    }

    /// Rounds count from 1.
    pub fn write(&mut self, round: u64, pair: &Pair) -> Result<(), MatchError> {
        self.try_write(round, pair).map_err(|cause| MatchError::Pgn(self.path.clone(), cause))
    }

    fn try_write(&self, round: u64, pair: &Pair) -> std::io::Result<()> {
        if round == 1 && self.file.metadata()?.is_file() {
            self.file.set_len(0)?;
        }
        let [a, b] = self.players.map(Player::name);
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
                ("Date", &self.date),
                ("Round", &round),
                ("White", white),
                ("Black", black),
                ("Termination", termination),
            ];
            let result = Outcome::Known(KnownOutcome::from_winner(played.winner()));
            PgnWriter::new(&self.file).write(
                &played.game,
                &tags,
                result,
                Some(&played.end.to_string()),
            )?;
        }
        Ok(())
    }
}
