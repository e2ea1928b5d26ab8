//! The evaluator's conversation with the learner.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

use outply_chess::Game;
use outply_chess::formats::Puzzle;
use outply_model::{Compute, Frozen, Head, Policy};
use outply_proto::wire::{FromEvaluator, from_evaluator, job, report, to_evaluator};
use outply_proto::{LinkError, Remote, SessionError, WorkerExit, wire};
use outply_run::Error;
use outply_uci::find_stockfish;
use tokio_util::sync::CancellationToken;
use tonic::{Code, Status};

use crate::models::Models;
use crate::network::{Network, Served};
use crate::progress::{Progress, reporting};
use crate::{Ladder, Match, Pace, Player, solve_puzzles};

/// How many of a job's pairs go back to the learner move by move, unless it asks for all.
const PAIRS_SHOWN: usize = 4;

type Failure = SessionError<Error>;

/// What an evaluator's threads share.
struct Shared<'a> {
    learner: &'a Remote,
    models: Models,
    /// Advanced while a model is fetched, which is progress for every thread that waits for one.
    fetching: Progress,
}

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
    /// The token that the [`Remote`] was given. It is cancelled here too, once one thread is done.
    pub stop: &'a CancellationToken,
}

impl Evaluator<'_> {
    /// Works until the run ends, reconnecting for as long as `patience` whenever the learner is lost.
    pub fn run(&self, learner: &Remote, patience: Duration) -> Result<WorkerExit, Error> {
        let shared = Shared { learner, models: Models::default(), fetching: Progress::default() };
        let work = || {
            let parting = learner.serve(patience, |accepted| self.converse(&shared, accepted));
            // The other threads may be in a long job, or reconnecting. A lost link reaches them by itself.
            if !matches!(parting, Err(Error::Link(LinkError::Unreachable { .. }))) {
                self.stop.cancel();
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

    fn converse(&self, shared: &Shared, accepted: &Cell<bool>) -> Result<(), Failure> {
        let message = |message| FromEvaluator { message: Some(message) };
        let link = shared.learner.evaluate(wire::Hello {
            name: self.name.clone(),
            has_libtorch: outply_model::HAS_LIBTORCH,
            ..Default::default()
        })?;
        let to_evaluator::Message::Accepted(terms) = link.next()? else { return Ok(()) };
        accepted.set(true);
        let interval = Duration::from_millis(terms.progress_milliseconds.max(1).into());
        let inference =
            terms.served.then(|| shared.learner.inference(terms.whole_games)).transpose()?;
        loop {
            let job = match link.next()? {
                to_evaluator::Message::Accepted(_) => return Err(unusable("a second welcome")),
                to_evaluator::Message::Finished(_) => return Ok(()),
                to_evaluator::Message::Job(job) => job,
            };
            let playing = Progress::default();
            let count = || playing.count() + shared.fetching.count();
            let renew = || link.send(message(from_evaluator::Message::Progress(wire::Progress {})));
            let served = inference.clone().map(Served::new);
            let work = || {
                let result = self.work(shared, served.as_ref(), job, &playing)?;
                served.iter().try_for_each(Served::check).map_err(|it| lost(shared.learner, it))?;
                Ok(result)
            };
            match reporting(interval, count, renew, work) {
                // A job that was cut short is not reported.
                Ok(_) if self.stop.is_cancelled() => {}
                Ok(result) => {
                    let report = wire::Report { result: Some(result) };
                    link.send(message(from_evaluator::Message::Report(report)));
                }
                Err(SessionError::Worker(error)) => {
                    link.send_last(message(from_evaluator::Message::Failure(error.to_string())));
                    return Err(SessionError::Worker(error));
                }
                Err(lost) => {
                    let is_finished = |sent: &_| matches!(sent, to_evaluator::Message::Finished(_));
                    return link.unless_finished(Err(lost), is_finished);
                }
            }
        }
    }

    fn work(
        &self,
        shared: &Shared,
        served: Option<&Served>,
        job: wire::Job,
        progress: &Progress,
    ) -> Result<report::Result, Failure> {
        let load = |model: Option<wire::Model>| {
            let model = model.ok_or_else(|| unusable("a job with no model"))?;
            let name = model.step.to_string();
            let network = match served {
                Some(served) => Network::Served(served.clone(), model),
                None => {
                    let policy = shared.models.get(&model.sha256, || self.fetch(shared, &model))?;
                    Network::Local(Box::new(Policy::BuiltIn(policy)))
                }
            };
            Ok::<_, Failure>(Player::watched(name, network, 0.0, progress.clone()))
        };
        let player = &load(job.model)?;
        Ok(match job.work.ok_or_else(|| unusable("a job with no work"))? {
            job::Work::Pairs(wire::Pairs { opponent, openings, all_games }) => {
                let openings = openings.iter().map(|opening| opening.game().map_err(unusable));
                let openings = openings.collect::<Result<Vec<_>, _>>()?;
                report::Result::Tally(self.play(player, &load(opponent)?, &openings, all_games)?)
            }
            job::Work::Ladder(wire::Ladder { games, seed }) => {
                let stockfish =
                    &find_stockfish(self.engine).map_err(|it| failed(Error::failed(it)))?;
                let ladder = Ladder {
                    stockfish,
                    pairs: games as usize / 2,
                    pace: Pace::default(),
                    seed,
                    threads: 1,
                };
                let report = ladder.rate(player, self.stop, |_, _| ());
                let report = report.map_err(|it| failed(Error::failed(it)))?;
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

    fn fetch(&self, shared: &Shared, model: &wire::Model) -> Result<Frozen, Failure> {
        let (Shared { learner, fetching, .. }, wire::Model { step, sha256 }) = (shared, model);
        let file =
            learner.fetch(*step, |_, _| fetching.advance()).map_err(|it| lost(learner, it))?;
        if outply_run::store::sha256(&file) != *sha256 {
            return Err(Status::aborted(format!("checkpoint {step} has been replaced")).into());
        }
        Frozen::from_safetensors(&file, Head::Moves, self.compute).map_err(unusable)
    }

    fn play(
        &self,
        player: &Player,
        opponent: &Player,
        openings: &[Game],
        all_games: bool,
    ) -> Result<wire::Tally, Failure> {
        let mut games = Vec::new();
        let result = Match::new(player, opponent, openings).play(self.stop, |pair, _| {
            if all_games || games.len() < 2 * PAIRS_SHOWN {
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

/// The learner removes a checkpoint only after its matches, so a missing one just means that this part is
/// no longer needed. A damaged one fails the job: retrying cannot help.
fn lost(learner: &Remote, status: Status) -> Failure {
    match status.code() {
        Code::DataLoss => failed(learner.explain(&status)),
        _ => status.into(),
    }
}

fn puzzle(sent: wire::Puzzle) -> Result<Puzzle, Failure> {
    let game = sent.position.unwrap_or_default().game().map_err(unusable)?;
    let mut line = game.clone();
    sent.solution.iter().try_for_each(|text| line.play_uci(text)).map_err(unusable)?;
    let solution = line.moves()[game.moves().len()..].to_vec();
    Ok(Puzzle { id: sent.id, game, solution, rating: sent.rating, themes: sent.themes })
}

fn unusable(cause: impl std::fmt::Display) -> Failure {
    failed(Error::Failed(format!(
        "the learner sent something unusable ({cause}); run the same release of outply on both"
    )))
}

fn failed(error: impl Into<Error>) -> Failure {
    SessionError::Worker(error.into())
}
