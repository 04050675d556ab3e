//! Changes that concern every thread: pauses, epochs, failures and unloaded libraries.
//!
//! Each moves one global number, so that a call checks for all of them with one comparison.

use super::process::Process;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Release};
use purlin_format::records::{Mark, MarkKind};
use purlin_format::write::Header;

static GENERATION: AtomicU32 = AtomicU32::new(0);
static UNLOADS: AtomicU32 = AtomicU32::new(0);

#[inline(always)]
pub fn generation() -> u32 {
    GENERATION.load(Acquire)
}

pub(super) fn changed() {
    GENERATION.fetch_add(1, Release);
}

pub fn unloads() -> u32 {
    UNLOADS.load(Acquire)
}

/// Says that code addresses may mean something else from now on.
pub fn modules_changed() {
    UNLOADS.fetch_add(1, Release);
    changed();
}

pub(super) struct Control {
    pub epoch: u32,
    pub paused_since: Option<u64>,
    ended_pauses: u64,
}

impl Control {
    pub fn new(header: Header, paused_since: Option<u64>) -> Self {
        header.set_pauses(0, paused_since);
        Self { epoch: 0, paused_since, ended_pauses: 0 }
    }

    fn paused_until(&self, now: u64) -> u64 {
        self.ended_pauses + self.paused_since.map_or(0, |since| now.saturating_sub(since))
    }
}

impl Process {
    /// Pauses or resumes recording in all threads.
    pub fn set_paused(&self, paused: bool) {
        let mut shared = self.lock();
        let (control, now) = (&mut shared.control, self.clock.now());
        if control.paused_since.is_some() != paused {
            control.ended_pauses = control.paused_until(now);
            control.paused_since = paused.then_some(now);
            self.is_paused.store(paused, Release);
            self.header.set_pauses(control.ended_pauses, control.paused_since);
            changed();
        }
    }

    /// Marks this moment. After a reset or a report, calls add up in new totals: that keeps a
    /// snapshot without copying anything, and without touching another thread's data.
    pub fn mark(&self, kind: MarkKind) {
        self.write(|shared| {
            let (control, ticks) = (&mut shared.control, self.clock.now());
            if matches!(kind, MarkKind::Reset | MarkKind::VerboseReport | MarkKind::ConciseReport) {
                control.epoch = control.epoch.saturating_add(1);
                changed();
            }
            let mark = Mark {
                kind,
                epoch: control.epoch,
                ticks,
                paused_ticks: control.paused_until(ticks),
            };
            shared.live.append(&mark, 0)
        });
    }
}
