//! The Fortran names. MPI's own binding converts the arguments and calls the C function, where
//! the call is recorded; this only lends it the Fortran caller's site, and hides the other calls
//! that the binding makes.

use super::entry::Slot;
use super::table::Handler;
use crate::arch::CallFrame;
use crate::recorder::Moved;
use crate::thread::Guard;

pub extern "C" fn forward(frame: CallFrame, slot: &Slot) -> usize {
    let function = slot.function();
    // Fortran adds an error code, and the strings' lengths.
    let call = || slot.forward(frame, function.arity + 1 + function.strings);
    let Some(mut guard) = Guard::take(frame, None) else { return call() };
    let start = guard.state().recorder.now();
    let (result, reached_c) = guard.delegate(function.plain_form, call);

    // Attribute calls, and waits for no requests, never reach C.
    let recorder = &mut guard.state().recorder;
    if !reached_c && function.handler != Handler::Control {
        let end = recorder.now();
        if let Some(site) = recorder.site(&function.region, frame) {
            recorder.trace_enter(site, start);
            recorder.trace_leave(end);
            recorder.end(site, start..end, Moved::default());
        }
        if function.at.stype.exists() || function.handler == Handler::Init {
            let text = "some Fortran calls did not go through MPI's C functions, so their bytes and peers are missing";
            recorder.process.note("fortran-bypass", text);
        }
    }
    result
}
