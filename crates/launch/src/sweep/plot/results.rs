//! The plot of a sweep's table: a row for each arm, with its mean, its interval and its runs.

use super::{document, label, text_width, ticks};
use crate::sweep::results::ArmReport;

const TEXT_COLUMNS: f64 = 40.0;
/// In the SVG's pixels.
const PLOT_WIDTH: f64 = 460.0;
const ROW_HEIGHT: f64 = 36.0;

/// The lowest and the highest Elo that is drawn.
fn span(arms: &[ArmReport]) -> (f64, f64) {
    super::span(arms.iter().flat_map(|arm| {
        arm.matches.iter().map(|each| each.elo).chain(arm.elo_low).chain(arm.elo_high)
    }))
}

/// A bar such as `|---o---|` for each arm, all on one scale.
pub fn text(arms: &[ArmReport]) -> Vec<String> {
    let (low, high) = span(arms);
    let column = |elo: f64| (TEXT_COLUMNS * (elo - low) / (high - low)) as usize;
    let bar = |arm: &ArmReport| {
        let [mean, first, last] = [arm.elo, arm.elo_low, arm.elo_high].map(|elo| elo.map(column));
        let letter = |at| match Some(at) {
            at if at == mean => 'o',
            at if at == first || at == last => '|',
            at if first < at && at < last => '-',
            _ => ' ',
        };
        (0..TEXT_COLUMNS as usize).map(letter).collect()
    };
    arms.iter().map(bar).collect()
}

pub fn svg(arms: &[ArmReport], opponent: &str) -> String {
    let (low, high) = span(arms);
    let left =
        24.0 + arms.iter().map(|arm| text_width(&arm.settings.to_string())).fold(0.0, f64::max);
    let bottom = 8.0 + ROW_HEIGHT * arms.len() as f64;
    let x = |elo: f64| left + PLOT_WIDTH * (elo - low) / (high - low);
    let mut parts = Vec::new();
    for (tick, text) in ticks(low, high) {
        let colour = if tick == 0.0 { "#666" } else { "#ddd" };
        parts.push(format!(r#"<path d="M{:.1} 8V{bottom}" stroke="{colour}"/>"#, x(tick)));
        parts.push(label(x(tick), bottom + 16.0, "middle", &text));
    }
    for (row, arm) in arms.iter().enumerate() {
        let y = 8.0 + ROW_HEIGHT * (row as f64 + 0.5);
        let circle =
            |elo, y: f64, look: &str| format!(r#"<circle cx="{:.1}" cy="{y}" {look}/>"#, x(elo));
        let bar = |(low, high)| {
            format!(
                r##"<path d="M{:.1} {y}H{:.1}" stroke="#1f63c6" stroke-width="2.5"/>"##,
                x(low),
                x(high)
            )
        };
        let ring = r##"r="2.5" fill="none" stroke="#555""##;
        parts.push(label(left - 10.0, y + 4.0, "end", &arm.settings.to_string()));
        parts.extend(arm.matches.iter().map(|each| circle(each.elo, y + 10.0, ring)));
        parts.extend(arm.elo_low.zip(arm.elo_high).map(bar));
        parts.extend(arm.elo.map(|elo| circle(elo, y, r##"r="5" fill="#1f63c6""##)));
    }
    let key = "Dots are means, bars their 95% intervals over seeds, and rings the runs";
    document(
        (left + PLOT_WIDTH + 24.0, bottom + 22.0),
        parts,
        [&format!("Elo against {opponent}"), key],
    )
}
