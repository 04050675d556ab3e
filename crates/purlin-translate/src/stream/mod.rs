//! The stream of a thread's accesses to memory, and its bursts.
//!
//! A thread changes between plain and simulating translations only in the translator, on its way
//! to a block's start. There no counting is under way, so the counts stay exact.

mod access;
pub mod compound;
pub mod flushing;

pub use access::{Access, AccessKind, Consumer, Simulation};

use crate::engine::{self, Arrival, Next};
use crate::host::Mode;
use crate::points::{self, Location, Point, PointKind};
use crate::syscalls;
use crate::x86_64::kernel::{self, Context};
use crate::x86_64::state::{TABLE_ENTRIES, Table, Thread};
use alloc::boxed::Box;
use core::mem::take;

/// The cursor counts in pairs of bytes,
pub const CURSOR_UNIT: usize = 2;
/// so that its third byte says that the buffer is full, and no flags are needed to find that out.
const FULL: usize = 1 << 16;
/// The most that one block stores, with all its copies. It starts only if the buffer is not full.
pub const BLOCK_BYTES: usize = 20 << 10;
const ENTRIES: usize = (FULL * CURSOR_UNIT + BLOCK_BYTES) / size_of::<Access>();

/// Two registers that simulating code has borrowed. The program's values are in [`Stream::held`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Held {
    /// It stands in for [`Stream::cursor`].
    pub cursor: u8,
    pub scratch: u8,
}

/// A thin pointer, for which zeros mean `None`.
struct Sink(Box<dyn Consumer>);

/// A thread's part of it. All zeros is a valid value.
#[repr(C)]
pub struct Stream {
    pub cursor: usize,
    pub held: [usize; 2],
    /// The cursor up to which the consumer has had the buffer ahead of its time.
    handed_over: usize,
    /// Not every kernel lets an instruction read it.
    pub fs_base: usize,
    /// From the plain tables for jumps and returns to those that the host's code must use, in entries.
    pub table_shifts: [usize; 2],
    /// Of the `rep` strings in the buffer. They take few entries however long they are, so its
    /// upper bytes say that the buffer is full too.
    pub repetitions: usize,
    pub has_compounds: bool,
    is_simulating: bool,
    /// A thread without samples may lack storage of its own, which the host needs for a burst.
    has_samples: bool,
    sink: Option<Box<Sink>>,
    pub buffer: [Access; ENTRIES],
}

impl Stream {
    pub fn is_simulating(&self) -> bool {
        self.is_simulating
    }

    /// Whether the thread should leave plain code.
    pub fn wants_simulating(&self) -> bool {
        self.is_simulating
            || self.has_samples && self.sink.as_ref().is_some_and(|sink| sink.0.wants_burst())
    }

    /// Whether it should do so at a branch that no sample has led to the translator.
    pub fn can_join(&self) -> bool {
        !self.is_simulating
            && self.has_samples
            && self.sink.as_ref().is_some_and(|sink| sink.0.can_join())
    }

    /// Empties the buffer.
    fn flush(&mut self) {
        self.hand_over();
        (self.cursor, self.handed_over) = (0, 0);
    }

    /// Leaves the buffer as full as it is, since only a drain can end a burst. Code that a handler
    /// has interrupted may fill it after its burst.
    fn hand_over(&mut self) {
        let cursors = [core::mem::replace(&mut self.handed_over, self.cursor), self.cursor];
        let [start, end] = cursors.map(|cursor| cursor * CURSOR_UNIT / size_of::<Access>());
        let entries = self.buffer.get(start..end).unwrap_or_default();
        let has_compounds = take(&mut self.has_compounds);
        match self.sink.as_mut().filter(|_| self.is_simulating && !entries.is_empty()) {
            Some(sink) if has_compounds => {
                compound::expand(entries, &mut |all| sink.0.consume(all))
            }
            Some(sink) => sink.0.consume(entries),
            None => {}
        }
    }

    /// Gives the registers in a signal's frame the program's values.
    pub fn give_back(&mut self, held: Held, context: &mut Context) {
        self.cursor = core::mem::replace(context.register(held.cursor.into()), self.held[0]);
        *context.register(held.scratch.into()) = self.held[1];
    }

