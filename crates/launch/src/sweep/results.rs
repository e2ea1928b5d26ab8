//! Each run's match against one common opponent.
//!
//! A run is judged by its last checkpoint, and not by `best`. That is the reference if nothing was promoted,
//! which would hide every loss.

use outply_rating::MatchSummary;
use outply_run::Error;
use outply_run::checkpoints::Loader;
use outply_run::config::Change;
use outply_run::store::{Entry, Phase};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use crate::sweep::Sweep;
use crate::sweep::curves::{self, Point, RunPoint};
use crate::sweep::grid::Arm;
use crate::sweep::matches::{Matches, Opponent};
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
    pub curve: Vec<Point>,
}

/// What became of one run.
pub enum Outcome {
    Played { source: String, played: Box<MatchSummary>, curve: Vec<Option<RunPoint>> },
    Failed(String),
    Open,
}

pub struct Results {
    /// What the runs were measured against, in words.
    pub opponent: String,
    /// In the order of the grid's runs.
    pub outcomes: Vec<Outcome>,
}

fn reference(entries: &[Entry]) -> Option<&String> {
    entries.iter().find(|entry| entry.manifest.phase == Phase::Reference).map(|entry| &entry.sha256)
}

/// The reference that the sweep has met before, if its run is still there. The runs' milestones are gone once
/// they have played, so a new first run must not bring a new opponent.
fn earlier_opponent(loader: &Loader, endings: &[Ending], record: &Record) -> Option<Opponent> {
    let identity = record.opponent.clone()?;
    let source = endings.iter().find_map(|ending| match ending {
        Ending::Finished(source) => {
            (reference(&loader.list(source).ok()?) == Some(&identity)).then_some(source)
        }
        _ => None,
    })?;
    Some(Opponent { name: format!("{source}@reference"), identity })
}

pub fn gather(
    sweep: &Sweep,
    endings: Vec<Ending>,
    mut record: Record,
    stop: &CancellationToken,
) -> Result<Results, Error> {
    let loader = &sweep.players.loader;
    let named = sweep.opponent.clone().map(|name| {
        let identity = loader.load(&name).map_or(name.clone(), |checkpoint| checkpoint.sha256);
        Opponent { name, identity }
    });
    let mut opponent = named.or_else(|| earlier_opponent(loader, &endings, &record));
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
                let opponent = opponent.get_or_insert_with(|| {
                    record.opponent = Some(own.clone());
                    Opponent { name: format!("{source}@reference"), identity: own.clone() }
                });
                let meets_reference = *own == opponent.identity;
                is_shared &= meets_reference;
                let mut matches = Matches {
                    players: &sweep.players,
                    opponent,
                    record: &mut record,
                    stop,
                    source: &source,
                    config: &run.settings.config,
                    entries: &entries,
                    meets_reference,
                };
                let (played, curve) = (matches.of(&last.sha256)?, curves::of_run(run, &mut matches)?);
                played.map_or(Outcome::Open, |it| Outcome::Played { source, played: it.into(), curve })
            }
        });
    }
    let opponent =
        opponent.filter(|_| !is_shared).map_or("the reference".into(), |opponent| opponent.name);
    Ok(Results { opponent, outcomes })
}
