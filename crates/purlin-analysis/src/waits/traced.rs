//! How much of a process its trace covers, as far as that is known without reading it.

use crate::mpi::Interval;
use purlin_format::live::Ending;
use purlin_format::read::Process;

/// A rank that `--ranks` leaves out has none.
pub fn has_events(process: &Process) -> bool {
    process.image.trace && process.trace().threads.iter().any(|it| it.events().next().is_some())
}

/// Whether recording went on to its end.
pub fn is_unbroken(process: &Process) -> bool {
    process.trace_failure.or(process.profile_failure).is_none()
}

/// Whether it was stopped, or still runs, before it has finished with MPI.
pub fn is_unfinished(process: &Process) -> bool {
    // Some tools record neither the start of MPI nor its end.
    let has_ended = process.imported.is_some() && matches!(process.ending, Ending::Exit(_));
    let has_aborted = process.threads.iter().any(|thread| {
        let region = thread.pending.as_ref().and_then(|call| process.region_of(call.node));
        region.is_some_and(|region| *region.name == *b"MPI_Abort")
    });
    has_aborted || !(Interval::whole(process).is_closed || has_ended)
}
