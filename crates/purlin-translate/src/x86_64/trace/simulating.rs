//! Where a simulating translation stores its accesses, and which registers it borrows for that.

use super::Builder;
use crate::cost::{self, Operand, Units};
use crate::stream::compound::Form;
use crate::stream::{Access, BLOCK_BYTES, Held, Simulation};
use crate::x86_64::addresses::Site;
use crate::x86_64::block::{Decoded, MAX_INSTRUCTIONS};
use crate::x86_64::probes;
use crate::x86_64::state::register::{RDX, RSI, RSP};
use alloc::vec::Vec;
use iced_x86::InstructionInfoFactory;

const _: () = assert!(
    MAX_INSTRUCTIONS * Form::Indexed64.entries() * size_of::<Access>() <= BLOCK_BYTES,
    "a block of gathers fits"
);

/// What one instruction uses.
struct Uses {
    /// A bit for each general register.
    registers: u16,
    operands: Vec<Operand>,
}

impl Uses {
    fn of(decoded: &Decoded, factory: &mut InstructionInfoFactory) -> Self {
        let info = factory.info(&decoded.instruction);
        let general = info.used_registers().iter().filter(|used| used.register().is_gpr());
        let registers =
            general.fold(0, |all, used| all | 1 << used.register().full_register().number());
        let for_direction = u16::from(decoded.instruction.is_string_instruction()) << RSI;
        Self {
            registers: registers | for_direction,
            operands: cost::operands(&decoded.instruction, info),
        }
    }

    fn needs(&self, register: u8) -> bool {
        self.registers >> register & 1 == 1
    }
}

/// A block whose accesses are stored.
pub(super) struct Recording {
    site: Site,
    uses: Vec<Uses>,
    /// It has no accesses, and stores one of no bytes. So no loop can keep a burst from ending.
    is_marked: bool,
}

impl Recording {
    /// The two registers that stay unused longest from an instruction on, around a loop too.
    fn spare(&self, index: usize) -> Held {
        let (before, after) = self.uses.split_at(index);
        let unused_for =
            |register| after.iter().chain(before).take_while(|uses| !uses.needs(register)).count();
        // The other added code takes RAX and RCX.
        let best = |but: usize| {
            let candidates = (RDX..16).filter(|&register| register != RSP && register != but);
            candidates.max_by_key(|&register| unused_for(register as u8)).unwrap_or(RDX)
        };
        let cursor = best(RSP);
        Held { cursor: cursor as u8, scratch: best(cursor) as u8 }
    }
}

impl Builder<'_> {
    /// At the start of a counted block, whose first counter must be the next to be added.
    pub(super) fn begin_recording(&mut self, block: &[Decoded]) {
        let uses: Vec<_> = block.iter().map(|one| Uses::of(one, &mut self.work.factory)).collect();
        let is_marked = uses.iter().all(|uses| uses.operands.is_empty());
        let site = Site { counter: self.next_counter(), starts_run: true };
        self.recording = (!is_marked || self.simulation == Simulation::Sampled)
            .then_some(Recording { site, uses, is_marked });
        if let (Some(_), Some(first)) = (&self.recording, block.first()) {
            self.point(first.address());
            let repeats = |one: &Decoded| {
                matches!(cost::unit(&one.instruction), Some((Units::Repetitions, _)))
            };
            self.work.code.check_room(block.iter().any(repeats));
        }
    }

    /// Before the block's instruction of this index, at a point. Another point follows, so
    /// that an instruction which a handler resumes is not recorded again.
    pub(super) fn record(&mut self, index: usize, decoded: &Decoded) {
        let (Some(recording), code) = (&mut self.recording, &mut self.work.code) else { return };
        let uses = &recording.uses[index];
        let is_needed = |held: &mut Held| uses.needs(held.cursor) || uses.needs(held.scratch);
        if let Some(held) = self.held.take_if(is_needed) {
            code.release(held);
        }
        recording.site.starts_run |= index == 0;
        let marks = recording.is_marked && index == 0;
        if marks || !uses.operands.is_empty() {
            let held = *self.held.get_or_insert_with(|| {
                let held = recording.spare(index);
                code.hold(held);
                held
            });
            let (site, operands) = (&mut recording.site, &uses.operands);
            match cost::unit(&decoded.instruction) {
                _ if marks => code.mark_run(held, site.counter),
                None => operands.iter().for_each(|operand| code.record(held, site, operand)),
                Some((Units::Repetitions, _)) => {
                    if !probes::needs_loop(&decoded.instruction, decoded.bytes()) {
                        code.begin_string(held, site, operands);
                        code.end_string(held, false);
                    }
                }
                Some(lanes) => {
                    code.record_lanes(held, site, &decoded.instruction, &operands[0], lanes)
                }
            }
        }
        self.point(decoded.address());
    }

    /// A `rep` instruction whose length is known only afterwards. No handler runs in between.
    pub(super) fn string_loop(&mut self, index: usize, decoded: &Decoded, counter: u32) {
        let (code, recording) = (&mut self.work.code, self.recording.as_mut().zip(self.held));
        let held = recording.map(|(recording, held)| {
            code.begin_string(held, &mut recording.site, &recording.uses[index].operands);
            held
        });
        code.string_loop(&decoded.instruction, decoded.bytes(), counter);
        held.into_iter().for_each(|held| code.end_string(held, true));
    }

    /// Gives the borrowed registers back, before the instruction at `next`.
    pub(super) fn end_recording(&mut self, next: Option<usize>) {
        self.recording = None;
        if let Some(held) = self.held.take() {
            self.work.code.release(held);
            next.into_iter().for_each(|address| self.point(address));
        }
    }
}
