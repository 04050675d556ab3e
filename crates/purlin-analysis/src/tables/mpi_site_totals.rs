//! The table `mpi-site-totals`.

use crate::Analysis;
use crate::mpi::{Profile, SiteProfile, share};
use crate::table::row;
use std::sync::Arc;

row! {
    /// All ranks' calls from one site.
    pub struct SiteTotalRow {
        /// The job.
        pub job: u32,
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
        /// Its executable or library, where it has no line.
        pub module: Option<Arc<str>>,
        /// The functions from the root.
        pub stack: Option<Arc<str>>,
        /// The ranks that reached the site.
        pub ranks: usize,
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
        /// The least time of a rank.
        pub rank_min_s: Option<f64>,
        /// That rank.
        pub min_rank: Option<u32>,
        /// The most time of a rank.
        pub rank_max_s: Option<f64>,
        /// That rank.
        pub max_rank: Option<u32>,
        /// The coefficient of variation of the ranks' times.
        pub cov: Option<f64>,
        /// Bytes sent, or contributed to a collective.
        pub bytes_sent: u64,
        /// Bytes read from files and written to them.
        pub io_bytes: u64,
        /// Bytes put into windows and fetched from them.
        pub rma_bytes: u64,
    }
}

/// In order of job, then costliest first.
pub fn rows(analysis: &Analysis) -> Vec<SiteTotalRow> {
    let mut rows = Vec::new();
    for profile in analysis.profiles() {
        let mpi_s = profile.mpi_s();
        let mut sites: Vec<_> = profile.sites.values().collect();
        sites.sort_by(|a, b| b.total.time_s.total_cmp(&a.total.time_s));
        rows.extend(sites.into_iter().map(|site| row_of(analysis, profile, site, mpi_s)));
    }
    rows
}

fn row_of(
    analysis: &Analysis,
    profile: &Profile,
    figures: &SiteProfile,
    mpi_s: f64,
) -> SiteTotalRow {
    let SiteProfile { site, total, by_rank } = figures;
    let time_s = total.measured_s();
    let spread = time_s.and(profile.spread(figures, |statistics| statistics.time_s));
    SiteTotalRow {
        job: profile.job,
        site: site.number,
        call: site.call.clone(),
        function: site.function(),
        file: site.file(),
        line: site.line(),
        module: site.module(&analysis.stacks),
        stack: site.joined_stack(),
        ranks: by_rank.len(),
        calls: total.calls,
        time_s,
        share_of_mpi: time_s.filter(|_| site.is_in_share()).and_then(|time_s| share(time_s, mpi_s)),
        min_s: total.min_s,
        max_s: total.max_s,
        rank_min_s: spread.map(|spread| spread.min),
        min_rank: spread.map(|spread| spread.min_rank),
        rank_max_s: spread.map(|spread| spread.max),
        max_rank: spread.map(|spread| spread.max_rank),
        cov: spread.and_then(|spread| spread.variation()),
        bytes_sent: total.bytes_sent(),
        io_bytes: total.io.total,
        rma_bytes: total.rma.total,
    }
}
