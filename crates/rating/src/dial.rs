//! The temperature at which a policy plays at a given rating.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::ladder::Link;
use crate::tournament;

/// A temperature, and the rating that matches gave it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Level {
    /// At 0 the policy plays its likeliest move.
    pub temperature: f32,
    /// Its rating.
    pub elo: f64,
}

/// Levels of one policy, each weaker than the one before.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dial(Vec<Level>);

impl Dial {
    /// From `matches` among rising `temperatures`, of which the first has the rating `top`. A level that the
    /// matches do not place below the one before it is left out.
    pub fn fit(top: f64, temperatures: &[f32], matches: &[Link]) -> Self {
        let ratings = tournament::fit(temperatures.len(), matches).ratings;
        let elo = |at: usize| ratings[at].filter(|it| it.bounded).map(|it| it.elo);
        let mut levels = vec![Level { temperature: temperatures[0], elo: top }];
        for (at, &temperature) in temperatures.iter().enumerate() {
            let level = elo(at)
                .zip(elo(0))
                .map(|(own, first)| Level { temperature, elo: top + own - first });
            let weakest = levels[levels.len() - 1].elo;
            levels.extend(level.filter(|level| level.elo < weakest - 1.0));
        }
        Self(levels)
    }

    /// The ratings that it can play at, if there is a choice. No rating is below 0.
    pub fn range(&self) -> Option<RangeInclusive<i32>> {
        let (low, high) =
            (self.0.last()?.elo.max(0.0).ceil() as i32, self.0.first()?.elo.round() as i32);
        (low < high).then_some(low..=high)
    }

    /// The temperature for a rating, between those of the nearest levels.
    pub fn temperature(&self, elo: f64) -> f32 {
        let at = self.0.iter().take_while(|level| level.elo > elo).count();
        match (at.checked_sub(1).map(|at| self.0[at]), self.0.get(at)) {
            (Some(above), Some(below)) => {
                let share = ((above.elo - elo) / (above.elo - below.elo)) as f32;
                above.temperature + share * (below.temperature - above.temperature)
            }
            (above, below) => above.or(below.copied()).map_or(0.0, |level| level.temperature),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rating_gets_the_temperature_between_its_levels_and_one_out_of_order_is_left_out() {
        // Scores of 75% are gaps of 400 log10(3) = 190.8. The third level beats the second.
        let link = |a, b, pentanomial| Link { a, b, pentanomial };
        let (ahead, behind) = ([0, 0, 50, 0, 50], [50, 0, 50, 0, 0]);
        let matches = [link(0, 1, ahead), link(1, 2, behind), link(1, 3, ahead)];
        let dial = Dial::fit(1500.0, &[0.0, 1.0, 2.0, 3.0], &matches);
        assert_eq!(dial.range(), Some(1119..=1500));
        for (elo, temperature) in [(1600.0, 0.0), (1404.6, 0.5), (1213.7, 2.0), (0.0, 3.0)] {
            assert!((dial.temperature(elo) - temperature).abs() < 0.01, "{elo}");
        }
        assert_eq!(Dial::fit(1500.0, &[0.0, 1.0], &[link(0, 1, [0, 0, 0, 0, 9])]).range(), None);
    }
}
