//! The plot of a sweep's learning curves: each arm's Elo against steps, and beside that against core-minutes.

use super::{document, label, span, text_width, ticks};
use crate::sweep::curves::Point;
use crate::sweep::results::ArmReport;

/// In the SVG's pixels.
const WIDTH: f64 = 380.0;
const HEIGHT: f64 = 280.0;
const MARGIN: f64 = 56.0;
const TOP: f64 = 12.0;
/// They stay apart for readers who are colour-blind. Further arms repeat them, with dashes.
const COLOURS: [&str; 7] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333"];

fn colour(arm: usize) -> &'static str {
    COLOURS[arm % COLOURS.len()]
}

fn line(arm: usize, corners: &str) -> String {
    let (colour, dash) = (colour(arm), 3 * (arm / COLOURS.len()));
    format!(
        r#"<polyline points="{corners}" fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dash}"/>"#
    )
}

fn panel(arms: &[ArmReport], left: f64, axis: &str, along: fn(&Point) -> f64) -> Vec<String> {
    let points = || arms.iter().flat_map(|arm| &arm.curve);
    let (low, high) =
        span(points().flat_map(|it| [Some(it.elo), it.elo_low, it.elo_high]).flatten());
    let end = 1.02 * points().map(along).fold(1e-3, f64::max);
    let x = |value: f64| left + WIDTH * value / end;
    let y = |elo: f64| TOP + HEIGHT * (high - elo) / (high - low);
    let mut parts = vec![label(left + WIDTH / 2.0, TOP + HEIGHT + 34.0, "middle", axis)];
    for (elo, text) in ticks(low, high) {
        let colour = if elo == 0.0 { "#666" } else { "#ddd" };
        parts.push(format!(r#"<path d="M{left} {:.1}h{WIDTH}" stroke="{colour}"/>"#, y(elo)));
        parts.push(label(left - 6.0, y(elo) + 4.0, "end", &text));
    }
    parts.extend(
        ticks(0.0, end).map(|(at, text)| label(x(at), TOP + HEIGHT + 16.0, "middle", &text)),
    );
    for (number, ArmReport { curve, .. }) in arms.iter().enumerate() {
        let corner = |point: &Point, elo: Option<f64>| {
            Some(format!("{:.1},{:.1} ", x(along(point)), y(elo?)))
        };
        let upper = curve.iter().filter_map(|it| corner(it, it.elo_high));
        let band: String =
            upper.chain(curve.iter().rev().filter_map(|it| corner(it, it.elo_low))).collect();
        let colour = colour(number);
        parts.push(format!(r#"<polygon points="{band}" fill="{colour}" fill-opacity="0.14"/>"#));
        parts.push(line(
            number,
            &curve.iter().filter_map(|it| corner(it, Some(it.elo))).collect::<String>(),
        ));
        let dot = |it: &Point| {
            format!(
                r#"<circle cx="{:.1}" cy="{:.1}" r="2.5" fill="{colour}"/>"#,
                x(along(it)),
                y(it.elo)
            )
        };
        parts.extend(curve.iter().map(dot));
    }
    parts
}

pub fn svg(arms: &[ArmReport], opponent: &str) -> String {
    let mut parts = panel(arms, MARGIN, "Steps", |point| point.step as f64);
    parts.extend(panel(arms, WIDTH + 2.0 * MARGIN, "Core-minutes", |point| point.core_minutes));
    let (left, mut widest) = (2.0 * (WIDTH + MARGIN) + 16.0, 0.0f64);
    for (number, arm) in arms.iter().enumerate() {
        let (y, name) = (TOP + 8.0 + 20.0 * number as f64, arm.settings.to_string());
        parts.push(line(number, &format!("{left},{y} {},{y}", left + 22.0)));
        parts.push(label(left + 28.0, y + 4.0, "start", &name));
        widest = widest.max(text_width(&name));
    }
    let size = (left + 36.0 + widest, TOP + (HEIGHT + 40.0).max(20.0 * arms.len() as f64));
    let key = "Lines are means over seeds, and bands their 95% intervals";
    document(size, parts, [&format!("Elo against {opponent}"), key])
}
