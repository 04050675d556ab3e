//! Keeping the open frames true to the machine's stack. Exceptions and jumps skip frames, and
//! coroutines change stacks, all without a word; the program's stack is only ever read.

use super::Recorder;
use super::tree::{Link, Tie};
use super::unwind::{End, Unwinder, is_in_prologue};
use crate::arch::Registers;
use crate::guest::BlockSignals;
use core::ptr;
use purlin_format::records::{NodeId, RegionId};

/// A walk gives up after this many frames that are not ours, and goes by addresses.
const MAX_STEPS: usize = 256;
/// Without a walk, a frame further than this below another is taken to be on another stack.
const NEAR: usize = 64 << 10;
/// Functions may jump to each other for ever, so a longer circle of them starts afresh.
const MAX_TAIL_CALLS: usize = 64;

/// Who has come to the recorder: the function with these registers or, for [`Tie::Call`], the
/// one that it is calling.
pub(super) struct Visitor {
    pub at: Registers,
    pub tie: Tie,
}

impl Visitor {
    #[inline(always)]
    pub fn stack(&self) -> usize {
        if self.tie == Tie::Call { self.at.stack - 8 } else { self.at.stack }
    }
}

/// The innermost of `top`'s frames at or below `stack` that is wanted.
fn find_below(top: Link, stack: usize, is_wanted: impl Fn(Link) -> bool) -> Option<Link> {
    let tied = |frame: &Link| (1..=stack).contains(&frame.stack.get());
    top.outwards().take_while(tied).find(|&frame| is_wanted(frame))
}

impl Recorder {
    /// Makes the top frame the one within which the function with these registers runs.
    #[inline(always)]
    pub(super) fn settle(&mut self, at: impl FnOnce() -> Registers) {
        if self.tree.top.get().stack.get() != 0 || !self.tree.suspended.is_empty() {
            let at = at();
            if !self.tree.is_checked(at.stack) {
                self.find_caller(&Visitor { at, tie: Tie::Loose }, 0);
            }
        }
    }

    /// Looks on the stacks that may reach down from `stack`. Gives the top frame of the one that
    /// has a wanted frame, and that frame.
    pub(super) fn search(
        &self,
        stack: usize,
        is_wanted: impl Fn(Link) -> bool,
    ) -> Option<(Link, Link)> {
        let tree = &self.tree;
        let on = |top: Link| Some((top, find_below(top, stack, &is_wanted)?));
        on(tree.top.get())
            .or_else(|| on(tree.home_top?))
            .or_else(|| tree.suspended.range(stack..).take(2).find_map(|(_, &top)| on(top)))
    }

    fn caller_of(&mut self, at: &Registers) -> Option<Registers> {
        self.tree.unwinder.get_or_insert_with(Unwinder::small).step(at)
    }

    /// Closes and switches until the top frame is the visitor's parent. Gives the size of the
    /// visitor's frame.
    #[inline(never)]
    pub(super) fn find_caller(&mut self, visitor: &Visitor, key: usize) -> usize {
        let (stack, top) = (visitor.stack(), self.tree.top.get());
        // A function that has jumped to one of our wrappers lends it its own caller.
        if top.tie.get() == Tie::Call
            && matches!(visitor.tie, Tie::Wrapper | Tie::Loose)
            && (top.end(), top.returns_to.get()) == (stack, visitor.at.return_address)
        {
            return 0;
        }
        let own = &self.tree.own_stack;
        let at_home = self.tree.home_top.is_none() && own.contains(&stack);
        let is_plain = match top.stack.get() {
            0 => self.tree.suspended.is_empty(),
            // The translator reports every way out of a frame.
            above if top.tie.get() == Tie::Call || top.is_loop() => {
                !self.tree.switches && stack < above
            }
            above => top.size.get() == 0 && stack < above,
        };
        let is_within = at_home && is_plain || self.tree.is_checked(stack);
        let caller = match visitor.tie {
            Tie::Call => Some(visitor.at),
            Tie::Hook => self.caller_of(&visitor.at),
            _ if is_within => None,
            _ => self.caller_of(&visitor.at),
        };
        let is_sized = matches!(visitor.tie, Tie::Call | Tie::Hook);
        let size = caller.filter(|_| is_sized).map_or(0, |caller| caller.stack - stack);
        // At the top frame's own place, the visitor may be that frame once more.
        let same_place = is_sized && stack + size == top.end();
        if is_within && !same_place || self.walk_to_caller(visitor, caller, key) {
            self.tree.set_checked(stack);
        }
        size
    }

