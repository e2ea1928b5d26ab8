//! The lines that an engine writes during a search.

use outply_chess::Centipawns;

/// A line of output, as far as it matters here.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Line<'a> {
    Score(Score<'a>),
    /// The text of the move, which is empty if the engine gave none.
    BestMove(&'a str),
    Other,
}

/// An `info` line that has a score.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Score<'a> {
    pub value: Centipawns,
    /// 1 for the engine's best line.
    pub rank: u32,
    /// The first move of the line.
    pub first: Option<&'a str>,
}

pub(crate) fn parse(line: &str) -> Line<'_> {
    let mut words = line.split_ascii_whitespace();
    match words.next() {
        Some("bestmove") => Line::BestMove(words.next().unwrap_or_default()),
        Some("info") => score(words).map_or(Line::Other, Line::Score),
        _ => Line::Other,
    }
}

fn score<'a>(mut words: impl Iterator<Item = &'a str>) -> Option<Score<'a>> {
    let (mut value, mut rank, mut first) = (None, 1, None);
    while let Some(word) = words.next() {
        match word {
            // The rest of the line is free text.
            "string" => break,
            "multipv" => rank = words.next()?.parse().ok()?,
            "pv" => first = words.next(),
            "cp" => value = Some(Centipawns::saturating(words.next()?.parse().ok()?)),
            // `mate 0` is a mover who is already mated.
            "mate" => {
                let mates = words.next()?.parse::<i64>().ok()? > 0;
                value = Some(if mates { Centipawns::MATE } else { Centipawns::MATED });
            }
            _ => {}
        }
    }
    Some(Score { value: value?, rank, first })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(line: &str, expected: Option<i32>) {
        let found = match parse(line) {
            Line::Score(score) => Some(score.value.get()),
            _ => None,
        };
        assert_eq!(found, expected, "{line}");
    }

    #[test]
    fn scores_are_bounded_and_every_mate_is_ten_thousand() {
        check("info depth 2 score cp -35 nodes 9 pv e2e4 e7e5", Some(-35));
        check("info\tscore  cp 7 lowerbound\r", Some(7));
        check("info score cp 31999", Some(10_000));
        check("info score mate 12", Some(10_000));
        check("info score mate -1", Some(-10_000));
        check("info depth 0 score mate 0", Some(-10_000));
    }

    #[test]
    fn free_text_and_broken_lines_give_no_score() {
        for line in ["info string score cp 5", "info score cp", "info score cp x", "cp 5", ""] {
            check(line, None);
        }
    }
}
