//! Calibrating `UCI_Elo`: a policy plays itself at rising temperatures.

use std::f32::consts::SQRT_2;
use std::ops::ControlFlow;

use outply_chess::{Game, Openings, Stream};
use outply_model::Policy;
use outply_rating::Dial;
use outply_rating::ladder::Link;
use outply_run::Error;
use tokio_util::sync::CancellationToken;

use crate::{Match, Player};

/// After 0, the temperatures rise by a factor of √2 from the first of these to the second.
const TEMPERATURES: (f32, f32) = (0.25, 46.0);
/// Each meets so many of those before it. Neighbours alone would add up their errors, and miss how the gaps
/// combine.
const OPPONENTS: usize = 2;
/// The dial ends this far below the policy's own rating, if it has not reached 0 by then.
const DEEPEST: f64 = 1500.0;

/// The terms of a calibration.
pub struct Calibration {
    /// Pairs of games in each match.
    pub pairs: usize,
    /// For the openings and the moves.
    pub seed: u64,
    /// How many threads play.
    pub threads: usize,
}

impl Calibration {
    /// The dial of a policy whose likeliest moves have the rating `top`. `None` if it was stopped.
    pub fn dial(
        &self,
        policy: &Policy,
        top: f64,
        stop: &CancellationToken,
    ) -> Result<Option<Dial>, Error> {
        let rising = std::iter::successors(Some(TEMPERATURES.0), |it| Some(it * SQRT_2));
        let player = |temperature| Player::sampling("", policy.duplicate(), temperature);
        let mut openings = Openings::new(self.seed).within(Stream::Evaluation);
        let (mut temperatures, mut links, mut fallen) = (vec![0.0], Vec::new(), 0.0);
        for temperature in rising.take_while(|&it| it < TEMPERATURES.1) {
            tracing::info!("calibrating UCI_Elo at temperature {temperature:.2}");
            let b = temperatures.len();
            for (a, &before) in temperatures.iter().enumerate().skip(b.saturating_sub(OPPONENTS)) {
                let openings: Vec<Game> = openings.by_ref().take(self.pairs).collect();
                let (colder, warmer) = (player(before), player(temperature));
                let seed = self.seed.wrapping_add(links.len() as u64);
                let terms = Match {
                    seed,
                    threads: self.threads,
                    ..Match::new(&colder, &warmer, &openings)
                };
                let tally = terms.play(stop, |_, _| ControlFlow::Continue(()))?.tally;
                if stop.is_cancelled() {
                    return Ok(None);
                }
                links.push(Link { a, b, pentanomial: tally.pentanomial });
                fallen += if a + 1 == b { tally.summary(seed).elo } else { 0.0 };
            }
            temperatures.push(temperature);
            if fallen > top.min(DEEPEST) {
                break;
            }
        }
        Ok(Some(Dial::fit(top, &temperatures, &links)))
    }
}
