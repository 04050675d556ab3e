//! One function's control flow, and what the counts of its nodes say about its edges.
//!
//! A node has two sides: what arrives adds up to its runs, and so does what leaves. Edges join the
//! sides into groups. Where a group's arrivals and departures differ, an edge is missing, or a
//! thread stopped there, and nothing is concluded from it.

use purlin_format::work::BlockEnd;

/// A piece of code in its function's graph.
#[derive(Clone, Default)]
pub struct Node {
    /// Its index in the module.
    pub piece: usize,
    pub runs: u128,
    pub end: BlockEnd,
    pub successors: Vec<usize>,
    pub predecessors: Vec<usize>,
    /// Control may arrive by no edge, as at a function's start.
    pub is_entry: bool,
    /// Control may leave by no edge, as in a tail call.
    pub is_exit: bool,
}

impl Node {
    fn calls(&self) -> bool {
        matches!(self.end, BlockEnd::Call | BlockEnd::IndirectCall)
    }
}

/// A number of times, as the runs of some pieces less the runs of others. It holds in each thread.
#[derive(Clone, Debug, Default)]
pub struct Sum {
    plus: Vec<usize>,
    minus: Vec<usize>,
}

impl Sum {
    pub fn runs_of(node: &Node) -> Sum {
        Sum { plus: vec![node.piece], minus: Vec::new() }
    }

    pub fn value(&self, runs: impl Fn(usize) -> u128) -> Option<u128> {
        let total = |pieces: &[usize]| pieces.iter().map(|&piece| runs(piece)).sum::<u128>();
        total(&self.plus).checked_sub(total(&self.minus))
    }
}

/// Control goes from some of `sources` to `targets`, but it is not known from which to which.
#[derive(Default)]
pub struct Unresolved {
    pub sources: Vec<usize>,
    pub targets: Vec<usize>,
}

#[derive(Clone, Copy, Default)]
struct Group {
    /// Arrivals less departures.
    surplus: i128,
    /// It has an entry or an exit, so its surplus says nothing.
    is_open: bool,
}

/// The graph of one function.
#[derive(Default)]
pub struct Flow {
    pub nodes: Vec<Node>,
    pub unresolved: Unresolved,
    /// By side.
    group_of: Vec<usize>,
    groups: Vec<Group>,
    /// An open group may lack edges unnoticed.
    may_lack_edges: bool,
}

fn departure(node: usize) -> usize {
    2 * node
}

fn arrival(node: usize) -> usize {
    2 * node + 1
}

fn is_arrival(side: usize) -> bool {
    side % 2 == 1
}

impl Flow {
    pub fn new(nodes: Vec<Node>) -> Flow {
        Flow { nodes, ..Flow::default() }
    }

    pub fn connect(&mut self, from: usize, to: usize) {
        if !self.nodes[from].successors.contains(&to) {
            self.nodes[from].successors.push(to);
            self.nodes[to].predecessors.push(from);
        }
    }

    fn disconnect(&mut self, from: usize, to: usize) {
        self.nodes[from].successors.retain(|&node| node != to);
        self.nodes[to].predecessors.retain(|&node| node != from);
    }

    /// Turns the edges that the instructions name into those that were taken, as far as the counts
    /// tell. `tables` has indirect jumps, each with the nodes to which it may lead.
    pub fn settle(&mut self, tables: &[(usize, Vec<usize>)]) {
        self.regroup();
        for (jump, targets) in tables {
            for &target in targets {
                // A table's end is not known, so only what lacks arrivals is believed.
                let group = self.group(arrival(target));
                if group.is_open || group.surplus > 0 {
                    self.connect(*jump, target);
                }
            }
        }
        self.regroup();
        self.drop_returns_that_never_were();
        self.regroup();
        self.explain_arrivals();
        self.regroup();
        self.drop_untaken_edges();
        self.regroup();
    }

    fn group(&self, side: usize) -> Group {
        self.groups[self.group_of[side]]
    }

    /// The surplus of a side's group, where that means anything.
    fn surplus(&self, side: usize) -> i128 {
        Some(self.group(side)).filter(|group| !group.is_open).map_or(0, |group| group.surplus)
    }

    fn is_open(&self, side: usize) -> bool {
        let node = &self.nodes[side / 2];
        if is_arrival(side) { node.is_entry } else { node.is_exit }
    }

