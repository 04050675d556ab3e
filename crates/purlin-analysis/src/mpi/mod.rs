//! The MPI profile: statistics by call site and rank, from which the MPI tables and mpiP's
//! report are both drawn.

mod interval;
mod profile;
mod sites;
mod statistics;

pub use interval::{Interval, Moment, snapshots};
pub use profile::{Profile, RankProfile, SiteProfile, SizeClass, statistics_by_site};
pub use sites::{Site, Sites};
pub use statistics::{Spread, Statistics, Volume, share};

/// Whether this MPI function asks if something has happened, without waiting for it.
pub fn is_poll(call: &str) -> bool {
    call.starts_with("MPI_Test")
        || call.starts_with("MPI_Request_get_status")
        || ["MPI_Iprobe", "MPI_Improbe", "MPI_Parrived", "MPI_Win_test"].contains(&call)
}
