//! The frames of the loops that the translator reports. Each shares its function's place on the
//! stack, so whatever ends a call also ends its loops.

use super::Recorder;
use super::region::Subject;
use super::tree::{Frame, Link, Tie};
use crate::arch::Registers;
use core::ptr;
use purlin_translate::Loop;

impl Frame {
    /// Its loop, unless the program has left that.
    #[inline(always)]
    fn open_loop(&self) -> Option<&'static Loop> {
        // SAFETY: such a frame's key is its loop's address, and no loop is ever freed.
        (self.tie.get() == Tie::Loop).then(|| unsafe { &*(self.key.get() as *const Loop) })
    }

    #[inline(always)]
    fn shares_place(&self) -> bool {
        matches!(self.tie.get(), Tie::Loose | Tie::Loop | Tie::LeftLoop)
    }
}

impl Recorder {
    /// Leaves and enters loops until `into` is the innermost of the function with these registers.
    #[inline]
    pub fn cross(&mut self, into: &'static Loop, at: Registers) {
        if self.tree.switches || !self.is_in_call_of(into) {
            self.settle(|| at);
            // The call may have begun before a fork.
            if !self.is_in_call_of(into) {
                return;
            }
        }
        let mut depth = 0;
        for frame in self.tree.top.get().outwards().take_while(|frame| frame.shares_place()) {
            let Some(open) = frame.open_loop() else { continue };
            if into.outwards().any(|around| ptr::eq(around, open)) {
                depth = open.depth;
                break;
            }
            if into.is_in_rest && !open.is_in_rest {
                break;
            }
            frame.tie.set(Tie::LeftLoop);
        }
        self.close_left_loops();
        for depth in depth + 1..=into.depth {
            if let Some(next) = into.outwards().find(|around| around.depth == depth) {
                self.begin_within(Subject::Loop(next), Tie::Loop);
            }
        }
    }

    #[inline(always)]
    fn is_in_call_of(&self, inner: &Loop) -> bool {
        let is_it =
            |call: Link| call.tie.get() == Tie::Call && inner.callers.contains(&call.key.get());
        self.tree.top.get().outwards().find(|frame| !frame.shares_place()).is_some_and(is_it)
    }

    /// Closes the loops that the program has left, as far as no region within them is still open.
    #[inline(always)]
    pub(super) fn close_left_loops(&mut self) {
        while let Some(top) = Some(self.tree.top.get()).filter(|top| top.tie.get() == Tie::LeftLoop)
        {
            self.leave_top(top);
        }
    }
}
