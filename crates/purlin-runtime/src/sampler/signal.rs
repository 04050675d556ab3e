//! The sampling signal, and its handler.
//!
//! It is glibc's own signal for `setuid`. That library lets no program block it, wait for it or
//! handle it, and its handler ignores a signal that no thread has sent.

use super::stack::Interrupted;
use super::{current, relay};
use crate::arch::signal::{Action, Handler, Relay};
use crate::arch::{Registers, on_stack};
use crate::guest::KeepErrno;
use core::ffi::{c_int, c_long, c_void};
use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::{AtomicBool, AtomicUsize};
use purlin_format::Errno;
use purlin_translate::Sampled;

pub const SIGNAL: c_int = 33;
/// Its bit in a set of signals.
pub const BIT: u64 = 1 << (SIGNAL - 1);

static IS_INSTALLED: AtomicBool = AtomicBool::new(false);
/// The C library's handler, or 0.
static CHAINED: AtomicUsize = AtomicUsize::new(0);

/// The result of `libc::syscall`. The caller keeps `errno`.
pub fn checked(result: c_long) -> Result<usize, Errno> {
    // SAFETY: the C library gives each thread a valid address.
    usize::try_from(result)
        .map_err(|_| Errno::from_raw_os_error(unsafe { *libc::__errno_location() }))
}

/// Gives the action as it was.
pub fn exchange_action(signal: c_int, new: Option<&Action>) -> Result<Action, Errno> {
    let (_errno, mut old) = (KeepErrno::new(), Action::default());
    let new = new.map_or(core::ptr::null(), core::ptr::from_ref);
    // SAFETY: both are the kernel's structure, and ours names a handler that is never unloaded.
    checked(unsafe { libc::syscall(libc::SYS_rt_sigaction, signal, new, &raw mut old, 8usize) })?;
    Ok(old)
}

pub fn action_of(signal: c_int) -> Option<Action> {
    exchange_action(signal, None).ok()
}

fn exchange(new: Option<&Action>) -> Result<usize, Errno> {
    Ok(exchange_action(SIGNAL, new)?.handler)
}

fn is_ours(handler: usize) -> bool {
    handler == on_signal as Handler as usize
}

pub fn install() -> Result<(), Errno> {
    let old = exchange(None)?;
    if !is_ours(old) {
        let chain = |old| {
            if old > libc::SIG_IGN && !is_ours(old) {
                CHAINED.store(old, SeqCst);
            }
        };
        chain(old);
        chain(exchange(Some(&Action::new(on_signal)))?);
    }
    if !IS_INSTALLED.swap(true, SeqCst) {
        relay::adopt_handlers();
    }
    Ok(())
}

/// Has the translator leave our handler in place, hand us the C library's, and relay as we do.
pub fn reserve() {
    purlin_translate::reserve_signal(
        SIGNAL as usize,
        &CHAINED,
        (relay::entry(), relay::Program::relay),
    );
}

pub fn is_installed() -> bool {
    IS_INSTALLED.load(SeqCst)
}

/// The C library puts its own handler in place when it starts its first thread.
pub fn keep_handler() {
    if is_installed() && CHAINED.load(SeqCst) == 0 {
        _ = install();
    }
}

pub fn is_displaced() -> bool {
    exchange(None).is_ok_and(|handler| !is_ours(handler))
}

/// A process inherits its mask, maybe from one that does without the C library.
pub fn unblock() {
    let (_errno, set) = (KeepErrno::new(), BIT);
    // SAFETY: the set is a local of the size that is given.
    unsafe {
        libc::syscall(libc::SYS_rt_sigprocmask, libc::SIG_UNBLOCK, &raw const set, 0usize, 8usize)
    };
}

/// It leaves the signal stack at once: one that a bare system call has set may be small.
unsafe extern "C" fn on_signal(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel has passed these, and has blocked all signals. The sampler is this
    // thread's, and nothing else runs on its stack.
    unsafe {
        if (*info).si_code == libc::SI_TKILL {
            if let Some(libc) = core::mem::transmute::<usize, Option<Handler>>(CHAINED.load(SeqCst))
            {
                libc(signal, info, context);
            }
        } else if let Some(sampler) = current().as_mut() {
            on_stack(&mut *sampler.gear.stacks.for_work(), || sample(sampler, context));
        }
    }
}

/// # Safety
/// `context` must be the one that the kernel has given the handler.
#[inline(never)]
unsafe fn sample(sampler: &mut super::Sampler, context: *mut c_void) {
    let record = |sampled| {
        let _errno = KeepErrno::new();
        sampler.sample(match sampled {
            Sampled::At { pc, stack, bases, is_branching } => Some(Interrupted {
                at: Registers { return_address: pc.wrapping_add(1), stack, bases },
                context: Some(context as usize),
                is_branching,
            }),
            Sampled::Translator => None,
        });
        // SAFETY: the caller vouches for it.
        unsafe { super::interruptions::mend(context) };
    };
    // SAFETY: the caller vouches for it.
    unsafe { purlin_translate::sample(context, record) }
}
