//! The observer that sums waits, carries the critical path forward, and replays the job.

mod blame;
mod history;
mod path;
mod summary;
mod totals;

use super::call::{Action, Call, Item, Signal, Stay};
use super::observer::{Cause, Envelope, Group, Observer, Point};
use super::spots::{SpotId, Spots};
use super::{Delivery, Kind, Location, Witness};
use blame::Blame;
use path::{Path, Paths};
use purlin_format::records::Paradigm;
use rustc_hash::FxHashSet;
use totals::Totals;

/// Where a thread has got to.
#[derive(Clone, Default)]
pub struct Mark {
    /// The time in the ideal replay, in which MPI's calls take only what they wait for others.
    ideal: u64,
    path: Path,
}

#[derive(Default)]
struct Account {
    mark: Mark,
    /// Whether it has made a call.
    has_left: bool,
    /// When its present call stopped waiting.
    resumed: u64,
    /// Whether that call is the thread's start, or its wake-up for a team.
    is_waking: bool,
    /// The rest of its last call, which is not yet on its path.
    rest: Option<(Item, u64)>,
    /// All its time but waiting.
    totals: Totals,
    uses_mpi: bool,
    /// Whether it shares work with other threads of its process.
    is_in_team: bool,
}

pub struct Accounts<'a> {
    spots: &'a Spots,
    locations: Vec<Location>,
    is_mpi: bool,
    accounts: Vec<Account>,
    blame: Blame,
    messages: u64,
    /// The processes that have started MPI, and those that have called `MPI_Finalize`.
    started: FxHashSet<usize>,
    finished: FxHashSet<usize>,
    /// The first start of MPI, and the first event of any rank.
    starts: [Option<u64>; 2],
    /// The last to finish so far: when, and by which path.
    finish: Option<(u64, Path)>,
    finisher: usize,
    ideal_finish: u64,
    paths: Paths,
    witness: Option<&'a mut dyn Witness>,
}

impl<'a> Accounts<'a> {
    pub fn new(
        spots: &'a Spots,
        locations: Vec<Location>,
        witness: Option<&'a mut dyn Witness>,
    ) -> Self {
        Accounts {
            spots,
            is_mpi: locations.iter().any(|location| location.rank.is_some()),
            accounts: locations.iter().map(|_| Account::default()).collect(),
            blame: Blame::new(locations.len()),
            locations,
            messages: 0,
            started: FxHashSet::default(),
            finished: FxHashSet::default(),
            starts: [None; 2],
            finish: None,
            finisher: 0,
            ideal_finish: 0,
            paths: Paths::default(),
            witness,
        }
    }

    /// Tells the witness where the critical path ends.
    pub fn end_testimony(&mut self) {
        if let (Some(witness), Some((time, _))) = (self.witness.take(), &self.finish) {
            witness.finished(self.locations[self.finisher], *time);
        }
    }

    #[inline]
    fn tell_hop(&mut self, thread: usize, time: u64, from: Option<usize>) {
        if let Some(witness) = &mut self.witness {
            witness.hopped(self.locations[thread], time, from.map(|from| self.locations[from]));
        }
    }

    #[inline(always)]
    fn worked(&mut self, thread: usize, end: u64, (item, time): (Item, u64)) {
        self.blame.worked(thread, end, item, time);
        if self.finished.is_empty() || !self.finished.contains(&self.locations[thread].process) {
            self.accounts[thread].totals.add(item, time);
        }
    }

    fn start(&mut self, which: usize, time: u64) {
        self.starts[which] = Some(self.starts[which].map_or(time, |first| first.min(time)));
    }

    fn finish(&mut self, thread: usize, time: u64) {
        let mark = &self.accounts[thread].mark;
        self.ideal_finish = self.ideal_finish.max(mark.ideal);
        (self.finish, self.finisher) = (Some((time, mark.path.clone())), thread);
    }

    fn adopt(&mut self, thread: usize, from: &Point<Mark>) {
        let account = &mut self.accounts[thread];
        (account.mark.path, account.resumed) = (from.mark.path.clone(), from.time);
        self.tell_hop(thread, from.time, Some(from.thread));
    }
}

