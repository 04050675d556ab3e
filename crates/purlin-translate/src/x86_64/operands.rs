//! Moving an instruction: it is copied as it is, but for an operand that is relative to RIP.

use super::assembler::{Assembler, distance};
use super::block::Decoded;
use super::state::SPILL_A;
use iced_x86::{Decoder, DecoderOptions, Instruction, InstructionInfoFactory, OpKind, Register};

/// An instruction whose operand is out of reach from the cache, in another form.
pub struct Rewritten {
    bytes: [u8; 16],
    length: usize,
    /// A register that must hold the operand's address meanwhile.
    pub scratch: Option<usize>,
}

impl Rewritten {
    fn new(parts: &[&[u8]], scratch: Option<usize>) -> Option<Self> {
        let mut result = Self { bytes: [0; 16], length: 0, scratch };
        for part in parts {
            result.bytes.get_mut(result.length..result.length + part.len())?.copy_from_slice(part);
            result.length += part.len();
        }
        Some(result)
    }

    /// Whether it is still `original`, with this base. A stray prefix bit could say otherwise.
    fn means(&self, original: &Instruction, base: Register) -> bool {
        let decoded = Decoder::new(64, &self.bytes[..self.length], DecoderOptions::NONE).decode();
        (decoded.code(), decoded.memory_base(), decoded.memory_index())
            == (original.code(), base, Register::None)
    }
}

/// `None` if there is no other form.
fn rewrite(decoded: &Decoded, at: usize) -> Option<Rewritten> {
    let (instruction, bytes) = (&decoded.instruction, decoded.bytes());
    let (head, rest) = bytes.split_at_checked(at.checked_sub(1)?)?;
    let (operation, tail) = (rest.first()? & 0x38, rest.get(5..)?);
    if let Ok(address) = i32::try_from(instruction.ip_rel_memory_address()) {
        let absolute =
            Rewritten::new(&[head, &[operation | 4, 0x25], &address.to_le_bytes(), tail], None);
        if let Some(absolute) = absolute.filter(|form| form.means(instruction, Register::None)) {
            return Some(absolute);
        }
    }
    let mut factory = InstructionInfoFactory::new();
    let used = factory.info(instruction).used_registers();
    let is_free =
        |register: &Register| used.iter().all(|used| used.register().full_register() != *register);
    let scratch =
        [Register::RSI, Register::RDI, Register::RBX, Register::RDX].into_iter().find(is_free)?;
    let form = Rewritten::new(
        &[head, &[operation | scratch.number() as u8], tail],
        Some(scratch.number()),
    )?;
    form.means(instruction, scratch).then_some(form)
}

impl Assembler {
    /// Copies an instruction, and says which register it spills meanwhile. `None` if it cannot.
    pub fn copy(&mut self, decoded: &Decoded) -> Option<Option<usize>> {
        let Some(at) = decoded.relative_at else {
            self.put(decoded.bytes());
            return Some(None);
        };
        let (at, target) = (usize::from(at), decoded.instruction.ip_rel_memory_address() as usize);
        if let Some(distance) = distance(self.here() + decoded.bytes().len(), target) {
            let start = self.code.len() + at;
            self.put(decoded.bytes());
            self.code[start..start + 4].copy_from_slice(&distance.to_le_bytes());
            return Some(None);
        }
        let form = rewrite(decoded, at)?;
        if let Some(scratch) = form.scratch {
            self.store(SPILL_A, scratch);
            self.constant(scratch, target);
        }
        self.put(&form.bytes[..form.length]);
        if let Some(scratch) = form.scratch {
            self.load(scratch, SPILL_A);
        }
        Some(form.scratch)
    }

    /// Loads the target of an indirect branch into RAX.
    pub fn load_target(&mut self, branch: &Instruction) {
        let number = |register: Register| register.number() as u8;
        if branch.op0_kind() == OpKind::Register {
            let source = number(branch.op0_register());
            return self.put(&[0x48 | source >> 3, 0x8b, 0xc0 | source & 7]);
        }
        if branch.segment_prefix() == Register::FS {
            self.put(&[0x64]);
        }
        if branch.is_ip_rel_memory_operand() {
            return self.load_absolute(branch.ip_rel_memory_address() as usize);
        }
        let [base, index] = [branch.memory_base(), branch.memory_index()]
            .map(|part| (part != Register::None).then_some(part));
        if base.or(index).is_some_and(Register::is_gpr32) {
            self.put(&[0x67]);
        }
        // In the SIB byte, index 4 means none, and so does base 5 without a displacement mode.
        let (mode, base, index) = (
            if base.is_some() { 0x84 } else { 0x04 },
            base.map_or(5, number),
            index.map_or(4, number),
        );
        let scale = branch.memory_index_scale().trailing_zeros() as u8;
        self.put(&[
            0x48 | (index >> 3) << 1 | base >> 3,
            0x8b,
            mode,
            scale << 6 | (index & 7) << 3 | base & 7,
        ]);
        self.put32(branch.memory_displacement64() as usize);
    }
}
