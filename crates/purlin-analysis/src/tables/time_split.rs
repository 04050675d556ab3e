//! The table `time-split`.

use crate::Analysis;
use crate::activity::{ThreadActivity, ThreadKind};
use crate::table::row;
use std::collections::HashMap;

row! {
    /// How a process's time divides, as the mean of its main thread and its OpenMP workers.
    pub struct SplitRow {
        /// The process.
        pub process: usize,
        /// Its world rank.
        pub rank: Option<u32>,
        /// The threads that it is the mean of.
        pub threads: usize,
        /// The time that the parts add up to.
        pub time_s: f64,
        /// What the other parts leave; none if calls were hidden.
        pub compute_s: Option<f64>,
        /// In MPI calls, less the waiting that a trace shows there.
        pub mpi_s: f64,
        /// That waiting, and the time in locks and in the waits of POSIX threads.
        pub waiting_s: f64,
        /// In OpenMP's barriers, and idle between parallel regions.
        pub openmp_s: f64,
        /// In file I/O, as far as that was recorded.
        pub io_s: f64,
        /// The process's job.
        pub job: u32,
    }
}

/// In order of process.
pub fn rows(analysis: &Analysis) -> Vec<SplitRow> {
    let mut waited_s = HashMap::<_, f64>::new();
    let waits = analysis.waits().jobs.iter().flat_map(|job| &job.waits);
    for wait in waits.filter(|wait| wait.kind.is_mpi()) {
        *waited_s.entry((wait.waiter.process, wait.waiter.thread)).or_default() += wait.time_s;
    }
    let in_waits = |it: &ThreadActivity| {
        waited_s.get(&(it.process, it.thread)).map_or(0.0, |time_s| time_s.min(it.mpi_s))
    };
    let processes = analysis.activity().chunk_by(|a, b| a.process == b.process);
    let rows = processes.filter_map(|all| {
        let threads = Vec::from_iter(all.iter().filter(|it| it.kind != ThreadKind::Other));
        let (first, count) = (threads.first()?, threads.len() as f64);
        let mean = |part: &dyn Fn(&ThreadActivity) -> f64| {
            threads.iter().map(|it| part(it)).sum::<f64>() / count
        };
        let compute = threads.iter().map(|it| Some((it.useful_s? - it.io_s).max(0.0) / count));
        Some(SplitRow {
            process: first.process,
            rank: first.rank,
            threads: threads.len(),
            time_s: first.span_s,
            compute_s: compute.sum(),
            mpi_s: mean(&|it| it.mpi_s - in_waits(it)),
            waiting_s: mean(&|it| in_waits(it) + it.lock_s + it.thread_wait_s),
            openmp_s: mean(&|it| it.openmp_wait_s + it.idle_s),
            io_s: mean(&|it| it.io_s),
            job: first.job,
        })
    });
    rows.collect()
}
