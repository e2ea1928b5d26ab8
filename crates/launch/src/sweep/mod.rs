//! A sweep: every combination of some settings, trained with several seeds, and compared.
//!
//! `grid` lists the runs, `training` has them trained, `results` and `curves` find each one's Elo, and `report`
//! and `plot` show what those prove. Each run is an ordinary run directory. The statistics are `outply_rating::seeds`.

mod curves;
mod grid;
mod matches;
mod plot;
mod record;
mod report;
mod results;
mod training;

use std::path::{Path, PathBuf};

use outply_evaluator::matches::Players;
use outply_run::Error;
use outply_run::store::Run;
use tokio_util::sync::CancellationToken;

pub use self::grid::{Axis, Grid};
use self::record::Record;
pub use self::record::kept_settings;
pub use self::report::SweepReport;
pub use self::training::Launcher;

/// Where the sweep in `folder` writes its report as JSON, if a sweep has begun there.
pub fn results_file(folder: &Path) -> Option<PathBuf> {
    folder.join(record::FILE).is_file().then(|| folder.join(report::JSON_FILE))
}

/// A sweep, ready to run or to resume.
pub struct Sweep {
    /// Holds the runs, the tables and the plots.
    pub folder: PathBuf,
    /// The runs.
    pub grid: Grid,
    /// Where they are trained.
    pub launcher: Launcher,
    /// The player that every run is measured against, if not the first run's reference.
    pub opponent: Option<String>,
    /// Loads the checkpoints, and that player.
    pub players: Players,
}

impl Sweep {
    /// Trains the runs that are not finished, and writes the tables and the plots. A run that fails is
    /// reported, and does not stop the others.
    pub fn run(&self, stop: &CancellationToken) -> Result<SweepReport, Error> {
        self.launcher.check(&self.grid)?;
        if let Some(name) = &self.opponent {
            self.players.player(name, None, &[])?.mover()?;
        }
        let mut record = Record::open(&self.folder, &self.grid, &self.players.loader)?;
        for run in &self.grid.runs {
            let is_finished = Run::open(&run.settings.run).is_ok_and(|run| run.is_finished());
            if !(is_finished && record.cores.contains_key(&run.name)) {
                record.cores.insert(run.name.clone(), self.launcher.cores(run)?);
            }
        }
        record.save()?;
        let endings = self.launcher.train(&self.grid, &self.players.loader, stop)?;
        let results = results::gather(self, endings, record, stop)?;
        let report = SweepReport::new(&self.folder, &self.grid, results, stop.is_cancelled());
        report.write_files()?;
        Ok(report)
    }
}
