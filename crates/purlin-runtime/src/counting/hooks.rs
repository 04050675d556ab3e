//! What the translator calls at the start and end of a function that `--functions` has chosen.

use crate::arch::Registers;
use crate::thread;
use purlin_translate::Hooks;

/// Set beside the address in the token of a function that this library has a wrapper for.
pub const WRAPPED: usize = 1 << 63;

pub static HOOKS: Hooks = Hooks { entered, returned, moved };

fn entered(token: usize, slot: usize, bases: [usize; 2]) {
    // SAFETY: at a function's first instruction, the stack pointer points to its return address.
    let return_address = unsafe { (slot as *const usize).read_unaligned() };
    let caller = Registers { return_address, stack: slot + 8, bases };
    thread::with(|state| state.recorder.enter_called(token & !WRAPPED, caller));
}

fn returned(slot: usize) {
    thread::with(|state| state.recorder.returned(slot));
}

fn moved(stack: usize) {
    thread::with(|state| state.recorder.unwound_to(stack));
}
