//! Logs and progress bars, which share stderr.

use std::io::Write;
use std::sync::LazyLock;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::registry::LookupSpan;
use tracing_subscriber::util::SubscriberInitExt;

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// `OUTPLY_LOG` sets the level: `error`, `warn`, `info` or `debug`.
pub fn start_logging() {
    let level =
        std::env::var("OUTPLY_LOG").ok().and_then(|text| text.parse().ok()).unwrap_or(Level::INFO);
    let lines = tracing_subscriber::fmt::layer().event_format(Line).with_writer(|| Stderr);
    tracing_subscriber::registry()
        .with(lines)
        .with(Targets::new().with_target("outply", level))
        .init();
}

/// A bar that logs print above. It is hidden unless stderr is a terminal.
pub fn bar(length: u64, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template)
        .expect("the template is a constant")
        .progress_chars("=> ");
    BARS.add(ProgressBar::new(length).with_style(style).with_finish(ProgressFinish::AndClear))
}

struct Stderr;

impl Write for Stderr {
    /// A log that nobody reads any more is no reason to stop training.
    fn write(&mut self, line: &[u8]) -> std::io::Result<usize> {
        let _ = BARS.suspend(|| std::io::stderr().write_all(line));
        Ok(line.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

struct Line;

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static>
    FormatEvent<S, N> for Line
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        mut out: Writer<'_>,
        event: &Event<'_>,
    ) -> std::fmt::Result {
        let label = if *event.metadata().level() <= Level::WARN { "warning: " } else { "" };
        write!(out, "{} {label}", jiff::ZonedDateTime::now().strftime("%H:%M:%S"))?;
        context.format_fields(out.by_ref(), event)?;
        writeln!(out)
    }
}