    /// Says whether the visitor is then on the top frame's stack.
    fn walk_to_caller(&mut self, visitor: &Visitor, first: Option<Registers>, key: usize) -> bool {
        let (stack, now) = (visitor.stack(), self.now());
        let (mut inner, mut next) = (Registers { stack, ..visitor.at }, first);
        for step in 0..MAX_STEPS {
            let Some(outer) = next else { break };
            let is_here = |frame: Link| match frame.size.get() {
                0 => (inner.stack..outer.stack).contains(&frame.stack.get()),
                _ => (frame.end(), frame.returns_to.get()) == (outer.stack, outer.return_address),
            };
            if let Some((top, frame)) = self.search(outer.stack - 1, is_here) {
                let is_jump = visitor.tie == Tie::Call && ptr::eq(frame, self.tree.top.get());
                let kept = if is_jump { MAX_TAIL_CALLS - 1 } else { 0 };
                self.switch_to(top, now);
                self.close_within(frame, now);
                return step > 0 || self.close_earlier_visit(visitor, key, kept, now);
            }
            (inner, next) = (outer, self.caller_of(&outer));
        }
        let end = match (&mut self.tree.unwinder, next) {
            (Some(unwinder), None) => unwinder.end_at(&inner),
            _ => End::Unknown,
        };
        self.go_by_addresses(visitor, first, end, now)
    }

    /// The top frame is at the visitor's place: the visitor was inlined into it or jumped to from
    /// it, unless the visitor itself is still open there, beyond the innermost `kept` frames. Says
    /// whether the stack is still the same.
    fn close_earlier_visit(
        &mut self,
        visitor: &Visitor,
        key: usize,
        kept: usize,
        now: u64,
    ) -> bool {
        let top = self.tree.top.get();
        let hook = if visitor.tie == Tie::Hook { visitor.at.return_address } else { 0 };
        let same_place = top.outwards().take_while(|frame| frame.end() == top.end());
        let is_visitor = |frame: &Link| {
            (frame.key.get(), frame.hook.get(), frame.tie.get()) == (key, hook, visitor.tie)
        };
        // An abandoned coroutine or signal handler may have been where another function starts.
        let displaced = || {
            let outermost = top.outwards().take_while(|frame| frame.end() == top.end()).last()?;
            let is_other = outermost.tie.get() == Tie::Hook && outermost.key.get() != key;
            (is_other && is_in_prologue(hook, key)).then_some(outermost)
        };
        let earlier = same_place.skip(kept).find(is_visitor).or_else(displaced);
        let Some(earlier) = earlier else { return true };
        let is_last = self.tree.home_top.is_some() && earlier.level.get() == 1;
        self.close_within(earlier, now);
        self.close(now);
        if is_last {
            self.start_stack(now);
        }
        true
    }

    /// No open frame is among the visitor's callers, as far as they can be followed.
    fn go_by_addresses(
        &mut self,
        visitor: &Visitor,
        caller: Option<Registers>,
        end: End,
        now: u64,
    ) -> bool {
        let (stack, top, own) = (visitor.stack(), self.tree.top.get(), self.tree.own_stack.clone());
        let home = self.tree.home_top.unwrap_or(top).stack.get();
        let is_blind = caller.is_none();
        let is_home = end == End::Bottom || is_blind || home == 0 || stack < home;
        if is_home && (own.contains(&stack) || own.is_empty()) {
            self.go_home(now);
            let limit = caller.map_or(stack, |caller| caller.stack);
            self.close_while(now, |frame| {
                let overwritten = || {
                    // SAFETY: the frame lies between the visitor's and the end of the stack.
                    own.contains(&frame.end())
                        && unsafe { frame.return_slot() } != frame.returns_to.get()
                };
                match frame.size.get() {
                    0 => frame.stack.get() < limit,
                    _ => frame.end() <= limit || end == End::Bottom && overwritten(),
                }
            });
            return true;
        }
        let is_just_below = top.stack.get().wrapping_sub(stack) < NEAR;
        if self.tree.home_top.is_some() && is_just_below && (is_blind || end == End::Signal) {
            return true;
        }
        match visitor.tie {
            Tie::Loose => self.go_home(now),
            _ => self.start_stack(now),
        }
        false
    }

    /// Closes frames that are gone, on this stack only.
    fn close_while(&mut self, now: u64, is_gone: impl Fn(Link) -> bool) {
        let top = self.tree.top.get();
        let gone = top.outwards().take_while(|&frame| frame.stack.get() != 0 && is_gone(frame));
        for _ in 0..gone.count() {
            self.close_early(now);
        }
    }

