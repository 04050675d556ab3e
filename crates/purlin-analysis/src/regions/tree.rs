//! A thread's calls by path, with times that add up.
//!
//! Nothing here recurses: a tree may be thousands of levels deep.

use super::Regions;
use crate::mpi::Interval;
use purlin_format::read::Process;
use purlin_format::records::{Node, NodeId, Paradigm};
use std::collections::{HashMap, HashSet};

/// Ticks with and without callees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Times {
    /// With them.
    pub inclusive: u64,
    /// Without those that have times of their own.
    pub exclusive: u64,
}

/// The calls of one path, or of one region.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Figures {
    /// All that were entered.
    pub calls: u64,
    /// Those of them that were only counted.
    pub untimed: u64,
    /// None if the time is left to the caller.
    pub times: Option<Times>,
}

/// A region, and the way in which it was reached.
#[derive(Clone, Debug)]
pub struct Path {
    /// The index of the caller's path.
    pub parent: Option<usize>,
    /// How many callers it has.
    pub depth: usize,
    /// Its number in [`Regions`].
    pub region: usize,
    /// Its calls.
    pub figures: Figures,
    /// The time of the calls that were timed, even if the region is muted.
    pub measured: u64,
}

/// One thread's call tree.
#[derive(Clone, Debug)]
pub struct Tree {
    /// The process's number.
    pub process: usize,
    /// The thread's number.
    pub thread: usize,
    /// Each path before those beneath it; callees in the order of their first calls.
    pub paths: Vec<Path>,
}

/// What was recorded of a node, or of all the nodes of a path.
#[derive(Clone, Copy, Default)]
struct Recorded {
    calls: u64,
    untimed: u64,
    ticks: u64,
}

impl Recorded {
    fn add(&mut self, other: Recorded) {
        self.calls = self.calls.saturating_add(other.calls);
        self.untimed = self.untimed.saturating_add(other.untimed);
        self.ticks = self.ticks.saturating_add(other.ticks);
    }
}

/// Paths in the order in which they were found, so each after its caller's.
#[derive(Default)]
struct Builder {
    paths: Vec<(Option<usize>, usize, Recorded)>,
    by_caller: HashMap<(Option<usize>, usize), usize>,
}

impl Tree {
    /// The trees of those of a process's threads that made calls.
    pub(crate) fn all_of(number: usize, process: &Process, regions: &Regions) -> Vec<Tree> {
        Tree::labelled(number, process, |node| regions.index_of(number, node.region))
    }

    /// Those trees with `label` in place of a node's region, which may split or join paths.
    pub fn labelled(
        number: usize,
        process: &Process,
        label: impl Fn(&Node) -> Option<usize>,
    ) -> Vec<Tree> {
        let recorded = recorded(process);
        let mut builders: HashMap<_, Builder> = HashMap::new();
        let mut path_of: HashMap<NodeId, Option<usize>> = HashMap::new();
        for node in process.nodes.values() {
            let is_own = |parent: &&NodeId| {
                process.nodes.get(parent).is_some_and(|parent| parent.thread == node.thread)
            };
            let parent = Some(&node.parent).filter(is_own).and_then(|id| *path_of.get(id)?);
            // The root of a switched stack is no level of a path.
            let path = label(node).map(|region| {
                let calls = recorded.get(&node.id).copied().unwrap_or_default();
                builders.entry(node.thread).or_default().add(parent, region, calls)
            });
            path_of.insert(node.id, path.or(parent));
        }
        let trees = process.threads.iter().enumerate().filter_map(|(thread, info)| {
            let paths = builders.remove(&info.record.id)?.finish();
            (!paths.is_empty()).then_some(Tree { process: number, thread, paths })
        });
        trees.collect()
    }

