//! The points of the charts. Each is a row of `metrics.jsonl` as it stands, and never a mean of rows.
//!
//! A long history is cut into buckets of equally many rows, and each bucket keeps the lowest and the
//! highest point of every metric. So memory and the answer's size are bounded, and no peak is lost.
//!
//! Reading a long history takes seconds. So each request reads a part, and rows from here and there stand in for
//! the rest until the page has asked often enough.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};

use outply_run::store::{Numbers, Run, StoreError};
use serde::{Deserialize, Serialize};

/// With two points to a bucket, a history of up to twice this many rows is shown whole.
const MAX_BUCKETS: usize = 400;
/// The bytes that the first request reads, and the most that a later one does.
const FIRST_BYTES: u64 = 4 << 20;
const MAX_BYTES: u64 = 128 << 20;

/// A step, the run's seconds by then, and a metric's value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Point(u64, f64, f64);

/// What the charts of a run show.
#[derive(Serialize)]
pub struct Series {
    /// Each metric's points, in order.
    series: BTreeMap<String, Vec<Point>>,
    /// Whether some rows have yet to be read, so that a peak may be missing.
    is_partial: bool,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Axis {
    Step,
    Seconds,
}

/// A stretch of a run that a chart is zoomed to. Without both ends it is the whole run.
#[derive(Clone, Copy, Default, Deserialize)]
pub struct Window {
    axis: Option<Axis>,
    from: Option<f64>,
    to: Option<f64>,
}

impl Window {
    /// Where a row lies on the chart's horizontal axis.
    fn x(&self, step: u64, seconds: f64) -> f64 {
        if matches!(self.axis, Some(Axis::Seconds)) { seconds } else { step as f64 }
    }
}

/// Where a row is in the file, and its step and seconds.
#[derive(Clone, Copy, PartialEq)]
struct Place(u64, u64, f64);

impl Place {
    fn of(bytes: &Range<u64>, row: &Numbers) -> Self {
        Self(bytes.start, row.step, row.seconds)
    }
}

#[derive(Clone)]
struct Bucket {
    first: Place,
    rows: usize,
    /// The lowest and the highest point of each metric, in the order of [`Envelope::names`].
    extremes: Vec<Option<[Point; 2]>>,
}

impl Bucket {
    /// Of equal values the lowest is the earlier and the highest the later, so a level line keeps its ends.
    fn add(&mut self, metric: usize, [low, high]: [Point; 2]) {
        if metric >= self.extremes.len() {
            self.extremes.resize(metric + 1, None);
        }
        let [lowest, highest] = self.extremes[metric].get_or_insert([low, high]);
        if low.2 < lowest.2 {
            *lowest = low;
        }
        if high.2 >= highest.2 {
            *highest = high;
        }
    }
}

/// The extremes of the rows read so far.
#[derive(Default)]
pub struct Envelope {
    names: Vec<String>,
    buckets: Vec<Bucket>,
    /// A full bucket has 2 to this power of rows.
    doublings: u32,
    /// The last row, the sum of its values, and where it ends.
    last: Option<(Place, f64, u64)>,
}

fn mark(bytes: &Range<u64>, row: &Numbers) -> (Place, f64, u64) {
    (Place::of(bytes, row), row.values.iter().map(|(_, value)| value).sum(), bytes.end)
}

impl Envelope {
    /// Reads more of the run's rows, and gives the points in `window`.
    pub fn series(&mut self, run: &Run, window: Window) -> Result<Series, StoreError> {
        let is_partial = self.catch_up(run)?;
        let series = match (window.from, window.to) {
            (Some(from), Some(to)) => self.zoomed(run, window, from..to)?.points(run, false)?,
            _ => self.points(run, is_partial)?,
        };
        Ok(Series { series, is_partial })
    }

