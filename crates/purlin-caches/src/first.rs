//! The first level, which nearly every access ends in. A hit moves nothing and searches nothing:
//! a hint leads to the line's slot, which gets a new stamp.

use crate::outer::Need;
use crate::sets::{Shape, scatter};
use alloc::boxed::Box;
use core::arch::asm;
use core::hint::select_unpredictable;
use core::ops::Range;
use core::slice::Iter;
use purlin_format::caches::{Geometry, Level};
use purlin_translate::Access;

const HINT_BITS: u32 = 12;

/// The words of a slot: the address of its line, its state and its stamp. A slot goes by the
/// index of its first word.
const BASE: usize = 0;
const STATE: usize = 1;
const STAMP: usize = 2;
const SLOT: usize = 3;

/// An address that no program can use, and that starts no line.
const NOWHERE: u64 = 0xa5a5_a5a5_a5a5_a5a5;
/// A state is a mask for an access's tag. What it leaves is the distance to the last byte if the
/// slot can serve the access by itself, and more than a line if not.
const DIRTY: u64 = (Access::LAST_BYTE | Access::IS_UNUSUAL) as u64;
const CLEAN: u64 = DIRTY | Access::STORES as u64;
/// A stamp is a time plus its slot, so that one minimum finds a set's oldest way.
const TIME_STEP: u64 = (SLOT * Geometry::MAX_WAYS as usize).next_power_of_two() as u64;

pub struct First {
    pub shape: Shape,
    /// Scatters the addresses of lines as [`scatter`] does their numbers.
    multiplier: u64,
    slots: Box<[u64]>,
    /// By a hash of a line: the slot that it had last, unless another has taken the hint.
    hints: [u16; 1 << HINT_BITS],
}

/// The line's bytes and the ways, apart from a [`First`] so that they can be constants.
#[derive(Clone, Copy)]
pub struct Sizes {
    pub line: u64,
    pub ways: usize,
}

/// Grows with each access.
#[derive(Clone, Copy, Default)]
pub struct Time(u64);

impl First {
    pub fn new(level: Level, line: u32) -> Self {
        let shape = Shape::new(level, line);
        let empty = |number| [NOWHERE, CLEAN, (SLOT * number) as u64];
        Self {
            shape,
            multiplier: scatter(1) / u64::from(line),
            slots: (0..shape.lines()).flat_map(empty).collect(),
            hints: [0; _],
        }
    }

    /// Makes the accesses at the front that hit within one line and need nothing of the next
    /// level. Takes and gives the first that does more, or has a wrong hint.
    ///
    /// Most of the model's time is spent here. In Rust, the loop loses its registers to the
    /// handling of misses, and takes twice as long.
    #[inline(always)]
    pub fn take_hits(
        &mut self,
        accesses: &mut Iter<Access>,
        time: &mut Time,
        sizes: Sizes,
    ) -> Option<Access> {
        let Range { start: mut next, end } = accesses.as_slice().as_ptr_range();
        // SAFETY: it reads the accesses from `next` up to `end`. A hash has `HINT_BITS`, and each
        // hint is a slot. `next` ends among the accesses, or at their end.
        unsafe {
            asm!(
                "jmp 3f",
                ".p2align 5",
                "2: mov {address}, [{next}]",
                "mov {tag:e}, [{next} + 8]",
                "mov {slot}, {address}",
                "and {slot}, {line_mask}",
                "imul {slot}, {multiplier}",
                "shr {slot}, 64 - {hint_bits}",
                "movzx {slot:e}, word ptr [{hints} + 2 * {slot}]",
                // One test asks whether the first and the last byte are in the slot's line, and
                // whether its state is enough.
                "xor {address}, [{slots} + 8 * {slot} + 8 * {base}]",
                "and {tag}, [{slots} + 8 * {slot} + 8 * {state}]",
                "add {address}, {tag}",
                "test {address}, {line_mask}",
                "jnz 4f",
                "add {time}, {time_step}",
                "lea {tag}, [{time} + {slot}]",
                "mov [{slots} + 8 * {slot} + 8 * {stamp}], {tag}",
                "add {next}, {access_bytes}",
                "3: cmp {next}, {end}",
                "jne 2b",
                "4:",
                next = inout(reg) next,
                time = inout(reg) time.0,
                end = in(reg) end,
                line_mask = in(reg) !(sizes.line - 1),
                multiplier = in(reg) self.multiplier,
                hints = in(reg) self.hints.as_ptr(),
                slots = in(reg) self.slots.as_mut_ptr(),
                address = out(reg) _,
                tag = out(reg) _,
                slot = out(reg) _,
                hint_bits = const HINT_BITS,
                base = const BASE,
                state = const STATE,
                stamp = const STAMP,
                time_step = const TIME_STEP,
                access_bytes = const size_of::<Access>(),
                options(nostack),
            );
            *accesses = core::slice::from_raw_parts(next, end.offset_from_unsigned(next)).iter();
        }
        accesses.next().copied()
    }

