//! The sums of all threads' call trees.

use super::{Figures, Tree};
use crate::Analysis;
use purlin_format::read::Clock;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// A region's or a path's figures over several threads.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sum {
    /// The calls that were entered.
    pub calls: u64,
    /// Those of them that were only counted.
    pub untimed: u64,
    /// Those of them that the times leave out, because their threads have none.
    pub muted: u64,
    /// The time with callees.
    pub inclusive_s: Option<f64>,
    /// The time without them.
    pub exclusive_s: Option<f64>,
    /// The threads that made calls.
    pub threads: usize,
    /// The least and the most inclusive time of one of them.
    pub extremes_s: Option<(f64, f64)>,
}

impl Sum {
    fn add(&mut self, figures: Figures, clock: &Clock) {
        self.calls = self.calls.saturating_add(figures.calls);
        self.untimed = self.untimed.saturating_add(figures.untimed);
        self.threads += 1;
        let Some(times) = figures.times else {
            self.muted = self.muted.saturating_add(figures.calls);
            return;
        };
        let inclusive_s = clock.seconds(times.inclusive);
        *self.inclusive_s.get_or_insert(0.0) += inclusive_s;
        *self.exclusive_s.get_or_insert(0.0) += clock.seconds(times.exclusive);
        let (least, most) = self.extremes_s.unwrap_or((inclusive_s, inclusive_s));
        self.extremes_s = Some((least.min(inclusive_s), most.max(inclusive_s)));
    }
}

/// A path over all threads.
#[derive(Clone, Debug, PartialEq)]
pub struct PathSum {
    /// The index of the caller's path, which comes earlier.
    pub parent: Option<usize>,
    /// The number of its last region.
    pub region: usize,
    /// Its figures.
    pub sum: Sum,
}

/// A whole run's regions and paths.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    /// By the region's number.
    pub regions: BTreeMap<usize, Sum>,
    /// The merged call tree.
    pub paths: Vec<PathSum>,
    /// For each process that has any, the regions with untimed calls.
    pub untimed: BTreeMap<usize, BTreeSet<usize>>,
}

impl Totals {
    pub(crate) fn of(analysis: &Analysis) -> Totals {
        let (mut totals, mut by_caller) = (Totals::default(), HashMap::new());
        for tree in analysis.trees() {
            let clock = &analysis.run.processes[tree.process].clock;
            for (region, figures) in tree.by_region() {
                totals.regions.entry(region).or_default().add(figures, clock);
                if figures.untimed > 0 {
                    totals.untimed.entry(tree.process).or_default().insert(region);
                }
            }
            totals.merge(&tree, clock, &mut by_caller);
        }
        totals
    }

    fn merge(
        &mut self,
        tree: &Tree,
        clock: &Clock,
        by_caller: &mut HashMap<(Option<usize>, usize), usize>,
    ) {
        let mut merged = Vec::with_capacity(tree.paths.len());
        for path in &tree.paths {
            let (parent, region) = (path.parent.map(|parent| merged[parent]), path.region);
            let index = *by_caller.entry((parent, region)).or_insert_with(|| {
                self.paths.push(PathSum { parent, region, sum: Sum::default() });
                self.paths.len() - 1
            });
            self.paths[index].sum.add(path.figures, clock);
            merged.push(index);
        }
    }
}
