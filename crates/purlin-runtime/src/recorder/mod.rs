//! The recorder: what a process and its threads write, whichever adapter saw the call.

mod admission;
mod annotations;
mod budget;
mod calls;
pub mod clock;
mod control;
mod facts;
mod gpu;
mod interrupting;
mod lock_sites;
mod loops;
pub mod metrics;
mod missed;
mod modules;
mod mpi_calls;
mod perf;
mod perf_names;
mod phases;
mod place;
mod process;
mod region;
mod registry;
mod scratch;
mod screen;
mod sites;
mod stacks;
mod stream;
mod switches;
mod thread;
mod tree;
pub mod unwind;

pub use annotations::Counter;
pub use calls::{Ended, Pending, Rest};
pub use control::{generation, modules_changed, unloads};
pub use interrupting::{Glimpse, Remark, SIDE_EVENTS_ENDED, SideStream};
pub use missed::Missed;
pub use modules::Loaded;
pub use mpi_calls::Moved;
pub use phases::Lane;
pub use place::is_claimant;
pub use process::{Birth, Process, joined_directory};
pub use region::Region;
pub use registry::{Registry, keep};
pub use sites::Site;
pub use thread::Recorder;

use purlin_format::records::{Paradigm, Role};

/// An MPI function's region.
pub struct RegionName {
    /// For example `MPI_Send`.
    pub name: &'static str,
    /// For example `MPI`.
    pub group: &'static str,
    /// What it does.
    pub role: Role,
}

impl RegionName {
    fn region(&self) -> Region {
        Region::new(self.name, self.group, self.role, Paradigm::Mpi)
    }
}
