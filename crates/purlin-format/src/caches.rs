//! The cache model's records: which caches it stood for, and what each counter's code did in them.

use crate::codec::{choices, fields};
use crate::options::values;
use crate::phases::PhaseId;
use crate::records::ThreadId;
use core::fmt;

/// The kind of the [`crate::records::Note`] which says that the model is off or less exact.
pub const INEXACT: &str = "cache-model";

/// Bursts take turns among this many groups, whose differences give an estimate's variance.
pub const GROUPS: usize = 4;

choices! {
    /// Which accesses the cache model sees.
    pub enum CacheSim {
        /// None.
        Off = 0,
        /// Those of bursts.
        Sampled = 1,
        /// All.
        Full = 2,
    }
}

impl CacheSim {
    /// What [`Self::parse`] wants.
    pub const WANTED: &str = "off, sampled or full";

    /// Its name in options.
    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Sampled => "sampled",
            Self::Full => "full",
        }
    }

    /// The reverse of [`Self::name`].
    pub fn parse(text: &str) -> Option<Self> {
        [Self::Off, Self::Sampled, Self::Full].into_iter().find(|mode| mode.name() == text)
    }
}

fields! {
    /// One cache.
    #[derive(Copy)]
    pub struct Level {
        /// Its capacity.
        pub bytes: u64,
        /// The lines in each of its sets.
        pub ways: u32,
    }
}

fields! {
    /// The data caches. The last level is shared; each thread has those above it to itself.
    #[derive(Copy)]
    pub struct Geometry {
        /// The bytes of a line, at every level.
        pub line: u32,
        /// The first level.
        pub l1: Level,
        /// The second level.
        pub l2: Level,
        /// The third level; zeros if the second is the last.
        pub l3: Level,
    }
}

impl Geometry {
    /// What [`Self::parse`] wants.
    pub const WANTED: &str = "two or three levels as SIZE:WAYS, such as \
        L1=32K:8,L2=512K:8,L3=32M:16,line=64, each larger than the one before (the last up to 4G, \
        the others 64M), with 1 to 64 ways and a line of 16, 32, 64, 128 or 256 bytes";
    /// The most ways that a set can have.
    pub const MAX_WAYS: u32 = 64;

    /// Reads `L1=32K:8,L2=512K:8,L3=32M:16,line=64`. `L3` and `line` may be left out.
    pub fn parse(text: &str) -> Option<Self> {
        let (mut levels, mut line) = ([None; 3], None);
        for part in text.split(',') {
            let (name, value) = part.split_once('=')?;
            let is_new = match name.trim().as_bytes() {
                [b'l' | b'L', number @ b'1'..=b'3'] => {
                    let (size, ways) = value.split_once(':')?;
                    let (bytes, ways) = (values::size(size.trim())?, ways.trim().parse().ok()?);
                    levels[usize::from(number - b'1')].replace(Level { bytes, ways }).is_none()
                }
                name if name.eq_ignore_ascii_case(b"line") => {
                    line.replace(value.trim().parse().ok()?).is_none()
                }
                _ => false,
            };
            is_new.then_some(())?;
        }
        let [l1, l2, l3] = levels;
        let line = line.unwrap_or(64);
        Some(Self { line, l1: l1?, l2: l2?, l3: l3.unwrap_or_default() }).filter(Self::is_valid)
    }

    /// Whether the model can stand for these caches.
    pub fn is_valid(&self) -> bool {
        let is_possible = |level: Level| {
            (1..=Self::MAX_WAYS).contains(&level.ways)
                && (u64::from(level.ways) * u64::from(self.line)..=4 << 30).contains(&level.bytes)
        };
        self.line.is_power_of_two()
            && (16..=256).contains(&self.line)
            && self.levels().all(is_possible)
            && self.levels().all(|level| level == self.last() || level.bytes <= 64 << 20)
            && self.levels().is_sorted_by(|inner, outer| inner.bytes < outer.bytes)
    }

