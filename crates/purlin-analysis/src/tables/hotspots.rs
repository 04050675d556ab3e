//! The table `hotspots`.

use crate::Analysis;
use crate::samples::Amount;
use crate::table::row;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

row! {
    /// The samples of one thread on one source line, or in the MPI calls from one line.
    pub struct HotspotRow {
        /// The process.
        pub process: usize,
        /// Its world rank.
        pub rank: Option<u32>,
        /// The thread.
        pub thread: usize,
        /// The executable or library.
        pub module: Option<Arc<str>>,
        /// The innermost inlined function, or the MPI call.
        pub function: Arc<str>,
        /// The source file.
        pub file: Option<Arc<str>>,
        /// The line there.
        pub line: Option<u32>,
        /// The CPU time that the samples stand for.
        pub time_s: f64,
        /// The samples.
        pub samples: u64,
        /// `compute`, `mpi`, `openmp` or `purlin`.
        pub activity: &'static str,
        /// The job.
        pub job: u32,
    }
}

/// In order of process and thread, then most time first.
pub fn rows(analysis: &Analysis) -> Vec<HotspotRow> {
    let (samples, mut rows) = (analysis.samples(), Vec::new());
    let code = &samples.code;
    for thread in &samples.threads {
        let mut lines = HashMap::<_, Amount>::new();
        for sampled in &thread.stacks {
            *lines.entry((code.innermost(sampled.stack), sampled.activity)).or_default() +=
                sampled.amount;
        }
        let mut lines = Vec::from_iter(lines);
        lines.sort_by_key(|&(key, amount)| (Reverse(amount), key));
        rows.extend(lines.into_iter().map(|((line, activity), amount)| HotspotRow {
            process: thread.process,
            rank: thread.rank,
            thread: thread.thread,
            module: code.function(line).module.clone(),
            function: code.function(line).name.clone(),
            file: code[line].file.clone(),
            line: code[line].line,
            time_s: amount.seconds(),
            samples: amount.samples,
            activity: activity.name(),
            job: thread.job,
        }));
    }
    rows
}
