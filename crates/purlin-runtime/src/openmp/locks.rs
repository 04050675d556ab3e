//! `omp_set_lock` and its kin, for both runtimes. As with a mutex, only a call that has to wait is
//! a region, which libomp's tool interface could not tell in advance.

use super::gomp::slots::{self, *};
use super::runtime::Runtime;
use super::teams::with_member;
use crate::arch::CallFrame;
use crate::guest::imports::Import;
use crate::guest::loader::Scope;
use crate::interpose::{Slot, arguments, call, forward, within};
use crate::recorder::{Process, Recorder};
use core::cell::Cell;
use core::ffi::CStr;

/// The version that GCC used before 4.4, whose nested locks are laid out otherwise.
const OLD: &CStr = c"OMP_1.0";
/// How many rows lie between a `set` and its `test`.
const FORMS: usize = 4;

#[inline(always)]
fn is_nested(slot: &Slot) -> bool {
    (slot.index - omp_set_lock.index) % FORMS >= 2
}

/// Whether a lock's function has anything to do. If not, its calls only jump on.
pub fn needs_handler(slot: &Slot) -> bool {
    slot.index < omp_test_lock.index || is_nested(slot) || is_traced()
}

/// The old version of the function, if the caller wants that.
#[inline(always)]
fn old_version(frame: CallFrame, slot: &'static Slot, real: usize) -> Option<usize> {
    #[inline(never)]
    fn find(frame: CallFrame, slot: &'static Slot, real: usize) -> Option<usize> {
        let is_old = |import: &Import| {
            import.starts_with("omp_set_nest_lock") && import.version() == Some(OLD)
        };
        slot.has_old_caller(frame, is_old)
            .then(|| Scope::of_library_at(real)?.find_version(slot.name, OLD))?
    }
    if is_nested(slot) { find(frame, slot, real) } else { None }
}

#[inline(always)]
fn is_traced() -> bool {
    Process::running().is_some_and(|process| process.options.trace)
}

#[inline(always)]
fn acquired(frame: CallFrame) {
    #[inline(never)]
    fn trace([lock]: [usize; 1]) {
        with_member(|member| member.acquired(lock as u64));
    }
    if is_traced() {
        trace(arguments(frame));
    }
}

pub unsafe extern "C" fn set(frame: CallFrame, slot: &'static Slot) -> usize {
    let (runtime, real) = Runtime::for_handler(frame, slot);
    // SAFETY: the program's argument goes to the function that it meant, or to its trying form.
    unsafe {
        if let Some(old) = old_version(frame, slot, real) {
            return forward(frame, old);
        }
        match runtime.function(slots::ALL[slot.index + FORMS]) {
            Some(test) if call(test, arguments::<1>(frame)) as u32 != 0 => acquired(frame),
            _ => wait(frame, slot, real),
        }
    }
    0
}

/// # Safety
/// `frame` must be a call of the slot's function, which is `real`.
#[inline(never)]
unsafe fn wait(frame: CallFrame, slot: &Slot, real: usize) {
    // Fortran's form follows C's, whose name it gets.
    let named = slots::ALL[slot.index - (slot.index - omp_set_lock.index) % 2];
    let [lock] = arguments(frame);
    let begun = Cell::new(None);
    let first = |recorder: &mut Recorder| begun.set(recorder.begin_lock_wait(frame.caller()));
    let last = |recorder: &mut Recorder, _| {
        recorder.end_lock_wait(begun.take());
        super::teams::trace_acquired(recorder, lock as u64);
    };
    // SAFETY: the caller vouches for it.
    within(&named.region, first, || unsafe { forward(frame, real) }, last);
}

pub unsafe extern "C" fn test(frame: CallFrame, slot: &'static Slot) -> usize {
    let (_, real) = Runtime::for_handler(frame, slot);
    // SAFETY: the program's argument goes to the function that it meant.
    let result = unsafe { forward(frame, old_version(frame, slot, real).unwrap_or(real)) };
    if result as u32 != 0 {
        acquired(frame);
    }
    result
}

pub unsafe extern "C" fn unset(frame: CallFrame, slot: &'static Slot) -> usize {
    let (_, real) = Runtime::for_handler(frame, slot);
    let [lock] = arguments(frame);
    is_traced().then(|| with_member(|member| member.releasing(lock as u64)));
    // SAFETY: the program's argument goes to the function that it meant.
    unsafe { forward(frame, old_version(frame, slot, real).unwrap_or(real)) }
}
