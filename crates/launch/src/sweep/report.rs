//! A sweep's table, as text, CSV and JSON.

use std::fmt;
use std::path::{Path, PathBuf};

use outply_rating::seeds::{self, Difference};
use outply_run::config::quoted;
use outply_run::store::{StoreError, replace_file};
use serde::Serialize;

use crate::sweep::grid::Arm;
use crate::sweep::results::{ArmReport, Outcome, Results};
use crate::sweep::{Grid, plot};

/// With more arms than this, each is compared with the first alone, and not with all the others.
const MOST_COMPARED_IN_PAIRS: usize = 5;

/// Arm `a` less arm `b`.
#[derive(Serialize)]
struct Comparison {
    a: usize,
    b: usize,
    #[serde(flatten)]
    difference: Difference,
}

#[derive(Serialize)]
struct Failure {
    run: PathBuf,
    error: String,
}

/// What a sweep shows.
#[derive(Serialize)]
pub struct SweepReport {
    run: PathBuf,
    opponent: String,
    arms: Vec<ArmReport>,
    differences: Vec<Comparison>,
    failed: Vec<Failure>,
    interrupted: bool,
}

impl SweepReport {
    pub(crate) fn new(
        folder: &Path,
        grid: &Grid,
        Results { opponent, outcomes }: Results,
        interrupted: bool,
    ) -> Self {
        let empty = |arm: &Arm| ArmReport {
            settings: arm.clone(),
            runs: Vec::new(),
            matches: Vec::new(),
            elo: None,
            elo_low: None,
            elo_high: None,
        };
        let (mut arms, mut failed): (Vec<_>, _) =
            (grid.arms.iter().map(empty).collect(), Vec::new());
        for (run, outcome) in grid.runs.iter().zip(outcomes) {
            match outcome {
                Outcome::Played { source, played } => {
                    arms[run.arm].runs.push(source);
                    arms[run.arm].matches.push(*played);
                }
                Outcome::Failed(error) => {
                    failed.push(Failure { run: run.settings.run.clone(), error })
                }
                Outcome::Open => {}
            }
        }
        let mut evidence = Vec::new();
        for arm in &mut arms {
            let results: Vec<_> =
                arm.matches.iter().map(|each| (each.elo, each.elo_high - each.elo_low)).collect();
            let seeds = seeds::Arm::of(&results);
            (arm.elo, (arm.elo_low, arm.elo_high)) =
                (seeds.map(seeds::Arm::mean), seeds.and_then(seeds::Arm::interval).unzip());
            evidence.push(seeds);
        }
        let count = arms.len();
        let baselines = 0..if count > MOST_COMPARED_IN_PAIRS { 1 } else { count };
        let pairs: Vec<_> = baselines.flat_map(|b| (b + 1..count).map(move |a| (a, b))).collect();
        let compare = |&(a, b): &(usize, usize)| {
            Some(Comparison { a, b, difference: evidence[a]?.less(evidence[b]?, pairs.len())? })
        };
        let differences = pairs.iter().filter_map(compare).collect();
        Self { run: folder.into(), opponent, arms, differences, failed, interrupted }
    }

    /// How many runs failed.
    pub fn failures(&self) -> usize {
        self.failed.len()
    }

    pub(crate) fn write_files(&self) -> Result<(), StoreError> {
        let svg = plot::svg(&self.arms, &self.opponent);
        let csv = self.csv().expect("memory can be written to");
        [
            ("results.txt", self.to_string().into_bytes()),
            ("results.csv", csv),
            ("results.svg", svg.into_bytes()),
        ]
        .iter()
        .try_for_each(|(name, bytes)| replace_file(&self.run.join(name), bytes))
    }

    fn csv(&self) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        // A spreadsheet would run a cell that begins like a formula.
        let text = |cell: &String| match cell.starts_with(['=', '+', '-', '@', '\t', '\r'])
            && cell.parse::<f64>().is_err()
        {
            true => format!("'{cell}"),
            false => cell.clone(),
        };
        let mut csv = csv::Writer::from_writer(Vec::new());
        let keys = self.arms[0].settings.0.iter().map(|(key, _)| text(key));
        csv.write_record(keys.chain(["runs", "elo", "elo_low", "elo_high"].map(String::from)))?;
        for arm in &self.arms {
            let figures = [arm.elo, arm.elo_low, arm.elo_high]
                .map(|elo| elo.map_or(String::new(), |elo| format!("{elo:.1}")));
            let values = arm.settings.0.iter().map(|(_, value)| text(value));
            csv.write_record(values.chain([arm.runs.len().to_string()]).chain(figures))?;
        }
        Ok(csv.into_inner()?)
    }

    fn write_differences(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.differences.is_empty() {
            return Ok(());
        }
        writeln!(f, "\nDifferences, with intervals that all hold together 95 times in 100:")?;
        for Comparison {
            a,
            b,
            difference: Difference { elo, elo_low, elo_high, more_seeds, .. },
        } in &self.differences
        {
            let verdict = match more_seeds {
                Some(0) => "shown".into(),
                Some(1) => "not shown; about 1 more seed would show it".into(),
                Some(more) => format!("not shown; about {more} more seeds would show it"),
                None => "not shown, and too small for more seeds to show".into(),
            };
            let (a, b) = (&self.arms[*a].settings, &self.arms[*b].settings);
            writeln!(f, "  {a} over {b}: {elo:+.0} ({elo_low:+.0} to {elo_high:+.0}), {verdict}")?;
        }
        Ok(())
    }
}

impl fmt::Display for SweepReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "Elo of each run's last checkpoint against {}. The intervals include the spread between seeds.\n",
            self.opponent
        )?;
        let width = self
            .arms
            .iter()
            .map(|arm| arm.settings.to_string().chars().count())
            .fold(8, usize::max);
        writeln!(f, "{:<width$}  Runs    Elo  {:<16}", "Settings", "95% interval")?;
        for (arm, bar) in self.arms.iter().zip(plot::text(&self.arms)) {
            let elo = arm.elo.map_or("-".into(), |elo| format!("{elo:+.0}"));
            let interval = arm
                .elo_low
                .zip(arm.elo_high)
                .map_or("needs two seeds".into(), |(low, high)| format!("{low:+.0} to {high:+.0}"));
            writeln!(
                f,
                "{:<width$}  {:>4}  {elo:>5}  {interval:<16}  {}",
                arm.settings,
                arm.runs.len(),
                bar.trim_end()
            )?;
        }
        self.write_differences(f)?;
        for Failure { run, error } in &self.failed {
            writeln!(
                f,
                "\n{} failed, and is left out, which may flatter its arm: {error}",
                run.display()
            )?;
        }
        if self.interrupted {
            writeln!(f, "\nThe sweep was stopped early. Repeating its command resumes it.")?;
        }
        let folder = self.run.display().to_string();
        writeln!(
            f,
            "\nFiles:   results.txt, results.csv and results.svg in {folder}\nCharts:  outply dashboard {}",
            quoted(&folder)
        )
    }
}
