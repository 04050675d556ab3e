//! The `wait` family. A process that a signal kills cannot say so, and a handler of ours would
//! change the program; so its parent, often the launcher, notes the ending.

use crate::guest::environment;
use crate::guest::loader::Next;
use crate::guest::lock::Once;
use crate::recorder::{Process, joined_directory};
use alloc::vec::Vec;
use core::ffi::c_int;
use libc::{id_t, idtype_t, pid_t, rusage, siginfo_t};
use purlin_format::live::Ending;
use purlin_format::write::note_ending;
use purlin_format::{directory, options};

static WAIT: Next<unsafe extern "C" fn(*mut c_int) -> pid_t> = Next::new(c"wait");
static WAITPID: Next<unsafe extern "C" fn(pid_t, *mut c_int, c_int) -> pid_t> =
    Next::new(c"waitpid");
static WAIT3: Next<unsafe extern "C" fn(*mut c_int, c_int, *mut rusage) -> pid_t> =
    Next::new(c"wait3");
static WAIT4: Next<unsafe extern "C" fn(pid_t, *mut c_int, c_int, *mut rusage) -> pid_t> =
    Next::new(c"wait4");
static WAITID: Next<unsafe extern "C" fn(idtype_t, id_t, *mut siginfo_t, c_int) -> c_int> =
    Next::new(c"waitid");

/// Where the children of a process that does not record itself may have gone.
static CHILDRENS_RUN: Once<Option<Vec<u8>>> = Once::new();

/// Does now what is not safe in a handler for SIGCHLD.
pub fn prepare() {
    WAIT.prepare();
    WAITPID.prepare();
    WAIT3.prepare();
    WAIT4.prepare();
    WAITID.prepare();
    CHILDRENS_RUN.set(joined_directory().or_else(|| environment::get(options::OUTPUT)));
}

fn note(pid: pid_t, ending: Ending) {
    let pid = pid.unsigned_abs();
    if let Some(process) = Process::running() {
        note_ending(&process.directory, pid, ending);
    } else if let (Some(Some(wanted)), Ending::Signal(_)) = (CHILDRENS_RUN.get(), ending) {
        let exists = |path: &Vec<u8>| rustix::fs::stat(&path[..]).is_ok();
        let mut runs = directory::candidates(wanted).into_iter().flatten().take_while(exists);
        runs.any(|run| note_ending(&run, pid, ending));
    }
}

/// # Safety
/// `status` is null or the program's pointer, and `wait` stores a status through its argument.
unsafe fn waited(status: *mut c_int, wait: impl FnOnce(*mut c_int) -> Option<pid_t>) -> pid_t {
    let mut own = 0;
    let status = if status.is_null() { &raw mut own } else { status };
    let pid = wait(status).unwrap_or(-1);
    // SAFETY: the call succeeded, so it has just written there.
    match (pid > 0).then(|| unsafe { *status }) {
        Some(status) if libc::WIFEXITED(status) => {
            note(pid, Ending::Exit(libc::WEXITSTATUS(status) as u8))
        }
        Some(status) if libc::WIFSIGNALED(status) => {
            note(pid, Ending::Signal(libc::WTERMSIG(status) as u8))
        }
        _ => {}
    }
    pid
}

#[cfg_attr(guest, unsafe(no_mangle))]
unsafe extern "C" fn wait(status: *mut c_int) -> pid_t {
    // SAFETY: the program's arguments go to the function that it meant.
    unsafe { waited(status, |status| Some(WAIT.for_program()?(status))) }
}

#[cfg_attr(guest, unsafe(no_mangle))]
unsafe extern "C" fn waitpid(pid: pid_t, status: *mut c_int, flags: c_int) -> pid_t {
    // SAFETY: the program's arguments go to the function that it meant.
    unsafe { waited(status, |status| Some(WAITPID.for_program()?(pid, status, flags))) }
}

#[cfg_attr(guest, unsafe(no_mangle))]
unsafe extern "C" fn wait3(status: *mut c_int, flags: c_int, usage: *mut rusage) -> pid_t {
    // SAFETY: the program's arguments go to the function that it meant.
    unsafe { waited(status, |status| Some(WAIT3.for_program()?(status, flags, usage))) }
}

#[cfg_attr(guest, unsafe(no_mangle))]
unsafe extern "C" fn wait4(
    pid: pid_t,
    status: *mut c_int,
    flags: c_int,
    usage: *mut rusage,
) -> pid_t {
    // SAFETY: the program's arguments go to the function that it meant.
    unsafe { waited(status, |status| Some(WAIT4.for_program()?(pid, status, flags, usage))) }
}

#[cfg_attr(guest, unsafe(no_mangle))]
unsafe extern "C" fn waitid(kind: idtype_t, id: id_t, info: *mut siginfo_t, flags: c_int) -> c_int {
    // SAFETY: the program's arguments go to the function that it meant, which on success has
    // filled in the fields for a child.
    unsafe {
        let result = WAITID.for_program().map_or(-1, |waitid| waitid(kind, id, info, flags));
        if result == 0
            && let Some(info) = info.as_ref()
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
