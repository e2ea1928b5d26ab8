//! The values of `play.opponent`.

/// Whom the policy meets when a move is played out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opponent<'a> {
    /// The policy plays both sides.
    Itself,
    /// Any legal move.
    Random,
    /// Stockfish's best move at this depth.
    Stockfish(u32),
    /// The network of this name.
    Checkpoint(&'a str),
}

impl<'a> Opponent<'a> {
    /// Reads a player's name, as matches spell it.
    pub(crate) fn parse(name: Option<&'a str>) -> Result<Self, String> {
        let Some(name) = name else { return Ok(Self::Itself) };
        let lower = name.to_ascii_lowercase();
        match lower.split_once(':').unwrap_or((&lower, "")) {
            ("self", "") => Ok(Self::Itself),
            ("random", "") => Ok(Self::Random),
            (kind @ ("stockfish" | "uci"), limit) => {
                let depth = limit.strip_prefix("depth=").and_then(|depth| depth.parse().ok());
                let depth = depth.filter(|depth| kind == "stockfish" && (1..=30).contains(depth));
                depth.map(Self::Stockfish).ok_or(format!(
                    "play.opponent is {name:?}; the only engine that it can be is stockfish:depth=N, with N \
                     from 1 to 30"
                ))
            }
            _ => Ok(Self::Checkpoint(name)),
        }
    }
}
