//! Turning a process's ticks into seconds.

use crate::records::{ClockReading, ClockSource};
use std::sync::Arc;

/// A process's clock, set against the monotonic clock by its readings.
#[derive(Clone, Debug)]
pub struct Clock {
    /// At least one; ticks and monotonic times both ascend.
    readings: Vec<ClockReading>,
    nanoseconds_per_tick: f64,
    /// The first reading, in seconds since the run's start.
    pub(super) start_s: f64,
}

/// Turns many ticks into whole nanoseconds since the run's start, quickly while they ascend.
#[derive(Clone, Debug)]
pub struct Scale {
    clock: Arc<Clock>,
    /// The ticks between two readings, the time at their start, and nanoseconds per 2³² ticks.
    from: u64,
    length: u64,
    start: u64,
    rate: u64,
}

impl Scale {
    /// As [`Clock::time_s`], but never before the first reading.
    #[inline(always)]
    pub fn nanoseconds(&mut self, ticks: u64) -> u64 {
        if ticks.wrapping_sub(self.from) >= self.length {
            self.seek(ticks);
        }
        let since = u128::from(ticks.saturating_sub(self.from)) * u128::from(self.rate);
        self.start.saturating_add((since >> 32) as u64)
    }

    #[cold]
    fn seek(&mut self, ticks: u64) {
        let clock = &self.clock;
        let (index, rate) = clock.piece(ticks);
        let before = clock.readings[index];
        self.from = before.ticks;
        self.length = clock.readings.get(index + 1).map_or(u64::MAX, |it| it.ticks) - self.from;
        self.start = (clock.monotonic_s(before.monotonic) * 1e9).round() as u64;
        self.rate = (rate * (1u64 << 32) as f64).round() as u64;
    }
}

impl Clock {
    /// `None` if the readings do not give the length of a tick.
    pub(super) fn new(source: ClockSource, mut readings: Vec<ClockReading>) -> Option<Self> {
        readings.sort_by_key(|reading| reading.ticks);
        readings
            .dedup_by(|next, last| next.ticks == last.ticks || next.monotonic <= last.monotonic);
        let (first, last) = (readings.first()?, readings.last()?);
        let nanoseconds_per_tick = match source {
            ClockSource::Monotonic => 1.0,
            ClockSource::Tsc if readings.len() < 2 => return None,
            ClockSource::Tsc => {
                (last.monotonic - first.monotonic) as f64 / (last.ticks - first.ticks) as f64
            }
        };
        Some(Self { readings, nanoseconds_per_tick, start_s: 0.0 })
    }

    /// The readings, in order.
    pub fn readings(&self) -> &[ClockReading] {
        &self.readings
    }

    /// The reading at the process's start.
    pub fn first(&self) -> ClockReading {
        self.readings[0]
    }

    /// A duration in seconds.
    pub fn seconds(&self, ticks: u64) -> f64 {
        ticks as f64 * self.nanoseconds_per_tick / 1e9
    }

    /// The last reading up to a moment, and the nanoseconds per tick after it.
    fn piece(&self, ticks: u64) -> (usize, f64) {
        let index =
            self.readings.partition_point(|reading| reading.ticks <= ticks).saturating_sub(1);
        let before = self.readings[index];
        let rate = self.readings.get(index + 1).map_or(self.nanoseconds_per_tick, |after| {
            (after.monotonic - before.monotonic) as f64 / (after.ticks - before.ticks) as f64
        });
        (index, rate)
    }

    /// A converter for many moments.
    pub fn scale(&self) -> Scale {
        Scale { clock: Arc::new(self.clone()), from: 0, length: 0, start: 0, rate: 0 }
    }

    /// A moment, in seconds since the run's start. Across hosts it is only roughly right.
    pub fn time_s(&self, ticks: u64) -> f64 {
        let (index, rate) = self.piece(ticks);
        let before = self.readings[index];
        self.monotonic_s(before.monotonic)
            + ticks.wrapping_sub(before.ticks) as i64 as f64 * rate / 1e9
    }

    /// A moment, in seconds since 1970.
    pub fn wall_s(&self, ticks: u64) -> f64 {
        self.first().wall as f64 / 1e9 + self.time_s(ticks) - self.start_s
    }

    /// The same as [`Self::time_s`] for a monotonic time of the process's host.
    pub fn monotonic_s(&self, monotonic: u64) -> f64 {
        self.start_s + monotonic.wrapping_sub(self.first().monotonic) as i64 as f64 / 1e9
    }

    /// The monotonic time of the process's host at a moment.
    pub(super) fn monotonic_at(&self, ticks: u64) -> u64 {
        self.monotonic_after(self.time_s(ticks))
    }

    /// The same so many seconds after the run's start, but no earlier than the process's.
    pub(super) fn monotonic_after(&self, time_s: f64) -> u64 {
        self.first().monotonic.saturating_add(((time_s - self.start_s) * 1e9) as u64)
    }

    /// The ticks at a monotonic time of the process's host, no earlier than the last reading.
    pub(super) fn ticks_at(&self, monotonic: u64) -> u64 {
        let last = self.readings[self.readings.len() - 1];
        let since = monotonic.saturating_sub(last.monotonic) as f64 / self.nanoseconds_per_tick;
        last.ticks.saturating_add(since as u64)
    }
}
