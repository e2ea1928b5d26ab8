//! The generalised sequential probability ratio test, over pairs.

use std::f64::consts::SQRT_2;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::elo::NELO_PER_DEVIATION;
use crate::likelihood::Observed;
use crate::{MAX_ELO, RatingError, score_from_elo};

/// The scale on which a test's hypotheses are stated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SprtModel {
    /// Normalised Elo. A test takes as long at any draw rate.
    #[default]
    Normalized,
    /// Ordinary Elo.
    Logistic,
}

impl FromStr for SprtModel {
    type Err = RatingError;

    fn from_str(text: &str) -> Result<Self, RatingError> {
        match text.to_ascii_lowercase().as_str() {
            "normalized" | "normalised" => Ok(Self::Normalized),
            "logistic" => Ok(Self::Logistic),
            _ => Err(RatingError(format!(
                "{text:?} is not an SPRT model; choose normalized or logistic"
            ))),
        }
    }
}

impl fmt::Display for SprtModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Normalized => "normalized",
            Self::Logistic => "logistic",
        })
    }
}

/// The hypothesis that a test accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    /// The edge is the lower one, rather than the higher.
    H0,
    /// The edge is the higher one, rather than the lower.
    H1,
}

/// A test of "A's edge is `elo0`" against "A's edge is `elo1`" that may be read after every pair.
///
/// ```
/// use outply_rating::{Sprt, SprtModel, Verdict};
///
/// let test = Sprt::new(0.0, 20.0, SprtModel::Normalized)?;
/// assert_eq!(test.verdict(&[1, 2, 4, 3, 2]), None);
/// assert_eq!(test.verdict(&[20, 60, 120, 100, 40]), Some(Verdict::H1));
/// # Ok::<(), outply_rating::RatingError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sprt {
    elo0: f64,
    elo1: f64,
    model: SprtModel,
    alpha: f64,
    beta: f64,
}

impl Sprt {
    /// A test with both error rates at 5%.
    pub fn new(elo0: f64, elo1: f64, model: SprtModel) -> Result<Self, RatingError> {
        if let Some(elo) =
            [elo0, elo1].into_iter().find(|elo| !(0.0..=MAX_ELO).contains(&elo.abs()))
        {
            let fault =
                format!("an SPRT hypothesis must be from -{MAX_ELO} to {MAX_ELO}, not {elo}");
            return Err(RatingError(fault));
        }
        if elo0 >= elo1 {
            return Err(RatingError(format!(
                "the first SPRT hypothesis ({elo0}) must be below the second ({elo1}), as in 0,5"
            )));
        }
        Ok(Self { elo0, elo1, model, alpha: 0.05, beta: 0.05 })
    }

    /// Like [`Self::new`], from hypotheses written `E0,E1`.
    pub fn parse(text: &str, model: SprtModel) -> Result<Self, RatingError> {
        let numbers = text.trim().trim_start_matches('[').trim_end_matches(']').split(',');
        match numbers.map(|number| number.trim().parse()).collect::<Vec<_>>()[..] {
            [Ok(elo0), Ok(elo1)] => Self::new(elo0, elo1, model),
            _ => Err(RatingError(format!(
                "{text:?} is not a pair of SPRT hypotheses; write two numbers, as in 0,5 or -1.75,0.25"
            ))),
        }
    }

    /// Sets the chances of accepting H1 when H0 holds (`alpha`), and H0 when H1 holds (`beta`).
    pub fn with_error_rates(self, alpha: f64, beta: f64) -> Result<Self, RatingError> {
        match [alpha, beta].into_iter().find(|rate| !(f64::MIN_POSITIVE..0.5).contains(rate)) {
            Some(rate) => Err(RatingError(format!(
                "an SPRT error rate must be above 0 and below 0.5, not {rate}; write 5% as 0.05"
            ))),
            None => Ok(Self { alpha, beta, ..self }),
        }
    }

    /// The edges that H0 and H1 claim.
    pub fn hypotheses(&self) -> (f64, f64) {
        (self.elo0, self.elo1)
    }

    /// The scale of the hypotheses.
    pub fn model(&self) -> SprtModel {
        self.model
    }

    /// The log-likelihood ratio of H1 to H0, each at its likeliest distribution of pair scores.
    pub fn llr(&self, pentanomial: &[u64; 5]) -> f64 {
        if *pentanomial == [0; 5] {
            return 0.0;
        }
        let observed = Observed::new(pentanomial);
        let cost = |elo: f64| match self.model {
            // A pair's deviation is a game's over √2.
            SprtModel::Normalized => observed.cost_of_t(SQRT_2 * elo / NELO_PER_DEVIATION),
            SprtModel::Logistic => observed.cost_of_mean(score_from_elo(elo)),
        };
        cost(self.elo0) - cost(self.elo1)
    }

    /// The ratios at which the test accepts H0 and H1.
    pub fn bounds(&self) -> (f64, f64) {
        ((self.beta / (1.0 - self.alpha)).ln(), ((1.0 - self.beta) / self.alpha).ln())
    }

    /// The hypothesis that these pairs establish, or `None` if more are needed.
    pub fn verdict(&self, pentanomial: &[u64; 5]) -> Option<Verdict> {
        let (lower, upper) = self.bounds();
        match self.llr(pentanomial) {
            llr if llr <= lower => Some(Verdict::H0),
            llr if llr >= upper => Some(Verdict::H1),
            _ => None,
        }
    }
}

/// The hypotheses with their unit, as in `0 against 5 nElo`.
impl fmt::Display for Sprt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unit = match self.model {
            SprtModel::Normalized => "nElo",
            SprtModel::Logistic => "Elo",
        };
        write!(f, "{} against {} {unit}", self.elo0, self.elo1)
    }
}
