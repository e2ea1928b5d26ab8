//! A round robin or a gauntlet.

use std::fmt;

use outply_rating::ladder::{Link, Rating};
use outply_rating::{MAX_ELO, MatchSummary, tournament};
use outply_run::Error;
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use crate::Player;
use crate::matches::pgn::PgnFile;
use crate::matches::play::Played;
use crate::matches::{MatchReport, MatchRequest, openings};

/// Matches among several players.
pub struct Tournament<'a> {
    players: &'a [Player],
    /// The indices of the players of each match.
    meetings: Vec<(usize, usize)>,
}

#[derive(Serialize)]
struct Standing {
    name: String,
    #[serde(flatten)]
    rating: Rating,
    games: u64,
    score: f64,
}

/// What `eval tournament` prints.
#[derive(Serialize)]
pub struct TournamentReport {
    /// Strongest first.
    players: Vec<Standing>,
    matches: Vec<MatchReport>,
    results_disagree: bool,
    interrupted: bool,
}

impl<'a> Tournament<'a> {
    /// Everyone meets everyone, or in a gauntlet only the first player meets the others.
    pub fn new(players: &'a [Player], is_gauntlet: bool) -> Self {
        let hosts = 0..if is_gauntlet { 1 } else { players.len() };
        Self {
            players,
            meetings: hosts.flat_map(|a| (a + 1..players.len()).map(move |b| (a, b))).collect(),
        }
    }

    /// How many matches it has.
    pub fn matches(&self) -> usize {
        self.meetings.len()
    }

    /// Plays the matches on `terms`, and calls `progress` after each pair of games. They advance in rounds,
    /// so a tournament that is stopped early has covered them evenly. A failure ends the tournament, and is
    /// returned beside the report of the games so far, if there are any.
    pub fn play(
        &self,
        mut terms: MatchRequest,
        stop: &CancellationToken,
        progress: impl Fn(),
    ) -> Result<(TournamentReport, Result<(), Error>), Error> {
        // An engine that cannot start is better found now than after other matches.
        self.players.iter().try_for_each(|player| player.mover().map(drop))?;
        let mut pgn = terms.pgn.take().map(PgnFile::open).transpose()?;
        // On the same openings, similar players would repeat each other's games, which is no evidence.
        let all = openings::choose(
            terms.book.as_deref(),
            (self.matches(), terms.games),
            terms.seed,
            self.players,
        )?;
        let sides = |&(a, b): &(usize, usize)| [&self.players[a], &self.players[b]];
        let mut played = vec![Played::default(); self.matches()];
        let (pairs, mut ending) = (terms.games / 2, Ok(()));
        // Each round starts the engines anew, so each is as long as all before it.
        let ends = std::iter::successors(Some(terms.threads.clamp(1, pairs)), |&end| {
            (end < pairs).then_some((2 * end).min(pairs))
        });
        let turns = ends.flat_map(|end| (0..self.matches()).map(move |at| (at, end)));
        for (at, end) in turns {
            if ending.is_err() || stop.is_cancelled() {
                break;
            }
            let (own, players) = (&all[at * pairs..][..end], sides(&self.meetings[at]));
            ending =
                terms.go_on(&mut played[at], own, players, pgn.as_mut(), stop, |_, _| progress());
        }
        let begun =
            self.meetings.iter().zip(&played).take_while(|(_, it)| it.result.tally.pairs() > 0);
        let reports: Vec<_> = begun.map(|(meeting, it)| terms.report(sides(meeting), it)).collect();
        match ending {
            Err(error) if reports.is_empty() => Err(error),
            ending => Ok((self.report(reports), ending)),
        }
    }

    fn report(&self, matches: Vec<MatchReport>) -> TournamentReport {
        let played =
            || self.meetings.iter().copied().zip(matches.iter().map(|report| &report.summary));
        let links: Vec<_> = played()
            .map(|((a, b), summary)| Link { a, b, pentanomial: summary.pentanomial })
            .collect();
        let fitted = tournament::fit(self.players.len(), &links);
        let standing = |(at, rating): (usize, &Option<Rating>)| {
            let (mut games, mut points) = (0, 0.0);
            for ((a, _), summary) in played().filter(|((a, b), _)| [a, b].contains(&&at)) {
                games += summary.games;
                points += summary.games as f64
                    * if a == at { summary.score } else { 1.0 - summary.score };
            }
            let name = self.players[at].name().into();
            Some(Standing {
                name,
                rating: rating.filter(|_| games > 0)?,
                games,
                score: points / games as f64,
            })
        };
        let mut players: Vec<_> = fitted.ratings.iter().enumerate().filter_map(standing).collect();
        players.sort_by(|a, b| b.rating.elo.total_cmp(&a.rating.elo));
        let interrupted =
            matches.len() < self.matches() || matches.iter().any(|report| report.interrupted);
        TournamentReport {
            players,
            matches,
            results_disagree: fitted.results_disagree,
            interrupted,
        }
    }
}

impl fmt::Display for TournamentReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.players.iter().map(|each| each.name.chars().count()).fold(6, usize::max);
        writeln!(
            f,
            "{:<width$}  {:>6}  {:<16}  {:>6}  {:>5}",
            "Player", "Elo", "95% interval", "Games", "Score"
        )?;
        for Standing { name, rating: Rating { elo, elo_low, elo_high, bounded }, games, score } in
            &self.players
        {
            let (elo, interval) = match bounded {
                true => (format!("{elo:+.0}"), format!("{elo_low:+.0} to {elo_high:+.0}")),
                false if elo_low.abs().min(elo_high.abs()) >= MAX_ELO => {
                    ("?".into(), "not known".into())
                }
                false if *elo < 0.0 => ("?".into(), format!("under {elo_high:+.0}")),
                false => ("?".into(), format!("over {elo_low:+.0}")),
            };
            writeln!(f, "{name:<width$}  {elo:>6}  {interval:<16}  {games:>6}  {score:>5.3}")?;
        }
        writeln!(f, "\nThe ratings average 0. Each match by itself gave, for its first player:\n")?;
        for MatchReport { a, b, summary, .. } in &self.matches {
            let MatchSummary { wins, draws, losses, elo, elo_low, elo_high, .. } = summary;
            writeln!(
                f,
                "{a:<width$}  {b:<width$}  {elo:>+5.0} ({elo_low:+.0} to {elo_high:+.0}), +{wins} ={draws} -{losses}"
            )?;
        }
        for (applies, remark) in [
            (
                self.players.iter().any(|each| !each.rating.bounded),
                "A ? marks a player that the games do not bound on both sides. It is left out of the average.",
            ),
            (
                self.results_disagree,
                "No one set of ratings fits all the matches, so the intervals have been widened.",
            ),
            (self.interrupted, "The tournament was stopped early; only its finished pairs count."),
        ] {
            if applies {
                write!(f, "\n{remark}")?;
            }
        }
        Ok(())
    }
}
