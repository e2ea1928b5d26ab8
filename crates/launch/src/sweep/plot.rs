//! A sweep's plot: a row for each arm, with its mean, its interval and its runs.

use crate::sweep::results::ArmReport;

const TEXT_COLUMNS: f64 = 40.0;
/// In the SVG's pixels.
const PLOT_WIDTH: f64 = 460.0;
const ROW_HEIGHT: f64 = 36.0;
const LETTER_WIDTH: f64 = 7.8;

/// The lowest and the highest Elo that is drawn.
fn span(arms: &[ArmReport]) -> (f64, f64) {
    let all = || {
        arms.iter().flat_map(|arm| {
            arm.matches.iter().map(|each| each.elo).chain(arm.elo_low).chain(arm.elo_high)
        })
    };
    let (low, high) =
        (all().reduce(f64::min).unwrap_or(0.0), all().reduce(f64::max).unwrap_or(0.0));
    let margin = (0.04 * (high - low)).max(1.0);
    (low - margin, high + margin)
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

fn escaped(text: &str) -> String {
    text.replace(char::is_control, " ")
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}

pub fn svg(arms: &[ArmReport], opponent: &str) -> String {
    let (low, high) = span(arms);
    let letters =
        arms.iter().map(|arm| arm.settings.to_string().chars().count()).max().unwrap_or(0);
    let (left, bottom) =
        (24.0 + LETTER_WIDTH * letters as f64, 8.0 + ROW_HEIGHT * arms.len() as f64);
    let x = |elo: f64| format!("{:.1}", left + PLOT_WIDTH * (elo - low) / (high - low));
    let title = format!("Elo against {opponent}");
    let width = (left + PLOT_WIDTH + 24.0).max(24.0 + LETTER_WIDTH * title.chars().count() as f64);
    let height = bottom + 66.0;
    let mut parts = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0}" height="{height}" font-family="sans-serif" font-size="13">"#
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.into(),
    ];

    let unit = 10f64.powf(((high - low) / 7.0).log10().floor()).max(1.0);
    let stride = [1.0, 2.0, 5.0, 10.0]
        .map(|factor| factor * unit)
        .into_iter()
        .find(|stride| 7.0 * stride >= high - low)
        .unwrap_or(unit);
    for tick in
        ((low / stride).ceil() as i64..=(high / stride).floor() as i64).map(|at| at as f64 * stride)
    {
        let (at, colour) = (x(tick), if tick == 0.0 { "#666" } else { "#ddd" });
        parts.push(format!(r#"<path d="M{at} 8V{bottom}" stroke="{colour}"/>"#));
        parts.push(format!(
            r#"<text x="{at}" y="{}" text-anchor="middle">{tick}</text>"#,
            bottom + 16.0
        ));
    }
    for (row, arm) in arms.iter().enumerate() {
        let y = 8.0 + ROW_HEIGHT * (row as f64 + 0.5);
        let label = escaped(&arm.settings.to_string());
        parts.push(format!(
            r#"<text x="{:.1}" y="{}" text-anchor="end">{label}</text>"#,
            left - 10.0,
            y + 4.0
        ));
        let run = |elo| {
            format!(
                r##"<circle cx="{}" cy="{}" r="2.5" fill="none" stroke="#555"/>"##,
                x(elo),
                y + 10.0
            )
        };
        parts.extend(arm.matches.iter().map(|each| run(each.elo)));
        let bar = |(low, high)| {
            format!(
                r##"<path d="M{} {y}H{}" stroke="#1f63c6" stroke-width="2.5"/>"##,
                x(low),
                x(high)
            )
        };
        parts.extend(arm.elo_low.zip(arm.elo_high).map(bar));
        parts
            .extend(arm.elo.map(|elo| {
                format!(r##"<circle cx="{}" cy="{y}" r="5" fill="#1f63c6"/>"##, x(elo))
            }));
    }
    let key = "Dots are means, bars their 95% intervals over seeds, and rings the runs";
    for (below, size, text) in [(38.0, 13, escaped(&title)), (56.0, 11, key.into())] {
        parts.push(format!(
            r#"<text x="50%" y="{}" font-size="{size}" text-anchor="middle">{text}</text>"#,
            bottom + below
        ));
    }
    parts.join("\n") + "\n</svg>\n"
}
