//! A sweep's table and curves, as text, CSV and JSON.

use std::fmt;
use std::path::{Path, PathBuf};

use outply_rating::seeds::{self, Difference};
use outply_run::config::quoted;
use outply_run::store::{FORMAT, StoreError, replace_file};
use serde::Serialize;

use crate::sweep::grid::Arm;
use crate::sweep::results::{ArmReport, Outcome, Results};

pub const JSON_FILE: &str = "results.json";
use crate::sweep::{Grid, curves, plot};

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
    format: u32,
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
            curve: Vec::new(),
        };
        let (mut arms, mut failed): (Vec<_>, _) =
            (grid.arms.iter().map(empty).collect(), Vec::new());
        let mut curves: Vec<_> = arms.iter().map(|_| Vec::new()).collect();
        for (run, outcome) in grid.runs.iter().zip(outcomes) {
            match outcome {
                Outcome::Played { source, played, curve } => {
                    curves[run.arm].push(curve);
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
        for (arm, curves) in arms.iter_mut().zip(curves) {
            arm.curve = curves::of_arm(&curves);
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
        Self {
            format: FORMAT,
            run: folder.into(),
            opponent,
            arms,
            differences,
            failed,
            interrupted,
        }
    }

    /// How many runs failed.
    pub fn failures(&self) -> usize {
        self.failed.len()
    }

    pub(crate) fn write_files(&self) -> Result<(), StoreError> {
        [
            ("results.txt", self.to_string().into_bytes()),
            (JSON_FILE, serde_json::to_vec_pretty(self).expect("a report is plain data")),
            ("results.csv", self.results_csv()),
            ("results.svg", plot::results::svg(&self.arms, &self.opponent).into_bytes()),
            ("curves.csv", self.curves_csv()),
            ("curves.svg", plot::curves::svg(&self.arms, &self.opponent).into_bytes()),
        ]
        .iter()
        .try_for_each(|(name, bytes)| replace_file(&self.run.join(name), bytes))
    }

    fn results_csv(&self) -> Vec<u8> {
        let keys = self.arms[0].settings.0.iter().map(|(key, _)| key.as_str());
        let row = |arm: &ArmReport| {
            let values = arm.settings.0.iter().map(|(_, value)| value.clone());
            let figures = [arm.elo, arm.elo_low, arm.elo_high].map(elo_cell);
            values.chain([arm.runs.len().to_string()]).chain(figures).collect()
        };
        csv(keys.chain(["runs", "elo", "elo_low", "elo_high"]), self.arms.iter().map(row))
    }

    fn curves_csv(&self) -> Vec<u8> {
        let rows = self.arms.iter().flat_map(|arm| {
            arm.curve.iter().map(|point| {
                let place = [
                    point.step.to_string(),
                    format!("{:.4}", point.core_minutes),
                    point.runs.to_string(),
                ];
                let figures = [Some(point.elo), point.elo_low, point.elo_high].map(elo_cell);
                [arm.settings.to_string()].into_iter().chain(place).chain(figures).collect()
            })
        });
        csv(["arm", "step", "core_minutes", "runs", "elo", "elo_low", "elo_high"].into_iter(), rows)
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

fn elo_cell(elo: Option<f64>) -> String {
    elo.map_or(String::new(), |elo| format!("{elo:.1}"))
}

fn csv<'a>(
    header: impl Iterator<Item = &'a str>,
    rows: impl Iterator<Item = Vec<String>>,
) -> Vec<u8> {
    // A spreadsheet would run a cell that begins like a formula.
    let is_formula = |cell: &str| {
        cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && cell.parse::<f64>().is_err()
    };
    let as_text = |cell: String| if is_formula(&cell) { format!("'{cell}") } else { cell };
    let mut csv = csv::Writer::from_writer(Vec::new());
    for row in [header.map(String::from).collect()].into_iter().chain(rows) {
        csv.write_record(row.into_iter().map(as_text)).expect("the rows are equally long");
    }
    csv.into_inner().expect("memory can be written to")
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
        for (arm, bar) in self.arms.iter().zip(plot::results::text(&self.arms)) {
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
            "\nFiles:   results.txt, results.csv, results.svg, curves.csv and curves.svg in {folder}\nCharts:  outply dashboard {}",
            quoted(&folder)
        )
    }
}
