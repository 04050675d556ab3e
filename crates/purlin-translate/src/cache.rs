//! The code cache: arenas, and the links between translations. Code is never freed, because
//! another thread may still be running it.

use crate::Map;
use crate::host::Mode;
use crate::loops::Approach;
use crate::points::{self, Point, PointKind, Points};
use crate::stream::{Held, Simulation};
use crate::x86_64::glue;
use crate::x86_64::state::{TABLE_ENTRIES, Table};
use crate::x86_64::trace::{Built, MAX_CACHE_BYTES, MAX_SOURCE_BYTES, STUB_BYTES, stub};
use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::ops::Range;
use core::ptr::null_mut;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::{Relaxed, Release};
use rustix::mm::{MapFlags, ProtFlags, mmap_anonymous};

pub const ARENA_BYTES: usize = 4 << 20;
/// An arena this near to code nearly always reaches that code's data too.
const NEAR: usize = 1 << 30;
/// A program that keeps generating code runs on natively after this many arenas.
const MAX_ARENAS: usize = 256;

/// An address of the program's, and the mode in which it runs.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Place {
    pub address: usize,
    apart: bool,
    call_site: bool,
    past_entry: bool,
    simulating: bool,
    approach: Approach,
}

impl Place {
    pub fn new(address: usize, mode: Mode) -> Self {
        Self { address, apart: mode == Mode::Apart, ..Self::default() }
    }

    pub fn mode(self) -> Mode {
        if self.apart { Mode::Apart } else { Mode::Program }
    }

    /// The name of the call instruction here, as opposed to the counted block that starts with it.
    pub fn call_site(self) -> Self {
        Self { call_site: true, ..self }
    }

    /// The name of a function's first instruction when its call has been reported already.
    pub fn past_entry(self, past_entry: bool) -> Self {
        Self { past_entry, ..self }
    }

    pub fn is_past_entry(self) -> bool {
        self.past_entry
    }

    /// The name of the translation for branches that say this about its loop.
    pub fn approached(self, approach: Approach) -> Self {
        Self { approach, ..self }
    }

    pub fn approach(self) -> Approach {
        self.approach
    }

    /// The name of its translation that stores addresses, which only the program has, or the plain one.
    pub fn simulating(self, simulating: bool) -> Self {
        Self { simulating: simulating && !self.apart, ..self }
    }

    pub fn is_simulating(self) -> bool {
        self.simulating
    }
}

#[derive(Clone, Copy)]
pub enum ExitKind {
    /// With whether it leads backwards, as at the end of a loop.
    Branch(Place, bool),
    /// Volatile code of this length is no longer what was translated.
    Changed(Place, u32),
    /// The system call follows the exit's branch; the place is that after it.
    Syscall(Place),
}

#[derive(Clone, Copy)]
pub struct Exit {
    pub kind: ExitKind,
    /// The end of its branch instruction.
    pub end: usize,
    stub: usize,
    /// While it is linked: the next exit with the same target.
    linked: Option<Option<u32>>,
    /// It leads to the translator, linked or not, so that a burst can begin there.
    pub is_diverted: bool,
}

/// The code that takes indirect branches to one address. Those of one table slot form a chain.
#[derive(Clone, Copy)]
pub struct Entry {
    pub table: Table,
    pub address: usize,
    pub start: usize,
    /// A byte that turns it off when it is changed.
    pub switch: usize,
}

impl Entry {
    pub fn shares_slot(&self, table: Table, address: usize) -> bool {
        slot(self.table, self.address) == slot(table, address)
    }
}

fn slot(table: Table, address: usize) -> usize {
    table.0 as usize * TABLE_ENTRIES + address % TABLE_ENTRIES
}

/// Code grows from the bottom, and stubs from the top.
struct Arena {
    start: usize,
    free: Range<usize>,
    points: &'static Points,
}

struct Translation {
    start: usize,
    /// The first of the exits that are linked to it.
    incoming: Option<u32>,
}

pub struct Cache {
    arenas: Vec<Arena>,
    current: usize,
    /// Those of the code that is in the making.
    new_points: Vec<Point>,
    /// Shared memory, so that every thread can have it behind its own GS base.
    pub tables: &'static [AtomicUsize],
    exits: Vec<Exit>,
    translations: Map<Place, Translation>,
    /// Where each table's entry for an address starts.
    entries: Map<(u32, usize), usize>,
    /// The traces, by the start of their source and their own.
    traces: BTreeMap<(usize, usize), Built>,
    /// How often code has been withdrawn.
    pub withdrawals: u32,
}

fn map_arena(at: usize, flags: MapFlags) -> Option<usize> {
    let protection = ProtFlags::READ | ProtFlags::WRITE | ProtFlags::EXEC;
    // SAFETY: without `MAP_FIXED` the kernel takes only unused addresses.
    let mapped = unsafe {
        mmap_anonymous(
            at as _,
            ARENA_BYTES,
            protection,
            MapFlags::PRIVATE | MapFlags::NORESERVE | flags,
        )
    };
    mapped.ok().map(|address| address as usize)
}

