//! One intercepted C call: reading its arguments, making it, and recording it.

use super::abi::{Handle, Status};
use super::entry::Slot;
use super::library::Library;
use super::table::{Function, Positions};
use super::{PerThread, requests};
use crate::arch::{CallFrame, Position};
use crate::recorder::{Moved, Process, Recorder, Site};
use crate::thread::{self, Guard, State};
use alloc::vec::Vec;
use purlin_format::event::Payload;
use purlin_format::records::{RegionId, Role};
use purlin_format::write::Waiting;

/// A call's arguments. Those behind pointers are read only where MPI says that they are valid:
/// inputs that the library is about to read, and outputs of a call that succeeded.
#[derive(Clone, Copy)]
pub struct Arguments {
    frame: CallFrame,
    pub function: &'static Function,
    pub at: &'static Positions,
    pub library: &'static Library,
}

/// Reads an element of one of the program's arrays; zero if the pointer is null.
#[inline(always)]
pub fn element<T: Copy + Default>(array: usize, index: usize) -> T {
    if array == 0 {
        return T::default();
    }
    // SAFETY: see `Arguments`.
    unsafe { (array as *const T).add(index).read_unaligned() }
}

impl Arguments {
    #[inline(always)]
    pub fn word(&self, position: Position) -> usize {
        self.frame.get(position)
    }

    #[inline(always)]
    pub fn int(&self, position: Position) -> i32 {
        self.word(position) as i32
    }

    #[inline(always)]
    pub fn handle(&self, position: Position) -> Handle {
        let word = self.word(position);
        if self.library.abi.narrow_handles { word as u32 as usize } else { word }
    }

    #[inline(always)]
    pub fn count(&self, position: Position) -> u64 {
        let count = if self.function.large {
            self.word(position) as i64
        } else {
            self.int(position).into()
        };
        count.max(0) as u64
    }

    #[inline(always)]
    pub fn int_at(&self, position: Position, index: usize) -> i32 {
        element(self.word(position), index)
    }

    #[inline(always)]
    pub fn handle_at(&self, position: Position, index: usize) -> Handle {
        let array = self.word(position);
        if self.library.abi.narrow_handles {
            element::<u32>(array, index) as usize
        } else {
            element(array, index)
        }
    }

    pub fn count_at(&self, position: Position, index: usize) -> u64 {
        let count = if self.function.large {
            element(self.word(position), index)
        } else {
            self.int_at(position, index).into()
        };
        i64::max(count, 0) as u64
    }

    /// The number of `requests`.
    #[inline(always)]
    pub fn request_count(&self) -> usize {
        match self.word(self.at.requests) {
            0 => 0,
            _ if self.at.count.exists() => self.int(self.at.count).max(0) as usize,
            _ => 1,
        }
    }

    /// The bytes of `scount` elements of `stype`.
    #[inline(always)]
    pub fn send_bytes(&self) -> u64 {
        let count = if self.at.scount.exists() { self.count(self.at.scount) } else { 1 };
        self.library.bytes(count, self.handle(self.at.stype))
    }

    /// Has the call fill in `count` statuses even if the program ignores them, and says where.
    #[inline(always)]
    pub fn keep_statuses(
        &self,
        position: Position,
        count: usize,
        spare: &mut Vec<Status>,
    ) -> usize {
        if self.word(position) == self.library.abi.status_ignore {
            if spare.len() <= count {
                spare.resize(count + 1, Status::default());
            }
            self.frame.set(position, spare.as_mut_ptr() as usize);
        }
        self.word(position)
    }
}

/// A call that is being recorded.
pub struct Call<'a> {
    pub arguments: Arguments,
    pub recorder: &'a mut Recorder,
    slot: &'a Slot,
    site: Site,
    pub start: u64,
    pub end: u64,
    result: usize,
    /// Whether messages are being numbered. That goes on during a pause.
    traced: bool,
    /// False for a poll that has found nothing.
    entered: bool,
}

