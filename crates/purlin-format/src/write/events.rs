//! A thread's newest events, and the file that its full chunks go to.

use crate::chunk::{ChunkHeader, Position};
use crate::codec::Encoder;
use crate::event::{Payload, PollSite, Polls};
use crate::live::buffer::*;
use crate::records::{ClockReading, NodeId, ThreadId};
use crate::system;
use alloc::borrow::Cow;
use alloc::vec::Vec;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{Relaxed, Release};
use rustix::fs::OFlags;
use rustix::io::Result;

/// The file that all threads of a process append chunks to. The first chunk creates it.
pub struct EventFile {
    path: Vec<u8>,
    /// Threads reserve their ranges here: `O_APPEND` is not atomic on every file system.
    length: AtomicU64,
}

impl EventFile {
    pub(super) fn new(mut path: Vec<u8>) -> Self {
        path.push(0);
        Self { path, length: AtomicU64::new(0) }
    }

    pub(super) fn append(&self, chunk: &[u8]) -> Result<()> {
        let file = system::open(&self.path, OFlags::WRONLY | OFlags::CREATE)?;
        system::write_at(&file, chunk, self.length.fetch_add(chunk.len() as u64, Relaxed))
    }
}

/// One chunk in the making, in the live file.
pub struct EventBuffer {
    words: &'static [AtomicU64; WORDS],
    /// A header, then events.
    chunk: &'static mut [u8],
    header: ChunkHeader,
    /// The index in `chunk` after the last event.
    used: usize,
    /// The index that the chunk should not pass.
    limit: usize,
    time: u64,
    /// The sites in the open run of polls.
    poll_sites: usize,
}

impl EventBuffer {
    /// With this much room, a run of polls and the events of an ordinary call fit.
    pub const MARGIN: usize = 512;

    pub(super) fn new(
        words: &'static [AtomicU64; WORDS],
        chunk: &'static mut [u8],
    ) -> Option<Self> {
        let used = chunk.len();
        (used >= ChunkHeader::BYTES + 2 * Self::MARGIN).then_some(Self {
            words,
            chunk,
            header: ChunkHeader::default(),
            used,
            limit: used,
            time: 0,
            poll_sites: 0,
        })
    }

    /// Begins a chunk. The events that say which nodes are open come next.
    pub fn begin(
        &mut self,
        thread: ThreadId,
        sequence: u32,
        start: u64,
        rewind_to: Option<Position>,
    ) {
        self.words[END].store(0, Release);
        self.words[POLLS_AT].store(0, Release);
        let end = Position { chunk: sequence, offset: 0 };
        self.header = ChunkHeader { thread, end, start, rewind_to, ..ChunkHeader::default() };
        self.write_header();
        (self.used, self.time, self.poll_sites) = (ChunkHeader::BYTES, start, 0);
        self.words[END].store(end.to_word(), Release);
    }

    fn write_header(&mut self) {
        if let Some(bytes) = self.chunk.first_chunk_mut() {
            *bytes = self.header.to_bytes();
        }
    }

    /// The position after the last event.
    #[inline(always)]
    pub fn position(&self) -> Position {
        Position { chunk: self.header.end.chunk, offset: (self.used - ChunkHeader::BYTES) as u32 }
    }

    /// The time of the last event.
    pub fn time(&self) -> u64 {
        self.time
    }

    /// The most bytes that a chunk can take, with its header.
    pub fn capacity(&self) -> usize {
        self.chunk.len()
    }

    /// Makes chunks count as full before they reach this many bytes.
    pub fn set_limit(&mut self, bytes: usize) {
        self.limit = bytes.min(self.chunk.len());
    }

    /// The bytes left before the limit.
    pub fn room(&self) -> usize {
        self.limit.saturating_sub(self.used)
    }

