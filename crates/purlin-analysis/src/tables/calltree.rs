//! The table `calltree`.

use crate::Analysis;
use crate::job::rank_of;
use crate::regions::Tree;
use crate::table::{Streamed, Visit, row};
use std::io;
use std::sync::Arc;

row! {
    /// One thread's calls along one path.
    pub struct PathRow {
        /// The process.
        pub process: usize,
        /// Its world rank.
        pub rank: Option<u32>,
        /// The thread.
        pub thread: usize,
        /// The regions from the root, joined by `;`.
        pub path: String,
        /// The calls that were entered.
        pub calls: u64,
        /// Their time with what they called.
        pub inclusive_s: Option<f64>,
        /// Their time without it.
        pub exclusive_s: Option<f64>,
        /// The last region of the path.
        pub region: Arc<str>,
        /// Where that is defined.
        pub file: Option<Arc<str>>,
        /// The line there.
        pub line: Option<u32>,
        /// The regions in the path.
        pub depth: usize,
        /// The process's job.
        pub job: u32,
    }
}

/// In order of process and thread; each path comes before those beneath it.
pub fn rows(analysis: &Analysis) -> Streamed<'_, PathRow> {
    Streamed::new(|visit| analysis.trees().try_for_each(|tree| walk(analysis, &tree, visit)))
}

fn walk(analysis: &Analysis, tree: &Tree, visit: Visit<PathRow>) -> io::Result<()> {
    let process = &analysis.run.processes[tree.process];
    // One text serves all rows, and `ends` has the length of each caller's part.
    let (mut text, mut ends) = (String::new(), Vec::new());
    for path in &tree.paths {
        let (region, times) = (&analysis.regions()[path.region], path.figures.times);
        ends.truncate(path.depth);
        text.truncate(ends.last().copied().unwrap_or(0));
        text.extend((path.depth > 0).then_some(';'));
        text.push_str(&region.name.replace(';', ","));
        ends.push(text.len());
        let row = PathRow {
            process: tree.process,
            rank: rank_of(process),
            thread: tree.thread,
            path: text,
            calls: path.figures.calls,
            inclusive_s: times.map(|times| process.clock.seconds(times.inclusive)),
            exclusive_s: times.map(|times| process.clock.seconds(times.exclusive)),
            region: region.name.clone(),
            file: region.file.clone(),
            line: region.line,
            depth: ends.len(),
            job: process.job,
        };
        visit(&row)?;
        text = row.path;
    }
    Ok(())
}
