//! Entering and leaving frames.

use super::Recorder;
use super::region::{Region, Subject};
use super::stacks::Visitor;
use super::tree::{Effort, Link, Tie, UNCHECKED};
use crate::arch::Registers;
use core::ptr;
use purlin_format::event::{Enter, Leave};
use purlin_format::records::Paradigm;

/// How a region that was begun has ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ended {
    /// As it should, or it had been closed already.
    Nested,
    /// Regions within it were still open, and have been closed.
    ClosedOthers,
    /// It was not open.
    Stray,
}

/// What [`Recorder::enter_quickly`] and [`Recorder::leave_quickly`] leave to do.
pub enum Rest {
    Nothing,
    Timing(Pending),
    Everything,
}

/// A frame whose time is to start or stop.
pub struct Pending(Link);

impl Recorder {
    /// Enters a muted or hidden function. A signal handler may interrupt this at any point.
    #[inline(always)]
    pub fn enter_quickly(&self, key: usize, stack: usize) -> Rest {
        let Some(frame) = self.tree.known_callee(key, stack) else { return Rest::Everything };
        if frame.effort.get() != Effort::Count {
            return Rest::Timing(Pending(frame));
        }
        frame.words.get().count(1);
        self.tree.push(frame, stack);
        Rest::Nothing
    }

    /// Leaves one, likewise.
    #[inline(always)]
    pub fn leave_quickly(&self, key: usize, stack: usize) -> Rest {
        let Some(top) = self.tree.leaving(key, stack) else { return Rest::Everything };
        match top.effort.get() {
            Effort::Count => self.tree.pop(top),
            Effort::Time => return Rest::Timing(Pending(top)),
            Effort::Care => return Rest::Everything,
        }
        Rest::Nothing
    }

    #[inline(always)]
    pub fn finish_entering(&mut self, Pending(frame): Pending, stack: usize) {
        self.open(frame, |this| this.tree.push(frame, stack));
    }

    #[inline(always)]
    pub fn finish_leaving(&mut self, Pending(top): Pending) {
        let now = self.now();
        if self.attentive || now >= self.next_check {
            return self.close(now);
        }
        self.stop_timing(top, now);
    }

    /// Gives the time if the frame is timed.
    #[inline(always)]
    fn open(&mut self, frame: Link, push: impl FnOnce(&Self)) -> Option<u64> {
        if !frame.timed.get() {
            frame.words.get().count(1);
            push(self);
            return None;
        }
        self.make_room();
        let now = self.now();
        self.watch_time(now);
        frame.entered.set(now);
        push(self);
        frame.words.get().enter(now);
        if self.tracing
            && let Some(stream) = &mut self.stream
        {
            stream.push(now, &Enter(frame.node.get()));
        }
        self.sample(now);
        Some(now)
    }

    #[inline(always)]
    fn stop_timing(&mut self, top: Link, now: u64) {
        let (entered, usage) = (top.entered.get(), top.usage.get());
        let now = now.max(entered);
        top.words.get().stop(now);
        if let Some(stream) = self.frames_stream() {
            stream.push(now, &Leave);
        }
        self.tree.pop(top);
        if usage.add(now - entered) {
            self.consider_muting(usage, now);
        }
    }

    /// Leaves the top frame, whatever it is.
    #[inline(never)]
    pub(super) fn close(&mut self, now: u64) {
        let top = self.tree.top.get();
        if top.timed.get() {
            self.watch_time(now);
            self.sample(now);
            self.end_gap(now);
            self.stop_timing(top, now);
            self.begin_gap(now);
        } else {
            self.tree.pop(top);
        }
        if top.counted.get() {
            top.counted.set(false);
            self.end_counted(top);
        }
        if top.spare.get() {
            self.tree.spare_frames.push(top);
        }
        if self.tree.home_top.is_some() && self.tree.top.get().is_root() {
            self.go_home(now);
        }
    }

    /// Closes the frames within `frame`, which is on this stack. Says whether one of them was
    /// marked by hand.
    pub(super) fn close_within(&mut self, frame: Link, now: u64) -> bool {
        let mut by_hand = false;
        while let Some(top) = self.tree.top.get().outwards().next()
            && !ptr::eq(top, frame)
        {
            by_hand |= self.close_early(now);
        }
        by_hand
    }

