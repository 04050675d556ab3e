//! A thread's creation, start, end and join.

use super::as_region;
use crate::arch::threads::Routine;
use crate::arch::{CallFrame, Position, thread_identity};
use crate::guest::loader::Object;
use crate::interpose::{PerModule, Slot, arguments, forward, trace, with_state};
use crate::recorder::{Birth, Process, Recorder};
use crate::thread::{self, State};
use alloc::boxed::Box;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;
use purlin_format::system::{self, base_name};
use purlin_format::threads::{ThreadBegin, ThreadCreate, ThreadEnd, ThreadJoin};

/// How the names begin of the libraries that MPI is made of. They also start threads outside the
/// calls that are recorded.
const MPI_LIBRARIES: [&str; 8] = [
    "libmpi.so",
    "libmpich.so",
    "libopen-pal.so",
    "libopen-rte.so",
    "libpmix.so",
    "libucs.so",
    "libfabric.so",
    "libpsm2.so",
];

static CREATED: AtomicU64 = AtomicU64::new(0);
static OWNERS: PerModule<Owner> = PerModule::new();

#[derive(Default)]
pub struct PerThread {
    /// As in [`ThreadCreate`]; 0 for a thread that we did not see created.
    number: u64,
}

struct Start {
    routine: Routine,
    /// `None` for a helper of MPI's, which stays out of the results.
    birth: Option<Birth>,
}

/// Whose code a thread starts in.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Owner {
    Executable,
    Mpi,
    #[default]
    Other,
}

fn owner(object: &Object) -> Owner {
    match base_name(object.name.to_bytes()) {
        [] => Owner::Executable,
        name if MPI_LIBRARIES.iter().any(|start| name.starts_with(start.as_bytes())) => Owner::Mpi,
        _ => Owner::Other,
    }
}

fn is_recorded(function: usize) -> bool {
    if !Process::running().is_some_and(Process::is_this_one) {
        return false;
    }
    // This also numbers the creator first, and ends an MPI call that an exception has left.
    with_state(|_| {});
    match OWNERS.get(function, owner) {
        Owner::Executable => true,
        Owner::Mpi => false,
        Owner::Other => !thread::is_in_mpi() && !thread::is_excluded(),
    }
}

pub unsafe extern "C" fn create(frame: CallFrame, slot: &'static Slot) -> usize {
    let [_, _, function, argument] = arguments(frame);
    let birth = is_recorded(function).then(|| Birth {
        number: CREATED.fetch_add(1, Relaxed) + 1,
        started: system::ticks_since_boot(),
    });
    let start = Box::into_raw(Box::new(Start { routine: Routine { function, argument }, birth }));
    frame.set(Position::new(2), start_routine as *const () as usize);
    frame.set(Position::new(3), start as usize);

    // SAFETY: it is the function that the program meant, and our routine goes on to the program's.
    let create = || unsafe { forward(frame, slot.real()) };
    let error = match birth {
        Some(Birth { number, .. }) => {
            with_state(|state| trace(&mut state.recorder, &ThreadCreate { number }));
            as_region(frame, slot, |_| {}, create, |_, _| {})
        }
        None => create(),
    };
    crate::sampler::keep_handler();
    if error as i32 != 0 {
        // SAFETY: there is no thread that would take the box.
        drop(unsafe { Box::from_raw(start) });
    }
    error
}

crate::arch::threads::start_routine!(start_routine, begin);

extern "C" fn begin(start: Box<Start>) -> Routine {
    match start.birth {
        Some(birth @ Birth { number, .. }) => {
            thread::register_created(birth);
            with_state(|state| {
                state.threads.number = number;
                trace(
                    &mut state.recorder,
                    &ThreadBegin { number, handle: thread_identity() as u64 },
                );
            });
        }
        None => thread::exclude(),
    }
    start.routine
}

/// The thread ends, by returning, `pthread_exit` or cancellation.
pub fn at_exit(state: &mut State) {
    if let number @ 1.. = state.threads.number {
        trace(&mut state.recorder, &ThreadEnd { number });
    }
}

pub unsafe extern "C" fn join(frame: CallFrame, slot: &'static Slot) -> usize {
    let [handle] = arguments(frame);
    let last = |recorder: &mut Recorder, error| {
        if error as i32 == 0 {
            trace(recorder, &ThreadJoin { handle: handle as u64 });
        }
    };
    // SAFETY: the program's arguments go to the function that it meant.
    as_region(frame, slot, |_| {}, || unsafe { forward(frame, slot.real()) }, last)
}
