//! Real games, split by game.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use outply_chess::formats::{Dropped, GameRecord, Kind, MainLine, Reader, Record, report_skipped};
use outply_run::Error;
use outply_run::config::Data;
use rand::SeedableRng;
use rand::seq::SliceRandom;

use super::shuffle::{Pass, Shuffle};
use super::{Dataset, HeldOutHashes, Stream};
use crate::Config;
use crate::objective::imitation::PlayedMove;
use crate::shared::sync::locked;

/// One game in twenty is never trained on, and some of those among the first games are measured.
const SCANNED: usize = 5000;
const HOLD_ONE_IN: u64 = 20;
const MOST_HELD: usize = 200;
/// Games shuffled together: about 20 MB.
const WINDOW: usize = 16_384;
/// Files that are read in turn, a game from each.
const OPEN_FILES: usize = 16;

/// The games of some files that pass the rating filters.
struct GameReader {
    data: Data,
    unopened: std::vec::IntoIter<PathBuf>,
    open: VecDeque<(PathBuf, Reader)>,
    dropped: Arc<Mutex<Dropped>>,
    /// Whether this is the pass that tells the user of bad games.
    reports: bool,
}

impl GameReader {
    /// Bad games are reported and counted in `dropped`. Later passes over the same files give `None`,
    /// so that each is reported once.
    fn new(data: &Data, dropped: Option<Arc<Mutex<Dropped>>>) -> Self {
        Self {
            data: data.clone(),
            unopened: data.games.clone().into_iter(),
            open: VecDeque::new(),
            reports: dropped.is_some(),
            dropped: dropped.unwrap_or_default(),
        }
    }

    fn fault(&self, game: &GameRecord) -> Option<&'static str> {
        let Data { min_rating, max_rating, .. } = self.data;
        let wanted = min_rating.unwrap_or(0)..=max_rating.unwrap_or(u32::MAX);
        match [game.rating("WhiteElo"), game.rating("BlackElo")] {
            _ if game.main_line.plies() == 0 => Some("no moves"),
            _ if min_rating.or(max_rating).is_none() => None,
            [Some(white), Some(black)] if wanted.contains(&white) && wanted.contains(&black) => {
                None
            }
            [Some(_), Some(_)] => Some("rating out of range"),
            _ => Some("unrated"),
        }
    }

    fn read(&mut self) -> Result<Option<MainLine>, Error> {
        loop {
            for path in self.unopened.by_ref().take(OPEN_FILES - self.open.len()) {
                let reader = Reader::open_as(&path, Kind::Pgn)?;
                self.open.push_back((path, reader));
            }
            let Some((path, mut reader)) = self.open.pop_front() else { return Ok(None) };
            let before = reader.skipped();
            let record = reader.next().transpose()?;
            locked(&self.dropped).add_many("unreadable", reader.skipped() - before);
            let Some(Record::Game(game)) = record else {
                if self.reports {
                    report_skipped(&path, reader.skipped(), reader.problems());
                }
                continue;
            };
            self.open.push_back((path, reader));
            match self.fault(&game) {
                Some(reason) => locked(&self.dropped).add(reason),
                None => return Ok(Some(game.main_line)),
            }
        }
    }
}

