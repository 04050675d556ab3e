//! Writing the files of a process that ended long ago: first its events, then its final totals.

use super::cell::{Cell, store_checked};
use super::{CallWords, EventFile, LiveFile, ThreadState, Waiting};
use crate::calls::{self, Calls};
use crate::chunk::{ChunkHeader, Position};
use crate::codec::Encoder;
use crate::directory::{EVENTS, LIVE, PROCESSES, join};
use crate::event::Payload;
use crate::live::{Ending, cell_words, thread};
use crate::records::{Bucket, ClockReading, Image, Node, NodeId, Record, Thread, ThreadId, Totals};
use crate::samples::SampledThread;
use alloc::format;
use alloc::vec::Vec;
use core::mem::ManuallyDrop;
use rustix::io::{Errno, Result};

/// The names of one such process's files.
pub struct PastFiles {
    stem: Vec<u8>,
    events: EventFile,
}

impl PastFiles {
    /// Those of the process with this number, in a directory that has the folder [`PROCESSES`].
    pub fn new(directory: &[u8], number: usize) -> Self {
        let stem = join(directory, &format!("{PROCESSES}/imported.{number:06}.0"));
        Self { events: EventFile::new([&stem, EVENTS.as_bytes()].concat()), stem }
    }

    /// Creates the live file.
    pub fn create(&self, image: &Image) -> Result<PastImage> {
        let live = LiveFile::create_at([&self.stem, LIVE.as_bytes()].concat(), image)?;
        Ok(PastImage(ManuallyDrop::new(live)))
    }
}

/// One thread's chunks. Unlike an [`super::EventBuffer`], it grows, and takes no room in the file.
#[derive(Default)]
pub struct PastEvents {
    /// Room for a header, then events; empty between chunks.
    chunk: Vec<u8>,
    start: u64,
    time: u64,
    sealed: u32,
}

impl PastEvents {
    /// The bytes of the chunk in the making; 0 if there is none.
    pub fn bytes(&self) -> usize {
        self.chunk.len()
    }

    /// How many chunks have gone to the events file.
    pub fn chunks(&self) -> u32 {
        self.sealed
    }

    /// Appends an event, no earlier than the one before it.
    #[inline]
    pub fn push<P: Payload>(&mut self, time: u64, event: &P) {
        let time = time.max(self.time);
        if self.chunk.is_empty() {
            self.chunk.resize(ChunkHeader::BYTES, 0);
            (self.start, self.time) = (time, time);
        }
        let delta = time - core::mem::replace(&mut self.time, time);
        let encode = |room: &mut [u8]| {
            let mut encoder = Encoder::new(room);
            encoder.byte(P::KIND);
            encoder.number(delta);
            event.put(&mut encoder);
            encoder.length()
        };
        let (mut small, used) = ([0; 32], self.chunk.len());
        let length = encode(&mut small);
        if let Some(bytes) = small.get(..length) {
            return self.chunk.extend_from_slice(bytes);
        }
        self.chunk.resize(used + length, 0);
        encode(&mut self.chunk[used..]);
    }

    /// Appends the chunk to the events file. The next one must first say which nodes are open.
    pub fn seal(&mut self, thread: ThreadId, files: &PastFiles) -> Result<()> {
        let mut chunk = core::mem::take(&mut self.chunk);
        let Some((header, events)) = chunk.split_first_chunk_mut() else { return Ok(()) };
        let fitting = u32::try_from(events.len()).ok();
        let offset = fitting.filter(|&it| it <= ChunkHeader::MAX_EVENT_BYTES).ok_or(Errno::FBIG)?;
        self.sealed += 1;
        let (end, start) = (Position { chunk: self.sealed, offset }, self.start);
        let checksum = ChunkHeader::checksum_of(events);
        *header = ChunkHeader { thread, end, start, checksum, ..Default::default() }.to_bytes();
        files.events.append(&chunk)
    }
}

/// A live file whose records come with their final values. It is unmapped when dropped.
pub struct PastImage(ManuallyDrop<LiveFile>);

impl PastImage {
    /// Appends a record that has no changing words.
    pub fn append(&mut self, record: &impl Record) -> Result<()> {
        self.0.append(record, 0).map(drop)
    }

    /// Appends a record whose changing part is one cell. Its first word must not be 0.
    pub fn append_cell<const N: usize>(
        &mut self,
        record: &impl Record,
        value: [u64; N],
    ) -> Result<()> {
        self.0.append_cell(record).map(|cell| cell.update(|_| value))
    }

    /// Appends a thread, with the MPI site that it never left and when it entered that.
    pub fn append_thread(
        &mut self,
        record: &Thread,
        chunks: u32,
        pending: Option<(NodeId, u64)>,
    ) -> Result<()> {
        let state = ThreadState::new(self.0.append(record, thread::WORDS)?).ok_or(Errno::INVAL)?;
        state.set_chunks(chunks);
        if let Some((node, entered)) = pending {
            state.enter(node, entered, Waiting::Unknown);
        }
        Ok(())
    }

    /// Appends a node that is no MPI site. The start of an open call has been taken from the ticks.
    pub fn append_node(&mut self, node: &Node, calls: Calls) -> Result<()> {
        let words = CallWords::new(self.0.append(node, calls::WORDS)?).ok_or(Errno::INVAL)?;
        words.count(calls.untimed);
        words.add(calls::TIMED, calls.timed);
        words.add(calls::TICKS, calls.ticks);
        Ok(())
    }

    /// Appends a sampled thread, with its CPU nanoseconds.
    pub fn append_sampled_thread(&mut self, record: &SampledThread, cpu_ns: u64) -> Result<()> {
        let words = self.0.append(record, cell_words(3) + cell_words(4))?;
        let (running, ended) = words.split_at(cell_words(3));
        Cell::new(running).ok_or(Errno::INVAL)?.update(|_| [1, cpu_ns, 0]);
        Cell::new(ended).map(|cell| cell.update(|_| [1, 0, cpu_ns, 0])).ok_or(Errno::INVAL)
    }

    /// Appends a bucket.
    pub fn append_bucket(&mut self, bucket: &Bucket, totals: &Totals) -> Result<()> {
        let Totals { calls, ticks, bytes, min_ticks, max_ticks, min_bytes, max_bytes, .. } =
            *totals;
        let words = self.0.append(bucket, cell_words(3) + cell_words(5))?;
        let (sums, extremes) = words.split_at(cell_words(3));
        Cell::new(sums).ok_or(Errno::INVAL)?.update(|_| [calls, ticks, bytes]);
        let extremes = Cell::new(extremes).ok_or(Errno::INVAL)?;
        extremes.update(|_| [1, min_ticks, max_ticks, min_bytes, max_bytes]);
        Ok(())
    }

    /// Says when and how the process ended, its peak resident size or 0, and its time in pauses.
    pub fn finish(self, end: ClockReading, ending: Ending, peak_bytes: u64, paused_ticks: u64) {
        let header = self.0.header();
        header.set_pulse(end, peak_bytes);
        header.set_pauses(paused_ticks, None);
        if let word @ 1.. = ending.to_word() {
            let words = &header.words[crate::live::header::OWN_ENDING..];
            store_checked(words, &[word, end.monotonic, end.wall]);
        }
    }
}

impl Drop for PastImage {
    #[allow(unsafe_code)]
    fn drop(&mut self) {
        // SAFETY: this is the field's last use, and no method lets the file's words outlive it.
        unsafe { ManuallyDrop::take(&mut self.0).unmap() }
    }
}