    /// Closes the top frame before its end has come. Says whether it was marked by hand.
    pub(super) fn close_early(&mut self, now: u64) -> bool {
        let top = self.tree.top.get();
        let (usage, is_loose) = (top.usage.get(), top.tie.get() == Tie::Loose);
        usage.ends_due.set(usage.ends_due.get().saturating_add(is_loose.into()));
        self.close(now);
        is_loose && usage.paradigm == Paradigm::User
    }

    #[inline(always)]
    fn enter_tied(&mut self, subject: Subject, visitor: Visitor) -> Option<u64> {
        let stack = visitor.stack();
        match self.tree.known_callee(subject.key(), stack) {
            Some(frame) => self.open(frame, |this| this.tree.push(frame, stack)),
            None => self.enter_slowly(subject, visitor),
        }
    }

    #[inline(never)]
    fn enter_slowly(&mut self, subject: Subject, visitor: Visitor) -> Option<u64> {
        let stack = visitor.stack();
        let size = self.find_caller(&visitor, subject.key());
        let (frame, is_lasting) = self.admit(subject)?;
        frame.tie.set(visitor.tie);
        frame.size.set(size);
        frame.hook.set(if visitor.tie == Tie::Hook { visitor.at.return_address } else { 0 });
        frame.drop.set(self.tree.top.get().stack.get().wrapping_sub(stack));
        if is_lasting {
            self.tree.remember(frame);
        } else {
            frame.drop.set(UNCHECKED);
        }
        self.open(frame, |this| this.tree.push(frame, stack))
    }

    #[inline(always)]
    fn leave_tied(&mut self, key: usize, at: &Registers) -> u64 {
        let now = self.now();
        match self.tree.leaving(key, at.stack) {
            Some(_) => self.close(now),
            None => self.leave_slowly(Some(key), at, now),
        }
        now
    }

    #[inline(never)]
    fn leave_slowly(&mut self, key: Option<usize>, at: &Registers, now: u64) {
        // Without a frame, it was entered before a fork, or has been closed early.
        let Some(frame) = self.find_leaver(key, at, now) else { return };
        self.close_for_return(frame, now);
        self.close(now);
    }

    /// Closes the frames within that of a function which returns.
    fn close_for_return(&mut self, frame: Link, now: u64) {
        self.give_up_counted_within(frame);
        if self.close_within(frame, now) {
            let text = "a function returned while a region that it had started was open; \
                        the region was ended there";
            self.process.warn("bad-nesting", text);
        }
    }

    /// Enters a region in the function whose registers these are. Gives the time.
    #[inline]
    pub fn enter(&mut self, region: &'static Region, at: Registers) -> u64 {
        let tie = if region.paradigm == Paradigm::Compiler { Tie::Hook } else { Tie::Wrapper };
        self.enter_tied(Subject::Region(region), Visitor { at, tie }).unwrap_or_else(|| self.now())
    }

    #[inline]
    pub fn leave(&mut self, region: &'static Region, at: Registers) -> u64 {
        self.leave_tied(Subject::Region(region).key(), &at)
    }

    /// Leaves the innermost frame of the function whose registers these are.
    pub fn leave_innermost(&mut self, at: Registers) {
        self.leave_slowly(None, &at, self.now());
    }

    /// Enters the function at `address`, which has called a hook.
    #[inline]
    pub fn enter_function(&mut self, address: usize, at: Registers) {
        self.enter_tied(Subject::Function(address), Visitor { at, tie: Tie::Hook });
    }

    #[inline]
    pub fn leave_function(&mut self, address: usize, at: Registers) {
        self.leave_tied(address, &at);
    }

    /// Enters the function at `address`, which is about to run its first instruction.
    #[inline]
    pub fn enter_called(&mut self, address: usize, caller: Registers) {
        self.enter_tied(Subject::Function(address), Visitor { at: caller, tie: Tie::Call });
    }

    /// Whether the innermost frame is that of one of our wrappers.
    pub fn is_in_wrapper(&self) -> bool {
        self.tree.top.get().tie.get() == Tie::Wrapper
    }

    /// Leaves the called functions that end with a `ret` at this stack pointer.
    #[inline]
    pub fn returned(&mut self, stack: usize) {
        let returns = |frame: Link| frame.stack.get() == stack && frame.tie.get() == Tie::Call;
        if !returns(self.tree.top.get()) {
            let Some((top, frame)) = self.search(stack, returns) else { return };
            let now = self.now();
            self.switch_to(top, now);
            self.close_for_return(frame, now);
        }
        while let Some(top) = Some(self.tree.top.get()).filter(|&top| returns(top)) {
            self.leave_top(top);
        }
    }

