//! The questions that the page asks.

mod detail;
mod find;
mod heat;
mod sketch;
mod statistics;

pub use detail::Detail;
pub use find::{Direction, Found};
pub use heat::Heat;
pub use sketch::{Notable, Sketch};
pub use statistics::Statistics;

use crate::{Index, Lane};
use std::ops::RangeInclusive;

/// A part of the timeline.
#[derive(Clone, Debug)]
pub struct Window {
    /// Its first and last time.
    pub times: RangeInclusive<u64>,
    /// Its lanes; those that the index does not have are left out.
    pub lanes: Vec<usize>,
}

impl Index {
    /// The outcome of `work` for each lane of a window, in order. Several are done at a time.
    fn for_lanes<T: Send>(
        &self,
        window: &Window,
        work: impl Fn(usize, &Lane) -> T + Sync,
    ) -> Vec<T> {
        let lanes = Vec::from_iter(window.lanes.iter().filter(|&&lane| lane < self.lanes.len()));
        in_parallel(&lanes, |&&lane| work(lane, &self.lanes[lane]))
    }
}

fn in_parallel<I: Sync, T: Send>(items: &[I], work: impl Fn(&I) -> T + Sync) -> Vec<T> {
    let silent: purlin_analysis::Progress = Box::new(|_, _, _| {});
    purlin_analysis::spread("", items, &silent, |_, item| work(item))
}
