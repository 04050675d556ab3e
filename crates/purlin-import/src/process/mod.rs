//! Replaying one process: its events go to the events file as they come, and their totals are
//! written when the last has been seen.

mod calls;
mod comms;
mod counters;
mod doubts;
mod files;
mod foresight;
mod life;
mod mpi;
mod output;
mod requests;
mod teams;
mod thread;
mod tree;

use crate::Trace;
use crate::layout::Writer;
use crate::otf2::{Attributes, Event, Merge};
use purlin_format::event::Payload;
use purlin_format::write::PastFiles;
use std::collections::HashMap;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use thread::Thread;

/// What the chunks in the making may take together.
const CHUNKS: usize = 16 << 20;

/// What outlasts a process.
#[derive(Default)]
pub struct Shared {
    frames: tree::FrameNumbers,
    /// The pid and start time that each process so far was given, and those of its parent.
    identities: HashMap<usize, [(u32, u64); 2]>,
    clocks: doubts::ClockCheck,
    has_collective_bytes: bool,
    /// Why the first location that ends early does so.
    pub first_damage: Option<String>,
}

struct Converter<'a> {
    trace: &'a Trace,
    number: usize,
    directory: &'a Path,
    shared: &'a mut Shared,
    out: PastFiles,
    /// The first failure to write.
    error: Option<io::Error>,
    chunk_bytes: usize,
    threads: Vec<Thread>,
    /// The thread, ticks and attributes of the event at hand.
    current: usize,
    now: u64,
    attributes: Attributes,
    tree: tree::Tree<'a>,
    life: life::Life,
    comms: comms::Comms<'a>,
    mpi: mpi::Traffic,
    files: files::Files<'a>,
    counters: counters::Counters<'a>,
    /// The parallel regions so far.
    teams: u64,
    doubts: doubts::Doubts,
}

/// Writes the files of the process with this number, and gives the number of its events.
pub fn convert(
    trace: &Trace,
    number: usize,
    directory: &Path,
    shared: &mut Shared,
) -> io::Result<u64> {
    let locations = &trace.layout.processes[number].locations;
    let mut converter = Converter {
        trace,
        number,
        directory,
        shared,
        out: PastFiles::new(directory.as_os_str().as_bytes(), number),
        error: None,
        chunk_bytes: (CHUNKS / locations.len()).clamp(1 << 10, 256 << 10),
        threads: locations.iter().map(|_| Thread::default()).collect(),
        current: 0,
        now: 0,
        attributes: Attributes::default(),
        tree: Default::default(),
        life: Default::default(),
        comms: Default::default(),
        mpi: Default::default(),
        files: Default::default(),
        counters: Default::default(),
        teams: 0,
        doubts: Default::default(),
    };
    let (mut events, mut count) = (converter.events(), 0);
    let mut markers = trace.markers.of(number).iter().peekable();
    loop {
        let next = events.next();
        let is_due = |time| next.as_ref().is_none_or(|(_, next)| time < next.time);
        while let Some(placed) = markers.next_if(|placed| is_due(placed.time)) {
            converter.move_to(placed.thread, placed.time);
            converter.emit(&placed.marker);
        }
        let Some((thread, next)) = next else { break };
        converter.move_to(thread, next.time);
        converter.attributes = next.attributes;
        converter.take(next.event);
        converter.error.take().map_or(Ok(()), Err)?;
        count += 1;
    }
    converter.finish(&events.damaged)?;
    Ok(count)
}

impl<'a> Converter<'a> {
    fn events(&self) -> Merge<'a> {
        let Trace { archive, definitions, layout, .. } = self.trace;
        Merge::new(archive, definitions, &layout.processes[self.number].locations, layout.has_local)
    }

    fn is_own_export(&self) -> bool {
        self.trace.layout.writer == Writer::Purlin
    }

    #[inline]
    fn move_to(&mut self, thread: usize, time: u64) {
        (self.current, self.now) = (thread, time);
        self.life.start.get_or_insert(time);
        self.threads[thread].last = time;
    }

    #[inline]
    fn take(&mut self, event: Event) {
        self.doubts.attributes += u64::from(self.attributes.unmodelled);
        match event {
            Event::Enter { region, context } => self.enter(region, context),
            Event::Leave { region } => self.leave(region),
            Event::Send(message, request) => self.send(message, request),
            Event::Receive(message, request) => self.receive(message, request),
            Event::Post(request) => self.post(request),
            Event::Complete(request) => self.complete(request),
            Event::Cancel(request) => self.cancel(request),
            Event::CollectiveBegin => self.thread().collective_since = Some(self.now),
            Event::CollectiveEnd(joint) => self.end_collective(joint, comms::On::Comm),
            Event::WindowCollectiveEnd(joint) => self.end_collective(joint, comms::On::Window),
            Event::CollectiveRequest(request) => self.start_collective(request),
            Event::CollectiveComplete(_, request) => self.complete(request),
            Event::Access { window, target, flow, bytes, id } => {
                self.access(window, target, flow, bytes, id)
            }
            Event::AccessComplete(id) => self.complete_access(id),
            Event::Thread(event) => self.thread_event(event),
            Event::File { handle, event } => self.file_event(handle, event),
            Event::Metric { class, values } => self.metric(class, &values),
            Event::Recording(is_on) => self.set_recording(is_on),
            Event::ProgramBegin(words) => self.begin_program(&words),
            Event::ProgramEnd { status } => self.life.status = status.try_into().ok(),
            Event::Implied => {}
            Event::Unmodelled(number) => self.doubts.leave_out(number),
        }
    }

    #[inline]
    fn thread(&mut self) -> &mut Thread {
        &mut self.threads[self.current]
    }

    /// Writes an event that opens and closes nothing.
    fn emit(&mut self, event: &impl Payload) {
        self.emit_at(self.now, event);
    }

    /// The same at an earlier time, unless the thread has had events since.
    fn emit_at(&mut self, time: u64, event: &impl Payload) {
        // A writer may end teams and threads after it has closed their unfinished calls.
        if self.threads[self.current].cut_at != Some(self.now) {
            self.prepare(time, true);
        }
        self.thread().events.push(time, event);
    }
}
