//! A thread's events as the calls in which it meets others, each read whole.

use super::Sources;
use super::stretch::Stretch;
use crate::samples::Activity;
use crate::timeline::{Ending, Span, Step, Steps};
use crate::waits::call::{Action, Call, Item, Signal, Stay};
use crate::waits::spots::SpotId;
use crate::waits::traced;
use purlin_format::event::Event;
use purlin_format::records::{NodeId, Paradigm, Role};
use purlin_format::threads::Barrier;
use rustc_hash::FxHashMap;

pub struct Calls<'a> {
    /// The call that was read last.
    pub call: Call,
    /// What it sends, posts, receives and completes.
    pub events: Vec<Event>,
    /// What the thread did since the call before.
    pub before: Stretch,
    sources: Sources<'a>,
    process: usize,
    steps: Steps,
    sites: FxHashMap<NodeId, SpotId>,
    /// The open regions, each with the barrier that it is.
    open: Vec<(SpotId, Option<Barrier>)>,
    /// Up to here the time is accounted for; none before the first event.
    mark: Option<u64>,
    is_in_gap: bool,
    handle: u64,
    /// The process's end, for the thread that is known to live until then.
    end: Option<u64>,
}

fn is_mpi(event: &Event) -> bool {
    use Event::*;
    matches!(event, Send(_) | Post(_) | Receive(_) | Collective(_) | Complete(_) | Cancel(_))
}

impl<'a> Calls<'a> {
    pub fn new(sources: Sources<'a>, (number, thread): (usize, usize), steps: Steps) -> Self {
        let is_unbroken = traced::is_unbroken(&sources.timeline.run.processes[number]);
        let end = (thread == 0 && is_unbroken).then(|| sources.timeline.lifetime(number).1);
        Calls {
            call: Call::default(),
            events: Vec::new(),
            before: Stretch::default(),
            sources,
            process: number,
            steps,
            sites: FxHashMap::default(),
            open: Vec::new(),
            mark: None,
            is_in_gap: false,
            handle: 0,
            end,
        }
    }

    /// Reads the next call. The last is [`Action::End`].
    pub fn advance(&mut self) {
        self.before.clear();
        self.events.clear();
        (self.call.since, self.call.busy) = (self.call.stay.leave, 0);
        loop {
            let Some((time, step)) = self.steps.next() else {
                let is_known = !self.is_in_gap && self.steps.lost_chunks() == 0;
                let end = self.end.filter(|_| is_known).max(self.mark).unwrap_or(0);
                self.moment(end, Action::End);
                break;
            };
            if self.mark.is_none() {
                (self.mark, self.call.since) = (Some(time), time);
            }
            let is_call = match step {
                Step::Enter(span) => self.enter(time, span),
                Step::Leave(span, ending) => self.leave(time, span, ending),
                Step::Event(event) => self.event(time, event),
            };
            if is_call {
                break;
            }
        }
        self.before.close();
        self.call.has_gap |= self.steps.lost_chunks() > 0;
    }

    fn innermost(&self) -> SpotId {
        self.open.last().filter(|_| !self.is_in_gap).map_or(SpotId::NONE, |(spot, _)| *spot)
    }

    /// Gives the time since the mark to the innermost region.
    #[inline(always)]
    fn pass(&mut self, time: u64) {
        let passed = time.saturating_sub(self.mark.replace(time).unwrap_or(time));
        self.before.add(self.innermost().into(), passed);
        self.call.busy += passed;
    }

    fn moment(&mut self, time: u64, action: Action) -> bool {
        self.pass(time);
        self.since_mark(self.innermost(), time, action)
    }

    fn since_mark(&mut self, spot: SpotId, leave: u64, action: Action) -> bool {
        let enter = self.mark.replace(leave).unwrap_or(leave);
        let call = &mut self.call;
        (call.action, call.stay, call.blocks) = (action, Stay { spot, enter, leave }, true);
        true
    }

    #[inline]
    fn enter(&mut self, time: u64, span: Span) -> bool {
        let spot = SpotId::of_region(span.region);
        let paradigm = self.sources.spots.traits(spot).paradigm;
        // The runtime's own locks are a part of the wait.
        if paradigm == Paradigm::Pthread && matches!(self.open.last(), Some((_, Some(_)))) {
            self.read_through();
            return false;
        }
        self.pass(time);
        self.is_in_gap = false;
        if paradigm == Paradigm::Mpi {
            return self.mpi_call(span, spot);
        }
        self.open.push((spot, None));
        false
    }

