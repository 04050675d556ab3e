//! The adapter for POSIX threads: their creation, and the calls in which they wait.

mod life;
mod locks;
mod waits;

pub use life::{PerThread, at_exit};

use crate::arch::CallFrame;
use crate::guest::loader::with_object_at;
use crate::guest::lock::Once;
use crate::interpose::{self, Slot};
use crate::recorder::{Process, Recorder};
use core::ops::Range;
use locks::{Mutex, Read, Spin, Write};
use purlin_format::records::Role;
use purlin_format::system::base_name;

interpose::table! { crate::interpose::dispatch_libc, "PTHREAD", Pthread;
    pthread_create => life::create, ThreadCreate;
    pthread_join => life::join, ThreadWait;
    pthread_timedjoin_np => life::join, ThreadWait;
    pthread_clockjoin_np => life::join, ThreadWait;
    pthread_mutex_lock => locks::lock::<Mutex>, Lock;
    pthread_mutex_timedlock => locks::timed::<Mutex>, Lock;
    pthread_mutex_clocklock => locks::clocked::<Mutex>, Lock;
    pthread_rwlock_rdlock => locks::lock::<Read>, Lock;
    pthread_rwlock_timedrdlock => locks::timed::<Read>, Lock;
    pthread_rwlock_clockrdlock => locks::clocked::<Read>, Lock;
    pthread_rwlock_wrlock => locks::lock::<Write>, Lock;
    pthread_rwlock_timedwrlock => locks::timed::<Write>, Lock;
    pthread_rwlock_clockwrlock => locks::clocked::<Write>, Lock;
    pthread_spin_lock => locks::lock::<Spin>, Lock;
    pthread_cond_wait => waits::versioned_condition, Condition;
    pthread_cond_timedwait => waits::versioned_condition, Condition;
    pthread_cond_clockwait => waits::condition, Condition;
    pthread_barrier_wait => waits::barrier, ThreadBarrier;
}

/// The code of an OpenMP runtime, whose waits are recorded as what they are for.
static OPENMP_RUNTIME: Once<Range<usize>> = Once::new();

/// Finds the real functions. Until [`start`], calls only jump to them.
pub fn prepare() {
    slots::ALL.iter().for_each(|slot| _ = slot.prepare());
}

pub fn start() {
    locks::prepare();
    waits::prepare();
    for slot in slots::ALL.iter().filter(|slot| slot.real() != 0) {
        // A checker in front of the C library, such as ThreadSanitizer, would take trying first
        // for the program's doing.
        if slot.region.role != Role::Lock || is_in_libc(slot.real()) {
            slot.install();
        }
    }
}

fn is_in_libc(address: usize) -> bool {
    let is_libc = |name: &[u8]| name.starts_with(b"libc.so") || name.starts_with(b"libpthread.so");
    with_object_at(address, |object| is_libc(base_name(object.name.to_bytes()))) == Some(true)
}

pub fn leave_out_calls_from(code: Range<usize>) {
    OPENMP_RUNTIME.set(code);
}

/// Runs `call`, as the slot's region if it is the program's own. See [`interpose::within`].
#[inline(always)]
fn as_region(
    frame: CallFrame,
    slot: &'static Slot,
    first: impl FnOnce(&mut Recorder),
    call: impl FnOnce() -> usize,
    last: impl FnOnce(&mut Recorder, usize),
) -> usize {
    let is_openmp = OPENMP_RUNTIME.get().is_some_and(|code| code.contains(&frame.return_address()));
    if is_openmp || Process::running().is_none() {
        return call();
    }
    interpose::within(&slot.region, first, call, last)
}
