//! The marker file.

use super::encoding::{Decoder, marker, marker_scope, severity};
use super::records::Damage;
use super::{Archive, Definitions};
use crate::layout::Layout;
use purlin_format::annotations::{Marker, MarkerKind};
use std::collections::HashMap;
use std::io::ErrorKind::NotFound;

/// A marker, its ticks and its thread.
pub struct Placed {
    pub time: u64,
    pub thread: usize,
    pub marker: Marker<'static>,
}

#[derive(Default)]
pub struct Markers {
    /// For each process, in order of time. One whose scope is wider goes to the first thread.
    by_process: HashMap<usize, Vec<Placed>>,
    kinds: HashMap<u32, (MarkerKind, Vec<u8>)>,
    /// Why the file was not read to its end, as a clause.
    pub damage: Option<String>,
}

impl Markers {
    pub fn read(archive: &Archive, all: &Definitions, layout: &Layout) -> Self {
        let mut markers = Self::default();
        let result = markers.add_all(archive, all, layout);
        markers.damage = result.err().map(|why| format!("{} {why}", archive.name(".marker")));
        markers.by_process.values_mut().for_each(|list| list.sort_by_key(|placed| placed.time));
        markers
    }

    pub fn of(&self, process: usize) -> &[Placed] {
        self.by_process.get(&process).map_or(&[], Vec::as_slice)
    }

    fn add_all(&mut self, archive: &Archive, all: &Definitions, to: &Layout) -> Result<(), Damage> {
        let mut records = match archive.global("marker") {
            Err(error) if error.kind() == NotFound => return Ok(()),
            result => result?,
        };
        while let Some((number, mut fields)) = records.next()? {
            let added = match number {
                marker::DEFINITION => self.define(&mut fields),
                marker::MARKER => self.add(&mut fields, all, to),
                _ => Some(()),
            };
            added.ok_or_else(|| records.damage())?;
        }
        Ok(())
    }

    fn define(&mut self, from: &mut Decoder) -> Option<()> {
        let (id, group, category) = (from.u32()?, from.text()?, from.text()?);
        let kind = match from.u8()? {
            severity::HIGH => MarkerKind::Error,
            severity::MEDIUM => MarkerKind::Warning,
            severity::LOW => MarkerKind::Hint,
            _ if group == b"definition-comment" => MarkerKind::DefinitionComment,
            _ => MarkerKind::Comment,
        };
        self.kinds.insert(id, (kind, category.into()));
        Some(())
    }

    fn add(&mut self, from: &mut Decoder, all: &Definitions, layout: &Layout) -> Option<()> {
        let (time, _duration, id) = (all.clock.ticks(from.u64()?), from.u64()?, from.u32()?);
        let place = match (from.u8()?, from.u64()?) {
            (marker_scope::LOCATION, location) => layout.threads.get(&location).copied(),
            (marker_scope::LOCATION_GROUP, group) => layout.process_of(group).map(|it| (it, 0)),
            _ => None,
        };
        let ((process, thread), (kind, name)) = (place.unwrap_or_default(), self.kinds.get(&id)?);
        let text = from.text()?.to_vec().into();
        let marker = Marker { kind: *kind, name: name.clone().into(), text };
        self.by_process.entry(process).or_default().push(Placed { time, thread, marker });
        Some(())
    }
}
