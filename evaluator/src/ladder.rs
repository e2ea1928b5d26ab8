//! A rating, from matches against opponents of known strength.

use std::fmt;
use std::ops::ControlFlow;
use std::path::Path;

use outply_chess::{Game, Openings, Stream};
use outply_rating::Tally;
use outply_rating::ladder::{Link, Outside, Rating, Rung, fit};
use outply_run::Error;
use outply_uci::{Engine, EngineCommand, EngineError};
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use crate::scale::{SCALE, strength};
use crate::{Maia, Match, Pace, Player, maia};

const RATED_RUNGS: i64 = 8;
/// The rungs under the rated ones are Stockfish at depth 1, with this share of random moves.
const RANDOM_PERCENTS: [u32; 4] = [10, 25, 45, 70];
/// Under this score against the lowest rated rung, a player also meets the weaker ones.
const WEAK_SCORE: f64 = 0.35;
/// Matches between untimed players cost so little that they get this many times the games.
const CHEAP: usize = 4;

/// The terms of a ladder.
pub struct Ladder<'a> {
    /// The Stockfish that the rungs are made of.
    pub stockfish: &'a Path,
    /// Pairs of games against each rung.
    pub pairs: usize,
    /// The rated rungs' limit.
    pub pace: Pace,
    /// For the openings, and the weak rungs' random moves.
    pub seed: u64,
    /// How many games are played at once.
    pub threads: usize,
}

/// A rung, and the player's results against it.
#[derive(Clone, Debug, Serialize)]
pub struct RungReport {
    name: String,
    /// Whether its rating is given, and not fitted from matches.
    rated: bool,
    elo: Option<f64>,
    games: u64,
    wins: u64,
    draws: u64,
    losses: u64,
    score: Option<f64>,
}

/// What `eval ladder` prints.
#[derive(Clone, Debug, Serialize)]
pub struct LadderReport {
    /// The player's.
    #[serde(flatten)]
    pub rating: Rating,
    outside: Option<Outside>,
    rungs_disagree: bool,
    engine: String,
    scale: &'static str,
    time_control: String,
    games: u64,
    /// Weakest first.
    rungs: Vec<RungReport>,
    interrupted: bool,
}

struct Step {
    player: Player,
    rating: Option<f64>,
    tally: Tally,
}

fn score(tally: &Tally) -> Option<f64> {
    (tally.games() > 0)
        .then(|| (tally.wins as f64 + tally.draws as f64 / 2.0) / tally.games() as f64)
}

