//! A process's events: the chunks of its events file, then those still in its live file.

use super::process::Process;
use super::window::Window;
use crate::chunk::{ChunkHeader, Position};
use crate::codec::Decoder;
use crate::directory::EVENTS;
use crate::event::{Event, GapReason, PollSite, Polls, Switch, decode_call, decode_matched};
use crate::live::{buffer, words_of};
use crate::records::{NodeId, Paradigm, ThreadId};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

/// What a [narrow](Events::narrow) reader holds of a chunk.
const NARROW_BYTES: usize = 8 << 10;

/// The index of a process's events. It holds no open file.
#[derive(Clone, Debug)]
pub struct Trace {
    /// One for each of [`Process::threads`], in that order.
    pub threads: Vec<ThreadTrace>,
}

/// The chunks of one thread.
#[derive(Clone, Debug)]
pub struct ThreadTrace {
    /// In order.
    pub chunks: Vec<Chunk>,
    /// Those with its samples, which are a stream of their own.
    pub sample_chunks: Vec<Chunk>,
    /// How many that the thread wrote cannot be found.
    pub missing_chunks: u32,
    /// The number of the last chunk that it is known to have written.
    last_written: u32,
    path: PathBuf,
}

/// A chunk, which decodes without any other.
#[derive(Clone, Debug)]
pub struct Chunk {
    /// Its thread, sequence number, length and start time.
    pub header: ChunkHeader,
    /// The bytes of events that no later rewind withdrew.
    kept: u32,
    source: Source,
}

