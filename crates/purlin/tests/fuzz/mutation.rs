//! Changes a process's records and events, and makes their checksums right again, so that the
//! changes reach whatever reads a run.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use purlin_format::chunk::{ChunkHeader, Position};
use purlin_format::codec::{Decoder, Encoder, Field};
use purlin_format::live::{Framing, buffer, check, extend_check, header, thread};
use purlin_format::records::{self, Buffer, Node, Record as _, Thread, ThreadId};

use crate::support::Random;

const ENTER: u8 = 1;
const LEAVE: u8 = 2;

/// The two files of a process.
pub struct Files {
    header: Vec<u64>,
    records: Vec<Record>,
    chunks: Vec<Chunk>,
}

#[derive(Clone)]
struct Record {
    tag: u8,
    fields: Vec<u8>,
    changing: Vec<u64>,
}

#[derive(Clone)]
struct Chunk {
    header: ChunkHeader,
    events: Vec<Event>,
}

#[derive(Clone)]
struct Event {
    kind: u8,
    ticks: u64,
    fields: Vec<u8>,
}

fn bytes_of(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn encoded(value: &impl Field) -> Vec<u8> {
    let mut measure = Encoder::new(&mut []);
    value.put(&mut measure);
    let mut bytes = vec![0; measure.length()];
    value.put(&mut Encoder::new(&mut bytes));
    bytes
}

impl Files {
    pub fn read(live: &Path) -> Self {
        let bytes = fs::read(live).unwrap();
        let words = Vec::from_iter(bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes));
        let (mut records, mut at) = (Vec::new(), header::WORDS);
        while at < words.len() {
            let Some(framing) = Framing::from_word(words[at]) else {
                at += 1;
                continue;
            };
            records.push(Record {
                tag: framing.tag,
                fields: bytes[8 * (at + 2)..][..framing.field_bytes].into(),
                changing: words[at + framing.changing_start()..at + framing.words()].into(),
            });
            at += framing.words();
        }

        let sealed = fs::read(live.with_extension("events")).unwrap_or_default();
        let (mut chunks, mut rest) = (Vec::new(), &sealed[..]);
        while let Some(header) = ChunkHeader::from_bytes(rest) {
            let events;
            (events, rest) = rest[ChunkHeader::BYTES..].split_at(header.end.offset as usize);
            chunks.push(Chunk::new(header, events));
        }
        Self { header: words[..header::WORDS].into(), records, chunks }
    }

    pub fn write(&self, live: &Path) {
        let mut words = self.header.clone();
        let count = [self.records.len() as u64];
        words[header::RECORDS..][..2].copy_from_slice(&[count[0], check(&count)]);
        let mut bytes = bytes_of(&words);
        for (Record { tag, fields, changing }, serial) in self.records.iter().zip(0..) {
            let framing =
                Framing { tag: *tag, field_bytes: fields.len(), changing_words: changing.len() };
            bytes.extend(bytes_of(&[framing.to_word(), framing.seal(serial, fields)]));
            bytes.extend(fields);
            bytes.resize(bytes.len().next_multiple_of(8), 0);
            bytes.extend(bytes_of(changing));
        }
        fs::write(live, bytes).unwrap();
        let sealed = Vec::from_iter(self.chunks.iter().flat_map(Chunk::to_bytes));
        fs::write(live.with_extension("events"), sealed).unwrap();
    }

    /// Changes each record of one kind.
    pub fn edit<R: records::Record>(&mut self, change: impl Fn(&mut R)) {
        for record in self.records.iter_mut().filter(|record| record.tag == R::TAG) {
            let mut decoded = R::get(&mut Decoder::new(&record.fields)).unwrap();
            change(&mut decoded);
            record.fields = encoded(&decoded);
        }
    }

    /// Makes one random change, and says which.
    pub fn mutate(&mut self, random: &mut Random) -> String {
        match random.below(20) {
            0 => format!("header, {}", change_word(&mut self.header[4..], random)),
            1..8 if self.seal_buffers() => self.mutate_events(random),
            _ => self.mutate_record(random),
        }
    }

    fn mutate_record(&mut self, random: &mut Random) -> String {
        let wants_words = random.one_in(3);
        let usable = self.records.iter().enumerate();
        let usable = usable.filter(|(_, record)| !wants_words || !record.changing.is_empty());
        let index = pick_by_kind(usable.map(|(index, record)| (record.tag, index)), random);
        let (other, record) = (random.below(self.records.len()), &mut self.records[index]);
        let tag = record.tag;
        let change = match random.below(12) {
            _ if wants_words => record.change_word(random),
            0 => rearrange(&mut self.records, index, other, random).into(),
            _ => change_number(&mut record.fields, random),
        };
        format!("record {index} with tag {tag}, {change}")
    }

    /// Moves the buffers' events to the events file. Says whether there are any at all.
    fn seal_buffers(&mut self) -> bool {
        for record in self.records.iter_mut().filter(|record| record.tag == Buffer::TAG) {
            let end = Position::from_word(record.changing[buffer::END]);
            let bytes = bytes_of(&record.changing[buffer::WORDS..]);
            if let Some(header) =
                ChunkHeader::from_bytes(&bytes).filter(|it| it.end.chunk == end.chunk)
                && let Some(events) = bytes[ChunkHeader::BYTES..].get(..end.offset as usize)
            {
                self.chunks.push(Chunk::new(header, events));
                record.changing[buffer::END] = 0;
            }
        }
        self.chunks.iter().any(|chunk| !chunk.events.is_empty())
    }

    fn mutate_events(&mut self, random: &mut Random) -> String {
        let places = self.chunks.iter().enumerate().flat_map(|(number, chunk)| {
            chunk.events.iter().enumerate().map(move |(index, event)| (event.kind, (number, index)))
        });
        let (number, index) = pick_by_kind(places, random);
        let Chunk { header, events } = &mut self.chunks[number];
        let (other, event) = (random.below(events.len()), &mut events[index]);
        let kind = event.kind;
        let change = match random.below(10) {
            0 => change_header(header, random),
            1 | 2 => rearrange(events, index, other, random).into(),
            3 if kind > LEAVE => {
                event.kind = 3 + random.below(42) as u8;
                format!("now of kind {}", event.kind)
            }
            5.. if kind != LEAVE => change_number(&mut event.fields, random),
            _ => {
                event.ticks = awkward(event.ticks, random);
                format!("after {:#x} ticks", event.ticks)
            }
        };
        format!("event {index} of kind {kind} in chunk {number}, {change}")
    }
}