    /// Whether there are three levels.
    pub fn has_l3(&self) -> bool {
        self.l3.bytes != 0
    }

    /// From the first level outwards.
    pub fn levels(&self) -> impl Iterator<Item = Level> {
        [self.l1, self.l2, self.l3].into_iter().take(if self.has_l3() { 3 } else { 2 })
    }

    /// The shared level.
    pub fn last(&self) -> Level {
        if self.has_l3() { self.l3 } else { self.l2 }
    }
}

/// As [`Geometry::parse`] reads it.
impl fmt::Display for Geometry {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (number, Level { bytes, ways }) in (1..).zip(self.levels()) {
            let power = (bytes.trailing_zeros() / 10).min(3);
            let unit = ["", "K", "M", "G"][power as usize];
            write!(out, "L{number}={}{unit}:{ways},", bytes >> (10 * power))?;
        }
        write!(out, "line={}", self.line)
    }
}

fields! {
    /// Says that the process's accesses go to the cache model.
    pub struct CacheModel {
        /// Which of them.
        pub mode: CacheSim,
        /// The user chose the geometry: it need not be this machine's.
        pub is_chosen: bool,
        /// The caches.
        pub geometry: Geometry,
    }
}

fields! {
    /// The model has measured one thread's runs of one counter's code. Its changing words are
    /// a [`Lines`].
    pub struct Measured {
        /// The thread.
        pub thread: ThreadId,
        /// The number of the [`crate::work::Counter`].
        pub counter: u32,
        /// The group of bursts, below [`GROUPS`]; 0 under [`CacheSim::Full`].
        pub group: u32,
        /// The phase of those runs, if they surely had one.
        pub phase: PhaseId,
    }
}

/// Indices of the changing words of a [`Measured`]. [`Lines`] explains them.
pub mod word {
    /// Runs.
    pub const RUNS: usize = 0;
    /// Fills from L2, and then the write-backs to it.
    pub const L2: usize = 1;
    /// The same of L3.
    pub const L3: usize = 3;
    /// The same of DRAM.
    pub const DRAM: usize = 5;
    /// Bytes of non-temporal stores.
    pub const NON_TEMPORAL_BYTES: usize = 7;
    /// Doubtful misses.
    pub const DOUBTFUL_MISSES: usize = 8;
    /// Doubtful hits.
    pub const DOUBTFUL_HITS: usize = 9;
    /// The number of words.
    pub const COUNT: usize = 10;
}

/// The lines that pass between one level and the one above it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Exchange {
    /// Those that it gave: the misses of the level above.
    pub fills: u64,
    /// Those that it will take back, counted when they became dirty above.
    pub write_backs: u64,
}

/// What some runs of a counter's code did in the caches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lines {
    /// The runs of its block; each round of a loop is one.
    pub runs: u64,
    /// Between L2 and L1.
    pub l2: Exchange,
    /// Between L3 and L2; zeros without an L3.
    pub l3: Exchange,
    /// Between DRAM and the last level.
    pub dram: Exchange,
    /// Bytes, not lines, that were stored straight to DRAM.
    pub non_temporal_bytes: u64,
    /// Those of DRAM's fills that may have been hits: the burst had not yet renewed their set.
    pub doubtful_misses: u64,
    /// Hits in the last level that may have been fills: an earlier burst had left their line.
    pub doubtful_hits: u64,
}

impl Lines {
    /// Reads the changing words of a [`Measured`].
    pub fn from_words(words: [u64; word::COUNT]) -> Self {
        let exchange = |at: usize| Exchange { fills: words[at], write_backs: words[at + 1] };
        Self {
            runs: words[word::RUNS],
            l2: exchange(word::L2),
            l3: exchange(word::L3),
            dram: exchange(word::DRAM),
            non_temporal_bytes: words[word::NON_TEMPORAL_BYTES],
            doubtful_misses: words[word::DOUBTFUL_MISSES],
            doubtful_hits: words[word::DOUBTFUL_HITS],
        }
    }
}