    /// Each region's figures, in no order. Under recursion, only the outermost calls give
    /// inclusive time.
    pub fn by_region(&self) -> HashMap<usize, Figures> {
        let mut sums: HashMap<usize, Figures> = HashMap::new();
        let mut outermost: HashMap<usize, usize> = HashMap::new();
        let mut stack: Vec<usize> = Vec::new();
        for Path { depth, region, figures, .. } in &self.paths {
            stack.truncate(*depth);
            if outermost.get(region).is_none_or(|&level| stack.get(level) != Some(region)) {
                outermost.insert(*region, *depth);
            }
            stack.push(*region);
            let sum = sums.entry(*region).or_default();
            sum.calls = sum.calls.saturating_add(figures.calls);
            sum.untimed = sum.untimed.saturating_add(figures.untimed);
            if let Some(own) = figures.times {
                let times = sum.times.get_or_insert_default();
                times.exclusive = times.exclusive.saturating_add(own.exclusive);
                if outermost[region] == *depth {
                    times.inclusive = times.inclusive.saturating_add(own.inclusive);
                }
            }
        }
        sums
    }
}

/// Whether the process's trees hold the MPI calls that `MPI_Pcontrol(2)` discarded. Regions that
/// call MPI know no reset, and would else be charged with those calls' time.
pub fn covers_reset(process: &Process) -> bool {
    let has_caller = |node| process.region_of(process.nodes[&node].parent).is_some();
    process.totals.iter().any(|(bucket, _)| has_caller(bucket.node))
}

fn recorded(process: &Process) -> HashMap<NodeId, Recorded> {
    let mut nodes: HashMap<NodeId, Recorded> = HashMap::new();
    for (&node, calls) in &process.calls {
        let (untimed, ticks) = (calls.untimed, calls.ticks);
        nodes.insert(node, Recorded { calls: calls.timed.saturating_add(untimed), untimed, ticks });
    }
    let mut interval = Interval::whole(process);
    if covers_reset(process) {
        interval.epochs.start = 0;
    }
    for (bucket, totals) in interval.totals(process) {
        let calls = Recorded { calls: totals.calls, untimed: totals.untimed, ticks: totals.ticks };
        nodes.entry(bucket.node).or_default().add(calls);
    }
    for pending in process.threads.iter().filter_map(|thread| thread.pending.as_ref()) {
        if process.region_of(pending.node).is_some_and(|region| region.paradigm == Paradigm::Mpi) {
            let ticks = process.end.saturating_sub(pending.entered);
            nodes.entry(pending.node).or_default().add(Recorded { calls: 1, untimed: 0, ticks });
        }
    }
    nodes
}

impl Builder {
    fn add(&mut self, parent: Option<usize>, region: usize, calls: Recorded) -> usize {
        let index = *self.by_caller.entry((parent, region)).or_insert_with(|| {
            self.paths.push((parent, region, Recorded::default()));
            self.paths.len() - 1
        });
        self.paths[index].2.add(calls);
        index
    }

    /// The regions whose time is not known. Untimed calls directly within their own region lose
    /// none: a timed call of it holds them.
    fn muted(&self) -> HashSet<usize> {
        let untimed = self.paths.iter().filter(|(parent, region, recorded)| {
            recorded.untimed > 0 && parent.is_none_or(|parent| self.paths[parent].1 != *region)
        });
        untimed.map(|(_, region, _)| *region).collect()
    }