    /// The sides at the other ends of a side's edges.
    fn across(&self, side: usize) -> impl Iterator<Item = usize> {
        let node = &self.nodes[side / 2];
        let others = if is_arrival(side) { &node.predecessors } else { &node.successors };
        others.iter().map(move |&other| 2 * other + 1 - side % 2)
    }

    fn regroup(&mut self) {
        let (mut group_of, mut groups) = (vec![usize::MAX; 2 * self.nodes.len()], Vec::new());
        let mut pending = Vec::new();
        for first in 0..group_of.len() {
            if group_of[first] != usize::MAX {
                continue;
            }
            let mut group = Group::default();
            pending.push(first);
            while let Some(side) = pending.pop() {
                if std::mem::replace(&mut group_of[side], groups.len()) == usize::MAX {
                    let runs = self.nodes[side / 2].runs as i128;
                    group.surplus += if is_arrival(side) { runs } else { -runs };
                    group.is_open |= self.is_open(side);
                    pending.extend(self.across(side));
                }
            }
            groups.push(group);
        }
        (self.group_of, self.groups) = (group_of, groups);
    }

    /// The code after a call of `exit` is some other branch's target.
    fn drop_returns_that_never_were(&mut self) {
        let mut suspects = Vec::new();
        for (index, node) in self.nodes.iter().enumerate().filter(|(_, node)| node.calls()) {
            if let [next] = node.successors[..]
                && self.nodes[next].predecessors.len() > 1
                && self.surplus(departure(index)) == -(node.runs as i128)
            {
                suspects.push((self.group_of[departure(index)], index, next));
            }
        }
        suspects.sort_unstable();
        for of_group in suspects.chunk_by(|one, other| one.0 == other.0) {
            if let [(_, call, next)] = *of_group {
                self.disconnect(call, next);
            }
        }
    }

    /// Code that no edge leads to was reached by an indirect jump, or by an exception in a call.
    fn explain_arrivals(&mut self) {
        let nodes = &self.nodes;
        let loses = |&index: &usize| self.surplus(departure(index)) < 0;
        let (jumps, mut calls): (Vec<_>, Vec<_>) = (0..nodes.len())
            .filter(|&index| nodes[index].calls() || nodes[index].end == BlockEnd::IndirectJump)
            .filter(loses)
            .partition(|&index| !nodes[index].calls());
        let mut targets = self.lacking_arrivals();
        let is_orphan = |&index: &usize| nodes[index].predecessors.is_empty();
        if jumps.is_empty() {
            targets.retain(is_orphan);
        }
        if !targets.iter().any(is_orphan) {
            calls.clear();
        }
        self.may_lack_edges = !jumps.is_empty();
        let sources = [jumps, calls].concat();
        if targets.is_empty() {
            return;
        }

        let total = |sides: Vec<usize>| {
            let mut groups: Vec<_> = sides.into_iter().map(|side| self.group_of[side]).collect();
            groups.sort_unstable();
            groups.dedup();
            groups.into_iter().map(|group| self.groups[group].surplus.abs()).sum::<i128>()
        };
        let lacking = total(targets.iter().copied().map(arrival).collect());
        let lost = total(sources.iter().copied().map(departure).collect());
        let fits = |&source: &usize| self.surplus(departure(source)) == -lacking;
        let fitting: Vec<usize> = sources.iter().copied().filter(fits).collect();
        let entries = (0..nodes.len()).filter(|&index| nodes[index].is_entry);
        match fitting[..] {
            [source] if lost < 2 * lacking && self.reached_from(entries)[source] => {
                targets.into_iter().for_each(|target| self.connect(source, target));
            }
            _ => {
                self.may_lack_edges = true;
                sources.iter().for_each(|&source| self.nodes[source].is_exit = true);
                self.unresolved = Unresolved { sources, targets };
            }
        }
    }

    /// The nodes that ran more often than their edges explain, or may have.
    fn lacking_arrivals(&self) -> Vec<usize> {
        let nodes = &self.nodes;
        // `setjmp` and `fork` return more often than they are called.
        let suspects: Vec<usize> = (0..nodes.len())
            .filter(|&index| self.surplus(arrival(index)) > 0)
            .filter(|&index| !matches!(nodes[index].predecessors[..], [one] if nodes[one].calls()))
            .collect();
        let lack = |index: usize| {
            let most: u128 = nodes[index].predecessors.iter().map(|&from| nodes[from].runs).sum();
            nodes[index].runs.saturating_sub(most) as i128
        };
        let mut proven = vec![0; self.groups.len()];
        suspects.iter().for_each(|&index| proven[self.group_of[arrival(index)]] += lack(index));
        let may_lack = |&index: &usize| {
            lack(index) > 0 || proven[self.group_of[arrival(index)]] < self.surplus(arrival(index))
        };
        suspects.into_iter().filter(may_lack).collect()
    }

