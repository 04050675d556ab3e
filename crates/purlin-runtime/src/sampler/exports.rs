//! Keeping samples out of the way of the program's own signal stacks.

use super::memory::NO_STACK;
use super::signal::BIT;
use super::source::Kind;
use super::{SMALL_STACK, current};
use crate::guest::loader::Next;
use core::ffi::c_int;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;
use libc::stack_t;

type SetAction = unsafe extern "C" fn(c_int, *const libc::sigaction, *mut libc::sigaction) -> c_int;
static SET_ACTION: Next<SetAction> = Next::new(c"sigaction");
static SET_STACK: Next<unsafe extern "C" fn(*const stack_t, *mut stack_t) -> c_int> =
    Next::new(c"sigaltstack");

/// The signals to whose handlers' masks we have added ours.
static WIDENED: AtomicU64 = AtomicU64::new(0);

pub fn prepare() {
    SET_ACTION.prepare();
    SET_STACK.prepare();
    super::interruptions::prepare();
}

/// The program never sees our signal stack, and its own takes that one's place.
#[cfg_attr(guest, unsafe(no_mangle))]
unsafe extern "C" fn sigaltstack(new: *const stack_t, old: *mut stack_t) -> c_int {
    // SAFETY: the program's arguments go to the function that it meant, and are read only once
    // they have proved readable. The handler changes none of these fields of the sampler.
    unsafe {
        let set = || SET_STACK.for_program().map_or(-1, |set| set(new, old));
        let sampler = current();
        if sampler.is_null() {
            return set();
        }
        let (process, stacks) = ((*sampler).process, &(*sampler).gear.stacks);
        let is_too_small = |new: stack_t| {
            new.ss_flags & libc::SS_DISABLE == 0
                && (libc::MINSIGSTKSZ..(*sampler).kind.least_signal_stack()).contains(&new.ss_size)
        };
        let is_readable = |offset| crate::guest::is_readable((new as usize).wrapping_add(offset));
        let is_given = !new.is_null() && is_readable(0) && is_readable(size_of::<stack_t>() - 8);
        if is_given && is_too_small(new.read_unaligned()) && process.is_this_one() {
            drop((*sampler).source.take());
            process.remark(&SMALL_STACK);
        }
        let result = set();
        if result == 0 && !old.is_null() && stacks.is_ours(&old.read_unaligned()) {
            old.write_unaligned(NO_STACK);
        }
        if is_given {
            stacks.offer();
        }
        result
    }
}

/// A sample waits for a handler that runs on a signal stack, which may have no room for both.
#[cfg_attr(guest, unsafe(no_mangle))]
unsafe extern "C" fn sigaction(
    signal: c_int,
    new: *const libc::sigaction,
    old: *mut libc::sigaction,
) -> c_int {
    let first_word = |action: *mut libc::sigaction| {
        action.wrapping_byte_add(core::mem::offset_of!(libc::sigaction, sa_mask)).cast::<u64>()
    };
    // SAFETY: the C library reads and writes the same structures, whose masks start with a word.
    unsafe {
        let mut widened = new.as_ref().copied().filter(|action| {
            let is_free = *first_word(new.cast_mut()) & BIT == 0;
            action.sa_flags & libc::SA_ONSTACK != 0 && is_free && Kind::is_timer_in_use()
        });
        let given = widened.as_mut().map_or(new, |action| {
            *first_word(action) |= BIT;
            core::ptr::from_ref(action)
        });
        let result = SET_ACTION.for_program().map_or(-1, |set| set(signal, given, old));
        if result != 0 {
            return result;
        }
        let bit = 1u64.wrapping_shl(signal.cast_unsigned());
        let before = match widened {
            Some(_) => WIDENED.fetch_or(bit, Relaxed),
            None if new.is_null() => WIDENED.load(Relaxed),
            None => WIDENED.fetch_and(!bit, Relaxed),
        };
        if before & bit != 0 && !old.is_null() {
            *first_word(old) &= !BIT;
        }
        result
    }
}
