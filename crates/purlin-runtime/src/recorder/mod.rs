//! The recorder: what a process and its threads write, whichever adapter saw the call.

pub mod clock;
mod control;
mod facts;
mod modules;
mod process;
mod sites;
mod stream;
mod thread;
pub mod unwind;

pub use control::modules_changed;
pub use modules::Loaded;
pub use process::{Process, joined_directory};
pub use sites::Site;
pub use thread::{Moved, Recorder};

use purlin_format::records::Role;

/// A region that an adapter knows in advance.
pub struct RegionName {
    /// For example `MPI_Send`.
    pub name: &'static str,
    /// For example `MPI`.
    pub group: &'static str,
    /// What it does.
    pub role: Role,
}