    /// Any access to a line. Gives what it needs of the next level.
    #[inline(always)]
    pub fn touch(&mut self, line: u64, soils: bool, time: &mut Time, sizes: Sizes) -> Option<Need> {
        let base = line * sizes.line;
        let hint =
            &mut self.hints[(base.wrapping_mul(self.multiplier) >> (64 - HINT_BITS)) as usize];
        time.0 += TIME_STEP;
        // Vectors in memory from `malloc` straddle lines all the time, and mostly hit both.
        if let Some(slot) = self.slots[usize::from(*hint)..].first_chunk_mut::<SLOT>()
            && slot[BASE] == base
        {
            slot[STAMP] = time.0 + u64::from(*hint);
            let becomes_dirty = soils && slot[STATE] == CLEAN;
            if becomes_dirty {
                slot[STATE] = DIRTY;
            }
            return becomes_dirty.then_some(Need::WriteBack);
        }
        let start = self.shape.set_of(line) * sizes.ways * SLOT;
        let set = &mut self.slots[start..start + sizes.ways * SLOT];
        let ways = || (0..sizes.ways).map(|way| way * SLOT);
        let (at, need) = match ways().find(|at| set[at + BASE] == base) {
            Some(at) if soils && set[at + STATE] == CLEAN => {
                set[at + STATE] = DIRTY;
                (at, Some(Need::WriteBack))
            }
            Some(at) => (at, None),
            None => {
                let oldest = least(sizes.ways, |way| set[way * SLOT + STAMP]);
                let at = ((oldest - start as u64) % TIME_STEP) as usize;
                (set[at + STATE], set[at + BASE]) = (if soils { DIRTY } else { CLEAN }, base);
                (at, Some(if soils { Need::FillToWrite } else { Need::Fill }))
            }
        };
        set[at + STAMP] = time.0 + (start + at) as u64;
        *hint = (start + at).try_into().unwrap_or(0);
        need
    }

    pub fn remove(&mut self, line: u64, sizes: Sizes) {
        let start = self.shape.set_of(line) * sizes.ways;
        let mut slots = (start..start + sizes.ways).map(|number| number * SLOT);
        if let Some(slot) = slots.find(|slot| self.slots[slot + BASE] == line * sizes.line) {
            (self.slots[slot + BASE], self.slots[slot + STAMP]) = (NOWHERE, slot as u64);
        }
    }
}

/// The least of some values, without a branch and in two chains that run side by side.
#[inline(always)]
fn least(count: usize, value: impl Fn(usize) -> u64) -> u64 {
    let min = |one: u64, other: u64| select_unpredictable(one < other, one, other);
    let of = |indices: Range<usize>| indices.map(&value).fold(u64::MAX, min);
    min(of(0..count / 2), of(count / 2..count))
}
