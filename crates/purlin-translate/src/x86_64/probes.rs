//! Counting work that is known only at run time: active lanes and repetitions.

use super::assembler::{Assembler, JRCXZ};
use super::state::SPILL_A;
use super::state::register::RAX;
use crate::cost::Units;
use iced_x86::{Instruction, Mnemonic};

/// Whether a `rep` instruction may stop before RCX runs out.
pub fn stops_early(instruction: &Instruction) -> bool {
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

    fn lane_bits_into_rcx(&mut self, units: Units) {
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

    /// A `repe` or `repne` comparison as a loop that counts its rounds.
    pub fn compare_strings(&mut self, instruction: &Instruction, bytes: &[u8], counter: u32) {
        let top = self.here();
        let done = self.forward(JRCXZ);
        self.increment_by_spill(counter);
        bytes
            .iter()
            .filter(|byte| !matches!(byte, 0xf2 | 0xf3))
            .for_each(|&byte| self.put(&[byte]));
        // lea rcx, [rcx - 1]; then jne or je
        self.put(&[
            0x48,
            0x8d,
            0x49,
            0xff,
            if instruction.has_repne_prefix() { 0x75 } else { 0x74 },
        ]);
        self.put(&[top.wrapping_sub(self.here() + 1) as u8]);
        self.land(done);
    }
}
