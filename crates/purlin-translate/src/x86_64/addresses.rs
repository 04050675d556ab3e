//! The code that stores an instruction's accesses in the buffer. It changes no flags, and no
//! registers but the two that it holds.

use super::assembler::{Assembler, JRCXZ};
use super::glue;
use super::state::register::{RAX, RCX, RSI};
use super::state::{EXIT, FULL_EXIT, NEXT, SPILL_A, SPILL_C, Thread};
use crate::cost::{Operand, Units, packs_lanes};
use crate::stream::compound::{Form, Shape, offset};
use crate::stream::{Access, CURSOR_UNIT, Held};
use core::mem::offset_of;
use iced_x86::{Instruction, Register, UsedMemory};

const CURSOR: usize = offset_of!(Thread, stream.cursor);
const HELD: usize = offset_of!(Thread, stream.held);
const FS_BASE: usize = offset_of!(Thread, stream.fs_base);
const REPETITIONS: usize = offset_of!(Thread, stream.repetitions);
const HAS_COMPOUNDS: usize = offset_of!(Thread, stream.has_compounds);
const BUFFER: usize = offset_of!(Thread, stream.buffer);
const TAG: usize = offset_of!(Access, tag);
const LEA: u8 = 0x8d;

/// Whose accesses are being stored.
#[derive(Clone, Copy)]
pub struct Site {
    pub counter: u32,
    /// The next one is the first of its block's run.
    pub starts_run: bool,
}

impl Site {
    /// Its next access, without the address.
    fn next(&mut self, operand: &Operand, bytes: usize) -> Access {
        Access::new(0, bytes, operand.kind, self.counter, core::mem::take(&mut self.starts_run))
    }
}

impl Assembler {
    /// Leads to a drain, and from there back to here, if the buffer is full.
    pub fn check_room(&mut self, has_strings: bool) {
        let top = self.here();
        // movzx ecx, byte ptr gs:[CURSOR + 2]
        self.drain_unless_zero(top, &[0x65, 0x0f, 0xb6, 0x0c, 0x25], CURSOR + 2);
        if has_strings {
            // mov ecx, gs:[REPETITIONS + 2]
            self.drain_unless_zero(top, &[0x65, 0x8b, 0x0c, 0x25], REPETITIONS + 2);
        }
    }

    fn drain_unless_zero(&mut self, top: usize, load: &[u8], field: usize) {
        self.store(SPILL_C, RCX);
        self.put(load);
        self.put32(field);
        let has_room = self.forward(JRCXZ);
        // lea rcx, [top]
        self.put(&[0x48, LEA, 0x0d, 0, 0, 0, 0]);
        self.aim(self.here(), top);
        self.store(NEXT, RCX);
        self.load(RCX, SPILL_C);
        self.store32(EXIT, FULL_EXIT);
        self.jump(glue::gate().start);
        self.land(has_room);
        self.load(RCX, SPILL_C);
    }

    pub fn hold(&mut self, held: Held) {
        self.store(HELD, held.cursor.into());
        self.store(HELD + 8, held.scratch.into());
        self.load(held.cursor.into(), CURSOR);
    }

    pub fn release(&mut self, held: Held) {
        self.store(CURSOR, held.cursor.into());
        self.load(held.cursor.into(), HELD);
        self.load(held.scratch.into(), HELD + 8);
    }

    /// `lea target, [base + index * scale + displacement]`
    fn lea(&mut self, target: u8, base: Option<u8>, index: Option<(u8, u32)>, displacement: i32) {
        // In the SIB byte, index 4 means none, and so does base 5 without a displacement mode.
        let ((index, scale), short) = (index.unwrap_or((4, 1)), i8::try_from(displacement));
        let mode = base.map_or(0, |_| if short.is_ok() { 0x40 } else { 0x80 });
        let base = base.unwrap_or(5);
        self.put(&[
            0x48 | (target >> 3) << 2 | (index >> 3) << 1 | base >> 3,
            LEA,
            mode | (target & 7) << 3 | 4,
            (scale.trailing_zeros() as u8) << 6 | (index & 7) << 3 | base & 7,
        ]);
        self.put(&displacement.to_le_bytes()[..if mode == 0x40 { 1 } else { 4 }]);
    }

