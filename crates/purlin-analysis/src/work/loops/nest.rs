//! The natural loops of a function's graph, some of whose edges are not known.

use super::flow::Flow;
use purlin_format::loops::{Graph, Natural};
use std::mem;

/// Each loop comes before its inner loops. Code that nothing leads to becomes an entry.
pub fn loops(flow: &mut Flow) -> Vec<Natural> {
    let (hub, mut found) = (flow.nodes.len(), rooted(flow).loops());
    let mut after_hub = flow.reached_from(flow.unresolved.targets.iter().copied());
    after_hub.extend([true, false]);
    // The hub stands for edges that may not exist, and may make a way back look like a way in.
    let is_unsure = |natural: &Natural| {
        natural.holds(hub)
            || natural.outside.len() > 1 && natural.outside.iter().any(|&from| after_hub[from])
    };
    found.retain(|natural| !is_unsure(natural));
    found
}

/// The graph with two more nodes: a hub through which all unresolved transfers pass, and a root.
fn rooted(flow: &mut Flow) -> Graph {
    let (hub, root) = (flow.nodes.len(), flow.nodes.len() + 1);
    let mut successors: Vec<_> = flow.nodes.iter().map(|node| node.successors.clone()).collect();
    flow.unresolved.sources.iter().for_each(|&source| successors[source].push(hub));
    successors.push(flow.unresolved.targets.clone());

    let nodes = &flow.nodes;
    let mut starts = Vec::from_iter((0..hub).filter(|&node| nodes[node].is_entry));
    let orphans = (0..hub).filter(|&node| nodes[node].predecessors.is_empty());
    let (mut seen, mut pending) = (vec![false; root], starts.clone());
    for candidate in orphans.chain(0..=hub) {
        while let Some(node) = pending.pop() {
            if !mem::replace(&mut seen[node], true) {
                pending.extend(&successors[node]);
            }
        }
        if !seen[candidate] {
            starts.push(candidate);
            pending.push(candidate);
        }
    }
    starts.iter().filter(|&&node| node < hub).for_each(|&node| flow.nodes[node].is_entry = true);
    successors.push(starts);
    Graph::new(&successors, root)
}