impl Observer for Accounts<'_> {
    type Mark = Mark;

    #[inline]
    fn enter(&mut self, thread: usize, call: &Call, before: &[(Item, u64)]) -> Mark {
        let (Stay { enter, leave, .. }, location) = (call.stay, self.locations[thread]);
        if !self.accounts[thread].has_left {
            self.accounts[thread].mark.ideal = call.since;
            self.tell_hop(thread, call.since, None);
            if location.rank.is_some() && call.action != Action::End {
                self.start(1, call.since);
            }
        }
        let is_waking = matches!(call.action, Action::Wakes(_));
        // Between two teams, a worker is idle.
        let before = if is_waking { &[][..] } else { before };
        before.iter().for_each(|&entry| self.worked(thread, enter, entry));
        let account = &mut self.accounts[thread];
        self.paths.extend(&mut account.mark.path, thread, account.rest.take(), before);
        account.mark.ideal = account.mark.ideal.saturating_add(call.busy);
        (account.resumed, account.is_waking) = (enter, is_waking);
        match call.action {
            Action::Mpi => account.uses_mpi = true,
            Action::Barrier(_) | Action::Acquire(_) | Action::Wakes(Signal::Team(_)) => {
                account.is_in_team = true
            }
            Action::Started if self.started.insert(location.process) => {
                (account.mark, account.resumed) = (Mark { ideal: leave, ..Mark::default() }, leave);
                account.totals = Totals::default();
                self.start(0, leave);
                self.tell_hop(thread, leave, None);
            }
            Action::Finishing => {
                self.finished.insert(location.process);
                self.finish(thread, enter);
            }
            // A rank that hangs has got no further than the start of its last call.
            Action::End
                if location.thread == 0
                    && location.rank.is_some() == self.is_mpi
                    && account.has_left
                    && !self.finished.contains(&location.process) =>
            {
                self.finish(thread, enter);
            }
            _ => {}
        }
        self.accounts[thread].mark.clone()
    }

    fn merge(latest: &mut Mark, other: &Mark) {
        latest.ideal = latest.ideal.max(other.ideal);
    }

    #[inline]
    fn depends(&mut self, thread: usize, on: &Point<Mark>) {
        Self::merge(&mut self.accounts[thread].mark, &on.mark);
    }

    fn waited(&mut self, thread: usize, kind: Kind, stay: Stay, cause: Cause<Mark>) {
        if stay.leave <= stay.enter {
            return;
        }
        if let Some(witness) = &mut self.witness {
            let cause = match cause {
                Cause::Arrival(point) | Cause::Overdue(point) => Some(point.thread),
                Cause::Holder(holder) => holder,
            };
            let cause = cause.map(|cause| self.locations[cause]);
            witness.waited(self.locations[thread], kind, stay.enter..stay.leave, cause);
        }
        match cause {
            Cause::Arrival(point) => {
                self.blame.charge(kind, thread, stay, (point.thread, point.spot));
                self.adopt(thread, point);
            }
            Cause::Overdue(point) => {
                self.blame.charge_directly(kind, thread, stay, Some((point.thread, point.spot)))
            }
            Cause::Holder(holder) => {
                holder.into_iter().for_each(|holder| self.accounts[holder].is_in_team = true);
                self.blame.charge_directly(kind, thread, stay, holder.map(|it| (it, SpotId::NONE)))
            }
        }
    }

    fn follows(&mut self, thread: usize, from: &Point<Mark>) {
        self.adopt(thread, from);
        let account = &mut self.accounts[thread];
        if account.is_waking {
            account.mark.ideal = from.mark.ideal;
        } else {
            // It has joined a thread, which did some of its work.
            self.accounts[from.thread].is_in_team = true;
        }
    }

    fn met(&mut self, thread: usize, group: Group, time: u64) {
        self.blame.met(thread, group, time);
    }

    #[inline]
    fn leave(&mut self, thread: usize, stay: Stay) {
        let account = &mut self.accounts[thread];
        let rest = (Item::from(stay.spot), stay.leave.saturating_sub(account.resumed));
        if self.spots.traits(stay.spot).paradigm != Paradigm::Mpi {
            account.mark.ideal = account.mark.ideal.saturating_add(rest.1);
        }
        (account.rest, account.has_left) = (Some(rest), true);
        self.worked(thread, stay.leave, rest);
    }

    fn paired(&mut self, _: &Point<Mark>, _: &Point<Mark>) {
        self.messages += 1;
    }

    #[inline]
    fn delivered(&mut self, thread: usize, received: u64, send: &Point<Mark>, envelope: Envelope) {
        if let Some(witness) = &mut self.witness {
            let (sender, receiver) = (self.locations[send.thread], self.locations[thread]);
            let Envelope { bytes, tag } = envelope;
            witness.delivered(Delivery { sender, sent: send.time, receiver, received, bytes, tag });
        }
    }
}
