//! Counting work that is known only at run time: active lanes and repetitions.

use super::assembler::{Assembler, JMP_SHORT, JRCXZ};
use super::state::SPILL_A;
use super::state::register::RAX;
use crate::cost::Units;
use iced_x86::{Instruction, Mnemonic};

const ADDRESS_SIZE_PREFIX: u8 = 0x67;

/// Whether a `rep` instruction may repeat another number of times than RCX says: a comparison
/// stops early, and with 32-bit addresses the count is in ECX.
pub fn needs_loop(instruction: &Instruction, bytes: &[u8]) -> bool {
    compares(instruction) || bytes.contains(&ADDRESS_SIZE_PREFIX)
}

fn compares(instruction: &Instruction) -> bool {
    use Mnemonic::*;
    matches!(instruction.mnemonic(), Cmpsb | Cmpsw | Cmpsd | Cmpsq | Scasb | Scasw | Scasd | Scasq)
}

impl Assembler {
    /// Adds the units of the next instruction to a count, and changes nothing else.
    pub fn probe(&mut self, units: Units, counter: u32) {
        let lanes = match units {
            Units::MaskBits { lanes, .. } | Units::SignBits { lanes, .. } => lanes,
            Units::Repetitions => {
                self.store(SPILL_A, RAX);
                self.add_rcx(counter);
                return self.load(RAX, SPILL_A);
            }
        };
        self.spill_both();
        // lahf; seto al
        self.put(&[0x9f, 0x0f, 0x90, 0xc0]);
        self.lane_bits_into_rcx(units);
        if lanes < 32 {
            // and ecx, mask
            self.put(&[0x81, 0xe1]);
            self.put32((1 << lanes) - 1);
        }
        // popcnt rcx, rcx; add al, 0x7f; sahf
        self.put(&[0xf3, 0x48, 0x0f, 0xb8, 0xc9, 0x04, 0x7f, 0x9e]);
        self.add_rcx(counter);
        self.restore_both();
    }

    pub fn lane_bits_into_rcx(&mut self, units: Units) {
        match units {
            Units::MaskBits { register, lanes } => {
                // kmovw, which every AVX-512 processor has, kmovd or kmovq
                self.put(match lanes {
                    ..=16 => &[0xc5, 0xf8],
                    17..=32 => &[0xc5, 0xfb],
                    _ => &[0xc4, 0xe1, 0xfb],
                });
                self.put(&[0x93, 0xc8 | register.number() as u8]);
            }
            Units::SignBits { register, element_bytes, .. } => {
                let (high, low) = (register.number() as u8 >> 3, register.number() as u8 & 7);
                if register.is_mm() {
                    // pmovmskb
                    self.put(&[0x0f, 0xd7]);
                } else if element_bytes == 1 {
                    // pmovmskb: maskmovdqu is older than AVX.
                    self.put(&[0x66, 0x40 | high, 0x0f, 0xd7]);
                } else {
                    // vmovmskps or vmovmskpd
                    let shape = u8::from(register.is_ymm()) << 2 | u8::from(element_bytes == 8);
                    self.put(&[0xc4, 0xe1 ^ high << 5, 0x78 | shape, 0x50]);
                }
                self.put(&[0xc8 | low]);
            }
            Units::Repetitions => {}
        }
    }

    /// A `rep` instruction as a loop that counts its rounds.
    pub fn string_loop(&mut self, instruction: &Instruction, bytes: &[u8], counter: u32) {
        let (top, uses_ecx) = (self.here(), bytes.contains(&ADDRESS_SIZE_PREFIX));
        if uses_ecx {
            self.put(&[ADDRESS_SIZE_PREFIX]);
        }
        let done = self.forward(JRCXZ);
        bytes
            .iter()
            .filter(|byte| !matches!(byte, 0xf2 | 0xf3))
            .for_each(|&byte| self.put(&[byte]));
        // Only now: a round that faults will be tried again.
        self.increment_by_spill(counter);
        // lea ecx or rcx, [rcx - 1]; then jne, je or jmp
        self.put(&[if uses_ecx { 0x40 } else { 0x48 }, 0x8d, 0x49, 0xff]);
        self.put(&[match compares(instruction) {
            true if instruction.has_repne_prefix() => 0x75,
            true => 0x74,
            false => JMP_SHORT,
        }]);
        self.put(&[top.wrapping_sub(self.here() + 1) as u8]);
        self.land(done);
    }
}

/// Few processors can run every probe, so these read the code instead.
#[cfg(test)]
mod tests {
    use super::*;
    use alloc::vec::Vec;
    use iced_x86::{Code, Decoder, DecoderOptions, Register};

    /// Checks that the probe reads `source` with `read`, and counts the lowest `lanes` bits alone.
    #[track_caller]
    fn check(units: Units, read: Code, source: Register, lanes: u8) {
        let mut assembler = Assembler::default();
        assembler.probe(units, 0);
        let all: Vec<Instruction> =
            Decoder::new(64, &assembler.code, DecoderOptions::NONE).into_iter().collect();
        assert!(all.iter().all(|instruction| !instruction.is_invalid()), "{units:?}");
        let position = |code: Code| all.iter().position(|found| found.code() == code).unwrap();
        let (read, count) = (position(read), position(Code::Popcnt_r64_rm64));
        assert_eq!(all[read].op0_register().full_register(), Register::RCX, "{units:?}");
        assert_eq!(all[read].op1_register(), source, "{units:?}");
        let kept = match all[read + 1..count] {
            [and] if (and.mnemonic(), and.op0_register()) == (Mnemonic::And, Register::ECX) => {
                and.immediate(1)
            }
            [] => u64::MAX >> (64 - 8 * all[read].op0_register().size()),
            _ => panic!("{units:?}"),
        };
        assert_eq!(kept, u64::MAX >> (64 - lanes), "{units:?}");
        assert!(position(Code::Lahf) < read && count < position(Code::Sahf), "{units:?}");
    }

    #[test]
    fn a_mask_register_is_read_no_wider_than_its_instruction_guarantees() {
        for register in (1..8u32).map(|number| Register::K0 + number) {
            for lanes in [1, 2, 4, 8, 16, 32, 64] {
                // Only instructions that imply AVX512BW have more than 16 lanes.
                let read = match lanes {
                    32 => Code::VEX_Kmovd_r32_kr,
                    64 => Code::VEX_Kmovq_r64_kr,
                    _ => Code::VEX_Kmovw_r32_kr,
                };
                check(Units::MaskBits { register, lanes }, read, register, lanes);
            }
        }
    }

    #[test]
    fn sign_bits_are_read_from_every_register() {
        for (first, registers, element_bytes, lanes, read) in [
            (Register::MM0, 8u32, 1, 8, Code::Pmovmskb_r32_mm),
            (Register::XMM0, 16, 1, 16, Code::Pmovmskb_r32_xmm),
            (Register::XMM0, 16, 4, 2, Code::VEX_Vmovmskps_r32_xmm),
            (Register::XMM0, 16, 4, 4, Code::VEX_Vmovmskps_r32_xmm),
            (Register::XMM0, 16, 8, 2, Code::VEX_Vmovmskpd_r32_xmm),
            (Register::YMM0, 16, 4, 8, Code::VEX_Vmovmskps_r32_ymm),
            (Register::YMM0, 16, 8, 4, Code::VEX_Vmovmskpd_r32_ymm),
        ] {
            for register in (0..registers).map(|number| first + number) {
                check(Units::SignBits { register, element_bytes, lanes }, read, register, lanes);
            }
        }
    }
}
