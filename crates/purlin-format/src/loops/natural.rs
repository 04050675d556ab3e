//! The natural loops of a graph: a header, and what leads back to it without leaving its dominion.

use alloc::vec;
use alloc::vec::Vec;
use core::mem;

const NONE: usize = usize::MAX;

/// A loop, in the nodes of its graph.
pub struct Natural {
    /// Where each round begins.
    pub header: usize,
    /// The nodes with an edge back to the header.
    pub latches: Vec<usize>,
    /// The other nodes with an edge to it.
    pub outside: Vec<usize>,
    /// Ascending, with the header and the inner loops.
    pub body: Vec<usize>,
}

impl Natural {
    /// Whether a node is in its body.
    pub fn holds(&self, node: usize) -> bool {
        self.body.binary_search(&node).is_ok()
    }
}

/// The part of a graph that its root leads to.
pub struct Graph {
    /// By node.
    pub predecessors: Vec<Vec<usize>>,
    /// The nodes in reverse postorder.
    order: Vec<usize>,
    /// Each node's place in that order.
    place: Vec<usize>,
}

impl Graph {
    /// From each node's successors.
    pub fn new(successors: &[Vec<usize>], root: usize) -> Graph {
        let count = successors.len();
        let (mut seen, mut order, mut path) = (vec![false; count], Vec::new(), vec![(root, 0)]);
        seen[root] = true;
        while let Some((node, done)) = path.pop() {
            let Some(&next) = successors[node].get(done) else {
                order.push(node);
                continue;
            };
            path.push((node, done + 1));
            if !mem::replace(&mut seen[next], true) {
                path.push((next, 0));
            }
        }
        order.reverse();

        let (mut predecessors, mut place) = (vec![Vec::new(); count], vec![NONE; count]);
        for (index, &node) in order.iter().enumerate() {
            place[node] = index;
            successors[node].iter().for_each(|&next| predecessors[next].push(node));
        }
        Graph { predecessors, order, place }
    }

    /// Whether the root leads to a node.
    pub fn reaches(&self, node: usize) -> bool {
        self.place[node] != NONE
    }

    /// Each loop comes before its inner loops.
    pub fn loops(&self) -> Vec<Natural> {
        let dominators = self.dominators();
        let dominates = |header: usize, mut node: usize| {
            while self.place[node] > self.place[header] {
                node = dominators[node];
            }
            node == header
        };
        let (mut found, mut visitor) = (Vec::new(), vec![NONE; self.place.len()]);
        for &header in &self.order {
            let leads_back = |&from: &usize| self.place[from] >= self.place[header];
            if !self.predecessors[header].iter().any(leads_back) {
                continue;
            }
            let (latches, outside): (Vec<usize>, Vec<usize>) =
                self.predecessors[header].iter().partition(|&&from| dominates(header, from));
            let (mut body, mut pending) = (vec![header], latches.clone());
            visitor[header] = header;
            while let Some(node) = pending.pop() {
                if mem::replace(&mut visitor[node], header) != header {
                    body.push(node);
                    pending.extend(&self.predecessors[node]);
                }
            }
            if !latches.is_empty() {
                body.sort_unstable();
                found.push(Natural { header, latches, outside, body });
            }
        }
        found
    }

    /// Each node's immediate dominator, by the iteration of Cooper, Harvey and Kennedy.
    fn dominators(&self) -> Vec<usize> {
        let (mut dominators, root) = (vec![NONE; self.place.len()], self.order[0]);
        dominators[root] = root;
        let mut changed = true;
        while mem::take(&mut changed) {
            for &node in &self.order[1..] {
                let known = self.predecessors[node].iter().copied();
                let known = known.filter(|&from| dominators[from] != NONE);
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
                changed |= mem::replace(&mut dominators[node], common) != common;
            }
        }
        dominators
    }
}
