//! Keeping real-time signals in order when one is put off.
//!
//! A signal that is queued again comes after those that were waiting behind it. So it is kept
//! here, a marked copy takes its place in the kernel's queue, and each delivery takes the oldest.

use crate::x86_64::kernel::SignalInfo;

/// Lower signals are never queued more than once.
const FIRST_REAL_TIME: i32 = 32;
/// The `si_errno` of a copy.
const MARK: i32 = 0x7075_726c;

/// All zeros is a valid value.
pub struct Backlog {
    signals: [SignalInfo; 8],
    length: usize,
}

impl Backlog {
    pub fn clear(&mut self) {
        self.length = 0;
    }

    /// Takes a signal that cannot be delivered now, and gives what to queue in its place.
    pub fn put_off(&mut self, info: &SignalInfo) -> SignalInfo {
        if info.number < FIRST_REAL_TIME || info.error == MARK || self.length == self.signals.len()
        {
            return *info;
        }
        self.signals[self.length] = *info;
        self.length += 1;
        SignalInfo { error: MARK, ..*info }
    }

    /// Exchanges a signal that has arrived for the oldest of its number.
    pub fn exchange(&mut self, info: &mut SignalInfo) {
        let kept = &mut self.signals[..self.length];
        let Some(oldest) = kept.iter().position(|older| older.number == info.number) else {
            return;
        };
        self.length -= usize::from(info.error == MARK);
        core::mem::swap(&mut kept[oldest], info);
        kept[oldest..].rotate_left(1);
    }
}