impl Record {
    fn change_word(&mut self, random: &mut Random) -> String {
        let words = &mut self.changing[..];
        match self.tag {
            Buffer::TAG => change_word(&mut words[..buffer::WORDS], random),
            Node::TAG => {
                let index = random.below(words.len()) & !1;
                let value = awkward(words[index], random);
                words[index..][..2].fill(value);
                format!("words {index} = {value:#x}")
            }
            Thread::TAG => {
                use thread::*;
                let change = change_word(words, random);
                let details = ((words[WAITING] >> 8) as usize).min(MAX_DETAILS);
                let head = check(&[words[CURRENT] & !OPEN, words[ENTERED], words[WAITING]]);
                words[CHECK] = extend_check(head, &words[DETAILS..][..details]);
                change
            }
            _ => change_word(words, random),
        }
    }
}

impl Chunk {
    fn new(header: ChunkHeader, bytes: &[u8]) -> Self {
        let mut decoder = Decoder::new(bytes);
        let next = || {
            let (kind, ticks) = (decoder.byte()?, decoder.number()?);
            let fields = match kind {
                ENTER => encoded(&decoder.number()?),
                LEAVE => Vec::new(),
                _ => decoder.sized()?.into(),
            };
            Some(Event { kind, ticks, fields })
        };
        Self { header, events: std::iter::from_fn(next).collect() }
    }

    fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for Event { kind, ticks, fields } in &self.events {
            bytes.push(*kind);
            bytes.extend(encoded(ticks));
            if *kind > LEAVE {
                bytes.extend(encoded(&(fields.len() as u64)));
            }
            bytes.extend(fields);
        }
        let end = Position { offset: bytes.len() as u32, ..self.header.end };
        let header = ChunkHeader { end, checksum: ChunkHeader::checksum_of(&bytes), ..self.header };
        [&header.to_bytes()[..], &bytes].concat()
    }
}