impl Call<'_> {
    /// Whether messages are being numbered. That goes on during a pause.
    #[inline(always)]
    pub fn keeps_books(&self) -> bool {
        self.traced
    }

    /// Makes the call, and says whether it succeeded.
    #[inline(always)]
    pub fn run(&mut self, waiting: Waiting) -> bool {
        self.start = self.recorder.now();
        self.recorder.begin(self.site, self.start, waiting);
        self.enter();
        self.forward()
    }

    /// Makes a call that stays out of the trace, but for its count, unless [`Self::enter`] follows.
    #[inline(always)]
    pub fn run_poll(&mut self) -> bool {
        self.start = self.recorder.now();
        self.recorder.begin(self.site, self.start, Waiting::Unknown);
        self.forward()
    }

    #[inline(always)]
    pub fn enter(&mut self) {
        if self.traced && !self.entered {
            self.entered = true;
            self.recorder.trace_enter(self.site, self.start);
        }
    }

    #[inline(always)]
    fn forward(&mut self) -> bool {
        self.result = self.slot.forward(self.arguments.frame, self.arguments.function.arity);
        self.end = self.recorder.now();
        self.result as i32 == 0
    }

    /// Whether the call, which has failed, may still have received messages.
    #[inline(always)]
    pub fn failed_after_matching(&self) -> bool {
        self.arguments.library.failed_after_matching(self.result as i32)
    }

    #[inline(always)]
    pub fn event_at_start(&mut self, event: &impl Payload) {
        self.recorder.event(self.start, event);
    }

    #[inline(always)]
    pub fn event_at_end(&mut self, event: &impl Payload) {
        self.recorder.event(self.end, event);
    }

    #[inline(always)]
    pub fn region(&self) -> RegionId {
        self.recorder.region(self.site)
    }

    /// The request that the call has made.
    #[inline(always)]
    pub fn new_request(&self) -> Handle {
        self.arguments.handle_at(self.arguments.at.request, 0)
    }
}

/// Records a call through `handler`, which must run it once. Where `function` and `traced` are
/// constants, the compiler keeps only the code that they need.
#[inline(always)]
pub fn record(
    frame: CallFrame,
    slot: &Slot,
    function: &'static Function,
    traced: bool,
    handler: impl FnOnce(&mut Call, &mut PerThread) -> Moved,
) -> usize {
    let Some(mut guard) = Guard::take(frame, Some(function.plain_form)) else {
        return unrecorded(frame, slot);
    };
    let caller = guard.frame;
    let State { recorder, mpi, .. } = guard.state();
    let (Some(site), Some(library)) = (recorder.site(&function.region, caller), Library::get())
    else {
        return unrecorded(frame, slot);
    };
    if traced {
        recorder.make_room();
    }
    // While the library opens a file, it writes to files of its own.
    let is_io = function.region.role == Role::File && function.region.name != "MPI_File_open";
    if is_io {
        thread::set_in_mpi_io(recorder.is_counting());
    }
    let arguments = Arguments { frame, function, at: &function.at, library };
    let mut call = Call {
        arguments,
        recorder,
        slot,
        site,
        start: 0,
        end: 0,
        result: 0,
        traced,
        entered: false,
    };
    let moved = handler(&mut call, mpi);
    if is_io {
        thread::set_in_mpi_io(false);
    }
    match (traced, call.entered) {
        (true, true) => call.recorder.trace_leave(call.end),
        (true, false) => call.recorder.trace_poll(site, call.start..call.end),
        (false, _) => {}
    }
    call.recorder.end(site, call.start..call.end, moved);
    call.result
}

/// Whether this process keeps a trace.
pub fn is_traced() -> bool {
    Process::start().is_some_and(|process| process.options.trace)
}

#[cold]
fn unrecorded(frame: CallFrame, slot: &Slot) -> usize {
    slot.forward(frame, slot.function().arity)
}

/// A call of which only the time is kept.
pub fn plain(call: &mut Call, _: &mut PerThread) -> Moved {
    if call.run(Waiting::Unknown) && call.arguments.at.request.exists() {
        requests::set_hint(call.new_request(), Default::default());
    }
    Moved::default()
}
