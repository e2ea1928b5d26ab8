//! Rewards for many replies in many positions, for trainers that sample groups of single moves.

use outply_chess::shakmaty::Move;
use outply_chess::{Centipawns, Game, uci};
use outply_uci::{Pool, Search};
use serde::{Deserialize, Serialize};

use crate::accuracy::expected_score;
use crate::{EnvError, Task, read_reply};

const MAX_ITEMS: usize = 10_000;
const MAX_REPLIES: usize = 1024;
/// A legal move earns from 0 to 1.
const ILLEGAL_REWARD: f64 = -1.0;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Item {
    fen: String,
    /// A model that gave no text has null.
    replies: Vec<Option<String>>,
}

#[derive(Serialize)]
pub struct Graded {
    rewards: Vec<f64>,
    /// The move that each reply names, and its score in centipawns. Both are null for an illegal reply.
    moves: Vec<Option<String>>,
    scores: Vec<Option<i32>>,
}

impl Graded {
    /// `named` has an entry for each reply, and `scores` one for each legal reply.
    fn new(game: &Game, named: &[Option<Move>], scores: &[Centipawns]) -> Self {
        let mut scores = scores.iter().map(|cp| cp.get());
        let scores: Vec<_> =
            named.iter().map(|played| played.and_then(|_| scores.next())).collect();
        let rewards = named.iter().zip(&scores).map(|reply| match reply {
            (&Some(played), _) if game.mates(played) => 1.0,
            (_, &Some(cp)) => expected_score(cp),
            _ => ILLEGAL_REWARD,
        });
        let moves = named.iter().map(|played| played.map(uci));
        Self { rewards: rewards.collect(), moves: moves.collect(), scores }
    }
}

/// Each position takes one search, of its distinct legal moves.
pub fn grade(items: &[Item], depth: u32, engines: &Pool) -> Result<Vec<Graded>, EnvError> {
    if items.len() > MAX_ITEMS || items.iter().any(|item| item.replies.len() > MAX_REPLIES) {
        return Err(EnvError::Invalid(format!(
            "the limits are {MAX_ITEMS} items a request, and {MAX_REPLIES} replies an item"
        )));
    }
    let (mut searches, mut named) = (Vec::new(), Vec::new());
    for (at, Item { fen, replies }) in items.iter().enumerate() {
        let game = Task::new("", fen, 0)
            .game()
            .map_err(|error| EnvError::Invalid(format!("items[{at}]: {error}")))?;
        let moves: Vec<_> = replies.iter().map(|reply| read(&game, reply.as_deref()?)).collect();
        searches.push(Search { game, moves: moves.iter().flatten().copied().collect(), depth });
        named.push(moves);
    }
    let scores = engines.scores(&searches)?;
    Ok((0..items.len())
        .map(|at| Graded::new(&searches[at].game, &named[at], &scores[at]))
        .collect())
}

/// A network's bare UCI move is spared the search through prose.
fn read(game: &Game, reply: &str) -> Option<Move> {
    game.parse_uci(reply).ok().or_else(|| read_reply(game, reply).ok())
}
