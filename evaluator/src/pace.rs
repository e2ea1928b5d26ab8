//! How long an engine may think.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

/// An engine's limit: `depth=N`, `nodes=N`, `movetime=MILLISECONDS` or `tc=SECONDS+INCREMENT`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// Plies.
    Depth(u32),
    /// Nodes.
    Nodes(u64),
    /// A fixed time for each move.
    MoveTime(Duration),
    /// A clock for the game, and what each move adds to it.
    Clock(Duration, Duration),
}

impl Default for Pace {
    fn default() -> Self {
        Self::MoveTime(Duration::from_millis(100))
    }
}

const MAX_SECONDS: f64 = 86_400.0;

fn seconds(text: &str) -> Option<Duration> {
    text.parse()
        .ok()
        .filter(|value| (0.0..=MAX_SECONDS).contains(value))
        .map(Duration::from_secs_f64)
}

impl FromStr for Pace {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (key, value) = text.split_once('=').unwrap_or((text, ""));
        let count = |most: u64| value.parse().ok().filter(|count| (1..=most).contains(count));
        let clock = || {
            let (base, increment) = value.split_once('+').unwrap_or((value, "0"));
            Some(Self::Clock(seconds(base).filter(|base| !base.is_zero())?, seconds(increment)?))
        };
        let pace = match key.to_ascii_lowercase().as_str() {
            "depth" => count(200).map(|depth| Self::Depth(depth as u32)),
            "nodes" => count(u64::MAX).map(Self::Nodes),
            "movetime" => {
                count(1000 * MAX_SECONDS as u64).map(Duration::from_millis).map(Self::MoveTime)
            }
            "tc" => clock(),
            _ => None,
        };
        pace.ok_or_else(|| {
            format!(
                "{text:?} is no limit; write depth=N (1 to 200), nodes=N, movetime=MILLISECONDS or \
                 tc=SECONDS+INCREMENT"
            )
        })
    }
}

impl fmt::Display for Pace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Depth(depth) => write!(f, "depth={depth}"),
            Self::Nodes(nodes) => write!(f, "nodes={nodes}"),
            Self::MoveTime(time) => write!(f, "movetime={}", time.as_millis()),
            Self::Clock(base, increment) => {
                write!(f, "tc={}+{}", base.as_secs_f64(), increment.as_secs_f64())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_reads_back_as_it_was_written() {
        for text in ["depth=3", "nodes=5000", "movetime=20", "tc=10+0.1"] {
            assert_eq!(text.parse::<Pace>().unwrap().to_string(), text);
        }
        assert_eq!("TC=60".parse(), Ok(Pace::Clock(Duration::from_secs(60), Duration::ZERO)));
    }

    #[test]
    fn a_limit_that_an_engine_would_read_as_none_is_refused() {
        for text in
            ["depth=0", "nodes=0", "movetime=0", "tc=0+1", "tc=inf", "tc=1+-1", "depth", "time=3"]
        {
            assert!(text.parse::<Pace>().is_err(), "{text}");
        }
    }
}
