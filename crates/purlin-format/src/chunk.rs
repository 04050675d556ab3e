//! The header that makes a chunk of events decodable alone.

use crate::records::{ClockReading, ThreadId};
use xxhash_rust::xxh3::xxh3_64;

/// A place in a thread's events.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    /// The chunk's sequence number, from 1.
    pub chunk: u32,
    /// The bytes of events before it in that chunk.
    pub offset: u32,
}

impl Position {
    /// Both numbers in one word, which a single store can change.
    #[inline(always)]
    pub fn to_word(self) -> u64 {
        u64::from(self.chunk) << 32 | u64::from(self.offset)
    }

    /// The reverse of [`Self::to_word`].
    pub fn from_word(word: u64) -> Self {
        Self { chunk: (word >> 32) as u32, offset: word as u32 }
    }
}

/// What precedes a chunk's events.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ChunkHeader {
    /// Whose events they are.
    pub thread: ThreadId,
    /// The chunk's sequence number and the length of its events.
    pub end: Position,
    /// The time that the first event counts from.
    pub start: u64,
    /// The thread's events from here up to this chunk are withdrawn.
    pub rewind_to: Option<Position>,
    /// The clocks when the chunk was written out.
    pub sealed: ClockReading,
    /// The checksum of the events.
    pub checksum: u64,
}

impl ChunkHeader {
    /// The bytes that a header takes.
    pub const BYTES: usize = 72;
    /// Its first bytes, by which a reader finds the next chunk after damage.
    pub const MAGIC: [u8; 4] = *b"\xb7PCK";
    /// No chunk holds more bytes of events.
    pub const MAX_EVENT_BYTES: u32 = 1 << 26;

    /// The checksum of a chunk's events.
    pub fn checksum_of(events: &[u8]) -> u64 {
        xxh3_64(events)
    }

    /// Encodes the header, with a checksum of its own.
    pub fn to_bytes(&self) -> [u8; Self::BYTES] {
        let words = [
            u64::from(self.thread.0) << 32 | u64::from(u32::from_le_bytes(Self::MAGIC)),
            self.end.to_word(),
            self.start,
            self.rewind_to.map_or(0, Position::to_word),
            self.sealed.ticks,
            self.sealed.monotonic,
            self.sealed.wall,
            self.checksum,
        ];
        let mut bytes = [0; Self::BYTES];
        for (slot, word) in bytes.as_chunks_mut().0.iter_mut().zip(words) {
            *slot = word.to_le_bytes();
        }
        let (covered, check) = bytes.split_at_mut(Self::BYTES - 8);
        check.copy_from_slice(&xxh3_64(covered).to_le_bytes());
        bytes
    }

    /// Decodes a header, if `bytes` starts with an intact one.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let bytes = bytes.get(..Self::BYTES).filter(|bytes| bytes.starts_with(&Self::MAGIC))?;
        let [first, end, start, rewind_to, ticks, monotonic, wall, checksum, check] =
            crate::live::words_of(bytes)?;
        let end = Position::from_word(end);
        let intact = check == xxh3_64(&bytes[..Self::BYTES - 8]);
        (intact && end.offset <= Self::MAX_EVENT_BYTES).then_some(Self {
            thread: ThreadId((first >> 32) as u32),
            end,
            start,
            rewind_to: (rewind_to != 0).then(|| Position::from_word(rewind_to)),
            sealed: ClockReading { ticks, monotonic, wall },
            checksum,
        })
    }
}
