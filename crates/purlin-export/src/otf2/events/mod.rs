//! One location's events.

mod files;
mod messages;
mod threads;
mod windows;

use super::calls::Call;
use super::chunks::ChunkFile;
use super::definitions::{Attribute, put_attributes};
use super::encoding::{Encoder, event, has_length, measurement};
use super::markers::Markers;
use super::plan::{Plan, ProcessPlan};
use super::requests::{Request, Requests};
use super::survey::{NoteReader, Scratch};
use super::system::location_of;
use crate::user_messages::Pairs;
use purlin_analysis::timeline::{Ending, Span, Step, Steps};
use purlin_format::event::Event;
use purlin_format::live;
use purlin_format::read::Process;
use purlin_format::records::Paradigm;
use std::collections::BTreeMap;
use std::io;
use std::sync::{Mutex, PoisonError};

const UNFINISHED: &[(Attribute, u64)] = &[(Attribute::Unfinished, 1)];
const UNKNOWN_STATUS: i64 = i64::MIN;

/// What all locations' writers share.
pub struct Shared<'a> {
    pub plan: &'a Plan<'a>,
    pub scratch: &'a Scratch,
    pub pairs: &'a Pairs,
    pub markers: &'a Mutex<Markers>,
}

/// What a location came to.
#[derive(Default)]
pub struct Written {
    pub events: u64,
    /// The time of the last.
    pub end: u64,
    pub lost_chunks: u32,
    /// Sends and receives that are left out, because their other side has no location.
    pub peerless: u64,
    /// Whether recording was off for a while, or rewound.
    pub has_gap: bool,
}

/// What is due when a span ends, at the latest.
enum Due {
    Event(Vec<u8>),
    Attribute(Attribute, u64),
    SwitchOn,
    /// With its communicator.
    TeamEnd(u64, u32),
    Join(u64),
}

pub struct Writer<'a> {
    out: ChunkFile,
    /// Room to encode an event in.
    bytes: Vec<u8>,
    plan: &'a Plan<'a>,
    markers: &'a Mutex<Markers>,
    own: &'a ProcessPlan,
    process: &'a Process,
    number: usize,
    thread: usize,
    notes: NoteReader<'a>,
    /// The time of the step that is being written.
    now: u64,
    /// The regions of the open spans.
    open: Vec<u32>,
    /// Each with the number of spans that were open; that ascends.
    due: Vec<(usize, Due)>,
    is_off: bool,
    has_gap: bool,
    requests: Requests,
    /// By window and target, the id that its operations share until they are completed.
    epochs: BTreeMap<(u32, u32), u64>,
    /// Counts the ids that pair an operation's start and end, where no request does.
    last_match: u64,
    /// The OpenMP locks that it holds: address, then OTF2's number and turn.
    locks: Vec<(u64, [u64; 2])>,
    pairs: &'a Pairs,
    /// How many of the program's own messages it has met.
    user_messages: u64,
    peerless: u64,
}

impl<'a> Writer<'a> {
    pub fn new(shared: &Shared<'a>, number: usize, thread: usize, out: ChunkFile) -> Self {
        let (plan, own) = (shared.plan, &shared.plan.processes[number]);
        Self {
            out,
            bytes: Vec::new(),
            plan,
            markers: shared.markers,
            own,
            process: &plan.timeline.run.processes[number],
            number,
            thread,
            notes: NoteReader::new(shared.scratch, own.survey.notes.get(thread)),
            now: 0,
            open: Vec::new(),
            due: Vec::new(),
            is_off: false,
            has_gap: false,
            requests: Requests::default(),
            epochs: BTreeMap::new(),
            last_match: 0,
            locks: Vec::new(),
            pairs: shared.pairs,
            user_messages: 0,
            peerless: 0,
        }
    }

    pub fn write(mut self, steps: Option<Steps>) -> io::Result<Written> {
        if self.thread == 0 {
            self.begin_program();
        }
        let lost_chunks = steps.map_or(0, |steps| self.write_steps(steps));
        self.now = self.out.time();
        self.settle(Ending::Unfinished);
        if self.thread == 0 {
            self.end_program();
        }
        self.notes.outcome?;
        let (end, peerless) = (self.out.time(), self.peerless);
        Ok(Written {
            events: self.out.finish()?,
            end,
            lost_chunks,
            peerless,
            has_gap: self.has_gap,
        })
    }

