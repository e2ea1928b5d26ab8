//! Each run's match against one common opponent.
//!
//! A run is judged by its last checkpoint, and not by `best`. That is the reference if nothing was promoted,
//! which would hide every loss.

use outply_chess::formats::Book;
use outply_evaluator::MAX_PLIES;
use outply_evaluator::matches::MatchRequest;
use outply_rating::MatchSummary;
use outply_run::Error;
use outply_run::config::{Change, Config};
use outply_run::store::{Entry, Phase, Purpose};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use crate::sweep::Sweep;
use crate::sweep::grid::Arm;
use crate::sweep::record::Record;
use crate::sweep::training::Ending;

/// An arm's row of the table.
#[derive(Serialize)]
pub struct ArmReport {
    pub settings: Arm,
    /// Those that have a result, which is the match at the same place in `matches`.
    pub runs: Vec<String>,
    pub matches: Vec<MatchSummary>,
    pub elo: Option<f64>,
    pub elo_low: Option<f64>,
    pub elo_high: Option<f64>,
}

/// What became of one run.
pub enum Outcome {
    Played { source: String, played: Box<MatchSummary> },
    Failed(String),
    Open,
}

pub struct Results {
    /// What the runs were measured against, in words.
    pub opponent: String,
    /// In the order of the grid's runs.
    pub outcomes: Vec<Outcome>,
}

/// A player's name, and what tells it from every other: a checkpoint's hash, or an engine's name.
struct Opponent {
    name: String,
    identity: String,
}

fn reference(entries: &[Entry]) -> Option<&String> {
    entries.iter().find(|entry| entry.manifest.phase == Phase::Reference).map(|entry| &entry.sha256)
}

pub fn gather(
    sweep: &Sweep,
    endings: Vec<Ending>,
    record: &mut Record,
    stop: &CancellationToken,
) -> Result<Results, Error> {
    let loader = &sweep.players.loader;
    let mut opponent = sweep.opponent.clone().map(|name| {
        let identity = loader.load(&name).map_or(name.clone(), |checkpoint| checkpoint.sha256);
        Opponent { name, identity }
    });
    let (mut outcomes, mut is_shared) = (Vec::new(), true);
    for (run, ending) in sweep.grid.runs.iter().zip(endings) {
        outcomes.push(match ending {
            Ending::Failed(why) => Outcome::Failed(why),
            Ending::Open => Outcome::Open,
            Ending::Finished(source) => {
                let entries = loader.list(&source)?;
                let Some((last, own)) = entries.last().zip(reference(&entries)) else {
                    return Err(Error::Input(format!(
                        "{source} has lost its checkpoints; remove it, and repeat the command"
                    )));
                };
                let mut changes = last.changes.iter().filter_map(|it| Change::deserialize(it).ok());
                if let Some(change) = changes.find(Change::alters_results) {
                    outcomes.push(Outcome::Failed(format!(
                        "it was resumed outside the sweep, and {change}; remove it, and repeat the command"
                    )));
                    continue;
                }
                if let Some(key) = record.other_input(&run.name, &last.manifest.settings) {
                    outcomes.push(Outcome::Failed(format!(
                        "{key} was rewritten while the sweep ran; remove the run, and repeat the command"
                    )));
                    continue;
                }
                let opponent = opponent.get_or_insert_with(|| Opponent {
                    name: format!("{source}@reference"),
                    identity: own.clone(),
                });
                is_shared &= *own == opponent.identity;
                let is_final = last.evaluation_purpose == Some(Purpose::Final);
                let played = match last
                    .evaluation
                    .clone()
                    .filter(|_| is_final && *own == opponent.identity)
                {
                    Some(played) => Some(played),
                    None => play(
                        sweep,
                        (&source, &last.sha256),
                        opponent,
                        &run.settings.config,
                        record,
                        stop,
                    )?,
                };
                played.map_or(Outcome::Open, |played| Outcome::Played {
                    source,
                    played: played.into(),
                })
            }
        });
    }
    let opponent =
        opponent.filter(|_| !is_shared).map_or("the reference".into(), |opponent| opponent.name);
    Ok(Results { opponent, outcomes })
}

/// Plays the last checkpoint of `source`, unless that match is on record. `None` if the sweep is stopped.
fn play(
    Sweep { players, .. }: &Sweep,
    (source, sha256): (&str, &str),
    opponent: &Opponent,
    Config { evaluation, seed, .. }: &Config,
    record: &mut Record,
    stop: &CancellationToken,
) -> Result<Option<MatchSummary>, Error> {
    let (games, book, seed) = (evaluation.final_games, evaluation.book.clone(), *seed);
    let key = format!("{sha256} against {}, {games} games of seed {seed}", opponent.identity);
    if !record.matches.contains_key(&key) && !stop.is_cancelled() {
        tracing::info!("{source} against {}", opponent.name);
        let [a, b] = [&format!("{source}@latest"), &opponent.name]
            .map(|name| players.player(name, None, &[]));
        // A run plays a short book to its end, where `eval match` would refuse it.
        let games = match &book {
            Some(path) => 2 * Book::sample(path, games / 2, seed)?.openings.len(),
            None => games,
        };
        let threads = crate::cores();
        let terms = MatchRequest {
            games,
            book,
            seed,
            pgn: None,
            sprt: None,
            max_plies: MAX_PLIES,
            threads,
        };
        record.matches.extend(
            terms.play([&a?, &b?], stop, |_| ())?.0.finished().map(|played| (key.clone(), played)),
        );
        record.save()?;
    }
    Ok(record.matches.get(&key).cloned())
}
