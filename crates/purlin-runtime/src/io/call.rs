//! One intercepted call: finding its file, making it, and recording it.

use super::amount::{Amount, Moved, argument};
use super::descriptors::{Descriptor, Handle, Interest};
use super::entry::Slot;
use super::files::Files;
use super::names;
use super::stream::{self, Stream};
use super::table::{Effect, Subject};
use crate::arch::CallFrame;
use crate::guest::KeepErrno;
use crate::recorder::Recorder;
use crate::thread;
use purlin_format::io::{FileId, FileOperation, FileTotals, Operation};

/// `aio_lio_opcode` has this bit too after a 64-bit function.
const LARGE_FILE: i32 = 128;

/// What a call did to one file.
#[derive(Clone, Copy)]
struct Step {
    operation: Operation,
    handle: Option<Handle>,
    failed: bool,
    bytes: u64,
    detail: u64,
}

impl Step {
    #[inline(always)]
    fn new(operation: Operation, handle: Option<Handle>, failed: bool) -> Self {
        Self { operation, handle, failed, bytes: 0, detail: 0 }
    }

    #[inline(always)]
    fn transfer(operation: Operation, handle: Option<Handle>, moved: Moved) -> Self {
        Self {
            operation,
            handle,
            failed: moved.stopped,
            bytes: moved.bytes,
            detail: moved.requested,
        }
    }

    /// `calls` is 0 for bytes that were moved without a call.
    #[inline(always)]
    fn count(&self, calls: u64, ticks: u64) {
        let Some(handle) = self.handle else { return };
        let totals = FileTotals { failures: self.failed.into(), ticks, ..Default::default() };
        handle.file.add(match self.operation {
            Operation::Open => FileTotals { opens: calls, ..totals },
            Operation::Read => FileTotals { reads: calls, bytes_read: self.bytes, ..totals },
            Operation::Write => FileTotals { writes: calls, bytes_written: self.bytes, ..totals },
            _ => totals,
        });
    }

    #[inline(always)]
    fn trace(&self, recorder: &mut Recorder, time: u64) {
        let Self { operation, failed, bytes, detail, .. } = *self;
        let (file, handle) =
            self.handle.map_or((FileId::NONE, 0), |handle| (handle.file.id, handle.number));
        recorder.event(time, &FileOperation { operation, file, handle, failed, bytes, detail });
    }
}

struct Call<'a> {
    files: &'static Files,
    frame: CallFrame,
    interest: Interest,
    stream: Option<&'a Stream>,
    handle: Option<Handle>,
}

/// Within MPI, only the program's own descriptors count, and the files that MPI-IO moves data to.
#[inline(always)]
fn interest(effect: Effect) -> Interest {
    match effect {
        _ if !thread::is_in_mpi() => Interest::All,
        Effect::Read(_) | Effect::Write(_) if thread::is_in_mpi_io() => Interest::Data,
        Effect::Finish => Interest::Data,
        _ => Interest::None,
    }
}

#[inline(always)]
pub fn record(frame: CallFrame, slot: &Slot) -> usize {
    let (effect, at) = (slot.function.effect, frame.caller());
    let Some(mut call) = Call::new(frame, slot) else { return slot.forward(frame) };
    let clock = call.files.process.clock;
    let inlined = call.begin();

    let errno = KeepErrno::new();
    let entered = thread::with(|state| {
        let start = state.recorder.enter(slot.region(), at);
        let is_traced = state.recorder.is_tracing() && state.recorder.is_recording();
        if is_traced {
            inlined.iter().for_each(|step| step.trace(&mut state.recorder, start));
        }
        (start, is_traced, !state.recorder.is_counting())
    });
    let (start, is_traced, is_off) = entered.unwrap_or_else(|| {
        thread::count_if_interrupting(slot.region());
        (clock.now(), false, false)
    });
    if !is_off {
        inlined.iter().for_each(|step| step.count(0, 0));
    }
    if matches!(effect, Effect::Close | Effect::OpenStream) {
        // Afterwards the number may be another thread's.
        call.handle.inspect(|handle| handle.descriptor.forget());
        call.stream = None;
    }
    drop(errno);
    let (result, scanned) = match (effect, call.stream) {
        (Effect::Read(Amount::Scanned), Some(stream)) => stream.consumed_by(|| slot.forward(frame)),
        _ => (slot.forward(frame), 0),
    };
    let (end, _errno) = (clock.now(), KeepErrno::new());

    let (first, step) = call.finish(effect, result, scanned, is_traced);
    if !is_off {
        let ticks = end.saturating_sub(start);
        let share = first.filter(|first| first.handle.is_some()).map_or(0, |_| ticks / 2);
        first.inspect(|first| first.count(1, share));
        step.count(1, ticks - share);
    }
    if entered.is_some() {
        thread::with(|state| {
            if is_traced {
                first.iter().chain([&step]).for_each(|step| step.trace(&mut state.recorder, end));
            }
            state.recorder.leave(slot.region(), at)
        });
    }
    result
}