    /// Gives the number of chunks that are lost.
    fn write_steps(&mut self, mut steps: Steps) -> u32 {
        let regions = self.plan.timeline.regions.list.as_slice();
        for (time, step) in steps.by_ref() {
            match step {
                Step::Enter(span) => {
                    self.open.push(span.region);
                    let paradigm = regions[span.region as usize].paradigm;
                    let is_special = matches!(paradigm, Paradigm::Mpi | Paradigm::Measurement);
                    match span.calls == 1 && !is_special && !self.is_off {
                        true => self.out.region_event(time, event::ENTER, span.region),
                        false => self.enter(time, span),
                    }
                }
                Step::Leave(span, ending) => {
                    let is_due = self.due.last().is_some_and(|due| due.0 >= self.open.len());
                    match ending == Ending::Returned && !is_due {
                        true => self.out.region_event(time, event::LEAVE, span.region),
                        false => self.leave(time, span, ending),
                    }
                    self.open.pop();
                }
                Step::Event(event) => self.other(time, &event),
            }
            if self.out.has_failed() {
                break;
            }
        }
        steps.lost_chunks()
    }

    /// Writes an event now.
    #[inline(always)]
    fn put(&mut self, number: u8, fields: impl FnOnce(&mut Encoder)) {
        self.put_with(&[], number, fields);
    }

    #[inline(always)]
    fn put_with(
        &mut self,
        with: &[(Attribute, u64)],
        number: u8,
        fields: impl FnOnce(&mut Encoder),
    ) {
        self.bytes.clear();
        let mut out = Encoder(&mut self.bytes);
        put_attributes(&mut out, with);
        if has_length(number) {
            out.record(number, fields)
        } else {
            fields(out.u8(number))
        }
        self.out.event(self.now, &self.bytes);
    }

    /// Writes an event with a length when the MPI call returns.
    fn put_on_return(&mut self, number: u8, fields: impl FnOnce(&mut Encoder)) {
        self.put_on_return_with(&[], number, fields);
    }

    fn put_on_return_with(
        &mut self,
        with: &[(Attribute, u64)],
        number: u8,
        fields: impl FnOnce(&mut Encoder),
    ) {
        if !self.is_in(Paradigm::Mpi) {
            return self.put_with(with, number, fields);
        }
        let mut bytes = Vec::with_capacity(64);
        put_attributes(&mut Encoder(&mut bytes), with);
        Encoder(&mut bytes).record(number, fields);
        self.defer(Due::Event(bytes));
    }

    fn defer(&mut self, due: Due) {
        self.due.push((self.open.len(), due));
    }

    /// Whether the innermost span is of this paradigm.
    fn is_in(&self, paradigm: Paradigm) -> bool {
        let regions = self.plan.timeline.regions;
        self.open.last().is_some_and(|&region| regions[region as usize].paradigm == paradigm)
    }

    /// What the innermost span is.
    fn call(&self) -> Call {
        self.open.last().map_or(Call::Other, |&region| self.plan.calls[region as usize])
    }

    /// An id for an operation on a window or a file. Those of requests are even.
    fn matching_id(&mut self, request: u64) -> u64 {
        self.last_match += u64::from(request == 0);
        if request == 0 { 2 * self.last_match - 1 } else { request.wrapping_mul(2) }
    }

    fn switch(&mut self, off: bool) {
        self.has_gap |= off;
        if std::mem::replace(&mut self.is_off, off) != off {
            let mode = if off { measurement::OFF } else { measurement::ON };
            self.put(event::MEASUREMENT_ON_OFF, |out| _ = out.u8(mode));
        }
    }

    fn begin_program(&mut self) {
        self.now = self.plan.timeline.lifetime(self.number).0;
        if let Some((&name, arguments)) = self.own.command.split_first() {
            self.put(event::PROGRAM_BEGIN, |out| {
                out.u32(name).u32(arguments.len() as u32);
                arguments.iter().for_each(|&argument| _ = out.u32(argument));
            });
        }
    }

    fn end_program(&mut self) {
        let id = self.process.threads.first().map(|thread| thread.record.id);
        if self.out.events() == 1 && self.process.nodes.values().any(|node| Some(node.thread) == id)
        {
            // It made calls and kept none, as outside `--ranks`.
            self.switch(true);
        }
        self.now = self.plan.timeline.lifetime(self.number).1;
        let (attributes, status) = match self.process.ending {
            live::Ending::Exit(status) => (&[][..], status.into()),
            live::Ending::Exec => (&[][..], UNKNOWN_STATUS),
            _ => (UNFINISHED, UNKNOWN_STATUS),
        };
        self.put_with(attributes, event::PROGRAM_END, |out| _ = out.i64(status));
    }