    /// One row on each side is included, so that lines reach the edges.
    fn zoomed(&self, run: &Run, window: Window, x: Range<f64>) -> Result<Self, StoreError> {
        let is_before = |&Place(_, step, seconds): &Place| window.x(step, seconds) < x.start;
        let firsts = self.buckets.iter().map(|bucket| bucket.first);
        let mut start = firsts.take_while(is_before).last().map_or(0, |place| place.0);
        run.scan_metrics(start, |bytes, row| {
            if !is_before(&Place::of(&bytes, row)) {
                return ControlFlow::Break(());
            }
            start = bytes.start;
            ControlFlow::Continue(())
        })?;
        let mut zoomed = Self::default();
        zoomed.read(run, start, |_, row| window.x(row.step, row.seconds) > x.end)?;
        Ok(zoomed)
    }

    /// Says whether there is more to read.
    fn catch_up(&mut self, run: &Run) -> Result<bool, StoreError> {
        // A resumed run drops the rows after its checkpoint, and writes others in their place.
        if let Some(last) = self.last {
            let mut found = None;
            run.scan_metrics(last.0.0, |bytes, row| {
                found = Some(mark(&bytes, row));
                ControlFlow::Break(())
            })?;
            if found != Some(last) {
                *self = Self::default();
            }
        }
        let start = self.last.map_or(0, |(.., end)| end);
        let limit = start + (3 * start).clamp(FIRST_BYTES, MAX_BYTES);
        self.read(run, start, |end, _| end > limit)?;
        Ok(self.last.is_some_and(|(.., end)| end > limit))
    }

    /// Takes in the rows from byte `start` to the one that `is_last`, which is told where the row ends.
    fn read(
        &mut self,
        run: &Run,
        start: u64,
        is_last: impl Fn(u64, &Numbers) -> bool,
    ) -> Result<(), StoreError> {
        run.scan_metrics(start, |bytes, row| {
            self.push(&bytes, row);
            if is_last(bytes.end, row) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })
    }

    fn push(&mut self, bytes: &Range<u64>, row: &Numbers) {
        if self.buckets.last().is_none_or(|last| last.rows >= 1 << self.doublings) {
            self.buckets.push(Bucket {
                first: Place::of(bytes, row),
                rows: 0,
                extremes: Vec::new(),
            });
        }
        let (open, mut next) = (self.buckets.last_mut().expect("there is one now"), 0);
        open.rows += 1;
        for &(name, value) in &row.values {
            // Rows name their metrics in the same order, so the search seldom gets past its first guess.
            let known = (next..self.names.len()).chain(0..next).find(|&at| self.names[at] == name);
            let metric = known.unwrap_or_else(|| {
                self.names.push(name.into());
                self.names.len() - 1
            });
            open.add(metric, [Point(row.step, row.seconds, value); 2]);
            next = metric + 1;
        }
        self.last = Some(mark(bytes, row));
        if self.buckets.len() > MAX_BUCKETS {
            self.doublings += 1;
            self.buckets = self.buckets.chunks(2).map(joined).collect();
        }
    }

