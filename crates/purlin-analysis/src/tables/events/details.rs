//! The columns of the events that neither enter nor leave a region.

use super::{At, Row};
use crate::regions::Regions;
use crate::samples::Samples;
use crate::table::Value;
use crate::tables::{counters, markers};
use crate::{Analysis, text};
use purlin_format::annotations::{CounterId, ValueKind};
use purlin_format::event::{Event, GapReason, Message};
use purlin_format::io::{FileId, Operation};
use purlin_format::read::Process;
use purlin_format::records::{CommId, Flow, Paradigm};
use purlin_format::user::UserCommId;
use std::collections::BTreeMap;

/// What a process's ids stand for.
pub struct Names<'a> {
    process: usize,
    regions: &'a Regions,
    samples: &'a Samples,
    /// Keys are text: a reader of JSON may keep only 53 bits of a number.
    communicators: BTreeMap<CommId, String>,
    user_comms: BTreeMap<UserCommId, String>,
    files: BTreeMap<FileId, String>,
    counters: BTreeMap<CounterId, (ValueKind, String, String)>,
}

impl<'a> Names<'a> {
    pub fn of(process: &Process, number: usize, analysis: &'a Analysis) -> Self {
        let communicators = process.communicators.values();
        let (user_comms, files) = (process.user_comms.values(), process.files.values());
        let counters = process.counters.values().map(|counter| {
            let (name, unit) = (text::from_bytes(&counter.name), text::from_bytes(&counter.unit));
            (counter.id, (counter.kind, name, unit))
        });
        Names {
            process: number,
            regions: analysis.regions(),
            samples: analysis.samples(),
            communicators: communicators.map(|it| (it.id, format!("{:#018x}", it.key))).collect(),
            user_comms: user_comms.map(|it| (it.id, text::from_bytes(&it.name))).collect(),
            files: files.map(|(it, _)| (it.id, text::from_bytes(&it.path))).collect(),
            counters: counters.collect(),
        }
    }

    /// Fills in the kind and the details. `owned` keeps texts for the row.
    pub fn describe<'r>(&'r self, event: &Event, owned: &'r mut [String; 2], row: &mut Row<'r>) {
        row.text(At::kind, kind_of(event));
        let comm = |id| self.communicators.get(id).map(String::as_str);
        match event {
            Event::Send(send) => self.message(&send.message, row),
            Event::Receive(it) => self.message(&it.message, row.serial(At::posted, it.order)),
            Event::Post(it) => {
                row.text(At::communicator, comm(&it.comm)).serial(At::posted, it.order);
                row.optional(At::peer, it.peer).optional(At::tag, it.tag);
                row.serial(At::request, it.request)
            }
            Event::Collective(it) => {
                let operation = self.regions.of(self.process, it.operation);
                row.text(At::operation, operation.map(|region| &*region.name));
                row.text(At::communicator, comm(&it.comm)).optional(At::peer, it.root);
                row.count(At::bytes, it.sent).count(At::bytes_received, it.received);
                row.serial(At::sequence, it.sequence).serial(At::repetition, it.repetition);
                row.serial(At::request, it.request)
            }
            Event::Complete(it) => row.serial(At::request, it.request),
            Event::Cancel(it) => row.serial(At::request, it.request),
            Event::Access(it) => {
                row.text(At::communicator, comm(&it.comm)).optional(At::peer, it.target);
                row.text(At::operation, access_word(it.flow)).count(At::bytes, it.bytes);
                row.serial(At::request, it.request)
            }
            Event::UserMessage(it) => {
                row.text(At::communicator, self.user_comms.get(&it.comm).map(String::as_str));
                row.count(At::tag, it.tag).count(At::bytes, it.bytes)
            }
            Event::FileOperation(it) => {
                row.text(At::operation, file_word(it.operation)).serial(At::object, it.handle);
                row.text(At::name, self.files.get(&it.file).map(String::as_str));
                row.set(At::failed, Value::Boolean(it.failed));
                match it.operation {
                    Operation::Read | Operation::Write => row.count(At::bytes, it.bytes),
                    Operation::Seek if !it.failed => row.count(At::value, it.detail),
                    _ => row,
                }
            }
            Event::Value(it) => {
                let Some((kind, name, unit)) = self.counters.get(&it.counter) else { return };
                row.text(At::name, &**name).text(At::unit, &**unit);
                row.set(At::value, counters::number_of(*kind, it.bits).into())
            }
            Event::Marker(it) => {
                *owned = [&it.name, &it.text].map(|bytes| text::from_bytes(bytes));
                let [name, text] = owned;
                row.text(At::name, Some(&**name).filter(|name| !name.is_empty()));
                row.text(At::operation, markers::kind_of(it)).text(At::text, &**text)
            }
            Event::Sample(it) => {
                row.seconds(At::value, it.cpu_ns).text(At::unit, "s");
                let Some(sampled) = self.samples.of_event(self.process, it) else { return };
                let (code, [stack, _]) = (&self.samples.code, owned);
                let line = code.innermost(sampled.stack);
                *stack = code.joined(sampled.stack);
                row.text(At::operation, sampled.activity.name()).text(At::text, &**stack);
                row.text(At::name, &*code.function(line).name).optional(At::line, code[line].line);
                row.text(At::file, code[line].file.as_deref())
            }
            Event::Gap(gap) => row.text(At::operation, gap_word(gap.reason)),
            _ => describe_threads(event, row),
        };
    }

    fn message<'r, 'b>(&'r self, message: &Message, row: &'b mut Row<'r>) -> &'b mut Row<'r> {
        row.text(At::communicator, self.communicators.get(&message.comm).map(String::as_str));
        row.optional(At::peer, message.peer).count(At::tag, message.tag);
        row.count(At::bytes, message.bytes).serial(At::sequence, message.sequence);
        row.serial(At::request, message.request).serial(At::object, message.lane.into())
    }
}