    /// Solves the edges of the balanced groups from their leaves inwards.
    fn drop_untaken_edges(&mut self) {
        let sides = 0..2 * self.nodes.len();
        let mut left: Vec<_> =
            sides.clone().map(|side| self.nodes[side / 2].runs as i128).collect();
        let mut unsolved: Vec<_> = sides.clone().map(|side| self.across(side).count()).collect();
        let mut pending: Vec<_> = sides.filter(|&side| self.is_balanced(side)).collect();
        let mut untaken = Vec::new();
        while let Some(side) = pending.pop() {
            if unsolved[side] == 0 || unsolved[side] > 1 && left[side] != 0 {
                continue;
            }
            unsolved[side] = 0;
            for other in self.across(side) {
                if unsolved[other] > 0 {
                    unsolved[other] -= 1;
                    left[other] -= left[side];
                    pending.push(other);
                    if left[side] == 0 {
                        untaken.push(if is_arrival(side) { (other, side) } else { (side, other) });
                    }
                }
            }
        }
        untaken.into_iter().for_each(|(from, to)| self.disconnect(from / 2, to / 2));
    }

    fn is_balanced(&self, side: usize) -> bool {
        matches!(self.group(side), Group { surplus: 0, is_open: false })
    }

    /// For each node, whether edges lead to it from one of `starts`.
    pub fn reached_from(&self, starts: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let mut reached = vec![false; self.nodes.len()];
        let mut pending: Vec<usize> = starts.into_iter().collect();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut reached[node], true) {
                pending.extend(&self.nodes[node].successors);
            }
        }
        reached
    }

    /// How often control came to `node` other than from the predecessors `others`, if the counts
    /// allow only one answer.
    pub fn arrivals_but_from(&self, node: usize, others: &[usize]) -> Option<Sum> {
        let Node { predecessors, is_entry, piece, .. } = &self.nodes[node];
        let sources: Vec<_> =
            predecessors.iter().copied().filter(|from| !others.contains(from)).collect();
        if others.is_empty() {
            return Some(Sum::runs_of(&self.nodes[node]));
        }
        if self.unresolved.targets.binary_search(&node).is_ok() {
            return None;
        }
        // These need no balance, so they hold in a thread that was stopped in the loop.
        let goes_nowhere_else = |&from: &usize| {
            let from = &self.nodes[from];
            matches!(from.end, BlockEnd::Next | BlockEnd::Jump)
                || from.end == BlockEnd::Branch && from.successors.len() == 1 && !from.is_exit
        };
        if !is_entry && sources.iter().all(goes_nowhere_else) {
            let plus = sources.iter().map(|&from| self.nodes[from].piece).collect();
            return Some(Sum { plus, minus: Vec::new() });
        }
        let is_trusted = self.group(arrival(node)).is_open && !self.may_lack_edges;
        if !is_trusted && !self.is_balanced(arrival(node)) {
            return None;
        }
        let direct = if *is_entry { None } else { self.sent_by(&sources, node) };
        direct.or_else(|| {
            let Sum { plus: minus, minus: mut plus } = self.sent_by(others, node)?;
            plus.push(*piece);
            Some(Sum { plus, minus })
        })
    }

    /// What `sources` send to `node`: the departures less the arrivals of all that hangs on them.
    fn sent_by(&self, sources: &[usize], node: usize) -> Option<Sum> {
        let is_checked = self.is_balanced(arrival(node));
        let mut seen = rustc_hash::FxHashSet::from_iter([arrival(node)]);
        let mut pending: Vec<_> = sources.iter().copied().map(departure).collect();
        let mut sum = Sum::default();
        while let Some(side) = pending.pop() {
            let one = &self.nodes[side / 2];
            if !seen.insert(side) {
                continue;
            } else if self.is_open(side) {
                return None;
            } else if is_arrival(side) {
                sum.minus.push(one.piece);
            } else if one.calls() && !is_checked
                || one.successors.contains(&node) && !sources.contains(&(side / 2))
            {
                return None;
            } else {
                sum.plus.push(one.piece);
            }
            pending.extend(self.across(side));
        }
        Some(sum)
    }
}
