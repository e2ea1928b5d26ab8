//! The evaluator's conversation with the learner.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use outply_engine::{EngineError, find_stockfish};
use outply_formats::Puzzle;
use outply_game::Game;
use outply_model::{Compute, Policy};
use outply_proto::wire::{FromEvaluator, from_evaluator, job, report, to_evaluator};
use outply_proto::{LinkError, Remote, SessionError, WorkerExit, wire};
use tonic::{Code, Status};

use crate::{Ladder, Match, Pace, Player, solve_puzzles};

/// A challenger, `best` and the reference.
const MODELS_KEPT: usize = 3;
/// How many of a job's pairs go back to the learner move by move.
const PAIRS_SHOWN: usize = 4;

/// Why an evaluator cannot go on.
#[derive(Debug, thiserror::Error)]
pub enum EvaluatorError {
    /// The learner is gone, or refused.
    #[error(transparent)]
    Link(#[from] LinkError),
    /// The ladder's Stockfish is missing, or does not start.
    #[error(transparent)]
    Engine(#[from] EngineError),
    /// The learner sent something that makes no sense.
    #[error("the learner sent something unusable ({0}); run the same release of outply on both")]
    Learner(String),
}

type Failure = SessionError<EvaluatorError>;

/// An evaluator, ready to work for a learner.
pub struct Evaluator<'a> {
    /// What the learner's logs and dashboard call it.
    pub name: String,
    /// Where its forward passes run.
    pub compute: Compute,
    /// The ladder's Stockfish, if not the usual one.
    pub engine: Option<&'a Path>,
    /// How many jobs it does at once.
    pub threads: usize,
    /// The flag that the [`Remote`] was given. It is raised here too, once one thread is done.
    pub stop: &'a AtomicBool,
}

impl Evaluator<'_> {
    /// Works until the run ends, reconnecting for as long as `patience` whenever the learner is lost.
    pub fn run(&self, learner: &Remote, patience: Duration) -> Result<WorkerExit, EvaluatorError> {
        let work = || {
            let mut models = Vec::new();
            let parting =
                learner.serve(patience, |accepted| self.converse(learner, &mut models, accepted));
            // The other threads may be in a long job, or reconnecting. A lost link reaches them by itself.
            if !matches!(parting, Err(EvaluatorError::Link(LinkError::Unreachable { .. }))) {
                self.stop.store(true, Ordering::Relaxed);
            }
            parting
        };
        let partings = std::thread::scope(|scope| {
            let threads: Vec<_> = (0..self.threads.max(1)).map(|_| scope.spawn(work)).collect();
            threads
                .into_iter()
                .map(|thread| thread.join().expect("an evaluator does not panic"))
                .collect::<Result<Vec<_>, _>>()
        })?;
        Ok(if partings.contains(&WorkerExit::Finished) {
            WorkerExit::Finished
        } else {
            WorkerExit::Stopped
        })
    }

    fn converse(
        &self,
        learner: &Remote,
        models: &mut Vec<(String, Player)>,
        accepted: &Cell<bool>,
    ) -> Result<(), Failure> {
        let message = |message| FromEvaluator { message: Some(message) };
        let link = learner.evaluate(&self.name)?;
        loop {
            match link.next()? {
                to_evaluator::Message::Accepted(_) => accepted.set(true),
                to_evaluator::Message::Finished(_) => return Ok(()),
                to_evaluator::Message::Job(job) => match self.work(learner, models, job) {
                    // A job that was cut short is not reported.
                    Ok(_) if self.stop.load(Ordering::Relaxed) => {}
                    Ok(result) => {
                        link.send(message(from_evaluator::Message::Report(wire::Report {
                            result: Some(result),
                        })))
                    }
                    Err(SessionError::Worker(error)) => {
                        link.send_last(message(from_evaluator::Message::Failure(
                            error.to_string(),
                        )));
                        return Err(SessionError::Worker(error));
                    }
                    Err(lost) => return Err(lost),
                },
            }
        }
    }

