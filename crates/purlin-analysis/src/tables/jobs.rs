//! The table `jobs`.

use crate::Analysis;
use crate::job::command_of;
use crate::mpi::share;
use crate::table::row;
use std::collections::HashSet;

row! {
    /// One launch.
    pub struct JobRow {
        /// Its number.
        pub job: u32,
        /// The command of its lowest rank, or else of its first process.
        pub command: String,
        /// The size of `MPI_COMM_WORLD`.
        pub ranks: Option<u32>,
        /// The process images that were recorded.
        pub processes: usize,
        /// The hosts that they ran on.
        pub hosts: Option<usize>,
        /// From the first one's start to the last one's end.
        pub wall_s: f64,
        /// The sum of the ranks' application time.
        pub app_s: Option<f64>,
        /// The sum of their time in MPI.
        pub mpi_s: Option<f64>,
        /// `mpi_s / app_s`.
        pub mpi_share: Option<f64>,
        /// Frames per call site.
        pub depth: u32,
    }
}

/// In order of job.
pub fn rows(analysis: &Analysis) -> Vec<JobRow> {
    let rows = analysis.jobs.iter().zip(analysis.profiles()).map(|(job, profile)| {
        let (members, leader) = (job.members(&analysis.run), job.leader(&analysis.run));
        let start = members
            .iter()
            .map(|process| process.clock.time_s(process.start()))
            .fold(f64::INFINITY, f64::min);
        let end =
            members.iter().map(|process| process.clock.time_s(process.end)).fold(start, f64::max);
        let app_s = profile.app_s();
        let hosts: HashSet<_> = members.iter().map(|process| &process.image.host).collect();
        JobRow {
            job: job.number,
            command: command_of(leader),
            ranks: job.size,
            processes: members.len(),
            hosts: hosts.iter().all(|host| !host.is_empty()).then_some(hosts.len()),
            wall_s: end - start,
            app_s,
            mpi_s: app_s.map(|_| profile.mpi_s()),
            mpi_share: app_s.and_then(|app_s| share(profile.mpi_s(), app_s)),
            depth: leader.image.depth,
        }
    });
    rows.collect()
}
