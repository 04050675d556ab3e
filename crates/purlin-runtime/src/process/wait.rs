//! The `wait` family. A process that a signal kills cannot say so, and a handler of ours would
//! change the program; so its parent, often the launcher, notes the ending.

use super::calls::{as_region, slots};
use crate::arch::{CallFrame, Position};
use crate::guest::environment;
use crate::guest::lock::Once;
use crate::guest::message::describe;
use crate::interpose::{Slot, forward};
use crate::recorder::{Process, joined_directory};
use alloc::format;
use alloc::vec::Vec;
use core::ffi::c_int;
use libc::{pid_t, siginfo_t};
use purlin_format::live::Ending;
use purlin_format::write::{note_ending, note_ending_of_unnamed};
use purlin_format::{directory, options, system};
use rustix::fs::{Access, OFlags};

const MISSING_CHILD: &str = "missing-child";

/// Where the children of a process that does not record itself may have gone.
static CHILDRENS_RUN: Once<Option<Vec<u8>>> = Once::new();

/// Does now what is not safe in a handler for SIGCHLD.
pub fn prepare() {
    CHILDRENS_RUN.set(joined_directory().or_else(|| environment::get(options::OUTPUT)));
}

fn note(pid: pid_t, ending: Ending) {
    let pid = pid.unsigned_abs();
    if let Some(process) = Process::running() {
        if !note_ending(&process.directory, pid, ending) {
            admit_lost_child(process);
        }
    } else if let (Some(Some(wanted)), Ending::Signal(_)) = (CHILDRENS_RUN.get(), ending) {
        let exists = |path: &Vec<u8>| rustix::fs::stat(&path[..]).is_ok();
        let mut runs = directory::candidates(wanted).into_iter().flatten().take_while(exists);
        runs.any(|run| note_ending(&run, pid, ending));
    }
}

/// A child that could not create its file has left no word of that. It had our own obstacle.
fn admit_lost_child(process: &Process) {
    let folder = directory::join(&process.directory, directory::PROCESSES);
    let writable = system::open(&folder, OFlags::PATH)
        .and_then(|_| rustix::fs::access(&folder[..], Access::WRITE_OK));
    if let (Err(error), false) = (writable, process.is_locked_here()) {
        let cause = describe(error);
        process.note(MISSING_CHILD, &format!("a child may be missing from all figures: {cause}"));
    }
}

/// A form whose argument number `AT` points to the status, or is null.
pub unsafe extern "C" fn with_status<const AT: u8>(frame: CallFrame, slot: &'static Slot) -> usize {
    let (position, mut own): (_, c_int) = (Position::new(AT), 0);
    if frame.get(position) == 0 {
        frame.set(position, &raw mut own as usize);
    }
    // SAFETY: the program's arguments go to the function that it meant.
    let result = as_region(slot, || unsafe { forward(frame, slot.real()) }, |_| 0);
    let pid = result as pid_t;
    // SAFETY: the call succeeded, so it has just written there.
    match (pid > 0).then(|| unsafe { *(frame.get(position) as *const c_int) }) {
        Some(status) if libc::WIFEXITED(status) => {
            note(pid, Ending::Exit(libc::WEXITSTATUS(status) as u8))
        }
        Some(status) if libc::WIFSIGNALED(status) => {
            note(pid, Ending::Signal(libc::WTERMSIG(status) as u8))
        }
        _ => {}
    }
    result
}

/// `system` and `pclose`, which reap their child out of our sight.
pub unsafe extern "C" fn for_shell(frame: CallFrame, slot: &'static Slot) -> usize {
    let since = if core::ptr::eq(slot, &slots::system) { system::ticks_since_boot() } else { 0 };
    // `system(NULL)` gives no status.
    let has_status = frame.get(Position::new(0)) != 0;
    // SAFETY: the program's argument goes to the function that it meant.
    let result = as_region(slot, || unsafe { forward(frame, slot.real()) }, |_| 0);
    if let (Some(process), status @ 1..) = (Process::running(), result as c_int)
        && has_status
        && libc::WIFSIGNALED(status)
    {
        let ending = Ending::Signal(libc::WTERMSIG(status) as u8);
        note_ending_of_unnamed(&process.directory, since, ending);
    }
    result
}

/// `waitid`.
pub unsafe extern "C" fn with_info(frame: CallFrame, slot: &'static Slot) -> usize {
    // SAFETY: the program's arguments go to the function that it meant, which on success has
    // filled in the fields for a child.
    unsafe {
        let result = as_region(slot, || forward(frame, slot.real()), |_| 0);
        if result as c_int == 0
            && let Some(info) = (frame.get(Position::new(2)) as *const siginfo_t).as_ref()
        {
            match info.si_code {
                libc::CLD_EXITED => note(info.si_pid(), Ending::Exit(info.si_status() as u8)),
                libc::CLD_KILLED | libc::CLD_DUMPED => {
                    note(info.si_pid(), Ending::Signal(info.si_status() as u8))
                }
                _ => {}
            }
        }
        result
    }
}
