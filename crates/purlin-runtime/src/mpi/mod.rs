//! The MPI adapter. One build serves every MPI library: arguments are forwarded as machine words,
//! and read by the constants of the family that is found at run time.
//!
//! Handlers ask the library about a handle only after the program's own call has succeeded with
//! it. So an error in the program's arguments is always raised by the program's call.

mod abi;
mod access;
mod call;
mod channels;
mod collective;
mod comm;
mod completion;
mod create;
mod entry;
mod fortran;
mod job;
mod library;
mod lifecycle;
mod members;
mod point_to_point;
mod requests;
mod spelling;
pub mod table;
mod time_sync;
mod weak;
mod wrappers;

pub use job::{after_fork, own_rank};
pub use lifecycle::{at_exit, owes_report};
pub use time_sync::World;
pub use weak::hide_missing_functions;

use alloc::vec::Vec;

/// What the adapter keeps for each thread.
#[derive(Default)]
pub struct PerThread {
    comms: comm::Cache,
    /// The requests that a completion call was given; it overwrites them.
    requests: Vec<abi::Handle>,
    /// Statuses for a program that ignores them.
    statuses: Vec<abi::Status>,
}
