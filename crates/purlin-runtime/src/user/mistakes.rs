//! A program's mistakes in using the API. Each kind gets one warning in a process.

use crate::guest::BlockSignals;
use crate::recorder::Process;
use alloc::format;
use core::fmt::Arguments;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

#[derive(Clone, Copy)]
pub enum Mistake {
    Nesting,
    Null,
    RegionId,
    CounterId,
    GroupId,
    MarkerId,
    CommId,
    CounterType,
    MarkerType,
    Value,
    OffTwice,
    NoRewindMark,
}

static WARNED: AtomicU32 = AtomicU32::new(0);

impl Mistake {
    #[cold]
    pub fn warn(self, text: Arguments) {
        let bit = 1 << self as u32;
        if WARNED.load(Relaxed) & bit != 0 || WARNED.fetch_or(bit, Relaxed) & bit != 0 {
            return;
        }
        let _signals = BlockSignals::new();
        let kind = if matches!(self, Self::Nesting) { "bad-nesting" } else { "user-api" };
        if let Some(process) = Process::start() {
            process.warn(kind, &format!("{text}"));
        }
    }

    /// For an id that `definer` did not give.
    #[cold]
    pub fn unknown_id(self, id: u32, definer: &str, outcome: &str) {
        self.warn(format_args!("the id {} did not come from {definer}; {outcome}", id as i32));
    }
}
