//! The runs of a sweep: an arm for each combination of values, and a run of each arm for each seed.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use outply_model::python::Class;
use outply_run::Error;
use outply_run::config::{Method, Request, Settings};
use serde::{Serialize, Serializer};

const MAX_ARMS: usize = 64;
const MAX_RUNS: usize = 1000;
/// The points of a learning curve between its ends, unless `checkpoint.milestones` is given.
const MILESTONES: i64 = 4;
/// A longer name of an arm's directories is cut, and told from others by a hash.
const MAX_NAME: usize = 100;

/// `KEY=A,B,…`: a setting and the values that it takes.
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    key: String,
    values: Vec<String>,
}

impl FromStr for Axis {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (key, list) =
            text.split_once('=').ok_or("write KEY=A,B, such as grpo.beta=0,0.01,0.1")?;
        // A value may have commas of its own, within brackets or quotes.
        let (mut values, mut open) = (Vec::new(), Vec::new());
        for part in list.split(',') {
            open.push(part);
            let value = open.join(",").trim().to_string();
            if !value.starts_with(['[', '"', '\'']) || value.parse::<toml::Value>().is_ok() {
                values.push(value);
                open.clear();
            }
        }
        match key.trim() {
            "seed" => Err("--seeds varies the seed".into()),
            _ if !open.is_empty() => Err("a bracket or a quote is not closed".into()),
            _ if values.iter().any(String::is_empty) => Err("a value is empty".into()),
            key => Ok(Self { key: key.into(), values }),
        }
    }
}

/// The value that an arm gives each varied key, as it was typed.
#[derive(Clone, Default)]
pub struct Arm(pub Vec<(String, String)>);

impl fmt::Display for Arm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<_> = self.0.iter().map(|(key, value)| format!("{key}={value}")).collect();
        f.pad(&if parts.is_empty() { "all".into() } else { parts.join(" ") })
    }
}

/// An object, in which numbers are numbers.
impl Serialize for Arm {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let typed = |text: &str| text.parse().unwrap_or_else(|_| toml::Value::from(text));
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, typed(value))))
    }
}

impl Arm {
    /// A name that is safe in a path, and differs between arms.
    fn directory(&self) -> String {
        let name = self.to_string().replace(' ', ",");
        let safe = name
            .replace(|each: char| !each.is_ascii_alphanumeric() && !"._=,+-".contains(each), "_");
        if safe == name && safe.len() <= MAX_NAME {
            return safe;
        }
        format!(
            "{}-{:.6}",
            &safe[safe.len().saturating_sub(MAX_NAME)..],
            outply_run::store::sha256(name.as_bytes())
        )
    }
}

pub struct PlannedRun {
    /// The index of its arm.
    pub arm: usize,
    /// Its directory's name.
    pub name: String,
    pub settings: Settings,
}

impl PlannedRun {
    /// On Kubernetes, this file stands in for its directory, and holds the `--run` of its release.
    pub fn release_file(&self) -> PathBuf {
        release_file(&self.settings.run)
    }
}

pub(crate) fn release_file(run: &Path) -> PathBuf {
    run.with_added_extension("release")
}

/// The arms of a sweep, and the checked settings of all their runs.
pub struct Grid {
    pub(crate) arms: Vec<Arm>,
    /// Seed by seed, so that a sweep that is cut short has covered the arms evenly.
    pub(crate) runs: Vec<PlannedRun>,
}

