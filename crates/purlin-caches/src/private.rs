//! One thread's private levels, and an access's way through all levels.
//!
//! No level is inclusive: each keeps the lines that it was last asked for. A write-back is counted
//! at once where a level's copy becomes dirty, so that the code which wrote is charged with it.

use crate::first::{First, Need, STAMP_STEP};
use crate::last::{Knowledge, LastLevel};
use crate::sets::{Found, Set, Shape};
use alloc::boxed::Box;
use core::hint::cold_path;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU32, AtomicU64};
use purlin_format::caches::{Geometry, word};
use purlin_translate::{Access, AccessKind};

/// What one counter's code has done, by [`word`]. One thread writes it, while a reader may look.
pub type Tally = [AtomicU64; word::COUNT];

#[inline(always)]
fn add(tally: &Tally, word: usize, count: u64) {
    tally[word].store(tally[word].load(Relaxed).wrapping_add(count), Relaxed);
}

/// Counts a level's answer to the level above, and to its dirty line.
#[inline(always)]
fn count_beyond(tally: &Tally, next: usize, found: Found, soils: bool) {
    if !found.is_hit {
        add(tally, next, 1);
    }
    if soils && !found.was_dirty {
        add(tally, next + 1, 1);
    }
}

/// Adds the runs that begin among some accesses to their counters' tallies.
pub fn count_runs<'t>(accesses: &[Access], mut tally_of: impl FnMut(u32) -> &'t Tally) {
    for access in accesses.iter().filter(|access| access.starts_run()) {
        add(tally_of(access.counter()), word::RUNS, 1);
    }
}

/// The caches as one thread sees them.
pub struct Core<'a> {
    line_bits: u32,
    stamp: u64,
    first: First,
    /// L2, unless that is the last level.
    middle: Option<(Shape, Box<[AtomicU32]>)>,
    last: LastLevel<'a>,
    burst: Option<u32>,
    /// Lines that the burst had not used before, or had lost again.
    arrivals: u32,
    /// The line of the latest non-temporal store, if no level can have got it since.
    bypassed: Option<u64>,
}

impl<'a> Core<'a> {
    /// Empty private levels above `last`.
    pub fn new(geometry: &Geometry, last: LastLevel<'a>) -> Self {
        let middle = geometry.has_l3().then(|| Shape::new(geometry.l2, geometry.line));
        let empty = |shape: Shape| (0..shape.lines()).map(|_| AtomicU32::new(0)).collect();
        Self {
            line_bits: geometry.line.ilog2(),
            stamp: 0,
            first: First::new(Shape::new(geometry.l1, geometry.line)),
            middle: middle.map(|shape| (shape, empty(shape))),
            last,
            burst: None,
            arrivals: 0,
            bypassed: None,
        }
    }

    /// The thread may have moved to a CPU with another last level.
    pub fn move_to(&mut self, last: LastLevel<'a>) {
        self.last = last;
    }

    /// Its last level.
    pub fn last_level(&self) -> &LastLevel<'a> {
        &self.last
    }

    /// Simulates accesses, and adds what they do to their counters' tallies. Without a `burst` the
    /// model has seen all earlier ones, and has no doubts. Gives the lines that arrived in the
    /// last level.
    pub fn run<'t>(
        &mut self,
        accesses: &[Access],
        burst: Option<u32>,
        tally_of: impl FnMut(u32) -> &'t Tally,
    ) -> u32 {
        (self.burst, self.arrivals, self.bypassed) = (burst, 0, None);
        match self.line_bits {
            6 => self.run_with::<6>(accesses, tally_of),
            _ => self.run_with::<0>(accesses, tally_of),
        }
        self.arrivals
    }

    /// `BITS` is the line's, or 0 for any: a constant shift is much cheaper.
    #[inline(never)]
    fn run_with<'t, const BITS: u32>(
        &mut self,
        accesses: &[Access],
        mut tally_of: impl FnMut(u32) -> &'t Tally,
    ) {
        let line_bits = if BITS == 0 { self.line_bits } else { BITS };
        let (mut hits, mut stamp) = (self.first.hits(), self.stamp);
        for access in accesses {
            let (address, bytes) = (access.address() as u64, access.bytes() as u64);
            if bytes == 0 {
                cold_path();
                continue;
            }
            let (line, kind) = (address >> line_bits, access.kind_number());
            let last = address.wrapping_add(bytes - 1) >> line_bits;
            stamp += 2 * STAMP_STEP;
            let missed = if !hits.hit(line, kind, stamp - STAMP_STEP) {
                line
            } else if last <= line || last == line + 1 && hits.hit(last, kind, stamp) {
                continue;
            } else {
                line + 1
            };
            cold_path();
            stamp = self.go_on(access, missed, stamp, tally_of(access.counter()));
            hits = self.first.hits();
        }
        self.stamp = stamp;
    }

    /// Makes the rest of an access, from the first line that was no plain hit. Gives the stamp.
    #[inline(never)]
    fn go_on(&mut self, access: &Access, mut line: u64, mut stamp: u64, tally: &Tally) -> u64 {
        let (bytes, kind) = (access.bytes() as u64, access.kind_number());
        let last = (access.address() as u64).wrapping_add(bytes - 1) >> self.line_bits;
        if kind == AccessKind::NonTemporal as u64 {
            add(tally, word::NON_TEMPORAL_BYTES, bytes);
            (line..=last).for_each(|line| self.bypass(line));
            return stamp;
        }
        loop {
            self.touch(line, kind != AccessKind::Read as u64, stamp, tally);
            loop {
                if line >= last {
                    return stamp;
                }
                (line, stamp) = (line + 1, stamp + STAMP_STEP);
                if !self.first.hits().hit(line, kind, stamp) {
                    break;
                }
            }
        }
    }

    #[inline(always)]
    fn touch(&mut self, line: u64, soils: bool, stamp: u64, tally: &Tally) {
        let mut need = self.first.touch(line, soils, stamp);
        if need == Need::Nothing {
            return;
        }
        self.bypassed = None;
        add(tally, word::L2, u64::from(need == Need::Fill));
        add(tally, word::L2 + 1, u64::from(soils));
        if let Some((shape, tags)) = &self.middle {
            let set = Set::of(line, *shape, tags);
            let found = if need == Need::Fill { set.touch(soils) } else { set.soil() };
            count_beyond(tally, word::L3, found, soils);
            need = match found {
                Found { is_hit: false, .. } => Need::Fill,
                Found { was_dirty: false, .. } if soils => Need::WriteBack,
                _ => return,
            };
        }
        let set = self.last.set(line);
        let found = if need == Need::Fill { set.touch(soils) } else { set.soil() };
        count_beyond(tally, word::DRAM, found, soils);
        if let (Need::Fill, Some(burst)) = (need, self.burst) {
            let knowledge = self.last.learn(line, found, burst);
            self.arrivals += u32::from(knowledge != Knowledge::Hit);
            if knowledge == Knowledge::Doubtful {
                let word = if found.is_hit { word::DOUBTFUL_HITS } else { word::DOUBTFUL_MISSES };
                add(tally, word, 1);
            }
        }
    }

    /// A non-temporal store takes its line out of every level.
    #[inline(never)]
    fn bypass(&mut self, line: u64) {
        if self.bypassed.replace(line) != Some(line) {
            self.first.remove(line);
            if let Some((shape, tags)) = &self.middle {
                Set::of(line, *shape, tags).remove();
            }
            self.last.remove(line, self.burst);
        }
    }
}
