//! Decoding a block: instructions up to the first that may not go on to the next.

use crate::Functions;
use crate::cost::{self, Cost};
use alloc::vec::Vec;
use core::ops::Range;

use iced_x86::{
    Code, Decoder, DecoderError, DecoderOptions, FlowControl, Instruction, InstructionInfoFactory,
};
use iced_x86::{
    InstructionInfoOptions, Mnemonic, OpAccess, OpKind, Register, RflagsBits, UsedMemory,
};

pub const MAX_INSTRUCTIONS: usize = 200;
/// The flags that `inc` changes.
const COUNTING_FLAGS: u32 =
    RflagsBits::OF | RflagsBits::SF | RflagsBits::ZF | RflagsBits::AF | RflagsBits::PF;

pub struct Decoded {
    pub instruction: Instruction,
    pub cost: Cost,
    /// Where its displacement is, if that is relative to RIP.
    pub relative_at: Option<u8>,
    /// It may: RBP is its first operand.
    pub writes_rbp: bool,
    raw: [u8; 15],
}

impl Decoded {
    pub fn address(&self) -> usize {
        self.instruction.ip() as usize
    }

    /// A register that it overwrites without reading it, and without any chance of a fault.
    pub fn dead_register(&self) -> Option<usize> {
        let instruction = &self.instruction;
        let cannot_fault = match instruction.mnemonic() {
            Mnemonic::Lea => true,
            Mnemonic::Mov | Mnemonic::Movzx | Mnemonic::Movsxd => {
                instruction.op1_kind() != OpKind::Memory
            }
            _ => false,
        };
        let target = instruction.op0_register();
        let sources =
            [instruction.op1_register(), instruction.memory_base(), instruction.memory_index()];
        let is_dead = cannot_fault
            && (target.is_gpr64() || target.is_gpr32())
            && target.number() % 8 != 4
            && sources.iter().all(|source| source.full_register() != target.full_register());
        is_dead.then(|| target.number())
    }

    pub fn bytes(&self) -> &[u8] {
        &self.raw[..self.instruction.len().min(15)]
    }
}

/// Why no instruction can be translated at an address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    /// It runs on into memory that cannot be executed.
    CutOff,
    Unknown,
    UsesGs,
    Unsupported,
}

fn obstacle(instruction: &Instruction, error: DecoderError) -> Option<Obstacle> {
    use Mnemonic::*;
    let names_gs =
        (0..instruction.op_count()).any(|index| instruction.op_register(index) == Register::GS);
    let is_near = matches!(
        instruction.code(),
        Code::Retnq
            | Code::Retnq_imm16
            | Code::Call_rel32_64
            | Code::Call_rm64
            | Code::Jmp_rm64
            | Code::Jmp_rel8_64
            | Code::Jmp_rel32_64
    );
    match instruction.mnemonic() {
        INVALID if error == DecoderError::NoMoreBytes => Some(Obstacle::CutOff),
        INVALID => Some(Obstacle::Unknown),
        Rdgsbase | Wrgsbase | Lgs => Some(Obstacle::UsesGs),
        Nop => None,
        _ if names_gs || instruction.segment_prefix() == Register::GS => Some(Obstacle::UsesGs),
        Call | Jmp | Ret if !is_near => Some(Obstacle::Unsupported),
        Retf | Iret | Iretd | Iretq | Uiret | Sysenter => Some(Obstacle::Unsupported),
        _ if instruction.memory_base() == Register::EIP => Some(Obstacle::Unsupported),
        _ => None,
    }
}

