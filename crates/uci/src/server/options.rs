//! The settings that a GUI can change.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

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
    pub(crate) temperature: f32,
    seed: i32,
    /// 0 keeps every move.
    pub(crate) top_k: usize,
    pub(crate) threads: usize,
    pub(crate) lines: usize,
    pub(crate) ponder: bool,
}

impl Options {
    /// Takes values that the `parse_` functions have read.
    pub fn new(temperature: f32, top_k: usize, seed: i32, threads: usize) -> Self {
        Self { temperature, seed, top_k, threads, lines: 1, ponder: false }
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
        let all =
            effective.into_iter().chain(WITHOUT_EFFECT.map(|(name, kind)| (name, kind.into())));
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
            "ponder" => {
                let ponder = value.to_ascii_lowercase().parse();
                self.ponder = ponder.map_err(|_| refuse("write true or false".into()))?;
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
