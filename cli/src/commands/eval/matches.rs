//! `outply eval match`: a mirrored-colour match.

use std::fmt;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Instant;

use outply_evaluator::{End, MAX_PLIES, Match, Pace, Player};
use outply_formats::Book;
use outply_game::{Game, Openings};
use outply_rating::{MatchSummary, Sprt, SprtModel, Verdict, resolvable_elo};
use serde::Serialize;

use super::pgn::Record;
use super::players::{self, Common};
use crate::failure::{Blame, bad_input, bad_usage};
use crate::output::Output;
use crate::terminal;

/// Later faults are only counted, and written to the PGN.
const FAULTS_LOGGED: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, value_name = "PLAYER", help = players::HELP)]
    a: String,
    /// Its opponent
    #[arg(long, value_name = "PLAYER")]
    b: String,
    /// How many games, an even number; with --sprt, the most
    #[arg(long, value_name = "N", value_parser = players::even_games)]
    games: usize,
    /// A PGN or EPD file of openings [default: generated ones]
    #[arg(long, value_name = "FILE")]
    book: Option<PathBuf>,
    /// Chooses the openings, and any random moves
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Write the games to this file
    #[arg(long, value_name = "OUT")]
    pgn: Option<PathBuf>,
    /// Stop as soon as an edge of E0 or of E1 is accepted, with 5% error rates
    #[arg(long, value_name = "E0,E1", allow_hyphen_values = true)]
    sprt: Option<String>,
    /// The scale of E0 and E1: normalized (nElo) or logistic (Elo)
    #[arg(long, default_value_t)]
    model: SprtModel,
    /// Draw a game this many plies after its opening
    #[arg(long, value_name = "N", default_value_t = MAX_PLIES as u16, value_parser = clap::value_parser!(u16).range(1..))]
    max_plies: u16,
    /// The limit of A alone
    #[arg(long, value_name = "LIMIT")]
    limit_a: Option<Pace>,
    /// The limit of B alone
    #[arg(long, value_name = "LIMIT")]
    limit_b: Option<Pace>,
    /// A UCI option of A; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    option_a: Vec<String>,
    /// A UCI option of B; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    option_b: Vec<String>,
    #[command(flatten)]
    common: Common,
}

#[derive(Serialize)]
struct Test {
    elo0: f64,
    elo1: f64,
    model: SprtModel,
    llr: f64,
    lower: f64,
    upper: f64,
    verdict: Option<Verdict>,
}

#[derive(Serialize)]
struct Played {
    a: String,
    b: String,
    #[serde(flatten)]
    summary: MatchSummary,
    sprt: Option<Test>,
    interrupted: bool,
    seconds: f64,
}

pub fn run(args: Args, output: Output) -> anyhow::Result<()> {
    let sprt = args
        .sprt
        .as_ref()
        .map(|text| Sprt::parse(text, args.model))
        .transpose()
        .map_err(bad_input)?;
    let a = args.common.player(&args.a, args.limit_a, &args.option_a)?;
    let b = args.common.player(&args.b, args.limit_b, &args.option_b)?;
    let openings = openings(&args, [&a, &b])?;
    let mut record = args.pgn.map(|path| Record::open(path, [&a, &b])).transpose()?;
    let mut terms = Match::new(&a, &b, &openings);
    (terms.seed, terms.max_plies, terms.sprt, terms.threads) =
        (args.seed, args.max_plies.into(), sprt, args.common.threads());
    let stop = crate::interrupt::flag()?;
    tracing::info!(
        "{} games can resolve an edge of about {:.0} Elo",
        args.games,
        resolvable_elo(args.games as u64)
    );

    let bar = terminal::bar(args.games as u64, "[{bar:30}] {pos}/{len} games, {eta} left  {msg}");
    let (began, mut written, mut faults) = (Instant::now(), Ok(()), 0);
    let result = terms.play(&stop, |pair, tally| {
        for played in pair
            .0
            .iter()
            .filter(|played| matches!(played.end, End::Illegal(_) | End::Failed(_) | End::Flag))
        {
            faults += 1;
            if faults <= FAULTS_LOGGED {
                let side = if played.game.turn() == played.a_is { "A" } else { "B" };
                tracing::warn!("round {}, player {side}: {}", tally.pairs(), played.end);
            }
        }
        bar.set_message(format!("+{} ={} -{}", tally.wins, tally.draws, tally.losses));
        bar.set_position(tally.games());
        written = record.as_mut().map_or(Ok(()), |record| record.write(tally.pairs(), pair));
        if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    bar.finish_and_clear();
    let (result, seconds) = (result.map_err(Blame::blame)?, began.elapsed().as_secs_f64());
    let test = |sprt: Sprt| {
        let ((elo0, elo1), (lower, upper)) = (sprt.hypotheses(), sprt.bounds());
        Test {
            elo0,
            elo1,
            model: sprt.model(),
            llr: sprt.llr(&result.tally.pentanomial),
            lower,
            upper,
            verdict: result.verdict,
        }
    };
    output.print(&Played {
        a: args.a,
        b: args.b,
        summary: result.tally.summary(args.seed),
        sprt: sprt.map(test),
        interrupted: result.verdict.is_none() && result.tally.games() < args.games as u64,
        seconds,
    })?;
    written
}

fn openings(args: &Args, players: [&Player; 2]) -> anyhow::Result<Vec<Game>> {
    let pairs = args.games / 2;
    let Some(path) = &args.book else { return Ok(Openings::new(args.seed).take(pairs).collect()) };
    let book = Book::sample(path, pairs, args.seed).map_err(bad_input)?;
    outply_learner::report_skipped(path, book.skipped, &book.problems);
    let found = book.openings.len();
    if found < pairs {
        let shortage = format!(
            "{} games need {pairs} distinct openings and {} has {found}",
            args.games,
            path.display()
        );
        if players.into_iter().all(Player::is_deterministic) {
            return Err(bad_usage(format!(
                "{shortage}. These players would repeat their games, and a copy is no evidence; give \
                 --games {}, or a larger book (`outply book generate` makes one)",
                2 * found
            )));
        }
        tracing::warn!("{shortage}, so openings repeat and the result holds for those alone");
    }
    Ok(book.openings.into_iter().cycle().take(pairs).collect())
}

impl fmt::Display for Played {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "A         {}\nB         {}\n{}", self.a, self.b, self.summary)?;
        if let Some(Test { elo0, elo1, model, llr, lower, upper, verdict }) = &self.sprt {
            let decision = match verdict {
                Some(Verdict::H1) => format!("H1 accepted: the edge is {elo1} rather than {elo0}"),
                Some(Verdict::H0) => format!("H0 accepted: the edge is {elo0} rather than {elo1}"),
                None => "undecided; more games would decide it".into(),
            };
            writeln!(f, "SPRT      LLR {llr:.2} ({lower:.2}, {upper:.2}), {model}; {decision}")?;
            if verdict.is_some() {
                writeln!(
                    f,
                    "A test stops on a streak, so the Elo above leans towards its verdict."
                )?;
            }
        }
        if self.interrupted {
            writeln!(f, "The match was stopped early; only its finished pairs count.")?;
        }
        Ok(())
    }
}
