//! The marker file, which also takes comments.

use super::chunks::ChunkFile;
use super::definitions::shortened;
use super::encoding::{Encoder, marker, marker_scope, severity};
use purlin_analysis::text;
use purlin_format::annotations::{Marker, MarkerKind};
use std::collections::HashMap;
use std::io;
use std::path::Path;

pub struct Markers {
    file: ChunkFile,
    defined: HashMap<(&'static str, String), u32>,
}

impl Markers {
    pub fn create(path: &Path, chunk_size: usize) -> io::Result<Self> {
        Ok(Self { file: ChunkFile::create(path, chunk_size)?, defined: HashMap::new() })
    }

    pub fn add(&mut self, location: u64, time: u64, marker: &Marker) {
        let (group, severity) = match marker.kind {
            MarkerKind::Error => ("error", severity::HIGH),
            MarkerKind::Warning => ("warning", severity::MEDIUM),
            MarkerKind::Hint => ("hint", severity::LOW),
            MarkerKind::Comment => ("comment", severity::NONE),
            MarkerKind::DefinitionComment => ("definition-comment", severity::NONE),
        };
        let next = self.defined.len() as u32;
        let key = (group, text::from_bytes(&marker.name));
        let id = *self.defined.entry(key).or_insert_with_key(|(_, name)| {
            put(&mut self.file, marker::DEFINITION, |out| {
                out.u32(next).text(group).text(&shortened(name)).u8(severity);
            });
            next
        });
        let (duration, text) = (0, text::from_bytes(&marker.text));
        put(&mut self.file, marker::MARKER, |out| {
            out.u64(time).u64(duration).u32(id).u8(marker_scope::LOCATION).u64(location);
            out.text(&shortened(&text));
        });
    }

    pub fn finish(self) -> io::Result<()> {
        self.file.finish().map(drop)
    }
}

fn put(file: &mut ChunkFile, number: u8, fields: impl FnOnce(&mut Encoder)) {
    let mut bytes = Vec::new();
    Encoder(&mut bytes).record(number, fields);
    file.record(&bytes);
}
