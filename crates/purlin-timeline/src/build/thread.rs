//! The rows for what a thread did by itself: regions, samples, markers and counters.

use super::load::Loads;
use crate::names::Names;
use crate::nodes::{Level, Mark, Span};
use crate::store::Store;
use crate::tree::{Builder, Tree};
use crate::{Counter, Lane, Rows};
use purlin_analysis::mpi::Sites;
use purlin_analysis::regions::Category;
use purlin_analysis::samples::{Activity, Samples};
use purlin_analysis::tables::{counters, markers};
use purlin_analysis::text;
use purlin_analysis::timeline::{self, Ending, Step, Steps};
use purlin_format::annotations::{CounterId, Marker, Value};
use purlin_format::event::Event;
use purlin_format::read::Process;
use purlin_format::records::NodeId;
use purlin_format::samples::Sample;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// Deeper calls are left to their callers.
const MOST_LEVELS: usize = 64;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub store: &'a Store,
    pub names: &'a Names,
    pub sites: &'a Sites,
    pub samples: &'a Samples,
}

/// Reads one process's threads, one after the other.
pub struct Reader<'a> {
    context: Context<'a>,
    number: usize,
    process: &'a Process,
    site_names: FxHashMap<NodeId, Option<u32>>,
    /// By name: how many of its spans are open, and the slot and the times of its longest.
    depths: Vec<u32>,
    longest: Vec<Option<[u64; 3]>>,
    /// The names that have folded polls.
    folded: FxHashSet<u32>,
}

#[derive(Default)]
struct Open {
    slot: usize,
    /// The names of the open spans.
    stack: Vec<u32>,
    depth: usize,
    /// A span notes its caller's name plus one, or 0, and then whether it is recursive.
    levels: Vec<Builder<Span>>,
    samples: Builder<Span>,
    /// The latest samples, which more may join, and the end of the very latest.
    sampled: Option<Span>,
    sampled_until: u64,
    markers: Builder<Mark>,
    /// Each with its latest value, and that one's time.
    counters: BTreeMap<CounterId, (Builder<Level>, f64, u64)>,
}

/// A thread's own rows.
pub struct Read {
    lane: Lane,
    tracks: Vec<(Counter, Tree<Level>)>,
}

impl Read {
    /// Joins it with its relations to others. `number` gives a counter's.
    pub fn into_lane(self, related: Lane, mut number: impl FnMut(Counter) -> usize) -> Lane {
        let Lane { longest_wait, longest_delay, rows: Rows { waits, path, messages, .. }, .. } =
            related;
        let tracks = self.tracks.into_iter().map(|(it, track)| (number(it), track)).collect();
        let rows = Rows { waits, path, messages, tracks, ..self.lane.rows };
        Lane { longest_wait, longest_delay, rows, ..self.lane }
    }
}

fn level(value: f64, start: u64, end: u64) -> Level {
    Level { extent: [start, end], least: value, most: value, last: value }
}

pub fn keep_longer(longest: &mut Option<[u64; 3]>, span @ [_, start, end]: [u64; 3]) {
    if longest.is_none_or(|[_, from, to]| to - from < end - start) {
        *longest = Some(span);
    }
}

impl<'a> Reader<'a> {
    pub fn new(context: Context<'a>, number: usize, process: &'a Process) -> Self {
        let names = context.names.list.len();
        let (depths, longest) = (vec![0; names], vec![None; names]);
        let (site_names, folded) = Default::default();
        Reader { context, number, process, site_names, depths, longest, folded }
    }

    /// The longest span of each name that occurs, and the names that have folded polls.
    pub fn finish(self) -> (Vec<(usize, [u64; 3])>, FxHashSet<u32>) {
        let longest = self.longest.into_iter().enumerate();
        (longest.filter_map(|(name, span)| Some((name, span?))).collect(), self.folded)
    }

