//! The way back from an address in the cache to the program's. Reading it takes no lock.

use crate::append_only::AppendOnly;
use crate::cache::{ARENA_BYTES, Place};
use crate::host::Mode;
use crate::loops::Approach;
use crate::stream::Held;
use crate::x86_64::state::register;
use alloc::boxed::Box;
use core::sync::atomic::Ordering::{Acquire, Release};
use core::sync::atomic::{AtomicPtr, AtomicUsize};

/// The arena that was made last.
static NEWEST: AtomicPtr<Points> = AtomicPtr::new(core::ptr::null_mut());

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PointKind {
    /// The registers are the program's, but for any that are held, and a fault up to the next such
    /// point can be taken back.
    Clean,
    /// Clean, but for the register in which a system call leaves its return address.
    AfterSyscall,
    /// Added code that serves the instruction, with the stack as it is before that.
    Serving,
    /// The same, within a call or after an indirect branch.
    Branching,
    /// The same, but a call has pushed a word.
    Pushed,
    /// A `ret` whose return address is in RAX, since the stack has one in the cache.
    Returning,
    /// An indirect branch has been made, to the address in RAX.
    Arriving,
    /// Added code that serves the host.
    Overhead,
}

impl PointKind {
    /// Whether the program may be interrupted there. Other points serve only samples.
    pub fn is_clean(self) -> bool {
        matches!(self, Self::Clean | Self::AfterSyscall)
    }
}

/// Where the code for one instruction, or a part of that code, starts.
#[derive(Clone, Copy)]
pub struct Point {
    address: usize,
    /// From the start of its arena.
    pub offset: u32,
    /// The place's mode, and whether it is past an entry and simulating: a bit for each. Then its approach.
    variant: u8,
    /// The numbers of the [`Held`] registers, a nibble each; 0 for none, since RAX is never held.
    held: u8,
    pub kind: PointKind,
    /// A register that the code spills first; RSP, which is never spilled, stands for none.
    spilled: u8,
}

impl Point {
    const NO_SPILL: u8 = register::RSP as u8;

    pub fn new(offset: u32, place: Place, kind: PointKind, held: Option<Held>) -> Self {
        let variant = place.mode() as u8
            | u8::from(place.is_past_entry()) << 1
            | u8::from(place.is_simulating()) << 2
            | (place.approach() as u8) << 3;
        let held = held.map_or(0, |held| held.cursor << 4 | held.scratch);
        Self { address: place.address, offset, variant, held, kind, spilled: Self::NO_SPILL }
    }

    pub fn place(&self) -> Place {
        let mode = if self.variant & 1 == 0 { Mode::Program } else { Mode::Apart };
        let approaches = [Approach::Unknown, Approach::Within, Approach::Across];
        let place =
            Place::new(self.address, mode).approached(approaches[usize::from(self.variant >> 3)]);
        place.past_entry(self.variant & 2 != 0).simulating(self.variant & 4 != 0)
    }

    pub fn held(&self) -> Option<Held> {
        (self.held != 0).then_some(Held { cursor: self.held >> 4, scratch: self.held & 15 })
    }

    pub fn spilled(&self) -> Option<usize> {
        (self.spilled != Self::NO_SPILL).then_some(self.spilled.into())
    }

    /// Whether a sample there is the price of translating a branch. The time of an instruction
    /// shows at the next, so where a branch has just landed it is that of the program's own.
    pub fn is_branching(&self, is_at_start: bool) -> bool {
        match self.kind {
            PointKind::Branching | PointKind::Returning => true,
            PointKind::Pushed | PointKind::Arriving => !is_at_start,
            _ => !is_at_start && self.spilled() == Some(register::RAX),
        }
    }

    pub fn set_spilled(&mut self, register: usize) {
        self.spilled = register as u8;
    }
}

/// What lies at an address in the cache.
#[derive(Clone, Copy)]
pub enum Location {
    /// The code that starts at this address for this point.
    Within(usize, Point),
    Between,
}

/// Hardly any code needs more than a point for each byte.
type List = AppendOnly<Point, { ARENA_BYTES / 2048 }>;

/// One arena's points, in order.
pub struct Points {
    start: usize,
    /// Of the code that they describe.
    end: AtomicUsize,
    list: List,
    older: Option<&'static Points>,
}

fn newest() -> Option<&'static Points> {
    // SAFETY: it is null or a leaked box.
    unsafe { NEWEST.load(Acquire).as_ref() }
}

impl Points {
    /// For a new arena. The caller must hold the engine's lock.
    pub fn new(start: usize) -> &'static Self {
        let points = Self { start, end: start.into(), list: List::new(), older: newest() };
        let points = &*Box::leak(Box::new(points));
        NEWEST.store(core::ptr::from_ref(points).cast_mut(), Release);
        points
    }

    pub fn room(&self) -> usize {
        List::CAPACITY - self.list.len()
    }

    /// Describes more code, up to `end`, before any thread can reach that.
    ///
    /// # Safety
    /// The caller must hold the engine's lock.
    pub unsafe fn extend(&self, points: impl Iterator<Item = Point>, end: usize) {
        // SAFETY: the lock keeps other writers out.
        points.for_each(|point| unsafe { self.list.push(point) });
        self.end.store(end, Release);
    }
}

/// For a forked child, which never runs its parent's translations.
pub fn forget_all() {
    NEWEST.store(core::ptr::null_mut(), Release);
}

/// Finds the last point up to `pc` whose kind is `wanted`. `None` outside the cache.
pub fn locate(pc: usize, wanted: impl Fn(PointKind) -> bool) -> Option<Location> {
    let mut arenas = core::iter::successors(newest(), |arena| arena.older);
    let arena = arenas.find(|arena| pc.wrapping_sub(arena.start) < ARENA_BYTES)?;
    if pc >= arena.end.load(Acquire) {
        return Some(Location::Between);
    }
    let start = |point: Point| arena.start + point.offset as usize;
    let found = arena.list.back_from(|point| start(point) <= pc).find(|point| wanted(point.kind));
    Some(found.map_or(Location::Between, |point| Location::Within(start(point), point)))
}
