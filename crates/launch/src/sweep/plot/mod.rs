//! A sweep's plots, and what they share of SVG.

pub mod curves;
pub mod results;

/// In the SVG's pixels, at its usual size of text.
const LETTER_WIDTH: f64 = 7.8;

/// The range of some values, with a margin.
fn span(values: impl Iterator<Item = f64> + Clone) -> (f64, f64) {
    let [low, high] = [f64::min, f64::max].map(|end| values.clone().reduce(end).unwrap_or(0.0));
    let margin = (0.04 * (high - low)).max(1.0);
    (low - margin, high + margin)
}

/// Up to eight round numbers within a range, each with its label.
fn ticks(low: f64, high: f64) -> impl Iterator<Item = (f64, String)> {
    let unit = 10f64.powf(((high - low) / 7.0).log10().floor());
    let strides = [1.0, 2.0, 5.0].map(|factor| factor * unit);
    let stride =
        strides.into_iter().find(|stride| 7.0 * stride >= high - low).unwrap_or(10.0 * unit);
    let decimals = (-stride.log10().floor()).max(0.0) as usize;
    let values = ((low / stride).ceil() as i64..=(high / stride).floor() as i64)
        .map(move |at| at as f64 * stride);
    values.map(move |value| (value, format!("{value:.decimals$}")))
}

/// `anchor` is `start`, `middle` or `end`.
fn label(x: f64, y: f64, anchor: &str, text: &str) -> String {
    let text = text.replace(char::is_control, " ").replace('&', "&amp;").replace('<', "&lt;");
    format!(
        r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{}</text>"#,
        text.replace('>', "&gt;")
    )
}

fn text_width(text: &str) -> f64 {
    LETTER_WIDTH * text.chars().count() as f64
}

/// A whole file, with its `captions` below the `parts`.
fn document((width, height): (f64, f64), parts: Vec<String>, captions: [&str; 2]) -> String {
    let width = width.max(24.0 + text_width(captions[0]));
    let [title, key] = [(16.0, captions[0]), (34.0, captions[1])]
        .map(|(below, text)| label(width / 2.0, height + below, "middle", text));
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0}" height="{:.0}" font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="white"/>
{}
{title}
<g font-size="11">{key}</g>
</svg>
"#,
        height + 44.0,
        parts.join("\n")
    )
}
