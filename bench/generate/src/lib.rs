//! Writes the run of a made-up solver, of any size, through the real writer (internal: no stable API).
#![forbid(unsafe_code)]

mod host;
mod profile;
mod rank;
mod solver;

pub use host::Host;
pub use solver::Solver;

use purlin_format::VERSION;
use purlin_format::directory::{MANIFEST, PROCESSES};
use std::path::Path;
use std::{fs, io};

/// What to write.
#[derive(Clone, Copy)]
pub struct Plan {
    /// The program.
    pub solver: Solver,
    /// Among how many hosts its ranks are shared out, in blocks.
    pub hosts: u32,
    /// Whether the hosts' clocks change their rates.
    pub wanders: bool,
    /// Whether to keep its events. Without them, it has the sites and samples of a larger program.
    pub trace: bool,
}

impl Plan {
    /// A trace of about so many events from one host, with a millisecond for each step.
    pub fn new(ranks: u32, events: u64) -> Plan {
        let steps = events.div_ceil(rank::EVENTS_PER_STEP * u64::from(ranks));
        let solver = Solver { ranks, steps, step: 1_000_000 };
        Plan { solver, hosts: 1, wanders: false, trace: true }
    }

    /// Where a rank runs.
    pub fn host_of(self, rank: u32) -> Host {
        let number = u64::from(rank) * u64::from(self.hosts) / u64::from(self.solver.ranks);
        Host { number: number as u32, wanders: self.wanders }
    }

    /// Makes the run directory.
    pub fn write(self, directory: &Path) -> io::Result<()> {
        fs::create_dir(directory)?;
        fs::create_dir(directory.join(PROCESSES))?;
        (0..self.solver.ranks).try_for_each(|number| rank::write(directory, self, number))?;
        fs::write(directory.join(MANIFEST), format!("{MANIFEST} {VERSION}\njob {:016x}\n", 1))
    }
}
