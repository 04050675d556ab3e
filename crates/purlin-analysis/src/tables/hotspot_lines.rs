//! The table `hotspot-lines`.

use crate::Analysis;
use crate::mpi::share;
use crate::samples::Amount;
use crate::table::row;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

row! {
    /// One line's part in the computing of a job, with the library functions that it calls.
    pub struct LineRow {
        /// The job.
        pub job: u32,
        /// The executable or library.
        pub module: Option<Arc<str>>,
        /// The innermost function that is no library's.
        pub function: Arc<str>,
        /// The source file.
        pub file: Option<Arc<str>>,
        /// The line there.
        pub line: Option<u32>,
        /// Its CPU time, over all threads.
        pub time_s: f64,
        /// The samples behind that.
        pub samples: u64,
        /// `time_s` over that of all the job's lines.
        pub share: Option<f64>,
        /// The part of `time_s` in library functions that were not inlined.
        pub library_s: f64,
    }
}

/// In order of job, then most time first.
pub fn rows(analysis: &Analysis) -> Vec<LineRow> {
    let (samples, mut rows) = (analysis.samples(), Vec::new());
    let code = &samples.code;
    for job in &analysis.jobs {
        let mut lines = HashMap::<_, (Amount, Amount)>::new();
        for sampled in samples.compute_of_job(job) {
            let line = code.program_line(sampled.stack);
            let (all, called) = lines.entry(line).or_default();
            *all += sampled.amount;
            if line != code.innermost(code.without_inlined_library(sampled.stack)) {
                *called += sampled.amount;
            }
        }
        let whole: Amount = lines.values().map(|(all, _)| *all).sum();
        let mut lines = Vec::from_iter(lines);
        lines.sort_by_key(|&(line, (all, _))| (Reverse(all), line));
        rows.extend(lines.into_iter().map(|(line, (all, called))| LineRow {
            job: job.number,
            module: code.function(line).module.clone(),
            function: code.function(line).name.clone(),
            file: code[line].file.clone(),
            line: code[line].line,
            time_s: all.seconds(),
            samples: all.samples,
            share: share(all.seconds(), whole.seconds()),
            library_s: called.seconds(),
        }));
    }
    rows
}
