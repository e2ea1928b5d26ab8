//! Telling centipawns from the other units that scores come in. A file does not say which it has.

/// How many of a file's rows are looked at.
pub const SAMPLED_ROWS: usize = 1000;
/// With fewer scores than this, whole numbers may all be small or positive by chance.
const ENOUGH: usize = 200;

/// What the scores in these rows seem to be, if they cannot be centipawns.
pub fn other_unit(rows: impl Iterator<Item = Vec<f64>>) -> Option<&'static str> {
    // A lone score is compared with nothing, so its unit does not matter.
    let mut scores: Vec<f64> = rows.filter(|row| row.len() > 1).flatten().collect();
    scores.retain(|&score| score != 0.0);
    scores.sort_by(|a, b| a.abs().total_cmp(&b.abs()));
    let (median, largest) = (scores.get(scores.len() / 2)?.abs(), scores.last()?.abs());
    let (is_plenty, has_fractions) =
        (scores.len() >= ENOUGH, scores.iter().any(|score| score.fract() != 0.0));
    if median < 10.0 && (is_plenty || has_fractions) {
        Some(if largest <= 1.0 { "probabilities or results" } else { "pawns" })
    } else if !is_plenty {
        None
    } else {
        let count = |over: f64| {
            scores.iter().filter(|it| (over..over + 20.0).contains(&(it.abs() - 0.5))).count()
        };
        let is_positive = scores.iter().all(|&score| score > 0.0);
        // Centipawns thin out as they grow, but chances crowd towards certainty.
        let crowds_at_100 = count(80.0) > 2 * count(60.0) && count(80.0) > scores.len() / 20;
        match largest {
            ..=100.0 if has_fractions || is_positive || crowds_at_100 => Some("percentages"),
            ..=1000.0 if is_positive => Some("thousandths of a win"),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_cannot_be_centipawns_is_named() {
        for (row, copies, unit) in [
            (&[0.47, 0.11][..], 1, Some("probabilities or results")),
            (&[1.0, 0.0, -1.0], 100, Some("probabilities or results")),
            (&[-0.31, -5.79, 100.0], 1, Some("pawns")),
            (&[-1.0, -6.0, 100.0], 100, Some("pawns")),
            (&[47.1, 10.6], 100, Some("percentages")),
            (&[-5.8, -78.8, 100.0], 100, Some("percentages")),
            (&[-6.0, 31.0, 65.0, -88.0, 97.0, -100.0], 100, Some("percentages")),
            (&[471.0, 106.0, 1000.0], 100, Some("thousandths of a win")),
            (&[-12.0, 31.0, 25.0, -48.0, 65.0, -100.0], 100, None),
            (&[-31.5, -579.25, 0.0, 0.0, 0.0], 100, None),
            (&[5.0, 2.0], 1, None),
            (&[20.5, 35.0], 3, None),
            (&[0.5], 1000, None),
            (&[0.0, 0.0], 1000, None),
        ] {
            assert_eq!(other_unit(std::iter::repeat_n(row.to_vec(), copies)), unit, "{row:?}");
        }
    }
}
