//! Translating a trace: a block, and those that it falls through to.

mod branches;
mod calls;
mod counting;
mod loops;
mod simulating;

use super::assembler::{Assembler, JMP_SHORT};
pub use super::block::Obstacle;
use super::block::{Decoded, Source};
use super::state::register::RAX;
use super::state::{CALLER, EXIT, NATIVE, NEXT, Table};
use super::survey::survey;
use super::{glue, keys};
use crate::Functions;
use crate::cache::{Cache, Entry, ExitKind, Place};
use crate::host::{Host, Mode, Region};
use crate::points::PointKind;
use crate::stream::{Held, Simulation};
use alloc::vec::Vec;
use branches::Call;
use core::ops::Range;
use core::sync::atomic::Ordering::Relaxed;
use counting::{LoopExit, times};
use iced_x86::{FlowControl, InstructionInfoFactory};
use purlin_format::work::Counter;
use simulating::Recording;

/// Longer traces run no faster, and translate more that never runs.
const MAX_BLOCKS: usize = 4;
const MAX_BLOCKS_IN_LOOP: usize = 12;
/// An increment in memory takes longer than a short loop's round, so such a loop is copied to
/// about this many instructions, and counted once for all copies.
const UNROLLED_INSTRUCTIONS: usize = 64;
const MAX_COPIES: usize = 8;
/// A trace ends once it has this many bytes, or covers this many of the program's.
const SOFT_LIMIT: usize = 2048;
/// So no trace covers more of the program than this,
pub const MAX_SOURCE_BYTES: usize = SOFT_LIMIT + 3000;
/// and none takes more of an arena.
pub const MAX_CACHE_BYTES: usize = 96 << 10;

/// The bytes of an exit's stub. Its last word says where it leads.
pub const STUB_BYTES: usize = 32;

/// The stub of exit `number`, which leads to the translator.
pub fn stub(number: u32) -> [u8; STUB_BYTES] {
    let mut bytes = [0xcc; STUB_BYTES];
    // mov dword ptr gs:[EXIT], number; jmp [rip + 6]
    bytes[..4].copy_from_slice(&[0x65, 0xc7, 0x04, 0x25]);
    bytes[4..8].copy_from_slice(&(EXIT as u32).to_le_bytes());
    bytes[8..12].copy_from_slice(&(Table::COUNT + number).to_le_bytes());
    bytes[12..18].copy_from_slice(&[0xff, 0x25, 6, 0, 0, 0]);
    bytes[24..].copy_from_slice(&glue::gate().start.to_le_bytes());
    bytes
}

/// Buffers that every translation uses.
pub struct Workspace {
    code: Assembler,
    factory: InstructionInfoFactory,
    block: Vec<Decoded>,
    pub counters: Vec<Counter<'static>>,
    /// Some instruction did work that its cost leaves out.
    pub incomplete: bool,
}

impl Default for Workspace {
    fn default() -> Self {
        let factory = InstructionInfoFactory::new();
        Self {
            code: Assembler::default(),
            factory,
            block: Vec::new(),
            counters: Vec::new(),
            incomplete: false,
        }
    }
}

/// One piece of code in the making. The cache must have been given room for it.
pub struct Builder<'a> {
    cache: &'a mut Cache,
    work: &'a mut Workspace,
    mode: Mode,
    /// `Off` for a plain translation.
    simulation: Simulation,
    recording: Option<Recording>,
    held: Option<Held>,
    first_counter: u32,
    first_exit: usize,
    functions: Functions,
    /// The trace's start, if a reported function starts there.
    entered: Option<usize>,
    calls: Vec<Call>,
    loop_exits: Vec<LoopExit>,
    entries: Vec<Entry>,
    blocks: Vec<(Place, usize)>,
}

/// What a [`Builder`] has put into the cache, to be made reachable.
pub struct Built {
    /// Where a direct branch enters it.
    pub start: usize,
    pub end: usize,
    pub source: Range<usize>,
    /// The numbers of its exits.
    pub exits: Range<usize>,
    pub blocks: Vec<(Place, usize)>,
    pub entries: Vec<Entry>,
}

impl<'a> Builder<'a> {
    pub fn new(
        cache: &'a mut Cache,
        work: &'a mut Workspace,
        mode: Mode,
        simulation: Simulation,
        first_counter: u32,
    ) -> Self {
        work.code.start = cache.next_address();
        work.code.code.clear();
        work.counters.clear();
        Self {
            first_exit: cache.next_exit(),
            cache,
            work,
            mode,
            simulation,
            recording: None,
            held: None,
            first_counter,
            functions: Functions::default(),
            entered: None,
            calls: Vec::new(),
            loop_exits: Vec::new(),
            entries: Vec::new(),
            blocks: Vec::new(),
        }
    }

