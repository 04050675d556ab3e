//! Mutexes, read-write locks and spin locks. Only a call that has to wait is a region.
//!
//! This runs inside allocators, so it calls neither the loader nor `malloc`.

use super::as_region;
use crate::arch::CallFrame;
use crate::guest::loader::{Next, Scope};
use crate::interpose::{Slot, arguments, call, forward, trace};
use crate::recorder::Recorder;
use core::cell::Cell;
use core::ffi::c_int;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicPtr, AtomicU8, AtomicU32};
use purlin_format::records::Paradigm;
use purlin_format::threads::Acquire;

/// Indices of the 32-bit words of glibc's locks. Static initialisers have made them a part of its ABI.
const MUTEX_STATE: usize = 0;
const MUTEX_OWNER: usize = 2;
const MUTEX_KIND: usize = 4;
const RWLOCK_WRITER: usize = 6;

/// Bits of a mutex's kind.
const RECURSIVE_OR_CHECKED: u32 = 3;
const ROBUST_OR_INHERITING: u32 = 16 | 32;
const HAS_CEILING: u32 = 64;
const SHARED: u32 = 128;

static TRY_MUTEX: Next<()> = Next::new(c"pthread_mutex_trylock");
static TRY_READ: Next<()> = Next::new(c"pthread_rwlock_tryrdlock");
static TRY_WRITE: Next<()> = Next::new(c"pthread_rwlock_trywrlock");
static TRY_SPIN: Next<()> = Next::new(c"pthread_spin_trylock");
/// The C library's `__libc_single_threaded`, if it has one.
static SINGLE_THREADED: AtomicPtr<AtomicU8> = AtomicPtr::new(core::ptr::null_mut());

pub fn prepare() {
    [&TRY_MUTEX, &TRY_READ, &TRY_WRITE, &TRY_SPIN].into_iter().for_each(Next::prepare);
    let flag = Scope::GLOBAL.find(c"__libc_single_threaded");
    SINGLE_THREADED.store(flag.unwrap_or(0) as *mut _, Relaxed);
}

/// # Safety
/// `object` must be one of the program's that has such a word.
#[inline(always)]
pub unsafe fn word(object: usize, index: usize) -> u32 {
    // SAFETY: the caller vouches for it.
    unsafe { &*(object as *const AtomicU32).add(index) }.load(Relaxed)
}

pub enum Attempt {
    Taken,
    /// The real call should not have to wait.
    Free,
    /// By the thread with this id, or 0 if the lock does not say.
    Held(u32),
}

pub trait Kind {
    /// # Safety
    /// `lock` must be the program's argument.
    unsafe fn attempt(lock: usize) -> Attempt;
}

/// # Safety
/// `lock` must be right for the function `trying`.
#[inline(always)]
unsafe fn try_with(trying: &Next<()>, lock: usize, holder: impl FnOnce() -> u32) -> Attempt {
    let Some(function) = trying.address() else { return Attempt::Free };
    // SAFETY: the caller vouches for it.
    match unsafe { call(function, [lock]) } as c_int {
        0 => Attempt::Taken,
        libc::EBUSY => Attempt::Held(holder()),
        _ => Attempt::Free,
    }
}

pub struct Mutex;

impl Kind for Mutex {
    #[inline(always)]
    unsafe fn attempt(lock: usize) -> Attempt {
        // SAFETY: the caller vouches for the mutex, and the flag is the C library's for good.
        unsafe {
            let kind = word(lock, MUTEX_KIND);
            let flag = SINGLE_THREADED.load(Relaxed).as_ref();
            if flag.is_some_and(|flag| flag.load(Relaxed) != 0) && kind & SHARED == 0 {
                // There, locking needs no atomic instruction, but trying does.
                return Attempt::Free;
            }
            let attempt = match kind & (ROBUST_OR_INHERITING | HAS_CEILING) {
                0 => try_with(&TRY_MUTEX, lock, || word(lock, MUTEX_OWNER)),
                _ => look_at(lock, kind),
            };
            match attempt {
                Attempt::Held(owner)
                    if kind & RECURSIVE_OR_CHECKED != 0
                        && owner == purlin_format::system::tid() =>
                {
                    Attempt::Free
                }
                attempt => attempt,
            }
        }
    }
}

