//! The sets of a cache beyond the first level, each in order of use.
//!
//! The words are atomic so that threads and processes can share them. Two that change a set at
//! once may lose or double a line of it, and nothing worse.

use crate::vector::{LANES, Vector};
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;
use purlin_format::caches::Level;

/// A tag's lowest bit and its highest. A word of zeros is an empty way.
const DIRTY: u32 = 1;
const USED: u32 = 1 << 31;

/// Spreads neighbouring numbers over the high bits.
#[inline(always)]
pub fn scatter(number: u64) -> u64 {
    number.wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// How a cache's lines are divided.
#[derive(Clone, Copy)]
pub struct Shape {
    pub sets: usize,
    pub ways: usize,
    /// Saves the division if the sets are a power of two.
    mask: Option<u32>,
}

impl Shape {
    pub fn new(level: Level, line: u32) -> Self {
        let sets = (level.bytes / u64::from(line) / u64::from(level.ways)).max(1) as u32;
        let mask = sets.is_power_of_two().then(|| sets - 1);
        Self { sets: sets as usize, ways: level.ways as usize, mask }
    }

    pub fn lines(self) -> usize {
        self.sets * self.ways
    }

    /// The vectors that a set takes. Lanes beyond its ways hold lines that it has lost.
    #[inline(always)]
    pub fn vectors(self) -> usize {
        self.ways.div_ceil(LANES)
    }

    /// The words that all sets take.
    pub fn words(self) -> usize {
        self.sets * self.vectors() * LANES
    }

    #[inline(always)]
    pub fn set_of(self, line: u64) -> usize {
        self.mask.map_or_else(|| line as u32 % self.sets as u32, |mask| line as u32 & mask) as usize
    }
}

/// What a set knew of a line.
#[derive(Clone, Copy)]
pub struct Found {
    /// How many other lines have been used since; the number of ways if it was absent.
    pub age: usize,
    pub is_hit: bool,
    pub was_dirty: bool,
}

/// One line's set.
pub struct Set<'a> {
    tags: &'a [AtomicU32],
    ways: usize,
    /// 30 bits that stand for the line, with [`USED`] and [`DIRTY`].
    key: u32,
}

impl<'a> Set<'a> {
    /// `vectors` is the shape's. Where it is a constant, the set's loops are unrolled.
    #[inline(always)]
    pub fn of(line: u64, shape: Shape, vectors: usize, tags: &'a [AtomicU32]) -> Self {
        let start = shape.set_of(line) * vectors * LANES;
        let tags = &tags[start..start + vectors * LANES];
        Self { tags, ways: shape.ways, key: (scatter(line) >> 33) as u32 | USED | DIRTY }
    }

    /// Where its vectors start, the last first.
    #[inline(always)]
    fn starts(&self) -> impl Iterator<Item = usize> + use<> {
        (0..self.tags.len() / LANES).rev().map(|vector| vector * LANES)
    }

    #[inline(always)]
    fn age(&self) -> Option<usize> {
        let (key, dirty) = (Vector::splat(self.key), Vector::splat(DIRTY));
        let matches = |start| Vector::load(&self.tags[start..]).matches(key, dirty);
        let all = self.starts().fold(0, |all, start| all << LANES | matches(start));
        Some(all.trailing_zeros() as usize).filter(|&age| age < self.ways)
    }

    /// A vector as it is once `newest` has been put before all tags.
    #[inline(always)]
    fn shifted(&self, start: usize, newest: u32) -> Vector {
        match start {
            0 => Vector::load(self.tags).after(newest),
            _ => Vector::load(&self.tags[start - 1..]),
        }
    }

    /// Makes the line the newest, at the cost of the oldest if it was absent.
    #[inline(always)]
    pub fn touch(&self, soils: bool) -> Found {
        let newest = self.key & !DIRTY | u32::from(soils);
        let Some(age) = self.age() else {
            self.starts().for_each(|start| self.shifted(start, newest).store(&self.tags[start..]));
            return Found { age: self.ways, is_hit: false, was_dirty: false };
        };
        let (dirty, limit) = (self.tags[age].load(Relaxed) & DIRTY, Vector::splat(age as u32));
        for start in self.starts() {
            let tags = &self.tags[start..];
            self.shifted(start, newest | dirty).up_to(start, limit, Vector::load(tags)).store(tags);
        }
        Found { age, is_hit: true, was_dirty: dirty != 0 }
    }

    /// Marks the line as dirty where it is. The level above has it, so it counts as a hit, and
    /// as clean if it is absent here.
    #[inline(always)]
    pub fn soil(&self) -> Found {
        let mut found = Found { age: 0, is_hit: true, was_dirty: false };
        if let Some(age) = self.age() {
            (found.age, found.was_dirty) = (age, self.tags[age].load(Relaxed) == self.key);
            self.tags[age].store(self.key, Relaxed);
        }
        found
    }

    /// Drops the line, and gives the age that it had.
    #[inline(always)]
    pub fn remove(&self) -> Option<usize> {
        let age = self.age()?;
        let mut older = 0;
        for way in self.tags[age..self.ways].iter().rev() {
            let tag = way.load(Relaxed);
            way.store(older, Relaxed);
            older = tag;
        }
        Some(age)
    }
}
