//! A sequence of packets, with the names that it has interned. The field numbers are those of
//! Perfetto's `perfetto_trace.proto`.

use super::wire::Wire;
use std::collections::HashMap;
use std::io::{self, Write};

const BUFFER_BYTES: usize = 1 << 16;

mod packet {
    pub const IN_TRACE: u32 = 1;
    pub const TIMESTAMP: u32 = 8;
    pub const SEQUENCE: u32 = 10;
    pub const EVENT: u32 = 11;
    pub const INTERNED: u32 = 12;
    pub const FLAGS: u32 = 13;
    pub const TRACK: u32 = 60;
    pub const STATE_CLEARED: u32 = 1;
    pub const NEEDS_STATE: u32 = 2;
}

/// `TrackDescriptor`.
pub mod track {
    pub const UUID: u32 = 1;
    pub const NAME: u32 = 2;
    pub const PROCESS: u32 = 3;
    pub const THREAD: u32 = 4;
    pub const PARENT: u32 = 5;
    pub const COUNTER: u32 = 8;
    pub const PID: u32 = 1;
    pub const COMMAND: u32 = 2;
    pub const SORT_INDEX: u32 = 3;
    pub const PROCESS_NAME: u32 = 6;
    pub const PROCESS_LABEL: u32 = 8;
    pub const TID: u32 = 2;
    pub const THREAD_NAME: u32 = 5;
    pub const UNIT_NAME: u32 = 6;
}

/// `TrackEvent`.
pub mod event {
    pub const CATEGORY: u32 = 3;
    pub const ARGUMENT: u32 = 4;
    pub const TYPE: u32 = 9;
    pub const NAME: u32 = 10;
    pub const TRACK: u32 = 11;
    pub const INTEGER_VALUE: u32 = 30;
    pub const SOURCE: u32 = 34;
    pub const DOUBLE_VALUE: u32 = 44;
    pub const FLOW: u32 = 47;
    pub const FLOW_END: u32 = 48;
}

/// `TrackEvent.Type`.
#[derive(Clone, Copy)]
pub enum Kind {
    Begin = 1,
    End = 2,
    Instant = 3,
    Counter = 4,
}

/// The lists of `InternedData` that hold names.
#[derive(Clone, Copy)]
pub enum List {
    Categories = 1,
    Names = 2,
    Arguments = 3,
}

const SOURCES: u32 = 4;

/// An argument's value.
pub enum Value {
    Number(u64),
    Text(String),
    True,
}

/// An argument's name and value.
pub type Argument = (&'static str, Value);

pub struct Sequence<'a> {
    out: &'a mut dyn Write,
    wire: Wire,
    id: u32,
    interned: [HashMap<String, u64>; 3],
    sources: HashMap<(String, Option<String>, Option<u32>), u64>,
}

impl<'a> Sequence<'a> {
    pub fn start(out: &'a mut dyn Write, id: u32) -> Self {
        let (wire, interned, sources) = Default::default();
        let mut sequence = Self { out, wire, id, interned, sources };
        sequence.packet(packet::STATE_CLEARED, |packet| packet);
        sequence
    }

    #[inline]
    fn packet(&mut self, flags: u32, fill: impl FnOnce(&mut Wire) -> &mut Wire) {
        self.wire.message(packet::IN_TRACE, |packet| {
            fill(packet.number(packet::SEQUENCE, self.id).number(packet::FLAGS, flags))
        });
    }

    fn define(&mut self, list: u32, id: u64, fill: impl FnOnce(&mut Wire) -> &mut Wire) {
        self.packet(packet::NEEDS_STATE, |packet| {
            packet.message(packet::INTERNED, |data| data.message(list, |it| fill(it.number(1, id))))
        });
    }

    pub fn intern(&mut self, list: List, name: &str) -> u64 {
        let known = &mut self.interned[list as usize - 1];
        if let Some(&id) = known.get(name) {
            return id;
        }
        let id = known.len() as u64 + 1;
        known.insert(name.into(), id);
        self.define(list as u32, id, |entry| entry.text(2, name));
        id
    }

    pub fn source(&mut self, function: &str, file: Option<&str>, line: Option<u32>) -> u64 {
        let next = self.sources.len() as u64 + 1;
        let id = *self.sources.entry((function.into(), file.map(Into::into), line)).or_insert(next);
        if id == next {
            self.define(SOURCES, id, |entry| {
                file.map(|file| entry.text(2, file));
                line.map(|line| entry.number(4, line));
                entry.text(3, function)
            });
        }
        id
    }

    pub fn track(&mut self, uuid: u64, fill: impl FnOnce(&mut Wire) -> &mut Wire) {
        self.packet(0, |packet| {
            packet.message(packet::TRACK, |track| fill(track.number(track::UUID, uuid)))
        });
    }

    #[inline]
    pub fn event(
        &mut self,
        (track, time): (u64, u64),
        kind: Kind,
        arguments: &[Argument],
        fill: impl FnOnce(&mut Wire) -> &mut Wire,
    ) -> io::Result<()> {
        let names = Vec::from_iter(arguments.iter().map(|it| self.intern(List::Arguments, it.0)));
        self.packet(packet::NEEDS_STATE, |packet| {
            packet.number(packet::TIMESTAMP, time).message(packet::EVENT, |event| {
                for (name, (_, value)) in names.into_iter().zip(arguments) {
                    event.message(event::ARGUMENT, |argument| match value {
                        Value::True => argument.number(1, name).number(2, true),
                        Value::Number(number) => argument.number(1, name).number(3, *number),
                        Value::Text(text) => argument.number(1, name).text(6, text),
                    });
                }
                fill(event.number(event::TYPE, kind as u32).number(event::TRACK, track))
            })
        });
        if self.wire.0.len() >= BUFFER_BYTES { self.flush() } else { Ok(()) }
    }

    /// An event without a duration. `flow` is a field and an id.
    pub fn instant(
        &mut self,
        place: (u64, u64),
        [category, name]: [&str; 2],
        arguments: &[Argument],
        flow: Option<(u32, u64)>,
    ) -> io::Result<()> {
        let category = self.intern(List::Categories, category);
        let name = self.intern(List::Names, name);
        self.event(place, Kind::Instant, arguments, |event| {
            flow.map(|(field, id)| event.fixed(field, id));
            event.number(event::CATEGORY, category).number(event::NAME, name)
        })
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.out.write_all(&self.wire.0)?;
        self.wire.0.clear();
        Ok(())
    }
}
