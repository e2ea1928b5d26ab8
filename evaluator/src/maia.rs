//! Finding lc0 and the Maia networks, which imitate Lichess players of given ratings.

use std::path::{Path, PathBuf};

use outply_run::Error;
use outply_uci::EngineCommand;

pub const SCALE: &str =
    "the Lichess ratings of the players that the Maia networks imitate, not the networks' own";

/// The opponents of the second ladder.
pub struct Maia {
    /// Each network's rating and its engine, weakest first.
    pub(crate) rungs: Vec<(u32, EngineCommand)>,
}

impl Maia {
    /// Looks for files such as `maia-1500.pb.gz` in `folder`, or else beside lc0, which is on the `PATH` unless
    /// it is named. To find nothing is an error only if either is named.
    pub fn find(lc0: Option<&Path>, folder: Option<&Path>) -> Result<Option<Self>, Error> {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let on_path = std::env::split_paths(&path).map(|it| it.join("lc0")).find(|it| it.is_file());
        let Some(program) = lc0.map(PathBuf::from).or(on_path) else {
            return folder.map_or(Ok(None), |_| {
                Err(Error::input("--maia needs lc0; put it on the PATH, or give --lc0"))
            });
        };
        let beside = program.canonicalize().unwrap_or(program.clone()).with_file_name("");
        let place = folder.unwrap_or(&beside);
        let rung = |item: std::fs::DirEntry| {
            let name = item.file_name().into_string().ok()?;
            let elo = name.strip_prefix("maia-")?.strip_suffix(".pb.gz")?.parse().ok()?;
            Some((
                elo,
                EngineCommand::program(&program).with_option("WeightsFile", item.path().display()),
            ))
        };
        let mut rungs: Vec<(u32, _)> =
            place.read_dir().into_iter().flatten().flatten().filter_map(rung).collect();
        rungs.sort_by_key(|&(elo, _)| elo);
        if rungs.is_empty() && lc0.or(folder).is_some() {
            let place = place.display();
            return Err(Error::Input(format!(
                "{place} has no file such as maia-1500.pb.gz; give their folder as --maia"
            )));
        }
        Ok((!rungs.is_empty()).then_some(Self { rungs }))
    }
}
