//! The next span of some names.

use crate::Index;
use crate::nodes::Span;
use crate::tree::Tree;
use rustc_hash::FxHashSet;
use serde::Serialize;
use std::io;

/// Which way to look.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// To later starts.
    Forwards,
    /// To earlier ones.
    Backwards,
}

/// A span. They are in order of their starts, and then of their lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Found {
    start: u64,
    lane: usize,
    end: u64,
    name: u32,
}

impl Index {
    /// The nearest span with one of these names, from but not at a start in a lane.
    pub fn find(
        &self,
        names: &[u32],
        origin: (u64, usize),
        direction: Direction,
    ) -> io::Result<Option<Found>> {
        let names = FxHashSet::from_iter(names.iter().copied());
        // Ever wider, so that a near one is found without a look at the rest.
        let mut reach = 1u64 << 10;
        loop {
            let times = match direction {
                Direction::Forwards => [origin.0, origin.0.saturating_add(reach)],
                Direction::Backwards => [origin.0.saturating_sub(reach), origin.0],
            };
            let mut best = None;
            for (number, lane) in self.lanes.iter().enumerate() {
                for tree in lane.rows.levels.iter().chain([&lane.rows.samples, &lane.rows.waits]) {
                    self.each_starting(tree, number, times, |found| {
                        let key = (found.start, found.lane);
                        let is_better = match direction {
                            Direction::Forwards => key > origin && best.is_none_or(|it| found < it),
                            Direction::Backwards => {
                                key < origin && best.is_none_or(|it| found > it)
                            }
                        };
                        if is_better && names.contains(&found.name) {
                            best = Some(found);
                        }
                    });
                }
            }
            let is_all = match direction {
                Direction::Forwards => times[1] >= self.end,
                Direction::Backwards => times[0] <= self.start,
            };
            if best.is_some() || is_all {
                return self.store.check(best);
            }
            reach = reach.saturating_mul(8);
        }
    }

    fn each_starting(
        &self,
        tree: &Tree<Span>,
        lane: usize,
        [from, to]: [u64; 2],
        mut take: impl FnMut(Found),
    ) {
        tree.visit(&self.store, from..=to, 0, |&Span { start, end, name, .. }| {
            if start >= from {
                take(Found { start, lane, end, name });
            }
            true
        });
    }
}
