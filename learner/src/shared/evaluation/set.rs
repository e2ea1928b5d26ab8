//! The openings and puzzles that checkpoints are judged on.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use outply_chess::formats::{Book, Puzzle, PuzzleReader, report_skipped};
use outply_chess::{Game, Openings, Stream, uci};
use outply_proto::wire;
use outply_run::Error;

use crate::Config;
use crate::shared::start_positions::HeldOutPositions;

/// The share of a book that is for selection, as a fraction. It suits the default matches, and is fixed so
/// that no setting can move an opening into the final match.
const SELECTION_SHARE: (usize, usize) = (2, 7);

pub struct EvaluationSet {
    /// For the matches that choose `best`.
    pub selection: Vec<wire::Position>,
    /// For the match that measures the gain of `best`. If they also helped to choose it, the gain would
    /// be biased upwards.
    pub final_match: Vec<wire::Position>,
    pub puzzles: Vec<wire::Puzzle>,
    /// The hashes of their positions.
    puzzle_keys: HashSet<u64>,
}

impl EvaluationSet {
    /// Also returns the positions that training must not start from.
    pub fn load(config: &Config) -> Result<(Self, HeldOutPositions), Error> {
        let settings = &config.evaluation;
        let wanted = [settings.games.max(settings.promotion_games) / 2, settings.final_games / 2];
        let generated =
            |stream, count| Openings::new(config.seed).within(stream).take(count).collect();
        let [selection, last]: [Vec<Game>; 2] = match &settings.book {
            Some(path) => from_book(path, wanted, config.seed)?,
            None => [generated(Stream::Selection, wanted[0]), generated(Stream::Final, wanted[1])],
        };
        let puzzles = settings.puzzles.as_ref().map(|path| puzzles(path, settings.puzzle_count));
        let puzzles = puzzles.transpose()?.unwrap_or_default();
        let held_out = HeldOutPositions {
            openings: selection.iter().chain(&last).map(Game::key).collect(),
            puzzles: puzzles.iter().flat_map(Puzzle::keys).collect(),
        };
        let position = |game: &Game| wire::Position::new(game, config.reads_whole_games());
        let positions = |games: &[Game]| games.iter().map(position).collect();
        let puzzles = puzzles.into_iter().map(message).collect();
        let (selection, final_match) = (positions(&selection), positions(&last));
        Ok((
            Self { selection, final_match, puzzles, puzzle_keys: held_out.puzzles.clone() },
            held_out,
        ))
    }

    /// For puzzles that are chosen when a run resumes, and so were not held out from its start.
    pub fn check_puzzles_are_unseen(&self, config: &Config) -> Result<(), Error> {
        if self.puzzles.is_empty() || self.puzzle_keys.is_disjoint(&config.training_starts()?) {
            return Ok(());
        }
        Err(Error::Input(
            "this run's training games have started from some of evaluation.puzzles; use `outply eval \
             puzzles`, which leaves those out"
                .into(),
        ))
    }
}

/// The openings for selection and for the final match. The book alone decides which side an opening is on.
fn from_book(path: &Path, wanted: [usize; 2], seed: u64) -> Result<[Vec<Game>; 2], Error> {
    let mut keys = BTreeSet::new();
    let read = Book::sample_among(path, 0, seed, |opening| keys.insert(opening.key()))?;
    report_skipped(path, read.skipped, &read.problems);
    let (name, found) = (path.display(), keys.len());
    let for_selection = (found * SELECTION_SHARE.0 / SELECTION_SHARE.1).max(1);
    let Some(&boundary) = keys.iter().nth(for_selection) else {
        return Err(Error::Input(format!(
            "{name} has one opening, and choosing the best checkpoint and measuring it need different \
             ones; `outply book generate` makes a larger book"
        )));
    };
    if for_selection < wanted[0] || found - for_selection < wanted[1] {
        tracing::warn!(
            "{name} has {found} distinct openings, {for_selection} of them for selection and the rest for \
             the final match, which want {} and {}; matches will be shorter, since a replayed opening \
             is no evidence",
            wanted[0],
            wanted[1]
        );
    }
    let selection = Book::sample_among(path, wanted[0], seed, |each| each.key() < boundary)?;
    let last = Book::sample_among(path, wanted[1], seed, |each| each.key() >= boundary)?;
    Ok([selection.openings, last.openings])
}

fn message(puzzle: Puzzle) -> wire::Puzzle {
    wire::Puzzle {
        id: puzzle.id,
        position: Some((&puzzle.game).into()),
        solution: puzzle.solution.into_iter().map(uci).collect(),
        rating: puzzle.rating,
        themes: puzzle.themes,
    }
}

fn puzzles(path: &Path, count: usize) -> Result<Vec<Puzzle>, Error> {
    let mut reader = PuzzleReader::open(path)?;
    let puzzles: Vec<_> = reader.by_ref().take(count).collect::<Result<_, _>>()?;
    report_skipped(path, reader.skipped(), reader.problems());
    if puzzles.is_empty() {
        let path = path.display();
        return Err(Error::Input(format!(
            "{path} has no usable puzzle; `outply data inspect` says why"
        )));
    }
    Ok(puzzles)
}

#[cfg(test)]
mod tests {
    use outply_chess::formats::BookWriter;

    use super::*;
    use crate::shared::start_positions::StartPositions;

    #[test]
    fn no_training_game_starts_from_an_evaluation_opening_even_if_both_come_from_one_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("book.pgn");
        let mut book = BookWriter::create(&path).unwrap();
        Openings::new(1).take(40).for_each(|opening| book.write(&opening).unwrap());
        book.finish().unwrap();
        let mut config = Config::default();
        (config.play.positions, config.evaluation.book) = (Some(path.clone()), Some(path));
        let evaluation = &mut config.evaluation;
        (evaluation.games, evaluation.promotion_games, evaluation.final_games) = (20, 20, 40);

        let keys = |positions: &[wire::Position]| -> HashSet<u64> {
            positions.iter().map(|position| position.game().unwrap().key()).collect()
        };
        let (set, held_out) = EvaluationSet::load(&config).unwrap();
        let [selection, final_match] = [&set.selection, &set.final_match].map(|each| keys(each));
        assert_eq!((selection.len(), final_match.len()), (10, 20));
        assert!(selection.is_disjoint(&final_match));
        let starts = |held_out| {
            keys(&StartPositions::new(&config, 0, held_out).unwrap().take(2000).unwrap())
        };
        let evaluated = &selection | &final_match;
        assert!(starts(held_out).is_disjoint(&evaluated));
        assert!(
            !starts(HeldOutPositions::default()).is_disjoint(&evaluated),
            "the file does hold them"
        );

        // Neither shorter matches nor another seed bring an opening of the selection into the final match.
        (config.evaluation.games, config.evaluation.promotion_games, config.seed) = (2, 2, 5);
        config.evaluation.final_games = 80;
        assert!(keys(&EvaluationSet::load(&config).unwrap().0.final_match).is_disjoint(&selection));
    }

    #[test]
    fn generated_openings_for_selection_never_reach_the_final_match() {
        let mut config = Config::default();
        let (before, _) = EvaluationSet::load(&config).unwrap();
        config.evaluation.promotion_games = 2;
        let (after, _) = EvaluationSet::load(&config).unwrap();
        assert_eq!(after.final_match, before.final_match);
        assert!(after.final_match.iter().all(|opening| !before.selection.contains(opening)));
    }
}