impl Cache {
    pub fn new(simulation: Simulation) -> Option<Self> {
        let count = if simulation == Simulation::Off { Table::PLAIN } else { Table::COUNT };
        let slots = count as usize * TABLE_ENTRIES;
        // SAFETY: the mapping is new, zeroed and kept for good.
        let tables = unsafe {
            let address = mmap_anonymous(
                null_mut(),
                8 * slots,
                ProtFlags::READ | ProtFlags::WRITE,
                MapFlags::SHARED | MapFlags::POPULATE,
            );
            core::slice::from_raw_parts(address.ok()?.cast(), slots)
        };
        let (arenas, exits, translations, entries, traces) = Default::default();
        let cache = Self {
            arenas,
            current: 0,
            new_points: Vec::new(),
            tables,
            exits,
            translations,
            entries,
            traces,
            withdrawals: 0,
        };
        cache.clear_tables();
        points::forget_all();
        Some(cache)
    }

    fn clear_tables(&self) {
        for (table, slots) in self.tables.chunks(TABLE_ENTRIES).enumerate() {
            let miss = glue::miss(Table(table as u32));
            slots.iter().for_each(|slot| slot.store(miss, Relaxed));
        }
    }

    /// Makes an arena with room for a trace the current one: near `code`, if that is given.
    pub fn make_room(&mut self, code: Option<usize>) -> Option<()> {
        // Low addresses fit into an instruction, so any arena serves them.
        let near = code.filter(|&code| code >= 1 << 31);
        let has_room = |arena: &Arena| arena.free.len().min(arena.points.room()) >= MAX_CACHE_BYTES;
        let is_near = |arena: &Arena| near.is_none_or(|code| arena.start.abs_diff(code) < NEAR);
        if let Some(index) = self.arenas.iter().position(|arena| has_room(arena) && is_near(arena))
        {
            self.current = index;
            return Some(());
        }
        // Below the code, since the heap lies above an executable.
        let below = |step| {
            map_arena((near? - step * (NEAR / 32)) & !(ARENA_BYTES - 1), MapFlags::FIXED_NOREPLACE)
        };
        let placed = (self.arenas.len() < MAX_ARENAS).then(|| (1..32).find_map(below))?;
        if let (None, Some(index)) = (placed, self.arenas.iter().position(has_room)) {
            self.current = index;
            return Some(());
        }
        let start = placed.or_else(|| map_arena(0, MapFlags::empty()))?;
        self.current = self.arenas.len();
        self.arenas.push(Arena {
            start,
            free: start..start + ARENA_BYTES,
            points: Points::new(start),
        });
        Some(())
    }

    pub fn next_address(&self) -> usize {
        self.arenas[self.current].free.start
    }

    /// Puts code at or after [`Self::next_address`].
    pub fn write(&mut self, address: usize, code: &[u8]) {
        let Arena { free, points, .. } = &mut self.arenas[self.current];
        assert!(free.start <= address && address + code.len() <= free.end);
        // SAFETY: that part of the arena is unused.
        unsafe { (address as *mut u8).copy_from_nonoverlapping(code.as_ptr(), code.len()) };
        free.start = address + code.len();
        // SAFETY: the cache is reached only through the engine's lock.
        unsafe { points.extend(self.new_points.drain(..), free.start) };
    }

    pub fn add_point(&mut self, at: usize, place: Place, kind: PointKind, held: Option<Held>) {
        let offset = (at - self.arenas[self.current].start) as u32;
        let replaces =
            |last: &mut Point| last.offset == offset && (kind.is_clean() || !last.kind.is_clean());
        while self.new_points.pop_if(replaces).is_some() {}
        self.new_points.push(Point::new(offset, place, kind, held));
    }

    /// Says that the code of the last clean point spills a register.
    pub fn set_spilled(&mut self, register: usize) {
        if let Some(point) = self.new_points.iter_mut().rfind(|point| point.kind.is_clean()) {
            point.set_spilled(register);
        }
    }

    /// Adds an exit for the branch that ends at `end`, and says where that should lead for now.
    pub fn add_exit(&mut self, end: usize, kind: ExitKind) -> usize {
        let (free, number) = (&mut self.arenas[self.current].free, self.exits.len() as u32);
        free.end -= STUB_BYTES;
        let address = free.end;
        // SAFETY: `make_room` has left enough unused.
        unsafe { (address as *mut [u8; STUB_BYTES]).write(stub(number)) };
        self.exits.push(Exit { kind, end, stub: address, linked: None, is_diverted: false });
        match kind {
            ExitKind::Branch(place, _) => self.connect(number, place).unwrap_or(address),
            _ => address,
        }
    }

    pub fn exit(&self, number: u32) -> Exit {
        self.exits[number as usize]
    }

    pub fn next_exit(&self) -> usize {
        self.exits.len()
    }

    /// Where a table's entry for an address starts.
    pub fn entry(&self, table: Table, address: usize) -> Option<usize> {
        self.entries.get(&(table.0, address)).copied()
    }

    pub fn translation(&self, place: Place) -> Option<usize> {
        self.translations.get(&place).map(|translation| translation.start)
    }