    /// The extremes, and the last row, which need not be one. With `is_partial`, rows of the unread part follow.
    fn points(
        &self,
        run: &Run,
        is_partial: bool,
    ) -> Result<BTreeMap<String, Vec<Point>>, StoreError> {
        let mut series = BTreeMap::<String, Vec<Point>>::new();
        for (name, both) in self.buckets.iter().flat_map(|it| self.names.iter().zip(&it.extremes)) {
            let Some(mut both) = *both else { continue };
            both.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
            series.entry(name.clone()).or_default().extend(both);
        }
        let mut add = |step, seconds, (name, value): (&str, f64)| {
            series.entry(name.into()).or_default().push(Point(step, seconds, value));
        };
        let Some((Place(start, last_step, _), ..)) = self.last else { return Ok(series) };
        run.scan_metrics(start, |_, row| {
            row.values.iter().for_each(|&value| add(row.step, row.seconds, value));
            ControlFlow::Break(())
        })?;
        if is_partial {
            let samples = run.sample_metrics(MAX_BUCKETS as u64, 1)?.into_iter().flatten();
            for row in samples.chain(run.recent_metrics(1)?).filter(|row| row.step > last_step) {
                row.values
                    .iter()
                    .for_each(|(name, &value)| add(row.step, row.seconds, (name, value)));
            }
        }
        series.values_mut().for_each(Vec::dedup);
        Ok(series)
    }
}

fn joined(buckets: &[Bucket]) -> Bucket {
    let mut all = buckets[0].clone();
    for later in &buckets[1..] {
        all.rows += later.rows;
        for (metric, both) in later.extremes.iter().enumerate() {
            both.inspect(|&both| all.add(metric, both));
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use outply_run::store::{FORMAT, Row, Writer};

    use super::*;

    const WHOLE: Window = Window { axis: None, from: None, to: None };

    fn write(writer: &Writer, steps: Range<u64>, kl: impl Fn(u64) -> f64) {
        for step in steps {
            let (seconds, values) = (step as f64 / 2.0, [("kl".into(), kl(step))].into());
            writer
                .add_metrics(&Row { format: FORMAT, step, seconds, values, ..Row::default() })
                .unwrap();
        }
    }

    #[test]
    fn every_point_is_a_row_and_peaks_the_last_row_and_a_zoom_are_kept_whole() {
        let folder = tempfile::tempdir().unwrap();
        let (writer, mut envelope) = (Writer::lock(folder.path()).unwrap(), Envelope::default());
        let kl = |step| if step == 7480 { 99.0 } else { (step * 37 % 11) as f64 };
        let mut points =
            |window| envelope.series(writer.run(), window).unwrap().series.remove("kl").unwrap();
        write(&writer, 1..801, kl);
        assert_eq!(points(WHOLE).len(), 800);
        write(&writer, 801..20_001, kl);
        let all = points(WHOLE);
        assert!((400..=801).contains(&all.len()) && all.is_sorted_by(|a, b| a.0 < b.0));
        assert!(all.iter().all(|&Point(step, _, value)| value == kl(step)));
        assert!(all.contains(&Point(7480, 3740.0, 99.0)) && all[all.len() - 1].0 == 20_000);

        let zoomed =
            points(Window { axis: Some(Axis::Seconds), from: Some(3700.0), to: Some(3800.0) });
        assert!(zoomed.iter().map(|point| point.0).eq(7399..=7601));
    }

    #[test]
    fn a_long_history_is_shown_from_end_to_end_at_once_and_with_its_peak_once_it_is_read() {
        let folder = tempfile::tempdir().unwrap();
        let (writer, mut envelope) = (Writer::lock(folder.path()).unwrap(), Envelope::default());
        let kl = |step| if step == 150_001 { 99 } else { step % 7 };
        let row = |step| {
            format!(
                "{{\"format\":1,\"step\":{step},\"seconds\":{step},\"phase\":\"grpo\",\"kl\":{}}}\n",
                kl(step)
            )
        };
        std::fs::write(
            folder.path().join("metrics.jsonl"),
            (1..=200_000).map(row).collect::<String>(),
        )
        .unwrap();
        for is_first in [true, false] {
            let Series { series, is_partial } = envelope.series(writer.run(), WHOLE).unwrap();
            let all = &series["kl"];
            assert!(all.windows(2).all(|pair| (1..1100).contains(&(pair[1].0 - pair[0].0))));
            assert!(all.iter().all(|&Point(step, _, value)| value == kl(step) as f64));
            assert_eq!((is_partial, all[all.len() - 1].0), (is_first, 200_000));
            assert_eq!(all.iter().any(|point| point.2 == 99.0), !is_first);
        }
    }

    #[test]
    fn rows_that_a_resumed_run_has_dropped_leave_the_charts() {
        let folder = tempfile::tempdir().unwrap();
        let (writer, mut envelope) = (Writer::lock(folder.path()).unwrap(), Envelope::default());
        write(&writer, 1..4, |_| 1.0);
        envelope.series(writer.run(), WHOLE).unwrap();
        writer.recover().unwrap();
        write(&writer, 1..6, |_| 2.0);
        let values = envelope.series(writer.run(), WHOLE).unwrap().series["kl"]
            .iter()
            .map(|it| it.2)
            .collect::<Vec<_>>();
        assert_eq!(values, [2.0; 5]);
    }
}
