//! The openings and puzzles that checkpoints are judged on.

use std::collections::HashSet;
use std::path::Path;

use outply_formats::{Book, Puzzle, PuzzleReader, report_skipped};
use outply_game::{Game, Openings, uci};
use outply_proto::wire;

use crate::{Config, LearnerError};

/// Sets the evaluation's generated openings apart from the training's.
const SEED_OFFSET: u64 = 0x6576_616c;

pub struct EvaluationSet {
    /// For the matches that choose `best`.
    pub selection: Vec<wire::Position>,
    /// For the match that measures the gain of `best`. If they also helped to choose it, the gain would
    /// be biased upwards.
    pub final_match: Vec<wire::Position>,
    pub puzzles: Vec<wire::Puzzle>,
}

impl EvaluationSet {
    /// Also returns the positions that training must not start from.
    pub fn load(config: &Config) -> Result<(Self, HashSet<u64>), LearnerError> {
        let settings = &config.evaluation;
        let for_selection = settings.games.max(settings.promotion_games) / 2;
        let wanted = for_selection + settings.final_games / 2;
        let seed = config.seed.wrapping_add(SEED_OFFSET);
        let openings = match &settings.book {
            Some(path) => from_book(path, wanted, seed)?,
            None => Openings::new(seed).take(wanted).collect(),
        };
        let (selection, last) = openings.split_at((openings.len() * for_selection / wanted).max(1));
        let positions = |games: &[Game]| games.iter().map(Into::into).collect();
        let puzzles = settings.puzzles.as_ref().map(|path| puzzles(path, settings.puzzle_count));
        let puzzles = puzzles.transpose()?.unwrap_or_default();
        let set = Self { selection: positions(selection), final_match: positions(last), puzzles };
        Ok((set, openings.iter().map(Game::key).collect()))
    }
}

fn from_book(path: &Path, wanted: usize, seed: u64) -> Result<Vec<Game>, LearnerError> {
    let book = Book::sample(path, wanted, seed)?;
    report_skipped(path, book.skipped, &book.problems);
    let (path, found) = (path.display(), book.openings.len());
    if found < 2 {
        return Err(LearnerError::Config(format!(
            "{path} has one opening, and choosing the best checkpoint and measuring it need different \
             ones; `outply book generate` makes a larger book"
        )));
    }
    if found < wanted {
        tracing::warn!(
            "{path} has {found} distinct openings and the evaluation wants {wanted}; its matches will \
             be shorter, since a replayed opening is no evidence"
        );
    }
    Ok(book.openings)
}

fn puzzles(path: &Path, count: usize) -> Result<Vec<wire::Puzzle>, LearnerError> {
    let message = |puzzle: Puzzle| wire::Puzzle {
        id: puzzle.id,
        position: Some((&puzzle.game).into()),
        solution: puzzle.solution.into_iter().map(uci).collect(),
        rating: puzzle.rating,
        themes: puzzle.themes,
    };
    let mut reader = PuzzleReader::open(path)?;
    let puzzles: Vec<_> =
        reader.by_ref().take(count).map(|read| read.map(message)).collect::<Result<_, _>>()?;
    report_skipped(path, reader.skipped(), reader.problems());
    if puzzles.is_empty() {
        let path = path.display();
        return Err(LearnerError::Config(format!(
            "{path} has no usable puzzle; `outply data inspect` says why"
        )));
    }
    Ok(puzzles)
}

#[cfg(test)]
mod tests {
    use outply_formats::BookWriter;

    use super::*;
    use crate::start_positions::StartPositions;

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
            keys(&StartPositions::new(&config.play, 0, held_out).unwrap().take(2000).unwrap())
        };
        let evaluated = &selection | &final_match;
        assert!(starts(held_out).is_disjoint(&evaluated));
        assert!(!starts(HashSet::new()).is_disjoint(&evaluated), "the file does hold them");
    }
}
