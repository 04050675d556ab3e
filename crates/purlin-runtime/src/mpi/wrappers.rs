//! Choosing the code that records a C function.
#![expect(clippy::redundant_closure, reason = "only a closure can be marked to be inlined")]

use super::call::{self, Call};
use super::entry::Slot;
use super::table::{FUNCTIONS, Function, Handler, index};
use super::{PerThread, access, collective, completion, create, lifecycle, point_to_point};
use crate::arch::CallFrame;
use crate::recorder::Moved;

pub type Wrapper = extern "C" fn(CallFrame, &Slot) -> usize;

#[inline(always)]
fn handle(call: &mut Call, state: &mut PerThread) -> Moved {
    match call.arguments.function.handler {
        Handler::Plain | Handler::Finalize | Handler::Control => call::plain(call, state),
        Handler::Poll => completion::poll(call, state),
        Handler::Init => lifecycle::init(call, state),
        Handler::Send => point_to_point::send(call, state),
        Handler::Receive => point_to_point::receive(call, state),
        Handler::Exchange => point_to_point::exchange(call, state),
        Handler::Probe => point_to_point::probe(call, state),
        Handler::ReceiveMatched => point_to_point::receive_matched(call, state),
        Handler::Start => completion::start(call, state),
        Handler::Complete => completion::complete(call, state),
        Handler::Cancel => completion::cancel(call, state),
        Handler::FreeRequest => completion::free(call, state),
        Handler::Collective(_) => collective::collective(call, state),
        Handler::Create(_) => create::create(call, state),
        Handler::Free(_) => create::free(call, state),
        Handler::Access(_) | Handler::AccessAll(_) => access::access(call, state),
    }
}

/// Serves any function, by reading its row.
extern "C" fn general<const TRACED: bool>(frame: CallFrame, slot: &Slot) -> usize {
    call::record(
        frame,
        slot,
        slot.function(),
        TRACED,
        #[inline(always)]
        |call, state| handle(call, state),
    )
}

/// The same code, compiled for one row. That halves the cost of a call.
extern "C" fn special<const INDEX: usize, const TRACED: bool>(
    frame: CallFrame,
    slot: &Slot,
) -> usize {
    call::record(
        frame,
        slot,
        &FUNCTIONS[INDEX],
        TRACED,
        #[inline(always)]
        |call, state| handle(call, state),
    )
}

pub fn choose(index: usize, function: &Function) -> Wrapper {
    macro_rules! specialise {
        ($($name:ident)*) => {
            match index {
                $(index::$name => [special::<{ index::$name }, false>, special::<{ index::$name }, true>],)*
                _ => [general::<false>, general::<true>],
            }
        };
    }
    let wrappers: [Wrapper; 2] = match function.handler {
        Handler::Finalize => [lifecycle::finalize; 2],
        Handler::Control => [lifecycle::control; 2],
        // Those that programs call millions of times.
        _ => specialise! {
            MPI_Send MPI_Isend MPI_Recv MPI_Irecv MPI_Sendrecv MPI_Probe MPI_Iprobe
            MPI_Wait MPI_Waitall MPI_Waitany MPI_Test MPI_Testall MPI_Testany MPI_Testsome
            MPI_Barrier MPI_Bcast MPI_Reduce MPI_Allreduce
        },
    };
    wrappers[usize::from(call::is_traced())]
}