    /// Outside its regions, an OpenMP worker is idle.
    pub fn read(&mut self, slot: usize, steps: Steps, waits: &Tree<Span>, is_worker: bool) -> Read {
        let Context { store, names, .. } = self.context;
        let (mut open, mut loads) = (Open { slot, ..Open::default() }, Loads::new(store, waits));
        let (mut start, mut end, mut is_in_gap) = (u64::MAX, 0, false);
        for (time, step) in steps {
            (start, end) = (start.min(time), time);
            match step {
                Step::Enter(span) => {
                    is_in_gap = false;
                    self.enter(&mut open, span);
                }
                Step::Leave(span, ending) => {
                    is_in_gap |= ending == Ending::Unfinished;
                    self.leave(&mut open, span, time);
                }
                Step::Event(Event::Gap(_)) => is_in_gap = true,
                Step::Event(Event::Sample(sample)) => {
                    start = start.min(time.saturating_sub(sample.cpu_ns));
                    self.sample(&mut open, time, &sample);
                }
                Step::Event(Event::Marker(marker)) => open.markers.push(store, mark(time, &marker)),
                Step::Event(Event::Value(value)) => self.value(&mut open, time, value),
                Step::Event(_) => {}
            }
            let category = match open.stack.last() {
                _ if is_in_gap => None,
                Some(&name) => Some(names.list[name as usize].category),
                None => (!is_worker).then_some(Category::Compute),
            };
            loads.change(time, category);
        }
        self.end_samples(&mut open);
        let rows = Rows {
            levels: open.levels.into_iter().map(|level| level.finish(store)).collect(),
            samples: open.samples.finish(store),
            load: loads.finish(end),
            markers: open.markers.finish(store),
            ..Rows::default()
        };
        let tracks = open.counters.into_iter().map(|(id, (mut track, value, since))| {
            track.push(store, level(value, since, end));
            let counter = &self.process.counters[&id];
            let [name, unit] = [&counter.name, &counter.unit].map(|it| text::from_bytes(it).into());
            (Counter { name, unit }, track.finish(store))
        });
        let (start, depth, is_sampled) = (start.min(end), open.depth, rows.samples.len() > 0);
        let lane = Lane { start, end, depth, is_sampled, rows, ..Lane::default() };
        Read { lane, tracks: tracks.collect() }
    }

    #[inline]
    fn enter(&mut self, open: &mut Open, span: timeline::Span) {
        let (Context { names, sites, .. }, mut name) =
            (self.context, Names::of_region(span.region));
        if names.list[name as usize].category == Category::Mpi {
            let of_site = || names.of_site(sites.of(self.number, span.node)?.number);
            name = self.site_names.entry(span.node).or_insert_with(of_site).unwrap_or(name);
        }
        self.depths[name as usize] += 1;
        open.stack.push(name);
        open.depth = open.depth.max(open.stack.len());
    }

    #[inline]
    fn leave(&mut self, open: &mut Open, span: timeline::Span, end: u64) {
        let Some(name) = open.stack.pop() else { return };
        self.depths[name as usize] -= 1;
        let depth = open.stack.len();
        if depth >= MOST_LEVELS {
            return;
        }
        if open.levels.len() <= depth {
            open.levels.resize_with(depth + 1, Builder::default);
        }
        let caller = open.stack.last().map_or(0, |&caller| u64::from(caller) + 1);
        let note = caller << 1 | u64::from(self.depths[name as usize] > 0);
        if span.calls > 1 {
            self.folded.insert(name);
        }
        let single = Span::single(span.start..end, name, span.calls, note);
        open.levels[depth].push(self.context.store, single);
        keep_longer(&mut self.longest[name as usize], [open.slot as u64, span.start, end]);
    }

    /// A sample stands for the CPU time before it.
    fn sample(&mut self, open: &mut Open, end: u64, sample: &Sample) {
        let Context { names, samples, .. } = self.context;
        let (mut start, until) = (end.saturating_sub(sample.cpu_ns), open.sampled_until);
        // The two clocks never agree exactly: only a longer gap is time without the CPU.
        if start.saturating_sub(until) <= sample.cpu_ns / 4 {
            start = until;
        }
        open.sampled_until = end;
        let sampled = samples.of_event(self.number, sample);
        let sampled = sampled.filter(|sampled| sampled.activity == Activity::Compute);
        let name = sampled.and_then(|sampled| names.of_stack(sampled.stack));
        let (start, count) =
            match open.sampled.take_if(|it| Some(it.name) == name && it.end == start) {
                Some(earlier) => (earlier.start, earlier.calls + 1),
                None => (start, 1),
            };
        self.end_samples(open);
        open.sampled = name.map(|name| Span::single(start..end, name, count, 0));
    }

    fn end_samples(&mut self, open: &mut Open) {
        if let Some(span) = open.sampled.take() {
            keep_longer(
                &mut self.longest[span.name as usize],
                [open.slot as u64, span.start, span.end],
            );
            open.samples.push(self.context.store, span);
        }
    }

    fn value(&mut self, open: &mut Open, time: u64, value: Value) {
        let Some(counter) = self.process.counters.get(&value.counter) else { return };
        let new = counters::number_of(counter.kind, value.bits).real();
        let entry = open.counters.entry(value.counter).and_modify(|(track, old, since)| {
            track.push(self.context.store, level(*old, *since, time));
            (*old, *since) = (new, time);
        });
        entry.or_insert_with(|| (Builder::default(), new, time));
    }
}

fn mark(time: u64, marker: &Marker) -> Mark {
    let texts = [&marker.name, &marker.text]
        .map(|bytes| text::abridged(&text::from_bytes(bytes), Mark::MOST_CHARACTERS));
    Mark { extent: [time; 2], time, markers: 1, rank: markers::gravity(marker) as u64, texts }
}
