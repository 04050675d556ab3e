//! The natural loops of a graph: a header, and what leads back to it without leaving its dominion.

use super::flow::Flow;

/// A loop, in the nodes of its graph.
pub struct Natural {
    pub header: usize,
    /// The nodes with an edge back to the header.
    pub latches: Vec<usize>,
    /// Ascending, with the header and the inner loops.
    pub body: Vec<usize>,
}

impl Natural {
    pub fn holds(&self, node: usize) -> bool {
        self.body.binary_search(&node).is_ok()
    }
}

/// The graph with two more nodes: one through which all unresolved transfers pass, and a root.
struct Rooted {
    predecessors: Vec<Vec<usize>>,
    /// The nodes in reverse postorder.
    order: Vec<usize>,
    /// Each node's place in that order.
    place: Vec<usize>,
}

/// Each loop comes before its inner loops. Code that nothing leads to becomes an entry.
pub fn loops(flow: &mut Flow) -> Vec<Natural> {
    let graph = Rooted::of(flow);
    let (hub, dominators) = (flow.nodes.len(), graph.dominators());
    let dominates = |header: usize, mut node: usize| {
        while graph.place[node] > graph.place[header] {
            node = dominators[node];
        }
        node == header
    };
    let mut after_hub = flow.reached_from(flow.unresolved.targets.iter().copied());
    after_hub.extend([true, false]);

    let (mut found, mut visitor) = (Vec::new(), vec![usize::MAX; hub + 2]);
    for &header in graph.order.iter().filter(|&&node| node < hub) {
        let is_latch = |&from: &usize| graph.place[from] >= graph.place[header];
        if !graph.predecessors[header].iter().any(is_latch) {
            continue;
        }
        let (latches, outside): (Vec<usize>, Vec<usize>) =
            graph.predecessors[header].iter().partition(|&&from| dominates(header, from));
        let (mut body, mut pending) = (vec![header], latches.clone());
        visitor[header] = header;
        while let Some(node) = pending.pop() {
            if std::mem::replace(&mut visitor[node], header) != header {
                body.push(node);
                pending.extend(&graph.predecessors[node]);
            }
        }
        // The hub stands for edges that may not exist, and may make a way back look like a way in.
        let is_unsure = visitor[hub] == header
            || outside.len() > 1 && outside.iter().any(|&from| after_hub[from]);
        if !latches.is_empty() && !is_unsure {
            body.sort_unstable();
            found.push(Natural { header, latches, body });
        }
    }
    found
}

impl Rooted {
    fn of(flow: &mut Flow) -> Rooted {
        let (hub, root) = (flow.nodes.len(), flow.nodes.len() + 1);
        let mut successors: Vec<_> =
            flow.nodes.iter().map(|node| node.successors.clone()).collect();
        flow.unresolved.sources.iter().for_each(|&source| successors[source].push(hub));
        successors.extend([flow.unresolved.targets.clone(), Vec::new()]);

        let nodes = &flow.nodes;
        let entries = (0..hub).filter(|&node| nodes[node].is_entry);
        let orphans = (0..hub).filter(|&node| nodes[node].predecessors.is_empty());
        let (mut seen, mut order, mut starts) = (vec![false; root], Vec::new(), Vec::new());
        for start in entries.chain(orphans).chain(0..=hub) {
            let is_new = !std::mem::replace(&mut seen[start], true);
            if is_new || nodes.get(start).is_some_and(|node| node.is_entry) {
                starts.push(start);
            }
            let mut path = Vec::from_iter(is_new.then_some((start, 0)));
            while let Some((node, done)) = path.pop() {
                let Some(&next) = successors[node].get(done) else {
                    order.push(node);
                    continue;
                };
                path.push((node, done + 1));
                if !std::mem::replace(&mut seen[next], true) {
                    path.push((next, 0));
                }
            }
        }
        starts.sort_unstable();
        starts.dedup();
        starts
            .iter()
            .filter(|&&node| node < hub)
            .for_each(|&node| flow.nodes[node].is_entry = true);
        successors[root] = starts;
        order.push(root);
        order.reverse();

        let (mut predecessors, mut place) = (vec![Vec::new(); root + 1], vec![0; root + 1]);
        for (index, &node) in order.iter().enumerate() {
            place[node] = index;
            successors[node].iter().for_each(|&next| predecessors[next].push(node));
        }
        Rooted { predecessors, order, place }
    }

    /// Each node's immediate dominator, by the iteration of Cooper, Harvey and Kennedy.
    fn dominators(&self) -> Vec<usize> {
        let (mut dominators, root) = (vec![usize::MAX; self.order.len()], self.order[0]);
        dominators[root] = root;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &node in &self.order[1..] {
                let known = self.predecessors[node].iter().copied();
                let known = known.filter(|&from| dominators[from] != usize::MAX);
                let common = known.reduce(|mut one, mut other| {
                    while one != other {
                        match self.place[one] > self.place[other] {
                            true => one = dominators[one],
                            false => other = dominators[other],
                        }
                    }
                    one
                });
                let common = common.unwrap_or(root);
                changed |= std::mem::replace(&mut dominators[node], common) != common;
            }
        }
        dominators
    }
}
