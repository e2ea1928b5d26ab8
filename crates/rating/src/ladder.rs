//! One rating from matches against several opponents.
//!
//! Rated rungs fix the scale. The player and the unrated rungs are fitted together, so doubt about
//! a rung's rating widens the interval of a player who was measured against it.
//!
//! ```
//! use outply_rating::ladder::{Link, Rung, fit};
//!
//! let rungs = [
//!     Rung { rating: None, pentanomial: [1, 3, 6, 6, 4] },
//!     Rung { rating: Some(1350.0), pentanomial: [13, 4, 3, 0, 0] },
//! ];
//! let links = [Link { a: 0, b: 1, pentanomial: [30, 12, 7, 1, 0] }];
//! let player = fit(&rungs, &links)?.player;
//! assert!(player.elo_low < 1050.0 && 1050.0 < player.elo_high);
//! # Ok::<(), outply_rating::RatingError>(())
//! ```

use serde::{Deserialize, Serialize};

use crate::bradley_terry::{Contest, Model};
use crate::elo::ELO_PER_LOGIT;
use crate::likelihood::{COST_95, boundary};
use crate::{MAX_ELO, RatingError};

/// The largest rating, of either sign, that a rung may be given.
const MAX_RATING: f64 = 10_000.0;

const UNANCHORED: &str =
    "no games tie the player's opponents to a rated rung; play a match against one";

/// One opponent, and the player's results against it.
#[derive(Clone, Debug, PartialEq)]
pub struct Rung {
    /// Its known rating, or `None` if [`Link`]s must supply one.
    pub rating: Option<f64>,
    /// The player's pairs against it, from the player's side; all zero if they did not meet.
    pub pentanomial: [u64; 5],
}

/// A match between two rungs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    /// The index of one rung.
    pub a: usize,
    /// The index of the other.
    pub b: usize,
    /// Their pairs, from `a`'s side.
    pub pentanomial: [u64; 5],
}

impl Link {
    pub(crate) fn contest(&self) -> Contest {
        Contest::new(self.a, self.b, &self.pentanomial)
    }
}

/// A rating with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rating {
    /// The likeliest rating.
    pub elo: f64,
    /// The lower end of the interval.
    pub elo_low: f64,
    /// Its upper end.
    pub elo_high: f64,
    /// False if the games leave one end open, as when every game was lost. That end is then
    /// [`MAX_ELO`] past the last rung, and only the other end means anything.
    pub bounded: bool,
}

impl Rating {
    /// The figure and all that limits it, to follow a word such as "Elo".
    pub fn in_words(&self, outside: Option<Outside>) -> String {
        let Self { elo, elo_low, elo_high, bounded } = *self;
        let figure = match (bounded, outside) {
            (true, _) => format!("{elo:.0} (95% interval {elo_low:.0} to {elo_high:.0})"),
            (_, Some(Outside::Below)) => {
                format!("under {elo_high:.0}; the games give no lower end")
            }
            (_, Some(Outside::Above)) => format!("over {elo_low:.0}; the games give no upper end"),
            (_, None) => {
                format!("about {elo:.0}, but the games are too few to bound it; raise --games")
            }
        };
        figure
            + match outside {
                Some(Outside::Below) => ".\nThat lies outside the ladder, under its weakest rung",
                Some(Outside::Above) => ".\nThat lies outside the ladder, over its strongest rung",
                None => "",
            }
    }
}

/// The side on which a rating lies beyond every rung that the player met.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outside {
    /// Under the weakest.
    Below,
    /// Over the strongest.
    Above,
}

/// The result of [`fit`].
#[derive(Clone, Debug, PartialEq)]
pub struct Fit {
    /// The player's rating.
    pub player: Rating,
    /// Set when that rating is an extrapolation.
    pub outside: Option<Outside>,
    /// Each rung's rating, in the order given; `None` if no games tie it to a rated rung.
    pub rungs: Vec<Option<Rating>>,
    /// Whether the results contradict any one set of ratings. The intervals are then widened.
    pub rungs_disagree: bool,
}

