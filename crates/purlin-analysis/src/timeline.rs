//! A run's events as viewers want them: balanced, with regions by name, on one clock.

use crate::clocks::{Clocks, Scale};
use crate::regions::Regions;
use crate::{Analysis, Reading};
use purlin_format::event::{Event, GapReason, Polls};
use purlin_format::read::{Events, Run};
use purlin_format::records::NodeId;
use purlin_format::threads::TeamEnd;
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
    clocks: &'a Clocks,
    reading: &'a Arc<Reading>,
}

impl<'a> Timeline<'a> {
    /// The timeline of a run.
    pub fn of(analysis: &'a Analysis) -> Self {
        let (regions, clocks) = (analysis.regions(), analysis.clocks());
        Self { run: &analysis.run, regions, clocks, reading: &analysis.reading }
    }

    /// When the process with this number started and ended.
    pub fn lifetime(&self, number: usize) -> (u64, u64) {
        let (process, mut scale) =
            (&self.run.processes[number], self.clocks.scale(self.run, number));
        let start = scale.nanoseconds(process.start());
        (start, scale.nanoseconds(process.end).max(start))
    }

    /// The same, for a reader that keeps its own count of what it has read.
    pub(crate) fn counted_in(self, reading: &'a Arc<Reading>) -> Self {
        Self { reading, ..self }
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
        let (regions, scale) = (Arc::<[u32]>::from(regions), self.clocks.scale(self.run, number));
        let has_failed = process.trace_failure.or(process.profile_failure).is_some();
        let threads = process.threads.iter().zip(process.trace().threads).enumerate();
        let steps = threads.map(|(thread, (info, trace))| Steps {
            events: trace.events(),
            regions: regions.clone(),
            scale: scale.clone(),
            time: 0,
            open: Vec::new(),
            teams: Vec::new(),
            queued: VecDeque::new(),
            end: match info.idle_since {
                _ if has_failed => None,
                Some(since) => Some((since.min(process.end), Ending::Returned)),
                None => Some((process.end, Ending::Unfinished)),
            },
            holes: 0,
            chunks_left: trace.chunks.len(),
            thread: (number, thread),
            reading: self.reading.clone(),
        });
        steps.collect()
    }
}

/// One thread's steps, each with its nanoseconds since the run's start. Times never go back.
///
/// An OpenMP worker that sleeps on after its last team gets its `TeamEnd` here. A team that a kill
/// or a hole cuts short has none.
pub struct Steps {
    events: Events,
    regions: Arc<[u32]>,
    scale: Scale,
    time: u64,
    open: Vec<Span>,
    /// The teams that the thread is in, each with the spans that were open when it joined.
    teams: Vec<(u64, usize)>,
    queued: VecDeque<(u64, Step)>,
    /// The ticks at which spans that are open after the last event end, and how; `None` if
    /// recording stopped before.
    end: Option<(u64, Ending)>,
    holes: u32,
    chunks_left: usize,
    /// The numbers of the process and the thread.
    thread: (usize, usize),
    reading: Arc<Reading>,
}

impl Steps {
    /// The spans that are open after the last step, outermost first. While queued steps remain,
    /// such as those of folded polls, it is ahead of them.
    pub fn open(&self) -> &[Span] {
        &self.open
    }

    /// See [`Events::narrow`].
    pub fn narrow(&mut self) {
        self.events.narrow();
    }

    /// How many chunks were missing or damaged so far.
    pub fn lost_chunks(&self) -> u32 {
        self.events.lost_chunks
    }

    /// Takes steps as [`Events::next_matched`] does, for as long as it does.
    #[inline(always)]
    pub(crate) fn take_matched(&mut self, events: &mut Vec<Event>) {
        while self.queued.is_empty()
            && let Some(ticks) = self.events.next_matched(u64::MAX, events)
        {
            self.advance(ticks);
        }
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

    fn close_down_to(&mut self, depth: usize, ending: Ending) {
        let known = self
            .open
            .drain(depth.min(self.open.len())..)
            .rev()
            .filter(|span| span.region != UNKNOWN);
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

    #[inline(always)]
    fn leave(&mut self, ticks: u64) -> Option<(u64, Step)> {
        let span = self.open.pop().filter(|span| span.region != UNKNOWN)?;
        Some((self.advance(ticks), Step::Leave(span, Ending::Returned)))
    }

    /// The step for an event, unless it has none or its steps are queued.
    fn other(&mut self, ticks: u64, event: Event) -> Option<(u64, Step)> {
        match event {
            Event::Enter(node) => return self.enter(ticks, node, 1),
            Event::Leave => return self.leave(ticks),
            Event::Open(open) => return self.enter(ticks, open.node, 0),
            Event::Polls(polls) => self.unfold(ticks, &polls),
            Event::Switch(_) if self.holes != self.events.holes => {
                self.holes = self.events.holes;
                self.cut();
            }
            Event::Switch(_) => {
                self.advance(ticks);
                self.close_down_to(0, Ending::Suspended);
            }
            Event::Gap(gap) if matches!(gap.reason, GapReason::Budget | GapReason::Window) => {
                let time = self.advance(ticks);
                self.queued.push_back((time, Step::Event(event)));
                self.cut();
            }
            event => {
                match event {
                    Event::TeamBegin(begin) => self.teams.push((begin.team, self.open.len())),
                    Event::TeamEnd(end) => _ = self.teams.pop_if(|(team, _)| *team == end.team),
                    _ => {}
                }
                return Some((self.advance(ticks), Step::Event(event)));
            }
        }
        None
    }

    /// Nothing is known of what follows the present time.
    fn cut(&mut self) {
        self.teams.clear();
        self.close_down_to(0, Ending::Unfinished);
    }

    fn finish(&mut self) {
        if self.events.lost_chunks > 0 {
            self.reading.note_lost(self.thread, self.events.lost_chunks);
        }
        if let Some((ticks, ending)) = self.end.take().filter(|_| !self.events.lost_its_end()) {
            self.advance(ticks);
            while let Some((team, depth)) = self.teams.pop().filter(|_| ending == Ending::Returned)
            {
                self.close_down_to(depth, ending);
                self.queued.push_back((self.time, Step::Event(Event::TeamEnd(TeamEnd { team }))));
            }
            self.close_down_to(0, ending);
        }
        self.cut();
    }

    #[inline(never)]
    fn next_of_any_kind(&mut self) -> Option<(u64, Step)> {
        while self.queued.is_empty() {
            let event = self.events.next();
            if let begun @ 1.. = self.chunks_left - self.events.chunks_left() {
                self.chunks_left -= begun;
                self.reading.add_chunks(begun);
            }
            let Some((ticks, event)) = event else {
                self.finish();
                break;
            };
            if let Some(step) = self.other(ticks, event) {
                return Some(step);
            }
        }
        self.queued.pop_front()
    }
}

impl Iterator for Steps {
    type Item = (u64, Step);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.queued.is_empty()
            && let Some((ticks, node)) = self.events.next_call()
            && let Some(step) = match node {
                Some(node) => self.enter(ticks, node, 1),
                None => self.leave(ticks),
            }
        {
            return Some(step);
        }
        self.next_of_any_kind()
    }
}
