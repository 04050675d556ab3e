//! Keeping samples out of the way of the program's own signal stacks.

use super::{DISARMING_STACK, current, relay, signal};
use crate::guest::loader::Next;
use crate::guest::{BlockSignals, KeepErrno};
use core::ffi::c_int;
use libc::stack_t;

type SetAction = unsafe extern "C" fn(c_int, *const libc::sigaction, *mut libc::sigaction) -> c_int;
static SET_ACTION: Next<SetAction> = Next::new(c"sigaction");
static SET_STACK: Next<unsafe extern "C" fn(*const stack_t, *mut stack_t) -> c_int> =
    Next::new(c"sigaltstack");

pub fn prepare() {
    SET_ACTION.prepare();
    SET_STACK.prepare();
    super::interruptions::prepare();
}

/// The kernel has the program's signal stack only within this call, which it so checks and answers.
#[cfg_attr(guest, unsafe(no_mangle))]
unsafe extern "C" fn sigaltstack(new: *const stack_t, old: *mut stack_t) -> c_int {
    // SAFETY: the program's arguments go to the call that it meant, and `old` is read only once
    // that has written it. The handler changes none of these fields of the sampler.
    unsafe {
        let sampler = current();
        if sampler.is_null() {
            return SET_STACK.for_program().map_or(-1, |set| set(new, old));
        }
        let (process, stacks) = ((*sampler).process, &(*sampler).gear.stacks);
        // A child of `vfork` has no timer, and shares the sampler with its parent.
        let is_sampled = process.is_this_one();
        let _signals = BlockSignals::all();
        if is_sampled {
            stacks.withdraw();
        }
        // Not the C library's function: on the way there, the translator may let signals in.
        let result = libc::syscall(libc::SYS_sigaltstack, new, old) as c_int;
        let _errno = KeepErrno::new();
        if result == 0 && !old.is_null() && stacks.is_ours(&old.read_unaligned()) {
            old.write_unaligned(stacks.programs());
        }
        if is_sampled && !stacks.take_over() {
            drop((*sampler).source.take());
            process.remark(&DISARMING_STACK);
        }
        result
    }
}

/// A handler with `SA_ONSTACK` is relayed, which the program does not see.
#[cfg_attr(guest, unsafe(no_mangle))]
unsafe extern "C" fn sigaction(
    signal: c_int,
    new: *const libc::sigaction,
    old: *mut libc::sigaction,
) -> c_int {
    // SAFETY: the C library reads and writes the same structures.
    unsafe {
        let before = relay::handler_of(signal);
        let relayed = new
            .as_ref()
            .filter(|action| action.sa_flags & libc::SA_ONSTACK != 0 && signal::is_installed())
            .map(|&action| libc::sigaction {
                sa_sigaction: relay::stand_in(signal, action.sa_sigaction),
                ..action
            });
        let given = relayed.as_ref().map_or(new, core::ptr::from_ref);
        let result = SET_ACTION.for_program().map_or(-1, |set| set(signal, given, old));
        if result == 0 && !old.is_null() && (*old).sa_sigaction == relay::entry() {
            (*old).sa_sigaction = before;
        }
        result
    }
}
