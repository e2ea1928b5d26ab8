//! A model card, in Markdown or JSON.

use std::fmt;

use outply_model::python::ClassInfo;
use outply_model::{Head, ModelInfo};
use outply_rating::ladder::Rating;
use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use crate::checkpoints::Checkpoint;
use crate::checkpoints::private::{last_part, without_folders};
use crate::config::{Change, Config, quoted};
use crate::store::{Entry, Manifest, Purpose};

/// What a checkpoint is, how strong it is, and how it was trained.
pub struct Card<'a> {
    /// The model.
    pub checkpoint: &'a Checkpoint,
    /// How the card's commands are to name it.
    pub name: &'a str,
}

impl Card<'_> {
    /// The hash of the model that it was trained from. A lone file has that in its header.
    fn parent(&self) -> Option<String> {
        match &self.checkpoint.entry {
            Some(entry) => entry.manifest.parent.clone(),
            None => ModelInfo::parent(&self.checkpoint.bytes),
        }
    }
}

/// A lone file has the same keys as a checkpoint of a run.
impl Serialize for Card<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Checkpoint { info, sha256, entry, rating, license, .. } = self.checkpoint;
        let (entry, mut card) = (entry.as_ref(), serializer.serialize_map(None)?);
        card.serialize_entry("step", &info.step)?;
        card.serialize_entry("sha256", sha256)?;
        card.serialize_entry("parent", &self.parent())?;
        card.serialize_entry("parameters", &info.parameter_count())?;
        card.serialize_entry("architecture", &info.architecture)?;
        card.serialize_entry("design", &info.design)?;
        card.serialize_entry("version", &info.version)?;
        card.serialize_entry("class", &info.class)?;
        card.serialize_entry("head", &info.head)?;
        card.serialize_entry("license", license)?;
        card.serialize_entry("rating", rating)?;
        card.serialize_entry("evaluation", &entry.map(|it| &it.evaluation))?;
        card.serialize_entry("ladder", &entry.map(|it| &it.ladder))?;
        card.serialize_entry("puzzles", &entry.map(|it| &it.puzzles))?;
        card.serialize_entry("evaluation_purpose", &entry.map(|it| it.evaluation_purpose))?;
        card.serialize_entry("weaknesses", &entry.map(|it| &it.weaknesses))?;
        card.serialize_entry("changes", entry.map_or(&[][..], |it| &it.changes))?;
        card.serialize_entry("manifest", &entry.map(|it| &it.manifest))?;
        card.end()
    }
}

impl fmt::Display for Card<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Checkpoint { info, sha256, entry, license, .. } = self.checkpoint;
        let (step, name) = (info.step, quoted(self.name));
        let identity = format!(
            "SHA-256 `{sha256}`\n\nLicence: {}",
            license.as_deref().unwrap_or("not stated")
        );
        let network = format!("{}; {} parameters", info.layout(), info.parameter_count());
        if info.head == Head::Value {
            writeln!(f, "# outply reward model, step {step}\n")?;
            writeln!(f, "It scores the position after a move: {network}.\n")?;
            writeln!(f, "{identity}\n\nIt cannot play. Train against it with:\n")?;
            f.write_str(&indented(&format!("outply train --set scoring.reward_model={name}")))?;
            return entry.as_ref().map_or(Ok(()), |entry| lineage(f, &entry.manifest));
        }
        writeln!(f, "# outply chess policy, step {step}\n")?;
        writeln!(f, "A network that picks a move without search: {network}.\n")?;
        if let Some(ClassInfo { name, sha256, arguments, .. }) = &info.class {
            let arguments = without_folders("", &arguments.clone().into());
            let facts =
                format!("Class      {name}\nArguments  {arguments}\nSource     SHA-256 {sha256}");
            writeln!(f, "{}", indented(&facts))?;
        }
        let model = info.class.as_ref().map(|class| format!(" --model FILE.py:{}", class.name));
        let name = name + &model.unwrap_or_default();
        writeln!(f, "{identity}\n\n## Rating\n")?;
        rating(f, self.checkpoint, &name)?;
        writeln!(f, "## Results\n")?;
        match entry {
            Some(entry) => results(f, entry, step)?,
            None => writeln!(f, "{NO_MATCH}")?,
        }
        let commands = indented(&format!(
            "outply uci {name}\noutply eval match --a {name} --b stockfish:elo=1400 --games 100"
        ));
        write!(f, "## Play it\n\nAs an engine for a chess GUI, or in a match:\n\n{commands}")?;
        match (entry, self.parent()) {
            (Some(entry), _) => lineage(f, &entry.manifest),
            (None, Some(parent)) => {
                write!(f, "\n## Lineage\n\n{}", indented(&format!("Parent      {parent}")))
            }
            (None, None) => Ok(()),
        }
    }
}

/// A share of puzzles solved, with its 95% interval.
#[derive(Deserialize)]
struct Solved {
    accuracy: f64,
    accuracy_low: f64,
    accuracy_high: f64,
}

