//! Counter values, markers and comments.

use super::Recorder;
use super::process::Process;
use super::registry::{Registry, keep};
use crate::guest::BlockSignals;
use crate::guest::hash::hash_of;
use purlin_format::annotations::{self, CounterId, Marker, MarkerKind, Value, ValueKind};
use purlin_format::event::Payload;

static COUNTERS: Registry<Counter> = Registry::new();

/// A quantity that changes over time. It is the same in a forked child.
pub struct Counter {
    pub name: &'static [u8],
    unit: &'static [u8],
    group: &'static [u8],
    pub kind: ValueKind,
    accumulating: bool,
    handle: u32,
}

impl Counter {
    pub fn named(
        name: &[u8],
        unit: &[u8],
        group: &[u8],
        kind: ValueKind,
        accumulating: bool,
    ) -> Option<&'static Self> {
        COUNTERS.intern(
            hash_of(name),
            |known| (known.name, known.unit, known.group, known.kind) == (name, unit, group, kind),
            |handle| {
                let [name, unit, group] = [name, unit, group].map(keep);
                Self { name, unit, group, kind, accumulating, handle }
            },
        )
    }

    /// A number from 1 for the program to keep.
    pub fn handle(&self) -> u32 {
        self.handle
    }

    pub fn from_handle(handle: u32) -> Option<&'static Self> {
        COUNTERS.get(handle)
    }
}

impl Process {
    fn define_counter(&self, counter: &Counter) -> Option<()> {
        let Counter { name, unit, group, kind, accumulating, handle } = *counter;
        let [name, unit, group] = [name, unit, group].map(Into::into);
        let id = CounterId(handle);
        self.write(|shared| {
            if shared.counters.insert(id, ()).is_none() {
                let record = annotations::Counter { id, name, unit, group, kind, accumulating };
                shared.live.append(&record, 0)?;
            }
            Ok(())
        })
    }
}

impl Recorder {
    /// Adds an event that is kept also without a trace. False only if it is too large.
    #[inline]
    pub fn annotate(&mut self, time: u64, event: &impl Payload) -> bool {
        self.watch_time(time);
        if !self.tracing && !self.prepare_annotation() {
            return true;
        }
        let push = |this: &mut Self| this.room().is_none_or(|stream| stream.push(time, event));
        push(self) || {
            self.next_chunk();
            push(self)
        }
    }

    fn prepare_annotation(&mut self) -> bool {
        let wanted = self.counting && self.process.options.annotations;
        if wanted && self.stream.is_none() {
            self.start_events(self.now());
        }
        wanted
    }

    /// Adds a value; `bits` as [`ValueKind`] says.
    #[inline]
    pub fn value(&mut self, time: u64, counter: &Counter, bits: u64) {
        let id = CounterId(counter.handle);
        if self.counters.contains_key(&id) || self.learn_counter(counter).is_some() {
            self.annotate(time, &Value { counter: id, bits });
        }
    }

    #[cold]
    fn learn_counter(&mut self, counter: &Counter) -> Option<()> {
        let _signals = BlockSignals::new();
        self.process.define_counter(counter)?;
        self.counters.insert(CounterId(counter.handle), ());
        Some(())
    }

    /// Adds a marker or a comment. Texts that no chunk can hold are cut.
    pub fn marker(&mut self, time: u64, kind: MarkerKind, name: &[u8], text: &[u8]) {
        let mut most = 1 << 16;
        loop {
            let [name, text] = [name, text].map(|text| text.get(..most).unwrap_or(text).into());
            if self.annotate(time, &Marker { kind, name, text }) || most == 0 {
                return;
            }
            most /= 4;
        }
    }
}
