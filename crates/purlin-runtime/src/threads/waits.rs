//! Condition variables and barriers.

use super::as_region;
use super::locks::word;
use crate::arch::{CallFrame, FIRST_LIBC};
use crate::guest::imports::Import;
use crate::guest::loader::Scope;
use crate::interpose::{Slot, arguments, forward, trace};
use crate::recorder::Recorder;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;
use purlin_format::records::Paradigm;
use purlin_format::threads::Barrier;

/// Indices of the 32-bit words of glibc's barrier: the arrivals of past rounds, and a round's.
const BARRIER_PASSED: usize = 1;
const BARRIER_COUNT: usize = 2;

/// The first versions of `pthread_cond_wait` and `pthread_cond_timedwait`.
static OLD: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];

fn old_version(slot: &Slot) -> &'static AtomicUsize {
    &OLD[usize::from(core::ptr::eq(slot, &super::slots::pthread_cond_timedwait))]
}

pub fn prepare() {
    for slot in [&super::slots::pthread_cond_wait, &super::slots::pthread_cond_timedwait] {
        // Another library in front of the C library would have got the old calls too.
        let old = Scope::NEXT.find_version(slot.name, FIRST_LIBC);
        let old = old.filter(|_| super::is_in_libc(slot.real()));
        old_version(slot).store(old.unwrap_or(slot.real()), Relaxed);
    }
}

/// Whether it shows that its module has the condition variables of before glibc 2.3.2, which are
/// laid out otherwise. The loader also gives those to a module that was linked without the C library.
fn is_old(import: &Import) -> bool {
    import.starts_with("pthread_cond_")
        && match import.version() {
            Some(version) => version == FIRST_LIBC,
            // A wait has no version either if the module was linked with this library.
            None => !import.name().to_bytes().ends_with(b"wait"),
        }
}

pub unsafe extern "C" fn versioned_condition(frame: CallFrame, slot: &'static Slot) -> usize {
    let real = match slot.has_old_caller(frame, is_old) {
        true => old_version(slot).load(Relaxed),
        false => slot.real(),
    };
    // SAFETY: the program's arguments go to the function that it meant.
    as_region(frame, slot, |_| {}, || unsafe { forward(frame, real) }, |_, _| {})
}

pub unsafe extern "C" fn condition(frame: CallFrame, slot: &'static Slot) -> usize {
    // SAFETY: the program's arguments go to the function that it meant.
    as_region(frame, slot, |_| {}, || unsafe { forward(frame, slot.real()) }, |_, _| {})
}

pub unsafe extern "C" fn barrier(frame: CallFrame, slot: &'static Slot) -> usize {
    let [barrier] = arguments(frame);
    let first = |recorder: &mut Recorder| {
        if recorder.is_tracing() {
            // SAFETY: it is the program's barrier, which cannot end before this thread has arrived.
            let [passed, count] =
                [BARRIER_PASSED, BARRIER_COUNT].map(|at| unsafe { word(barrier, at) });
            let instance = u64::from(passed / count.max(1)) + 1;
            trace(
                recorder,
                &Barrier { paradigm: Paradigm::Pthread, object: barrier as u64, instance },
            );
        }
    };
    // SAFETY: the program's arguments go to the function that it meant.
    as_region(frame, slot, first, || unsafe { forward(frame, slot.real()) }, |_, _| {})
}
