//! The settings that a GUI can change.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use outply_rating::Dial;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

const TEMPERATURES: RangeInclusive<f32> = 0.0..=100.0;
const SEEDS: RangeInclusive<i32> = -1..=i32::MAX;
const TOP_KS: RangeInclusive<usize> = 0..=256;
const THREADS: RangeInclusive<usize> = 1..=1024;
const LINES: RangeInclusive<usize> = 1..=256;

/// GUIs and bots set these on any engine, and some give up on one that does not list them.
const WITHOUT_EFFECT: [(&str, &str); 4] = [
    ("Hash", "spin default 1 min 0 max 33554432"),
    ("Move Overhead", "spin default 0 min 0 max 60000"),
    ("SyzygyPath", "string default <empty>"),
    ("UCI_ShowWDL", "check default false"),
];

/// The values that a session begins with. A GUI can change each.
#[derive(Clone)]
pub struct Options {
    temperature: f32,
    seed: i32,
    /// 0 keeps every move.
    top_k: usize,
    pub(crate) threads: usize,
    pub(crate) lines: usize,
    pub(crate) ponder: bool,
    dial: Dial,
    limits_strength: bool,
    elo: i32,
}

impl Options {
    /// Takes values that the `parse_` functions have read. An empty `dial` offers no `UCI_Elo`.
    pub fn new(temperature: f32, top_k: usize, seed: i32, threads: usize, dial: Dial) -> Self {
        let (limits_strength, elo) = (false, dial.range().map_or(0, |range| *range.end()));
        Self {
            temperature,
            seed,
            top_k,
            threads,
            lines: 1,
            ponder: false,
            dial,
            limits_strength,
            elo,
        }
    }

    /// Begins with `UCI_LimitStrength` on, at this `UCI_Elo`.
    pub fn limited_to(mut self, elo: &str) -> Result<Self, String> {
        (self.elo, self.limits_strength) = (number(elo, self.ratings()?)?, true);
        Ok(self)
    }

    fn ratings(&self) -> Result<RangeInclusive<i32>, String> {
        self.dial.range().ok_or(
            "this checkpoint has no calibrated levels; run `outply checkpoints rate` on it".into(),
        )
    }

    /// The temperature to draw a move at, and how many of the likeliest to draw it from.
    pub(crate) fn sampling(&self) -> (f32, Option<usize>) {
        match self.limits_strength {
            true => (self.dial.temperature(self.elo.into()), None),
            false => (self.temperature, Some(self.top_k).filter(|&kept| kept > 0)),
        }
    }

    /// Reads a temperature, where 0 plays the likeliest move.
    pub fn parse_temperature(text: &str) -> Result<f32, String> {
        number(text, TEMPERATURES)
    }

    /// Reads how many of the likeliest moves to sample from, where 0 keeps all.
    pub fn parse_top_k(text: &str) -> Result<usize, String> {
        number(text, TOP_KS)
    }

    /// Reads a seed, where -1 takes a new one each time.
    pub fn parse_seed(text: &str) -> Result<i32, String> {
        number(text, SEEDS)
    }

    /// Reads a number of threads.
    pub fn parse_threads(text: &str) -> Result<usize, String> {
        number(text, THREADS)
    }

    /// The `option` lines of the handshake, with these values as the defaults.
    pub(crate) fn declarations(&self) -> Vec<String> {
        let effective = [
            // The protocol has no type for fractions.
            ("Temperature", format!("string default {}", self.temperature)),
            ("Seed", spin(self.seed, SEEDS)),
            ("TopK", spin(self.top_k, TOP_KS)),
            ("MultiPV", spin(self.lines, LINES)),
            ("Ponder", format!("check default {}", self.ponder)),
            ("Threads", spin(self.threads, THREADS)),
        ];
        let dial = self.dial.range().into_iter().flat_map(|range| {
            [
                ("UCI_LimitStrength", format!("check default {}", self.limits_strength)),
                ("UCI_Elo", spin(self.elo, range)),
            ]
        });
        let all = effective
            .into_iter()
            .chain(dial)
            .chain(WITHOUT_EFFECT.map(|(name, kind)| (name, kind.into())));
        all.map(|(name, kind)| format!("option name {name} type {kind}")).collect()
    }

    /// Changes one setting, or says why it is left as it was.
    pub(crate) fn set(&mut self, name: &str, value: &str) -> Result<(), String> {
        let refuse = |cause: String| format!("{name} is unchanged: {cause}");
        match name.to_ascii_lowercase().as_str() {
            "temperature" => self.temperature = Self::parse_temperature(value).map_err(refuse)?,
            "seed" => self.seed = Self::parse_seed(value).map_err(refuse)?,
            "topk" => self.top_k = Self::parse_top_k(value).map_err(refuse)?,
            "multipv" => self.lines = number(value, LINES).map_err(refuse)?,
            "threads" => self.threads = Self::parse_threads(value).map_err(refuse)?,
            "ponder" => self.ponder = truth(value).map_err(refuse)?,
            "uci_limitstrength" => {
                self.limits_strength = self.ratings().and(truth(value)).map_err(refuse)?
            }
            "uci_elo" => {
                self.elo = self.ratings().and_then(|range| number(value, range)).map_err(refuse)?
            }
            "" => return Err("write `setoption name NAME value VALUE`".into()),
            _ if WITHOUT_EFFECT.iter().any(|(known, _)| known.eq_ignore_ascii_case(name)) => {}
            _ => return Err(format!("unknown option {name:?}; `uci` lists the options")),
        }
        Ok(())
    }

    /// The start of the random stream that the seed names.
    pub(crate) fn rng(&self) -> ChaCha8Rng {
        ChaCha8Rng::seed_from_u64(u64::try_from(self.seed).unwrap_or_else(|_| rand::random()))
    }
}

fn spin<T: Display>(default: T, range: RangeInclusive<T>) -> String {
    format!("spin default {default} min {} max {}", range.start(), range.end())
}

fn truth(text: &str) -> Result<bool, String> {
    text.to_ascii_lowercase().parse().map_err(|_| "write true or false".into())
}

/// Reads a number within a range.
fn number<T>(text: &str, range: RangeInclusive<T>) -> Result<T, String>
where
    T: FromStr + PartialOrd + Display,
{
    let kind = if "0.5".parse::<T>().is_ok() { "number, such as 0.5," } else { "whole number" };
    (text.parse().ok().filter(|value| range.contains(value))).ok_or_else(|| {
        format!("write a {kind} from {} to {}, not {text:?}", range.start(), range.end())
    })
}