#[derive(Clone, Debug)]
enum Source {
    /// The offset of the events in the events file.
    Sealed(u64),
    /// The events of a buffer, and its open run of polls with their start.
    Live(Vec<u8>, Option<(u64, Polls<'static>)>),
}

impl Process {
    /// Its events file, which lies beside its live file, wherever that is.
    pub fn events_path(&self) -> PathBuf {
        let beside = |live: &PathBuf| live.with_extension(&EVENTS[1..]);
        let linked = self.path.read_link().ok().filter(|_| !beside(&self.path).exists());
        beside(linked.as_ref().unwrap_or(&self.path))
    }

    /// The events, without samples, of each thread that has called MPI.
    pub fn mpi_events(&self) -> impl Iterator<Item = Events> {
        let is_mpi = |node| self.region_of(node).is_some_and(|it| it.paradigm == Paradigm::Mpi);
        let nodes = self.nodes.values().filter(|node| is_mpi(node.id));
        let callers = BTreeSet::from_iter(nodes.map(|node| node.thread));
        let threads = self.threads.iter().zip(self.trace().threads);
        let threads = threads.filter(move |(info, _)| callers.contains(&info.record.id));
        threads.map(|(_, trace)| trace.events_without_samples())
    }

    /// Indexes the events as they are now. Without `--trace` there are none.
    pub fn trace(&self) -> Trace {
        // Buffers come first: one that is sealed meanwhile is then in the events file.
        let mut chunks = BTreeMap::new();
        let mut add =
            |chunk: Chunk| _ = chunks.insert((chunk.header.thread, chunk.header.end.chunk), chunk);
        if let Ok(mut live) = Window::open(&self.path, 0) {
            self.buffers
                .iter()
                .filter_map(|&place| live_chunk(&mut live, place))
                .for_each(&mut add);
        }
        let path = self.events_path();
        if let Ok(mut file) = Window::open(&path, 4096) {
            sealed_chunks(&mut file, add);
        }

        let threads = self.threads.iter().map(|thread| {
            let id: ThreadId = thread.record.id;
            let [mut own, sample_chunks] = [id, id.side_stream()].map(|id| {
                let taken = chunks.extract_if((id, 0)..=(id, u32::MAX), |_, _| true);
                taken.map(|(_, chunk)| chunk).collect::<Vec<_>>()
            });
            let expected = last_number(&own).max(thread.chunks);
            apply_rewinds(&mut own);
            ThreadTrace {
                missing_chunks: expected.saturating_sub(own.len() as u32),
                last_written: expected,
                chunks: own,
                sample_chunks,
                path: path.clone(),
            }
        });
        Trace { threads: threads.collect() }
    }
}

fn last_number(chunks: &[Chunk]) -> u32 {
    chunks.last().map_or(0, |chunk| chunk.header.end.chunk)
}

fn live_chunk(live: &mut Window, (offset, capacity): (u64, u32)) -> Option<Chunk> {
    const HEAD: usize = 8 * buffer::WORDS;
    live.refresh();
    let head = live.get(offset, HEAD + ChunkHeader::BYTES)?;
    let words: [u64; buffer::WORDS] = words_of(head)?;
    let header = ChunkHeader::from_bytes(&head[HEAD..])?;
    let end = Position::from_word(words[buffer::END]);
    if end.chunk != header.end.chunk || end.offset > capacity {
        return None;
    }
    let events =
        live.get(offset + (HEAD + ChunkHeader::BYTES) as u64, end.offset as usize)?.to_vec();
    live.refresh();
    let [after] = live.get(offset, 8).and_then(words_of)?;

    let sites = words[buffer::POLL_SITES..].as_chunks().0.iter();
    let sites =
        sites.map(|&[node, calls, ticks]| PollSite { node: NodeId(node as u32), calls, ticks });
    let start = words[buffer::POLLS_START];
    let span = words[buffer::POLLS_END].saturating_sub(start);
    let polls = Polls { span, sites: sites.filter(|site| site.calls > 0).collect() };
    let open = words[buffer::POLLS_AT] == words[buffer::END] && !polls.sites.is_empty();
    let source = Source::Live(events, open.then_some((start, polls)));
    let chunk = Chunk { header: ChunkHeader { end, ..header }, kept: end.offset, source };
    (Position::from_word(after).chunk == end.chunk).then_some(chunk)
}

fn sealed_chunks(file: &mut Window, mut add: impl FnMut(Chunk)) {
    let (mut offset, length) = (0, file.length());
    while let Some(bytes) = file.get(offset, ChunkHeader::BYTES) {
        let start = offset + ChunkHeader::BYTES as u64;
        match ChunkHeader::from_bytes(bytes)
            .filter(|header| start + u64::from(header.end.offset) <= length)
        {
            Some(header) => {
                add(Chunk { header, kept: header.end.offset, source: Source::Sealed(start) });
                offset = start + u64::from(header.end.offset);
            }
            None => offset = file.past_hole(offset + 1),
        }
    }
}

fn apply_rewinds(chunks: &mut [Chunk]) {
    let mut limit: Option<Position> = None;
    for chunk in chunks.iter_mut().rev() {
        match limit {
            Some(limit) if limit.chunk < chunk.header.end.chunk => chunk.kept = 0,
            Some(limit) if limit.chunk == chunk.header.end.chunk => {
                chunk.kept = chunk.kept.min(limit.offset)
            }
            _ => {}
        }
        limit = limit.into_iter().chain(chunk.header.rewind_to).min();
    }
}

impl ThreadTrace {
    /// Its events and its samples, with their times in ticks. The samples that fell within a run
    /// of polls follow that event.
    pub fn events(&self) -> Events {
        let mut events = self.events_without_samples();
        if !self.sample_chunks.is_empty() {
            let chunks = &self.sample_chunks;
            let missing = last_number(chunks).saturating_sub(chunks.len() as u32);
            let stream = self.stream(chunks, missing);
            events.samples = Some(Box::new(Merging { stream, sample: None, held: None }));
            events.horizon = 0;
        }
        events
    }

    /// The same for a reader that has no use for samples.
    pub fn events_without_samples(&self) -> Events {
        self.stream(&self.chunks, self.missing_chunks)
    }

    fn stream(&self, chunks: &[Chunk], lost_chunks: u32) -> Events {
        Events {
            chunks: Vec::from(chunks).into_iter(),
            samples: None,
            horizon: u64::MAX,
            path: self.path.clone(),
            bytes: Vec::new(),
            is_narrow: false,
            unread: 0..0,
            offset: 0,
            time: 0,
            polls: None,
            last_chunk: None,
            last_written: self.last_written,
            holes: 0,
            passed_calls: 0,
            lost_chunks,
        }
    }

    /// Gives every event and its time in ticks, and returns how many chunks were lost or damaged.
    pub fn for_each(&self, mut visit: impl FnMut(u64, Event)) -> u32 {
        let mut events = self.events();
        events.by_ref().for_each(|(time, event)| visit(time, event));
        events.lost_chunks
    }
}

/// One thread's events. It holds one chunk at a time, and no open file.
///
/// A chunk's leading [`Event::Open`]s are left out if they only repeat what is known. After a lost
/// chunk they follow an [`Event::Switch`].
#[derive(Clone)]
pub struct Events {
    chunks: std::vec::IntoIter<Chunk>,
    samples: Option<Box<Merging>>,
    /// Events before this time need no look at the samples.
    horizon: u64,
    path: PathBuf,
    bytes: Vec<u8>,
    is_narrow: bool,
    /// Where the file has the part of the chunk that follows `bytes`.
    unread: Range<u64>,
    offset: usize,
    time: u64,
    polls: Option<(u64, Polls<'static>)>,
    /// The current chunk's number, while it makes sense.
    last_chunk: Option<u32>,
    last_written: u32,
    /// How many of the [`Event::Switch`]es so far stood for lost chunks.
    pub holes: u32,
    /// How many enters and leaves [`Self::next_other`] has passed over.
    pub passed_calls: u64,
    /// How many chunks are missing, or have been found damaged so far.
    pub lost_chunks: u32,
}

/// A thread's samples, on their way in between its other events.
#[derive(Clone)]
struct Merging {
    stream: Events,
    sample: Option<(u64, Event)>,
    /// The other event that has been decoded, and waits for the samples before it.
    held: Option<(u64, Event)>,
}

impl Events {
    /// Has it hold a small part of each chunk, at the price of reading that twice: for one of many
    /// readers that go side by side.
    pub fn narrow(&mut self) {
        self.is_narrow = true;
    }

    /// Takes the next event if it is a usual enter, with its node, or leave. This is faster than
    /// [`Iterator::next`], which gives the others.
    #[inline(always)]
    pub fn next_call(&mut self) -> Option<(u64, Option<NodeId>)> {
        let (delta, node, length) = decode_call(self.bytes.get(self.offset..)?)?;
        self.time = self.time.checked_add(delta).filter(|&time| time < self.horizon)?;
        self.offset += length;
        Some((self.time, node))
    }

    /// Appends the next event to `events` if MPI's calls are matched by it and it comes before
    /// `limit`, and gives its time. This is faster than [`Iterator::next`], which gives those that
    /// this leaves.
    #[inline(always)]
    pub fn next_matched(&mut self, limit: u64, events: &mut Vec<Event>) -> Option<u64> {
        let ticks = limit.min(self.horizon).saturating_sub(self.time);
        let (delta, length) = decode_matched(self.bytes.get(self.offset..)?, ticks, events)?;
        (self.time, self.offset) = (self.time + delta, self.offset + length);
        Some(self.time)
    }

    /// Passes over the usual enters and leaves that come next.
    #[inline(always)]
    pub fn pass_calls(&mut self) {
        // In locals, these stay in registers.
        let (mut offset, mut time, mut calls) = (self.offset, self.time, self.passed_calls);
        while let Some((delta, _, length)) = self.bytes.get(offset..).and_then(decode_call)
            && let Some(later) = time.checked_add(delta)
            && later < self.horizon
        {
            (offset, time, calls) = (offset + length, later, calls + 1);
        }
        (self.offset, self.time, self.passed_calls) = (offset, time, calls);
    }

    /// The next event that neither enters nor leaves. Those are passed over quickly.
    pub fn next_other(&mut self) -> Option<(u64, Event)> {
        loop {
            self.pass_calls();
            match self.next()? {
                (_, Event::Enter(_) | Event::Leave) => self.passed_calls += 1,
                other => return Some(other),
            }
        }
    }

    /// How many chunks have not been begun.
    pub fn chunks_left(&self) -> usize {
        self.chunks.len()
    }

    /// After the last event: whether later ones were lost.
    pub fn lost_its_end(&self) -> bool {
        self.last_chunk.unwrap_or(0) < self.last_written
    }

    #[inline(always)]
    fn decode(&mut self) -> Option<(u64, Event)> {
        let mut decoder = Decoder::new(self.bytes.get(self.offset..)?);
        let (delta, event) = Event::decode(&mut decoder)?;
        self.time = self.time.checked_add(delta)?;
        self.offset = self.bytes.len() - decoder.remaining();
        Some((self.time, event))
    }

    #[inline(always)]
    fn next_own(&mut self) -> Option<(u64, Event)> {
        self.decode().or_else(|| self.next_chunk())
    }

    #[inline(never)]
    fn next_merged(&mut self) -> Option<(u64, Event)> {
        let mut merging = self.samples.take()?;
        let Merging { stream, sample, held } = &mut *merging;
        if sample.is_none() {
            *sample = stream.find(|(_, event)| matches!(event, Event::Sample(_)));
            let lost = std::mem::take(&mut stream.lost_chunks);
            self.lost_chunks = self.lost_chunks.saturating_add(lost);
        }
        let own = held.take().or_else(|| self.next_own());
        let due = sample.as_ref().map(|&(time, _)| time);
        let is_last = |event: &Event| matches!(event, Event::Gap(gap) if matches!(gap.reason, GapReason::Budget | GapReason::Window));
        let (next, horizon) = match (&own, due) {
            (_, None) => (own, None),
            (Some((time, event)), Some(due)) if *time <= due => {
                let horizon = (!is_last(event)).then_some(due);
                (own, horizon)
            }
            _ => {
                *held = own;
                (sample.take(), Some(0))
            }
        };
        (self.horizon, self.samples) = (horizon.unwrap_or(u64::MAX), horizon.map(|_| merging));
        next
    }

    fn lose_chunk(&mut self) {
        self.lost_chunks = self.lost_chunks.saturating_add(1);
        self.bytes.clear();
        (self.offset, self.unread, self.polls, self.last_chunk) = (0, 0..0, None, None);
    }

    fn load(&mut self, chunk: Chunk) -> Option<()> {
        match chunk.source {
            Source::Live(events, open) => (self.bytes, self.polls) = (events, open),
            Source::Sealed(offset) => {
                self.bytes.resize(chunk.header.end.offset as usize, 0);
                File::open(&self.path).ok()?.read_exact_at(&mut self.bytes, offset).ok()?;
                (ChunkHeader::checksum_of(&self.bytes) == chunk.header.checksum).then_some(())?;
                if self.is_narrow && chunk.kept as usize > NARROW_BYTES {
                    self.bytes = self.bytes[..NARROW_BYTES].to_vec();
                    self.unread = offset + NARROW_BYTES as u64..offset + u64::from(chunk.kept);
                }
            }
        }
        self.bytes.truncate(chunk.kept as usize);
        (self.offset, self.time) = (0, chunk.header.start);
        Some(())
    }

    /// Decodes the chunk's next event, and reads on in it if that takes more bytes.
    fn decode_further(&mut self) -> Option<(u64, Event)> {
        loop {
            if let event @ Some(_) = self.decode() {
                return event;
            }
            let more = NARROW_BYTES.min((self.unread.end - self.unread.start) as usize);
            (more > 0).then_some(())?;
            self.bytes.drain(..std::mem::take(&mut self.offset));
            let held = self.bytes.len();
            self.bytes.reserve_exact(more);
            self.bytes.resize(held + more, 0);
            let file = File::open(&self.path).ok()?;
            file.read_exact_at(&mut self.bytes[held..], self.unread.start).ok()?;
            self.unread.start += more as u64;
        }
    }

    #[cold]
    fn next_chunk(&mut self) -> Option<(u64, Event)> {
        if let event @ Some(_) = self.decode_further() {
            return event;
        }
        loop {
            if self.offset < self.bytes.len() {
                self.lose_chunk();
            }
            if let Some((start, polls)) = self.polls.take() {
                return Some((start, Event::Polls(polls)));
            }
            let Some(chunk) = self.chunks.next() else {
                // A process may have very many threads, whose readers are all kept.
                (self.bytes, self.offset) = (Vec::new(), 0);
                return None;
            };
            let number = chunk.header.end.chunk;
            let continues = self.last_chunk.replace(number) == Some(number.wrapping_sub(1));
            if self.load(chunk).is_none() {
                self.lose_chunk();
                continue;
            }
            if !continues && number > 1 {
                self.holes += 1;
                return Some((self.time, Event::Switch(Switch::default())));
            }
            let is_new = |(_, event): &_| !(continues && matches!(event, &Event::Open(_)));
            if let Some(first) = std::iter::from_fn(|| self.decode_further()).find(is_new) {
                return Some(first);
            }
        }
    }
}

impl Iterator for Events {
    type Item = (u64, Event);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.samples.is_some() { self.next_merged() } else { self.next_own() }
    }
}
