//! Running the program's `SA_ONSTACK` handlers where they would run natively.
//!
//! A thread has one signal stack in the kernel, and that stays ours: the program's may be long gone.
//! So the kernel calls [`entry`] in place of such a handler, which moves the signal's frame on.

use super::current;
use super::memory::NO_STACK;
use super::signal::{action_of, exchange_action};
use crate::arch::signal::{RED_ZONE, enter_relayed, move_frame, stack_pointer};
use core::ffi::c_int;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::SeqCst;
use purlin_translate::Relayed;

/// The program's handlers, by signal. One stays when it is replaced: its signal may be under way.
static HANDLERS: [AtomicUsize; 65] = [const { AtomicUsize::new(0) }; _];
/// A flag for which the kernel ignores a frame's signal stack, and so keeps ours at the return.
const NOT_TO_RESTORE: c_int = 1 << 30;

pub fn entry() -> usize {
    enter_relayed::<Program> as *const () as usize
}

/// The handler that [`entry`] stands for.
pub fn handler_of(signal: c_int) -> usize {
    HANDLERS.get(signal as usize).map_or(0, |handler| handler.load(SeqCst))
}

/// What to give the kernel for a handler that has `SA_ONSTACK`.
pub fn stand_in(signal: c_int, handler: usize) -> usize {
    match HANDLERS.get(signal as usize) {
        Some(kept) if handler > libc::SIG_IGN && handler != entry() => {
            kept.store(handler, SeqCst);
            entry()
        }
        _ => handler,
    }
}

/// Stands in for the handlers that were set before sampling began, but for the C library's.
pub fn adopt_handlers() {
    for signal in (1..32).chain(34..65) {
        if let Some(mut action) = action_of(signal).filter(|action| action.is_on_signal_stack()) {
            action.handler = stand_in(signal, action.handler);
            _ = exchange_action(signal, Some(&action));
        }
    }
}

pub struct Program;

impl crate::arch::signal::Relay for Program {
    unsafe extern "C" fn relay(signal: c_int, context: usize) -> Relayed {
        // SAFETY: the caller vouches for it.
        let shift = unsafe { move_to_native_place(context) }.unwrap_or(0);
        Relayed { handler: handler_of(signal), shift }
    }
}

/// Gives the distance by which the frame has moved. Otherwise the handler runs where it is.
///
/// # Safety
/// `context` must be 0, or that of a frame which the kernel has just made.
unsafe fn move_to_native_place(context: usize) -> Option<usize> {
    // SAFETY: it is this thread's, and samples change nothing that is read here.
    let gear = unsafe { &current().as_ref()?.gear };
    let ours = gear.stacks.for_signals();
    // SAFETY: the caller vouches for it.
    let interrupted = ours.contains(&context).then(|| unsafe { stack_pointer(context) })?;
    if ours.contains(&interrupted) {
        // A frame above is still in use, and the next signal would overwrite it once we had left.
        return None;
    }
    let mut shown = gear.stacks.programs();
    let (given, below) = (shown.ss_sp as usize, interrupted.wrapping_sub(RED_ZONE));
    let room = if shown.ss_flags == NO_STACK.ss_flags {
        // Only the thread's own stack: Go finds ours in the kernel, and counts on it for goroutines.
        gear.unwinder.is_on_own_stack(interrupted).then_some(0..below)?
    } else if below > given && below - given <= shown.ss_size {
        given..below
    } else {
        given..given.wrapping_add(shown.ss_size)
    };
    shown.ss_flags |= NOT_TO_RESTORE;
    // SAFETY: the frame is the first on our stack, and natively the kernel would write it there.
    unsafe { move_frame(context, ours.end, room, shown) }
}
