//! No test here runs the instructions, so all of them pass on any x86-64 CPU.

extern crate std;

mod encodings;
mod opcodes;

use super::Cost;
use iced_x86::{Decoder, DecoderOptions, Instruction, InstructionInfoFactory};

/// The single instruction that `bytes` hold.
#[track_caller]
fn decode(bytes: &[u8]) -> Instruction {
    let instruction = Decoder::new(64, bytes, DecoderOptions::NONE).decode();
    assert!(!instruction.is_invalid() && instruction.len() == bytes.len(), "{bytes:02x?}");
    instruction
}

fn cost_of(instruction: &Instruction) -> Cost {
    super::of(instruction, InstructionInfoFactory::new().info(instruction))
}
