//! Telling child processes about the run. The C library's constructor, which runs after ours,
//! would undo a change to the environment, so this waits for the program's start-up code.

use crate::arch::{CallFrame, Route};
use crate::guest::environment;
use crate::guest::loader::Next;
use crate::recorder::Process;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicUsize};
use purlin_format::options;

static IS_LAUNCHER: AtomicBool = AtomicBool::new(false);

pub fn set_launcher() {
    IS_LAUNCHER.store(true, Relaxed);
}

pub fn tell_children() {
    if IS_LAUNCHER.load(Relaxed) {
        environment::set(options::LAUNCHER, b"1");
    } else if let Some(process) = Process::running() {
        environment::set(options::RUN, &process.directory);
        environment::set(options::OUTPUT, &process.directory);
        if process.options.vampirtrace {
            environment::set(options::VAMPIRTRACE, b"1");
        }
        process.options.paths().for_each(|(name, path)| environment::set(name, path));
        super::exec::remember_variables();
    }
}

/// A slot that stays empty, so that the dispatcher asks [`route`]. It then jumps on, and leaves
/// no frame of ours below `main`.
type Slot = [AtomicUsize; 2];
static SLOTS: [Slot; 1] = [[const { AtomicUsize::new(0) }; 2]];

crate::arch::dispatcher!(dispatch, route);

#[cfg(guest)]
crate::arch::entry_points! { SLOTS, dispatch; __libc_start_main = 0, }

extern "C" fn route(_: CallFrame, _: &Slot) -> Route {
    static START_MAIN: Next<()> = Next::new(c"__libc_start_main");
    tell_children();
    Route { target: START_MAIN.address().unwrap_or(0), is_handler: 0 }
}
