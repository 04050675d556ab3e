//! What becomes of a call: timed, only counted, or hidden. The verdict is kept in a frame, so
//! that it is reached once for each path.

use super::Recorder;
use super::region::{Region, Subject};
use super::screen::{Ruling, Verdict};
use super::tree::{Effort, Link, Tie, lend};
use crate::guest::BlockSignals;
use alloc::rc::Rc;
use core::cell::Cell;
use core::ptr;
use purlin_format::calls;
use purlin_format::records::{Node, NodeId, Paradigm, RegionId};
use purlin_format::write::CallWords;

/// Deeper calls are only counted.
const MAX_LEVEL: u32 = 1024;
/// A function is muted once this many calls in a row...
const MUTING_CALLS: u64 = 1 << 16;
/// ...took less than this each, on average.
const TINY_NANOSECONDS: u64 = 1000;

/// One thread's use of one region.
#[derive(Default)]
pub(super) struct Usage {
    pub id: RegionId,
    pub paradigm: Paradigm,
    pub ruling: Ruling,
    /// The calls and ticks since `since`.
    calls: Cell<u64>,
    ticks: Cell<u64>,
    since: Cell<u64>,
    muted: Cell<bool>,
    /// Its ends that are still to come, for calls that are no longer on the stack.
    pub ends_due: Cell<u32>,
}

impl Usage {
    /// Adds a timed call. Says whether it is time to [`Recorder::consider_muting`].
    #[inline(always)]
    pub fn add(&self, ticks: u64) -> bool {
        self.ticks.set(self.ticks.get().wrapping_add(ticks));
        self.calls.set(self.calls.get() + 1);
        self.calls.get() == MUTING_CALLS
    }
}

impl Recorder {
    #[cold]
    pub(super) fn consider_muting(&mut self, usage: &Usage, now: u64) {
        // Under recursion the calls' times overlap, and the time that has passed is less.
        let ticks = usage.ticks.take().min(now.saturating_sub(usage.since.replace(now)));
        let mean = self.process.nanoseconds(ticks / usage.calls.take());
        if mean < TINY_NANOSECONDS
            && usage.paradigm == Paradigm::Compiler
            && self.process.options.throttle
        {
            usage.muted.set(true);
            self.tree.forget_recent();
        }
    }

    /// `None` if recording has failed.
    #[inline]
    pub(super) fn usage(&mut self, subject: Subject) -> Option<&'static Usage> {
        let key = subject.key();
        self.tree.usages_by_key.get(&key).copied().or_else(|| match subject {
            Subject::Region(region) => self.learn_usage(key, region),
            Subject::Function(address) => self.learn_usage(key, &Region::function(address)),
            Subject::Loop(found) => self.learn_usage(key, &Region::of_loop(&found.code)),
        })
    }

    #[cold]
    pub(super) fn learn_usage(&mut self, key: usize, region: &Region) -> Option<&'static Usage> {
        let _signals = BlockSignals::new();
        let (process, since) = (self.process, Cell::new(self.now()));
        let id = process.region(region)?;
        let usage = self.tree.usages.entry(id).or_insert_with(|| {
            let (paradigm, ruling) = (region.paradigm, process.ruling(region));
            Rc::new(Usage { id, paradigm, ruling, since, ..Usage::default() })
        });
        // SAFETY: the tree keeps it.
        let usage = unsafe { lend(usage) };
        self.tree.usages_by_key.insert(key, usage);
        Some(usage)
    }

    /// The frame for a call within the top one, and whether it will serve the next call too.
    pub(super) fn admit(&mut self, subject: Subject) -> Option<(Link, bool)> {
        let usage = self.usage(subject)?;
        let (verdict, is_final) = self.judge(usage);
        let (frame, parent) = (self.child(usage, verdict)?, self.tree.top.get());
        frame.key.set(subject.key());
        frame.timed.set(verdict == Verdict::Record && !frame.spare.get() && !usage.muted.get());
        // Leaving the last frame of a switched stack takes the thread back to its own.
        let is_special = frame.spare.get() || parent.is_root() && self.tree.home_top.is_some();
        frame.effort.set(match (is_special, frame.timed.get()) {
            (true, _) => Effort::Care,
            (false, true) => Effort::Time,
            (false, false) => Effort::Count,
        });
        Some((frame, is_final && !is_special))
    }

    pub(super) fn child(&mut self, usage: &'static Usage, verdict: Verdict) -> Option<Link> {
        let parent = self.tree.top.get();
        let key = (ptr::from_ref(parent) as usize, usage.id, verdict as u8);
        if let Some(&frame) = self.tree.children.get(&key) {
            return Some(frame);
        }
        let is_recorded = verdict == Verdict::Record;
        let spare = parent.spare.get() || parent.level.get() >= MAX_LEVEL || self.tree.is_full();
        let (mut node, mut words) = (parent.node.get(), self.tree.nowhere);
        // A handler that jumps out must not leave a frame that is listed and not yet filled in.
        let _signals = (!spare).then(BlockSignals::new);
        let frame = if spare {
            if is_recorded {
                words = self.overflow_words(usage.id)?;
            }
            self.spare_frame()?
        } else {
            if is_recorded {
                (node, words) = self.new_node(node, usage.id)?;
            }
            let frame = self.tree.new_frame();
            self.tree.children.insert(key, frame);
            frame
        };
        frame.parent.set(Some(parent));
        frame.tie.set(Tie::Loose);
        frame.words.set(words);
        frame.node.set(node);
        frame.usage.set(usage);
        frame.level.set(parent.level.get().saturating_add(1));
        frame.hidden.set(!is_recorded);
        frame.hides.set(verdict == Verdict::HideAll);
        frame.spare.set(spare);
        Some(frame)
    }

    fn spare_frame(&mut self) -> Option<Link> {
        if self.tree.spare_frames.is_empty() {
            let _signals = BlockSignals::new();
            // Fails once memory has run out.
            self.process.write(|_| Ok(()))?;
            for _ in 0..32 {
                let frame = self.tree.new_frame();
                self.tree.spare_frames.push(frame);
            }
        }
        self.tree.spare_frames.pop()
    }

    fn overflow_words(&mut self, region: RegionId) -> Option<CallWords> {
        let key = (self.tree.top.get().node.get(), region);
        if let Some(&words) = self.tree.overflow.get(&key) {
            return Some(words);
        }
        let _signals = BlockSignals::new();
        let text = "the call tree is too deep or too wide; calls beyond its limits are only \
                    counted, under the nearest caller within them";
        self.process.note("tree-limit", text);
        let (_, words) = self.new_node(key.0, region)?;
        self.tree.overflow.insert(key, words);
        Some(words)
    }

    pub(super) fn new_node(&self, parent: NodeId, region: RegionId) -> Option<(NodeId, CallWords)> {
        let (id, words) = self.process.write(|shared| {
            shared.nodes += 1;
            let id = NodeId(shared.nodes);
            let node = Node { id, thread: self.id, parent, region, ..Node::default() };
            Ok((id, shared.live.append(&node, calls::WORDS)?))
        })?;
        Some((id, CallWords::new(words)?))
    }
}
