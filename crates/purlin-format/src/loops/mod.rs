//! What a loop is. The guest finds loops in a function's code, and the analysis in the blocks that
//! ran; both do it here, so that they agree.

mod code;
mod natural;

pub use code::{LoopCode, Node};
pub use natural::{Graph, Natural};

use crate::codec::fields;
use crate::records::RegionId;
use alloc::borrow::Cow;
use alloc::vec::Vec;

/// The kind of the [`crate::records::Note`] which says that some loops could not be found.
pub const MISSED: &str = "missed-loops";

fields! {
    /// The [`LoopCode`] of a region of `--loops`, as distances from the region's address.
    pub struct LoopOutline<'a> {
        /// The region, whose address is the loop's header.
        pub region: RegionId,
        /// The start and the end of each of [`LoopCode::ranges`].
        pub bounds: Cow<'a, [i64]>,
        /// See [`LoopCode::latches`].
        pub latches: Cow<'a, [i64]>,
        /// See [`LoopCode::tests`].
        pub tests: Cow<'a, [i64]>,
        /// See [`LoopCode::exits`].
        pub exits: Cow<'a, [i64]>,
    }
}

impl LoopOutline<'_> {
    /// The record of a region's code.
    pub fn new(region: RegionId, code: &LoopCode) -> Self {
        let distance = |&address: &u64| address.wrapping_sub(code.header) as i64;
        let bounds = Vec::from_iter(code.ranges.iter().flat_map(|range| [range.start, range.end]));
        let [bounds, latches, tests, exits] = [&bounds, &code.latches, &code.tests, &code.exits]
            .map(|addresses| addresses.iter().map(distance).collect());
        Self { region, bounds, latches, tests, exits }
    }

    /// The code of a loop with this header.
    pub fn code(&self, header: u64) -> LoopCode {
        let address = |&distance: &i64| header.wrapping_add_signed(distance);
        let [bounds, latches, tests, exits] =
            [&self.bounds, &self.latches, &self.tests, &self.exits]
                .map(|distances| Vec::from_iter(distances.iter().map(address)));
        let ranges = bounds.as_chunks().0.iter().map(|&[start, end]| start..end.max(start));
        LoopCode { header, ranges: ranges.collect(), latches, tests, exits }
    }
}
