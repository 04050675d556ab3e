//! Running `purlin` for work that does not belong in the guest, unnoticed by the program.

use super::{BlockSignals, KeepErrno, environment, loader};
use alloc::ffi::CString;
use alloc::vec;
use alloc::vec::Vec;
use core::ffi::{CStr, c_char, c_int, c_void};
use core::ptr::{null, null_mut};
use purlin_format::options;
use rustix::fd::{AsRawFd, BorrowedFd};

const STACK_BYTES: usize = 256 << 10;

type Spawn = unsafe extern "C" fn(
    *mut libc::pid_t,
    *const c_char,
    *const libc::posix_spawn_file_actions_t,
    *const libc::posix_spawnattr_t,
    *const *mut c_char,
    *const *mut c_char,
) -> c_int;

/// Our own export would take the call for the program's.
static SPAWN: loader::Next<Spawn> = loader::Next::new(c"posix_spawn");

struct Request {
    spawn: Spawn,
    program: CString,
    arguments: Vec<*const c_char>,
    environment: Vec<*const c_char>,
    output: Option<c_int>,
    succeeded: bool,
}

fn find_purlin() -> Option<CString> {
    let library =
        loader::with_object_at(loader::own_address(), |own| Vec::from(own.name.to_bytes()))?;
    let folder = &library[..library.iter().rposition(|&byte| byte == b'/').unwrap_or(0)];
    let path = environment::get("PATH").unwrap_or_default();
    let folders = [folder.into(), [folder, b"/../bin"].concat()].into_iter();
    let folders = folders.chain(path.split(|&byte| byte == b':').map(Vec::from));
    let candidates = folders.map(|folder| [&folder[..], b"/purlin"].concat());
    let mut candidates = environment::get(options::EXE).into_iter().chain(candidates);
    let runnable =
        |path: &Vec<u8>| rustix::fs::access(&path[..], rustix::fs::Access::EXEC_OK).is_ok();
    CString::new(candidates.find(runnable)?).ok()
}

/// Runs `purlin` and waits for it. `None` if it cannot be found; else whether it succeeded.
pub fn run_purlin(arguments: &[&[u8]], output: Option<BorrowedFd>) -> Option<bool> {
    let program = find_purlin()?;
    let arguments: Vec<_> =
        arguments.iter().filter_map(|&argument| CString::new(argument).ok()).collect();
    let pointers =
        [c"purlin".as_ptr()].into_iter().chain(arguments.iter().map(|argument| argument.as_ptr()));
    let kept =
        environment::entries().filter(|entry| environment::value_of(entry, "LD_PRELOAD").is_none());
    let mut request = Request {
        // SAFETY: that is its signature.
        spawn: unsafe { SPAWN.get() }?,
        program,
        arguments: pointers.chain([null()]).collect(),
        environment: kept.map(CStr::as_ptr).chain([null()]).collect(),
        output: output.map(|output| output.as_raw_fd()),
        succeeded: false,
    };

    // A go-between without an exit signal is the helper's parent, so the program gets no SIGCHLD
    // and its own `wait` never meets a child that it did not make.
    let (_errno, _signals, _own) = (KeepErrno::new(), BlockSignals::new(), super::OwnCall::new());
    let mut stack = vec![0u128; STACK_BYTES / 16];
    // SAFETY: this thread sleeps until the go-between has ended, so that one alone uses the
    // request, the stack and the thread's own state, and with signals blocked runs no handler.
    unsafe {
        let top = stack.as_mut_ptr_range().end.cast();
        let pid = libc::clone(
            go_between,
            top,
            libc::CLONE_VM | libc::CLONE_VFORK,
            (&raw mut request).cast(),
        );
        if pid > 0 {
            libc::syscall(
                libc::SYS_wait4,
                pid,
                null_mut::<c_int>(),
                libc::__WCLONE,
                null_mut::<c_void>(),
            );
        }
    }
    Some(request.succeeded)
}

extern "C" fn go_between(request: *mut c_void) -> c_int {
    // SAFETY: `run_purlin` lends the request, whose arrays end with null pointers. Descriptors and
    // signal actions are this process's own copies. Zeros are valid for the C structures.
    unsafe {
        let request = &mut *request.cast::<Request>();
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        if let Some(output) = request.output {
            libc::syscall(libc::SYS_dup2, output, 1);
            libc::fcntl(1, libc::F_SETFD, 0);
        }
        let (mut attributes, no_signals) = core::mem::zeroed();
        libc::posix_spawnattr_init(&mut attributes);
        libc::posix_spawnattr_setsigmask(&mut attributes, &no_signals);
        libc::posix_spawnattr_setflags(&mut attributes, libc::POSIX_SPAWN_SETSIGMASK as _);
        let (arguments, environment) =
            (request.arguments.as_ptr().cast(), request.environment.as_ptr().cast());
        let (mut pid, mut status): (libc::pid_t, c_int) = (0, -1);
        if (request.spawn)(
            &mut pid,
            request.program.as_ptr(),
            null(),
            &attributes,
            arguments,
            environment,
        ) == 0
        {
            libc::syscall(libc::SYS_wait4, pid, &raw mut status, 0, null_mut::<c_void>());
        }
        request.succeeded = status == 0;
    }
    0
}
