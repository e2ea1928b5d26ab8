//! Rewards for many replies in many positions, for trainers that sample groups of single moves.

use outply_chess::formats::with_history;
use outply_chess::shakmaty::Move;
use outply_chess::{Centipawns, Game, uci};
use outply_reward::{Reward, ScoredMove, worth};
use outply_uci::{Pool, Search};
use serde::{Deserialize, Serialize};

use crate::accuracy::expected_score;
use crate::{EnvError, Task, read_reply};

const MAX_ITEMS: usize = 10_000;
const MAX_REPLIES: usize = 1024;
/// A legal move's expected score is from 0 to 1.
const ILLEGAL_REWARD: f64 = -1.0;

/// The reward that a training run gives.
#[derive(Clone, Copy)]
pub struct TrainingReward {
    /// Its formula and weights.
    pub reward: Reward,
    /// Whether scores are shaped first.
    pub shaping: bool,
    /// The depth of the run's last searches.
    pub depth: u32,
}

/// What a reply earns.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RewardName {
    /// The mover's expected score after the move.
    #[default]
    #[serde(alias = "expected_score")]
    ExpectedScore,
    /// [`TrainingReward`], with an item's replies as the group.
    Training,
}

/// Moves in UCI notation.
#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "`history` must be a list of UCI moves, or a text of them with spaces between"
)]
enum History {
    List(Vec<String>),
    Text(String),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Item {
    fen: String,
    /// The moves that led to `fen`, from `history_fen` or else from the initial position.
    history: Option<History>,
    history_fen: Option<String>,
    /// A model that gave no text has null.
    replies: Vec<Option<String>>,
}

impl Item {
    fn game(&self) -> Result<Game, EnvError> {
        let game = Task::new("", &self.fen, 0).game()?;
        let moves = match &self.history {
            Some(History::List(moves)) => moves.join(" "),
            Some(History::Text(moves)) => moves.clone(),
            None => String::new(),
        };
        if moves.trim().is_empty() {
            return Ok(game);
        }
        let start = self.history_fen.clone().unwrap_or_else(|| Game::new().fen());
        with_history(&start, &moves, &game).map_err(|cause| {
            EnvError::Invalid(format!(
                "bad history: {cause}; give the moves that lead to `fen`, from `history_fen` or else from the \
                 initial position"
            ))
        })
    }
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
    fn new(
        game: &Game,
        named: &[Option<Move>],
        scores: &[Centipawns],
        training: Option<TrainingReward>,
    ) -> Self {
        let mut scores = scores.iter().copied();
        let scored =
            |&played: &Option<Move>| ScoredMove { played, cp: played.and_then(|_| scores.next()) };
        let group: Vec<_> = named.iter().map(scored).collect();
        let expected = |each: &ScoredMove| match each.played.zip(each.cp) {
            Some((played, _)) if game.mates(played) => 1.0,
            Some((played, cp)) => expected_score(worth(game, played, cp).get()),
            None => ILLEGAL_REWARD,
        };
        let rewards = match training {
            Some(it) => it
                .reward
                .in_training(game, &group, it.shaping)
                .iter()
                .map(|terms| terms.total)
                .collect(),
            None => group.iter().map(expected).collect(),
        };
        let moves = named.iter().map(|played| played.map(uci)).collect();
        Self {
            rewards,
            moves,
            scores: group.iter().map(|each| each.cp.map(Centipawns::get)).collect(),
        }
    }
}

/// Each position takes one search, of its distinct legal moves. Without `training`, a reply earns its expected score.
pub fn grade(
    items: &[Item],
    depth: u32,
    training: Option<TrainingReward>,
    engines: &Pool,
) -> Result<Vec<Graded>, EnvError> {
    if items.len() > MAX_ITEMS || items.iter().any(|item| item.replies.len() > MAX_REPLIES) {
        return Err(EnvError::Invalid(format!(
            "the limits are {MAX_ITEMS} items a request, and {MAX_REPLIES} replies an item"
        )));
    }
    let (mut searches, mut named) = (Vec::new(), Vec::new());
    for (at, item) in items.iter().enumerate() {
        let game =
            item.game().map_err(|error| EnvError::Invalid(format!("items[{at}]: {error}")))?;
        let moves: Vec<_> =
            item.replies.iter().map(|reply| read(&game, reply.as_deref()?)).collect();
        searches.push(Search { game, moves: moves.iter().flatten().copied().collect(), depth });
        named.push(moves);
    }
    let scores = engines.scores(&searches)?;
    Ok((0..items.len())
        .map(|at| Graded::new(&searches[at].game, &named[at], &scores[at], training))
        .collect())
}

/// A network's bare UCI move is spared the search through prose.
fn read(game: &Game, reply: &str) -> Option<Move> {
    game.parse_uci(reply).ok().or_else(|| read_reply(game, reply).ok())
}
