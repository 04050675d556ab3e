//! The table `critical-path`.

use crate::Analysis;
use crate::table::row;
use std::sync::Arc;

row! {
    /// One thread's time on its job's critical path in one function, region or MPI call.
    pub struct PathRow {
        /// The world rank.
        pub rank: Option<u32>,
        /// The thread.
        pub thread: usize,
        /// The function, region or call; none for time in no region that no sample accounts for.
        pub function: Option<Arc<str>>,
        /// The source file.
        pub file: Option<Arc<str>>,
        /// A sampled function's hottest line on the path, or the line of the region or the call.
        pub line: Option<u32>,
        /// What names it: `samples`, `region`, `mpi` or `none`.
        pub source: &'static str,
        /// The time.
        pub time_s: f64,
        /// Its part of the path, from 0 to 1.
        pub share: f64,
        /// Its part of what the function takes on the path beyond its mean over all threads.
        pub imbalance_s: f64,
        /// The process.
        pub process: usize,
        /// Its job.
        pub job: u32,
    }
}

/// In order of job, the longest first.
pub fn rows(analysis: &Analysis) -> Vec<PathRow> {
    let rows = analysis.waits().jobs.iter().flat_map(|job| {
        let length_s: f64 = job.path.iter().map(|part| part.time_s).sum();
        job.path.iter().map(move |part| PathRow {
            rank: part.location.rank,
            thread: part.location.thread,
            function: part.function.clone(),
            file: part.file.clone(),
            line: part.line,
            source: part.source.name(),
            time_s: part.time_s,
            share: part.time_s / length_s,
            imbalance_s: part.imbalance_s,
            process: part.location.process,
            job: job.job,
        })
    });
    rows.collect()
}
