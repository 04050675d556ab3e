//! The sets of a cache beyond the first level, each in order of use.
//!
//! The words are atomic so that threads and processes can share them. Two that change a set at
//! once may lose or double a line of it, and nothing worse.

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
    ways: &'a [AtomicU32],
    /// 30 bits that stand for the line, with [`USED`] and [`DIRTY`].
    key: u32,
}

impl<'a> Set<'a> {
    #[inline(always)]
    pub fn of(line: u64, shape: Shape, tags: &'a [AtomicU32]) -> Self {
        let ways = &tags[shape.set_of(line) * shape.ways..][..shape.ways];
        Self { ways, key: (scatter(line) >> 33) as u32 | USED | DIRTY }
    }

    /// Makes the line the newest, at the cost of the oldest if it was absent.
    #[inline(always)]
    pub fn touch(&self, soils: bool) -> Found {
        // The usual numbers of ways get unrolled loops.
        match self.ways.len() {
            8 => self.touch_among(8, soils),
            16 => self.touch_among(16, soils),
            ways => self.touch_among(ways, soils),
        }
    }

    #[inline(always)]
    fn touch_among(&self, ways: usize, soils: bool) -> Found {
        let mut newer = if soils { self.key } else { self.key & !DIRTY };
        for (age, way) in self.ways[..ways].iter().enumerate() {
            let tag = way.load(Relaxed);
            way.store(newer, Relaxed);
            if tag | DIRTY == self.key {
                let was_dirty = tag == self.key;
                if was_dirty {
                    self.ways[0].store(tag, Relaxed);
                }
                return Found { age, is_hit: true, was_dirty };
            }
            newer = tag;
        }
        Found { age: self.ways.len(), is_hit: false, was_dirty: false }
    }

    #[inline(always)]
    fn age(&self) -> Option<usize> {
        self.ways.iter().position(|way| way.load(Relaxed) | DIRTY == self.key)
    }

    /// Marks the line as dirty where it is. The level above has it, so it counts as a hit, and
    /// as clean if it is absent here.
    #[inline(always)]
    pub fn soil(&self) -> Found {
        let mut found = Found { age: 0, is_hit: true, was_dirty: false };
        if let Some(age) = self.age() {
            (found.age, found.was_dirty) = (age, self.ways[age].load(Relaxed) == self.key);
            self.ways[age].store(self.key, Relaxed);
        }
        found
    }

    /// Drops the line, and gives the age that it had.
    pub fn remove(&self) -> Option<usize> {
        let age = self.age()?;
        let mut older = 0;
        for way in self.ways[age..].iter().rev() {
            let tag = way.load(Relaxed);
            way.store(older, Relaxed);
            older = tag;
        }
        Some(age)
    }
}
