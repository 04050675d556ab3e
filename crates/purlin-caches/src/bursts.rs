//! When to simulate. All threads and ranks of a host follow one [`Schedule`]. Whoever finds a
//! burst due starts it, so nobody waits for a rank that has been killed.

use crate::last::LastLevel;
use crate::sets::scatter;
use core::cell::Cell;
use core::ops::Range;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU32, AtomicU64};
use purlin_format::caches::GROUPS;

const MILLISECOND: u64 = 1_000_000;
/// A burst warms until the others have had a tick, and so have joined it.
const LEAST_WARMING: u64 = 5 * MILLISECOND;
/// It warms for at most a sixteenth of the run so far, within these bounds. For the first of
/// them it also waits for the threads that it expects.
const WARMING_LIMITS: [u64; 2] = [30 * MILLISECOND, 2000 * MILLISECOND];
/// A large last level takes longer to turn over. A burst in which a line arrives in every so many
/// nanoseconds goes on until it has.
const STREAMING_PACE: u64 = 200;
/// It measures for half as long as it has warmed, or for this long.
const LEAST_MEASURING: u64 = 5 * MILLISECOND;
/// The pause after a burst, in sixteenths of its length. So bursts take a fifth of the time,
const PAUSES: Range<u64> = 40..89;
/// but 2/7 at first: a short run has little time to meet all its code.
const EARLY_PAUSES: Range<u64> = 24..57;
const EARLY: u64 = 1000 * MILLISECOND;

/// The accesses after which a warming thread takes stock.
const WINDOW: u32 = 1 << 16;
/// A window is calm if fewer lines than this arrive in the last level,
const CALM_ARRIVALS: u32 = WINDOW / 1024;
/// and after so many calm ones in a row the thread's data is all there.
const CALM_WINDOWS: u32 = 4;

/// The current or latest burst of a host, in monotonic nanoseconds. Zeros are a new schedule.
#[derive(Default)]
#[repr(C)]
pub struct Schedule {
    /// The start of the first burst.
    origin: AtomicU64,
    start: AtomicU64,
    end: AtomicU64,
    /// From 1.
    number: AtomicU32,
    /// For even and odd bursts: the threads that are running, and have yet to join.
    expected: [AtomicU32; 2],
    /// How often a thread has joined any burst.
    joins: AtomicU32,
}

impl Schedule {
    /// Whether a burst is on.
    pub fn is_on(&self, now: u64) -> bool {
        now < self.end.load(Acquire)
    }

    /// Whether a burst is on, or should be.
    pub fn is_due(&self, now: u64) -> bool {
        let end = self.end.load(Acquire);
        let length = end.saturating_sub(self.start.load(Relaxed)).min(2 * WARMING_LIMITS[1]);
        // Irregular, so as not to keep step with the program's own rounds.
        let chance = scatter(scatter(end) >> 29) >> 32;
        let is_early = end.saturating_sub(self.origin.load(Relaxed)) < EARLY;
        let pauses = if is_early { EARLY_PAUSES } else { PAUSES };
        let sixteenths = pauses.start + chance % (pauses.end - pauses.start);
        now < end || now - end >= length / 16 * sixteenths
    }

    /// Starts a burst if one is due and none is on.
    pub fn start_if_due(&self, now: u64) {
        let (end, least) = (self.end.load(Acquire), now + LEAST_WARMING + LEAST_MEASURING);
        if now >= end
            && self.is_due(now)
            && self.end.compare_exchange(end, least, AcqRel, Relaxed).is_ok()
        {
            if end == 0 {
                self.origin.store(now, Relaxed);
            }
            self.start.store(now, Relaxed);
            // Those that the last burst expected in vain are forgotten.
            self.expected(self.number.load(Relaxed)).store(0, Relaxed);
            self.number.fetch_add(1, Release);
        }
    }

    fn expected(&self, burst: u32) -> &AtomicU32 {
        &self.expected[burst as usize % 2]
    }

    /// How long the burst has warmed, and how long it may.
    fn warming(&self, now: u64) -> (u64, u64) {
        let start = self.start.load(Relaxed);
        let age = start.saturating_sub(self.origin.load(Relaxed));
        (now.saturating_sub(start), (age / 16).clamp(WARMING_LIMITS[0], WARMING_LIMITS[1]))
    }