    fn work(
        &self,
        learner: &Remote,
        models: &mut Vec<(String, Player)>,
        job: wire::Job,
    ) -> Result<report::Result, Failure> {
        let work = job.work.ok_or_else(|| unusable("a job with no work"))?;
        if let job::Work::Pairs(pairs) = &work {
            self.load(learner, models, pairs.opponent.clone())?;
        }
        self.load(learner, models, job.model)?;
        let player = &models[0].1;
        Ok(match work {
            job::Work::Pairs(wire::Pairs { opponent, openings }) => {
                let sha256 = opponent.unwrap_or_default().sha256;
                let (_, opponent) =
                    models.iter().find(|(kept, _)| *kept == sha256).expect("it was just loaded");
                let openings = openings.iter().map(|opening| opening.game().map_err(unusable));
                report::Result::Tally(self.play(
                    player,
                    opponent,
                    &openings.collect::<Result<Vec<_>, _>>()?,
                )?)
            }
            job::Work::Ladder(wire::Ladder { games, seed }) => {
                let stockfish = &find_stockfish(self.engine).map_err(failed)?;
                let ladder = Ladder {
                    stockfish,
                    pairs: games as usize / 2,
                    pace: Pace::default(),
                    seed,
                    threads: 1,
                };
                let report = ladder.rate(player, self.stop, |_, _| ()).map_err(failed)?;
                report::Result::Json(serde_json::to_string(&report).map_err(unusable)?)
            }
            job::Work::Puzzles(wire::Puzzles { puzzles }) => {
                let puzzles = puzzles.into_iter().map(puzzle).collect::<Result<Vec<_>, _>>()?;
                let report = solve_puzzles(player, puzzles.into_iter(), 1, self.stop, |_| ())
                    .map_err(failed)?;
                report::Result::Json(serde_json::to_string(&report).map_err(unusable)?)
            }
        })
    }

    /// Puts a model first in `models`, fetching it unless it is there.
    fn load(
        &self,
        learner: &Remote,
        models: &mut Vec<(String, Player)>,
        model: Option<wire::Model>,
    ) -> Result<(), Failure> {
        let wire::Model { step, sha256 } = model.ok_or_else(|| unusable("a job with no model"))?;
        let player = match models.iter().position(|(kept, _)| *kept == sha256) {
            Some(at) => models.remove(at).1,
            None => {
                // The learner removes a checkpoint only after its matches, so a missing one just means
                // that this part is no longer needed. A damaged one fails the job: retrying cannot help.
                let file =
                    learner.fetch(step, |_, _| ()).map_err(|status| match status.code() {
                        Code::DataLoss => failed(learner.explain(&status)),
                        _ => status.into(),
                    })?;
                if outply_store::sha256(&file) != sha256 {
                    return Err(
                        Status::aborted(format!("checkpoint {step} has been replaced")).into()
                    );
                }
                Player::policy(
                    step.to_string(),
                    Policy::from_safetensors(&file, self.compute).map_err(unusable)?,
                )
            }
        };
        models.insert(0, (sha256, player));
        models.truncate(MODELS_KEPT);
        Ok(())
    }

    fn play(
        &self,
        player: &Player,
        opponent: &Player,
        openings: &[Game],
    ) -> Result<wire::Tally, Failure> {
        let mut games = Vec::new();
        let result = Match::new(player, opponent, openings).play(self.stop, |pair, _| {
            if games.len() < 2 * PAIRS_SHOWN {
                games.extend(pair.0.iter().map(|played| wire::Position::whole(&played.game)));
            }
            ControlFlow::Continue(())
        });
        let outply_rating::Tally { pentanomial, wins, draws, losses, .. } =
            result.map_err(failed)?.tally;
        metrics::counter!("outply_evaluator_games_total").increment(wins + draws + losses);
        Ok(wire::Tally { pentanomial: pentanomial.into(), wins, draws, losses, games })
    }
}

fn puzzle(sent: wire::Puzzle) -> Result<Puzzle, Failure> {
    let game = sent.position.unwrap_or_default().game().map_err(unusable)?;
    let mut line = game.clone();
    sent.solution.iter().try_for_each(|text| line.play_uci(text)).map_err(unusable)?;
    let solution = line.moves()[game.moves().len()..].to_vec();
    Ok(Puzzle { id: sent.id, game, solution, rating: sent.rating, themes: sent.themes })
}

fn unusable(cause: impl ToString) -> Failure {
    failed(EvaluatorError::Learner(cause.to_string()))
}

fn failed(error: impl Into<EvaluatorError>) -> Failure {
    SessionError::Worker(error.into())
}