/// A rare kind is picked as often as a common one.
fn pick_by_kind<T: Copy>(items: impl Iterator<Item = (u8, T)>, random: &mut Random) -> T {
    let mut kinds = BTreeMap::<u8, Vec<T>>::new();
    items.for_each(|(kind, item)| kinds.entry(kind).or_default().push(item));
    let kind = random.pick(&Vec::from_iter(kinds.values()));
    random.pick(kind)
}

/// A neighbour of `old`, a small id, or a number at the edge of a type.
pub fn awkward(old: u64, random: &mut Random) -> u64 {
    match random.below(8) {
        0 => old.wrapping_add(random.pick(&[1, u64::MAX])),
        1 => old ^ 1 << random.below(64),
        2 | 3 => random.below(8) as u64,
        4 => random.below(80) as u64,
        _ => (u64::MAX >> random.pick(&[0, 0, 1, 2, 8, 16, 32, 32, 33]))
            .wrapping_add(random.pick(&[0, 0, 1, u64::MAX])),
    }
}

fn rearrange<T: Clone>(
    items: &mut Vec<T>,
    index: usize,
    other: usize,
    random: &mut Random,
) -> &'static str {
    let change = random.pick(&["dropped", "doubled", "swapped"]);
    match change {
        "dropped" => _ = items.remove(index),
        "doubled" => items.insert(other, items[index].clone()),
        _ => items.swap(index, other),
    }
    change
}

/// Fields are read as a row of numbers, of which those within a text are mostly passed over.
fn change_number(fields: &mut Vec<u8>, random: &mut Random) -> String {
    let mut numbers = Vec::from_iter(fields.split_inclusive(|&byte| byte < 0x80).map(Vec::from));
    let is_letter = |number: &Vec<u8>| matches!(number[..], [b' '..=b'~']);
    let is_in_text =
        |index: usize| numbers[index.saturating_sub(1)..].iter().take(3).all(is_letter);
    let choices = (0..numbers.len()).filter(|&index| !is_in_text(index) || random.one_in(30));
    let choices = Vec::from_iter(choices);
    if choices.is_empty() {
        return "unchanged".into();
    }
    let index = random.pick(&choices);
    let value = awkward(Decoder::new(&numbers[index]).number().unwrap_or(0), random);
    numbers[index] = encoded(&value);
    *fields = numbers.concat();
    format!("number {index} = {value:#x}")
}

/// A word of a checked value changes in both copies of its cell.
fn change_word(words: &mut [u64], random: &mut Random) -> String {
    let used = Vec::from_iter((0..words.len()).filter(|&at| words[at] != 0 || words.len() < 64));
    let index = if used.is_empty() { 0 } else { random.pick(&used) };
    let value = awkward(words[index], random);
    let spans = (0..=index).flat_map(|start| (index + 1..start + 10).map(move |end| (start, end)));
    let mut spans = spans.filter(|&(start, end)| {
        words.get(end).is_some_and(|&word| word == check(&words[start..end]))
    });
    let Some((start, end)) = spans.next() else {
        words[index] = value;
        return format!("word {index} = {value:#x}");
    };
    let old = words[start..=end].to_vec();
    words[index] = value;
    words[end] = check(&words[start..end]);
    for twin in [start.checked_sub(old.len()), Some(end + 1)].into_iter().flatten() {
        if words[twin..].starts_with(&old) {
            words.copy_within(start..=end, twin);
        }
    }
    format!("checked word {index} = {value:#x}")
}

fn change_header(header: &mut ChunkHeader, random: &mut Random) -> String {
    match random.below(4) {
        0 => header.start = awkward(header.start, random),
        1 => header.end.chunk = awkward(header.end.chunk.into(), random) as u32,
        2 => header.thread = ThreadId(awkward(header.thread.0.into(), random) as u32),
        _ => header.rewind_to = Some(Position::from_word(awkward(header.end.to_word(), random))),
    }
    format!("under {header:?}")
}
