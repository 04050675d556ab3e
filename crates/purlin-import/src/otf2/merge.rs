//! The events of a process's locations, in order of time. Its threads share requests, teams and
//! the numbers of messages.

use super::encoding::{CHUNK_HEADER, event, frame};
use super::local::Local;
use super::records::{Damage, Records};
use super::{Archive, Attributes, Definitions, Event};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io::ErrorKind::NotFound;

/// What the windows of all locations may take together.
const WINDOWS: usize = 8 << 20;

/// An event at its ticks.
pub struct Timed {
    pub time: u64,
    pub event: Event,
    pub attributes: Attributes,
}

struct Stream {
    location: u64,
    records: Records,
    local: Local,
    time: Option<u64>,
    next: Option<Timed>,
}

impl Stream {
    #[inline]
    fn advance(&mut self, all: &Definitions) -> Result<(), Damage> {
        let mut attributes = Some(Attributes::default());
        while let Some((number, mut fields)) = self.records.next()? {
            match number {
                frame::TIMESTAMP => {
                    let time = fields.full().map(|at| all.clock.ticks(self.local.corrected(at)));
                    self.time = self.time.max(time);
                }
                frame::ATTRIBUTES => attributes = Attributes::decode(fields, &self.local, all),
                ..event::BUFFER_FLUSH => return Err(self.records.damage()),
                _ => {
                    let event = Event::decode(number, fields, &self.local, all);
                    let (Some(time), Some(event), Some(attributes)) =
                        (self.time, event, attributes)
                    else {
                        return Err(self.records.damage());
                    };
                    self.next = Some(Timed { time, event, attributes });
                    return Ok(());
                }
            }
        }
        // Some writers count too few, and none too many.
        let promised = all.locations.get(&self.location).map_or(0, |location| location.events);
        match self.records.events() {
            found if found < promised && promised != u64::MAX => {
                Err(Damage::Lacking(found, promised))
            }
            _ => Ok(()),
        }
    }
}

pub struct Merge<'a> {
    archive: &'a Archive,
    all: &'a Definitions,
    streams: Vec<Option<Box<Stream>>>,
    /// The times of their next events. Each has an entry for as long as it has a stream.
    waiting: BinaryHeap<Reverse<(u64, usize)>>,
    /// The locations whose events end early, by their index, each with a clause that says why.
    pub damaged: Vec<(usize, String)>,
}

impl<'a> Merge<'a> {
    /// With `needs_local`, a location's numbers mean nothing without its own definitions.
    pub fn new(
        archive: &'a Archive,
        all: &'a Definitions,
        locations: &[u64],
        needs_local: bool,
    ) -> Self {
        let (streams, waiting, damaged) = Default::default();
        let mut merge = Self { archive, all, streams, waiting, damaged };
        let window = (WINDOWS / locations.len().max(1)).clamp(256, 256 << 10);
        for (index, &location) in locations.iter().enumerate() {
            let stream = merge.open(location, window, needs_local);
            let stream = stream.map_err(|why| merge.damaged.push((index, why)));
            merge.streams.push(stream.ok().flatten().map(Box::new));
            if let Some(time) = merge.advance(index) {
                merge.waiting.push(Reverse((time, index)));
            }
        }
        merge
    }

    /// Whether any location has definitions of its own.
    pub fn any_has_local(archive: &Archive, all: &Definitions) -> bool {
        let size = |&location| archive.local_path(location, "def").metadata().map(|it| it.len());
        all.locations.keys().any(|it| size(it).is_ok_and(|size| size > CHUNK_HEADER as u64 + 3))
    }

    fn open(&self, location: u64, window: usize, needs: bool) -> Result<Option<Stream>, String> {
        let is_idle = self.all.locations.get(&location).is_some_and(|it| it.events == 0);
        let records = match self.archive.events(location, window) {
            Err(error) if error.kind() == NotFound && is_idle => return Ok(None),
            result => result.map_err(|error| self.clause(location, "evt", error.into()))?,
        };
        let local = match self.archive.local_definitions(location) {
            Err(error) if error.kind() == NotFound && (is_idle || !needs) => Ok(Local::default()),
            result => result.map_err(Damage::from).and_then(Local::read),
        };
        let local = local.map_err(|damage| self.clause(location, "def", damage))?;
        Ok(Some(Stream { location, records, local, time: None, next: None }))
    }

    fn clause(&self, location: u64, extension: &str, damage: Damage) -> String {
        format!("{} {damage}", self.archive.name(&format!("/{location}.{extension}")))
    }

    /// Reads a stream's next event, and gives its time.
    #[inline]
    fn advance(&mut self, index: usize) -> Option<u64> {
        let stream = self.streams[index].as_mut()?;
        let (result, location) = (stream.advance(self.all), stream.location);
        let time = stream.next.as_ref().map(|next| next.time);
        if let Err(damage) = result {
            self.damaged.push((index, self.clause(location, "evt", damage)));
        }
        if time.is_none() {
            self.streams[index] = None;
        }
        time
    }
}

impl Iterator for Merge<'_> {
    /// The location's index, and its event.
    type Item = (usize, Timed);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let &Reverse((_, index)) = self.waiting.peek()?;
        let event = self.streams[index].as_mut()?.next.take()?;
        match self.advance(index) {
            Some(time) => *self.waiting.peek_mut()? = Reverse((time, index)),
            None => _ = self.waiting.pop(),
        }
        Some((index, event))
    }
}