    /// Gives a register with an operand's address, less any vector of indices.
    fn address(&mut self, held: Held, memory: &UsedMemory) -> u8 {
        let number = |part: Register| part.is_gpr().then(|| part.full_register().number() as u8);
        let (base, mut index, scratch) =
            (number(memory.base()), number(memory.index()), held.scratch);
        let is_in_fs = memory.segment() == Register::FS;
        if memory.index() == Register::AL {
            // movzx scratch, al
            self.put(&[0x48 | (scratch >> 3) << 2, 0x0f, 0xb6, 0xc0 | (scratch & 7) << 3]);
            index = Some(scratch);
        }
        match (base, index, memory.displacement()) {
            (Some(base), None, 0) if !is_narrow(memory) && !is_in_fs => return base,
            (None, None, address) => {
                self.put(&[0x48 | scratch >> 3, 0xb8 | scratch & 7]);
                self.put(&address.to_le_bytes());
            }
            (_, _, displacement) => {
                if is_narrow(memory) {
                    self.put(&[0x67]);
                }
                let index = index.map(|index| (index, memory.scale()));
                self.lea(scratch, base, index, displacement as i32);
            }
        }
        if is_in_fs {
            self.store(SPILL_A, RAX);
            self.load(RAX, FS_BASE);
            self.lea(scratch, Some(RAX as u8), Some((scratch, 1)), 0);
            self.load(RAX, SPILL_A);
        }
        scratch
    }

    /// The end of an instruction whose operand is `gs:[BUFFER + at + 2 * cursor]`.
    fn in_buffer(&mut self, held: Held, register: u8, at: usize) {
        const SCALE: u8 = CURSOR_UNIT.ilog2() as u8;
        self.put(&[(register & 7) << 3 | 4, SCALE << 6 | (held.cursor & 7) << 3 | 5]);
        self.put32(BUFFER + at);
    }

    fn buffer_register(&mut self, held: Held, at: usize, register: u8) {
        self.put(&[0x65, 0x48 | (register >> 3) << 2 | (held.cursor >> 3) << 1, 0x89]);
        self.in_buffer(held, register, at);
    }

    fn buffer_constant(&mut self, held: Held, at: usize, value: u32, is_word: bool) {
        self.put(&[0x65, 0x40 | u8::from(is_word) << 3 | (held.cursor >> 3) << 1, 0xc7]);
        self.in_buffer(held, 0, at);
        self.put32(value as usize);
    }

    fn buffer_indices(&mut self, held: Held, indices: Register) {
        let number = indices.number() as u8;
        let inverted = !((number >> 3 & 1) << 7 | (held.cursor >> 3) << 6 | (number >> 4) << 4);
        if indices.is_zmm() || number >= 16 {
            // vmovdqu32 of the ZMM register
            self.put(&[0x65, 0x62, inverted & 0xf0 | 1, 0x7e, 0x48, 0x7f]);
        } else {
            // vmovdqu of the YMM register
            self.put(&[0x65, 0xc4, inverted & 0xe0 | 1, 0x7e, 0x7f]);
        }
        self.in_buffer(held, number, offset::INDICES);
    }

    fn advance(&mut self, held: Held, entries: usize) {
        let units = entries * size_of::<Access>() / CURSOR_UNIT;
        self.lea(held.cursor, Some(held.cursor), None, units as i32);
    }

    fn head(&mut self, held: Held, operand: &Operand, access: Access) {
        let register = self.address(held, &operand.memory);
        self.buffer_register(held, 0, register);
        self.buffer_constant(held, TAG, access.tag, false);
    }

    /// Stands for the accesses of a block that has none.
    pub fn mark_run(&mut self, held: Held, counter: u32) {
        let access = Access::new(0, 0, crate::AccessKind::Read, counter, true);
        self.buffer_constant(held, 0, 0, true);
        self.buffer_constant(held, TAG, access.tag, false);
        self.advance(held, 1);
    }

    fn begin_compound(&mut self, held: Held, site: &mut Site, operand: &Operand, shape: Shape) {
        self.head(held, operand, site.next(operand, 1).into_compound());
        self.buffer_constant(held, offset::SHAPE, shape.encode(), false);
    }

    fn end_compound(&mut self, held: Held, form: Form) {
        self.store8(HAS_COMPOUNDS, 1);
        self.advance(held, form.entries());
    }

    /// For an operand of fixed size.
    pub fn record(&mut self, held: Held, site: &mut Site, operand: &Operand) {
        if operand.bytes as usize <= Access::MAX_BYTES {
            self.head(held, operand, site.next(operand, operand.bytes as usize));
            return self.advance(held, 1);
        }
        self.begin_compound(held, site, operand, shape(Form::Long, operand, 0, 0));
        self.buffer_constant(held, offset::BITS, operand.bytes, true);
        self.end_compound(held, Form::Long);
    }

