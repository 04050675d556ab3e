//! Which calls of the user's regions change phases, and what that may cost.

use super::{Lane, toggle};
use crate::guest::hash::Map;
use crate::guest::on_spare_stack;
use crate::recorder::tree::Link;
use crate::recorder::{Process, Recorder};
use alloc::boxed::Box;
use alloc::sync::Arc;
use core::ptr;
use core::sync::atomic::Ordering::Relaxed;
use purlin_format::phases::{Claim, Excess, Member, UncountedRegion};
use purlin_format::records::{Paradigm, RegionId, ThreadId};
use purlin_format::system;

/// A thread may spend this long on changes, and then one part in so many of its time.
const ALLOWANCE_NS: u64 = 200_000_000;
const PARTS: u64 = 20;
/// A region that has cost less is not to blame.
const SLIGHT_NS: u64 = 2_000_000;
/// What it costs to hand the waiting accesses to the cache model ahead of their time.
const DRAIN_NS: u64 = 1000;
/// A thread's regions, and a process's records of counts: about 256 MiB.
const MOST_REGIONS: usize = 1000;
const MOST_RECORDS: usize = 1 << 19;

/// A thread's own view of its regions.
pub struct Marker {
    lane: Arc<Lane>,
    thread: ThreadId,
    is_first: bool,
    since: u64,
    cost_ns: u64,
    accounts: Map<RegionId, Account>,
}

#[derive(Default)]
struct Account {
    /// The claim and the start of its outermost open call.
    open: Option<(Claim, u64)>,
    within_ns: u64,
    cost_ns: u64,
    is_dropped: bool,
}

impl Recorder {
    /// Has the work from now on count for the top frame, which is a region of the user's.
    #[inline(never)]
    pub(in crate::recorder) fn begin_counted(&mut self, frame: Link) {
        if self.marker.is_none() {
            self.marker = Marker::new(self.process, self.id);
        }
        let is_wanted = !frame.hidden.get();
        let marker = self.marker.as_mut().filter(|_| is_wanted);
        frame.counted.set(marker.is_some_and(|marker| marker.enter(self.process, frame)));
    }

    /// Undoes that, for a frame that is left or whose stack is.
    #[inline(never)]
    pub(in crate::recorder) fn end_counted(&mut self, frame: Link) {
        if let Some(marker) = &mut self.marker {
            marker.leave(self.process, frame.usage.get().id);
        }
    }

    /// The function of `frame` returns. The regions that it has left open would have gone on.
    pub(in crate::recorder) fn give_up_counted_within(&mut self, frame: Link) {
        let Some(marker) = &mut self.marker else { return };
        let within = self.tree.top.get().outwards().take_while(|&it| !ptr::eq(it, frame));
        for region in within.filter(|it| it.counted.get()).map(|it| it.usage.get().id) {
            marker.accounts.entry(region).or_default().is_dropped = true;
            self.process.append(&UncountedRegion { region, excess: Excess::CutShort });
        }
    }

    /// The thread moves between the stacks with these innermost frames. The regions on its own
    /// stack take in the work of handlers and coroutines.
    pub(in crate::recorder) fn switch_counted(&mut self, old: Link, new: Link) {
        if self.marker.is_some() {
            let counted = |top: Link| top.outwards().filter(|frame| frame.counted.get());
            let home = self.tree.home_top;
            if home.is_some() {
                counted(old).for_each(|frame| self.end_counted(frame));
            }
            if home.is_none_or(|home| !ptr::eq(home, new)) {
                counted(new).for_each(|frame| self.begin_counted(frame));
            }
        }
    }
}

impl Marker {
    #[cold]
    fn new(process: &Process, thread: ThreadId) -> Option<Box<Self>> {
        Some(Box::new(Self {
            lane: process.lane(thread)?,
            thread,
            is_first: system::is_first_thread(),
            since: system::monotonic(),
            cost_ns: 0,
            accounts: Map::default(),
        }))
    }

    /// Says whether the call is an outermost one, and is counted.
    fn enter(&mut self, process: &Process, frame: Link) -> bool {
        let (region, regions) = (frame.usage.get().id, self.accounts.len());
        let account = self.accounts.entry(region).or_default();
        if account.open.is_some() || account.is_dropped {
            return false;
        }
        let now = system::monotonic();
        let is_too_brief = self.cost_ns > ALLOWANCE_NS + now.saturating_sub(self.since) / PARTS
            && account.cost_ns > SLIGHT_NS.max(account.within_ns / PARTS);
        let is_too_many = account.cost_ns == 0 && regions >= MOST_REGIONS
            || process.phases.records.load(Relaxed) >= MOST_RECORDS;
        if is_too_brief || is_too_many {
            account.is_dropped = true;
            let excess = if is_too_brief { Excess::TooBrief } else { Excess::TooMany };
            process.append(&UncountedRegion { region, excess });
            return false;
        }
        let in_team = frame.outwards().any(|it| it.usage.get().paradigm == Paradigm::OpenMp);
        let claim = if in_team { Claim::InTeam } else { Claim::Own };
        account.open = Some((claim, now));
        self.change(process, Member { region, claim }, true);
        true
    }

    fn leave(&mut self, process: &Process, region: RegionId) {
        let Some(account) = self.accounts.get_mut(&region) else { return };
        let Some((claim, since)) = account.open.take() else { return };
        account.within_ns += system::monotonic().saturating_sub(since);
        self.change(process, Member { region, claim }, false);
    }

    fn change(&mut self, process: &Process, member: Member, enters: bool) {
        // Only the translator keeps the program's signal handlers away from these locks.
        if !purlin_translate::is_active() {
            return;
        }
        let mut cost_ns = 0;
        let is_drained = !purlin_translate::has_accesses() || {
            cost_ns += DRAIN_NS;
            on_spare_stack(purlin_translate::flush_accesses) == Some(true)
        };
        cost_ns += self.lane.change(process, is_drained, |all| toggle(all, member, enters));
        if self.is_first && member.claim == Claim::Own {
            cost_ns += process.lead(self.thread, member, enters);
        }
        self.cost_ns += cost_ns;
        self.accounts.entry(member.region).or_default().cost_ns += cost_ns;
    }
}