impl Ladder<'_> {
    /// Rates a player. It climbs from the lowest rated rung until it loses every game against two in a
    /// row. If that first rung is too strong, it also descends until it wins every game.
    ///
    /// Returns `None` if `stop` came before the first pair. `observer` is told of each match as it begins.
    pub fn rate(
        &self,
        player: &Player,
        stop: &CancellationToken,
        observer: impl FnMut(&str, &str),
    ) -> Result<Option<LadderReport>, Error> {
        let (engine, mut steps) = self.steps()?;
        let lowest = steps.len() - RATED_RUNGS as usize;
        let mut play = self.matches(stop, observer);

        let mut shut_out = 0;
        for step in &mut steps[lowest..] {
            step.tally = play(player, &step.player, self.pairs)?;
            shut_out = if step.tally.losses == step.tally.games() { shut_out + 1 } else { 0 };
            if shut_out == 2 {
                break;
            }
        }
        let mut links = Vec::new();
        let needs_weaker = score(&steps[lowest].tally).is_some_and(|score| score < WEAK_SCORE);
        for at in (0..lowest).rev().take_while(|_| needs_weaker) {
            let pairs = |is_timed: bool| if is_timed { self.pairs } else { CHEAP * self.pairs };
            let link = play(&steps[at].player, &steps[at + 1].player, pairs(at + 1 == lowest))?;
            links.push(Link { a: at, b: at + 1, pentanomial: link.pentanomial });
            steps[at].tally = play(player, &steps[at].player, pairs(player.is_engine()))?;
            if steps[at].tally.wins == steps[at].tally.games() {
                break;
            }
        }
        Ok(report((engine, SCALE, self.pace), &steps, &links, stop))
    }

    /// The same against every Maia network, each of which plays its likeliest move.
    pub fn rate_on_maia(
        &self,
        Maia { rungs }: &Maia,
        player: &Player,
        stop: &CancellationToken,
        observer: impl FnMut(&str, &str),
    ) -> Result<Option<LadderReport>, Error> {
        let (engine, pace) = (Engine::start(&rungs[0].1)?.name().into(), Pace::Nodes(1));
        let (mut play, mut steps) = (self.matches(stop, observer), Vec::new());
        for (elo, command) in rungs {
            let rung = Player::engine(format!("maia-{elo}"), command.clone(), pace);
            let tally = play(player, &rung, self.pairs)?;
            steps.push(Step { player: rung, rating: Some(f64::from(*elo)), tally });
        }
        Ok(report((engine, maia::SCALE, pace), &steps, &[], stop))
    }

    /// Plays so many pairs between two players, each time on new openings.
    fn matches(
        &self,
        stop: &CancellationToken,
        mut observer: impl FnMut(&str, &str),
    ) -> impl FnMut(&Player, &Player, usize) -> Result<Tally, Error> {
        let (mut openings, mut seed) =
            (Openings::new(self.seed).within(Stream::Evaluation), self.seed);
        move |a, b, pairs| {
            if stop.is_cancelled() {
                return Ok(Tally::default());
            }
            observer(a.name(), b.name());
            seed = seed.wrapping_add(1);
            let openings: Vec<Game> = openings.by_ref().take(pairs).collect();
            let terms = Match { seed, threads: self.threads, ..Match::new(a, b, &openings) };
            terms.play(stop, |_, _| ControlFlow::Continue(())).map(|result| result.tally)
        }
    }

    /// The engine's name, and the rungs from the weakest up.
    fn steps(&self) -> Result<(String, Vec<Step>), EngineError> {
        let command = EngineCommand::program(self.stockfish);
        let engine = Engine::start(&command)?;
        let range = engine.spin_range("UCI_Elo").ok_or_else(|| EngineError::Option {
            engine: engine.name().into(),
            name: "UCI_Elo".into(),
            reason: "it has no such option; pass a Stockfish with --engine PATH".into(),
        })?;
        let weak = RANDOM_PERCENTS.iter().rev().map(|&percent| {
            let name = format!("depth 1, {percent}% random");
            (
                Player::erring_engine(
                    name,
                    command.clone(),
                    Pace::Depth(1),
                    f64::from(percent) / 100.0,
                ),
                None,
            )
        });
        let rated = (0..RATED_RUNGS).map(|rung| {
            let elo = range.start() + (range.end() - range.start()) * rung / (RATED_RUNGS - 1);
            let command =
                command.clone().with_option("UCI_LimitStrength", true).with_option("UCI_Elo", elo);
            (
                Player::engine(format!("stockfish:elo={elo}"), command, self.pace),
                Some(strength(elo, &range)),
            )
        });
        let all = [(Player::random(), None)].into_iter().chain(weak).chain(rated);
        let steps =
            all.map(|(player, rating)| Step { player, rating, tally: Tally::default() }).collect();
        Ok((engine.name().into(), steps))
    }
}

fn report(
    (engine, scale, pace): (String, &'static str, Pace),
    steps: &[Step],
    links: &[Link],
    stop: &CancellationToken,
) -> Option<LadderReport> {
    let rungs: Vec<Rung> = steps
        .iter()
        .map(|step| Rung { rating: step.rating, pentanomial: step.tally.pentanomial })
        .collect();
    let fitted = fit(&rungs, links).ok()?;
    let rung = |(Step { player, rating, tally }, fitted): (&Step, Option<Rating>)| RungReport {
        name: player.name().into(),
        rated: rating.is_some(),
        elo: rating.or(fitted.map(|fitted| fitted.elo)),
        games: tally.games(),
        wins: tally.wins,
        draws: tally.draws,
        losses: tally.losses,
        score: score(tally),
    };
    Some(LadderReport {
        rating: fitted.player,
        outside: fitted.outside,
        rungs_disagree: fitted.rungs_disagree,
        engine,
        scale,
        time_control: pace.to_string(),
        games: steps.iter().map(|step| step.tally.games()).sum(),
        rungs: steps.iter().zip(fitted.rungs).map(rung).collect(),
        interrupted: stop.is_cancelled(),
    })
}

impl fmt::Display for LadderReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "{:<22}{:>7}{:>7}{:>7}{:>7}{:>7}",
            "Rung", "Elo", "Won", "Drawn", "Lost", "Score"
        )?;
        for RungReport { name, rated, elo, wins, draws, losses, score, .. } in &self.rungs {
            let elo = elo
                .map_or(String::new(), |elo| format!("{}{elo:.0}", if *rated { "" } else { "~" }));
            match score {
                Some(score) => {
                    writeln!(f, "{name:<22}{elo:>7}{wins:>7}{draws:>7}{losses:>7}{score:>7.2}")?
                }
                None => writeln!(f, "{name:<22}{elo:>7}  not played")?,
            }
        }
        writeln!(f, "\nElo {}.", self.rating.in_words(self.outside))?;
        if self.interrupted {
            writeln!(f, "The ladder was stopped early; only its finished pairs count.")?;
        }
        if self.rungs_disagree {
            writeln!(f, "The rungs disagree about this player, so the interval has been widened.")?;
        }
        let Self { games, engine, time_control, scale, .. } = self;
        write!(
            f,
            "{games} games against {engine} at {time_control}; ~ marks a fitted rung.\nThe scale is {scale}."
        )
    }
}
