//! The settings that a GUI can change.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

pub const TEMPERATURES: RangeInclusive<f32> = 0.0..=100.0;
pub const SEEDS: RangeInclusive<i32> = -1..=i32::MAX;
pub const TOP_KS: RangeInclusive<usize> = 0..=256;
pub const THREADS: RangeInclusive<usize> = 1..=1024;
const LINES: RangeInclusive<usize> = 1..=256;

/// GUIs and bots set these on any engine, and some give up on one that does not list them.
const WITHOUT_EFFECT: [(&str, &str); 4] = [
    ("Hash", "spin default 1 min 0 max 33554432"),
    ("Move Overhead", "spin default 0 min 0 max 60000"),
    ("SyzygyPath", "string default <empty>"),
    ("UCI_ShowWDL", "check default false"),
];

#[derive(Clone)]
pub struct Options {
    pub temperature: f32,
    pub seed: i32,
    /// 0 keeps every move.
    pub top_k: usize,
    pub threads: usize,
    pub lines: usize,
    pub ponder: bool,
}

impl Options {
    /// The `option` lines of the handshake, with these values as the defaults.
    pub fn declarations(&self) -> Vec<String> {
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
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), String> {
        let refuse = |cause: String| format!("{name} is unchanged: {cause}");
        match name.to_ascii_lowercase().as_str() {
            "temperature" => self.temperature = number(value, TEMPERATURES).map_err(refuse)?,
            "seed" => self.seed = number(value, SEEDS).map_err(refuse)?,
            "topk" => self.top_k = number(value, TOP_KS).map_err(refuse)?,
            "multipv" => self.lines = number(value, LINES).map_err(refuse)?,
            "threads" => self.threads = number(value, THREADS).map_err(refuse)?,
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
    pub fn rng(&self) -> ChaCha8Rng {
        ChaCha8Rng::seed_from_u64(u64::try_from(self.seed).unwrap_or_else(|_| rand::random()))
    }
}

fn spin<T: Display>(default: T, range: RangeInclusive<T>) -> String {
    format!("spin default {default} min {} max {}", range.start(), range.end())
}

/// Reads a number within a range.
pub fn number<T>(text: &str, range: RangeInclusive<T>) -> Result<T, String>
where
    T: FromStr + PartialOrd + Display,
{
    let kind = if "0.5".parse::<T>().is_ok() { "number, such as 0.5," } else { "whole number" };
    (text.parse().ok().filter(|value| range.contains(value))).ok_or_else(|| {
        format!("write a {kind} from {} to {}, not {text:?}", range.start(), range.end())
    })
}