    /// Whether less than [`Self::MARGIN`] is left.
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.used + Self::MARGIN > self.limit
    }

    /// Withdraws the events after `position`, if that is in this chunk. `time` is the last one's.
    pub fn go_back(&mut self, position: Position, time: u64) -> bool {
        let is_here = position.chunk == self.header.end.chunk && position <= self.position();
        if is_here {
            (self.used, self.time) = (ChunkHeader::BYTES + position.offset as usize, time);
            self.poll_sites = 0;
            self.words[POLLS_AT].store(0, Release);
            self.words[END].store(position.to_word(), Release);
        }
        is_here
    }

    /// Appends an event, no earlier than the one before it. Says whether it fitted.
    #[inline(always)]
    pub fn push(&mut self, time: u64, event: &impl Payload) -> bool {
        if self.poll_sites != 0 {
            self.end_polls();
        }
        self.encode(time, event)
    }

    #[inline(always)]
    fn encode<P: Payload>(&mut self, time: u64, event: &P) -> bool {
        let Some(room) = self.chunk.get_mut(self.used..) else { return false };
        let capacity = room.len();
        let time = time.max(self.time);
        let mut encoder = Encoder::new(room);
        encoder.byte(P::KIND);
        encoder.number(time - self.time);
        event.put(&mut encoder);
        if encoder.length() > capacity {
            return false;
        }
        self.used += encoder.length();
        self.time = time;
        self.words[END].store(self.position().to_word(), Release);
        true
    }

    /// Adds an unsuccessful poll to the open run, or opens one. The buffer must not be full.
    #[inline(always)]
    pub fn push_poll(&mut self, node: NodeId, start: u64, end: u64) {
        let words = self.words;
        let mut sites = words[POLL_SITES..].as_chunks::<3>().0.iter().take(self.poll_sites);
        let [_, calls, ticks] = match sites.find(|site| site[0].load(Relaxed) == u64::from(node.0))
        {
            Some(site) => site,
            None => self.add_poll_site(node, start),
        };
        words[POLLS_END].store(end, Release);
        ticks.store(ticks.load(Relaxed).wrapping_add(end.saturating_sub(start)), Release);
        calls.store(calls.load(Relaxed) + 1, Release);
    }

    #[inline(never)]
    fn add_poll_site(&mut self, node: NodeId, start: u64) -> &'static [AtomicU64; 3] {
        if self.poll_sites == MAX_POLL_SITES {
            self.end_polls();
        }
        let words = self.words;
        if self.poll_sites == 0 {
            words[POLL_SITES..].iter().for_each(|word| word.store(0, Release));
            words[POLLS_START].store(start.max(self.time), Release);
            words[POLLS_AT].store(self.position().to_word(), Release);
        }
        let site = &words[POLL_SITES..].as_chunks::<3>().0[self.poll_sites % MAX_POLL_SITES];
        site[0].store(node.0.into(), Release);
        self.poll_sites += 1;
        site
    }

    /// Writes the open run of polls as an event.
    #[inline(never)]
    pub fn end_polls(&mut self) {
        if self.poll_sites == 0 {
            return;
        }
        let words = self.words.each_ref().map(|word| word.load(Relaxed));
        let sites: [PollSite; MAX_POLL_SITES] = core::array::from_fn(|index| {
            let at = POLL_SITES + 3 * index;
            PollSite { node: NodeId(words[at] as u32), calls: words[at + 1], ticks: words[at + 2] }
        });
        let sites = Cow::Borrowed(sites.get(..self.poll_sites).unwrap_or(&sites));
        self.poll_sites = 0;
        let (start, end) = (words[POLLS_START], words[POLLS_END]);
        self.encode(start, &Polls { span: end.saturating_sub(start), sites });
    }

    /// Appends the chunk to `file`. It stays readable here too until the next [`Self::begin`],
    /// also if this fails; a reader takes each sequence number once.
    pub fn seal(&mut self, file: &EventFile, now: ClockReading) -> Result<()> {
        self.end_polls();
        let events = self.chunk.get(ChunkHeader::BYTES..self.used).unwrap_or_default();
        let checksum = ChunkHeader::checksum_of(events);
        self.header = ChunkHeader { end: self.position(), sealed: now, checksum, ..self.header };
        self.write_header();
        file.append(self.chunk.get(..self.used).unwrap_or_default())
    }
}
