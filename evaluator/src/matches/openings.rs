//! The openings of a match.

use std::path::Path;

use outply_chess::formats::{Book, report_skipped};
use outply_chess::{Game, Openings, Stream};
use outply_run::Error;

use crate::Player;

/// One opening for each pair of so many `matches` of `games` each, from a `book` or else generated.
pub fn choose<'a>(
    book: Option<&Path>,
    (matches, games): (usize, usize),
    seed: u64,
    players: impl IntoIterator<Item = &'a Player>,
) -> Result<Vec<Game>, Error> {
    let (games, pairs) = (matches * games, matches * games / 2);
    let Some(path) = book else {
        return Ok(Openings::new(seed).within(Stream::Evaluation).take(pairs).collect());
    };
    let book = Book::sample(path, pairs, seed)?;
    report_skipped(path, book.skipped, &book.problems);
    let found = book.openings.len();
    if found < pairs {
        let shortage = format!(
            "{} games need {pairs} distinct openings and {} has {found}",
            games,
            path.display()
        );
        if players.into_iter().all(Player::is_deterministic) {
            return Err(Error::Input(format!(
                "{shortage}. These players would repeat their games, and a copy is no evidence; give \
                 --games {}, or a larger book (`outply book generate` makes one)",
                2 * (found / matches)
            )));
        }
        tracing::warn!("{shortage}, so openings repeat and the result holds for those alone");
    }
    Ok(book.openings.into_iter().cycle().take(pairs).collect())
}
