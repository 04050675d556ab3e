//! The limit on ranks that left no data. OTF and OTF2 need files for each of them.

use purlin_analysis::Analysis;
use std::io;

const MOST_RANKS_PER_PROCESS: u64 = 4096;

/// Refuses a run whose export would be next to nothing but empty files.
pub(crate) fn check(analysis: &Analysis) -> io::Result<()> {
    let ranks: u64 = analysis.jobs.iter().filter_map(|job| job.size).map(u64::from).sum();
    let recorded = analysis.run.processes.len() as u64;
    if ranks <= MOST_RANKS_PER_PROCESS * recorded {
        return Ok(());
    }
    Err(io::Error::other(format!(
        "the run has {ranks} ranks, but only {recorded} processes left data, and this format needs \
         files for every rank. Use --format perfetto"
    )))
}
