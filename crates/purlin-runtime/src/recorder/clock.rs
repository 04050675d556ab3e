//! The clock that times calls.

use crate::arch::cycle_counter;
use purlin_format::records::{ClockReading, ClockSource};
use purlin_format::system;

#[derive(Clone, Copy)]
pub struct Clock(pub ClockSource);

impl Clock {
    /// The TSC if the kernel keeps its own time by it: it then has found it steady and equal
    /// on all CPUs.
    pub fn trusted() -> Self {
        let source =
            system::read(b"/sys/devices/system/clocksource/clocksource0/current_clocksource");
        Self(if source.as_deref() == Ok(b"tsc\n") {
            ClockSource::Tsc
        } else {
            ClockSource::Monotonic
        })
    }

    #[inline(always)]
    pub fn now(self) -> u64 {
        match self.0 {
            ClockSource::Tsc => cycle_counter(),
            ClockSource::Monotonic => monotonic(),
        }
    }

    /// All clocks at one moment: the tightest of a few tries, since any may be interrupted.
    pub fn reading(self) -> ClockReading {
        let attempt = |_| {
            let (before, monotonic, after) = (self.now(), system::monotonic(), self.now());
            let width = after.wrapping_sub(before);
            let ticks =
                if self.0 == ClockSource::Tsc { before.wrapping_add(width / 2) } else { monotonic };
            (width, ClockReading { ticks, monotonic, wall: system::wall() })
        };
        (0..3).map(attempt).min_by_key(|(width, _)| *width).unwrap_or_default().1
    }
}

#[inline(never)]
fn monotonic() -> u64 {
    system::monotonic()
}
