//! The points of the charts. Each is a row of `metrics.jsonl` as it stands, and never a mean of rows.
//!
//! A long history is cut into buckets of equally many rows, and each bucket keeps the lowest and the
//! highest point of every metric. So memory and the answer's size are bounded, and no peak is lost.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};

use outply_run::store::{Row, Run, StoreError};
use serde::{Deserialize, Serialize};

/// With two points to a bucket, a history of up to twice this many rows is shown whole.
const MAX_BUCKETS: usize = 400;

/// A step, the run's seconds by then, and a metric's value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Point(u64, f64, f64);

/// Each metric's points, in order.
pub type Series = BTreeMap<String, Vec<Point>>;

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

struct Bucket {
    /// Where its first row is in the file, and that row's step and seconds.
    first: (u64, u64, f64),
    rows: usize,
    extremes: BTreeMap<String, [Point; 2]>,
}

impl Bucket {
    fn of(offset: u64, row: &Row) -> Self {
        let both =
            |(name, &value): (&String, _)| (name.clone(), [Point(row.step, row.seconds, value); 2]);
        Self {
            first: (offset, row.step, row.seconds),
            rows: 1,
            extremes: row.values.iter().map(both).collect(),
        }
    }

    /// Of equal values the lowest is the earlier and the highest the later, so a level line keeps its ends.
    fn absorb(&mut self, later: Self) {
        self.rows += later.rows;
        for (name, [low, high]) in later.extremes {
            let [lowest, highest] = self.extremes.entry(name).or_insert([low, high]);
            if low.2 < lowest.2 {
                *lowest = low;
            }
            if high.2 >= highest.2 {
                *highest = high;
            }
        }
    }
}

/// The extremes of the rows read so far.
#[derive(Default)]
pub struct Envelope {
    buckets: Vec<Bucket>,
    /// A full bucket has 2 to this power of rows.
    doublings: u32,
    /// The last row, and its bytes in the file.
    last: Option<(Range<u64>, Row)>,
}

impl Envelope {
    /// Reads what the run has added since the last call, and gives the points in `window`.
    pub fn series(&mut self, run: &Run, window: Window) -> Result<Series, StoreError> {
        self.catch_up(run)?;
        let (Some(from), Some(to)) = (window.from, window.to) else { return Ok(self.points()) };
        let firsts = self.buckets.iter().map(|bucket| bucket.first);
        let before = firsts.take_while(|&(_, step, seconds)| window.x(step, seconds) < from);
        // One row on each side is included, so that lines reach the edges.
        let (mut zoomed, mut outside) = (Self::default(), None);
        run.scan_metrics(before.last().map_or(0, |(offset, ..)| offset), |bytes, row| {
            let x = window.x(row.step, row.seconds);
            if x < from {
                outside = Some((bytes, row));
                return ControlFlow::Continue(());
            }
            outside.take().into_iter().chain([(bytes, row)]).for_each(|each| zoomed.push(each));
            if x > to { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        outside.into_iter().for_each(|each| zoomed.push(each));
        Ok(zoomed.points())
    }

    fn catch_up(&mut self, run: &Run) -> Result<(), StoreError> {
        // A resumed run drops the rows after its checkpoint, and writes others in their place.
        if let Some(last) = &self.last {
            let mut found = None;
            run.scan_metrics(last.0.start, |bytes, row| {
                found = Some((bytes, row));
                ControlFlow::Break(())
            })?;
            if found.as_ref() != Some(last) {
                *self = Self::default();
            }
        }
        run.scan_metrics(self.last.as_ref().map_or(0, |(bytes, _)| bytes.end), |bytes, row| {
            self.push((bytes, row));
            ControlFlow::Continue(())
        })
    }

    fn push(&mut self, (bytes, row): (Range<u64>, Row)) {
        self.append(Bucket::of(bytes.start, &row));
        if self.buckets.len() > MAX_BUCKETS {
            self.doublings += 1;
            std::mem::take(&mut self.buckets).into_iter().for_each(|bucket| self.append(bucket));
        }
        self.last = Some((bytes, row));
    }

    fn append(&mut self, bucket: Bucket) {
        match self.buckets.last_mut().filter(|last| last.rows < 1 << self.doublings) {
            Some(open) => open.absorb(bucket),
            None => self.buckets.push(bucket),
        }
    }

    fn points(&self) -> Series {
        let newest = self.last.as_ref().map(|(bytes, row)| Bucket::of(bytes.start, row));
        let mut series = Series::new();
        for (name, &both) in self.buckets.iter().chain(&newest).flat_map(|bucket| &bucket.extremes)
        {
            let mut both = both;
            both.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
            series.entry(name.clone()).or_default().extend(both);
        }
        series.values_mut().for_each(Vec::dedup);
        series
    }
}

#[cfg(test)]
mod tests {
    use outply_run::store::{FORMAT, Writer};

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
            |window| envelope.series(writer.run(), window).unwrap().remove("kl").unwrap();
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
    fn rows_that_a_resumed_run_has_dropped_leave_the_charts() {
        let folder = tempfile::tempdir().unwrap();
        let (writer, mut envelope) = (Writer::lock(folder.path()).unwrap(), Envelope::default());
        write(&writer, 1..4, |_| 1.0);
        envelope.series(writer.run(), WHOLE).unwrap();
        writer.recover().unwrap();
        write(&writer, 1..6, |_| 2.0);
        let values = envelope.series(writer.run(), WHOLE).unwrap()["kl"]
            .iter()
            .map(|it| it.2)
            .collect::<Vec<_>>();
        assert_eq!(values, [2.0; 5]);
    }
}
