//! Ratings on one scale, from matches among any players.

use crate::MAX_ELO;
use crate::bradley_terry::Model;
use crate::elo::ELO_PER_LOGIT;
use crate::ladder::{Link, Rating, profile, span};
use crate::likelihood::COST_95;

/// The result of [`fit`].
#[derive(Clone, Debug)]
pub struct Standings {
    /// Each player's rating; `None` if no games tie it to the others.
    pub ratings: Vec<Option<Rating>>,
    /// Whether the results contradict any one set of ratings. The intervals are then widened.
    pub results_disagree: bool,
}

/// The likeliest ratings of players numbered from 0, which average 0.
///
/// A player who won or lost every game has no finite rating, and would leave the average unknown too. So the
/// average is that of the largest group in which everyone has taken points from everyone, directly or through
/// others. The rest are rated against that group, with one end of their interval open.
pub fn fit(players: usize, matches: &[Link]) -> Standings {
    let contests = || matches.iter().map(Link::contest);
    let group = largest_group(players, matches);
    let known =
        (0..players).map(|player| (Some(&player) == group.first()).then_some(0.0)).collect();
    let model =
        Model::fit(known, contests().filter(|it| group.contains(&it.a) && group.contains(&it.b)));
    let (misfit, share) = (model.misfit(), 1.0 / group.len() as f64);
    let centre: f64 = group.iter().filter_map(|&player| model.rating(player)).sum::<f64>() * share;
    let centred: Vec<_> = (0..players).map(|player| Some(model.rating(player)? - centre)).collect();

    let outer = Model::fit(centred.clone(), contests());
    let (weakest, strongest) = span(centred.iter().flatten().map(|logit| logit * ELO_PER_LOGIT));
    let limits = (weakest - MAX_ELO, strongest + MAX_ELO);
    let rate = |player: usize| {
        let elo = outer.rating(player)? * ELO_PER_LOGIT;
        if !group.contains(&player) {
            return Some(profile(&outer, player, elo, limits, 1.0));
        }
        let weight = |other| f64::from(other == player) - share * f64::from(group.contains(&other));
        let variance = model.variance(&(0..players).map(weight).collect::<Vec<_>>());
        let error = (2.0 * COST_95 * variance * misfit.unwrap_or(1.0)).sqrt() * ELO_PER_LOGIT;
        Some(Rating { elo, elo_low: elo - error, elo_high: elo + error, bounded: true })
    };
    let mut ratings: Vec<_> = (0..players).map(rate).collect();
    if let [anchor] = group[..] {
        unpin(&mut ratings, anchor);
    }
    Standings { ratings, results_disagree: misfit.is_some() }
}

/// If every match was one-sided, the group is one player, whom the others' bounds are measured from. That
/// player is no better known than they are. So 0 is put midway across the least gap to its nearest opponent.
fn unpin(ratings: &mut [Option<Rating>], anchor: usize) {
    let Some(own) = ratings[anchor].take() else { return };
    let others = || ratings.iter().flatten();
    let lead = others().filter(|it| it.elo < 0.0).map(|it| -it.elo_high).reduce(f64::min);
    let deficit = others().filter(|it| it.elo >= 0.0).map(|it| it.elo_low).reduce(f64::min);
    let (elo, elo_low, elo_high) = match (lead, deficit) {
        (Some(gap), None) => (MAX_ELO, gap / 2.0, MAX_ELO),
        (None, Some(gap)) => (-MAX_ELO, -MAX_ELO, -gap / 2.0),
        _ => (own.elo, -MAX_ELO, MAX_ELO),
    };
    let shift = [elo_low, elo_high].into_iter().find(|end| end.abs() < MAX_ELO).unwrap_or(0.0);
    for other in ratings.iter_mut().flatten() {
        for end in [&mut other.elo, &mut other.elo_low, &mut other.elo_high] {
            *end += if end.abs() < MAX_ELO { shift } else { 0.0 };
        }
    }
    ratings[anchor] = Some(Rating { elo, elo_low, elo_high, bounded: false });
}

/// The largest strongly connected component of "took points from", and the earliest of equals.
fn largest_group(players: usize, matches: &[Link]) -> Vec<usize> {
    let mut reaches = vec![vec![false; players]; players];
    for &Link { a, b, pentanomial } in matches {
        reaches[a][b] |= pentanomial[1..] != [0; 4];
        reaches[b][a] |= pentanomial[..4] != [0; 4];
    }
    for via in 0..players {
        for (from, to) in (0..players).flat_map(|from| (0..players).map(move |to| (from, to))) {
            reaches[from][to] |= reaches[from][via] && reaches[via][to];
        }
    }
    let group =
        |a: usize| (0..players).filter(|&b| a == b || (reaches[a][b] && reaches[b][a])).collect();
    (0..players).rev().map(group).max_by_key(Vec::len).unwrap_or_default()
}
