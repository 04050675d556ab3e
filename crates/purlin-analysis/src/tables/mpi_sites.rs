//! The table `mpi-sites`.

use crate::Analysis;
use crate::job::rank_of;
use crate::mpi::{Interval, statistics_by_site};
use crate::table::row;
use std::collections::HashMap;
use std::sync::Arc;

row! {
    /// One rank's calls from one site, over all its threads.
    pub struct SiteRow {
        /// The world rank.
        pub rank: Option<u32>,
        /// The site's number.
        pub site: u32,
        /// The MPI function.
        pub call: Arc<str>,
        /// The caller.
        pub function: Option<Arc<str>>,
        /// Its source file.
        pub file: Option<Arc<str>>,
        /// Its line.
        pub line: Option<u32>,
        /// The functions from the root.
        pub stack: Option<Arc<str>>,
        /// The calls that returned.
        pub calls: u64,
        /// Their time.
        pub time_s: Option<f64>,
        /// The shortest.
        pub min_s: Option<f64>,
        /// The longest.
        pub max_s: Option<f64>,
        /// Bytes sent, or contributed to a collective.
        pub bytes_sent: u64,
        /// Bytes read from files and written to them.
        pub io_bytes: u64,
        /// Bytes put into windows and fetched from them.
        pub rma_bytes: u64,
        /// The caller's executable or library, where it has no line.
        pub module: Option<Arc<str>>,
        /// The process.
        pub process: usize,
        /// Its job.
        pub job: u32,
    }
}

/// In order of process and site.
pub fn rows(analysis: &Analysis) -> Vec<SiteRow> {
    let stacks: HashMap<_, _> =
        analysis.sites.iter().map(|site| (site.number, site.joined_stack())).collect();
    let mut rows = Vec::new();
    for (number, process) in analysis.processes() {
        let sites = statistics_by_site(analysis, number, &Interval::whole(process));
        rows.extend(sites.into_iter().map(|(site, statistics)| SiteRow {
            rank: rank_of(process),
            site: site.number,
            call: site.call.clone(),
            function: site.function(),
            file: site.file(),
            line: site.line(),
            stack: stacks[&site.number].clone(),
            calls: statistics.calls,
            time_s: statistics.measured_s(),
            min_s: statistics.min_s,
            max_s: statistics.max_s,
            bytes_sent: statistics.bytes_sent(),
            io_bytes: statistics.io.total,
            rma_bytes: statistics.rma.total,
            module: site.module(&analysis.stacks),
            process: number,
            job: process.job,
        }));
    }
    rows
}
