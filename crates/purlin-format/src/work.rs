//! The translator's records: what one count of each counter stands for, and each thread's counts.

use crate::codec::{Decoder, Encoder, Field, choices, fields};
use crate::records::{ModuleId, ThreadId};
use alloc::borrow::Cow;
use alloc::vec::Vec;

/// The kind of the [`crate::records::Note`] which says that counting stopped early or missed work.
pub const PARTIAL: &str = "partial-counts";

choices! {
    /// The format of the numbers that arithmetic works on.
    pub enum Precision {
        /// A later version's.
        Other = 0,
        /// IEEE half precision.
        Fp16 = 1,
        /// Brain float.
        Bf16 = 2,
        /// Single precision.
        Fp32 = 3,
        /// Double precision.
        Fp64 = 4,
        /// The x87's extended precision.
        Fp80 = 5,
    }
}

fields! {
    /// Floating-point operations of one kind.
    #[derive(Copy)]
    pub struct Flops {
        /// Their precision.
        pub precision: Precision,
        /// The bits of the vectors that they were done in; 0 for scalar instructions.
        pub width: u32,
        /// How many.
        pub count: u32,
    }
}

choices! {
    /// Where a block's last instruction leads.
    pub enum BlockEnd {
        /// Not known, or the counter is not a block's.
        Unknown = 0,
        /// To the next instruction: the block was cut short.
        Next = 1,
        /// To the target.
        Jump = 2,
        /// To the target or to the next instruction.
        Branch = 3,
        /// To the target, and from there perhaps back to the next instruction.
        Call = 4,
        /// Like a call with no known target; also a system call or a trap.
        IndirectCall = 5,
        /// To an address in a register or in memory.
        IndirectJump = 6,
        /// To the caller.
        Return = 7,
    }
}

/// The work behind one count: one run of a block of instructions or, with no instructions,
/// one active lane or repetition of a single one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Counter<'a> {
    /// The module of the code; none for generated code.
    pub module: ModuleId,
    /// The first instruction's address in the module's file, or else in the process.
    pub address: u64,
    /// The code ran within an MPI call, or in a thread that one started.
    pub within_mpi: bool,
    /// Instructions.
    pub instructions: u32,
    /// Bytes of memory operands, read or written.
    pub bytes: u32,
    /// Those of them that the stack pointer or the frame pointer addressed.
    pub stack_bytes: u32,
    /// Arithmetic.
    pub flops: Cow<'a, [Flops]>,
    /// The code gave its addresses to the cache model.
    pub simulated: bool,
    /// The bytes of the block's code; 0 for a lane or repetition.
    pub length: u32,
    /// The runs of the block that one count stands for, which the figures above include:
    /// several in a short loop that the translator has unrolled; 0 for a lane or repetition.
    pub rounds: u32,
    /// How the block ends.
    pub end: BlockEnd,
    /// The distance from the block's end to the target of its jump, branch or call.
    pub target: i64,
}

/// Counters with consecutive numbers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Counters<'a> {
    /// The number of the first, from 0.
    pub first: u32,
    /// What they stand for.
    pub list: Cow<'a, [Counter<'a>]>,
}

/// A list's items cannot grow, so the fields from `simulated` on follow the list, in its order.
impl Field for Counters<'_> {
    fn put(&self, encoder: &mut Encoder) {
        self.first.put(encoder);
        encoder.number(self.list.len() as u64);
        for counter in self.list.iter() {
            counter.module.put(encoder);
            counter.address.put(encoder);
            counter.within_mpi.put(encoder);
            counter.instructions.put(encoder);
            counter.bytes.put(encoder);
            counter.stack_bytes.put(encoder);
            counter.flops.put(encoder);
        }
        for counter in self.list.iter() {
            counter.simulated.put(encoder);
            counter.length.put(encoder);
            counter.rounds.put(encoder);
            counter.end.put(encoder);
            counter.target.put(encoder);
        }
    }

    fn get(decoder: &mut Decoder) -> Option<Self> {
        let (first, mut list) = (Field::get(decoder)?, Vec::new());
        for _ in 0..decoder.number()? {
            list.push(Counter {
                module: Field::get(decoder)?,
                address: Field::get(decoder)?,
                within_mpi: Field::get(decoder)?,
                instructions: Field::get(decoder)?,
                bytes: Field::get(decoder)?,
                stack_bytes: Field::get(decoder)?,
                flops: Field::get(decoder)?,
                ..Counter::default()
            });
        }
        if decoder.remaining() > 0 {
            for counter in &mut list {
                counter.simulated = Field::get(decoder)?;
                counter.length = Field::get(decoder)?;
                counter.rounds = Field::get(decoder)?;
                counter.end = Field::get(decoder)?;
                counter.target = Field::get(decoder)?;
            }
        }
        Some(Counters { first, list: list.into() })
    }
}

fields! {
    /// A part of a set of counts: its changing words, one for each counter.
    pub struct CounterPages {
        /// The set. Threads use a set one after the other.
        pub set: u32,
        /// The counter of the first word.
        pub first: u32,
    }
}

fields! {
    /// A thread begins to count in a set, which is all zeros.
    pub struct Tally {
        /// The set.
        pub set: u32,
        /// The thread.
        pub thread: ThreadId,
    }
}

fields! {
    /// One counter's count in a [`TallyEnd`].
    #[derive(Copy)]
    pub struct Count {
        /// How many counters lie between the one before and this one.
        pub skipped: u32,
        /// The count.
        pub count: u64,
    }
}

fields! {
    /// The last counts of the thread that has been using a set, which is then free.
    pub struct TallyEnd<'a> {
        /// The set.
        pub set: u32,
        /// The counts other than 0.
        pub counts: Cow<'a, [Count]>,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counters_are_read_with_and_without_their_control_flow() {
        let plain = |address| Counter { address, instructions: 3, bytes: 8, ..Counter::default() };
        let whole = |address| Counter {
            simulated: true,
            length: 9,
            rounds: 2,
            end: BlockEnd::Branch,
            target: -9,
            ..plain(address)
        };
        let read = |bytes: &[u8]| Counters::get(&mut Decoder::new(bytes)).map(|read| read.list);
        let older = [7, 2, 0, 16, 0, 3, 8, 0, 0, 0, 32, 0, 3, 8, 0, 0];
        assert_eq!(read(&older).unwrap()[..], [16, 32].map(plain));

        let (list, mut bytes) = ([16, 32].map(whole), [0; 26]);
        Counters { first: 7, list: list[..].into() }.put(&mut Encoder::new(&mut bytes));
        assert_eq!(bytes[..older.len()], older);
        assert_eq!(read(&bytes).unwrap()[..], list);
        assert_eq!(read(&bytes[..25]), None);
    }
}
