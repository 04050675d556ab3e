//! Purlin's index of a trace, which answers for any zoom (internal: no stable API).
//!
//! Each row of the picture is a tree in a temporary file. Its leaves are single spans, and each
//! inner node sums a few neighbours, so a question reads about as many nodes as there are pixels.
//! Times are nanoseconds since the run's start. `web/timeline/types.js` of the crate
//! `purlin-report` describes the answers as the page sees them.
#![forbid(unsafe_code)]

mod build;
mod names;
mod nodes;
mod query;
mod store;
mod tree;

pub use query::{Detail, Direction, Found, Heat, Notable, Sketch, Statistics, Window};

use names::Name;
use nodes::{Arrow, Level, Load, Mark, Span};
use serde::Serialize;
use std::sync::Arc;
use store::Store;
use tree::Tree;

/// A run's events, ready for questions from any thread.
pub struct Index {
    store: Store,
    lanes: Vec<Lane>,
    /// Nodes name a thread by its slot, its number among all threads of the run. This gives its lane.
    lane_of_slot: Vec<Option<usize>>,
    names: Vec<Name>,
    /// For each process and name, its longest span: the name, the lane, the start and the end.
    longest: Vec<[u64; 4]>,
    counters: Vec<Counter>,
    start: u64,
    end: u64,
}

/// A thread that has something to show.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Lane {
    job: u32,
    rank: Option<u32>,
    process: usize,
    thread: usize,
    host: String,
    start: u64,
    end: u64,
    /// Its deepest nesting, which may be more than it has levels.
    depth: usize,
    is_sampled: bool,
    /// The longest wait that it had, and the longest that it caused.
    longest_wait: Option<[u64; 2]>,
    longest_delay: Option<[u64; 2]>,
    #[serde(skip)]
    rows: Rows,
}

#[derive(Default)]
struct Rows {
    levels: Vec<Tree<Span>>,
    samples: Tree<Span>,
    waits: Tree<Span>,
    path: Tree<Span>,
    load: Tree<Load>,
    /// Those that it received.
    messages: Tree<Arrow>,
    markers: Tree<Mark>,
    /// Each with its index in [`Index::counters`].
    tracks: Vec<(usize, Tree<Level>)>,
}

impl Rows {
    /// What a picture without any merging would have.
    fn items(&self) -> u64 {
        let spans = self.levels.iter().chain([&self.samples, &self.waits, &self.path]);
        spans.map(Tree::len).sum::<u64>()
            + self.tracks.iter().map(|(_, track)| track.len()).sum::<u64>()
            + self.messages.len()
            + self.markers.len()
    }
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
struct Counter {
    name: Arc<str>,
    unit: Arc<str>,
}

impl Index {
    /// How many threads it has.
    pub fn lanes(&self) -> usize {
        self.lanes.len()
    }

    fn lane_of(&self, slot: u64) -> Option<usize> {
        *self.lane_of_slot.get(slot as usize)?
    }
}