/// The maximum-likelihood rating of the player, with a profile-likelihood interval.
pub fn fit(rungs: &[Rung], links: &[Link]) -> Result<Fit, RatingError> {
    check(rungs, links).map_err(RatingError)?;
    let player = rungs.len();
    let met = (0..player).map(|index| Contest::new(player, index, &rungs[index].pentanomial));
    let contests = met.chain(links.iter().map(Link::contest));
    let known = rungs.iter().map(|rung| rung.rating.map(|elo| elo / ELO_PER_LOGIT));
    let model = Model::fit(known.chain([None]).collect(), contests);

    let elo = |index: usize| Some(model.rating(index)? * ELO_PER_LOGIT);
    let (weakest, strongest) = span((0..player).filter_map(elo));
    let limits = (weakest - MAX_ELO, strongest + MAX_ELO);
    let misfit = model.misfit();
    let rate = |index: usize| match rungs.get(index).and_then(|rung| rung.rating) {
        Some(elo) => Some(Rating { elo, elo_low: elo, elo_high: elo, bounded: true }),
        None => Some(profile(&model, index, elo(index)?, limits, misfit.unwrap_or(1.0))),
    };

    let rating = rate(player).ok_or_else(|| RatingError(UNANCHORED.into()))?;
    let opponents = (0..player).filter(|&index| rungs[index].pentanomial != [0; 5]);
    let (weakest, strongest) = span(opponents.filter_map(elo));
    // Half a point of slack, so that a level score against the last rung counts as inside.
    let outside = match rating.elo {
        elo if elo < weakest - 0.5 => Some(Outside::Below),
        elo if elo > strongest + 0.5 => Some(Outside::Above),
        _ => None,
    };
    let rungs = (0..player).map(rate).collect();
    Ok(Fit { player: rating, outside, rungs, rungs_disagree: misfit.is_some() })
}

fn check(rungs: &[Rung], links: &[Link]) -> Result<(), String> {
    let mut ratings = rungs.iter().filter_map(|rung| rung.rating);
    if let Some(elo) = ratings.find(|elo| !(0.0..=MAX_RATING).contains(&elo.abs())) {
        return Err(format!(
            "a rung's rating must be from -{MAX_RATING} to {MAX_RATING}, not {elo}"
        ));
    }
    if let Some(Link { a, b, .. }) =
        links.iter().find(|link| link.a == link.b || link.a.max(link.b) >= rungs.len())
    {
        return Err(format!("a link must join two different rungs of the ladder, not {a} and {b}"));
    }
    if rungs.iter().all(|rung| rung.pentanomial == [0; 5]) {
        return Err("the player finished no pair of games, so there is nothing to rate".into());
    }
    Ok(())
}

pub(crate) fn span(ratings: impl Iterator<Item = f64>) -> (f64, f64) {
    ratings
        .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), elo| (low.min(elo), high.max(elo)))
}

/// The ratings of one entrant that stay likely when all the others are fitted again around each.
pub(crate) fn profile(
    model: &Model,
    index: usize,
    elo: f64,
    limits: (f64, f64),
    misfit: f64,
) -> Rating {
    let allowed = match model.swept_pairs(index) {
        // Such games say nothing of how the two of a pair go together. This is the cost at the end of Wilson's
        // interval over pairs, which is what a match reports.
        Some(pairs) => 2.0 * pairs * (2.0 * COST_95 / pairs).ln_1p(),
        None => COST_95 * model.dispersion(index) * misfit,
    };
    let likely = |elo: f64| model.cost_of_rating(index, elo / ELO_PER_LOGIT) <= allowed;
    let elo = elo.clamp(limits.0, limits.1);
    let end = |limit: f64| (limit != elo && !likely(limit)).then(|| boundary(elo, limit, likely));
    let (low, high) = (end(limits.0), end(limits.1));
    Rating {
        elo,
        elo_low: low.unwrap_or(limits.0),
        elo_high: high.unwrap_or(limits.1),
        bounded: low.is_some() && high.is_some(),
    }
}