    fn simulates(&self) -> bool {
        self.simulation != Simulation::Off
    }

    fn place(&self, address: usize) -> Place {
        let place = Place::new(address, self.mode).simulating(self.simulates());
        place
            .past_entry(self.entered == Some(address))
            .approached(self.functions.approach(address, address))
    }

    fn jumps(&self) -> Table {
        Table::jumps(self.mode).simulating(self.simulates())
    }

    fn returns(&self) -> Table {
        Table::returns(self.mode).simulating(self.simulates())
    }

    /// From here, the registers are the program's as they are before the instruction at `address`.
    fn point(&mut self, address: usize) {
        self.mark(address, PointKind::Clean);
    }

    /// Says what the code from here on does for the instruction at `address`.
    fn mark(&mut self, address: usize, kind: PointKind) {
        self.cache.add_point(self.work.code.here(), self.place(address), kind, self.held);
    }

    /// A branch, by its opcode, that first leads to the translator and can then be linked.
    fn exit(&mut self, opcode: &[u8], kind: ExitKind) {
        let code = &mut self.work.code;
        // One store must be able to change its distance while another thread fetches it.
        let offset = (code.here() + opcode.len()) % 32;
        code.nops(if offset > 28 { 32 - offset } else { 0 });
        code.put(opcode);
        code.put32(0);
        let target = self.cache.add_exit(code.here(), kind);
        code.aim(code.here(), target);
    }

    /// Stands for a jump of the instruction at `from`.
    fn jump(&mut self, from: usize, to: usize) {
        if let Some(outside) = self.left_behind(from, to) {
            self.report_crossing(from, outside);
        }
        self.exit(&[0xe9], ExitKind::Branch(self.destination(from, to, false), false));
    }

    /// Goes on with the instruction after the last one.
    fn fall_to(&mut self, address: usize) {
        let place = self.destination(address - 1, address, false);
        self.cache.add_point(self.work.code.here(), place, PointKind::Clean, None);
        self.jump(address - 1, address);
    }

    /// The way in for indirect branches, which come with their target in RAX.
    pub fn entry(&mut self, table: Table, address: usize) {
        let earlier = self.entries.iter().rev().find(|entry| entry.shares_slot(table, address));
        let next_in_chain =
            earlier.map_or_else(|| self.cache.chain(table, address), |entry| entry.start);
        self.mark(address, PointKind::Arriving);
        let code = &mut self.work.code;
        let start = code.here();
        let (matches, switch) = code.if_rax_is(address);
        code.jump(next_in_chain);
        code.land(matches);
        self.mark(address, PointKind::Branching);
        self.work.code.restore_both();
        self.entries.push(Entry { table, address, start, switch });
    }

    /// Code that goes on to an existing translation.
    pub fn link(mut self, place: Place) -> Built {
        let start = self.work.code.here();
        self.exit(&[0xe9], ExitKind::Branch(place, false));
        self.finish(start, 0..0)
    }

    /// Code that runs the host's natively: a function, or the rest of one that called the program.
    pub fn host(mut self, address: usize, returning: bool) -> Built {
        self.mark(address, PointKind::Overhead);
        let code = &mut self.work.code;
        let start = code.here();
        code.store8(CALLER, self.mode as u8);
        if returning {
            code.store8(NATIVE, 1);
            code.jump(address);
        } else {
            code.store32(NEXT, address as u32);
            code.store32(NEXT + 4, (address >> 32) as u32);
            code.jump(glue::call_host(self.mode));
        }
        self.finish(start, 0..0)
    }

