//! The table `mpi-calls`.

use crate::Analysis;
use crate::mpi::{Profile, Statistics, share};
use crate::table::row;
use std::collections::BTreeMap;
use std::sync::Arc;

row! {
    /// All calls of one MPI function in a job.
    pub struct CallRow {
        /// The job.
        pub job: u32,
        /// The MPI function.
        pub call: Arc<str>,
        /// The sites that call it.
        pub sites: usize,
        /// The calls that returned.
        pub calls: u64,
        /// Their time.
        pub time_s: Option<f64>,
        /// Its share of the job's time in MPI; null for starting and ending MPI.
        pub share_of_mpi: Option<f64>,
        /// The shortest call.
        pub min_s: Option<f64>,
        /// The longest call.
        pub max_s: Option<f64>,
        /// Bytes sent, or contributed to a collective.
        pub bytes_sent: u64,
        /// Bytes read from files and written to them.
        pub io_bytes: u64,
        /// Bytes put into windows and fetched from them.
        pub rma_bytes: u64,
    }
}

/// In order of job, then costliest first.
pub fn rows(analysis: &Analysis) -> Vec<CallRow> {
    analysis.profiles().iter().flat_map(rows_of).collect()
}

fn rows_of(profile: &Profile) -> Vec<CallRow> {
    let mut by_call: BTreeMap<_, (usize, Statistics)> = BTreeMap::new();
    for figures in profile.sites.values() {
        let (sites, total) =
            by_call.entry((&figures.site.call, figures.site.is_in_share())).or_default();
        *sites += 1;
        total.add(&figures.total);
    }
    let mut calls: Vec<_> = by_call.into_iter().collect();
    calls.sort_by(|(_, (_, a)), (_, (_, b))| b.time_s.total_cmp(&a.time_s));
    let mpi_s = profile.mpi_s();
    let rows = calls.into_iter().map(|((call, in_share), (sites, total))| CallRow {
        job: profile.job,
        call: call.clone(),
        sites,
        calls: total.calls,
        time_s: total.measured_s(),
        share_of_mpi: total
            .measured_s()
            .filter(|_| in_share)
            .and_then(|time_s| share(time_s, mpi_s)),
        min_s: total.min_s,
        max_s: total.max_s,
        bytes_sent: total.bytes_sent(),
        io_bytes: total.io.total,
        rma_bytes: total.rma.total,
    });
    rows.collect()
}
