//! From a host's recorded time to the common one. All times are nanoseconds.

use super::HostClock;
use purlin_format::read;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::Arc;

/// What has to be added to one clock to give another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Line {
    /// At time 0.
    pub offset: f64,
    /// For each nanosecond since.
    pub drift: f64,
}

impl Line {
    /// What is added at this time.
    pub fn at(self, time: f64) -> f64 {
        self.offset + self.drift * time
    }

    /// The other clock's time. It never falls as `time` rises.
    #[inline]
    pub(super) fn apply(self, time: u64) -> u64 {
        time.saturating_add_signed(self.at(time as f64) as i64)
    }

    /// The way back.
    pub(super) fn inverse(self) -> Line {
        let rate = 1.0 + self.drift;
        Line { offset: -self.offset / rate, drift: -self.drift / rate }
    }

    /// This, and then `next`.
    pub(super) fn then(self, next: Line) -> Line {
        let drift = self.drift + next.drift * (1.0 + self.drift);
        Line { offset: self.offset + next.at(self.offset), drift }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Correction {
    line: Line,
    repairs: Arc<[(u64, u64)]>,
    /// The times between two repairs, and what is added to them.
    span: Range<u64>,
    lift: u64,
}

impl Correction {
    pub fn of(host: &HostClock) -> Self {
        Correction { line: host.line, repairs: host.repairs.clone(), span: 0..0, lift: 0 }
    }

    pub fn apply(&mut self, recorded: u64) -> u64 {
        let time = self.line.apply(recorded);
        if !self.span.contains(&time) {
            let passed = self.repairs.partition_point(|&(from, _)| from <= time);
            let (from, lift) = self.repairs[..passed].last().copied().unwrap_or_default();
            let until = self.repairs.get(passed).map_or(u64::MAX, |&(from, _)| from);
            (self.span, self.lift) = (from..until, lift);
        }
        time.saturating_add(self.lift)
    }
}

/// Turns a process's ticks into nanoseconds since the run's start, quickly while they ascend.
#[derive(Clone, Debug)]
pub struct Scale {
    recorded: read::Scale,
    correction: Option<Correction>,
}

impl Scale {
    pub(super) fn new(recorded: read::Scale, correction: Option<Correction>) -> Self {
        Scale { recorded, correction }
    }

    /// One moment.
    #[inline(always)]
    pub fn nanoseconds(&mut self, ticks: u64) -> u64 {
        let recorded = self.recorded.nanoseconds(ticks);
        self.correction.as_mut().map_or(recorded, |correction| correction.apply(recorded))
    }
}
