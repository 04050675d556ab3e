//! What the translator calls at the start and end of a function that `--functions` has chosen,
//! and of its loops.

use crate::arch::Registers;
use crate::guest::loader;
use crate::guest::lock::Once;
use crate::thread;
use core::ops::Range;
use purlin_translate::{Crossing, Hooks};

/// Set beside the address in the token of a function that this library has a wrapper for,
pub const WRAPPED: usize = 1 << 63;
/// and in that of the executable's, which is the program's even when MPI calls it.
pub const IN_EXECUTABLE: usize = 1 << 62;

static OWN_CODE: Once<Range<usize>> = Once::new();

pub fn prepare() -> &'static Hooks {
    let own = loader::with_object_at(loader::own_address(), |object| object.span());
    OWN_CODE.set(own.unwrap_or_default());
    &Hooks { entered, returned, jumped, switched, crossed }
}

fn entered(token: usize, slot: usize, bases: [usize; 2]) {
    let address = token & !(WRAPPED | IN_EXECUTABLE);
    if token & WRAPPED != 0 {
        return enter_slowly(token, slot, bases);
    }
    thread::enter_function(address, slot, || enter_slowly(token, slot, bases));
}

#[inline(never)]
fn enter_slowly(token: usize, slot: usize, bases: [usize; 2]) {
    let address = token & !(WRAPPED | IN_EXECUTABLE);
    // SAFETY: at a function's first instruction, the stack pointer points to its return address.
    let return_address = unsafe { (slot as *const usize).read_unaligned() };
    let from_wrapper =
        token & WRAPPED != 0 && OWN_CODE.get().is_some_and(|own| own.contains(&return_address));
    let seen = thread::with(|state| {
        if !(from_wrapper && state.recorder.is_in_wrapper()) {
            let caller = Registers { return_address, stack: slot + 8, bases };
            state.recorder.enter_called(address, caller);
        }
    });
    if seen.is_none() && token & IN_EXECUTABLE != 0 {
        thread::enter_missed(address);
        thread::leave_missed(address);
    }
}

fn returned(slot: usize) {
    thread::with(|state| state.recorder.returned(slot));
}

fn jumped(stack: usize) {
    thread::before_jump(stack, |recorder| recorder.unwound_to(stack));
}

fn crossed(crossing: &'static Crossing, stack: usize, bases: [usize; 2]) {
    // The unwinder looks at the byte before a return address.
    let at = Registers { return_address: crossing.address + 1, stack, bases };
    thread::with(|state| state.recorder.cross(crossing.into, at));
}

fn switched() {
    thread::with(|state| state.recorder.expect_other_stacks());
}