impl Iterator for GameReader {
    type Item = Result<MainLine, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

/// Equal for two copies of a game, so that they fall on the same side of the split.
fn identity(line: &MainLine) -> u64 {
    line.keys().fold(0, |hash, key| (hash.rotate_left(7) ^ key).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

/// What is kept from training.
struct Split {
    games: HeldOutHashes,
    /// The positions of those that are measured, but for those that other games share, which are mostly openings.
    positions: HashSet<u64>,
}

impl Split {
    fn new(scanned: &[MainLine]) -> Self {
        let games = HeldOutHashes::new(scanned.iter().map(identity), HOLD_ONE_IN, MOST_HELD);
        let (held, others): (Vec<_>, Vec<_>) =
            scanned.iter().partition(|line| games.measured.contains(&identity(line)));
        let mut positions: HashSet<u64> = held.into_iter().flat_map(MainLine::keys).collect();
        others.into_iter().flat_map(MainLine::keys).for_each(|key| _ = positions.remove(&key));
        Self { games, positions }
    }

    /// The plies of a game that may be trained on.
    fn plies(&self, line: &MainLine) -> Vec<u32> {
        if self.games.contains(identity(line)) {
            return Vec::new();
        }
        let plies = (0..).zip(line.keys()).filter(|(_, key)| !self.positions.contains(key));
        plies.map(|(ply, _)| ply).filter(|&ply| !line.is_null(ply as usize)).collect()
    }

    fn held_out(
        &self,
        scanned: &[MainLine],
        legal_mask: bool,
    ) -> Vec<(&'static str, Vec<PlayedMove>)> {
        let distinct: HashMap<u64, _> = scanned.iter().map(|line| (identity(line), line)).collect();
        let mut games: Vec<_> = self.games.measured.iter().collect();
        games.sort_unstable();
        let lines = games.into_iter().map(|game| distinct[game]);
        let mut turns: Vec<_> =
            lines.flat_map(|line| (0..line.plies()).filter_map(|ply| line.turn(ply))).collect();
        turns.shuffle(&mut rand_chacha::ChaCha8Rng::seed_from_u64(0));
        let slice = |name, unseen| {
            let own =
                turns.iter().filter(|(game, _)| self.positions.contains(&game.key()) == unseen);
            (name, own.map(|(game, played)| PlayedMove::new(game, *played, legal_mask)).collect())
        };
        vec![slice("never trained on", true), slice("also in other games", false)]
    }
}

pub fn dataset(config: &Config) -> Result<Dataset<PlayedMove>, Error> {
    let (data, seed) = (config.data.clone(), config.seed);
    data.games.iter().try_for_each(|path| Reader::open_as(path, Kind::Pgn).map(drop))?;
    let mut first = GameReader::new(&data, None);
    let scanned = first.by_ref().take(SCANNED).collect::<Result<Vec<_>, _>>()?;
    if scanned.is_empty() {
        return Err(Error::Input(format!(
            "no game is left to train on; dropped: {}. Widen the ratings, or see `outply data inspect`",
            locked(&first.dropped)
        )));
    }
    let split = Arc::new(Split::new(&scanned));
    let (held_out, dropped) =
        (split.held_out(&scanned, config.play.legal_mask), Arc::<Mutex<Dropped>>::default());
    let mut first_pass = Some(dropped.clone());
    let next_pass = move || {
        let (games, split) = (GameReader::new(&data, first_pass.take()), split.clone());
        let with_plies = move |line: MainLine| {
            let plies = split.plies(&line);
            (line, plies)
        };
        Ok(Box::new(games.map(move |read| read.map(&with_plies))) as Pass<MainLine>)
    };
    let legal_mask = config.play.legal_mask;
    let example = move |line: &MainLine, ply| {
        let (game, played) = line.turn(ply as usize).expect("null moves are left out");
        PlayedMove::new(&game, played, legal_mask)
    };
    let open = move |skip| {
        let mut shuffle = Shuffle::new(next_pass, WINDOW, seed, skip);
        Box::new(move || shuffle.next(example)) as Stream<PlayedMove>
    };
    Ok(Dataset { held_out, open: Box::new(open), dropped })
}

#[cfg(test)]
mod tests {
    use outply_chess::Openings;

    use super::*;

    #[test]
    fn a_held_out_game_and_its_own_positions_are_kept_from_training_even_in_another_game() {
        let games: Vec<_> = Openings::new(1).take(100).collect();
        let lines: Vec<MainLine> = games.iter().chain(&games).map(Into::into).collect();
        let split = Split::new(&lines);
        let held: Vec<_> =
            games.iter().filter(|game| split.plies(&(*game).into()).is_empty()).collect();
        assert!((1..12).contains(&held.len()), "{}", held.len());
        for game in held {
            let mut longer = game.clone();
            longer.play(longer.legal_moves()[0]);
            let (plies, last) = (split.plies(&(&longer).into()), game.moves().len() as u32);
            assert!(plies.contains(&0) && plies.contains(&last) && !plies.contains(&(last - 1)));
        }
    }
}