    fn finish(self) -> Vec<Path> {
        let muted = self.muted();
        let count = self.paths.len();
        let (mut beneath, mut times) = (vec![0_u64; count], vec![None; count]);
        // The paths with calls, last first; the extra list holds the roots.
        let mut callees = vec![Vec::new(); count + 1];
        for (index, &(parent, region, recorded)) in self.paths.iter().enumerate().rev() {
            if recorded.calls == 0 && callees[index].is_empty() {
                continue;
            }
            let mut inclusive = beneath[index];
            if recorded.untimed == 0 && !muted.contains(&region) {
                // A running process's callees are read later than their caller.
                inclusive = inclusive.max(recorded.ticks);
                times[index] = Some(Times { inclusive, exclusive: inclusive - beneath[index] });
            }
            if let Some(parent) = parent {
                beneath[parent] = beneath[parent].saturating_add(inclusive);
            }
            callees[parent.unwrap_or(count)].push(index);
        }

        let mut paths: Vec<Path> = Vec::new();
        let mut waiting: Vec<_> = callees[count].iter().map(|&root| (None, root)).collect();
        while let Some((parent, index)) = waiting.pop() {
            let (_, region, Recorded { calls, untimed, ticks }) = self.paths[index];
            waiting.extend(callees[index].iter().map(|&callee| (Some(paths.len()), callee)));
            paths.push(Path {
                parent,
                depth: parent.map_or(0, |parent| paths[parent].depth + 1),
                region,
                figures: Figures { calls, untimed, times: times[index] },
                measured: ticks,
            });
        }
        paths
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    /// Each node is its parent's place in the list, its region, timed and untimed calls, and ticks.
    fn tree(nodes: &[(Option<usize>, usize, u64, u64, u64)]) -> Tree {
        let (mut builder, mut paths) = (Builder::default(), Vec::new());
        for &(parent, region, timed, untimed, ticks) in nodes {
            let recorded = Recorded { calls: timed + untimed, untimed, ticks };
            paths.push(builder.add(parent.map(|parent| paths[parent]), region, recorded));
        }
        Tree { process: 0, thread: 0, paths: builder.finish() }
    }

    fn figures(tree: &Tree, region: usize) -> (u64, Option<(u64, u64)>) {
        let Figures { calls, times, .. } = tree.by_region()[&region];
        (calls, times.map(|times| (times.inclusive, times.exclusive)))
    }

    #[test]
    fn a_muted_region_leaves_its_time_to_its_caller_and_its_callees_keep_theirs() {
        let tree = tree(&[
            (None, 0, 1, 0, 100),
            (Some(0), 1, 5, 95, 30),
            (Some(1), 2, 3, 0, 40),
            (Some(0), 2, 1, 0, 10),
            (Some(3), 1, 1, 0, 4),
        ]);
        assert_eq!(figures(&tree, 0), (1, Some((100, 50))));
        assert_eq!(figures(&tree, 1), (101, None));
        assert_eq!(figures(&tree, 2), (4, Some((50, 50))));
    }

    #[test]
    fn untimed_recursion_loses_no_time() {
        let tree = tree(&[
            (None, 0, 1, 0, 100),
            (Some(0), 0, 1, 0, 90),
            (Some(1), 0, 2, 500, 7),
            (Some(2), 1, 1, 0, 20),
        ]);
        assert_eq!(figures(&tree, 0), (504, Some((100, 80))));
    }

    #[test]
    fn a_very_deep_tree_is_no_burden() {
        const DEPTH: usize = 200_000;
        let level = |depth: usize| (depth.checked_sub(1), depth % 2, 1, 0, (DEPTH - depth) as u64);
        let tree = tree(&Vec::from_iter((0..DEPTH).map(level)));
        assert_eq!(figures(&tree, 1), (100_000, Some((199_999, 100_000))));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_tree_adds_up(
            drawn in prop::collection::vec((0usize..99, 0usize..4, 0u64..3, 0u64..9, 0u64..999), 1..30),
        ) {
            let nodes: Vec<_> = drawn.iter().enumerate().map(|(index, &(parent, region, timed, untimed, ticks))| {
                ((parent % (index + 1)).checked_sub(1), region, timed, untimed / 8, ticks)
            }).collect();
            let tree = tree(&nodes);
            let regions = tree.by_region();
            let calls: u64 = nodes.iter().map(|node| node.2 + node.3).sum();
            prop_assert_eq!(regions.values().map(|sum| sum.calls).sum::<u64>(), calls);

            let callers = |path: &Path| {
                Vec::from_iter(std::iter::successors(path.parent, |&at| tree.paths[at].parent).map(|at| &tree.paths[at]))
            };
            let inclusive = |path: &Path| path.figures.times.map_or(0, |times| times.inclusive);
            let roots = tree.paths.iter().filter(|path| callers(path).iter().all(|up| up.figures.times.is_none()));
            let exclusive = regions.values().filter_map(|sum| sum.times).map(|times| times.exclusive);
            prop_assert_eq!(exclusive.sum::<u64>(), roots.map(inclusive).sum::<u64>());
            for (&region, sum) in &regions {
                let outermost = tree.paths.iter().filter(|path| {
                    path.region == region && callers(path).iter().all(|up| up.region != region)
                });
                prop_assert_eq!(sum.times.unwrap_or_default().inclusive, outermost.map(inclusive).sum::<u64>());
            }
        }
    }
}