    /// Leaves time to measure after so much warming.
    fn prolong(&self, warmed: u64) {
        let end = self.start.load(Relaxed) + warmed + (warmed / 2).max(LEAST_MEASURING);
        // Not at every drain: all the host's threads read this line.
        if end > self.end.load(Relaxed) {
            self.end.fetch_max(end + MILLISECOND / 2, AcqRel);
        }
    }
}

/// One thread's part in a burst: it warms the model, and then measures.
#[derive(Default)]
pub struct Turn {
    burst: u32,
    /// The burst that expects it.
    promised: Cell<u32>,
    /// The schedule's, when it last looked.
    joins: u32,
    is_measuring: bool,
    /// Since it last asked whether to go on.
    drained: usize,
    /// In the current window.
    accesses: u32,
    arrivals: u32,
    /// It has simulated a whole window, which has warmed its private levels.
    has_begun: bool,
    has_turned_over: bool,
    /// The lines that all sharers have brought to the last level, up to a turnover.
    streamed: u32,
    calm_windows: u32,
}

impl Turn {
    /// The burst's number.
    pub fn burst(&self) -> u32 {
        self.burst
    }

    /// The group that its measurements go to, once it has warmed the model.
    pub fn group(&self) -> Option<usize> {
        self.is_measuring.then_some(self.burst as usize % GROUPS)
    }

    /// Says that the thread is running, so that the burst which is on, or else the next one,
    /// measures nothing before it has joined.
    pub fn promise(&self, schedule: &Schedule, now: u64) {
        let is_over = now >= schedule.end.load(Acquire);
        let burst = schedule.number.load(Acquire).wrapping_add(is_over.into());
        if burst != self.burst && self.promised.replace(burst) != burst {
            schedule.expected(burst).fetch_add(1, Relaxed);
        }
    }

    /// Takes note of simulated accesses, and of the lines that they brought to the last level.
    pub fn advance(&mut self, last: &LastLevel, accesses: usize, arrivals: u32) {
        self.drained += accesses;
        self.accesses += accesses as u32;
        self.arrivals += arrivals;
        if self.accesses >= WINDOW {
            let arrived = last.add_arrivals(self.arrivals, self.joins);
            self.has_turned_over = arrived >= last.turnover();
            self.streamed = arrived.min(last.turnover());
            let is_calm = self.arrivals < CALM_ARRIVALS;
            self.calm_windows = if is_calm { self.calm_windows + 1 } else { 0 };
            (self.accesses, self.arrivals, self.has_begun) = (0, 0, true);
        }
    }

    /// Whether the thread is to simulate. It joins the burst that is on, if that is a new one.
    pub fn goes_on(&mut self, schedule: &Schedule, now: u64) -> bool {
        let burst = schedule.number.load(Acquire);
        if burst != self.burst {
            schedule.joins.fetch_add(1, Relaxed);
            if self.promised.get() == burst {
                _ = schedule.expected(burst).try_update(Release, Relaxed, |it| it.checked_sub(1));
            }
            *self = Self { burst, ..Self::default() };
        }
        let is_complete = schedule.expected(burst).load(Acquire) == 0;
        // What was warm without a newcomer is not with it.
        let joins = schedule.joins.load(Relaxed);
        if joins != self.joins {
            (self.joins, self.has_turned_over, self.calm_windows) = (joins, false, 0);
        }
        let (warmed, limit) = schedule.warming(now);
        let limit = limit.max(u64::from(self.streamed) * STREAMING_PACE).min(WARMING_LIMITS[1]);
        // One string instruction may outlast the burst. It is still to be measured, and paid for.
        if core::mem::take(&mut self.drained) > WINDOW as usize {
            match self.is_measuring {
                true => _ = schedule.end.fetch_max(now, AcqRel),
                false => schedule.prolong(warmed.min(WARMING_LIMITS[1])),
            }
        }
        if now >= schedule.end.load(Acquire) {
            return false;
        }
        if !self.is_measuring {
            let is_warm = self.has_turned_over || self.calm_windows >= CALM_WINDOWS;
            let least = if is_complete { LEAST_WARMING } else { WARMING_LIMITS[0] };
            self.is_measuring = is_warm && warmed >= least || self.has_begun && warmed >= limit;
            schedule.prolong(warmed.min(limit));
        }
        true
    }
}