    /// Translates the program's code at `place`.
    pub fn trace(
        mut self,
        host: &mut dyn Host,
        region: &Region,
        place: Place,
        is_loop: bool,
    ) -> Result<Built, Obstacle> {
        // SAFETY: the host has found the region readable. Volatile code that changes meanwhile
        // fails its check before it runs.
        let bytes = unsafe {
            core::slice::from_raw_parts(region.range.start as *const u8, region.range.len())
        };
        if self.reports_calls() {
            self.functions = region.functions.clone();
        }
        let (address, functions) = (place.address, &self.functions.clone());
        let source =
            Source { start: region.range.start, bytes, volatile: region.volatile, functions };
        survey(host, &source, address);
        // Nothing may be left behind by a failure that the program survives.
        source.block(address, &mut self.work.factory, &mut self.work.block)?;
        if is_loop {
            self.work.code.start = self.work.code.start.next_multiple_of(64);
        }
        let start = self.work.code.here();
        self.report_entry(place);
        if self.report_arrival(place) {
            return Ok(self.finish(start, address..address + 1));
        }
        let (mut block, mut end) = (core::mem::take(&mut self.work.block), address);
        for index in 0.. {
            let known = !is_loop && self.cache.translation(self.place(end)).is_some();
            let long = known
                || functions.entered_at(end).is_some()
                || self.changes_loop_at(end)
                || index == (if is_loop { MAX_BLOCKS_IN_LOOP } else { MAX_BLOCKS })
                || (end - address).max(self.work.code.code.len()) > SOFT_LIMIT;
            let follows = index == 0
                || !long && source.block(end, &mut self.work.factory, &mut block).is_ok()
                    // Such a block marks the counts as partial, so it waits until it runs.
                    && !block.iter().any(|decoded| decoded.cost.incomplete);
            let Some(last) = block.last().filter(|_| follows) else {
                self.fall_to(end);
                break;
            };
            let range = end..last.instruction.next_ip() as usize;
            let repeats = last.instruction.is_jcc_short_or_near()
                && last.instruction.near_branch64() == end as u64;
            if repeats && index > 0 {
                let code = &mut self.work.code;
                code.nops(code.here().wrapping_neg() % 32);
            }
            self.blocks.push((self.place(end), self.work.code.here()));
            end = range.end;
            if region.volatile {
                self.check_unchanged(range, &block);
            }
            let unrolls = repeats && region.counted && !region.volatile;
            let copies = if unrolls {
                (UNROLLED_INSTRUCTIONS / block.len()).clamp(1, MAX_COPIES)
            } else {
                1
            };
            let once = region.counted.then(|| self.cost_of(host, &block));
            if region.counted && self.simulates() {
                self.begin_recording(&block);
            }
            if let Some(once) = once.as_ref().filter(|_| copies > 1) {
                let flags_are_dead = source.flags_are_dead(end);
                for rounds in 1..copies {
                    let counter = self.add_counter(times(once.clone(), rounds));
                    self.body(host, region, &source, &block, None)?;
                    self.leave_loop(&last.instruction, counter, flags_are_dead);
                }
            }
            let counter = once.map(|once| self.add_counter(times(once, copies)));
            let counter = self.body(host, region, &source, &block, counter)?;
            let transfers = last.instruction.flow_control() != FlowControl::Next;
            let next = if transfers { last.address() } else { end };
            self.end_recording(transfers.then_some(next));
            if !transfers {
                self.mark(next, PointKind::Serving);
            }
            self.report_move(&block, next);
            if transfers && !self.transfer(&block, counter, region.volatile)? {
                break;
            }
        }
        self.work.block = block;
        Ok(self.finish(start, address..end))
    }

    fn finish(mut self, start: usize, source: Range<usize>) -> Built {
        for exit in core::mem::take(&mut self.loop_exits) {
            self.count_loop_exit(exit);
        }
        for call in core::mem::take(&mut self.calls) {
            self.thunk(call);
        }
        self.cache.write(self.work.code.start, &self.work.code.code);
        let (end, exits) = (self.work.code.here(), self.first_exit..self.cache.next_exit());
        Built { start, end, source, exits, blocks: self.blocks, entries: self.entries }
    }

    /// Leads to the translator unless the block's bytes are still those that were translated.
    fn check_unchanged(&mut self, range: Range<usize>, block: &[Decoded]) {
        let bytes: Vec<u8> = block.iter().flat_map(Decoded::bytes).copied().collect();
        self.point(range.start);
        self.work.code.spill_both();
        let has_keys = keys::GUARD_CODE.load(Relaxed);
        if has_keys {
            self.work.code.allow_keys();
        }
        let restore = |code: &mut Assembler| {
            if has_keys {
                code.restore_keys();
            }
            code.restore_both();
        };
        let over = self.work.code.forward(JMP_SHORT);
        let changed = self.work.code.here();
        restore(&mut self.work.code);
        self.exit(&[0xe9], ExitKind::Changed(self.place(range.start), range.len() as u32));
        let code = &mut self.work.code;
        code.land(over);
        // The pieces overlap at the end, so that none reads past the block.
        let size = 1 << bytes.len().min(8).ilog2();
        for offset in (0..bytes.len()).step_by(size).map(|offset| offset.min(bytes.len() - size)) {
            let mut value = [0; 8];
            value[..size].copy_from_slice(&bytes[offset..offset + size]);
            code.constant(RAX, range.start + offset);
            // A load from [rax] into rax, with zeros above.
            code.put(match size {
                1 => &[0x0f, 0xb6, 0],
                2 => &[0x0f, 0xb7, 0],
                4 => &[0x8b, 0],
                _ => &[0x48, 0x8b, 0],
            });
            let (same, _) = code.if_rax_is(usize::from_le_bytes(value));
            code.jump(changed);
            code.land(same);
        }
        restore(code);
    }
}
