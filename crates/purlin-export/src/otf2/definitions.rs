//! The file of global definitions.
//!
//! Readers want each thing defined before it is named, and numbered without gaps. Locations give
//! their number of events, so all but strings waits in memory until the events are written.

use super::chunks::ChunkFile;
use super::encoding::{Encoder, UNDEFINED, definition, frame, kind};
use std::borrow::Cow;
use std::collections::HashMap;
use std::io;
use std::path::Path;

/// Two strings must fit the smallest chunk, even if every byte is escaped.
const LONGEST_STRING: usize = 60_000;

/// A string that fits a record.
pub fn shortened(text: &str) -> Cow<'_, str> {
    match text.len() > LONGEST_STRING {
        true => format!("{}…", &text[..text.floor_char_boundary(LONGEST_STRING)]).into(),
        false => text.into(),
    }
}

/// What an event can carry beside its fields.
#[derive(Clone, Copy)]
pub enum Attribute {
    Calls,
    Unfinished,
    Suspended,
    Source,
    Caller,
    Holder,
    Child,
    Failed,
    Sequence,
    Lane,
}

/// In the order of [`Attribute`].
const ATTRIBUTES: [(&str, u8, &str); 10] = [
    ("purlin::calls", kind::UINT64, "The calls that this stands for; 0 if it began earlier"),
    ("purlin::unfinished", kind::UINT8, "It had not ended; this is the last that is known of it"),
    ("purlin::suspended", kind::UINT8, "The thread moved to another stack"),
    ("SOURCE_CODE_LOCATION", kind::SOURCE_CODE_LOCATION, "Where the call is made"),
    ("purlin::caller", kind::STRING, "The function that makes the call"),
    ("purlin::holder", kind::LOCATION, "Who held the lock when the wait began"),
    ("purlin::child", kind::UINT32, "The id of the process that was started"),
    ("purlin::failed", kind::UINT8, "The operation failed"),
    ("purlin::sequence", kind::UINT64, "Its number on its channel; gaps count too"),
    ("purlin::lane", kind::UINT64, "Which partitioned request of its channel it belongs to"),
];

/// Appends the record that gives the next event these attributes, if there are any.
pub fn put_attributes(out: &mut Encoder, attributes: &[(Attribute, u64)]) {
    if attributes.is_empty() {
        return;
    }
    out.record(frame::ATTRIBUTES, |out| {
        out.u32(attributes.len() as u32);
        for &(attribute, value) in attributes {
            let kind = ATTRIBUTES[attribute as usize].1;
            out.u32(attribute as u32).u8(kind);
            _ = if kind == kind::UINT8 { out.u8(value as u8) } else { out.u64(value) };
        }
    });
}

pub struct Definitions {
    file: ChunkFile,
    strings: HashMap<String, u32>,
    /// Each record with its place in the file's order.
    waiting: Vec<(u8, Vec<u8>)>,
    /// How many of each record have a number.
    counts: HashMap<u8, u32>,
}

impl Definitions {
    pub fn create(path: &Path, chunk_size: usize) -> io::Result<Self> {
        let (strings, waiting, counts) = Default::default();
        let mut all = Self { file: ChunkFile::create(path, chunk_size)?, strings, waiting, counts };
        all.string("");
        for (name, kind, description) in ATTRIBUTES {
            let [name, description] = [name, description].map(|text| all.string(text));
            all.define(definition::ATTRIBUTE, |out| _ = out.u32(name).u8(kind).u32(description));
        }
        Ok(all)
    }

    pub fn string(&mut self, text: &str) -> u32 {
        if let Some(&id) = self.strings.get(text) {
            return id;
        }
        let (id, mut bytes) = (self.strings.len() as u32, Vec::new());
        Encoder(&mut bytes)
            .record(definition::STRING, |out| _ = out.u32(id).text(&shortened(text)));
        self.file.record(&bytes);
        self.strings.insert(text.into(), id);
        id
    }

    /// The number that the next such record will have.
    pub fn next_id(&self, number: u8) -> u32 {
        self.counts.get(&number).copied().unwrap_or(0)
    }

    /// Adds a record that starts with its own number, and gives that.
    pub fn define(&mut self, number: u8, fields: impl FnOnce(&mut Encoder)) -> u32 {
        let class = if number == definition::INTER_COMM { definition::COMM } else { number };
        let id = self.next_id(class);
        self.counts.insert(class, id + 1);
        self.add(number, |out| fields(out.u32(id)));
        id
    }

    /// Adds any other record.
    pub fn add(&mut self, number: u8, fields: impl FnOnce(&mut Encoder)) {
        let mut bytes = Vec::new();
        Encoder(&mut bytes).record(number, fields);
        // Up to locations, the order of their numbers is one in which none names a later one.
        self.waiting.push((number.min(definition::LOCATION + 1), bytes));
    }

    /// Adds a group of this type and paradigm.
    pub fn group(&mut self, name: &str, [class, paradigm]: [u8; 2], members: &[u64]) -> u32 {
        let (name, obsolete_type, flags) = (self.string(name), 0, 0);
        self.define(definition::GROUP, |out| {
            out.u32(name).u8(obsolete_type).u32(members.len() as u32);
            members.iter().for_each(|&member| _ = out.u64(member));
            out.u8(class).u8(paradigm).u32(flags);
        })
    }

    /// Adds a communicator.
    pub fn comm(&mut self, name: &str, group: u32, parent: Option<u32>) -> u32 {
        let (name, parent, flags) = (self.string(name), parent.unwrap_or(UNDEFINED), 0);
        self.define(definition::COMM, |out| _ = out.u32(name).u32(group).u32(parent).u32(flags))
    }

    /// Adds a property of a location or a group of them, as `number` says.
    pub fn property(&mut self, number: u8, owner: u64, name: &str, value: &str) {
        let [name, value] = [name, value].map(|text| self.string(text));
        self.add(number, |out| _ = out.u64(owner).u32(name).u32(value).u8(kind::STRING).u32(value));
    }

    /// As [`Self::property`], for a number.
    pub fn figure(&mut self, number: u8, owner: u64, name: &str, value: u64) {
        let (name, obsolete_text) = (self.string(name), UNDEFINED);
        self.add(number, |out| {
            out.u64(owner).u32(name).u32(obsolete_text).u8(kind::UINT64).u64(value);
        });
    }

    /// Ends the file, and gives the number of its records.
    pub fn finish(mut self) -> io::Result<u64> {
        self.waiting.sort_by_key(|(place, _)| *place);
        self.waiting.iter().for_each(|(_, bytes)| self.file.record(bytes));
        self.file.finish()?;
        Ok((self.strings.len() + self.waiting.len()) as u64)
    }
}
