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

/// Each position takes one search, of its distinct legal moves.
pub fn grade(items: &[Item], depth: u32, engines: &Pool) -> Result<Vec<Graded>, EnvError> {
    if items.len() > MAX_ITEMS || items.iter().any(|item| item.replies.len() > MAX_REPLIES) {
        return Err(EnvError::Invalid(format!(
            "the limits are {MAX_ITEMS} items a request, and {MAX_REPLIES} replies an item"
        )));
    }
    let (mut searches, mut played) = (Vec::new(), Vec::new());
    for (at, Item { fen, replies }) in items.iter().enumerate() {
        let game = Task::new("", fen, 0)
            .game()
            .map_err(|error| EnvError::Invalid(format!("items[{at}]: {error}")))?;
        let moves: Vec<_> = replies.iter().map(|reply| read(&game, reply.as_deref()?)).collect();
        searches.push(Search { game, moves: moves.iter().flatten().copied().collect(), depth });
        played.push(moves);
    }
    let graded = |((moves, scores), Search { game, .. }): (
        (Vec<Option<Move>>, Vec<Centipawns>),
        &Search,
    )| {
        let mut scores = scores.into_iter();
        let scored: Vec<_> = moves
            .iter()
            .map(|&played| played.and_then(|played| Some((played, scores.next()?))))
            .collect();
        let reward = |(played, cp): (Move, Centipawns)| {
            if game.mates(played) { 1.0 } else { expected_score(cp.get()) }
        };
        Graded {
            rewards: scored.iter().map(|each| each.map_or(ILLEGAL_REWARD, reward)).collect(),
            moves: moves.iter().map(|played| played.map(uci)).collect(),
            scores: scored.iter().map(|each| each.map(|(_, cp)| cp.get())).collect(),
        }
    };
    Ok(played.into_iter().zip(engines.scores(&searches)?).zip(&searches).map(graded).collect())
}

/// A network's bare UCI move is spared the search through prose.
fn read(game: &Game, reply: &str) -> Option<Move> {
    game.parse_uci(reply).ok().or_else(|| read_reply(game, reply).ok())
}
