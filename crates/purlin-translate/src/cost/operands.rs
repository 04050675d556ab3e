//! An instruction's memory operands, as a cache sees them.

use super::memory::{CACHE_LINE_BYTES, is_read_and_written, moves_no_data, size};
use crate::AccessKind;
use alloc::vec::Vec;
use iced_x86::{
    Instruction, InstructionInfo, MemorySize, Mnemonic, OpAccess, Register, UsedMemory,
};

/// Only `enter` with a nesting level has more, which no compiler emits.
const MAX_OPERANDS: usize = 3;

/// One of them.
#[derive(Clone, Copy)]
pub struct Operand {
    /// Where it lies.
    pub memory: UsedMemory,
    /// Its size, or that of one element of a string, a gather or a scatter.
    pub bytes: u32,
    /// What is done to it.
    pub kind: AccessKind,
}

/// Those that move data, the loads first. `info` must list the instruction's use of memory.
pub fn operands(instruction: &Instruction, info: &InstructionInfo) -> Vec<Operand> {
    let mnemonic = instruction.mnemonic();
    if mnemonic == Mnemonic::Clzero {
        let (none, write) = (Register::None, OpAccess::Write);
        let memory = UsedMemory::new(none, Register::RAX, none, 1, 0, MemorySize::Unknown, write);
        return [Operand { memory, bytes: CACHE_LINE_BYTES, kind: AccessKind::NonTemporal }].into();
    }
    let operand = |&memory: &UsedMemory| {
        let is_string = instruction.is_string_instruction();
        let bytes = size(if is_string { instruction.memory_size() } else { memory.memory_size() });
        let kind = match memory.access() {
            OpAccess::Read | OpAccess::CondRead => AccessKind::Read,
            _ if is_read_and_written(&memory) => AccessKind::Modify,
            _ if bypasses_caches(mnemonic) => AccessKind::NonTemporal,
            _ => AccessKind::Write,
        };
        (bytes > 0 && !moves_no_data(mnemonic)).then_some(Operand { memory, bytes, kind })
    };
    let mut all: Vec<_> =
        info.used_memory().iter().filter_map(operand).take(MAX_OPERANDS).collect();
    // The source of a string comes before its target, even if both are only read.
    let is_source = |operand: &Operand| operand.memory.base().full_register() == Register::RSI;
    all.sort_by_key(|operand| (operand.kind != AccessKind::Read, !is_source(operand)));
    all
}

fn bypasses_caches(mnemonic: Mnemonic) -> bool {
    use Mnemonic::*;
    matches!(
        mnemonic,
        Maskmovdqu
            | Maskmovq
            | Movdir64b
            | Movdiri
            | Movntdq
            | Movnti
            | Movntpd
            | Movntps
            | Movntq
            | Movntsd
            | Movntss
            | Vmaskmovdqu
            | Vmovntdq
            | Vmovntpd
            | Vmovntps
    )
}

/// Whether its active lanes lie side by side in memory, wherever they are in the register.
pub fn packs_lanes(mnemonic: Mnemonic) -> bool {
    use Mnemonic::*;
    matches!(
        mnemonic,
        Vcompresspd
            | Vcompressps
            | Vexpandpd
            | Vexpandps
            | Vpcompressb
            | Vpcompressd
            | Vpcompressq
            | Vpcompressw
            | Vpexpandb
            | Vpexpandd
            | Vpexpandq
            | Vpexpandw
    )
}
