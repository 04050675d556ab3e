//! Starting and ending MPI, and `MPI_Pcontrol`.

use super::PerThread;
use super::call::{self, Call};
use super::collective::run_together;
use super::comm::{Comm, Lineage, Membership};
use super::entry::Slot;
use super::job::{job, world_group};
use super::library::Library;
use crate::arch::CallFrame;
use crate::guest::message::{printable, say};
use crate::guest::{KeepErrno, environment, helper};
use crate::recorder::{Moved, Process};
use crate::thread::Guard;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};
use purlin_format::records::{CommKind, MarkKind, Rank};
use purlin_format::write::Waiting;
use purlin_format::{directory, job::key_of_process, options, system};

static TOOK_SNAPSHOT: AtomicBool = AtomicBool::new(false);

pub fn init(call: &mut Call, _: &mut PerThread) -> Moved {
    let (arguments, process) = (call.arguments, call.recorder.process);
    if !call.run(Waiting::Unknown) {
        return Moved::default();
    }
    let _errno = KeepErrno::new();
    let library = arguments.library;
    if arguments.at.new.exists() {
        job().life.lock().sessions.push(arguments.handle_at(arguments.at.new, 0));
    } else {
        job().life.lock().has_world = true;
        for (birth, handle) in [(1, library.world), (2, library.comm_self)] {
            if let Some(members) = Membership::of(process, library, handle) {
                Comm::register(
                    process,
                    CommKind::Communicator,
                    handle,
                    members,
                    Lineage { birth, ..Lineage::default() },
                );
            }
        }
    }
    if job().life.lock().rank.is_none() {
        join_job(process, library);
    }
    Moved::default()
}

fn join_job(process: &Process, library: &Library) -> Option<()> {
    let world = world_group(library)?;
    let (rank, size) = (world.rank()?, world.size()?);
    // A launcher for another MPI library starts processes that each make a world of their own.
    let launched =
        process.launched.as_ref().filter(|launched| launched.size.is_none_or(|said| said == size));
    let key = match launched.or(process.launched.as_ref().filter(|_| size > 1)) {
        Some(launched) => launched.key.clone(),
        None if size == 1 => key_of_process(system::pid()),
        None => b"unknown launcher".into(),
    };
    let record = Rank { job: key.into(), rank, size, abi: library.abi.name.as_bytes().into() };
    process.append(&record);
    process.set_rank(rank);
    job().life.lock().rank = Some(record);
    // The library may have bound the process.
    process.record_affinity();
    process.pulse(u64::MAX);
    process.mark(MarkKind::MpiStarted);
    Some(())
}

pub extern "C" fn finalize(frame: CallFrame, slot: &Slot) -> usize {
    let mut last_of_world = None;
    let result = call::record(frame, slot, slot.function(), call::is_traced(), |call, state| {
        let (arguments, process) = (call.arguments, call.recorder.process);
        let session = arguments.at.new.exists().then(|| arguments.handle_at(arguments.at.new, 0));
        let is_last = {
            let mut life = job().life.lock();
            match session {
                Some(session) => {
                    _ = life
                        .sessions
                        .iter()
                        .position(|&open| open == session)
                        .map(|at| life.sessions.remove(at))
                }
                None => life.has_world = false,
            }
            !life.has_world && life.sessions.is_empty()
        };
        if is_last {
            process.mark(MarkKind::MpiFinishing);
        }
        let world = state.comms.get(CommKind::Communicator, arguments.library.world);
        run_together(call, world.filter(|_| session.is_none()));
        // Another session may follow a session, so those wait for the exit.
        last_of_world = (is_last && session.is_none()).then_some(process);
        Moved::default()
    });
    if let Some(process) = last_of_world {
        process.pulse(u64::MAX);
        crate::sampler::take_stock();
        // The rank that writes the report must see this one's files.
        if !process.is_in_scratch {
            finish(process);
        }
    }
    result
}

/// Sees to mpiP's report for a rank that ends without `MPI_Finalize`.
pub fn at_exit(process: &Process) {
    finish(process);
}

/// With `MPIP` set, or after a snapshot, a report is due without a command.
pub fn owes_report() -> bool {
    TOOK_SNAPSHOT.load(Relaxed) || environment::get(options::MPIP).is_some()
}

/// The last rank to finish has that report written.
fn finish(process: &Process) -> Option<()> {
    owes_report().then_some(())?;
    let Rank { job: key, rank, size, .. } = {
        // A signal handler may be calling `exit`.
        let mut life = job().life.try_lock()?;
        let rank = life.rank.clone().filter(|_| !life.done)?;
        life.done = true;
        rank
    };
    process.sync();
    if directory::mark_done(&process.directory, &key, rank, size) == Ok(true)
        && helper::run_purlin(&[b"finish", &process.directory, b"--job", &key], None).is_none()
    {
        let directory = printable(&process.directory);
        say(format_args!(
            "cannot find the purlin command to write mpiP's report; run: purlin report {directory} --format mpip"
        ));
    }
    Some(())
}

/// `MPI_Pcontrol`, which is not itself a recorded call.
pub extern "C" fn control(frame: CallFrame, slot: &Slot) -> usize {
    let function = slot.function();
    // Held over the call, since another profiling library may pass it on to `PMPI_Pcontrol`.
    let mut guard = Guard::take(frame, Some(function.plain_form));
    if let Some(guard) = &mut guard {
        let process = guard.state().recorder.process;
        let level = frame.get(function.at.count) as i32;
        TOOK_SNAPSHOT.fetch_or(matches!(level, 3 | 4), Relaxed);
        match level {
            2 => process.mark(MarkKind::Reset),
            3 => process.mark(MarkKind::VerboseReport),
            4 => process.mark(MarkKind::ConciseReport),
            level => process.set_paused(level == 0),
        }
    }
    slot.forward(frame, function.arity)
}