fn describe_threads<'r, 'b>(event: &Event, row: &'b mut Row<'r>) -> &'b mut Row<'r> {
    let library = |paradigm| if paradigm == Paradigm::OpenMp { "openmp" } else { "pthread" };
    // An address or a handle only names a thing, and may use all its bits.
    let name = u64::cast_signed;
    match event {
        Event::Spawn(it) => row.count(At::object, it.pid),
        Event::ThreadCreate(it) => row.serial(At::sequence, it.number),
        Event::ThreadBegin(it) => {
            row.serial(At::sequence, it.number).count(At::object, name(it.handle))
        }
        Event::ThreadEnd(it) => row.serial(At::sequence, it.number),
        Event::ThreadJoin(it) => row.count(At::object, name(it.handle)),
        Event::Fork(it) => row.count(At::object, it.team).serial(At::value, it.requested.into()),
        Event::Join(it) => row.count(At::object, it.team),
        Event::TeamBegin(it) => {
            row.count(At::object, it.team).count(At::sequence, it.index).count(At::value, it.size)
        }
        Event::TeamEnd(it) => row.count(At::object, it.team),
        Event::Barrier(it) => {
            row.text(At::operation, library(it.paradigm)).count(At::object, name(it.object));
            row.serial(At::sequence, it.instance)
        }
        Event::Acquire(it) => {
            row.text(At::operation, library(it.paradigm)).count(At::object, name(it.lock))
        }
        Event::Release(it) => row.text(At::operation, "openmp").count(At::object, name(it.lock)),
        _ => row,
    }
}

impl Row<'_> {
    /// A number that counts from 1, so that 0 stands for none.
    fn serial(&mut self, column: At, number: u64) -> &mut Self {
        if number == 0 { self } else { self.count(column, number) }
    }
}

fn kind_of(event: &Event) -> &'static str {
    match event {
        Event::Send(_) => "send",
        Event::Post(_) => "post",
        Event::Receive(_) => "receive",
        Event::Collective(_) => "collective",
        Event::Complete(_) => "complete",
        Event::Cancel(_) => "cancel",
        Event::Access(_) => "access",
        Event::Gap(_) => "gap",
        Event::Rewind(_) => "rewind",
        Event::Value(_) => "counter",
        Event::Marker(_) => "marker",
        Event::UserMessage(message) if message.received => "user-receive",
        Event::UserMessage(_) => "user-send",
        Event::Spawn(_) => "spawn",
        Event::ThreadCreate(_) => "thread-create",
        Event::ThreadBegin(_) => "thread-begin",
        Event::ThreadEnd(_) => "thread-end",
        Event::ThreadJoin(_) => "thread-join",
        Event::Fork(_) => "team-fork",
        Event::Join(_) => "team-join",
        Event::TeamBegin(_) => "team-begin",
        Event::TeamEnd(_) => "team-end",
        Event::Barrier(_) => "barrier",
        Event::Acquire(_) => "acquire",
        Event::Release(_) => "release",
        Event::FileOperation(_) => "io",
        Event::Sample(_) => "sample",
        // The timeline turns the first five into spans.
        Event::Enter(_)
        | Event::Leave
        | Event::Open(_)
        | Event::Polls(_)
        | Event::Switch(_)
        | Event::Unknown(_) => "unknown",
    }
}

fn access_word(flow: Flow) -> &'static str {
    match flow {
        Flow::None => "sync",
        Flow::Put | Flow::Sent | Flow::Contributed => "put",
        Flow::Fetched => "get",
        Flow::Written => "write",
        Flow::Read => "read",
    }
}

fn file_word(operation: Operation) -> &'static str {
    match operation {
        Operation::Other => "other",
        Operation::Open => "open",
        Operation::Close => "close",
        Operation::Read => "read",
        Operation::Write => "write",
        Operation::Seek => "seek",
        Operation::Flush => "flush",
        Operation::Sync => "sync",
        Operation::Duplicate => "duplicate",
    }
}

fn gap_word(reason: GapReason) -> &'static str {
    match reason {
        GapReason::Paused => "paused",
        GapReason::Off => "off",
        GapReason::Budget => "budget",
        GapReason::Window => "window",
    }
}
