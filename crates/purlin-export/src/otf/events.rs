//! One thread's events file.

use super::definitions::{Tokens, UNKNOWN_FILE, function};
use super::lines::{Key, Lines};
use super::locations::Locations;
use super::one_sided::Transfers;
use crate::remarks;
use crate::user_messages::Pairs;
use purlin_analysis::regions::{Region, Regions};
use purlin_analysis::text;
use purlin_analysis::timeline::{Ending, Span, Step, Steps};
use purlin_format::annotations::{MarkerKind, Value, ValueKind};
use purlin_format::event::{Access, Cancel, Collective, Complete, Event, Message};
use purlin_format::io::{FileOperation, Operation};
use purlin_format::read::Process;
use purlin_format::records::{CommKind, Flow, Paradigm};
use purlin_format::user::UserMessage;
use std::collections::BTreeMap;
use std::io;

const READ: u32 = 2;
const WRITE: u32 = 3;
const FAILED: u32 = 32;
const ASYNCHRONOUS: u32 = 64;

/// What the threads of a process share.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub number: usize,
    pub process: &'a Process,
    pub regions: &'a Regions,
    pub locations: &'a Locations,
    pub tokens: &'a Tokens,
    pub pairs: &'a Pairs,
}

/// An operation whose end is a record of its own.
enum Begun {
    Collective { id: u64 },
    File { id: u64, file: u32, handle: u64, operation: u32, bytes: u64 },
}

pub struct Stream<'a> {
    context: Context<'a>,
    thread: usize,
    out: &'a mut Lines,
    open: Vec<Span>,
    /// Those that end with the span at this depth.
    blocking: Vec<(usize, Begun)>,
    by_request: BTreeMap<u64, Begun>,
    transfers: Transfers,
    operations: u64,
    user_messages: u64,
    has_markers: bool,
}

impl<'a> Stream<'a> {
    /// Writes the steps, and tells whether some of them belong in other files.
    pub fn write(
        context: Context<'a>,
        thread: usize,
        steps: Steps,
        out: &'a mut Lines,
    ) -> io::Result<bool> {
        let mut stream = Self {
            context,
            thread,
            out,
            open: Vec::new(),
            blocking: Vec::new(),
            by_request: BTreeMap::new(),
            transfers: Transfers::default(),
            operations: 0,
            user_messages: 0,
            has_markers: false,
        };
        let mut last = 0;
        for (time, step) in steps {
            last = time;
            match step {
                Step::Enter(span) => stream.enter(time, span)?,
                Step::Leave(span, ending) => stream.leave(time, span, ending)?,
                Step::Event(event) => stream.event(time, event)?,
            }
        }
        while let Some((_, begun)) = stream.by_request.pop_first() {
            stream.out.at(last).attach(Key::Unfinished, 1);
            stream.end(last, begun)?;
        }
        stream.transfers.abandon(last, stream.out)?;
        Ok(stream.has_markers)
    }

