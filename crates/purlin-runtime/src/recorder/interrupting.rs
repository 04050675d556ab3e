//! What a signal handler may do with the recorder, whatever it has interrupted: nothing here
//! waits for a lock or allocates. What cannot be done at once is left undone.

use super::Recorder;
use super::process::{Process, Shared};
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;
use purlin_format::event::Payload;
use purlin_format::records::{NodeId, Note, Record, ThreadId};
use purlin_format::write::{Cell, EventBuffer};
use purlin_format::{Errno, system};

/// About as long as another thread takes to append a record.
const SPINS: usize = 400;
/// Some seconds of samples.
const CHUNK_BYTES: u64 = 15 << 10;
const LEAST_CHUNK_BYTES: u64 = 2 << 10;

/// A note that a signal handler may give, once.
pub struct Remark {
    kind: &'static str,
    text: &'static str,
    is_given: AtomicBool,
}

impl Remark {
    pub const fn new(kind: &'static str, text: &'static str) -> Self {
        Self { kind, text, is_given: AtomicBool::new(false) }
    }

    /// In a forked child, which has notes of its own.
    pub fn forget(&self) {
        self.is_given.store(false, Relaxed);
    }
}

/// Where a thread's recorder stands.
#[derive(Clone, Copy, Default)]
pub struct Glimpse {
    /// The site of the MPI call that has not returned.
    pub site: Option<NodeId>,
    /// The innermost open node.
    pub node: NodeId,
    pub is_off: bool,
    pub events_ended: bool,
}

impl Recorder {
    /// # Safety
    /// `this` must be the calling thread's living recorder.
    pub unsafe fn glimpse(this: *const Self) -> Glimpse {
        // SAFETY: each is one word or less, so the interrupted code has left it whole, and frames
        // last as long as the recorder. Nothing is written.
        unsafe {
            Glimpse {
                site: (&raw const (*this).state).read_volatile().open_node(),
                node: (&raw const (*this).tree.top).read_volatile().get().node.get(),
                is_off: (&raw const (*this).off).read_volatile(),
                events_ended: (&raw const (*this).events_ended).read_volatile(),
            }
        }
    }
}

impl Process {
    /// As [`Self::write`]. After a failure it writes no more, and [`Self::report_failure`] tells.
    pub(super) fn write_now<T>(
        &self,
        write: impl FnOnce(&mut Shared) -> Result<T, Errno>,
    ) -> Option<T> {
        if self.has_stopped() || self.is_locked_here() || self.late_failure.load(Relaxed) != 0 {
            return None;
        }
        let mut shared = (0..SPINS).find_map(|_| {
            core::hint::spin_loop();
            self.try_lock()
        })?;
        let keep = |error: &Errno| self.late_failure.store(error.raw_os_error(), Relaxed);
        write(&mut shared).inspect_err(keep).ok()
    }

    /// Outside a handler: stops recording, with a message, if a handler could not write.
    pub fn report_failure(&self) {
        if let error @ 1.. = self.late_failure.load(Relaxed) {
            self.write::<()>(|_| Err(Errno::from_raw_os_error(error)));
        }
    }

    pub fn append_now(&self, record: &impl Record) -> Option<()> {
        self.write_now(|shared| shared.live.append(record, 0)).map(drop)
    }

    pub fn append_cell_now<const N: usize>(&self, record: &impl Record) -> Option<Cell<N>> {
        self.write_now(|shared| shared.live.append_cell(record))
    }

    pub fn remark(&self, remark: &Remark) {
        if !remark.is_given.swap(true, Relaxed) {
            let [kind, text] = [remark.kind, remark.text].map(|text| text.as_bytes().into());
            remark.is_given.store(self.append_now(&Note { kind, text }).is_some(), Relaxed);
        }
    }

    /// Whether nothing counts now: during a pause, and on a rank that the filter switches off.
    pub fn is_resting(&self) -> bool {
        self.is_paused.load(Relaxed) || self.screen.switches_off(self.rank())
    }
}

pub static SIDE_EVENTS_ENDED: Remark = Remark::new(
    "max-size",
    "the samples on the timeline have reached --max-size, and end early; totals go on",
);

/// A second stream of a thread's events, which only its signal handler writes. So the first never
/// has to expect an interruption. Readers merge the two.
#[derive(Default)]
pub struct SideStream {
    buffer: Option<EventBuffer>,
    /// The number of the chunk in the buffer, or of the last one.
    chunk: u32,
    is_open: bool,
    has_ended: bool,
}

impl SideStream {
    /// Adds an event now, if events are kept now.
    pub fn push(&mut self, process: &Process, thread: ThreadId, event: &impl Payload) {
        let is_wanted = process.options.trace && !process.trace_stopped.load(Relaxed);
        if !is_wanted || self.has_ended || !process.keeps_events_at(system::monotonic()) {
            return;
        }
        let now = process.clock.now();
        if self.buffer.as_ref().is_some_and(EventBuffer::is_full) {
            self.seal(process);
        }
        if !self.is_open && !self.has_ended {
            self.begin(process, thread, now);
        }
        if let Some(buffer) = self.buffer.as_mut().filter(|_| self.is_open) {
            buffer.push(now, event);
        }
    }

    fn begin(&mut self, process: &Process, thread: ThreadId, now: u64) {
        if self.buffer.is_none() {
            let share = process.options.max_size.map_or(CHUNK_BYTES, |all| all / 32);
            let bytes = share.clamp(LEAST_CHUNK_BYTES, CHUNK_BYTES) as u32;
            self.buffer = process.write_now(|shared| shared.live.append_buffer(bytes));
        }
        let Some(buffer) = &mut self.buffer else { return };
        let allowance = process.budget.take(buffer.capacity() as u64);
        if allowance < buffer.capacity() as u64 {
            process.budget.give_back(allowance);
            process.remark(&SIDE_EVENTS_ENDED);
            self.has_ended = true;
            return;
        }
        self.chunk = self.chunk.saturating_add(1);
        buffer.begin(thread.side_stream(), self.chunk, now, None);
        self.is_open = true;
    }

    fn seal(&mut self, process: &Process) {
        let Some(buffer) = self.buffer.as_mut().filter(|_| self.is_open) else { return };
        self.is_open = false;
        process.budget.give_back(buffer.room() as u64);
        if let Err(error) = buffer.seal(&process.events, process.clock.reading()) {
            // The events stay in the buffer, where readers find them.
            process.stop_trace_quietly(error);
            (self.buffer, self.has_ended) = (None, true);
        }
    }

    /// Writes the events out, and leaves the buffer ready for another thread.
    pub fn finish(&mut self, process: &Process) {
        self.seal(process);
        (self.chunk, self.has_ended) = (0, false);
    }
}