    /// Notes that an exit leads to a translation, and says where its branch should go.
    fn connect(&mut self, number: u32, place: Place) -> Option<usize> {
        let (exit, translation) =
            (self.exits.get_mut(number as usize)?, self.translations.get_mut(&place)?);
        if exit.linked.is_some() {
            return None;
        }
        exit.linked = Some(translation.incoming.replace(number));
        Some(exit.way_to(translation.start))
    }

    pub fn link(&mut self, number: u32, place: Place) {
        let (connected, start) = (self.connect(number, place), self.translation(place));
        let exit = &mut self.exits[number as usize];
        let again = start.filter(|_| exit.is_diverted);
        exit.is_diverted = false;
        if let Some(target) = connected.or_else(|| again.map(|start| exit.way_to(start))) {
            exit.lead_branch_to(target);
        }
    }

    /// Leads a trace's direct branches to the translator, until each is linked again. The trace
    /// has the code at `pc`, for the program's at `address`. It allocates nothing.
    pub fn divert(&mut self, address: usize, pc: usize) {
        let candidates = (address.saturating_sub(MAX_SOURCE_BYTES), 0)..=(address, usize::MAX);
        let mut traces = self.traces.range(candidates).rev().map(|(_, trace)| trace);
        let Some(trace) = traces.find(|trace| (trace.start..trace.end).contains(&pc)) else {
            return;
        };
        for exit in &mut self.exits[trace.exits.clone()] {
            if matches!(exit.kind, ExitKind::Branch(..)) && !exit.is_diverted {
                exit.is_diverted = true;
                exit.lead_to_translator();
            }
        }
    }

    /// The first entry in the chain that a branch to `address` takes.
    pub fn chain(&self, table: Table, address: usize) -> usize {
        self.tables[slot(table, address)].load(Relaxed)
    }

    /// Makes new code reachable. `asked` is the place that it was made for.
    pub fn publish(&mut self, mut built: Built, asked: Option<Place>) {
        built.blocks.extend(asked.map(|place| (place, built.start)));
        built.blocks.retain(|&(place, start)| match self.translations.entry(place) {
            hashbrown::hash_map::Entry::Vacant(vacant) => {
                vacant.insert(Translation { start, incoming: None }).start == start
            }
            hashbrown::hash_map::Entry::Occupied(_) => false,
        });
        for entry in &built.entries {
            self.entries.insert((entry.table.0, entry.address), entry.start);
            self.tables[slot(entry.table, entry.address)].store(entry.start, Release);
        }
        if !built.source.is_empty() {
            self.traces.insert((built.source.start, built.start), built);
        }
    }

    /// Makes the translations of these addresses unreachable. A thread that is in one leaves it
    /// at its next branch.
    pub fn withdraw(&mut self, range: Range<usize>) {
        let candidates =
            (range.start.saturating_sub(MAX_SOURCE_BYTES), 0)..(range.end.max(range.start), 0);
        let traces: Vec<_> =
            self.traces.extract_if(candidates, |_, trace| trace.source.end > range.start).collect();
        for (_, trace) in traces {
            self.withdrawals = self.withdrawals.wrapping_add(1);
            for entry in trace.entries {
                self.entries.remove(&(entry.table.0, entry.address));
                // SAFETY: the byte is part of a constant in the cache; no address matches the new one.
                unsafe { (entry.switch as *mut u8).write_volatile(0x55) };
            }
            for (place, _) in trace.blocks {
                let mut next =
                    self.translations.remove(&place).and_then(|translation| translation.incoming);
                while let Some(exit) = next.and_then(|number| self.exits.get_mut(number as usize)) {
                    next = exit.unlink();
                }
            }
        }
    }

    /// Makes every thread come to the translator soon. No code may be added afterwards.
    pub fn withdraw_all(&mut self) {
        self.clear_tables();
        self.exits.iter_mut().for_each(|exit| _ = exit.unlink());
    }
}

impl Exit {
    /// Where its branch must go in order to get to `target`.
    fn way_to(&self, target: usize) -> usize {
        if i32::try_from(target.wrapping_sub(self.end) as isize).is_ok() {
            return target;
        }
        self.lead_stub_to(target);
        self.stub
    }

    fn lead_to_translator(&self) {
        self.lead_stub_to(glue::gate().start);
        self.lead_branch_to(self.stub);
    }

    fn lead_branch_to(&self, target: usize) {
        // SAFETY: these are the branch's last four bytes. They lie within one cache line, so
        // other threads see either the old distance or the new.
        unsafe {
            let distance = target.wrapping_sub(self.end) as u32;
            core::arch::asm!("mov [{}], {:e}", in(reg) self.end - 4, in(reg) distance, options(nostack, preserves_flags));
        }
    }

    fn lead_stub_to(&self, target: usize) {
        // SAFETY: the stub ends with this aligned word.
        unsafe { AtomicUsize::from_ptr((self.stub + STUB_BYTES - 8) as _) }.store(target, Release);
    }

    /// Gives the next exit that had the same target.
    fn unlink(&mut self) -> Option<u32> {
        let next = self.linked.take()?;
        self.lead_to_translator();
        next
    }
}
