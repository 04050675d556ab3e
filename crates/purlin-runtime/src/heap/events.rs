//! The counter of live bytes in a trace, and the markers, under VampirTrace's names.

use super::ledger::Ledger;
use crate::guest::lock::Once;
use crate::recorder::Counter;
use crate::thread;
use alloc::format;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;
use purlin_format::annotations::{MarkerKind, ValueKind};
use purlin_format::options::Options;

const NAME: &[u8] = b"Memory Allocation";

static COUNTER: Once<&Counter> = Once::new();
static WANTED: AtomicBool = AtomicBool::new(false);
static TRACED: AtomicBool = AtomicBool::new(false);

pub fn prepare(options: &Options) {
    if options.trace
        && let Some(counter) =
            Counter::named(NAME, b"bytes", b"LIBC-MALLOC", ValueKind::Unsigned, false)
    {
        COUNTER.set(counter);
    }
    TRACED.store(options.trace, Relaxed);
    WANTED.store(options.trace || options.heap_markers, Relaxed);
}

/// Whether each call is a region.
#[inline(always)]
pub fn are_traced() -> bool {
    TRACED.load(Relaxed)
}

/// Follows a block's start or end. The counter takes in those that are not `shown`, too.
#[inline(always)]
pub fn changed(ledger: &Ledger, bytes: u64, is_new: bool, shown: bool) {
    if WANTED.load(Relaxed) {
        record(ledger, bytes, is_new, shown);
    }
}

#[inline(never)]
fn record(ledger: &Ledger, bytes: u64, is_new: bool, shown: bool) {
    let (accounts, change) = (ledger.accounts, if is_new { bytes } else { bytes.wrapping_neg() });
    let options = &accounts.process.options;
    let live = options
        .trace
        .then(|| accounts.live_bytes.0.fetch_add(change, Relaxed).wrapping_add(change));
    if !shown {
        return;
    }
    thread::with(|state| {
        let (now, recorder) = (state.recorder.now(), &mut state.recorder);
        if !recorder.is_recording() {
            return;
        }
        if let Some(live) = live.filter(|_| recorder.is_tracing())
            && let Some(counter) = COUNTER.get()
        {
            recorder.value(now, counter, live);
        }
        if options.heap_markers {
            let text = format!("{} {bytes} Bytes", if is_new { "Allocated" } else { "Freed" });
            recorder.marker(now, MarkerKind::Hint, NAME, text.as_bytes());
        }
    });
}