    /// Undoes [`Self::give_back`], with the values that the handler has left.
    pub fn borrow_again(&mut self, held: Held, context: &mut Context) {
        self.held[0] = core::mem::replace(context.register(held.cursor.into()), self.cursor);
        self.held[1] = *context.register(held.scratch.into());
    }
}

impl Thread {
    /// For a thread that has not run yet.
    pub fn open_stream(&mut self, consumer: Box<dyn Consumer>, simulation: Simulation) {
        self.stream.has_samples = false;
        self.stream.sink = Some(Box::new(Sink(consumer)));
        if simulation == Simulation::Full {
            self.begin_burst();
        }
    }

    pub fn close_stream(&mut self) {
        self.end_burst();
        self.stream.sink = None;
    }

    pub fn begin_burst(&mut self) {
        if !self.stream.is_simulating {
            self.stream.flush();
            self.stream.fs_base = kernel::fs();
            self.set_simulating(true);
            self.stream.sink.iter_mut().for_each(|sink| sink.0.begin_burst());
        }
    }

    pub fn end_burst(&mut self) {
        if self.stream.is_simulating {
            self.stream.flush();
            self.set_simulating(false);
            self.stream.sink.iter_mut().for_each(|sink| sink.0.end_burst());
        }
    }

    fn set_simulating(&mut self, on: bool) {
        let shift = |plain: Table| (plain.simulating(on).0 - plain.0) as usize * TABLE_ENTRIES;
        self.stream.table_shifts =
            [Table::jumps(Mode::Program), Table::returns(Mode::Program)].map(shift);
        self.stream.is_simulating = on;
        // Any system call may be the thread's last, so the buffer is drained before each.
        self.filter = if on { [true; _] } else { syscalls::FILTER };
    }

    /// Hands the buffer to the consumer, which may end the burst.
    pub fn drain(&mut self) {
        self.stream.repetitions = 0;
        if self.stream.cursor == 0 {
            return;
        }
        self.stream.flush();
        let stream = &mut self.stream;
        if stream.is_simulating && !stream.sink.as_mut().is_some_and(|sink| sink.0.goes_on()) {
            self.end_burst();
        }
    }
}

/// The block that starts at `thread.next` has found the buffer full.
pub fn on_full(thread: &mut Thread) -> Next {
    thread.drain();
    if !thread.stream.is_simulating
        && let Some(Location::Within(_, point)) = points::locate(thread.next, PointKind::is_clean)
    {
        return engine::lock().go_to(thread, point.place(), Arrival::Direct);
    }
    Next::At(thread.next)
}

/// In the sampler's handler, which has interrupted plain code at `pc`: if a burst is due, leads
/// the branches that the thread is likely to take next to the translator. If it takes none of
/// them, or the lock is held, the next sample tries again.
pub fn on_sample(stream: &mut Stream, pc: usize, point: Point, stack: usize) {
    stream.has_samples = true;
    if point.place().mode() != Mode::Program || !stream.wants_simulating() {
        return;
    }
    let Some(mut engine) = engine::try_lock() else { return };
    engine.cache.divert(point.place().address, pc);
    // A short function may return first. A word that only looks like its return address is harmless.
    for word in kernel::read_words::<32>(stack).into_iter().flatten() {
        if let Some(entry) = engine.cache.entry(Table::returns(Mode::Program), word) {
            engine.cache.divert(word, entry);
        }
    }
}

/// Says that the calling thread is sampled. It can then follow others into a burst before its own
/// first sample, which comes late if it mostly waits for them.
pub fn expect_samples() {
    if let Some(thread) = crate::threads::current() {
        // SAFETY: the state is this thread's, and its handler only ever stores the same.
        unsafe { (*thread).stream.has_samples = true };
    }
}

/// In the sampler's handler, for a thread within a call of the host's: if a burst is due, the
/// thread joins it soon after the return. Else a rank that waits for a simulating one never would.
pub fn join_burst_at(return_address: usize) {
    let Some(thread) = crate::threads::current() else { return };
    // SAFETY: the state is this thread's, and only the translator, which signals never interrupt,
    // changes this part of it.
    let stream = unsafe { &(*thread).stream };
    if !stream.is_simulating
        && stream.wants_simulating()
        && let Some(mut engine) = engine::try_lock()
        && let Some(entry) = engine.cache.entry(Table::returns(Mode::Program), return_address)
    {
        engine.cache.divert(return_address, entry);
    }
}
