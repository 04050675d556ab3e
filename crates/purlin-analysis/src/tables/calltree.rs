//! The table `calltree`.

use crate::Analysis;
use crate::job::rank_of;
use crate::mpi::share;
use crate::regions::{Category, PathSum, Sum, Tree};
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

/// A path over all threads of the run.
#[derive(Clone, Debug)]
pub struct MergedPath {
    /// What kind of time its own is.
    pub category: Category,
    /// Its last region.
    pub region: Arc<str>,
    /// How many callers it has.
    pub depth: usize,
    /// Its figures.
    pub sum: Sum,
    /// Its inclusive time, over all the time that regions account for.
    pub share: Option<f64>,
    /// Its place by weight, from 0. A caller's is before its callees'.
    pub order: usize,
}

/// The heaviest part of all threads' trees, merged.
#[derive(Clone, Debug, Default)]
pub struct Merged {
    /// Each path before those beneath it, and heavier callees first.
    pub paths: Vec<MergedPath>,
    /// How many paths the whole tree has.
    pub all: usize,
}

/// At most `limit` paths. Idling outside all regions is left out.
pub fn merged(analysis: &Analysis, limit: usize) -> Merged {
    let totals = analysis.region_totals();
    let all = totals.paths.len();
    // A muted path weighs what its callees do.
    let mut weights = vec![0.0_f64; all];
    for (index, path) in totals.paths.iter().enumerate().rev() {
        weights[index] += path.sum.exclusive_s.unwrap_or(0.0);
        if let Some(parent) = path.parent {
            weights[parent] += weights[index];
        }
    }
    let (mut depths, mut idle) = (Vec::with_capacity(all), Vec::with_capacity(all));
    for path in &totals.paths {
        depths.push(path.parent.map_or(0, |parent| depths[parent] + 1));
        let is_idling = analysis.regions()[path.region].is_idling();
        idle.push(path.parent.map_or(is_idling, |parent| idle[parent]));
    }
    let mut heaviest = Vec::from_iter((0..all).filter(|&index| !idle[index]));
    let whole_s = heaviest.iter().filter_map(|&index| totals.paths[index].sum.exclusive_s).sum();
    let all = heaviest.len();
    heaviest.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]).then(depths[a].cmp(&depths[b])));
    heaviest.truncate(limit);

    let callees = |parent: Option<usize>| {
        let chosen = heaviest.iter().copied().enumerate().rev();
        chosen.filter(move |&(_, index)| totals.paths[index].parent == parent)
    };
    let mut paths = Vec::new();
    let mut waiting = Vec::from_iter(callees(None));
    while let Some((order, index)) = waiting.pop() {
        let PathSum { region, sum, .. } = totals.paths[index];
        let region = &analysis.regions()[region];
        let (category, region) = (Category::of_region(region), region.name.clone());
        let share = sum.inclusive_s.and_then(|time_s| share(time_s, whole_s));
        paths.push(MergedPath { category, region, depth: depths[index], sum, share, order });
        waiting.extend(callees(Some(index)));
    }
    Merged { paths, all }
}
