//! Entering and leaving regions.

use super::Converter;
use super::thread::{Call, Moved};
use super::tree::Arrival;
use crate::otf2::encoding::UNDEFINED;
use purlin_format::event::{Enter, Gap, GapReason, Leave, Open, PollSite, Polls, Switch};
use purlin_format::io::FileId;
use purlin_format::records::{Flow, NodeId, Paradigm, Role};

/// Calls beyond this depth, and new paths beyond this many, are only counted.
const MAX_LEVEL: usize = 2048;
const MAX_NODES: usize = 250_000;
/// No program's stack is this deep: the trace lacks its Leave records.
const MAX_STACK: usize = 1 << 20;
/// How far below the innermost call a Leave looks for its region.
const MAX_SKIPPED: usize = 64;

impl Converter<'_> {
    #[inline]
    pub(super) fn enter(&mut self, region: u32, context: u32) {
        if self.thread().stack.len() == MAX_STACK {
            self.doubts.never_left += 1;
            self.pop();
        }
        let (now, calls) = (self.now, self.attributes.calls.unwrap_or(1));
        let (node, is_timed) = self.node_for(region, context);
        let entry = self.tree.entry(node);
        let (is_site, role, paradigm) = (entry.is_site, entry.role, entry.paradigm);
        let count = if is_timed { &mut entry.calls.timed } else { &mut entry.calls.untimed };
        *count = count.saturating_add(calls);

        let is_traced = is_timed && calls <= 1;
        if is_traced {
            self.prepare(now, calls == 1);
            match calls {
                0 => self.thread().events.push(now, &Open { node, entered: now }),
                _ => self.thread().events.push(now, &Enter(node)),
            }
        }
        let (thread, moved, file) = (self.thread(), Moved::default(), FileId::NONE);
        if is_site {
            thread.site = Some(thread.stack.len());
        }
        let calls = if is_timed { calls } else { 1 };
        thread.stack.push(Call { node, region, start: now, calls, is_traced, moved, file });
        match (paradigm, role) {
            (Paradigm::Mpi, Role::Shutdown) => self.begin_shutdown(node),
            (Paradigm::OpenMp, Role::ThreadBarrier | Role::ImplicitBarrier) => self.reach_barrier(),
            _ => {}
        }
    }

    /// The node, and whether its call is timed. MPI's always are.
    #[inline]
    fn node_for(&mut self, region: u32, context: u32) -> (NodeId, bool) {
        let stack = &self.threads[self.current].stack;
        let level = stack.len().min(MAX_LEVEL);
        let mut arrival = Arrival {
            thread: self.current as u32,
            parent: level.checked_sub(1).map_or(NodeId::NONE, |top| stack[top].node),
            region,
            context,
            source: self.attributes.source.unwrap_or(UNDEFINED),
            caller: self.attributes.caller.unwrap_or(UNDEFINED),
        };
        let (mut known, mut is_beyond) = (self.tree.find(&arrival), level == MAX_LEVEL);
        if known.is_none() && self.tree.nodes.len() >= MAX_NODES && !self.is_mpi(region) {
            arrival.parent = NodeId::NONE;
            (known, is_beyond) = (self.tree.find(&arrival), true);
        }
        let node = known.unwrap_or_else(|| self.add_node(arrival));
        let is_timed = !is_beyond || self.tree.entry(node).is_site && self.thread().site.is_none();
        self.doubts.untimed += u64::from(!is_timed);
        (node, is_timed)
    }

    fn is_mpi(&self, region: u32) -> bool {
        crate::regions::describe(self.trace, region).is_some_and(|it| it.paradigm == Paradigm::Mpi)
    }

    #[inline]
    pub(super) fn leave(&mut self, region: u32) {
        let mut inwards = self.threads[self.current].stack.iter().rev().take(MAX_SKIPPED);
        let Some(skipped) = inwards.position(|call| call.region == region) else {
            self.doubts.never_entered += 1;
            return;
        };
        self.doubts.never_left += skipped as u64;
        (0..=skipped).for_each(|_| self.pop());
    }

    #[inline]
    fn pop(&mut self) {
        let (now, attributes) = (self.now, self.attributes);
        let Some(&call) = self.thread().stack.last() else { return };
        let has_returned = !attributes.unfinished && !attributes.suspended;
        if call.is_traced && has_returned {
            self.prepare(now, true);
            self.thread().events.push(now, &Leave);
        }
        let thread = self.thread();
        thread.stack.pop();
        thread.site = thread.site.filter(|&site| site < thread.stack.len());
        if call.is_traced && attributes.unfinished {
            thread.cut.push(call);
            thread.cut_at = Some(now);
            return;
        }
        thread.is_switched |= call.is_traced && !has_returned;
        if call.calls > 1 {
            let sites = [PollSite { node: call.node, calls: call.calls, ticks: now - call.start }];
            self.prepare(call.start, true);
            let polls = Polls { span: now - call.start, sites: sites[..].into() };
            self.thread().events.push(call.start, &polls);
        }
        self.add_time(&call, now);
    }

    #[inline]
    fn add_time(&mut self, call: &Call, end: u64) {
        if !call.is_traced && call.calls == 1 {
            return;
        }
        let (ticks, entry) = (end.saturating_sub(call.start), self.tree.entry(call.node));
        entry.calls.ticks = entry.calls.ticks.saturating_add(ticks);
        if entry.is_site {
            if entry.role == Role::Startup {
                self.life.start_mpi(end);
            }
            self.tree.add_to_bucket(call, ticks);
        }
        self.files.add_time(call.file, ticks);
    }

    /// The thread goes on after calls that the trace closed as unfinished: they end there.
    #[cold]
    pub(super) fn settle_cut(&mut self) {
        let thread = self.thread();
        let Some(end) = thread.cut_at.take() else { return };
        let cut = std::mem::take(&mut thread.cut);
        thread.events.push(end, &Switch::default());
        thread.is_switched = !thread.stack.is_empty();
        cut.iter().for_each(|call| self.add_time(call, end));
    }

    /// Calls that are open after the thread's last event last to the process's `end`, unless the
    /// events are known to have stopped before that.
    pub(super) fn end_calls(&mut self, end: u64, is_damaged: bool) {
        let thread = self.thread();
        let stopped = thread.cut_at.take().or(is_damaged.then_some(thread.last));
        let cut = std::mem::take(&mut thread.cut);
        let calls = Vec::from_iter(std::mem::take(&mut thread.stack).into_iter().chain(cut));
        if thread.is_switched && calls.is_empty() {
            thread.events.push(thread.last, &Switch::default());
        }
        if let Some(stopped) = stopped.filter(|&stopped| stopped < end && !calls.is_empty()) {
            thread.events.push(stopped, &Gap { reason: GapReason::Window });
            return calls.iter().for_each(|call| self.add_time(call, stopped));
        }
        for call in calls {
            let entry = self.tree.entry(call.node);
            match (call.is_traced, entry.is_site) {
                (false, _) => self.add_time(&call, end),
                (true, true) => self.thread().pending = Some((call.node, call.start)),
                (true, false) => entry.calls.ticks = entry.calls.ticks.wrapping_sub(call.start),
            }
        }
    }

    /// Gives bytes to the MPI call that the thread is in.
    pub(super) fn charge(&mut self, moved: Moved) {
        let thread = &mut self.threads[self.current];
        let Some(call) = thread.site.map(|site| &mut thread.stack[site]) else { return };
        self.tree.entry(call.node).has_moved = true;
        // `MPI_Startall` may start both sends and collectives, whose bytes all count as sent.
        let flow = if call.moved.flow == Flow::None { moved.flow } else { call.moved.flow };
        call.moved = Moved { flow, bytes: call.moved.bytes.saturating_add(moved.bytes), ..moved };
    }
}