impl Call<'_> {
    /// `None` if the call is not to be recorded.
    #[inline(always)]
    fn new(frame: CallFrame, slot: &Slot) -> Option<Self> {
        (!thread::is_refused()).then_some(())?;
        let (files, effect) = (Files::current()?, slot.function.effect);
        let interest = interest(effect);
        let (stream, number) = match slot.function.subject {
            Subject::Nothing => (0, None),
            Subject::Descriptor(place) => (0, Some(argument(frame, place) as i32)),
            Subject::Stream(place) => (argument(frame, place), None),
            Subject::Stdin => (stream::standard_input(), None),
            Subject::Stdout => (stream::standard_output(), None),
            Subject::Request(place) => (0, Some(request(frame, place)?.aio_fildes)),
        };
        // SAFETY: the program vouches for its stream, which `record` drops before it is closed.
        let stream = unsafe { Stream::at(stream) };
        // Closing what was never used is not worth a row.
        let closes = matches!(effect, Effect::Close | Effect::OpenStream);
        let wanted = if closes { Interest::None } else { interest };
        let handle = match (stream, number) {
            (Some(stream), _) => files.stream_handle(stream, stream.descriptor()?, wanted),
            (_, Some(number)) => files.handle(number, wanted),
            _ if matches!(effect, Effect::Flush) && interest == Interest::All => {
                count_buffered_bytes();
                None
            }
            _ => None,
        };
        (handle.is_some() || interest == Interest::All).then_some(())?;
        Some(Self { files, frame, interest, stream, handle })
    }

    /// Gives what inlined code has done to the stream since the last call.
    #[inline(always)]
    fn begin(&self) -> Option<Step> {
        inlined_step(self.handle?, self.stream?)
    }

    /// What the call has done: to a first file if there are two, and to the last.
    #[inline(always)]
    fn finish(
        &self,
        effect: Effect,
        result: usize,
        scanned: u64,
        is_traced: bool,
    ) -> (Option<Step>, Step) {
        let (files, frame, handle) = (self.files, self.frame, self.handle);
        let plain = |operation| Step::new(operation, handle, (result as i32) < 0);
        let on_stream = self.stream.zip(handle.map(|handle| handle.descriptor));
        let mut first = None;
        let step = match effect {
            Effect::Open => self.opened(Some(result as i32), is_traced),
            Effect::OpenStream => {
                first = handle.map(|_| Step::new(Operation::Close, handle, false));
                // SAFETY: the call has just returned it.
                self.opened(unsafe { Stream::at(result) }.and_then(Stream::descriptor), is_traced)
            }
            Effect::Wrap => {
                handle.inspect(|handle| handle.descriptor.forget_stream());
                Step::new(Operation::Other, handle, result == 0)
            }
            Effect::Duplicate => self.duplicated(result as i32),
            Effect::Close => plain(Operation::Close),
            Effect::Read(amount) => {
                let mut moved = amount.moved(frame, result);
                moved.bytes += scanned;
                moved.requested += scanned;
                if let Some((stream, descriptor)) = on_stream {
                    moved.stopped &= stream.has_failed();
                    moved.bytes = descriptor.fresh(moved.bytes);
                }
                Step::transfer(Operation::Read, handle, moved)
            }
            Effect::Write(amount) => {
                Step::transfer(Operation::Write, handle, amount.moved(frame, result))
            }
            Effect::Copy { to, count } => {
                let moved = Amount::Counted(count).moved(frame, result);
                let target = files.handle(argument(frame, to) as i32, self.interest);
                first = Some(Step::transfer(Operation::Read, handle, moved));
                Step::transfer(Operation::Write, target, moved)
            }
            Effect::Finish => self.finished(result as isize),
            Effect::Unread => {
                on_stream.filter(|_| result as i32 != libc::EOF).inspect(|(_, it)| it.push_back());
                Step::new(Operation::Other, handle, false)
            }
            Effect::Seek | Effect::Rewind => self.sought(effect, result, is_traced),
            Effect::Flush => {
                if self.stream.is_none() {
                    count_buffered_bytes();
                }
                plain(Operation::Flush)
            }
            Effect::Sync => plain(Operation::Sync),
            Effect::Truncate => plain(Operation::Other),
        };
        if let Some((stream, descriptor)) = on_stream {
            descriptor.end(stream);
            let is_inlined = matches!(effect, Effect::Write(Amount::Overflowing));
            if is_inlined && !descriptor.is_used_here(stream) {
                files.doubt(SHARED_STREAM);
            }
        }
        (first, step)
    }

    fn opened(&self, number: Option<i32>, is_traced: bool) -> Step {
        let number = number.filter(|&number| number >= 0);
        let handle = number.and_then(|number| self.files.opened(number));
        let flags = number.filter(|_| is_traced).and_then(names::flags).unwrap_or(0);
        Step { detail: flags.into(), ..Step::new(Operation::Open, handle, number.is_none()) }
    }

    fn duplicated(&self, number: i32) -> Step {
        let is_copy = number >= 0 && number != argument(self.frame, 0) as i32;
        match self.handle.filter(|_| is_copy) {
            Some(original) => {
                let copy = self.files.duplicated(number, original);
                Step { detail: original.number, ..Step::new(Operation::Duplicate, copy, false) }
            }
            None if number >= 0 => Step::new(Operation::Other, self.handle, false),
            None => Step::new(Operation::Duplicate, self.handle, true),
        }
    }

    fn sought(&self, effect: Effect, result: usize, is_traced: bool) -> Step {
        let (failed, position) = match self.stream {
            None => (result as isize == -1, Some(result as u64)),
            Some(stream) => (
                matches!(effect, Effect::Seek) && (result as i32) < 0,
                is_traced.then(|| stream.position()).flatten(),
            ),
        };
        if !failed && self.stream.is_some() {
            self.handle.map(|handle| handle.descriptor).map(Descriptor::drop_pushed_back);
        }
        let detail = position.filter(|_| !failed).unwrap_or(0);
        Step { detail, ..Step::new(Operation::Seek, self.handle, failed) }
    }

    fn finished(&self, result: isize) -> Step {
        let request = request(self.frame, 0);
        let operation = match request.map(|request| request.aio_lio_opcode & !LARGE_FILE) {
            Some(libc::LIO_READ) => Operation::Read,
            Some(libc::LIO_WRITE) => Operation::Write,
            _ => return Step::new(Operation::Sync, self.handle, result < 0),
        };
        let requested = request.map_or(0, |request| request.aio_nbytes as u64);
        let moved = Moved { bytes: result.max(0) as u64, requested, stopped: result < 0 };
        Step::transfer(operation, self.handle, moved)
    }
}

