//! Keeps the run's checkpoints, and has evaluators judge them.

mod agenda;
mod contest;
mod lease;
mod material;

use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use outply_proto::wire;
use outply_rating::{MatchSummary, Sprt};
use outply_store::{Evaluation, FORMAT, Finding, Manifest, Purpose, StoreError, Writer};
use tokio::sync::watch;

use self::agenda::{Agenda, Question};
use self::contest::Contest;
pub use self::lease::{Lease, ReportError};
pub use self::material::Material;
use crate::hub::locked;
use crate::{Config, LearnerError, Method};

/// How soon an idle evaluator notices that another's lease has run out.
const LOOK_AGAIN: Duration = Duration::from_millis(500);

struct Desk {
    agenda: Agenda,
    contests: Vec<Contest>,
    /// When each lease that is held runs out.
    leases: Vec<Instant>,
}

impl Desk {
    fn begun(&self) -> Vec<Question> {
        self.contests.iter().map(|contest| contest.question).collect()
    }

    fn contest(&mut self, question: Question) -> Option<&mut Contest> {
        self.contests.iter_mut().find(|contest| contest.question == question)
    }
}

pub struct Referee {
    writer: Arc<Writer>,
    config: Config,
    promotion_test: Sprt,
    material: Material,
    desk: Mutex<Desk>,
    /// Holds whether the referee has closed, and signals whenever there may be new work.
    news: watch::Sender<bool>,
}

impl Referee {
    pub fn new(
        writer: Arc<Writer>,
        config: &Config,
        material: Material,
        manifests: Vec<Manifest>,
    ) -> Result<Self, LearnerError> {
        let ladder = (config.evaluation.ladder_games > 0).then_some(Purpose::Ladder);
        let puzzles = (!material.puzzles.is_empty()).then_some(Purpose::Puzzles);
        let extras = ladder.into_iter().chain(puzzles).collect();
        let agenda = Agenda {
            manifests,
            evaluations: writer.run().evaluations()?,
            extras,
            is_closing: false,
            may_end_in_reference: config.method != Method::Grpo,
        };
        Ok(Self {
            writer,
            config: config.clone(),
            promotion_test: config.promotion_test().map_err(LearnerError::Config)?,
            material,
            desk: Mutex::new(Desk { agenda, contests: Vec::new(), leases: Vec::new() }),
            news: watch::Sender::new(false),
        })
    }

    /// Stores a checkpoint, and puts it on the agenda.
    pub fn add(
        &self,
        manifest: Manifest,
        model: &[u8],
        optimizer: &[u8],
    ) -> Result<(), StoreError> {
        self.writer.save(&manifest, model, optimizer)?;
        let mut desk = locked(&self.desk);
        desk.agenda.manifests.push(manifest);
        self.tidy(&mut desk)
    }

    /// Training is over, so the final match can be played.
    pub fn begin_closing(&self) {
        locked(&self.desk).agenda.is_closing = true;
        self.news.send_modify(|_| ());
    }

    /// Sends the evaluators home.
    pub fn close(&self) {
        self.news.send_replace(true);
    }

    pub async fn closed(&self) {
        drop(self.news.subscribe().wait_for(|&closed| closed).await);
    }

    pub fn is_done(&self) -> bool {
        let desk = locked(&self.desk);
        desk.agenda.questions(&desk.begun()).is_empty()
    }

    /// Whether some evaluator holds a lease that has not run out.
    pub fn is_attended(&self) -> bool {
        locked(&self.desk).leases.iter().any(|&until| until > Instant::now())
    }

    pub fn unevaluated(&self) -> usize {
        locked(&self.desk).agenda.unevaluated().count()
    }

    /// The newest checkpoint's match against the reference, of those that have played one.
    pub fn latest_match(&self) -> Option<MatchSummary> {
        let agenda = &locked(&self.desk).agenda;
        let played = agenda
            .evaluations
            .iter()
            .filter(|each| matches!(each.purpose, Purpose::Reference | Purpose::Final));
        played.max_by_key(|each| each.step)?.summary().cloned()
    }

    /// `best`, and its final match.
    pub fn verdict(&self) -> Option<(Manifest, Option<MatchSummary>)> {
        let agenda = &locked(&self.desk).agenda;
        let best = agenda.best()?;
        Some((
            best.clone(),
            agenda.answer(Purpose::Final, best).and_then(Evaluation::summary).cloned(),
        ))
    }

