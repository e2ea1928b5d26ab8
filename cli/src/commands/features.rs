//! `outply features`: the sparse design's inputs, for programs that run its network themselves.

use std::io::{BufRead, Write};

use anyhow::Context;
use outply_chess::{Game, uci};
use outply_model::Example;
use outply_model::facts::{Features, VERSION};
use serde::{Deserialize, Serialize};

use crate::failure::bad_input;

#[derive(clap::Args)]
pub struct Args {
    /// The version of the facts, which is `version` in `outply checkpoints show --json`
    #[arg(long, value_name = "VERSION", default_value_t = VERSION)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=VERSION.into()))]
    facts: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    fen: String,
    /// Played from `fen`, in UCI notation.
    #[serde(default)]
    moves: Vec<String>,
}

#[derive(Serialize)]
struct Answer<'a> {
    rows: &'a [u16],
    moves: Vec<MoveAnswer<'a>>,
}

#[derive(Serialize)]
struct MoveAnswer<'a> {
    uci: String,
    added: &'a [u16],
    removed: &'a [u16],
}

/// Answers each line of stdin with one of stdout, at once, so that a caller can keep it running.
pub fn run(Args { facts }: Args) -> anyhow::Result<()> {
    let mut stdout = std::io::stdout().lock();
    for (number, line) in (1..).zip(std::io::stdin().lock().lines()) {
        let answered = line.map_err(Into::into).and_then(|line| answer(&line, facts));
        let answered = answered.with_context(|| format!("stdin, line {number}"));
        if let Some(answer) = answered.map_err(bad_input)? {
            writeln!(stdout, "{answer}")?;
        }
    }
    Ok(())
}

/// An empty line has no answer.
fn answer(line: &str, version: u32) -> anyhow::Result<Option<String>> {
    let line = line.trim_start_matches('\u{feff}').trim();
    if line.is_empty() {
        return Ok(None);
    }
    let Request { fen, moves } =
        serde_json::from_str(line).context(r#"write {"fen": FEN, "moves": [UCI, ...]}"#)?;
    let mut game = Game::from_fen(&fen)?;
    moves.iter().try_for_each(|text| game.play_uci(text))?;

    let features = Features::new(version, &[Example::legal(&game)]);
    let (rows, changes) = features.positions().next().expect("one position was added");
    let moves = game.legal_moves().iter().zip(changes).map(|(&played, changes)| MoveAnswer {
        uci: uci(played),
        added: changes.added,
        removed: changes.removed,
    });
    Ok(Some(serde_json::to_string(&Answer { rows, moves: moves.collect() })?))
}