/// Whether an instruction overwrites the flags that counting would change, whatever its operands.
pub fn kills_flags(instruction: &Instruction) -> bool {
    let by_cl = instruction.op_count() > 1
        && instruction.op_register(instruction.op_count() - 1) == Register::CL;
    let shifts = matches!(
        instruction.mnemonic(),
        Mnemonic::Shl
            | Mnemonic::Sal
            | Mnemonic::Shr
            | Mnemonic::Sar
            | Mnemonic::Shld
            | Mnemonic::Shrd
    );
    // A flag that is called undefined may keep its value, and for ZF some code counts on that.
    let defined =
        instruction.rflags_modified() & !(instruction.rflags_undefined() & RflagsBits::ZF);
    defined & COUNTING_FLAGS == COUNTING_FLAGS
        && instruction.rflags_read() & COUNTING_FLAGS == 0
        && instruction.flow_control() == FlowControl::Next
        && !(shifts && by_cl || instruction.is_string_instruction())
}

/// Executable memory, and what it takes to decode it.
pub struct Source<'a> {
    pub start: usize,
    pub bytes: &'a [u8],
    /// Any store may change it, so a block ends after each, and the next one is checked.
    pub volatile: bool,
    /// A block ends where one of them starts, and where their innermost loop changes.
    pub functions: &'a Functions,
}

impl Source<'_> {
    pub fn decoder(&self, address: usize) -> Decoder<'_> {
        let bytes = self.bytes.get(address.wrapping_sub(self.start)..).unwrap_or_default();
        Decoder::with_ip(64, bytes, address as u64, DecoderOptions::NONE)
    }

    /// All that lie at these addresses, if they are known and cannot change.
    pub fn instructions(&self, range: &Range<usize>) -> Option<Vec<Instruction>> {
        let bytes = self.bytes.get(range.start.checked_sub(self.start)?..)?.get(..range.len())?;
        let decoder = Decoder::with_ip(64, bytes, range.start as u64, DecoderOptions::NONE);
        let known = decoder.into_iter().map(|one| (!one.is_invalid()).then_some(one));
        (!self.volatile).then(|| known.collect())?
    }

    /// Decodes the block at `address` into `block`.
    pub fn block(
        &self,
        address: usize,
        factory: &mut InstructionInfoFactory,
        block: &mut Vec<Decoded>,
    ) -> Result<(), Obstacle> {
        block.clear();
        let (mut decoder, mut end) = (self.decoder(address), address);
        let border = self.functions.next_border(address);
        while block.len() < MAX_INSTRUCTIONS && Some(end) != border {
            let instruction = decoder.decode();
            match obstacle(&instruction, decoder.last_error()) {
                Some(obstacle) if block.is_empty() => return Err(obstacle),
                Some(_) => break,
                None => {}
            }
            let relative_at = instruction
                .is_ip_rel_memory_operand()
                .then(|| decoder.get_constant_offsets(&instruction).displacement_offset() as u8);
            let info =
                factory.info_options(&instruction, InstructionInfoOptions::NO_REGISTER_USAGE);
            let target = instruction.op0_register().full_register();
            let is_store = |used: &UsedMemory| {
                !matches!(used.access(), OpAccess::Read | OpAccess::CondRead)
                    && used.base() != Register::RSP
            };
            let may_change_code = self.volatile && info.used_memory().iter().any(is_store);
            let mut raw = [0; 15];
            raw[..instruction.len()]
                .copy_from_slice(&self.bytes[end - self.start..][..instruction.len()]);
            block.push(Decoded {
                cost: cost::of(&instruction, info),
                relative_at,
                writes_rbp: target == Register::RBP || instruction.mnemonic() == Mnemonic::Leave,
                raw,
                instruction,
            });
            end += instruction.len();
            if instruction.flow_control() != FlowControl::Next || may_change_code {
                break;
            }
        }
        Ok(())
    }

    /// Whether the code at `address` soon overwrites the flags that counting would change, unread.
    pub fn flags_are_dead(&self, address: usize) -> bool {
        let mut decoder = self.decoder(address);
        for _ in 0..12 {
            let instruction = decoder.decode();
            if kills_flags(&instruction) {
                return true;
            }
            if instruction.flow_control() != FlowControl::Next
                || instruction.rflags_read() & COUNTING_FLAGS != 0
            {
                break;
            }
        }
        false
    }
}
