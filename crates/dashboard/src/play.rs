//! A checkpoint's move probabilities, for the page's board. The page knows no rules of chess.
//!
//! The cost is bounded: one forward pass at a time, on one CPU thread, with one model in memory.

use std::sync::Arc;

use outply_chess::shakmaty::Color;
use outply_chess::{Game, uci};
use outply_model::python::Class;
use outply_model::{Compute, DeviceChoice, Distribution, Policy, Precision};
use outply_run::store::{CheckpointDir, ModelRating};
use serde::{Deserialize, Serialize};
use tokio::sync::{Mutex, Semaphore};

use crate::error::HttpError;

const MAX_PLIES: usize = 2000;
/// Requests that may wait for their turn. Any more are refused.
const MAX_WAITING: usize = 4;

#[derive(Deserialize)]
pub struct GameQuery {
    /// The game's first position, if it is not the usual one.
    fen: Option<String>,
    /// The moves since, in UCI notation with spaces between.
    #[serde(default)]
    moves: String,
    /// The rating that the checkpoint is to play at, if not its own.
    elo: Option<f64>,
}

#[derive(Serialize)]
struct Candidate {
    uci: String,
    san: String,
    probability: f32,
}

#[derive(Serialize)]
struct Outcome {
    result: &'static str,
    reason: String,
}

#[derive(Serialize)]
pub struct Prediction {
    fen: String,
    /// Every legal move, likeliest first. None once the game is over.
    moves: Vec<Candidate>,
    /// The one that the checkpoint plays.
    choice: Option<String>,
    outcome: Option<Outcome>,
}

pub struct Board {
    waiting: Semaphore,
    classes: Vec<Class>,
    /// The model that was asked last, with its SHA-256.
    loaded: Arc<Mutex<Option<(String, Policy)>>>,
}

impl Board {
    pub fn new(classes: Vec<Class>) -> Self {
        Self { waiting: Semaphore::new(MAX_WAITING), classes, loaded: Arc::default() }
    }

    pub async fn ask(
        &self,
        files: CheckpointDir,
        query: GameQuery,
    ) -> Result<Prediction, HttpError> {
        let game = query.game().map_err(HttpError::BadRequest)?;
        let _permit = self.waiting.try_acquire().map_err(|_| HttpError::Busy)?;
        // The guard goes with the work, so a request that is abandoned cannot let a second one in.
        let mut loaded = self.loaded.clone().lock_owned().await;
        let classes = self.classes.clone();
        let work = move || {
            outply_model::use_threads(1);
            let (sha256, policy) = load(&mut loaded, &files, &classes)?;
            let at_level = |elo| {
                let rating = ModelRating::read(&files.model_path(), sha256);
                Ok::<_, HttpError>(
                    rating.ok_or(cannot_play("it has no calibrated levels"))?.dial.temperature(elo),
                )
            };
            predict(policy, &game, query.elo.map_or(Ok(0.0), at_level)?)
        };
        tokio::task::spawn_blocking(work).await?
    }
}

impl GameQuery {
    fn game(&self) -> Result<Game, String> {
        if self.moves.split_whitespace().count() > MAX_PLIES {
            return Err(format!("A game may have {MAX_PLIES} plies; start another."));
        }
        let mut game = match self.fen.as_deref().map(str::trim).filter(|fen| !fen.is_empty()) {
            Some(fen) => {
                Game::from_fen(fen).map_err(|why| format!("That FEN cannot be played: {why}."))?
            }
            None => Game::new(),
        };
        for played in self.moves.split_whitespace() {
            game.play_uci(played).map_err(|why| why.to_string())?;
        }
        Ok(game)
    }
}

fn cannot_play(why: impl std::fmt::Display) -> HttpError {
    HttpError::BadRequest(format!("This checkpoint cannot play: {why}."))
}

fn load<'a>(
    loaded: &'a mut Option<(String, Policy)>,
    files: &CheckpointDir,
    classes: &[Class],
) -> Result<&'a (String, Policy), HttpError> {
    let manifest = files.manifest()?;
    let kept =
        loaded.take().filter(|(sha256, it)| *sha256 == manifest.model.sha256 && it.check().is_ok());
    let policy = match kept {
        Some((_, policy)) => policy,
        None => {
            let cpu = Compute::select(DeviceChoice::Cpu, Precision::Fp32).map_err(cannot_play)?;
            Policy::open(&files.model(&manifest)?, cpu, classes).map_err(cannot_play)?
        }
    };
    Ok(loaded.insert((manifest.model.sha256, policy)))
}

fn predict(policy: &Policy, game: &Game, temperature: f32) -> Result<Prediction, HttpError> {
    let outcome = game.ending().map(|ending| Outcome {
        result: match ending.winner() {
            Some(Color::White) => "1-0",
            Some(Color::Black) => "0-1",
            None => "1/2-1/2",
        },
        reason: ending.to_string(),
    });
    let (mut moves, mut choice) = (Vec::new(), None);
    if outcome.is_none() {
        let logits = policy.logits(&[game]).map_err(cannot_play)?;
        let drawn = Distribution::new(&logits[0], temperature, None).sample(&mut rand::rng());
        choice = Some(uci(game.legal_moves()[drawn]));
        let distribution = Distribution::new(&logits[0], 1.0, None);
        moves.extend(game.legal_moves().iter().enumerate().map(|(at, &played)| Candidate {
            uci: uci(played),
            san: game.san(played),
            probability: distribution.log_probability(at).exp(),
        }));
        moves.sort_by(|a, b| b.probability.total_cmp(&a.probability));
    }
    Ok(Prediction { fen: game.fen(), moves, choice, outcome })
}
