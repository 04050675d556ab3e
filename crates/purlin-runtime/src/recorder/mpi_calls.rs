//! Recording an MPI call. It is a leaf of the call tree, whose totals are kept by call site.

use super::screen::Verdict;
use super::sites::Site;
use super::{Recorder, RegionName};
use crate::arch::CallFrame;
use core::ops::Range;
use purlin_format::records::{Flow, RegionId};
use purlin_format::write::Waiting;

/// The data that a call moved.
#[derive(Clone, Copy, Default)]
pub struct Moved {
    pub flow: Flow,
    pub bytes: u64,
    /// The size of its communicator, or 0.
    pub members: u32,
}

impl Recorder {
    /// Prepares for a call. `None` if recording has stopped.
    #[inline(always)]
    pub fn site(&mut self, region: &'static RegionName, frame: CallFrame) -> Option<Site> {
        self.catch_up()?;
        self.settle(|| frame.caller());
        if self.screens_sites {
            self.screen_site(region)?;
        }
        self.sites.find(region, frame, self.tree.top.get().node.get())
    }

    /// A filtered call still runs through its handler, so that messages keep their numbers.
    #[inline(never)]
    fn screen_site(&mut self, region: &'static RegionName) -> Option<()> {
        self.watch_time(self.now());
        let key = &raw const *region as usize;
        let known = self.tree.usages_by_key.get(&key).copied();
        let usage = known.or_else(|| self.learn_usage(key, &region.region()))?;
        let (verdict, _) = self.judge(usage);
        self.hide_site(verdict != Verdict::Record);
        Some(())
    }

    fn hide_site(&mut self, hidden: bool) {
        self.site_is_hidden = hidden;
        self.update_tracing();
    }

    #[inline(always)]
    pub fn region(&self, site: Site) -> RegionId {
        self.sites.region(site)
    }

    /// Shows the call as pending, also during a pause.
    #[inline(always)]
    pub fn begin(&mut self, site: Site, start: u64, waiting: Waiting) {
        self.state.enter(site.node, start, waiting);
    }

    /// Adds the call's enter event. A poll does so only once it has succeeded.
    #[inline(always)]
    pub fn trace_enter(&mut self, site: Site, start: u64) {
        if let Some(stream) = self.trace() {
            stream.enter(start, site.node);
            self.sample(start);
        }
    }

    #[inline(always)]
    pub fn trace_leave(&mut self, end: u64) {
        self.sample(end);
        if let Some(stream) = self.trace() {
            stream.leave(end);
        }
    }

    /// Traces an unsuccessful poll, which has no enter event.
    #[inline(always)]
    pub fn trace_poll(&mut self, site: Site, time: Range<u64>) {
        let fold = self.process.options.throttle;
        if let Some(stream) = self.trace() {
            stream.poll(site.node, time, fold);
        }
    }

    /// Counts the call, which is then no longer pending.
    #[inline(always)]
    pub fn end(&mut self, site: Site, time: Range<u64>, moved: Moved) {
        if self.site_is_hidden {
            self.hide_site(false);
        } else {
            self.sites.count(site, time.end.saturating_sub(time.start), moved);
        }
        self.state.leave(site.node);
        self.watch_time(time.end);
        if self.attentive && !self.tracing {
            self.sample(time.end);
        }
    }

    /// Counts a message to a world rank.
    #[inline(always)]
    pub fn count_message(&mut self, rank: u32, bytes: u64) {
        if !self.site_is_hidden {
            self.sites.count_message(rank, bytes);
        }
    }

    /// Ends a call that an exception or a `longjmp` has left. When that happened is not known,
    /// so the call is counted without a time.
    #[cold]
    pub fn abandon_call(&mut self) {
        if let Some(node) = self.state.open_node() {
            if let Some(stream) = self.room()
                && let Some(open) = stream.open
            {
                stream.leave(open.entered);
            }
            if !self.site_is_hidden {
                self.sites.count_untimed(node);
            }
            self.state.leave(node);
        }
        self.hide_site(false);
    }
}