impl Grid {
    /// `given` has what all runs share, and the first seed. It must name no run that exists. An arm that has
    /// a run in `kept` goes on with that run's settings, also where a later release has other defaults.
    pub fn new(
        folder: &Path,
        (given, kept): (&Request, &BTreeMap<String, serde_json::Value>),
        axes: &[Axis],
        seeds: usize,
        resolve: impl Fn(Request) -> Result<Settings, Error>,
    ) -> Result<Self, Error> {
        let arms = combinations(axes)?;
        if arms.len() * seeds > MAX_RUNS {
            return Err(Error::Input(format!(
                "a sweep has up to {MAX_RUNS} runs; give fewer --seeds"
            )));
        }
        // A sweep that was begun without milestones goes on without them.
        let milestones =
            kept.values().next().map(|it| it["checkpoint"]["milestones"].as_i64().unwrap_or(0));
        let base =
            &given.clone().default("checkpoint.milestones", milestones.unwrap_or(MILESTONES));
        let mut firsts: Vec<Settings> = Vec::new();
        let (mut new_arm, mut outdated_key) = (None, None);
        for arm in &arms {
            let resolve = |base: Request| {
                resolve(
                    arm.0
                        .iter()
                        .try_fold(base, |request, (key, value)| request.varied(key, value))?,
                )
            };
            let prefix = format!("{},seed=", arm.directory());
            let settings = match kept.iter().find(|(name, _)| name.starts_with(&prefix)) {
                Some((_, kept)) => {
                    let settings = resolve(given.clone().resuming(kept.clone()))?;
                    if let Ok(todays) = resolve(base.clone()) {
                        let [then, now] =
                            [&settings, &todays].map(|it| serde_json::json!(it.config));
                        outdated_key = outdated_key.or(difference(&then, &now));
                    }
                    settings
                }
                None => {
                    new_arm = Some(arm);
                    resolve(base.clone())?
                }
            };
            if settings.config.method == Method::RewardModel {
                return Err(Error::Input(
                    "a reward model plays no games, so a sweep cannot rate it".into(),
                ));
            }
            let is_same = |other: &Settings| {
                other.config == settings.config && other.cluster == settings.cluster
            };
            if let Some(same) = firsts.iter().position(is_same) {
                return Err(Error::Input(format!(
                    "{} and {arm} are the same settings; leave one out",
                    arms[same]
                )));
            }
            firsts.push(settings);
        }
        if let Some((new, key)) = new_arm.zip(outdated_key) {
            return Err(Error::Input(format!(
                "the sweep was begun with another {key} than {new} would get, so their runs would not \
                 compare; give it the value in sweep.json with --set, or choose a new --run"
            )));
        }
        let run = |(later, arm): (usize, usize)| {
            let mut settings = firsts[arm].clone();
            settings.config.seed += later as u64;
            settings.config.check()?;
            settings.given = toml::Table::try_from(&settings.config)?;
            let name = format!("{},seed={}", arms[arm].directory(), settings.config.seed);
            settings.run = folder.join(&name);
            Ok(PlannedRun { arm, name, settings })
        };
        let pairs = (0..seeds).flat_map(|later| (0..arms.len()).map(move |arm| (later, arm)));
        Ok(Self { runs: pairs.map(run).collect::<Result<_, Error>>()?, arms })
    }

    /// The user's classes that its arms train.
    pub fn classes(&self) -> Result<Vec<Class>, Error> {
        self.runs[..self.arms.len()]
            .iter()
            .filter_map(|run| run.settings.config.class().transpose())
            .collect()
    }

    /// The run directories, in the order of their training.
    pub fn directories(&self) -> impl Iterator<Item = &Path> {
        self.runs.iter().map(|run| &*run.settings.run)
    }
}

/// The first of `before`'s keys that has another value `now`. A later release may have more keys.
pub(crate) fn difference(before: &serde_json::Value, now: &serde_json::Value) -> Option<String> {
    before.as_object()?.iter().find_map(|(key, value)| match value {
        serde_json::Value::Object(_) => Some(format!("{key}.{}", difference(value, &now[key])?)),
        // Some settings are now written so when they are unset.
        serde_json::Value::Null if now[key] == "none" => None,
        // A tool that rewrites the file may turn `10.0` into `10`.
        _ => (outply_chess::formats::with_whole_numbers(value.clone())
            != outply_chess::formats::with_whole_numbers(now[key].clone()))
        .then(|| key.clone()),
    })
}

fn combinations(axes: &[Axis]) -> Result<Vec<Arm>, Error> {
    let mut arms = vec![Arm::default()];
    for (at, Axis { key, values }) in axes.iter().enumerate() {
        if key != "config" && axes[..at].iter().any(|earlier| earlier.key == *key) {
            return Err(Error::Input(format!(
                "--vary names {key} twice; give all its values in one list"
            )));
        }
        if arms.len() * values.len() > MAX_ARMS {
            return Err(Error::Input(format!(
                "a sweep has up to {MAX_ARMS} combinations; vary fewer values"
            )));
        }
        let with =
            |arm: &Arm, value: &String| Arm([&arm.0[..], &[(key.clone(), value.clone())]].concat());
        arms = arms.iter().flat_map(|arm| values.iter().map(|value| with(arm, value))).collect();
    }
    Ok(arms)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_split_at_commas_outside_brackets_and_quotes() {
        let values = |text: &str| text.parse::<Axis>().map(|axis| axis.values);
        assert_eq!(values("grpo.kl = k3, exact").unwrap(), ["k3", "exact"]);
        assert_eq!(values("a=[0,20],[0, 5],\"x,y\"").unwrap(), ["[0,20]", "[0, 5]", "\"x,y\""]);
        assert!(
            ["a", "a=1,,2", "a=[1,2", "seed=1,2"].into_iter().all(|text| values(text).is_err())
        );
    }

    #[test]
    fn no_value_leads_out_of_the_folder_or_into_another_arms_directory() {
        let directory = |value: &str| Arm(vec![("init".into(), value.into())]).directory();
        assert_eq!(directory("0.5"), "init=0.5");
        assert!(
            !directory("../a@best").contains(['/', '@']) && directory("a/b") != directory("a@b")
        );
    }
}
