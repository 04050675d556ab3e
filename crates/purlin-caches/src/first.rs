//! The first level, which nearly every access ends in. A hit moves nothing and searches nothing:
//! a hint leads to the line's slot, which gets a new stamp.

use crate::sets::{Shape, scatter};
use alloc::boxed::Box;
use alloc::vec;
use purlin_translate::AccessKind;

const HINT_BITS: u32 = 12;
/// A tag is its line times 4, plus the highest [`AccessKind`] that needs nothing of the next level.
const CLEAN: u64 = AccessKind::Read as u64;
const DIRTY: u64 = AccessKind::Modify as u64;
const EMPTY: Slot = Slot { tag: 1 << 62, stamp: 0 };
/// Stamps leave room for a way's number, so that one minimum finds the oldest way.
pub const STAMP_STEP: u64 = purlin_format::caches::Geometry::MAX_WAYS as u64;

#[derive(Clone, Copy)]
struct Slot {
    tag: u64,
    stamp: u64,
}

/// What an access has to ask of the next level.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Nothing,
    /// The line was there, and has become dirty.
    WriteBack,
    Fill,
}

pub struct First {
    shape: Shape,
    slots: Box<[Slot]>,
    /// By a hash of a line: the slot that it had last, unless another has taken the hint.
    hints: Box<[u32; 1 << HINT_BITS]>,
}

#[inline(always)]
fn hint_of(line: u64) -> usize {
    (scatter(line) >> (64 - HINT_BITS)) as usize
}

/// The part of a [`First`] that a hit needs, in a form that stays in registers.
pub struct Hits<'a> {
    slots: &'a mut [Slot],
    hints: &'a [u32; 1 << HINT_BITS],
}

impl Hits<'_> {
    /// Makes an access, whose kind has this number, if it is a hit that needs nothing. `false` may
    /// also be a wrong hint.
    #[inline(always)]
    pub fn hit(&mut self, line: u64, kind: u64, stamp: u64) -> bool {
        // One comparison asks whether the line is the same, and its state enough.
        match self.slots.get_mut(self.hints[hint_of(line)] as usize) {
            Some(slot) if (slot.tag ^ (line << 2 | 3)) + kind <= 3 => {
                slot.stamp = stamp;
                true
            }
            _ => false,
        }
    }
}

impl First {
    pub fn new(shape: Shape) -> Self {
        let hints = Box::new([0; 1 << HINT_BITS]);
        Self { shape, slots: vec![EMPTY; shape.lines()].into(), hints }
    }

    #[inline(always)]
    pub fn hits(&mut self) -> Hits<'_> {
        Hits { slots: &mut self.slots, hints: &self.hints }
    }

    #[inline(always)]
    pub fn touch(&mut self, line: u64, soils: bool, stamp: u64) -> Need {
        // The usual numbers of ways get unrolled loops.
        match self.shape.ways {
            8 => self.touch_among(8, line, soils, stamp),
            12 => self.touch_among(12, line, soils, stamp),
            ways => self.touch_among(ways, line, soils, stamp),
        }
    }

    #[inline(always)]
    fn touch_among(&mut self, ways: usize, line: u64, soils: bool, stamp: u64) -> Need {
        let start = self.shape.set_of(line) * ways;
        let set = &mut self.slots[start..][..ways];
        let (mut oldest, mut found) = (u64::MAX, None);
        for (way, slot) in set.iter().enumerate() {
            if slot.tag >> 2 == line {
                found = Some(way);
                break;
            }
            oldest = oldest.min(slot.stamp + way as u64);
        }
        let way = found.unwrap_or((oldest % STAMP_STEP) as usize);
        let was_dirty = found.is_some() && set[way].tag & DIRTY != 0;
        set[way] = Slot { tag: line << 2 | if soils || was_dirty { DIRTY } else { CLEAN }, stamp };
        self.hints[hint_of(line)] = (start + way) as u32;
        match found {
            None => Need::Fill,
            Some(_) if soils && !was_dirty => Need::WriteBack,
            Some(_) => Need::Nothing,
        }
    }

    pub fn remove(&mut self, line: u64) {
        let set = &mut self.slots[self.shape.set_of(line) * self.shape.ways..][..self.shape.ways];
        if let Some(slot) = set.iter_mut().find(|slot| slot.tag >> 2 == line) {
            *slot = EMPTY;
        }
    }
}
