//! A thread's events: filling its buffer, and starting the next chunk when that is full.

use super::Recorder;
use super::process::Process;
use crate::guest::BlockSignals;
use alloc::vec::Vec;
use core::ops::Range;
use core::sync::atomic::Ordering::Relaxed;
use purlin_format::chunk::{ChunkHeader, Position};
use purlin_format::event::{Enter, Gap, GapReason, Leave, Open, Payload, Switch};
use purlin_format::records::NodeId;
use purlin_format::write::EventBuffer;

const CHUNK_BYTES: u64 = 255 << 10;
/// The buffers after the first few are smaller, so that thousands of threads need little room.
const LARGE_BUFFERS: u32 = 32;
const SMALL_CHUNK_BYTES: u64 = 31 << 10;
const LEAST_CHUNK_BYTES: u64 = 2 << 10;
/// The most that an [`Open`] event takes.
const OPEN_BYTES: usize = 18;

pub(super) struct Stream {
    pub buffer: EventBuffer,
    /// The call without a frame that has been entered and not left.
    pub open: Option<Open>,
    /// The part of the process's budget that this chunk may take.
    allowance: u64,
    /// The bytes written since the last flush, in VampirTrace's sense.
    unflushed: u64,
}

impl Stream {
    #[inline(always)]
    pub fn push(&mut self, time: u64, event: &impl Payload) -> bool {
        self.buffer.push(time, event)
    }

    #[inline(always)]
    pub fn enter(&mut self, time: u64, node: NodeId) {
        self.push(time, &Enter(node));
        self.open = Some(Open { node, entered: time });
    }

    #[inline(always)]
    pub fn leave(&mut self, time: u64) {
        self.push(time, &Leave);
        self.open = None;
    }

    #[inline(always)]
    pub fn poll(&mut self, node: NodeId, time: Range<u64>, fold: bool) {
        if fold {
            self.buffer.push_poll(node, time.start, time.end);
        } else {
            self.enter(time.start, node);
            self.leave(time.end);
        }
    }

    fn used(&self) -> u64 {
        ChunkHeader::BYTES as u64 + u64::from(self.buffer.position().offset)
    }
}

impl Process {
    fn event_buffer(&self) -> Option<EventBuffer> {
        let mut shared = self.lock();
        let buffer = shared.idle_buffers.pop().map(Ok).unwrap_or_else(|| {
            shared.buffers += 1;
            let usual =
                if shared.buffers > LARGE_BUFFERS { SMALL_CHUNK_BYTES } else { CHUNK_BYTES };
            let options = &self.options;
            let bounds = [options.max_size, options.max_flushes.and(Some(options.buffer_size))];
            let bytes = bounds.into_iter().flatten().fold(usual, |bytes, all| bytes.min(all / 16));
            shared.live.append_buffer(bytes.max(4 * LEAST_CHUNK_BYTES) as u32)
        });
        drop(shared);
        buffer.inspect_err(|&error| self.stop_trace(error)).ok()
    }
}

impl Recorder {
    /// Starts the thread's events at `time`, unless they have ended or are not wanted now.
    #[cold]
    pub(super) fn start_events(&mut self, time: u64) {
        let process = self.process;
        if self.stream.is_some() || !self.may_keep_events() || process.trace_stopped.load(Relaxed) {
            return;
        }
        let _signals = BlockSignals::new();
        let mut allowance = process.budget.take(LEAST_CHUNK_BYTES);
        if allowance < LEAST_CHUNK_BYTES {
            self.events_ended = true;
            return process.note_budget();
        }
        let Some(buffer) = process.event_buffer() else { return };
        allowance += process.budget.take(buffer.capacity() as u64 - allowance);
        self.stream = Some(Stream { buffer, open: None, allowance, unflushed: 0 });
        self.begin_chunk(1, time, None);
        self.update_tracing();
    }

    /// The stream, with room for the events of a call.
    #[inline(always)]
    pub(super) fn room(&mut self) -> Option<&mut Stream> {
        self.make_room();
        self.stream.as_mut()
    }

    /// The same if timed frames have events. They are left in it also during a pause.
    #[inline(always)]
    pub(super) fn frames_stream(&mut self) -> Option<&mut Stream> {
        if self.traces_frames { self.room() } else { None }
    }

    /// Writes a full buffer out, so that this is not done while a call is timed.
    #[inline(always)]
    pub fn make_room(&mut self) {
        if self.stream.as_ref().is_some_and(|stream| stream.buffer.is_full()) {
            self.next_chunk();
        }
    }

    fn begin_chunk(&mut self, number: u32, time: u64, rewind_to: Option<Position>) {
        if let Some(stream) = &mut self.stream {
            stream.buffer.begin(self.id, number, time, rewind_to);
            stream.buffer.set_limit(stream.allowance as usize);
        }
        self.push_open_frames(time);
    }

