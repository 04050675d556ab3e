//! The code that reports which loop a function is in.
//!
//! An address in a function with loops can have two translations. One reports its loop and jumps to
//! the other, at which the branches from the same loop are aimed. A report too many changes nothing.

use super::Builder;
use crate::cache::{ExitKind, Place};
use crate::hooks::Hook;
use crate::loops::{Approach, Crossing, Loop};
use crate::points::PointKind;
use alloc::boxed::Box;
use core::ptr;

impl Builder<'_> {
    /// Starts a trace, after the report of a call. Says whether that is all of the trace.
    pub(super) fn report_arrival(&mut self, place: Place) -> bool {
        let (address, Some(nest)) = (place.address, self.functions.nest_at(place.address)) else {
            return false;
        };
        let into = nest.loop_at(address);
        let is_news = match place.approach() {
            Approach::Within => false,
            Approach::Across => true,
            Approach::Unknown if self.entered.is_some() => into.depth > 0,
            Approach::Unknown => nest.inner_cases.binary_search(&address).is_err(),
        };
        if is_news {
            self.report_crossing(address, into);
            let is_header = into.code.header == address as u64;
            self.exit(&[0xe9], ExitKind::Branch(self.place(address), is_header));
        }
        is_news
    }

    /// Whether falling through to `address` leads into another loop, or another function's code.
    pub(super) fn changes_loop_at(&self, address: usize) -> bool {
        let has_loops = |address| self.functions.nest_at(address).is_some();
        self.functions.approach(address - 1, address) != Approach::Within
            && (has_loops(address - 1) || has_loops(address))
    }

    /// The code outside all loops, if a jump leaves both a loop and its function. No translation
    /// of the target will report that.
    pub(super) fn left_behind(&self, from: usize, to: usize) -> Option<&'static Loop> {
        let nest = self.functions.nest_at(from).filter(|nest| nest.loop_at(from).depth > 0)?;
        let stays = self.functions.nest_at(to).is_some_and(|other| ptr::eq(nest, other));
        (!stays).then_some(nest.outside)
    }

    pub(super) fn report_crossing(&mut self, address: usize, into: &'static Loop) {
        let crossing = Box::leak(Box::new(Crossing { address, into }));
        self.mark(address, PointKind::Overhead);
        self.report(Hook::Crossed, ptr::from_ref(crossing).expose_provenance());
    }
}
