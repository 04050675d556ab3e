//! Has VampirTrace's files written when a job's last process exits.

use crate::guest::helper;
use crate::guest::loader::Next;
use crate::guest::message::{STANDARD_OUTPUT, printable, say};
use crate::mpi;
use crate::recorder::{Process, is_claimant};
use core::ffi::{c_int, c_void};
use purlin_format::options::vampirtrace::files_key;
use purlin_format::{directory, system};
use rustix::fd::AsFd;
use rustix::fs::OFlags;

unsafe extern "C" {
    static stdout: *mut c_void;
    fn ftrylockfile(stream: *mut c_void) -> c_int;
    fn funlockfile(stream: *mut c_void);
}

/// The profile belongs after what the program printed, which `exit` has yet to flush.
fn flush_standard_output() {
    static FLUSH: Next<unsafe extern "C" fn(*mut c_void) -> c_int> = Next::new(c"fflush");
    // SAFETY: that is its signature, and the C library never frees this stream.
    unsafe {
        if ftrylockfile(stdout) == 0 {
            FLUSH.get().map(|flush| flush(stdout));
            funlockfile(stdout);
        }
    }
}

pub fn at_exit(process: &Process) -> Option<()> {
    if !process.options.leaves_files() {
        return None;
    }
    let (job, rank, size) = match (mpi::own_rank(), &process.launched) {
        (Some(own), _) => (own.job.into(), own.rank, own.size),
        _ if !is_claimant() => return None,
        (None, Some(launched)) => (launched.key.clone(), launched.rank, launched.size?),
        (None, None) => (alloc::vec::Vec::new(), 0, 1),
    };
    let key = files_key(&job);
    let may_print = process.options.flat_profile && STANDARD_OUTPUT.is_unchanged();
    if may_print {
        flush_standard_output();
    }
    process.sync();
    directory::mark_done(&process.directory, &key, rank, size).ok().filter(|&all| all)?;
    let nowhere =
        if may_print { None } else { Some(system::open(b"/dev/null", OFlags::WRONLY).ok()?) };
    let arguments = [b"finish", &process.directory[..], b"--job", &key];
    if helper::run_purlin(&arguments, nowhere.as_ref().map(AsFd::as_fd)).is_none() {
        let directory = printable(&process.directory);
        say(format_args!(
            "cannot find the purlin command to write VampirTrace's files; run: purlin finish {directory}"
        ));
    }
    Some(())
}
