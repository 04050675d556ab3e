//! The anchor file, which says how to read the others.

use super::{Decoder, Encoder, LITTLE_ENDIAN, frame};

const MAGIC: &str = "OTF2";
/// The layouts of this file and of the others.
const LAYOUTS: [u8; 2] = [3, 2];

/// The contents of `NAME.otf2`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Anchor {
    /// OTF2's major, minor and bug-fix version.
    pub version: [u8; 3],
    /// The size of a chunk of events.
    pub event_chunk: u64,
    /// The size of a chunk of definitions or markers.
    pub definition_chunk: u64,
    /// [`Self::PLAIN`] for ordinary files, 2 for SIONlib's containers.
    pub substrate: u8,
    /// [`Self::PLAIN`] for none.
    pub compression: u8,
    /// The number of locations.
    pub locations: u64,
    /// The number of global definitions.
    pub definitions: u64,
    /// Where the trace was taken.
    pub machine: String,
    /// By which tool.
    pub creator: String,
    /// Free text.
    pub description: String,
    /// Names such as `TOOL::KEY`, and their values.
    pub properties: Vec<(String, String)>,
    /// Tells traces apart.
    pub id: u64,
}

impl Anchor {
    /// The usual substrate and compression.
    pub const PLAIN: u8 = 1;

    /// The file's bytes.
    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = vec![frame::CHUNK, LITTLE_ENDIAN];
        let mut out = Encoder(&mut bytes);
        out.text(MAGIC).0.extend(LAYOUTS.into_iter().chain(self.version));
        out.full(self.event_chunk).full(self.definition_chunk);
        out.u8(self.substrate).u8(self.compression).full(self.locations).full(self.definitions);
        out.text(&self.machine).text(&self.creator).text(&self.description);
        out.0.extend((self.properties.len() as u32).to_le_bytes());
        for (name, value) in &self.properties {
            out.text(name).text(value);
        }
        let snapshots_and_thumbnails = 0;
        out.full(self.id).full(snapshots_and_thumbnails);
        out.u8(frame::END_OF_FILE).u8(frame::END_OF_BUFFER).u8(frame::END_OF_CHUNK);
        bytes
    }

    /// The reverse of [`Self::encode`], also for earlier layouts.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let text = |from: &mut Decoder| Some(String::from_utf8_lossy(from.text()?).into_owned());
        let from = &mut Decoder::of_chunk(bytes)?;
        let layout = text(from).filter(|magic| magic == MAGIC).and(from.take(2))?[0];
        let mut anchor = Self {
            version: from.take(3)?.try_into().ok()?,
            event_chunk: from.full()?,
            definition_chunk: from.full()?,
            substrate: from.u8()?,
            compression: from.u8()?,
            locations: from.full()?,
            definitions: from.full()?,
            machine: text(from)?,
            creator: text(from)?,
            description: text(from)?,
            ..Self::default()
        };
        if layout >= 2 {
            for _ in 0..from.fixed(4)? {
                anchor.properties.push((text(from)?, text(from)?));
            }
            anchor.id = from.full()?;
        }
        Some(anchor)
    }
}
