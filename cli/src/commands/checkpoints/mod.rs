//! `outply checkpoints`: finding a checkpoint, and taking it away.

mod card;

use std::fmt;
use std::path::{Path, PathBuf};

use outply_mirror::Mirror;
use outply_store::{Entry, Run, StoreError, replace_file};
use serde::Serialize;

use self::card::Card;
use crate::access::ClientArgs;
use crate::checkpoint::{self, Source};
use crate::failure::{Blame, bad_input, bad_usage};
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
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
    /// Copy a checkpoint's model, verified, to a file, and its model card beside it
    Pull {
        /// A model file, a checkpoint directory, or RUN@best, RUN@latest, RUN@reference or RUN@STEP
        checkpoint: String,
        /// The file to write or replace; the card is FILE.md
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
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
struct Pulled {
    path: PathBuf,
    step: u64,
    sha256: String,
    card: PathBuf,
}

#[derive(Serialize)]
struct Pushed {
    url: String,
    uploaded: Vec<u64>,
}

pub fn run(args: Args, output: Output) -> anyhow::Result<()> {
    match args.command {
        Command::List { run, client } => {
            output.print(&Listed { checkpoints: Source::open(&run, &client)?.entries()? })
        }
        Command::Show { checkpoint, client } => {
            output.print(&Card::new(&checkpoint::load_with(&checkpoint, &client)?, &checkpoint))
        }
        Command::Pull { checkpoint, out, client } => {
            output.print(&pull(&checkpoint, out, &client)?)
        }
        Command::Push { run, url } => {
            let run = Run::open(&run).map_err(bad_input)?;
            let uploaded =
                Mirror::new(&url).and_then(|mirror| mirror.push(&run)).map_err(Blame::blame)?;
            output.print(&Pushed { url, uploaded })
        }
    }
}

fn pull(name: &str, path: PathBuf, client: &ClientArgs) -> anyhow::Result<Pulled> {
    let Some(file_name) = path.file_name().filter(|_| !path.is_dir()) else {
        let example = path.join("best.safetensors");
        return Err(bad_usage(format!(
            "--out {} is a directory; name a file, such as {}",
            path.display(),
            example.display()
        )));
    };
    let loaded = checkpoint::load_with(name, client)?;
    let folder = path.parent().unwrap_or(Path::new(""));
    std::fs::create_dir_all(folder)
        .map_err(|cause| bad_input(StoreError::Io { path: folder.into(), cause }))?;
    replace_file(&path, &loaded.bytes)?;
    let card = path.with_added_extension("md");
    replace_file(&card, Card::new(&loaded, &file_name.to_string_lossy()).to_string().as_bytes())?;
    Ok(Pulled { step: loaded.info.step, sha256: loaded.sha256, path, card })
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
        for Entry { step, sha256, best, evaluation, manifest, .. } in &self.checkpoints {
            let result = evaluation.as_ref().map_or("-".into(), |played| {
                format!(
                    "{:+.0} ({:+.0} to {:+.0}) in {} games",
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

impl fmt::Display for Pulled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { path, step, sha256, card } = self;
        write!(
            f,
            "Wrote checkpoint {step} to {}, and its card to {}.\nSHA-256 {sha256}",
            path.display(),
            card.display()
        )
    }
}

impl fmt::Display for Pushed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is up to date. Checkpoints uploaded: {}.", self.url, self.uploaded.len())
    }
}
