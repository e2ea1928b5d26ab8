//! Learning curves: the Elo of each run's milestones, and of each arm across its seeds.
//!
//! A milestone lies at the same share of the budget in every run, so those of an arm's seeds can be averaged
//! although their steps differ.

use outply_rating::seeds;
use outply_run::Error;
use outply_run::store::{Entry, Phase, Writer};
use serde::Serialize;

use crate::sweep::grid::PlannedRun;
use crate::sweep::matches::Matches;
use crate::sweep::record::Milestone;

/// One checkpoint of one run.
pub struct RunPoint {
    step: u64,
    core_minutes: f64,
    /// With the width of its interval.
    elo: (f64, f64),
}

/// A milestone of an arm: means over its runs.
#[derive(Clone, PartialEq, Serialize)]
pub struct Point {
    pub step: u64,
    pub core_minutes: f64,
    pub runs: usize,
    pub elo: f64,
    pub elo_low: Option<f64>,
    pub elo_high: Option<f64>,
}

/// A run's reference, its `count` milestones and its last checkpoint.
fn milestones(entries: &[Entry], count: u32) -> Vec<Milestone> {
    let reference = entries.iter().find(|entry| entry.manifest.phase == Phase::Reference);
    let first_past = |number| entries.iter().find(|it| it.manifest.progress.milestones >= number);
    let between = (1..=count).map(|number| first_past(number).or(entries.last()));
    let all = [reference].into_iter().chain(between).chain([entries.last()]).flatten();
    all.map(|Entry { step, sha256, manifest, .. }| Milestone {
        step: *step,
        seconds: manifest.progress.seconds,
        sha256: sha256.clone(),
    })
    .collect()
}

/// Plays a run's milestones. Once all their results are stored, it removes those that retention has only
/// spared for this.
pub fn of_run(run: &PlannedRun, matches: &mut Matches) -> Result<Vec<Option<RunPoint>>, Error> {
    let found = milestones(matches.entries, matches.config.checkpoint.milestones);
    let last = |all: &[Milestone]| all.last().map(|it| it.sha256.clone());
    let stored = matches.record.curves.entry(run.name.clone()).or_default();
    if last(stored) != last(&found) {
        *stored = found;
    }
    let (stored, cores) = (stored.clone(), matches.record.cores[&run.name] as f64);
    matches.record.save()?;
    let mut points = Vec::new();
    for Milestone { step, seconds, sha256 } in stored {
        let elo = match sha256 == matches.opponent.identity {
            true => Some((0.0, 0.0)),
            false => matches.of(&sha256)?.map(|it| (it.elo, it.elo_high - it.elo_low)),
        };
        points.push(elo.map(|elo| RunPoint { step, core_minutes: cores * seconds / 60.0, elo }));
    }
    if points.iter().all(Option::is_some) {
        remove_surplus(run, matches.entries)?;
    } else if !matches.stop.is_cancelled() {
        tracing::warn!(
            "{} no longer has all its milestones, so its curve against this opponent has gaps",
            run.name
        );
    }
    Ok(points)
}

/// A run on Kubernetes has no directory here, and keeps them.
fn remove_surplus(
    PlannedRun { settings, .. }: &PlannedRun,
    entries: &[Entry],
) -> Result<(), Error> {
    let old = entries.iter().rev().skip(settings.config.checkpoint.keep);
    let surplus: Vec<_> =
        old.filter(|it| !it.best && it.manifest.phase != Phase::Reference).collect();
    if !surplus.is_empty() && settings.run.is_dir() {
        let writer = Writer::lock(&settings.run)?;
        surplus.into_iter().try_for_each(|entry| writer.remove(entry.step))?;
    }
    Ok(())
}

/// An arm's curve, from those of its runs. The intervals are those of the table.
pub fn of_arm(runs: &[Vec<Option<RunPoint>>]) -> Vec<Point> {
    let point = |at: usize| {
        let points: Vec<_> = runs.iter().filter_map(|run| run.get(at)?.as_ref()).collect();
        let arm = seeds::Arm::of(&points.iter().map(|it| it.elo).collect::<Vec<_>>())?;
        let mean =
            |of: fn(&&RunPoint) -> f64| points.iter().map(of).sum::<f64>() / points.len() as f64;
        let (elo_low, elo_high) = arm.interval().unzip();
        let (step, core_minutes) =
            (mean(|it| it.step as f64).round() as u64, mean(|it| it.core_minutes));
        Some(Point { step, core_minutes, runs: points.len(), elo: arm.mean(), elo_low, elo_high })
    };
    let mut curve: Vec<_> =
        (0..runs.iter().map(Vec::len).max().unwrap_or(0)).filter_map(point).collect();
    // In a very short run, one checkpoint is several milestones.
    curve.dedup();
    curve
}