    /// The frame that the function with these registers leaves; its stack becomes the thread's.
    pub(super) fn find_leaver(
        &mut self,
        key: Option<usize>,
        at: &Registers,
        now: u64,
    ) -> Option<Link> {
        let fits = |frame: Link| match key {
            Some(key) => frame.key.get() == key && frame.tie.get() != Tie::Loose,
            None => frame.tie.get() == Tie::Hook,
        };
        let found = self.search(at.stack, |frame| fits(frame) && at.stack <= frame.end());
        // After `alloca` the stack pointer is lower than it was.
        let found = found.or_else(|| {
            let top = self.tree.top.get();
            let frame = top.outwards().find(|&frame| fits(frame));
            if let Some(frame) = frame.filter(|frame| frame.size.get() == 0) {
                return Some((top, frame));
            }
            if frame.is_none() && self.tree.home_top.is_none() && self.tree.suspended.is_empty() {
                return None;
            }
            let end = self.caller_of(at)?.stack;
            self.search(end - 1, |frame| fits(frame) && frame.end() == end)
        });
        let (top, frame) = found?;
        self.switch_to(top, now);
        Some(frame)
    }

    /// Closes the frames that a jump or an exception has skipped on its way to this stack pointer.
    pub fn unwound_to(&mut self, stack: usize) {
        if self.tree.top.get().stack.get() == 0 {
            return;
        }
        let (top, now) = (self.tree.top.get(), self.now());
        let outermost = top.outwards().last().map_or(0, |frame| frame.end());
        // A jump may also be a switch of stacks, which skips nothing.
        let is_on_this_stack = self.tree.home_top.is_some() && stack < outermost;
        if !is_on_this_stack {
            if !self.tree.own_stack.contains(&stack) {
                return;
            }
            self.go_home(now);
        }
        self.close_while(now, |frame| frame.stack.get() < stack && frame.end() <= stack);
    }

    /// The same for `longjmp`. A function that calls `setjmp` is never inlined, so any that were
    /// inlined into it are gone too.
    pub fn jumped_to(&mut self, stack: usize) {
        self.unwound_to(stack);
        self.close_while(self.now(), |frame| {
            let is_inlined = frame.parent.get().is_some_and(|parent| parent.end() == frame.end());
            let holds_target = (frame.stack.get()..frame.end()).contains(&stack);
            frame.tie.get() == Tie::Hook && is_inlined && holds_target
        });
    }

    /// Says that a lower address need no longer be a callee's: a coroutine's stack may be a local array.
    pub fn expect_other_stacks(&mut self) {
        self.tree.switches = true;
    }

    /// The same for a `catch`. `open` tells how many of the functions that share its machine frame
    /// are still open.
    pub fn caught(&mut self, stack: usize, open: impl FnOnce() -> Option<usize>) {
        self.unwound_to(stack);
        let top = self.tree.top.get();
        let holds_handler = |frame: &Link| (frame.stack.get()..frame.end()).contains(&stack);
        let here =
            || top.outwards().take_while(holds_handler).filter(|it| it.tie.get() == Tie::Hook);
        let count = here().count();
        if count > 1
            && let Some(open @ 1..) = open()
            && let Some(outermost_gone) = here().take(count.saturating_sub(open)).last()
        {
            let now = self.now();
            self.close_within(outermost_gone, now);
            self.close(now);
        }
    }

    pub(super) fn go_home(&mut self, now: u64) {
        if let Some(top) = self.tree.home_top {
            self.switch_to(top, now);
        }
    }

    fn start_stack(&mut self, now: u64) {
        let root = self.tree.spare_roots.pop().or_else(|| {
            let _signals = BlockSignals::new();
            let node = match self.tree.is_full() {
                true => NodeId::NONE,
                false => self.new_node(NodeId::NONE, RegionId::NONE)?.0,
            };
            let root = self.tree.new_frame();
            root.node.set(node);
            Some(root)
        });
        if let Some(root) = root {
            self.switch_to(root, now);
        }
    }

    /// Moves to the stack whose innermost frame is `top`. A frame's time runs only while the
    /// thread is on its stack.
    pub(super) fn switch_to(&mut self, top: Link, now: u64) {
        let old = self.tree.top.get();
        if ptr::eq(old, top) {
            return;
        }
        self.end_gap(now);
        let timed = |top: Link| top.outwards().filter(|frame| frame.timed.get());
        timed(old).for_each(|frame| frame.words.get().stop(now.max(frame.entered.get())));
        timed(top).for_each(|frame| frame.words.get().resume(now));
        self.switch_counted(old, top);

        let tree = &mut self.tree;
        let key = |top: Link| top.outwards().last().map(|outermost| outermost.end());
        let was_home = tree.home_top.is_none();
        if tree.home_top.take_if(|home| ptr::eq(*home, top)).is_none()
            && let Some(key) = key(top)
        {
            tree.suspended.remove(&key);
        }
        match key(old) {
            _ if was_home => tree.home_top = Some(old),
            // A stack that was at the same place has been given up.
            Some(key) => {
                tree.spare_roots.extend(tree.suspended.insert(key, old).map(|it| it.root()))
            }
            None => tree.spare_roots.push(old),
        }
        tree.top.set(top);
        self.restate_frames(now);
        self.begin_gap(now);
    }
}