    #[inline]
    fn leave(&mut self, time: u64, span: Span, ending: Ending) -> bool {
        if let Some(&(spot, Some(barrier))) = self.open.last()
            && ending == Ending::Returned
            && span.calls > 0
        {
            self.open.pop();
            // A thread that runs tasks there has arrived when the last of them ends.
            return self.since_mark(spot, time, Action::Barrier(barrier));
        }
        self.pass(time);
        self.open.pop();
        false
    }

    /// Reads to the end of the span that was just entered, and keeps MPI's events.
    #[inline(always)]
    fn read_through(&mut self) -> Option<(u64, Ending)> {
        let mut depth = 0usize;
        loop {
            self.steps.take_matched(&mut self.events);
            match self.steps.next()? {
                (time, Step::Leave(_, ending)) if depth == 0 => return Some((time, ending)),
                (_, Step::Leave(..)) => depth -= 1,
                (_, Step::Enter(_)) => depth += 1,
                (_, Step::Event(event)) if is_mpi(&event) => self.events.push(event),
                (_, Step::Event(Event::Gap(_) | Event::Rewind(_))) => {
                    (self.call.has_gap, self.is_in_gap) = (true, true)
                }
                _ => {}
            }
        }
    }

    fn mpi_call(&mut self, span: Span, region: SpotId) -> bool {
        let spot = *self.sites.entry(span.node).or_insert_with(|| {
            let site = self.sources.sites.of(self.process, span.node);
            site.map_or(region, |site| self.sources.spots.of_site(site.number))
        });
        let traits = self.sources.spots.traits(spot);
        let (leave, ending) = self.read_through().unwrap_or((span.start, Ending::Unfinished));
        let has_returned = ending == Ending::Returned;
        let action = match traits.role {
            Role::Startup if has_returned => Action::Started,
            Role::Shutdown => Action::Finishing,
            _ if traits.is_probe || !self.events.is_empty() => Action::Mpi,
            // How much of a call that never returned was waiting is not known.
            _ if ending == Ending::Unfinished && self.steps.lost_chunks() == 0 => {
                return self.since_mark(spot, span.start, Action::End);
            }
            _ => {
                self.before.add(spot.into(), leave - span.start);
                self.mark = Some(leave);
                return false;
            }
        };
        self.since_mark(spot, leave, action);
        self.call.blocks = traits.blocks && has_returned && span.calls > 0;
        true
    }

    fn event(&mut self, time: u64, event: Event) -> bool {
        let spot = self.innermost();
        let role = self.sources.spots.traits(spot).role;
        let action = match event {
            Event::Sample(sample) => {
                let sampled = self.sources.samples.of_event(self.process, &sample);
                if let Some(sampled) = sampled.filter(|it| it.activity == Activity::Compute) {
                    self.before.add(Item { spot, stack: Some(sampled.stack) }, sample.cpu_ns);
                }
                return false;
            }
            Event::Gap(_) | Event::Rewind(_) => {
                self.pass(time);
                (self.call.has_gap, self.is_in_gap) = (true, true);
                return false;
            }
            Event::Barrier(barrier) => {
                if let (Some((_, is)), Role::ThreadBarrier | Role::ImplicitBarrier) =
                    (self.open.last_mut(), role)
                {
                    *is = Some(barrier);
                }
                return false;
            }
            Event::Acquire(it) if matches!(role, Role::Lock | Role::Critical | Role::Ordered) => {
                return self.since_mark(spot, time, Action::Acquire(it));
            }
            Event::ThreadJoin(join) if role == Role::ThreadWait => {
                return self.since_mark(spot, time, Action::Joins(Signal::Ended(join.handle)));
            }
            Event::Release(release) => Action::Release(release.lock),
            Event::Fork(fork) => Action::Gives(Signal::Team(fork.team)),
            Event::TeamBegin(it) if it.index > 0 => Action::Wakes(Signal::Team(it.team)),
            Event::Join(join) => Action::Withdraws(Signal::Team(join.team)),
            Event::ThreadCreate(create) => Action::Gives(Signal::Created(create.number)),
            Event::ThreadBegin(begin) => {
                self.handle = begin.handle;
                Action::Wakes(Signal::Created(begin.number))
            }
            Event::ThreadEnd(_) => Action::Gives(Signal::Ended(self.handle)),
            // Its call's record is lost, but its partner still needs it.
            event if is_mpi(&event) => {
                self.events.push(event);
                Action::Mpi
            }
            _ => return false,
        };
        self.moment(time, action)
    }
}
