//! The process adapter: start, `fork`, exit, children's endings and unloaded libraries.

mod calls;
mod exec;
mod files;
mod start;
mod wait;

use crate::guest::allocator::ALLOCATOR;
use crate::guest::loader::{self, Next};
use crate::guest::{BlockSignals, KeepErrno, environment, fork_gate, message, on_spare_stack};
use crate::recorder::{Process, joined_directory, metrics, modules_changed};
use crate::{counting, io, mpi, openmp, sampler, thread, threads};
use core::ffi::{c_char, c_int, c_void};
use purlin_format::job::{Launched, is_launcher};
use purlin_format::{options, system};

#[cfg(guest)]
#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: unsafe extern "C" fn() = constructor;

crate::arch::constructor!(constructor, on_load);

static EXIT: Next<unsafe extern "C" fn(c_int) -> !> = Next::new(c"_exit");

unsafe extern "C" {
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
}

/// The library asks to be initialised first, so that the others' constructors are measured too.
unsafe extern "C" fn on_load(_: c_int, _: *const *const c_char, variables: *const *const c_char) {
    let _errno = KeepErrno::new();
    // SAFETY: the loader has passed it.
    let early = unsafe { environment::adopt(variables) };
    // It stands in front of much of the C library, and Clang's crashes there until it has started.
    if let Some(start) = crate::arch::threads::thread_sanitizer() {
        // SAFETY: the program would call it next, and may do so again.
        unsafe { start() };
    }
    message::STANDARD_ERROR.is_unchanged();
    loader::prepare();
    threads::prepare();
    io::pass_through();
    EXIT.prepare();
    sampler::prepare();
    calls::prepare();
    wait::prepare();
    crate::compiler::prepare();
    mpi::hide_missing_functions();
    // SAFETY: both handlers are in this library, which is never unloaded. This one is registered
    // before the loader's own, so it runs after the program's destructors.
    unsafe {
        on_exit(at_exit, core::ptr::null_mut());
        libc::pthread_atfork(Some(fork_gate::close), Some(fork_gate::open), Some(in_forked_child));
    }

    // Those that stay out here still start recording if they turn out to call MPI.
    let (program, executable) = (environment::program(), environment::executable());
    if is_launcher(program) || is_launcher(&executable) {
        start::set_launcher();
        return if !early {
            start::tell_children()
        };
    }
    let launchers_helper = environment::get(options::LAUNCHER).is_some()
        && Launched::detect(&environment::get).is_none();
    let purlin_itself = system::base_name(&executable) == b"purlin" && joined_directory().is_none();
    if !launchers_helper
        && !purlin_itself
        && let Some(process) = Process::start()
    {
        process.note_loaded_gpus();
        threads::start();
        if !early {
            start::tell_children();
        }
        if process.options.io {
            io::start();
        }
        if metrics::are_wanted(process) {
            thread::with(|_| ());
        }
        if process.options.heap {
            crate::heap::start(process, early);
        }
        if process.options.flat_profile {
            message::STANDARD_OUTPUT.is_unchanged();
        }
        sampler::start(process);
        if process.options.translates() {
            counting::start(process);
            sampler::admit_to_bursts();
        }
    }
}

extern "C" fn at_exit(status: c_int, _: *mut c_void) {
    if let Some(process) = Process::running().filter(|process| process.is_this_one()) {
        let _errno = KeepErrno::new();
        io::count_buffered_bytes();
        thread::update_counters(process);
        sampler::end_process(process);
        process.report_failure();
        thread::flush();
        let owes_files = mpi::owes_report() || process.options.leaves_files();
        process.end_with(owes_files, || process.record_exit(status));
        mpi::at_exit(process);
        files::at_exit(process);
    }
}

unsafe extern "C" fn in_forked_child() {
    // Under the translator this has been done, and the child records already.
    if Process::running().is_some_and(Process::is_this_one) {
        return;
    }
    let (_errno, _signals) = (KeepErrno::new(), BlockSignals::new());
    // What MPI forks is a helper of its own.
    let parent = Process::running().filter(|parent| !parent.has_stopped() && !thread::is_in_mpi());
    // SAFETY: the C library calls this in the child's only thread.
    unsafe { leave_parent() };
    // A handler for a crash may fork on a small stack of its own.
    let child = parent.and_then(|parent| on_spare_stack(|| parent.start_child())?);
    if let Some(child) = child {
        on_spare_stack(|| sampler::start_child(child));
    }
    if child.is_some_and(metrics::are_wanted) {
        thread::with(|_| ());
    }
}

/// Drops all that a forked child has inherited of its parent's recording.
///
/// # Safety
/// Only for the child's one thread.
pub unsafe fn leave_parent() {
    // SAFETY: the caller vouches for it.
    unsafe {
        ALLOCATOR.after_fork();
        Process::after_fork();
        crate::heap::after_fork();
        sampler::after_fork();
    }
    fork_gate::reset();
    thread::forget();
    mpi::after_fork();
    modules_changed();
}

#[cfg_attr(guest, unsafe(no_mangle))]
extern "C" fn _exit(status: c_int) -> ! {
    if let Some(process) = Process::running().filter(|process| process.is_this_one()) {
        thread::update_counters(process);
        sampler::end_process(process);
        process.end_with(false, || process.record_exit(status));
    }
    // SAFETY: that is its signature, and the system call is what it does.
    unsafe {
        if let Some(exit) = EXIT.for_program() {
            exit(status);
        }
        loop {
            libc::syscall(libc::SYS_exit_group, status);
        }
    }
}

#[cfg_attr(guest, unsafe(export_name = "_Exit"))]
extern "C" fn exit_now(status: c_int) -> ! {
    _exit(status)
}

/// `dlopen` is left alone: it searches by its caller's run path, which a wrapper would replace.
#[cfg_attr(guest, unsafe(no_mangle))]
extern "C" fn dlclose(handle: *mut c_void) -> c_int {
    openmp::pin_runtimes();
    // MPI loads and drops what it finds installed.
    if let Some(process) = Process::running().filter(|_| !thread::is_in_mpi()) {
        let _errno = KeepErrno::new();
        process.note_loaded_gpus();
    }
    // SAFETY: the program's argument goes to the function that it meant.
    let result = unsafe { loader::DLCLOSE.for_program().map_or(-1, |dlclose| dlclose(handle)) };
    modules_changed();
    result
}
