//! The calls that start and await processes, as regions.

use super::{exec, wait};
use crate::arch::threads::{Routine, locals};
use crate::arch::{CallFrame, Registers, set_thread_word};
use crate::guest::KeepErrno;
use crate::guest::loader::Next;
use crate::interpose::{self, Slot, forward, trace, with_state};
use crate::recorder::{Process, Recorder, Region};
use crate::thread;
use libc::pid_t;
use purlin_format::records::{Paradigm, Role};
use purlin_format::threads::Spawn;

const GROUP: &str = "LIBC-EXEC";

interpose::table! { crate::interpose::dispatch_libc, GROUP, Process;
    fork => on_fork, ProcessCreate;
    _Fork => on_bare_fork, ProcessCreate;
    posix_spawn => exec::spawn, ProcessCreate;
    posix_spawnp => exec::spawn, ProcessCreate;
    popen => plain, ProcessCreate;
    pclose => wait::for_shell, ProcessWait;
    system => wait::for_shell, ProcessWait;
    execl => exec::from_list, Exec;
    execle => exec::from_list, Exec;
    execlp => exec::from_list, Exec;
    execv => exec::from_vector, Exec;
    execvp => exec::from_vector, Exec;
    execve => exec::with_environment::<2>, Exec;
    execvpe => exec::with_environment::<2>, Exec;
    fexecve => exec::with_environment::<2>, Exec;
    execveat => exec::with_environment::<3>, Exec;
    wait => wait::with_status::<0>, ProcessWait;
    wait3 => wait::with_status::<0>, ProcessWait;
    wait4 => wait::with_status::<1>, ProcessWait;
    waitpid => wait::with_status::<1>, ProcessWait;
    waitid => wait::with_info, ProcessWait;
}

static VFORK: Next<()> = Next::new(c"vfork");
static VFORK_REGION: Region = Region::new("vfork", GROUP, Role::ProcessCreate, Paradigm::Process);

pub fn prepare() {
    VFORK.prepare();
    slots::ALL.iter().filter(|slot| slot.prepare().is_some()).for_each(|slot| slot.install());
}

/// False also in a child that shares or has copied the memory behind the C library's back.
fn wants_regions() -> bool {
    Process::running().is_some_and(|process| process.options.exec_regions && process.is_this_one())
}

/// Runs `call` as the slot's region. `child` tells from its result which process it has started.
pub fn as_region(
    slot: &'static Slot,
    call: impl FnOnce() -> usize,
    child: impl FnOnce(usize) -> pid_t,
) -> usize {
    if !wants_regions() {
        return call();
    }
    let last = |recorder: &mut Recorder, result| trace_child(recorder, child(result));
    interpose::within(&slot.region, |_| {}, call, last)
}

fn trace_child(recorder: &mut Recorder, pid: pid_t) {
    if pid > 0 {
        trace(recorder, &Spawn { pid: pid.unsigned_abs() });
    }
}

unsafe extern "C" fn plain(frame: CallFrame, slot: &'static Slot) -> usize {
    // SAFETY: the program's arguments go to the function that it meant.
    as_region(slot, || unsafe { forward(frame, slot.real()) }, |_| 0)
}

unsafe extern "C" fn on_fork(frame: CallFrame, slot: &'static Slot) -> usize {
    // SAFETY: it is the function that the program meant.
    as_region(slot, || unsafe { forward(frame, slot.real()) }, |pid| pid as pid_t)
}

/// `_Fork` runs no handlers, so ours is called from here.
unsafe extern "C" fn on_bare_fork(frame: CallFrame, slot: &'static Slot) -> usize {
    // SAFETY: it is the function that the program meant, and a child has one thread.
    let fork = || unsafe {
        let pid = forward(frame, slot.real());
        if pid as pid_t == 0 {
            super::in_forked_child();
        }
        pid
    };
    as_region(slot, fork, |pid| pid as pid_t)
}

crate::arch::threads::vfork!(vfork, before_vfork, after_vfork);

/// The child runs on this thread's memory, and what it calls must not count as the thread's.
extern "C" fn before_vfork(return_address: usize) -> Routine {
    let (function, locals) = (VFORK.address().unwrap_or(0), locals());
    if Process::running().is_none() || locals.vfork_return.get() != 0 {
        return Routine { function, argument: 0 };
    }
    locals.vfork_return.set(return_address);
    if wants_regions() {
        let _errno = KeepErrno::new();
        with_state(|state| state.recorder.begin_region(&VFORK_REGION, Registers::here()));
    }
    locals.vfork_word.set(thread::hide());
    Routine { function, argument: 1 }
}

extern "C" fn after_vfork(pid: pid_t) -> usize {
    let locals = locals();
    if pid == 0 {
        return locals.vfork_return.get();
    }
    set_thread_word(locals.vfork_word.get());
    if wants_regions() {
        let _errno = KeepErrno::new();
        with_state(|state| {
            trace_child(&mut state.recorder, pid);
            state.recorder.end_region(Some(&VFORK_REGION), Registers::here())
        });
    }
    locals.vfork_return.take()
}
