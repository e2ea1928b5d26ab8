//! Simulated opponents whose true difference is known. Nothing here uses the crate under test.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

/// What kind of games two players have, in Elo.
#[derive(Clone, Copy)]
pub struct Style {
    pub name: &'static str,
    /// The lead that a side needs to win rather than draw.
    draw_margin: f64,
    /// What the opening gives to one colour, which ties the two games of a pair together.
    opening_bias: f64,
}

pub const DECISIVE: Style = Style { name: "no draws", draw_margin: 0.0, opening_bias: 0.0 };
pub const DRAWISH: Style = Style { name: "drawish", draw_margin: 240.0, opening_bias: 30.0 };
pub const BIASED: Style =
    Style { name: "biased openings", draw_margin: 150.0, opening_bias: 250.0 };
pub const STYLES: [Style; 3] = [DECISIVE, DRAWISH, BIASED];

/// The true chances of the five pair scores.
#[derive(Clone, Copy)]
pub struct Pairing([f64; 5]);

impl Pairing {
    pub fn with_elo(style: Style, elo: f64) -> Self {
        Self::solve(style, elo, |pairing| -400.0 * (1.0 / pairing.mean() - 1.0).log10())
    }

    pub fn with_nelo(style: Style, nelo: f64) -> Self {
        Self::solve(style, nelo, |pairing| {
            let mean = pairing.mean();
            let variance = pairing.average(|score| (score - mean).powi(2));
            800.0 / 10f64.ln() * (mean - 0.5) / (2.0 * variance).sqrt()
        })
    }

    fn solve(style: Style, target: f64, measure: impl Fn(Self) -> f64) -> Self {
        let (mut low, mut high) = (-3000.0, 3000.0);
        for _ in 0..60 {
            let lead = f64::midpoint(low, high);
            *(if measure(Self::with_lead(style, lead)) < target { &mut low } else { &mut high }) =
                lead;
        }
        Self::with_lead(style, low)
    }

    fn with_lead(style: Style, lead: f64) -> Self {
        let game = |lead: f64| {
            let wins = |lead: f64| 1.0 / (1.0 + 10f64.powf((style.draw_margin - lead) / 400.0));
            [wins(-lead), 1.0 - wins(lead) - wins(-lead), wins(lead)]
        };
        let mut chances = [0.0; 5];
        for (i, first) in game(lead + style.opening_bias).into_iter().enumerate() {
            for (j, second) in game(lead - style.opening_bias).into_iter().enumerate() {
                chances[i + j] += first * second;
            }
        }
        Self(chances)
    }

    fn average(self, f: impl Fn(f64) -> f64) -> f64 {
        (0..5).map(|kind| self.0[kind] * f(kind as f64 / 4.0)).sum()
    }

    fn mean(self) -> f64 {
        self.average(|score| score)
    }

    /// The half-points of one pair.
    pub fn pair(self, rng: &mut ChaCha8Rng) -> usize {
        let mut point: f64 = rng.random();
        let reached = |&kind: &usize| {
            point -= self.0[kind];
            point < 0.0
        };
        (0..4).find(reached).unwrap_or(4)
    }

    pub fn play(self, pairs: u32, rng: &mut ChaCha8Rng) -> [u64; 5] {
        let mut pentanomial = [0; 5];
        (0..pairs).for_each(|_| pentanomial[self.pair(rng)] += 1);
        pentanomial
    }
}