    fn open_frames(&self) -> impl Iterator<Item = Open> + use<> {
        let timed = self.tree.top.get().outwards().filter(|frame| frame.timed.get());
        timed.map(|frame| Open { node: frame.node.get(), entered: frame.entered.get() })
    }

    /// If they would take over half the room, the innermost are left out.
    fn push_open_frames(&mut self, time: u64) {
        let (frames, gap) = (self.open_frames(), self.gap_frame());
        let Some(stream) = self.stream.as_mut().filter(|_| self.process.options.trace) else {
            return;
        };
        let frames: Vec<_> = stream.open.or(gap).into_iter().chain(frames).collect();
        for open in frames.iter().rev().take(stream.buffer.room() / 2 / OPEN_BYTES) {
            stream.push(time, open);
        }
    }

    /// Says anew which frames are open.
    pub(super) fn restate_frames(&mut self, time: u64) {
        if !self.traces_frames {
            return;
        }
        let needed = 2 * OPEN_BYTES * self.open_frames().count() + EventBuffer::MARGIN;
        if self.stream.as_ref().is_some_and(|stream| stream.buffer.room() < needed) {
            self.next_chunk();
        }
        let node = self.tree.top.get().root().node.get();
        if let Some(stream) = &mut self.stream {
            stream.push(time, &Switch { node });
        }
        self.push_open_frames(time);
    }

    /// If this fails, the events stay in the buffer, where readers find them.
    fn seal(&mut self) -> Option<u32> {
        let (process, stream) = (self.process, self.stream.as_mut()?);
        let sealed = match process.trace_stopped.load(Relaxed) {
            true => None,
            false => {
                let sealed = stream.buffer.seal(&process.events, process.clock.reading());
                sealed.inspect_err(|&error| process.stop_trace(error)).ok()
            }
        };
        let number = stream.buffer.position().chunk;
        match sealed {
            Some(()) => self.state.set_chunks(number),
            None => self.drop_stream(),
        }
        sealed.map(|()| number)
    }

    pub(super) fn drop_stream(&mut self) {
        (self.stream, self.events_ended) = (None, true);
        self.update_tracing();
    }

    /// Writes the chunk out, and begins the next if the budget allows.
    #[cold]
    pub(super) fn next_chunk(&mut self) {
        if let Some(time) = self.stream.as_ref().map(|stream| stream.buffer.time()) {
            self.next_chunk_from(time, None);
        }
    }

    pub(super) fn next_chunk_from(&mut self, time: u64, rewind_to: Option<Position>) {
        let _signals = BlockSignals::new();
        let (process, Some(stream)) = (self.process, &mut self.stream) else { return };
        stream.buffer.end_polls();
        let (used, last) = (stream.used(), stream.buffer.time());
        let left = stream.allowance.saturating_sub(used);
        let allowance = left + process.budget.take(stream.buffer.capacity() as u64 - left);
        stream.allowance = used + allowance;
        stream.unflushed += used;
        let is_flush = stream.unflushed >= process.options.buffer_size;
        if allowance < LEAST_CHUNK_BYTES {
            process.note_budget();
            return self.end_events(Some((last, GapReason::Budget)));
        }
        if is_flush && self.count_flush(last) {
            return;
        }
        if let Some(number) = self.seal() {
            self.stream.iter_mut().for_each(|stream| stream.allowance = allowance);
            self.begin_chunk(number.saturating_add(1), time, rewind_to);
        }
    }

    /// Says whether this flush was the last that the user allows, and has ended the events.
    pub(super) fn count_flush(&mut self, time: u64) -> bool {
        self.stream.iter_mut().for_each(|stream| stream.unflushed = 0);
        self.flushes = self.flushes.saturating_add(1);
        let is_last = self.process.options.max_flushes == Some(self.flushes);
        if is_last {
            let text = "a thread has reached VT_MAX_FLUSHES and keeps no more events; totals go on";
            self.process.warn("max-flushes", text);
            self.end_events(Some((time, GapReason::Budget)));
        }
        is_last
    }

    /// Ends the thread's events for good, and leaves its buffer to a later thread.
    #[cold]
    pub(super) fn end_events(&mut self, gap: Option<(u64, GapReason)>) {
        let _signals = BlockSignals::new();
        if let (Some(stream), Some((time, reason))) = (&mut self.stream, gap) {
            stream.push(time, &Gap { reason });
        }
        if self.seal().is_some()
            && let Some(stream) = self.stream.take()
        {
            self.process.budget.give_back(stream.allowance.saturating_sub(stream.used()));
            self.process.lock().idle_buffers.push(stream.buffer);
        }
        self.drop_stream();
    }
}
