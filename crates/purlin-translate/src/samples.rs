//! Telling the host's sampler where the program would be, had it run natively.
//!
//! The kernel calls the sampler's handler itself, at any instruction. Nothing is stepped or put
//! off, no lock is taken, and the thread goes on exactly where it was.

use crate::hooks::Saved;
use crate::points::{self, Location, PointKind};
use crate::signals::{self, Action};
use crate::x86_64::glue;
use crate::x86_64::kernel::{self, Context};
use crate::x86_64::state::{Thread, register::*};
use crate::{stream, threads};
use alloc::boxed::Box;
use core::ffi::c_void;
use core::mem::{replace, take};
use core::sync::atomic::Ordering::{Acquire, Release};
use core::sync::atomic::{AtomicPtr, AtomicUsize};

static RESERVED: AtomicPtr<Reserved> = AtomicPtr::new(core::ptr::null_mut());

/// The sampler's signal.
pub struct Reserved {
    pub signal: usize,
    /// The sampler's own.
    pub action: Action,
    /// Where it finds the program's handler.
    pub chained: &'static AtomicUsize,
    /// The handler that the host sets in place of some of the program's, and what that one calls.
    pub relay: (usize, Relay),
}

/// Takes a signal's number and context, and may move the frame to another stack.
pub type Relay = unsafe extern "C" fn(i32, usize) -> Relayed;

/// Where a signal goes on.
#[repr(C)]
pub struct Relayed {
    /// The code that handles it.
    pub handler: usize,
    /// How far its frame has moved, modulo the address space.
    pub shift: usize,
}

/// Does natively what the host's stand-in would, so that the frame's last place is known.
pub fn relay(handler: usize, signal: usize, context: &mut Context) -> Relayed {
    match reserved().map(|reserved| reserved.relay) {
        // SAFETY: the kernel has just made the frame.
        Some((stand_in, relay)) if handler == stand_in => unsafe {
            relay(signal as i32, &raw mut *context as usize)
        },
        _ => Relayed { handler, shift: 0 },
    }
}

/// What a thread was doing when it was sampled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sampled {
    /// Running the program's code or the host's, which can be unwound from these registers.
    At {
        /// The instruction's own address.
        pc: usize,
        /// The stack pointer before that instruction.
        stack: usize,
        /// RBP and RBX.
        bases: [usize; 2],
        /// It was in the code that is added to a call, a return or an indirect jump.
        is_branching: bool,
    },
    /// Work that it would not do natively: translating, simulating, handing a signal on, or
    /// reporting a call.
    Translator,
}

/// Keeps the handler that the host has just set for a signal in place. One that the program sets
/// is stored in `chained`, for the host's to call natively. This must come before [`crate::start`].
pub fn reserve_signal(signal: usize, chained: &'static AtomicUsize, relay: (usize, Relay)) {
    let reserved = Reserved { signal, action: signals::in_kernel(signal), chained, relay };
    RESERVED.store(Box::into_raw(Box::new(reserved)), Release);
}

pub fn reserved() -> Option<&'static Reserved> {
    // SAFETY: it is null or a leaked box.
    unsafe { RESERVED.load(Acquire).as_ref() }
}

/// Before signals are unblocked other than by the gate: a sample that has been waiting is the
/// translator's, though it will arrive in the program's code.
pub fn claim_waiting(thread: &mut Thread, mask: u64) {
    if let Some(reserved) = reserved() {
        thread.owes_sample = kernel::pending_signals() & !mask & signals::bit(reserved.signal) != 0;
    }
}

/// Runs `record`, which may unwind the stack, with what a signal has interrupted. Whatever that
/// calls runs natively. Without the translator, it gets the registers as they are.
///
/// # Safety
/// Only for a handler that the kernel has called with all signals blocked, and with its `ucontext_t`.
pub unsafe fn sample<T>(context: *mut c_void, record: impl FnOnce(Sampled) -> T) -> T {
    // SAFETY: the caller vouches for it.
    let context = unsafe { &mut *context.cast::<Context>() };
    let (stack, rax) = (*context.register(RSP), *context.register(RAX));
    let (pc, bases) = (context.pc, [RBP, RBX].map(|base| *context.register(base)));
    let Some(thread) = reserved().and_then(|_| threads::current()) else {
        return record(Sampled::At { pc, stack, bases, is_branching: false });
    };

    // SAFETY: the state is this thread's, and the code that is interrupted finds it as it left it.
    // Only the translator proper, which signals never interrupt, holds a reference to all of it.
    let (saved, is_owed, serving, spill) = unsafe {
        // As in a hook that has saved everything: the kernel has, and no call may be translated.
        let saved = replace(&mut (*thread).saved, Saved::All);
        (saved, take(&mut (*thread).owes_sample), (*thread).serving, (*thread).spill[0])
    };
    let location = points::locate(pc, |_| true);
    let is_branching =
        matches!(location, Some(Location::Within(start, point)) if point.is_branching(pc == start));
    let at = |pc, stack| Sampled::At { pc, stack, bases, is_branching };
    let result = match location {
        _ if is_owed || saved != Saved::NotInHook => record(Sampled::Translator),
        None if pc == glue::unblocked() && serving != 0 => record(at(serving, stack)),
        None if glue::all().contains(&pc) => record(Sampled::Translator),
        None => record(at(pc, stack)),
        Some(Location::Between) => record(Sampled::Translator),
        Some(Location::Within(_, point)) if point.place().is_simulating() => {
            record(Sampled::Translator)
        }
        Some(Location::Within(start, point)) => match (point.kind, point.place().address) {
            (PointKind::Overhead, _) => record(Sampled::Translator),
            (PointKind::Arriving, _) => record(at(rax, stack)),
            (PointKind::Pushed, pc) => record(at(pc, stack + 8)),
            // SAFETY: the thread has just stored this word of its stack, and gets it back.
            (PointKind::Returning, pc) => unsafe {
                let slot = stack as *mut usize;
                let entry = slot.read_unaligned();
                slot.write_unaligned(rax);
                let result = record(at(pc, stack));
                slot.write_unaligned(entry);
                result
            },
            (_, address) if point.spilled() == Some(RBX) && pc != start => {
                record(Sampled::At { pc: address, stack, bases: [bases[0], spill], is_branching })
            }
            (_, pc) => record(at(pc, stack)),
        },
    };
    if let Some(Location::Within(_, point)) = location
        && !point.place().is_simulating()
    {
        // SAFETY: as above; plain code does not use the stream.
        stream::on_sample(unsafe { &mut (*thread).stream }, pc, point, stack);
    }
    // SAFETY: as above.
    unsafe { (*thread).saved = saved };
    result
}
