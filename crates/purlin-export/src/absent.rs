//! The limit on ranks that left no data. OTF and OTF2 need files for each of them.

use purlin_analysis::Analysis;
use purlin_analysis::job::are_mostly_absent;
use std::io;

/// Refuses a run whose export would be next to nothing but empty files.
pub(crate) fn check(analysis: &Analysis) -> io::Result<()> {
    let ranks: u64 = analysis.jobs.iter().filter_map(|job| job.size).map(u64::from).sum();
    let recorded = analysis.run.processes.len();
    if !are_mostly_absent(ranks, recorded) {
        return Ok(());
    }
    Err(io::Error::other(format!(
        "the run has {ranks} ranks, but only {recorded} processes left data, and this format needs \
         files for every rank. Use --format perfetto"
    )))
}
