//! What bounds a process's events: their size, its rank, and a window of time.

use super::Recorder;
use super::process::Process;
use alloc::format;
use core::ops::Range;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;
use purlin_format::event::GapReason;
use purlin_format::options::Options;
use purlin_format::records::ClockReading;
use purlin_format::{directory, system};
use rustix::fs::OFlags;

/// With a host's name: the file that holds the wall time at which its first process with a window
/// started. Other hosts' wall clocks may be far off.
const STARTED: &str = "started";

pub(super) struct Budget {
    bytes_left: AtomicU64,
    /// In monotonic time.
    window: Range<u64>,
}

impl Budget {
    pub fn new(options: &Options, directory: &[u8], now: ClockReading) -> Self {
        let window = options.window.as_ref().map_or(0..u64::MAX, |window| {
            let age = now.wall.saturating_sub(run_start(directory, now.wall));
            let time = |since: u64| now.monotonic.saturating_add(since).saturating_sub(age);
            time(window.start)..time(window.end)
        });
        Self { bytes_left: AtomicU64::new(options.max_size.unwrap_or(u64::MAX)), window }
    }

    /// Gives as many of the bytes as are left.
    pub fn take(&self, bytes: u64) -> u64 {
        let rest = |left: u64| Some(left.saturating_sub(bytes));
        self.bytes_left.fetch_update(Relaxed, Relaxed, rest).map_or(0, |left| left.min(bytes))
    }

    pub fn give_back(&self, bytes: u64) {
        self.bytes_left.fetch_add(bytes, Relaxed);
    }
}

fn run_start(directory: &[u8], now: u64) -> u64 {
    let path = directory::join(directory, &format!("{STARTED}.{}", directory::host()));
    if let Ok(file) = system::open(&path, OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL) {
        _ = system::write_at(&file, &now.to_le_bytes(), 0);
    }
    let written = system::read(&path).ok().and_then(|bytes| bytes.try_into().ok());
    written.map_or(now, u64::from_le_bytes)
}

impl Process {
    pub(super) fn note_budget(&self) {
        self.note("max-size", "the events have reached --max-size, and end early; totals go on");
    }

    pub(super) fn note_limits(&self) {
        if self.options.window.is_some() {
            self.note(
                "window",
                "events were kept only within --window; totals cover the whole run",
            );
        }
        if self.options.ranks.is_some() {
            self.note("ranks", "events were kept only for --ranks; totals cover all ranks");
        }
    }

    pub(super) fn keeps_events_at(&self, monotonic: u64) -> bool {
        self.keeps_events() && self.budget.window.contains(&monotonic)
    }

    fn keeps_events(&self) -> bool {
        let rank = self.rank().unwrap_or(0);
        let ranks = self.options.ranks.as_ref();
        ranks.is_none_or(|ranks| ranks.iter().any(|range| range.contains(&rank)))
    }
}

impl Recorder {
    pub(super) fn may_keep_events(&self) -> bool {
        self.in_window && !self.events_ended && self.process.keeps_events()
    }

    /// Does what is due by `now`.
    #[inline(always)]
    pub(super) fn watch_time(&mut self, now: u64) {
        if now >= self.next_check {
            self.check_time(now);
        }
    }

    #[cold]
    fn check_time(&mut self, now: u64) {
        self.next_check = self.process.pulse(now);
        if self.process.options.window.is_none() || self.events_ended {
            return;
        }
        let (window, reading) = (&self.process.budget.window, self.clock.reading());
        let ticks_at = |monotonic: u64| self.process.ticks_before(reading, monotonic).min(now);
        if reading.monotonic >= window.end {
            return self.end_events(Some((ticks_at(window.end), GapReason::Window)));
        }
        if !self.in_window && reading.monotonic >= window.start {
            let start = ticks_at(window.start).max(self.started);
            self.in_window = true;
            if self.process.options.trace {
                self.start_events(start);
            }
        }
        // A tick is at most two nanoseconds, so the next look is never late.
        let edge = if self.in_window { window.end } else { window.start };
        let due = reading.ticks.saturating_add((edge - reading.monotonic) / 2);
        self.next_check = self.next_check.min(due);
    }
}