    /// The region of the innermost span.
    fn call(&self) -> Option<&'a Region> {
        Some(&self.context.regions[self.open.last()?.region as usize])
    }

    /// The call site of the innermost span, or 0.
    fn site(&self) -> u32 {
        let site = self.open.last().and_then(|span| self.context.tokens.sites.get(&span.node));
        site.copied().unwrap_or(0)
    }

    fn rank(&self, rank: Option<u32>) -> Option<u32> {
        self.context.locations.rank(self.context.process.job, rank)
    }

    fn comment(&mut self, time: u64, text: &str) -> io::Result<()> {
        self.out.at(time).text("#", text).end()
    }

    fn enter(&mut self, time: u64, span: Span) -> io::Result<()> {
        self.open.push(span);
        let site = self.site();
        self.out.at(time);
        if span.calls != 1 {
            self.out.attach(Key::Calls, span.calls);
        }
        self.out.number("E", function(span.region as usize)).optional("X", site).end()
    }

    fn leave(&mut self, time: u64, span: Span, ending: Ending) -> io::Result<()> {
        let depth = self.open.len();
        while let Some((_, begun)) = self.blocking.pop_if(|(own, _)| *own >= depth) {
            self.end(time, begun)?;
        }
        self.open.pop();
        let region = span.region as usize;
        self.transfers.leave(time, &self.context.regions[region].name, self.out)?;
        match ending {
            Ending::Returned => self.out.at(time),
            Ending::Suspended => self.out.at(time).attach(Key::Suspended, 1),
            Ending::Unfinished => self.out.at(time).attach(Key::Unfinished, 1),
        };
        self.out.number("L", function(region)).end()
    }

    fn event(&mut self, time: u64, event: Event) -> io::Result<()> {
        match event {
            Event::Send(send) => self.mpi_message(time, "S", send.message),
            Event::Receive(receive) => self.mpi_message(time, "R", receive.message),
            Event::UserMessage(message) => self.user_message(time, message),
            Event::Collective(collective) => self.collective(time, collective),
            Event::Access(access) => self.access(time, access),
            Event::Complete(Complete { request }) | Event::Cancel(Cancel { request }) => {
                self.transfers.complete(time, request, self.out)?;
                self.by_request.remove(&request).map_or(Ok(()), |begun| self.end(time, begun))
            }
            Event::FileOperation(operation) => self.file_operation(time, operation),
            Event::Value(value) => self.value(time, value),
            Event::Marker(marker) if marker.kind == MarkerKind::Comment => {
                self.comment(time, &text::from_bytes(&marker.text))
            }
            Event::Marker(_) => {
                self.has_markers = true;
                Ok(())
            }
            Event::Gap(gap) => self.comment(time, remarks::on_gap(gap.reason)),
            _ => Ok(()),
        }
    }

    fn message(&mut self, time: u64, side: &str, fields: [u32; 3], bytes: u64) -> io::Result<()> {
        let ([peer, group, tag], site) = (fields, self.site());
        self.out.at(time);
        let length = u32::try_from(bytes).unwrap_or_else(|_| {
            self.out.attach(Key::Bytes, bytes);
            u32::MAX
        });
        self.out.number(side, peer).number("L", length).number("T", tag).number("C", group);
        self.out.optional("X", site).end()
    }

    fn mpi_message(&mut self, time: u64, side: &str, message: Message) -> io::Result<()> {
        let Message { comm, peer, tag, bytes, .. } = message;
        let group = self.context.tokens.comms.get(&comm).copied().unwrap_or(0);
        match self.rank(peer) {
            Some(peer) => self.message(time, side, [peer, group, tag], bytes),
            None => self.comment(time, &format!("{bytes} bytes, tag {tag}: peer in another job")),
        }
    }

    fn user_message(&mut self, time: u64, message: UserMessage) -> io::Result<()> {
        let UserMessage { comm, tag, bytes, received } = message;
        let Context { number, tokens, locations, pairs, .. } = self.context;
        let partner = pairs.partner(number, self.thread, self.user_messages)?;
        self.user_messages += 1;
        let (side, word) = if received { ("R", "receive") } else { ("S", "send") };
        match partner.zip(tokens.user_comms.get(&comm)) {
            Some((partner, &group)) => {
                let peer = locations.threads(partner.process)[partner.thread];
                self.message(time, side, [peer, group, tag], bytes.into())
            }
            None => self.comment(time, &format!("unpaired {word} of {bytes} bytes, tag {tag}")),
        }
    }

    fn collective(&mut self, time: u64, collective: Collective) -> io::Result<()> {
        let Context { number, process, regions, tokens, .. } = self.context;
        let region = regions.index_of(number, collective.operation);
        let Some((region, &group)) = region.zip(tokens.comms.get(&collective.comm)) else {
            return Ok(());
        };
        if process.communicators[&collective.comm].kind == CommKind::Window {
            self.transfers.synchronise(&regions[region].name, group, None);
        }
        if !regions[region].role.is_collective() {
            return Ok(());
        }
        self.operations += 1;
        let (id, root, site) = (self.operations, self.rank(collective.root), self.site());
        self.out.at(time).number("COPB", function(region)).number("H", id).number("C", group);
        self.out.number("RT", root.unwrap_or(0)).number("S", collective.sent);
        self.out.number("R", collective.received).optional("X", site).end()?;
        self.await_end(time, collective.request, Begun::Collective { id })
    }

    fn access(&mut self, time: u64, access: Access) -> io::Result<()> {
        let Some(&token) = self.context.tokens.comms.get(&access.comm) else { return Ok(()) };
        let (target, site) = (self.rank(access.target), self.site());
        let operation = match (access.flow, target) {
            (Flow::Read, _) => READ,
            (Flow::Written, _) => WRITE,
            (Flow::Put | Flow::Fetched, Some(target)) => {
                return self.transfers.begin(time, access, [token, target, site], self.out);
            }
            _ => {
                let name = self.call().map_or("", |call| &call.name);
                self.transfers.synchronise(name, token, target);
                return Ok(());
            }
        };
        let id = self.begin_file_operation(time)?;
        let operation = operation | if access.request > 0 { ASYNCHRONOUS } else { 0 };
        let (file, handle, bytes) = (token, access.comm.0.into(), access.bytes);
        self.await_end(time, access.request, Begun::File { id, file, handle, operation, bytes })
    }

    fn begin_file_operation(&mut self, time: u64) -> io::Result<u64> {
        self.operations += 1;
        let site = self.site();
        self.out.at(time).number("FA", self.operations).optional("X", site).end()?;
        Ok(self.operations)
    }

    fn file_operation(&mut self, time: u64, done: FileOperation) -> io::Result<()> {
        // It began with its call, which most often is the last record.
        let is_in_call = self.call().is_some_and(|call| call.paradigm == Paradigm::Io);
        let start = self.out.time().filter(|_| is_in_call).unwrap_or(time);
        let id = self.begin_file_operation(start)?;
        let operation = match done.operation {
            Operation::Open => 0,
            Operation::Close => 1,
            Operation::Read => READ,
            Operation::Write => WRITE,
            Operation::Seek => 4,
            Operation::Duplicate => 7,
            Operation::Flush | Operation::Sync => 8,
            Operation::Other => 31,
        };
        let operation = operation | if done.failed { FAILED } else { 0 };
        let file = self.context.tokens.files.get(&done.file).copied().unwrap_or(UNKNOWN_FILE);
        self.end(time, Begun::File { id, file, handle: done.handle, operation, bytes: done.bytes })
    }

    fn await_end(&mut self, time: u64, request: u64, begun: Begun) -> io::Result<()> {
        let over = if request > 0 {
            self.by_request.insert(request, begun)
        } else if self.call().is_some_and(|call| call.paradigm == Paradigm::Mpi) {
            self.blocking.push((self.open.len(), begun));
            None
        } else {
            Some(begun)
        };
        over.map_or(Ok(()), |begun| self.end(time, begun))
    }

    fn end(&mut self, time: u64, begun: Begun) -> io::Result<()> {
        match begun {
            Begun::Collective { id } => self.out.at(time).number("COPE", id).end(),
            Begun::File { id, file, handle, operation, bytes } => {
                self.out.at(time).number("FF", file).number("MI", id).number("H", handle);
                self.out.number("OP", operation).number("B", bytes).end()
            }
        }
    }

    fn value(&mut self, time: u64, Value { counter, bits }: Value) -> io::Result<()> {
        let Some(&token) = self.context.tokens.counters.get(&counter) else { return Ok(()) };
        let bits = match self.context.process.counters[&counter].kind {
            ValueKind::Float => (f64::from_bits(bits) as f32).to_bits().into(),
            _ => bits,
        };
        self.out.at(time).number("CNT", token).number("V", bits).end()
    }
}