    #[inline(always)]
    pub(super) fn leave_top(&mut self, top: Link) {
        match top.effort.get() {
            Effort::Count => self.tree.pop(top),
            Effort::Time => self.finish_leaving(Pending(top)),
            Effort::Care => self.close(self.now()),
        }
    }

    /// Begins a region that may end in another function. Gives the time.
    #[inline]
    pub fn begin_region(&mut self, region: &'static Region, at: Registers) -> u64 {
        self.settle(|| at);
        let parent = self.tree.top.get();
        let time = self.begin_within(Subject::Region(region), Tie::Loose);
        if self.process.options.counting && region.paradigm == Paradigm::User {
            let frame = self.tree.top.get();
            // A region that was not admitted has opened no frame.
            if !ptr::eq(frame, parent) {
                self.begin_counted(frame);
            }
        }
        time.unwrap_or_else(|| self.now())
    }

    /// Opens a frame that shares the top one's place. Gives the time if it is timed.
    #[inline(always)]
    pub(super) fn begin_within(&mut self, subject: Subject, tie: Tie) -> Option<u64> {
        let known = self.tree.known_child(subject.key());
        let frame =
            known.filter(|frame| frame.tie.get() == tie || frame.is_loop()).or_else(|| {
                let (frame, is_lasting) = self.admit(subject)?;
                frame.drop.set(UNCHECKED);
                if is_lasting {
                    self.tree.remember(frame);
                }
                Some(frame)
            })?;
        frame.tie.set(tie);
        self.open(frame, |this| {
            let parent = this.tree.top.get();
            frame.stack.set(parent.stack.get());
            frame.size.set(parent.size.get());
            frame.returns_to.set(parent.returns_to.get());
            this.tree.top.set(frame);
        })
    }

    /// Ends a region that was begun; without one, the innermost that was marked by hand.
    #[inline]
    pub fn end_region(&mut self, region: Option<&'static Region>, at: Registers) -> Ended {
        self.end_region_at(region, self.now(), at)
    }

    /// The same at a time that may have passed.
    #[inline]
    pub fn end_region_at(
        &mut self,
        region: Option<&'static Region>,
        now: u64,
        at: Registers,
    ) -> Ended {
        self.settle(|| at);
        let key = region.map(|region| Subject::Region(region).key());
        let is_it = |frame: &Link| match key {
            _ if frame.tie.get() != Tie::Loose => false,
            Some(key) => frame.key.get() == key,
            None => frame.usage.get().paradigm == Paradigm::User,
        };
        let top = self.tree.top.get();
        let Some(frame) = top.outwards().find(is_it) else {
            let usage = region.and_then(|region| self.usage(Subject::Region(region)));
            let due = usage.map(|usage| &usage.ends_due).filter(|due| due.get() > 0);
            due.inspect(|due| due.set(due.get() - 1));
            return if due.is_some() { Ended::Nested } else { Ended::Stray };
        };
        // A compiler may move a region's end into a loop, which is no mistake of the program's.
        let is_nested =
            top.outwards().find(|it| !it.is_loop()).is_some_and(|it| ptr::eq(it, frame));
        self.close_within(frame, now);
        self.close(now);
        self.close_left_loops();
        if is_nested { Ended::Nested } else { Ended::ClosedOthers }
    }

    /// Whether the innermost frame is neither filtered nor switched off.
    #[inline]
    pub fn is_recording(&self) -> bool {
        self.counting && !self.tree.top.get().hidden.get()
    }

    /// In a forked child: lets the regions that were open in the parent end without a warning.
    pub fn inherit(&mut self, parent: &Recorder) {
        for frame in parent.tree.top.get().outwards().filter(|frame| frame.tie.get() == Tie::Loose)
        {
            // SAFETY: a loose frame's key is its region's address.
            let region = unsafe { &*(frame.key.get() as *const Region) };
            if let Some(usage) = self.usage(Subject::Region(region)) {
                usage.ends_due.set(usage.ends_due.get() + 1);
            }
        }
        self.set_off(parent.off);
    }
}
