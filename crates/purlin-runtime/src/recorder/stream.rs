//! A thread's events: filling its buffer, and starting the next chunk when that is full.

use super::process::Process;
use core::ops::Range;
use core::sync::atomic::Ordering::Relaxed;
use purlin_format::event::{Enter, Leave, Open, Payload};
use purlin_format::records::{NodeId, ThreadId};
use purlin_format::write::{EventBuffer, ThreadState};

const CHUNK_BYTES: u32 = 255 << 10;

pub(super) struct Stream {
    process: &'static Process,
    thread: ThreadId,
    state: ThreadState,
    buffer: EventBuffer,
    /// The call that has been entered and not left.
    open: Option<Open>,
}

impl Stream {
    pub fn new(process: &'static Process, thread: ThreadId, state: ThreadState) -> Option<Self> {
        let buffer = {
            let mut shared = process.lock();
            shared.idle_buffers.pop().map_or_else(|| shared.live.append_buffer(CHUNK_BYTES), Ok)
        };
        let mut buffer = buffer.inspect_err(|&error| process.stop_trace(error)).ok()?;
        buffer.begin(thread, 1, process.clock.now(), None);
        Some(Self { process, thread, state, buffer, open: None })
    }

    /// Starts a new chunk if this one is full. Do it before a call is timed.
    #[inline(always)]
    pub fn make_room(&mut self) {
        if self.buffer.is_full() {
            self.flush();
        }
    }

    #[inline(always)]
    pub fn push(&mut self, time: u64, event: &impl Payload) {
        self.make_room();
        self.buffer.push(time, event);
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
    pub fn poll(&mut self, node: NodeId, time: Range<u64>) {
        if self.process.options.throttle {
            self.buffer.push_poll(node, time.start, time.end);
        } else {
            self.enter(time.start, node);
            self.leave(time.end);
        }
    }

    pub fn abandon_call(&mut self) {
        if let Some(open) = self.open {
            self.leave(open.entered);
        }
    }

    fn seal(&mut self) -> bool {
        if self.process.trace_stopped.load(Relaxed) {
            return false;
        }
        let sealed = self.buffer.seal(&self.process.events, self.process.clock.reading());
        match sealed {
            Ok(()) => self.state.set_chunks(self.buffer.position().chunk),
            Err(error) => self.process.stop_trace(error),
        }
        sealed.is_ok()
    }

    /// Writes the chunk out. If that fails, its events stay in the buffer, where readers find them.
    #[cold]
    pub fn flush(&mut self) {
        if self.seal() {
            let (next, time) = (self.buffer.position().chunk.saturating_add(1), self.buffer.time());
            self.buffer.begin(self.thread, next, time, None);
            if let Some(open) = &self.open {
                self.buffer.push(time, open);
            }
        }
    }

    /// Ends the stream, and leaves its buffer to a later thread.
    pub fn close(mut self) {
        if self.seal() {
            self.process.lock().idle_buffers.push(self.buffer);
        }
    }
}
