//! Playing moves out to the end of their games, for rewards that need no engine.

use outply_chess::shakmaty::{Color, Move};
use outply_chess::{Centipawns, Game};
use outply_uci::Search;

/// A game that began with one of a group's moves.
struct Playout {
    /// Its place among all the results.
    number: usize,
    game: Game,
    /// The side that drew the move.
    mover: Color,
}

/// The result of a game after each move of each search, for the side that makes the move. A win is given as a
/// mate's score, and a game that lasts `max_plies` more is a draw.
///
/// All the games advance together, so that each ply is one batch. `choose` gives a move for each of some games,
/// and is told whether it is the opponent's turn in them.
pub fn results<E>(
    searches: &[Search],
    max_plies: usize,
    mut choose: impl FnMut(&[&Game], bool) -> Result<Vec<Move>, E>,
) -> Result<Vec<Vec<Centipawns>>, E> {
    let firsts =
        searches.iter().flat_map(|it| it.moves.iter().map(move |&first| (&it.game, first)));
    let begin = |(number, (start, first)): (usize, (&Game, Move))| {
        let mut game = start.clone();
        game.play(first);
        Playout { number, game, mover: start.turn() }
    };
    let mut open: Vec<Playout> = firsts.enumerate().map(begin).collect();
    let mut results = vec![Centipawns::DRAW; open.len()];
    for ply in 0..=max_plies {
        open.retain(|Playout { number, game, mover }| {
            let ending = game.ending();
            if let Some(winner) = ending.and_then(|ending| ending.winner()) {
                results[*number] =
                    if winner == *mover { Centipawns::MATE } else { Centipawns::MATED };
            }
            ending.is_none()
        });
        if open.is_empty() || ply == max_plies {
            break;
        }
        let moves = choose(&open.iter().map(|it| &it.game).collect::<Vec<_>>(), ply % 2 == 0)?;
        open.iter_mut().zip(moves).for_each(|(playout, played)| playout.game.play(played));
    }
    let mut results = results.into_iter();
    Ok(searches.iter().map(|each| results.by_ref().take(each.moves.len()).collect()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_move_earns_the_result_of_its_own_game_for_the_side_that_made_it() {
        // The rook mates on the back rank, and is mated there if it leaves its own.
        let white = Game::from_fen("6k1/1p3ppp/8/8/8/1r6/5PPP/R5K1 w - - 0 1").unwrap();
        let black = Game::from_fen("r5k1/5ppp/1R6/8/8/8/1P3PPP/6K1 b - - 0 1").unwrap();
        let search = |game: Game, moves: [&str; 3]| {
            let moves = moves.map(|text| game.parse_uci(text).unwrap()).into();
            Search { game, moves, depth: 1 }
        };
        let searches =
            [search(white, ["a1a8", "a1a2", "h2h3"]), search(black, ["h7h6", "a8a1", "a8a7"])];
        let mut turns = Vec::new();
        let mate_or_first = |games: &[&Game], is_opponent| {
            turns.push((games.len(), is_opponent));
            let choose = |game: &&Game| {
                let legal = game.legal_moves();
                *legal.iter().find(|&&played| game.mates(played)).unwrap_or(&legal[0])
            };
            Ok::<_, ()>(games.iter().map(choose).collect())
        };
        let (win, draw, loss) = (Centipawns::MATE, Centipawns::DRAW, Centipawns::MATED);
        assert_eq!(
            results(&searches, 1, mate_or_first).unwrap(),
            [[win, loss, draw], [draw, win, loss]]
        );
        assert_eq!(turns, [(4, true)]);

        let mut turns = Vec::new();
        let first = |games: &[&Game], is_opponent| {
            turns.push(is_opponent);
            Ok::<_, ()>(games.iter().map(|game| game.legal_moves()[0]).collect())
        };
        results(&[search(Game::new(), ["e2e4", "d2d4", "c2c4"])], 3, first).unwrap();
        assert_eq!(turns, [true, false, true]);
    }
}
