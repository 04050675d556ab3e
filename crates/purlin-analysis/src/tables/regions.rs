//! The table `regions`.

use crate::Analysis;
use crate::job::rank_of;
use crate::regions::Tree;
use crate::table::{Streamed, row};
use std::sync::Arc;

row! {
    /// One thread's calls of one region.
    pub struct RegionRow {
        /// The process.
        pub process: usize,
        /// Its world rank.
        pub rank: Option<u32>,
        /// The thread.
        pub thread: usize,
        /// The region's name.
        pub region: Arc<str>,
        /// Its group, such as `MPI`.
        pub group: Arc<str>,
        /// Where it is defined. MPI's functions have no such place.
        pub file: Option<Arc<str>>,
        /// The line there.
        pub line: Option<u32>,
        /// The calls that were entered.
        pub calls: u64,
        /// Their time with what they called; under recursion, of the outermost only.
        pub inclusive_s: Option<f64>,
        /// Their time without it.
        pub exclusive_s: Option<f64>,
        /// Whether its time is not known, and is left to its callers.
        pub muted: bool,
        /// The process's job.
        pub job: u32,
        /// The calls that were only counted.
        pub untimed_calls: u64,
    }
}

/// In order of process, thread, group and name.
pub fn rows(analysis: &Analysis) -> Streamed<'_, RegionRow> {
    Streamed::new(|visit| {
        let mut rows = analysis.trees().flat_map(|tree| rows_of(analysis, &tree));
        rows.try_for_each(|row| visit(&row))
    })
}

fn rows_of(analysis: &Analysis, tree: &Tree) -> Vec<RegionRow> {
    let (process, regions) = (&analysis.run.processes[tree.process], analysis.regions());
    let mut sums = Vec::from_iter(tree.by_region());
    sums.sort_by_key(|&(index, _)| (&regions[index].group, &regions[index].name, index));
    let rows = sums.into_iter().map(|(index, figures)| RegionRow {
        process: tree.process,
        rank: rank_of(process),
        thread: tree.thread,
        region: regions[index].name.clone(),
        group: regions[index].group.clone(),
        file: regions[index].file.clone(),
        line: regions[index].line,
        calls: figures.calls,
        inclusive_s: figures.times.map(|times| process.clock.seconds(times.inclusive)),
        exclusive_s: figures.times.map(|times| process.clock.seconds(times.exclusive)),
        muted: figures.times.is_none(),
        job: process.job,
        untimed_calls: figures.untimed,
    });
    rows.collect()
}
