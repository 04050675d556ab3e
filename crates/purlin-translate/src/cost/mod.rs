//! What one instruction costs in FLOPs and bytes, by the rules in `docs/counting.md`.

mod arithmetic;
mod memory;
mod operands;
mod table;
#[cfg(test)]
mod tests;

pub(crate) use memory::unit;
pub(crate) use operands::{Operand, operands, packs_lanes};

use iced_x86::{Instruction, InstructionInfo, Register};
use purlin_format::work::Flops;

/// An amount of work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Work {
    /// Bytes of memory operands, read or written.
    pub bytes: u32,
    /// Those of them addressed through RSP.
    pub stack_bytes: u32,
    /// Those of them addressed through RBP: stack bytes too, where RBP is the frame pointer.
    pub frame_bytes: u32,
    /// Arithmetic.
    pub flops: Option<Flops>,
}

/// Where to find, just before an instruction runs, how many units of its work it will do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Units {
    /// The set bits among the lowest `lanes` of a mask register.
    MaskBits {
        /// `k1` to `k7`.
        register: Register,
        /// 1 to 64.
        lanes: u8,
    },
    /// The set sign bits among the lowest `lanes` elements of an MMX, XMM or YMM register.
    SignBits {
        /// The register.
        register: Register,
        /// 1, 4 or 8.
        element_bytes: u8,
        /// 2 to 16.
        lanes: u8,
    },
    /// The repetitions of a `rep` string instruction.
    Repetitions,
}

/// The cost of one instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    /// What each run costs.
    pub fixed: Work,
    /// What each unit adds, if that is known only at run time.
    pub variable: Option<(Units, Work)>,
    /// It does work that this leaves out.
    pub incomplete: bool,
}

/// The cost of an instruction of 64-bit code. `info` must list its use of memory.
pub fn of(instruction: &Instruction, info: &InstructionInfo) -> Cost {
    let mut cost = memory::traffic(instruction, info);
    if let Some(class) = table::class(instruction.mnemonic()) {
        arithmetic::add(&mut cost, instruction, class);
    }
    cost
}
