//! The layout of a live file, in little-endian 64-bit words: a header, then records.
//!
//! A record is two framing words, fields that never change, and words that do.

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Indices of the header's words.
pub mod header {
    /// The value of word 0.
    pub const MAGIC: u64 = u64::from_le_bytes(*b"PURLLIVE");
    /// The format version.
    pub const VERSION: usize = 1;
    /// A checked value: how many records have been written, to notice a truncated file.
    pub const RECORDS: usize = 2;
    /// Who may note the ending: the parent's pid, the start time, and a hash of the boot id.
    pub const IDENTITY: usize = 4;
    /// A checked value: the ending as the process saw it, monotonic time, wall time.
    pub const OWN_ENDING: usize = 8;
    /// The same as its parent saw it.
    pub const OBSERVED_ENDING: usize = 12;
    /// A checked value: the error number that stopped all recording, and when.
    pub const PROFILE_FAILURE: usize = 16;
    /// A checked value: the error number that stopped the trace, and when.
    pub const TRACE_FAILURE: usize = 19;
    /// A cell: a serial number, the newest clock reading, peak resident bytes.
    pub const PULSE: usize = 24;
    /// A cell: a serial number, ticks of ended pauses, the start of the current one or 0.
    pub const PAUSE: usize = 40;
    /// A checked value: the monotonic time at which `purlin run` last saw the process, if it then
    /// vanished without an ending.
    pub const LAST_SEEN: usize = 62;
    /// The header's length.
    pub const WORDS: usize = 64;
}

/// Indices of a thread's changing words.
pub mod thread {
    /// The MPI site entered last, plus [`OPEN`] until it is left.
    pub const CURRENT: usize = 0;
    /// The flag in [`CURRENT`].
    pub const OPEN: u64 = 1 << 32;
    /// When that node was entered.
    pub const ENTERED: usize = 1;
    /// The [`super::check`] of the node, [`ENTERED`], [`WAITING`] and the details in use.
    pub const CHECK: usize = 2;
    /// What the call waits for: a kind, plus 256 times the number of details.
    pub const WAITING: usize = 3;
    /// A kind: each detail is a [`super::Endpoint`].
    pub const WAITING_FOR_PEERS: u64 = 1;
    /// The same, but the list lacks some.
    pub const WAITING_FOR_SOME_PEERS: u64 = 2;
    /// A kind: the details are the communicator's key, its group and remote group (low and high
    /// half), the operation's sequence number, and the root as an [`super::Endpoint`].
    pub const WAITING_IN_COLLECTIVE: u64 = 3;
    /// The details.
    pub const DETAILS: usize = 4;
    /// How many there can be.
    pub const MAX_DETAILS: usize = 8;
    /// A checked value: how many chunks the thread has handed to the events file.
    pub const CHUNKS: usize = DETAILS + MAX_DETAILS;
    /// The number of changing words.
    pub const WORDS: usize = CHUNKS + 2;
}

/// Indices of an event buffer's changing words. A chunk header and its events follow them.
pub mod buffer {
    /// The [`crate::chunk::Position`] after the last whole event; 0 while the buffer is idle.
    pub const END: usize = 0;
    /// The value of [`END`] at which the run of polls below is open. Writing the run as an
    /// event changes [`END`], so one store moves it and a kill cannot double it.
    pub const POLLS_AT: usize = 1;
    /// When the run began.
    pub const POLLS_START: usize = 2;
    /// When its last poll ended.
    pub const POLLS_END: usize = 3;
    /// Its sites: node, calls and ticks each. Unused ones have no calls.
    pub const POLL_SITES: usize = 4;
    /// How many sites a run can have.
    pub const MAX_POLL_SITES: usize = 8;
    /// The number of these words.
    pub const WORDS: usize = POLL_SITES + 3 * MAX_POLL_SITES;
}

/// A world rank and a tag; either is absent if it is a wildcard or not known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Endpoint {
    /// The world rank.
    pub rank: Option<u32>,
    /// The tag.
    pub tag: Option<u32>,
    /// Whether the message goes to that rank, and does not come from it.
    pub is_send: bool,
}

impl Endpoint {
    const SEND: u64 = 1 << 31;

    /// Each number plus one, or 0; the rank in the low half, whose top bit marks a send.
    #[inline(always)]
    pub fn to_word(self) -> u64 {
        let half = |value: Option<u32>| u64::from(value.map_or(0, |value| value.wrapping_add(1)));
        half(self.tag) << 32 | half(self.rank) | if self.is_send { Self::SEND } else { 0 }
    }