    /// Waits for a part to be free. `None` once the referee has closed.
    pub async fn lease(&self) -> Option<(Lease<'_>, wire::Job)> {
        let mut news = self.news.subscribe();
        while !*news.borrow_and_update() {
            if let Some(found) = self.try_lease() {
                return Some(found);
            }
            let _ = tokio::time::timeout(LOOK_AGAIN, news.changed()).await;
        }
        None
    }

    fn try_lease(&self) -> Option<(Lease<'_>, wire::Job)> {
        let mut desk = locked(&self.desk);
        let now = Instant::now();
        let (question, pairs, until) =
            desk.agenda.questions(&desk.begun()).into_iter().find_map(|question| {
                if desk.contest(question).is_none() {
                    desk.contests
                        .push(Contest::new(question, self.openings(question.purpose).len().max(1)));
                }
                // A ladder is one job, whose length grows with its games.
                let settings = &self.config.evaluation;
                let lengths =
                    if question.purpose == Purpose::Ladder { settings.ladder_games } else { 1 };
                let until = now + Duration::from_secs_f64(settings.lease_seconds) * lengths;
                Some((question, desk.contest(question)?.lease(now, until)?, until))
            })?;
        desk.leases.push(until);
        let job = self.job(&desk.agenda, question, pairs.clone());
        Some((Lease { referee: self, question, pairs, until }, job))
    }

    fn openings(&self, purpose: Purpose) -> &[wire::Position] {
        let (settings, selection) = (&self.config.evaluation, &self.material.selection);
        match purpose {
            Purpose::Reference => &selection[..selection.len().min(settings.games / 2)],
            Purpose::Promotion => &selection[..selection.len().min(settings.promotion_games / 2)],
            Purpose::Final => &self.material.last,
            Purpose::Ladder | Purpose::Puzzles => &[],
        }
    }

    fn job(&self, agenda: &Agenda, question: Question, pairs: Range<usize>) -> wire::Job {
        let model =
            |step| Some(wire::Model { step, sha256: agenda.manifest(step)?.model.sha256.clone() });
        let work = match question.purpose {
            Purpose::Ladder => wire::job::Work::Ladder(wire::Ladder {
                games: self.config.evaluation.ladder_games,
                seed: self.config.seed,
            }),
            Purpose::Puzzles => {
                wire::job::Work::Puzzles(wire::Puzzles { puzzles: self.material.puzzles.clone() })
            }
            purpose => wire::job::Work::Pairs(wire::Pairs {
                opponent: question.opponent.and_then(model),
                openings: self.openings(purpose)[pairs].to_vec(),
            }),
        };
        wire::Job { model: model(question.step), work: Some(work) }
    }

    fn conclude(
        &self,
        desk: &mut Desk,
        question: Question,
        finding: Finding,
        promoted: bool,
    ) -> Result<(), StoreError> {
        let Question { purpose, step, opponent } = question;
        let manifest =
            desk.agenda.manifest(step).expect("retention spares a checkpoint under evaluation");
        let sha256 = manifest.model.sha256.clone();
        let evaluation =
            Evaluation { format: FORMAT, purpose, step, sha256, opponent, promoted, finding };
        self.writer.add_evaluation(&evaluation)?;
        if let Some(MatchSummary { elo, elo_low, elo_high, games, .. }) = evaluation.summary() {
            let result = format!("{elo:+.0} Elo [{elo_low:+.0}, {elo_high:+.0}] in {games} games");
            match purpose {
                Purpose::Promotion if promoted => {
                    tracing::info!("checkpoint {step} is the new best: {result} against the last")
                }
                Purpose::Promotion => {
                    tracing::info!("checkpoint {step} is not promoted: {result} against the best")
                }
                _ => tracing::info!("checkpoint {step}: {result} against the reference"),
            }
        }
        desk.agenda.evaluations.push(evaluation);
        desk.contests.retain(|contest| contest.question != question);
        self.tidy(desk)
    }

    /// Applies retention, and wakes the evaluators.
    fn tidy(&self, desk: &mut Desk) -> Result<(), StoreError> {
        for step in desk.agenda.surplus(self.config.checkpoint.keep, &desk.begun()) {
            self.writer.remove(step)?;
            desk.agenda.manifests.retain(|manifest| manifest.step != step);
        }
        self.news.send_modify(|_| ());
        Ok(())
    }
}
