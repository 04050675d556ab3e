//! The table `regions`.

use crate::job::rank_of;
use crate::mpi::Interval;
use crate::table::row;
use crate::{Analysis, text};
use purlin_format::read::Process;
use purlin_format::records::{Node, NodeId, RegionId};
use std::collections::{BTreeMap, HashMap};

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
        pub region: String,
        /// Its group, such as `MPI`.
        pub group: String,
        /// Where it is defined. MPI's functions have no such place.
        pub file: Option<String>,
        /// The line there.
        pub line: Option<u32>,
        /// The calls that returned.
        pub calls: u64,
        /// Their time with what they called; under recursion, of the outermost only.
        pub inclusive_s: Option<f64>,
        /// Their time without it.
        pub exclusive_s: Option<f64>,
        /// Whether calls were only counted, which leaves the times null.
        pub muted: bool,
        /// The process's job.
        pub job: u32,
    }
}

#[derive(Default)]
struct Sum {
    calls: u64,
    inclusive: u64,
    exclusive: u64,
    muted: bool,
}

/// In order of process, thread, group and name.
pub fn rows(analysis: &Analysis) -> Vec<RegionRow> {
    analysis.processes().flat_map(|(number, process)| rows_of(number, process)).collect()
}

fn rows_of(number: usize, process: &Process) -> Vec<RegionRow> {
    let mut by_node: HashMap<NodeId, Sum> = HashMap::new();
    let mut in_children: HashMap<NodeId, u64> = HashMap::new();
    for (bucket, totals) in Interval::whole(process).totals(process) {
        let sum = by_node.entry(bucket.node).or_default();
        sum.add(&Sum {
            calls: totals.calls,
            inclusive: totals.ticks,
            exclusive: 0,
            muted: totals.untimed > 0,
        });
        let ticks = in_children.entry(process.nodes[&bucket.node].parent).or_default();
        *ticks = ticks.saturating_add(totals.ticks);
    }

    let threads: HashMap<_, _> =
        process.threads.iter().map(|thread| thread.record.id).zip(0..).collect();
    let mut by_region: BTreeMap<_, Sum> = BTreeMap::new();
    for (id, mut sum) in by_node {
        let node = &process.nodes[&id];
        let (Some(region), Some(&thread)) = (process.region_of(id), threads.get(&node.thread))
        else {
            continue;
        };
        sum.exclusive = sum.inclusive.saturating_sub(in_children.get(&id).copied().unwrap_or(0));
        if is_within(process, node, node.region) {
            sum.inclusive = 0;
        }
        by_region.entry((thread, &region.group, &region.name)).or_default().add(&sum);
    }

    let rows = by_region.into_iter().map(|((thread, group, name), sum)| RegionRow {
        process: number,
        rank: rank_of(process),
        thread,
        region: text::from_bytes(name),
        group: text::from_bytes(group),
        file: None,
        line: None,
        calls: sum.calls,
        inclusive_s: (!sum.muted).then(|| process.clock.seconds(sum.inclusive)),
        exclusive_s: (!sum.muted).then(|| process.clock.seconds(sum.exclusive)),
        muted: sum.muted,
        job: process.job,
    });
    rows.collect()
}

impl Sum {
    fn add(&mut self, other: &Sum) {
        self.calls = self.calls.saturating_add(other.calls);
        self.inclusive = self.inclusive.saturating_add(other.inclusive);
        self.exclusive = self.exclusive.saturating_add(other.exclusive);
        self.muted |= other.muted;
    }
}

fn is_within(process: &Process, node: &Node, region: RegionId) -> bool {
    let parent = |node: &Node| process.nodes.get(&node.parent).filter(|parent| parent.id < node.id);
    std::iter::successors(parent(node), |node| parent(node))
        .any(|ancestor| ancestor.region == region)
}
