//! `omp_set_lock` and its kin, for both runtimes. As with a mutex, only a call that has to wait is
//! a region, which libomp's tool interface could not tell in advance.

use super::gomp::slots::{self, *};
use super::runtime::Runtime;
use super::teams::with_member;
use crate::arch::CallFrame;
use crate::guest::imports::Import;
use crate::guest::loader::Scope;
use crate::interpose::{Slot, arguments, forward, within};
use crate::recorder::Process;
use core::ffi::CStr;

/// The version that GCC used before 4.4, whose nested locks are laid out otherwise.
const OLD: &CStr = c"OMP_1.0";
/// How many rows lie between a `set` and its `test`.
const FORMS: usize = 4;

/// The old version of the function, if the caller wants that.
#[inline(always)]
fn old_version(frame: CallFrame, slot: &'static Slot, real: usize) -> Option<usize> {
    let is_old =
        |import: &Import| import.starts_with("omp_set_nest_lock") && import.version() == Some(OLD);
    let is_nested = (slot.index - omp_set_lock.index) % FORMS >= 2;
    (is_nested && slot.has_old_caller(frame, is_old))
        .then(|| Scope::of_library_at(real)?.find_version(slot.name, OLD))?
}

fn is_traced() -> bool {
    Process::running().is_some_and(|process| process.options.trace)
}

fn acquired(frame: CallFrame) {
    let [lock] = arguments(frame);
    is_traced().then(|| with_member(|member| member.acquired(lock as u64)));
}

pub unsafe extern "C" fn set(frame: CallFrame, slot: &'static Slot) -> usize {
    let (runtime, real) = Runtime::for_handler(frame, slot);
    // SAFETY: the program's argument goes to the function that it meant, or to its trying form.
    unsafe {
        if let Some(old) = old_version(frame, slot, real) {
            return forward(frame, old);
        }
        let test = runtime.function(slots::ALL[slot.index + FORMS]);
        if test.is_some_and(|test| forward(frame, test) as u32 != 0) {
            acquired(frame);
            return 0;
        }
        // Fortran's form follows C's, whose name it gets.
        let named = slots::ALL[slot.index - (slot.index - omp_set_lock.index) % 2];
        let [lock] = arguments(frame);
        let last = |recorder: &mut _, _| super::teams::trace_acquired(recorder, lock as u64);
        within(&named.region, |_| {}, || forward(frame, real), last)
    }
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
