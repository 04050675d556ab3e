//! The instructions of a loop that tell where the source has it.

use super::Natural;
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

/// A loop's addresses.
#[derive(Clone, Debug, Default)]
pub struct LoopCode {
    /// Where each round begins.
    pub header: u64,
    /// All its code.
    pub ranges: Vec<Range<u64>>,
    /// In the instructions that lead back to the header.
    pub latches: Vec<u64>,
    /// In those that decide whether there is another round.
    pub tests: Vec<u64>,
    /// In the branches that leave it.
    pub exits: Vec<u64>,
}

/// A piece of code in a graph whose nodes are in the order of their addresses.
pub struct Node<'a> {
    /// Its addresses.
    pub range: Range<u64>,
    /// How many it has.
    pub instructions: u32,
    /// Whether any of them has FLOPs.
    pub has_flops: bool,
    /// Whether the last is a conditional branch.
    pub branches: bool,
    /// Control may leave by no edge, as in a tail call.
    pub is_exit: bool,
    /// Where its edges lead.
    pub successors: &'a [usize],
    /// Where those to it come from.
    pub predecessors: &'a [usize],
}

impl Natural {
    /// Its addresses.
    pub fn code<'a>(&self, node: &impl Fn(usize) -> Node<'a>) -> LoopCode {
        let (header, last_byte) = (node(self.header).range.start, |at| node(at).range.end - 1);
        let tests = match self.test_at_top(node) {
            Some((test, _)) => vec![last_byte(test), header],
            None => {
                let tests = self.latches.iter().filter_map(|&at| self.test_before(at, node));
                tests.map(last_byte).collect()
            }
        };
        let mut ranges: Vec<Range<u64>> = Vec::new();
        for range in self.body.iter().map(|&at| node(at).range) {
            match ranges.last_mut() {
                Some(last) if last.end >= range.start => last.end = last.end.max(range.end),
                _ => ranges.push(range),
            }
        }
        let exits = self.body.iter().copied();
        let exits = exits.filter(|&at| node(at).branches && self.is_left_by(&node(at)));
        let latches = self.latches.iter().copied().map(last_byte).collect();
        LoopCode { header, ranges, latches, tests, exits: exits.map(last_byte).collect() }
    }

    fn is_left_by(&self, node: &Node) -> bool {
        node.is_exit || node.successors.iter().any(|&next| !self.holds(next))
    }

    /// The test with which an unoptimised loop begins, and the body's first node. The test runs once
    /// more than the body, and that run is no round.
    pub fn test_at_top<'a>(&self, node: &impl Fn(usize) -> Node<'a>) -> Option<(usize, usize)> {
        let (mut test, mut before) = (self.header, vec![self.header]);
        while let &[next] = node(test).successors
            && next != self.header
            && node(next).predecessors.len() == 1
        {
            test = next;
            before.push(next);
        }
        let first = node(test).successors.iter().copied().find(|&next| self.holds(next))?;
        let size = |nodes: &[usize]| -> u64 {
            nodes.iter().map(|&at| u64::from(node(at).instructions)).sum()
        };
        // An optimised loop may do its work before the test, and only a few moves after it.
        let is_at_top = node(test).branches
            && self.is_left_by(&node(test))
            && !self.latches.iter().any(|&latch| self.is_left_by(&node(latch)))
            && !before.iter().any(|&at| node(at).has_flops)
            && 2 * size(&before) <= size(&self.body);
        is_at_top.then_some((test, first))
    }

    /// The branch that decides whether `latch` starts another round.
    fn test_before<'a>(&self, latch: usize, node: &impl Fn(usize) -> Node<'a>) -> Option<usize> {
        let mut at = latch;
        while !node(at).branches && at != self.header {
            let &[only] = node(at).predecessors else { return None };
            at = only;
        }
        Some(at).filter(|&at| self.is_left_by(&node(at)))
    }
}