    #[inline(never)]
    fn enter(&mut self, time: u64, span: Span) {
        self.now = time;
        let is_gap = self.call() == Call::TracingOff;
        if !is_gap && span.calls > 0 {
            self.switch(false);
        }
        let plan = self.plan;
        let site = plan.sites.of(self.number, span.node);
        let site = site.map_or(&[][..], |site| &plan.site_attributes[site.number as usize]);
        let region = |out: &mut Encoder| _ = out.u32(span.region);
        match span.calls {
            1 => self.put_with(site, event::ENTER, region),
            calls => {
                self.put_with(&[site, &[(Attribute::Calls, calls)]].concat(), event::ENTER, region)
            }
        }
        if is_gap {
            self.switch(true);
            self.defer(Due::SwitchOn);
        }
    }

    #[inline(never)]
    fn leave(&mut self, time: u64, span: Span, ending: Ending) {
        self.now = time;
        let mut attributes = self.settle(ending);
        match ending {
            Ending::Returned => {}
            Ending::Suspended => attributes.push((Attribute::Suspended, 1)),
            Ending::Unfinished => attributes.extend(UNFINISHED),
        }
        self.put_with(&attributes, event::LEAVE, |out| _ = out.u32(span.region));
        if ending == Ending::Unfinished && self.open.len() == 1 {
            // A worker's team lies outside all spans, and its end is lost too.
            self.open.clear();
            self.settle(ending);
        }
    }

    /// Writes what is due in the innermost span, and gives the attributes of its end.
    fn settle(&mut self, ending: Ending) -> Vec<(Attribute, u64)> {
        let (depth, mut all) = (self.open.len(), std::mem::take(&mut self.due));
        let (mut attributes, mut teams) = (Vec::new(), Vec::new());
        for (_, due) in all.drain(all.partition_point(|due| due.0 < depth)..) {
            match due {
                Due::Event(bytes) => self.out.event(self.now, &bytes),
                Due::Attribute(attribute, value) => attributes.push((attribute, value)),
                Due::SwitchOn => self.switch(ending != Ending::Returned),
                Due::TeamEnd(..) | Due::Join(_) => teams.push(due),
            }
        }
        self.due = all;
        let marks = if ending == Ending::Unfinished { UNFINISHED } else { &[] };
        match ending {
            // A thread stays in its teams when it changes stacks.
            Ending::Suspended => self.due.extend(teams.into_iter().map(|due| (depth - 1, due))),
            _ => teams.iter().rev().for_each(|due| self.end_team(due, marks)),
        }
        attributes
    }

    #[inline(never)]
    fn other(&mut self, time: u64, event: &Event) {
        self.now = time;
        let ended = match self.own.survey.shares_requests {
            true => Requests::ended_by(event).and_then(|_| Request::read(&mut self.notes)),
            false => self.requests.follow(event),
        };
        let ended = ended.unwrap_or(Request::Unknown);
        // None: it is left out, since what it refers to is lost, or its start is.
        _ = match event {
            Event::Send(send) => self.send(&send.message),
            Event::Post(post) => self.post(post),
            Event::Receive(receive) => self.receive(&receive.message, ended),
            Event::Collective(part) => self.collective(part),
            Event::Complete(complete) => self.complete(complete.request, ended),
            Event::Cancel(cancel) => self.cancel(cancel.request, ended),
            Event::Access(access) => self.access(access),
            Event::UserMessage(message) => self.user_message(message),
            Event::FileOperation(operation) => self.file_operation(operation),
            Event::Value(value) => self.own.metrics.get(&value.counter).map(|&(metric, kind)| {
                self.put(event::METRIC, |out| _ = out.u32(metric).u8(1).u8(kind).u64(value.bits));
            }),
            Event::Marker(marker) => {
                let mut markers = self.markers.lock().unwrap_or_else(PoisonError::into_inner);
                return markers.add(location_of(self.number, self.thread), time, marker);
            }
            Event::Rewind(_) => {
                self.has_gap = true;
                return;
            }
            Event::Gap(_) => return self.switch(true),
            _ => self.thread_event(event),
        };
    }
}