/// Trying a robust or priority mutex has effects of its own: glibc leaves an unrecoverable one locked.
///
/// # Safety
/// `mutex` must be the program's argument.
#[cold]
unsafe fn look_at(mutex: usize, kind: u32) -> Attempt {
    // The other bits are flags, or the ceiling.
    let held = if kind & HAS_CEILING == 0 { 0x3fff_ffff } else { 0x7_ffff };
    // SAFETY: the caller vouches for it.
    let [state, owner] = [MUTEX_STATE, MUTEX_OWNER].map(|index| unsafe { word(mutex, index) });
    if state & held == 0 { Attempt::Free } else { Attempt::Held(owner) }
}

pub struct Read;

impl Kind for Read {
    #[inline(always)]
    unsafe fn attempt(lock: usize) -> Attempt {
        // SAFETY: the caller vouches for it.
        unsafe { try_with(&TRY_READ, lock, || word(lock, RWLOCK_WRITER)) }
    }
}

pub struct Write;

impl Kind for Write {
    #[inline(always)]
    unsafe fn attempt(lock: usize) -> Attempt {
        // SAFETY: the caller vouches for it.
        unsafe { try_with(&TRY_WRITE, lock, || word(lock, RWLOCK_WRITER)) }
    }
}

pub struct Spin;

impl Kind for Spin {
    #[inline(always)]
    unsafe fn attempt(lock: usize) -> Attempt {
        // SAFETY: the caller vouches for it.
        unsafe { try_with(&TRY_SPIN, lock, || 0) }
    }
}

pub unsafe extern "C" fn lock<K: Kind>(frame: CallFrame, slot: &'static Slot) -> usize {
    let [lock] = arguments(frame);
    // SAFETY: the program's arguments go to the function that it meant, or to its trying form.
    unsafe {
        match K::attempt(lock) {
            Attempt::Taken => 0,
            Attempt::Free => forward(frame, slot.real()),
            Attempt::Held(holder) => wait(frame, slot, holder),
        }
    }
}

/// A form with a deadline.
pub unsafe extern "C" fn timed<K: Kind>(frame: CallFrame, slot: &'static Slot) -> usize {
    let [_, deadline] = arguments(frame);
    // SAFETY: they are the program's arguments.
    unsafe { until::<K>(frame, slot, libc::CLOCK_REALTIME, deadline) }
}

/// A form with a clock and a deadline.
pub unsafe extern "C" fn clocked<K: Kind>(frame: CallFrame, slot: &'static Slot) -> usize {
    let [_, clock, deadline] = arguments(frame);
    // SAFETY: they are the program's arguments.
    unsafe { until::<K>(frame, slot, clock as c_int, deadline) }
}

/// A bad clock or deadline may be an error even if the lock is free, so then it is not tried.
///
/// # Safety
/// All must be the program's arguments.
unsafe fn until<K: Kind>(
    frame: CallFrame,
    slot: &'static Slot,
    clock: c_int,
    deadline: usize,
) -> usize {
    let is_valid = |time: &libc::timespec| (0..1_000_000_000).contains(&time.tv_nsec);
    // SAFETY: the caller vouches for it.
    unsafe {
        if [libc::CLOCK_REALTIME, libc::CLOCK_MONOTONIC].contains(&clock)
            && (deadline as *const libc::timespec).as_ref().is_some_and(is_valid)
        {
            lock::<K>(frame, slot)
        } else {
            forward(frame, slot.real())
        }
    }
}

/// # Safety
/// `frame` must be a call of the slot's function.
#[inline(never)]
unsafe fn wait(frame: CallFrame, slot: &'static Slot, holder: u32) -> usize {
    let [lock] = arguments(frame).map(|lock| lock as u64);
    // A robust mutex whose owner has died holds a mark in place of an id.
    let holder = (1..0x4000_0000).contains(&holder).then_some(holder);
    let begun = Cell::new(None);
    let first = |recorder: &mut Recorder| begun.set(recorder.begin_lock_wait(frame.caller()));
    let last = |recorder: &mut Recorder, error| {
        recorder.end_lock_wait(begun.take());
        if [0, libc::EOWNERDEAD].contains(&(error as c_int)) {
            trace(recorder, &Acquire { paradigm: Paradigm::Pthread, lock, holder });
        }
    };
    // SAFETY: the caller vouches for it.
    as_region(frame, slot, first, || unsafe { forward(frame, slot.real()) }, last)
}
