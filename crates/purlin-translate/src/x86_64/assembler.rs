//! The few instructions that the translator adds. None changes the flags unless it says so.

use super::state::register::{RAX, RCX};
use super::state::{COUNTS, SPILL_A, SPILL_C};
use alloc::vec::Vec;

/// Machine code that will lie at a known address.
#[derive(Default)]
pub struct Assembler {
    pub start: usize,
    pub code: Vec<u8>,
}

/// A short jump whose target is still to come.
#[must_use]
pub struct Forward(usize);

pub const JRCXZ: u8 = 0xe3;
pub const JMP_SHORT: u8 = 0xeb;

/// The distance from `from` to `to`, if 32 bits hold it.
pub fn distance(from: usize, to: usize) -> Option<i32> {
    (to.wrapping_sub(from) as isize).try_into().ok()
}

impl Assembler {
    pub fn here(&self) -> usize {
        self.start + self.code.len()
    }

    pub fn put(&mut self, bytes: &[u8]) {
        self.code.extend_from_slice(bytes);
    }

    pub fn put32(&mut self, value: usize) {
        self.put(&(value as u32).to_le_bytes());
    }

    /// Points the 32-bit distance that ends at `end` to `target`.
    pub fn aim(&mut self, end: usize, target: usize) {
        let offset = end - self.start;
        self.code[offset - 4..offset]
            .copy_from_slice(&(target.wrapping_sub(end) as u32).to_le_bytes());
    }

    pub fn nops(&mut self, mut count: usize) {
        const NOPS: [&[u8]; 8] = [
            &[0x90],
            &[0x66, 0x90],
            &[0x0f, 0x1f, 0],
            &[0x0f, 0x1f, 0x40, 0],
            &[0x0f, 0x1f, 0x44, 0, 0],
            &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
            &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
            &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
        ];
        while count > 0 {
            self.put(NOPS[count.min(8) - 1]);
            count -= count.min(8);
        }
    }

    pub fn forward(&mut self, opcode: u8) -> Forward {
        self.put(&[opcode, 0]);
        Forward(self.code.len())
    }

    pub fn land(&mut self, Forward(from): Forward) {
        self.code[from - 1] = (self.code.len() - from) as u8;
    }

    /// A 64-bit operation between a register, or an opcode extension, and a word behind GS.
    pub fn with_state(&mut self, opcode: u8, register: usize, offset: usize) {
        let register = register as u8;
        self.put(&[0x65, 0x48 | (register >> 3) << 2, opcode, (register & 7) << 3 | 4, 0x25]);
        self.put32(offset);
    }

    pub fn store(&mut self, offset: usize, register: usize) {
        self.with_state(0x89, register, offset);
    }

    pub fn load(&mut self, register: usize, offset: usize) {
        self.with_state(0x8b, register, offset);
    }

    pub fn store8(&mut self, offset: usize, value: u8) {
        self.put(&[0x65, 0xc6, 0x04, 0x25]);
        self.put32(offset);
        self.put(&[value]);
    }

    pub fn store32(&mut self, offset: usize, value: u32) {
        self.put(&[0x65, 0xc7, 0x04, 0x25]);
        self.put32(offset);
        self.put32(value as usize);
    }

    pub fn spill_both(&mut self) {
        self.store(SPILL_A, RAX);
        self.store(SPILL_C, RCX);
    }

    pub fn restore_both(&mut self) {
        self.load(RAX, SPILL_A);
        self.load(RCX, SPILL_C);
    }

    /// Sets one of the first eight registers. The value is the last eight bytes.
    pub fn constant(&mut self, register: usize, value: usize) {
        self.put(&[0x48, 0xb8 | register as u8]);
        self.put(&value.to_le_bytes());
    }

    /// `mov rax, [address]`
    pub fn load_absolute(&mut self, address: usize) {
        self.put(&[0x48, 0xa1]);
        self.put(&address.to_le_bytes());
    }

    /// Jumps if RAX holds `value`, and changes RCX. Also gives the address of the constant's top byte.
    pub fn if_rax_is(&mut self, value: usize) -> (Forward, usize) {
        self.constant(RCX, value.wrapping_neg());
        let top = self.here() - 1;
        // lea rcx, [rcx + rax]
        self.put(&[0x48, 0x8d, 0x0c, 0x01]);
        (self.forward(JRCXZ), top)
    }

    pub fn jump(&mut self, target: usize) {
        match distance(self.here() + 5, target) {
            Some(distance) => {
                self.put(&[0xe9]);
                self.put(&distance.to_le_bytes());
            }
            None => {
                self.put(&[0xff, 0x25, 0, 0, 0, 0]);
                self.put(&target.to_le_bytes());
            }
        }
    }

    /// Adds one to a count, and changes all arithmetic flags but the carry.
    pub fn increment(&mut self, counter: u32) {
        self.with_state(0xff, 0, count_offset(counter));
    }

    /// Adds one to a count through a register other than RSP and R12, which it changes.
    pub fn increment_through(&mut self, register: usize, counter: u32) {
        self.load(register, count_offset(counter));
        let (high, low) = ((register >> 3) as u8, (register & 7) as u8);
        // lea register, [register + 1]
        self.put(&[0x48 | high << 2 | high, 0x8d, 0x40 | low << 3 | low, 1]);
        self.store(count_offset(counter), register);
    }

    pub fn increment_by_spill(&mut self, counter: u32) {
        self.store(SPILL_A, RAX);
        self.increment_through(RAX, counter);
        self.load(RAX, SPILL_A);
    }

    /// Adds RCX to a count, and changes RAX.
    pub fn add_rcx(&mut self, counter: u32) {
        self.load(RAX, count_offset(counter));
        // lea rax, [rax + rcx]
        self.put(&[0x48, 0x8d, 0x04, 0x08]);
        self.store(count_offset(counter), RAX);
    }

    /// `opcode` with the entry for the address in RAX of the table at `offset`. It changes RCX.
    pub fn with_table_entry(&mut self, opcode: &[u8], offset: usize) {
        // movzx ecx, ax
        self.put(&[0x0f, 0xb7, 0xc8, 0x65]);
        self.put(opcode);
        self.put(&[0xcd]);
        self.put32(offset);
    }
}

fn count_offset(counter: u32) -> usize {
    COUNTS + 8 * counter as usize
}
