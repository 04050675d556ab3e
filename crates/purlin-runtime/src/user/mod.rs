//! The user adapter: VampirTrace's API, for C and Fortran. `build/user_exports.rs` lists it.

mod call;
mod control;
mod counters;
mod definitions;
mod markers;
mod messages;
mod mistakes;
mod regions;

use crate::arch::{CallFrame, Route};
use crate::guest::KeepErrno;
use call::Call;

/// One function in one language. The dispatcher reads the first two words.
#[repr(C)]
struct Slot {
    handler: extern "C" fn(CallFrame, &Slot, f64) -> usize,
    stranger: usize,
    body: fn(&mut Call),
    fortran_arity: Option<u8>,
}

impl Slot {
    const fn new(body: fn(&mut Call), fortran_arity: Option<u8>) -> Self {
        Self { handler, stranger: 0, body, fortran_arity }
    }
}

include!(concat!(env!("OUT_DIR"), "/user_exports.rs"));

crate::arch::dispatcher!(dispatch, route);

extern "C" fn route(_: CallFrame, slot: &Slot) -> Route {
    Route { target: slot.handler as usize, is_handler: 1 }
}

/// The dispatcher leaves the first floating-point argument, if there is one, where it was.
extern "C" fn handler(frame: CallFrame, slot: &Slot, real: f64) -> usize {
    let _errno = KeepErrno::new();
    let mut call = Call::new(frame, slot.fortran_arity, real);
    (slot.body)(&mut call);
    call.result as usize
}