    /// The reverse of [`Self::to_word`].
    pub fn from_word(word: u64) -> Self {
        Self {
            rank: ((word & !Self::SEND) as u32).checked_sub(1),
            tag: ((word >> 32) as u32).checked_sub(1),
            is_send: word & Self::SEND != 0,
        }
    }
}

/// How a process image ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It exited with this status.
    Exit(u8),
    /// This signal killed it.
    Signal(u8),
    /// Another image replaced it.
    Exec,
    /// It is still running.
    Running,
    /// It left no word and is gone, or runs on another host.
    Unknown,
}

impl Ending {
    /// The word for the header. The last three are never stored: readers work them out.
    pub fn to_word(self) -> u64 {
        match self {
            Self::Exit(status) => 0x100 | u64::from(status),
            Self::Signal(signal) => 0x200 | u64::from(signal),
            Self::Exec | Self::Running | Self::Unknown => 0,
        }
    }

    /// The reverse of [`Self::to_word`].
    pub fn from_word(word: u64) -> Self {
        match word >> 8 {
            1 => Self::Exit(word as u8),
            2 => Self::Signal(word as u8),
            _ => Self::Unknown,
        }
    }
}

impl core::fmt::Display for Ending {
    fn fmt(&self, out: &mut core::fmt::Formatter) -> core::fmt::Result {
        match self {
            Self::Exit(status) => write!(out, "exit {status}"),
            Self::Signal(signal) => write!(out, "signal {signal}"),
            Self::Exec => out.write_str("exec"),
            Self::Running => out.write_str("running"),
            Self::Unknown => out.write_str("unknown"),
        }
    }
}

/// The word after a checked value. It is cheap enough for every call, and never matches zeros.
#[inline(always)]
pub fn check(words: &[u64]) -> u64 {
    extend_check(0x7075_726c_696e_2d31, words)
}

/// Continues a [`check`] over more words.
#[inline(always)]
pub fn extend_check(check: u64, words: &[u64]) -> u64 {
    words.iter().fold(check, |check, &word| check.rotate_left(23).wrapping_add(word))
}

/// The words of a cell with `values` words: two copies of a checked value, written one after the
/// other, so that one is whole at every moment. The value's first word counts up.
pub const fn cell_words(values: usize) -> usize {
    2 * (values + 1)
}

/// The framing of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Framing {
    /// The record's tag.
    pub tag: u8,
    /// The bytes of its fields. Zeros pad them to a whole word.
    pub field_bytes: usize,
    /// The number of its changing words.
    pub changing_words: usize,
}

impl Framing {
    const MAGIC: u64 = 0xa5;
    /// Neither length can exceed this.
    pub const MAX_LENGTH: usize = (1 << 24) - 1;

    /// The record's first word, which is written last.
    pub fn to_word(self) -> u64 {
        Self::MAGIC
            | u64::from(self.tag) << 8
            | (self.field_bytes as u64) << 16
            | (self.changing_words as u64) << 40
    }

    /// Decodes a word that may be a record's first.
    pub fn from_word(word: u64) -> Option<Self> {
        (word & 0xff == Self::MAGIC).then_some(Self {
            tag: (word >> 8) as u8,
            field_bytes: (word >> 16) as usize & Self::MAX_LENGTH,
            changing_words: (word >> 40) as usize,
        })
    }

    /// The record's second word: its serial number, from 0, and a checksum.
    pub fn seal(self, serial: u32, fields: &[u8]) -> u64 {
        let checksum = xxh3_64_with_seed(fields, check(&[self.to_word(), serial.into()]));
        checksum << 32 | u64::from(serial)
    }

    /// The index of the first changing word.
    pub fn changing_start(self) -> usize {
        2 + self.field_bytes.div_ceil(8)
    }

    /// The record's whole length.
    pub fn words(self) -> usize {
        self.changing_start() + self.changing_words
    }
}

/// The first `N` words of `bytes`.
pub fn words_of<const N: usize>(bytes: &[u8]) -> Option<[u64; N]> {
    Some(bytes.as_chunks().0.first_chunk()?.map(u64::from_le_bytes))
}

/// The checked value of `N` words that starts `bytes`, if it is whole.
pub fn checked_value<const N: usize>(bytes: &[u8]) -> Option<[u64; N]> {
    let value = words_of(bytes)?;
    (words_of(bytes.get(8 * N..)?)? == [check(&value)]).then_some(value)
}
