//! Writing a file of chunks.

use super::encoding::{CHUNK_HEADER, chunk_header, frame, significant_bytes};
use super::sink::Sink;
use std::fs::File;
use std::io;
use std::path::Path;

const TIMESTAMP: usize = 9;
const TRAILER: [u8; 2] = [frame::END_OF_FILE, frame::END_OF_BUFFER];

/// A file of events, definitions or markers. It keeps its first failure for [`Self::finish`].
pub struct ChunkFile {
    sink: Sink,
    chunk: Box<[u8]>,
    used: usize,
    /// The last event's.
    time: u64,
    /// Whether this chunk has a timestamp yet.
    is_timed: bool,
    events: u64,
    events_before_chunk: u64,
    outcome: io::Result<()>,
}

impl ChunkFile {
    pub fn create(path: &Path, chunk_size: usize) -> io::Result<Self> {
        Ok(Self {
            sink: Sink::new(File::create(path)?),
            chunk: vec![0; chunk_size].into(),
            used: CHUNK_HEADER,
            time: 0,
            is_timed: false,
            events: 0,
            events_before_chunk: 0,
            outcome: Ok(()),
        })
    }

    /// Writes a file without records.
    pub fn write_empty(path: &Path) -> io::Result<()> {
        Self::create(path, CHUNK_HEADER + TRAILER.len())?.finish().map(drop)
    }

    /// The time of the last event.
    pub fn time(&self) -> u64 {
        self.time
    }

    pub fn events(&self) -> u64 {
        self.events
    }

    #[inline(always)]
    pub fn has_failed(&self) -> bool {
        self.outcome.is_err()
    }

    /// Gives the file up.
    pub fn fail(&mut self, error: io::Error) {
        self.outcome = Err(error);
    }

    /// Adds a definition or a marker.
    pub fn record(&mut self, bytes: &[u8]) {
        if self.make_room(bytes.len()) {
            self.append(bytes);
        }
    }

    /// Adds one event, with its attributes before it. A time before the last counts as that.
    #[inline]
    pub fn event(&mut self, time: u64, bytes: &[u8]) {
        if self.make_room(TIMESTAMP + bytes.len()) {
            self.stamp(time);
            self.append(bytes);
            self.events += 1;
        }
    }

    /// As [`Self::event`], for entering and leaving, which most events are.
    #[inline(always)]
    pub fn region_event(&mut self, time: u64, number: u8, region: u32) {
        if self.make_room(TIMESTAMP + 8) {
            self.stamp(time);
            let size = significant_bytes(region.into());
            let word = u64::from(number) | (size as u64) << 8 | u64::from(region) << 16;
            self.chunk[self.used..][..8].copy_from_slice(&word.to_le_bytes());
            self.used += 2 + size;
            self.events += 1;
        }
    }

    /// Ends the file, and gives the number of its events.
    pub fn finish(mut self) -> io::Result<u64> {
        self.append(&TRAILER);
        self.put_header();
        self.outcome?;
        self.sink.finish(&self.chunk[..self.used]).map(|()| self.events)
    }

    #[inline(always)]
    fn append(&mut self, bytes: &[u8]) {
        self.chunk[self.used..][..bytes.len()].copy_from_slice(bytes);
        self.used += bytes.len();
    }

    #[inline(always)]
    fn stamp(&mut self, time: u64) {
        if time > self.time || !self.is_timed {
            (self.time, self.is_timed) = (time.max(self.time), true);
            let room = &mut self.chunk[self.used..][..TIMESTAMP];
            room[0] = frame::TIMESTAMP;
            room[1..].copy_from_slice(&self.time.to_le_bytes());
            self.used += TIMESTAMP;
        }
    }

    #[inline(always)]
    fn make_room(&mut self, bytes: usize) -> bool {
        self.used + bytes + TRAILER.len() <= self.chunk.len() || self.next_chunk(bytes)
    }

    #[cold]
    fn next_chunk(&mut self, bytes: usize) -> bool {
        if CHUNK_HEADER + bytes + TRAILER.len() > self.chunk.len() {
            let text = format!("a record of {bytes} bytes is too large for OTF2");
            self.fail(io::Error::other(text));
            return false;
        }
        self.chunk[self.used..].fill(frame::END_OF_CHUNK);
        self.put_header();
        if self.outcome.is_ok() {
            self.outcome = self.sink.write(&mut self.chunk);
        }
        (self.used, self.is_timed, self.events_before_chunk) = (CHUNK_HEADER, false, self.events);
        true
    }

    fn put_header(&mut self) {
        let header = chunk_header(self.events_before_chunk + 1, self.events);
        self.chunk[..CHUNK_HEADER].copy_from_slice(&header);
    }
}
