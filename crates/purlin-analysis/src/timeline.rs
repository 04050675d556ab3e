//! A run's events as viewers want them: balanced, with regions by name, on one clock.

use crate::Analysis;
use crate::regions::Regions;
use purlin_format::event::{Event, GapReason, Polls};
use purlin_format::read::{Events, Process, Run, Scale, ThreadTrace};
use purlin_format::records::NodeId;
use std::collections::VecDeque;
use std::sync::Arc;

/// A call that has no region, because its record is damaged.
const UNKNOWN: u32 = u32::MAX;

/// A stretch of time within one region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// The region's number in [`Regions`].
    pub region: u32,
    /// The node in its process. For an MPI call it gives the site.
    pub node: NodeId,
    /// When it began.
    pub start: u64,
    /// The calls that it stands for: 1; more for folded polls; 0 if it goes on with a call that
    /// began earlier, on another stack or before the events do.
    pub calls: u64,
}

/// Why a span ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The call returned.
    Returned,
    /// The thread moved to another stack.
    Suspended,
    /// The events end or are missing; this is the last time at which the call is known to be open.
    Unfinished,
}

/// What happens on a thread.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// A span begins. Each has its [`Step::Leave`], and they nest.
    Enter(Span),
    /// The innermost span ends.
    Leave(Span, Ending),
    /// Anything but entering, leaving, polls and switches.
    Event(Event),
}

/// What threads need to read a run's events side by side.
#[derive(Clone, Copy)]
pub struct Timeline<'a> {
    /// The run.
    pub run: &'a Run,
    /// Its regions.
    pub regions: &'a Regions,
}

impl<'a> Timeline<'a> {
    /// The timeline of a run.
    pub fn of(analysis: &'a Analysis) -> Self {
        Self { run: &analysis.run, regions: analysis.regions() }
    }

    /// The steps of each thread of the process with this number, in order of the threads' numbers.
    pub fn threads(&self, number: usize) -> Vec<Steps> {
        let process = &self.run.processes[number];
        // Damage cannot make this large: numbers count up, and records have checksums.
        let last = process.nodes.keys().next_back().map_or(0, |id| id.0 as usize);
        let mut regions = vec![UNKNOWN; last.min(64 * process.nodes.len() + (1 << 16)) + 1];
        for node in process.nodes.values() {
            if let (Some(slot), Some(region)) =
                (regions.get_mut(node.id.0 as usize), self.regions.index_of(number, node.region))
            {
                *slot = region as u32;
            }
        }
        let (regions, scale) = (Arc::<[u32]>::from(regions), process.clock.scale());
        let threads = process.threads.iter().zip(process.trace().threads);
        let steps = threads.map(|(info, trace)| {
            let end = info.idle_since.map(|since| (since.min(process.end), Ending::Returned));
            Steps::new(process, &trace, regions.clone(), scale.clone(), end)
        });
        steps.collect()
    }
}

/// One thread's steps, each with its nanoseconds since the run's start. Times never go back.
pub struct Steps {
    events: Events,
    regions: Arc<[u32]>,
    scale: Scale,
    time: u64,
    open: Vec<Span>,
    queued: VecDeque<(u64, Step)>,
    /// The ticks at which spans that are open after the last event end, and how.
    end: (u64, Ending),
    lost_chunks: u32,
}

impl Steps {
    fn new(
        process: &Process,
        trace: &ThreadTrace,
        regions: Arc<[u32]>,
        scale: Scale,
        end: Option<(u64, Ending)>,
    ) -> Self {
        let failure = process.trace_failure.or(process.profile_failure);
        let is_cut = failure.is_some() || trace.missing_chunks > 0;
        let last_known = (if is_cut { 0 } else { process.end }, Ending::Unfinished);
        Self {
            events: trace.events(),
            regions,
            scale,
            time: 0,
            open: Vec::new(),
            queued: VecDeque::new(),
            end: end.filter(|_| !is_cut).unwrap_or(last_known),
            lost_chunks: 0,
        }
    }

    /// The spans that are open after the last step, outermost first. While queued steps remain,
    /// such as those of folded polls, it is ahead of them.
    pub fn open(&self) -> &[Span] {
        &self.open
    }

    /// How many chunks were missing or damaged so far.
    pub fn lost_chunks(&self) -> u32 {
        self.events.lost_chunks
    }

    #[inline(always)]
    fn advance(&mut self, ticks: u64) -> u64 {
        self.time = self.scale.nanoseconds(ticks).max(self.time);
        self.time
    }

    #[inline(always)]
    fn span(&self, node: NodeId, start: u64, calls: u64) -> Span {
        let region = self.regions.get(node.0 as usize).copied().unwrap_or(UNKNOWN);
        Span { region, node, start, calls }
    }

    fn close_all(&mut self, ending: Ending) {
        let known = self.open.drain(..).rev().filter(|span| span.region != UNKNOWN);
        self.queued.extend(known.map(|span| (self.time, Step::Leave(span, ending))));
    }

    /// Each site's polls become one span, as long as they were together.
    fn unfold(&mut self, mut ticks: u64, polls: &Polls) {
        for site in polls.sites.iter() {
            let start = self.advance(ticks);
            ticks = ticks.saturating_add(site.ticks);
            let (span, end) = (self.span(site.node, start, site.calls), self.advance(ticks));
            if span.region != UNKNOWN {
                let leave = Step::Leave(span, Ending::Returned);
                self.queued.extend([(start, Step::Enter(span)), (end, leave)]);
            }
        }
    }

    #[inline(always)]
    fn enter(&mut self, ticks: u64, node: NodeId, calls: u64) -> Option<(u64, Step)> {
        let time = self.advance(ticks);
        let span = self.span(node, time, calls);
        self.open.push(span);
        (span.region != UNKNOWN).then_some((time, Step::Enter(span)))
    }

    #[inline(never)]
    fn other(&mut self, ticks: u64, event: Event) -> Option<(u64, Step)> {
        match event {
            Event::Open(open) => return self.enter(ticks, open.node, 0),
            Event::Polls(polls) => self.unfold(ticks, &polls),
            Event::Switch(_) if self.lost_chunks != self.events.lost_chunks => {
                self.lost_chunks = self.events.lost_chunks;
                self.close_all(Ending::Unfinished);
            }
            Event::Switch(_) => {
                self.advance(ticks);
                self.close_all(Ending::Suspended);
            }
            Event::Gap(gap) if matches!(gap.reason, GapReason::Budget | GapReason::Window) => {
                let time = self.advance(ticks);
                self.queued.push_back((time, Step::Event(event)));
                self.close_all(Ending::Unfinished);
            }
            event => return Some((self.advance(ticks), Step::Event(event))),
        }
        None
    }

    #[cold]
    fn finish(&mut self) -> Option<(u64, Step)> {
        let (ticks, ending) = self.end;
        if self.lost_chunks == self.events.lost_chunks {
            self.advance(ticks);
        }
        self.close_all(ending);
        self.queued.pop_front()
    }
}

impl Iterator for Steps {
    type Item = (u64, Step);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if !self.queued.is_empty() {
                return self.queued.pop_front();
            }
            let step = match self.events.next() {
                None => return self.finish(),
                Some((ticks, Event::Enter(node))) => self.enter(ticks, node, 1),
                Some((ticks, Event::Leave)) => {
                    let span = self.open.pop().filter(|span| span.region != UNKNOWN);
                    span.map(|span| (self.advance(ticks), Step::Leave(span, Ending::Returned)))
                }
                Some((ticks, event)) => self.other(ticks, event),
            };
            if step.is_some() {
                return step;
            }
        }
    }
}
