//! Other tools' traces as run directories (internal: no stable API).
//!
//! `otf2` reads the files, `layout` and `regions` say what their definitions mean to Purlin, and
//! `process` replays one process's events at a time into its files.
#![forbid(unsafe_code)]

mod layout;
mod mpi_names;
mod otf2;
mod process;
mod regions;

use layout::Layout;
use otf2::{Archive, Definitions, Markers};
use purlin_format::VERSION;
use purlin_format::directory::{MANIFEST, PROCESSES};
use std::path::Path;
use std::{fs, io};

/// A trace whose definitions have been read.
pub struct Trace {
    archive: Archive,
    definitions: Definitions,
    layout: Layout,
    markers: Markers,
}

/// How much was imported.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    /// The trace's groups of locations.
    pub processes: usize,
    /// Its locations.
    pub threads: usize,
    /// Its events, whether or not they are modelled.
    pub events: u64,
}

impl Trace {
    /// Reads all but the events. `path` is the anchor file, or a folder that holds one.
    /// The error is the cause, as a clause.
    pub fn open(path: &Path) -> Result<Self, String> {
        let archive = Archive::open(path)?;
        let definitions = Definitions::read(&archive)?;
        let layout = Layout::of(&archive, &definitions)?;
        let markers = Markers::read(&archive, &definitions, &layout);
        Ok(Self { archive, definitions, layout, markers })
    }

    /// Makes the empty folder `directory` a run, and tells `progress` how many of how many
    /// processes are done. Damage among the events becomes a warning of that run.
    pub fn write(&self, directory: &Path, progress: impl Fn(usize, usize)) -> io::Result<Counts> {
        fs::create_dir(directory.join(PROCESSES))?;
        let (mut shared, all) = (process::Shared::default(), self.layout.last_recorded + 1);
        let mut events = 0;
        for number in 0..all {
            events += process::convert(self, number, directory, &mut shared)?;
            progress(number + 1, all);
        }
        if let (0, Some(why)) = (events, shared.first_damage) {
            return Err(io::Error::other(format!("none of its events can be read: {why}")));
        }
        let job = self.archive.anchor.id;
        fs::write(directory.join(MANIFEST), format!("{MANIFEST} {VERSION}\njob {job:016x}\n"))?;
        let threads = self.layout.processes[..all].iter().map(|it| it.locations.len()).sum();
        Ok(Counts { processes: all, threads, events })
    }
}