    /// For an operand whose active lanes are `units`, each of `element_bytes`.
    pub fn record_lanes(
        &mut self,
        held: Held,
        site: &mut Site,
        instruction: &Instruction,
        operand: &Operand,
        (units, element_bytes): (Units, u32),
    ) {
        let (Units::MaskBits { lanes, .. } | Units::SignBits { lanes, .. }) = units else { return };
        let form = match instruction.vsib() {
            Some(true) => Form::Indexed64,
            Some(false) => Form::Indexed32,
            None if packs_lanes(instruction.mnemonic()) => Form::Packed,
            None => Form::Masked,
        };
        self.begin_compound(held, site, operand, shape(form, operand, lanes, element_bytes));
        self.store(SPILL_C, RCX);
        self.lane_bits_into_rcx(units);
        self.buffer_register(held, offset::BITS, RCX as u8);
        self.load(RCX, SPILL_C);
        if instruction.is_vsib() {
            self.buffer_indices(held, instruction.memory_index());
        }
        self.end_compound(held, form);
    }

    /// Before a `rep` instruction. RSI must not be held.
    pub fn begin_string(&mut self, held: Held, site: &mut Site, operands: &[Operand]) {
        let Some((target, sources)) = operands.split_last() else { return };
        let form = if sources.is_empty() { Form::String } else { Form::TwoStrings };
        self.begin_compound(held, site, target, shape(form, target, 0, target.bytes));
        self.buffer_register(held, offset::BITS, RCX as u8);
        for source in sources {
            let register = self.address(held, &source.memory);
            self.buffer_register(held, offset::SOURCE, register);
        }
        self.store(SPILL_A, RAX);
        self.load(RAX, REPETITIONS);
        self.lea(RAX as u8, Some(RAX as u8), Some((RCX as u8, 1)), 0);
        self.store(REPETITIONS, RAX);
        // Reading the direction flag takes a stack, but a string instruction shows it too.
        self.store(SPILL_C, RSI);
        // mov esi, 0; lodsb al, gs:[rsi]
        self.put(&[0xbe, 0, 0, 0, 0, 0x65, 0xac]);
        self.buffer_register(held, offset::DIRECTION, RSI as u8);
        self.load(RSI, SPILL_C);
        self.load(RAX, SPILL_A);
    }

    /// After the instruction if it `has_run`, or else before one that repeats as often as RCX says.
    pub fn end_string(&mut self, held: Held, has_run: bool) {
        match has_run {
            true => self.buffer_register(held, offset::LEFT, RCX as u8),
            false => self.buffer_constant(held, offset::LEFT, 0, true),
        }
        self.end_compound(held, Form::String);
    }
}

fn is_narrow(memory: &UsedMemory) -> bool {
    memory.address_size() == iced_x86::CodeSize::Code32
}

fn shape(form: Form, operand: &Operand, lanes: u8, element_bytes: u32) -> Shape {
    let (scale, is_narrow) = (operand.memory.scale() as u8, is_narrow(&operand.memory));
    Shape { form, lanes, element_bytes: element_bytes as u8, scale, is_narrow }
}

/// Few processors can run every form, so these read the code instead.
#[cfg(test)]
mod tests {
    use super::*;
    use iced_x86::{Code, Decoder, DecoderOptions};

    #[test]
    fn indices_are_stored_from_every_register() {
        let vectors = [Register::XMM0, Register::YMM0, Register::ZMM0];
        for indices in vectors.into_iter().flat_map(|first| (0..32u32).map(move |n| first + n)) {
            for cursor in [2, 5, 12, 15] {
                let mut code = Assembler::default();
                code.buffer_indices(Held { cursor, scratch: 3 }, indices);
                let store = Decoder::new(64, &code.code, DecoderOptions::NONE).decode();
                let expected = match indices.is_zmm() || indices.number() >= 16 {
                    true => Code::EVEX_Vmovdqu32_zmmm512_k1z_zmm,
                    false => Code::VEX_Vmovdqu_ymmm256_ymm,
                };
                assert_eq!((store.code(), store.len()), (expected, code.code.len()));
                assert_eq!(store.op1_register().number(), indices.number());
                assert_eq!(store.op_mask(), Register::None);
                assert_eq!(
                    (store.memory_segment(), store.memory_base(), store.memory_index()),
                    (Register::GS, Register::None, Register::RAX + u32::from(cursor))
                );
                assert_eq!(store.memory_displacement64() as usize, BUFFER + offset::INDICES);
            }
        }
    }
}
