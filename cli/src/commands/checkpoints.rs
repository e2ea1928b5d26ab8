//! `outply checkpoints`: finding a checkpoint, and taking it away.

use std::fmt;
use std::path::PathBuf;

use outply_run::checkpoints::{Card, Checkpoint};
use outply_run::mirror::Mirror;
use outply_run::store::{Entry, Purpose, Run};
use serde::Serialize;

use super::rating::RatingArgs;
use crate::access::ClientArgs;
use crate::classes::ClassArgs;
use crate::failure::{bad_input, bad_usage};
use crate::output::Output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List a run's checkpoints, with their results
    List {
        /// A run directory, a learner's URL or s3://BUCKET/FOLDER
        run: String,
        #[command(flatten)]
        client: ClientArgs,
    },
    /// Verify a checkpoint, and print its model card
    Show {
        /// A model file, a checkpoint directory, or RUN@best, RUN@latest, RUN@reference or RUN@STEP
        checkpoint: String,
        #[command(flatten)]
        client: ClientArgs,
    },
    /// Measure a checkpoint's rating for its card, and calibrate its UCI_Elo
    Rate {
        /// A model file, a checkpoint directory, or RUN@best, RUN@latest, RUN@reference or RUN@STEP
        checkpoint: String,
        #[command(flatten)]
        rating: RatingArgs,
        #[command(flatten)]
        classes: ClassArgs,
    },
    /// Copy a checkpoint's model, verified, to a file, and its model card beside it
    #[command(group(clap::ArgGroup::new("terms").args(["games", "engine", "lc0", "maia"]).multiple(true).requires("rate")))]
    Pull {
        /// A model file, a checkpoint directory, or RUN@best, RUN@latest, RUN@reference or RUN@STEP
        checkpoint: String,
        /// The file to write or replace; the card is FILE.md
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
        /// Make --out a folder for the Hugging Face Hub, with the card as README.md
        #[arg(long)]
        huggingface: bool,
        /// Make --out a folder with the LoRA adapters alone, as peft loads them; needs --model
        #[arg(long, conflicts_with_all = ["huggingface", "merged"])]
        adapter: bool,
        /// Add the LoRA adapters to the weights that they adapt; needs --model
        #[arg(long)]
        merged: bool,
        /// The licence for the card, such as mit or cc-by-4.0
        #[arg(long, alias = "licence", value_name = "ID", value_parser = license)]
        license: Option<String>,
        /// First rate it, as `checkpoints rate` does, unless it has a rating
        #[arg(long)]
        rate: bool,
        #[command(flatten)]
        rating: RatingArgs,
        #[command(flatten)]
        classes: ClassArgs,
        #[command(flatten)]
        client: ClientArgs,
    },
    /// Copy a run's checkpoints and results to S3-compatible storage
    Push {
        /// A run directory
        run: PathBuf,
        /// s3://BUCKET/FOLDER
        url: String,
    },
}

#[derive(Serialize)]
struct Listed {
    checkpoints: Vec<Entry>,
}

#[derive(Serialize)]
struct Pushed {
    url: String,
    uploaded: Vec<u64>,
}

/// It becomes part of the card's YAML, so it must be one plain word.
fn license(text: &str) -> Result<String, &'static str> {
    let is_plain = text.chars().all(|each| each.is_ascii_alphanumeric() || ".+-".contains(each));
    let is_name = is_plain && text.starts_with(|first: char| first.is_ascii_alphanumeric());
    is_name.then(|| text.into()).ok_or("write an identifier such as mit, apache-2.0 or cc-by-4.0")
}

pub fn run(command: Command, output: Output) -> anyhow::Result<()> {
    match command {
        Command::List { run, client } => {
            output.print(&Listed { checkpoints: client.loader().list(&run)? })
        }
        Command::Show { checkpoint: name, client } => {
            output.print(&Card { checkpoint: &client.loader().load(&name)?, name: &name })
        }
        Command::Rate { checkpoint, rating, classes } => {
            if checkpoint.contains("://") {
                return Err(bad_usage(
                    "a rating is kept beside the model, on this machine; use `outply checkpoints pull --rate`",
                ));
            }
            let mut found = ClientArgs::default().loader().load(&checkpoint)?;
            output.print(&rating.rate(&mut found, &classes.find()?)?)
        }
        Command::Pull {
            checkpoint,
            out,
            huggingface,
            adapter,
            merged,
            license,
            rate,
            rating,
            classes,
            client,
        } => {
            let mut found = Checkpoint { license, ..client.loader().load(&checkpoint)? };
            if rate && found.rating.is_none() {
                rating.rate(&mut found, &classes.find()?)?;
            } else if rate {
                tracing::info!("it has a rating already; `outply checkpoints rate` replaces that");
            }
            if huggingface && found.license.is_none() {
                tracing::warn!("the card's licence is `unknown`; --license gives it one");
            }
            let found = if merged { found.merged(&classes.find()?)? } else { found };
            output.print(&match (adapter, huggingface) {
                (true, _) => found.pull_adapter(out, &classes.find()?),
                (_, true) => found.pull_for_hub(out),
                _ => found.pull(out),
            }?)
        }
        Command::Push { run, url } => {
            let run = Run::open(&run).map_err(bad_input)?;
            output.print(&Pushed { uploaded: Mirror::new(&url)?.push(&run)?, url })
        }
    }
}

impl fmt::Display for Listed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.checkpoints.is_empty() {
            return write!(f, "The run has no checkpoint yet.");
        }
        writeln!(
            f,
            "{:>9}  {:<10}  {:<12}  Elo against the reference (95% interval)",
            "Step", "Phase", "SHA-256"
        )?;
        for Entry { step, sha256, best, evaluation, evaluation_purpose, manifest, .. } in
            &self.checkpoints
        {
            let games = match evaluation_purpose {
                Some(Purpose::Final) => "games of the final match",
                Some(_) => "selection games",
                None => "games",
            };
            let result = evaluation.as_ref().map_or("-".into(), |played| {
                format!(
                    "{:+.0} ({:+.0} to {:+.0}) in {} {games}",
                    played.elo, played.elo_low, played.elo_high, played.games
                )
            });
            writeln!(
                f,
                "{step:>9}  {:<10}  {sha256:.12}  {result}{}",
                manifest.phase,
                if *best { "  <- best" } else { "" }
            )?;
        }
        Ok(())
    }
}

impl fmt::Display for Pushed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is up to date. Checkpoints uploaded: {}.", self.url, self.uploaded.len())
    }
}