const SHARED_STREAM: &str = "several threads used one stream, some with an inlined putc_unlocked: \
                             its bytes are too low";

fn request<'a>(frame: CallFrame, place: u8) -> Option<&'a libc::aiocb> {
    // SAFETY: the program passes a request that has ended, and keeps it during the call.
    unsafe { (argument(frame, place) as *const libc::aiocb).as_ref() }
}

#[inline(always)]
fn inlined_step(handle: Handle, stream: &Stream) -> Option<Step> {
    let inlined = handle.descriptor.begin(stream)?;
    let (operation, bytes) = match (inlined.unread as u64, inlined.unwritten as u64) {
        (0, 0) => return None,
        (read, 0) => (Operation::Read, handle.descriptor.fresh(read)),
        (_, written) => (Operation::Write, written),
    };
    Some(Step::transfer(operation, Some(handle), Moved { bytes, requested: bytes, stopped: false }))
}

/// Counts what inlined code has done to this thread's streams. For when all are flushed.
pub fn count_buffered_bytes() {
    let Some(files) = Files::existing() else { return };
    stream::each(|stream| {
        let descriptor = stream.descriptor().and_then(|number| files.descriptors.get(number));
        let descriptor = descriptor.filter(|descriptor| descriptor.is_used_here(stream));
        if let Some(handle) = descriptor.and_then(Descriptor::handle) {
            inlined_step(handle, stream).inspect(|step| step.count(0, 0));
            handle.descriptor.end(stream);
        }
    });
}
