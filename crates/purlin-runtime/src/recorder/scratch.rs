//! Whether a process records in the run directory or on its host's own disk, and the move at its end.

use super::control;
use super::process::Process;
use crate::guest::environment;
use crate::guest::message::{describe, printable, say};
use alloc::format;
use alloc::string::String;
use core::sync::atomic::Ordering::Relaxed;
use purlin_format::options::Options;
use purlin_format::records::Image;
use purlin_format::write::{self, EventFile, LiveFile, UNMAPPABLE};
use purlin_format::{Errno, system};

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
        if let Some(scratch) = &options.scratch {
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

impl Process {
    /// Ends the recording if it is in scratch, and moves it to the run directory.
    pub fn leave_scratch(&self) {
        if !self.is_in_scratch {
            return;
        }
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
    }
}
