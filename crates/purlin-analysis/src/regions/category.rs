//! The few kinds of time that pictures tell apart.

use super::Region;
use purlin_format::records::{Paradigm, Role};
use purlin_format::samples::Activity;
use serde::Serialize;

/// What a thread does, as the table `time-split` divides it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Category {
    /// The program's own work.
    Compute,
    /// MPI calls.
    Mpi,
    /// Waiting for a rank, a lock, a thread or a child.
    Waiting,
    /// OpenMP's barriers and its runtime.
    OpenMp,
    /// File I/O.
    Io,
    /// Other recorded calls, and Purlin itself.
    Other,
}

impl Category {
    /// Each at the index that `as usize` gives.
    pub const ALL: [Category; 6] =
        [Self::Compute, Self::Mpi, Self::Waiting, Self::OpenMp, Self::Io, Self::Other];

    /// Of a region's own time.
    pub fn of_region(region: &Region) -> Category {
        match (region.paradigm, region.role) {
            (Paradigm::Mpi, _) => Self::Mpi,
            (Paradigm::Io, _) => Self::Io,
            (Paradigm::User | Paradigm::Compiler, _) => Self::Compute,
            (_, Role::Lock | Role::Critical) => Self::Waiting,
            (_, Role::ImplicitBarrier | Role::TaskWait | Role::Ordered) => Self::OpenMp,
            (Paradigm::OpenMp, Role::ThreadBarrier) => Self::OpenMp,
            (Paradigm::OpenMp, _) => Self::Compute,
            (_, Role::ThreadBarrier | Role::ThreadWait | Role::Condition | Role::ProcessWait) => {
                Self::Waiting
            }
            _ => Self::Other,
        }
    }

    /// Of a sample.
    pub fn of_activity(activity: Activity) -> Category {
        match activity {
            Activity::Compute => Self::Compute,
            Activity::Mpi => Self::Mpi,
            Activity::OpenMp => Self::OpenMp,
            Activity::Purlin | Activity::Branching => Self::Other,
        }
    }
}