/// `name` is how a command names the checkpoint.
fn rating(
    f: &mut fmt::Formatter<'_>,
    Checkpoint { rating, entry, .. }: &Checkpoint,
    name: &str,
) -> fmt::Result {
    let in_training = entry.as_ref().and_then(|entry| entry.ladder.as_ref());
    let stockfish = rating.as_ref().map(|it| &it.ladder).or(in_training);
    for (ladder, report) in
        [("Stockfish", stockfish), ("Maia", rating.as_ref().and_then(|it| it.maia.as_ref()))]
    {
        let Some((report, Ok(found))) = report.map(|it| (it, Rating::deserialize(it))) else {
            continue;
        };
        let figure = found.in_words(Deserialize::deserialize(&report["outside"]).ok());
        let text = |key: &str, otherwise| report[key].as_str().unwrap_or(otherwise);
        let facts = format!(
            "Engine  {}\nGames   {} at {}\nScale   {}",
            text("engine", "not known"),
            report["games"],
            text("time_control", "an unknown limit"),
            text("scale", "that version's own UCI_Elo, which versions do not share"),
        );
        writeln!(f, "Rating on the {ladder} ladder: {figure}.\n\n{}", indented(&facts))?;
    }
    match rating.as_ref().map(|it| it.dial.range()) {
        Some(Some(range)) => writeln!(
            f,
            "With `UCI_LimitStrength`, `UCI_Elo` sets its level from {} to {} on the Stockfish ladder's scale.\n",
            range.start(),
            range.end()
        ),
        Some(None) => Ok(()),
        None => writeln!(
            f,
            "This measures its rating against Stockfish, and calibrates `UCI_Elo`:\n\n{}",
            indented(&format!("outply checkpoints rate {name}"))
        ),
    }
}

const NO_MATCH: &str = "No match result is known here.\n";

/// `step` is the one in the model's header.
fn results(f: &mut fmt::Formatter<'_>, entry: &Entry, step: u64) -> fmt::Result {
    let which = match entry.evaluation_purpose {
        Some(Purpose::Final) => "in the final match, on openings that chose no checkpoint",
        Some(_) => "on the openings that also select `best`, so for `best` the figure may flatter",
        None => "on openings that may also have selected it",
    };
    match &entry.evaluation {
        Some(played) => {
            writeln!(f, "Against its run's reference, {which}:\n\n{}", indented(played))?
        }
        None => writeln!(f, "{NO_MATCH}")?,
    }
    let changes = entry.changes.iter().flat_map(|it| Change::deserialize(without_folders("", it)));
    for change in changes.filter(|change| change.step >= step && change.outdates().is_some()) {
        let change = indented(&change);
        writeln!(f, "These results may rest on a later setting than those below:\n\n{change}")?;
    }
    // A report that is missing reads as null, which has no fields.
    let [puzzles, weaknesses] =
        [&entry.puzzles, &entry.weaknesses].map(|it| it.as_ref().unwrap_or(&Value::Null));
    if let Ok(Solved { accuracy, accuracy_low, accuracy_high }) = Solved::deserialize(puzzles) {
        let [solved, low, high] =
            [accuracy, accuracy_low, accuracy_high].map(|share| 100.0 * share);
        writeln!(f, "Puzzles solved: {solved:.1}% (95% interval {low:.1} to {high:.1}).\n")?;
    }
    if let Some(summary) = weaknesses["summary"].as_str() {
        let opponent = weaknesses["opponent"].as_str();
        let summary =
            opponent.map_or(summary.into(), |name| summary.replace(name, last_part(name)));
        writeln!(f, "Weaknesses, by `outply eval weaknesses`:\n\n{}", indented(&summary))?;
    }
    Ok(())
}

fn lineage(f: &mut fmt::Formatter<'_>, manifest: &Manifest) -> fmt::Result {
    let Manifest { phase, parent, engine, outply, progress, settings, .. } = manifest;
    let settings = &without_folders("", settings);
    let engine = engine.as_deref().unwrap_or("no engine yet");
    // Read as JSON, since the settings of another release may not make a `Config`.
    let judge = match settings["scoring"]["reward_model"].as_str() {
        Some(model) => format!("the reward model {model}"),
        None if settings["reward"]["source"] == "outcome" => "the results of games".into(),
        None => engine.into(),
    };
    let program = settings["reward"]["command"].as_str().map(|it| format!("; rewards from {it}"));
    let facts = format!(
        "Phase       {phase}\nTrained     {:.1} minutes: {} warm-start positions, {} groups, {} examples from files\nReference   {}\n\
         Parent      {}\nScored by   {}\nWritten by  outply {outply}",
        progress.seconds / 60.0,
        progress.warm_start_positions,
        progress.groups,
        progress.examples,
        progress.reference.map_or("none yet".into(), |step| format!("step {step}")),
        parent.as_deref().unwrap_or("random weights"),
        judge + &program.unwrap_or_default(),
    );
    writeln!(f, "\n## Lineage\n\n{}", indented(&facts))?;
    let Ok(mut config) = Config::deserialize(settings) else {
        return write!(f, "## Settings\n\n{}", indented(&format!("{settings:#}")));
    };
    let changes: Vec<_> = config.changes.drain(..).map(|change| change.to_string()).collect();
    writeln!(f, "## Settings\n")?;
    if !changes.is_empty() {
        let changes = indented(&changes.join("\n"));
        writeln!(f, "Some were changed when the run resumed:\n\n{changes}\nThe last were:\n")?;
    }
    f.write_str(&indented(&toml::to_string(&config).map_err(|_| fmt::Error)?))
}

/// A Markdown code block that no text inside it can end.
fn indented(text: &impl fmt::Display) -> String {
    text.to_string()
        .lines()
        .map(|line| format!("    {line}").trim_end().to_string() + "\n")
        .collect()
}
