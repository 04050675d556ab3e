//! Whether a process records in the run directory or on its host's own disk, and the move at its end.

use super::control;
use super::process::Process;
use crate::guest::message::{describe, printable, say};
use crate::guest::{BlockSignals, environment};
use alloc::format;
use alloc::string::String;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;
use purlin_format::options::{self, HostPath, Options};
use purlin_format::records::Image;
use purlin_format::write::{self, EventFile, LiveFile, UNMAPPABLE};
use purlin_format::{Errno, system};
use rustix::time::Timespec;

/// A new image's files.
pub struct Files {
    pub live: LiveFile,
    pub events: EventFile,
    pub are_in_scratch: bool,
    /// Why they are not where the user wanted them.
    pub complaint: Option<String>,
}

impl Files {
    pub fn create(directory: &[u8], options: &Options, image: &Image) -> Result<Self, Errno> {
        let files = |are_in_scratch, complaint| {
            move |(live, events)| Self { live, events, are_in_scratch, complaint }
        };
        let direct = |complaint| LiveFile::create(directory, image).map(files(false, complaint));
        let within = |scratch: &[u8]| {
            LiveFile::create_in_scratch(directory, scratch, image).map(files(true, None))
        };
        if let Some(HostPath { here: scratch, .. }) = &options.scratch {
            return within(scratch).or_else(|error| {
                let (scratch, why) = (printable(scratch), describe(error));
                direct(Some(format!("cannot record in {scratch}: {why}; using the run directory")))
            });
        }
        direct(None).or_else(|error| {
            let temporary = environment::get("TMPDIR").filter(|path| path.starts_with(b"/"));
            let places = temporary.as_deref().into_iter().chain([&b"/tmp"[..]]);
            let mut places = places.filter(|_| UNMAPPABLE.contains(&error));
            places.find_map(|place| within(place).ok()).ok_or(error)
        })
    }
}

/// [`Process::mover`] once the files have been moved.
const MOVED: u32 = u32::MAX;

/// `purlin run` collects once the program has ended, which spares that the delay.
fn parent_collects() -> bool {
    let parent = rustix::process::getppid().map_or(0, |pid| pid.as_raw_nonzero().get());
    let program = rustix::fs::readlink(format!("/proc/{parent}/exe"), alloc::vec::Vec::new());
    program.is_ok_and(|it| environment::get(options::EXE).as_deref() == Some(it.as_bytes()))
}

/// Lets the thread that began to end the process do so, with its own status.
fn give_way(mover: &AtomicU32) {
    let nap = |tv_sec, tv_nsec| _ = rustix::thread::nanosleep(&Timespec { tv_sec, tv_nsec });
    while mover.load(Relaxed) != MOVED {
        nap(0, 1_000_000);
    }
    // No longer: a watchdog may be here because that thread's exit hangs.
    nap(1, 0);
}

impl Process {
    /// Runs `note`, which says how the process ends. A recording in scratch then stops, and is
    /// moved to the run directory; unless the parent will do that, and nobody needs it sooner.
    pub fn end_with(&self, is_needed_now: bool, note: impl FnOnce()) {
        if !self.is_in_scratch || !is_needed_now && parent_collects() {
            return note();
        }
        let _signals = BlockSignals::new();
        if self.mover.compare_exchange(0, system::tid(), Relaxed, Relaxed).is_err() {
            return give_way(&self.mover);
        }
        note();
        // Other threads go on until the exit, and must not miss the files.
        self.stopped.store(true, Relaxed);
        self.trace_stopped.store(true, Relaxed);
        control::changed();
        if let Err(error) = write::collect(&self.directory, system::pid()) {
            let (directory, why) = (printable(&self.directory), describe(error));
            say(format_args!(
                "cannot move the data from scratch to {directory}: {why}. It is kept; run `purlin collect` on {}",
                printable(&system::host())
            ));
        }
        self.mover.store(MOVED, Relaxed);
    }
}
