//! A model card, in Markdown.

use std::fmt;

use outply_model::{Architecture, Design, Head, Layout, ModelInfo};
use outply_rating::MatchSummary;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::checkpoints::Checkpoint;
use crate::checkpoints::private::{last_part, without_folders};
use crate::config::{Change, Config, quoted};
use crate::store::{Entry, Estimate, Manifest, Notes, Purpose};

/// What a checkpoint is, how strong it is, and how it was trained.
#[derive(Serialize)]
pub struct Card {
    step: u64,
    sha256: String,
    parent: Option<String>,
    parameters: u64,
    architecture: Architecture,
    design: Design,
    version: u32,
    head: Head,
    #[serde(skip)]
    layout: Layout,
    evaluation: Option<MatchSummary>,
    ladder: Option<Value>,
    puzzles: Option<Value>,
    #[serde(flatten)]
    notes: Notes,
    manifest: Option<Manifest>,
    #[serde(skip)]
    rating: Option<Estimate>,
    #[serde(skip)]
    puzzle_accuracy: Option<Estimate>,
    #[serde(skip)]
    name: String,
}

impl Card {
    /// `name` is how the card's commands are to name the model.
    pub fn new(
        Checkpoint { bytes, info, sha256, entry, notes, .. }: &Checkpoint,
        name: &str,
    ) -> Self {
        let entry = entry.as_ref();
        Self {
            step: info.step,
            sha256: sha256.clone(),
            parent: entry
                .map_or_else(|| ModelInfo::parent(bytes), |entry| entry.manifest.parent.clone()),
            parameters: info.layout().parameter_count(),
            architecture: info.architecture,
            design: info.design,
            version: info.version,
            head: info.head,
            layout: info.layout(),
            evaluation: entry.and_then(|entry| entry.evaluation.clone()),
            ladder: entry.and_then(|entry| entry.ladder.clone()),
            puzzles: entry.and_then(|entry| entry.puzzles.clone()),
            notes: notes.clone(),
            manifest: entry.map(|entry| entry.manifest.clone()),
            rating: entry.and_then(Entry::rating),
            puzzle_accuracy: entry.and_then(Entry::puzzle_accuracy),
            name: name.into(),
        }
    }

    fn results(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let which = match self.notes.evaluation_purpose {
            Some(Purpose::Final) => "in the final match, on openings that chose no checkpoint",
            Some(_) => {
                "on the openings that also select `best`, so for `best` the figure may flatter"
            }
            None => "on openings that may also have selected it",
        };
        match &self.evaluation {
            Some(played) => {
                writeln!(f, "Against its run's reference, {which}:\n\n{}", indented(played))?
            }
            None => writeln!(f, "No match result is known here.\n")?,
        }
        let changes = self
            .notes
            .changes
            .iter()
            .filter_map(|change| Change::deserialize(without_folders("", change)).ok());
        for change in
            changes.filter(|change| change.step >= self.step && change.outdates().is_some())
        {
            writeln!(
                f,
                "These results may rest on a later setting than those below:\n\n{}",
                indented(&change)
            )?;
        }
        if let Some((Estimate { value: elo, low, high, .. }, ladder)) =
            self.rating.zip(self.ladder.as_ref())
        {
            let scale = ladder["scale"]
                .as_str()
                .unwrap_or("that version's own UCI_Elo, which versions do not share");
            let terms = format!(
                "Engine  {}\nScale   {scale}",
                ladder["engine"].as_str().unwrap_or("not known")
            );
            writeln!(
                f,
                "Rating on the Stockfish ladder: {elo:.0} (95% interval {low:.0} to {high:.0}).\n\n{}",
                indented(&terms)
            )?;
        }
        if let Some(Estimate { value, low, high, .. }) = self.puzzle_accuracy {
            let [solved, low, high] = [value, low, high].map(|share| 100.0 * share);
            writeln!(f, "Puzzles solved: {solved:.1}% (95% interval {low:.1} to {high:.1}).\n")?;
        }
        if let Some(summary) =
            self.notes.weaknesses.as_ref().and_then(|report| report["summary"].as_str())
        {
            let opponent = self.notes.weaknesses.as_ref().and_then(|it| it["opponent"].as_str());
            let summary =
                opponent.map_or(summary.into(), |name| summary.replace(name, last_part(name)));
            writeln!(f, "Weaknesses, by `outply eval weaknesses`:\n\n{}", indented(&summary))?;
        }
        Ok(())
    }
}

/// A Markdown code block that no text inside it can end.
fn indented(text: &impl fmt::Display) -> String {
    text.to_string()
        .lines()
        .map(|line| format!("    {line}").trim_end().to_string() + "\n")
        .collect()
}

fn lineage(f: &mut fmt::Formatter<'_>, manifest: &Manifest) -> fmt::Result {
    let Manifest { phase, parent, engine, outply, progress, settings, .. } = manifest;
    let settings = &without_folders("", settings);
    let engine = engine.as_deref().unwrap_or("no engine yet");
    let judge = match settings["scoring"]["reward_model"].as_str() {
        Some(model) => format!("the reward model {model}"),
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

impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { step, sha256, parameters, layout: architecture, .. } = self;
        if self.head == Head::Value {
            writeln!(f, "# outply reward model, step {step}\n")?;
            writeln!(
                f,
                "It scores the position after a move: {architecture}; {parameters} parameters.\n"
            )?;
            writeln!(f, "SHA-256 `{sha256}`\n\nIt cannot play. Train against it with:\n")?;
            write!(
                f,
                "{}",
                indented(&format!(
                    "outply train --set scoring.reward_model={}",
                    quoted(&self.name)
                ))
            )?;
            return self.manifest.as_ref().map_or(Ok(()), |manifest| lineage(f, manifest));
        }
        writeln!(f, "# outply chess policy, step {step}\n")?;
        writeln!(
            f,
            "A network that picks a move without search: {architecture}; {parameters} parameters.\n"
        )?;
        writeln!(f, "SHA-256 `{sha256}`\n\n## Results\n")?;
        self.results(f)?;
        let name = quoted(&self.name);
        let commands = format!(
            "outply uci {name}\noutply eval match --a {name} --b stockfish:elo=1400 --games 100"
        );
        write!(
            f,
            "## Play it\n\nAs an engine for a chess GUI, or in a match:\n\n{}",
            indented(&commands)
        )?;
        match (&self.manifest, &self.parent) {
            (Some(manifest), _) => lineage(f, manifest),
            (None, Some(parent)) => {
                write!(f, "\n## Lineage\n\n{}", indented(&format!("Parent      {parent}")))
            }
            (None, None) => Ok(()),
        }
    }
}
