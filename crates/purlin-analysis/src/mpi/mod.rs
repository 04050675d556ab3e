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
