//! Safe handles on the kernels in `arch`, with the work that each one does.

/// The bytes of the widest vector register.
pub const REGISTER: usize = 64;
/// How many independent results an arithmetic kernel keeps in flight.
pub const ACCUMULATORS: usize = 14;
/// A memory kernel's data is a whole number of these.
pub const GRAIN: usize = 1024;

/// The registers as a kernel leaves them.
pub type Results = [[u8; REGISTER]; ACCUMULATORS];
/// Takes rounds (at least 1), a register of ones followed by one of operands, and the results.
pub type ArithmeticCode = unsafe extern "C" fn(usize, *const [[u8; REGISTER]; 2], *mut Results);
/// Takes passes (at least 1), aligned data, its length in bytes, and the results.
pub type MemoryCode = unsafe extern "C" fn(usize, *mut u8, usize, *mut Results);

/// A loop of floating-point instructions that touches no memory.
#[derive(Clone, Copy)]
pub struct Arithmetic {
    /// The bits of one number.
    pub precision: usize,
    /// The numbers that one instruction works on.
    pub lanes: usize,
    /// Fused multiply-adds, rather than equally many multiplies and adds.
    pub fused: bool,
    pub is_supported: fn() -> bool,
    pub code: ArithmeticCode,
}

impl Arithmetic {
    pub fn roof(&self) -> String {
        match self.lanes {
            1 => format!("fp{}-scalar", self.precision),
            lanes => format!("fp{}-{}", self.precision, lanes * self.precision),
        }
    }

    pub fn flops_per_round(&self) -> usize {
        ACCUMULATORS * self.lanes * if self.fused { 2 } else { 1 }
    }

    /// Starts every accumulator at 1, then adds `operand` or multiplies by it, `rounds` times.
    pub fn run(&self, rounds: usize, operand: f32) -> Results {
        assert!((self.is_supported)() && rounds > 0);
        let inputs = [1.0, operand].map(|number| {
            let bits = match self.precision {
                32 => u64::from(number.to_bits()) * 0x1_0000_0001,
                _ => f64::from(number).to_bits(),
            };
            let mut register = [0; REGISTER];
            register.copy_from_slice([bits.to_ne_bytes(); REGISTER / 8].as_flattened());
            register
        });
        let mut results = [[0; REGISTER]; ACCUMULATORS];
        // SAFETY: the CPU has the instructions, and the code touches only these two arrays.
        unsafe { (self.code)(rounds, &inputs, &mut results) };
        results
    }
}

/// How a memory kernel treats its data. Each reads a line before writing it, so no traffic is
/// hidden in write-allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// Reads everything.
    Load,
    /// Reads everything, and writes it back.
    Update,
}

/// A loop that streams through memory.
#[derive(Clone, Copy)]
pub struct Memory {
    pub pattern: Pattern,
    /// The bytes of one access.
    pub width: usize,
    pub is_supported: fn() -> bool,
    pub code: MemoryCode,
}

impl Memory {
    /// The bytes read and written in one pass over `length` bytes.
    pub fn traffic(&self, length: usize) -> usize {
        match self.pattern {
            Pattern::Load => length,
            Pattern::Update => 2 * length,
        }
    }

    pub fn run(&self, passes: usize, data: &mut [u8]) -> Results {
        assert!((self.is_supported)() && passes > 0 && !data.is_empty());
        assert!(
            data.len().is_multiple_of(GRAIN) && data.as_ptr().addr().is_multiple_of(self.width)
        );
        let mut results = [[0; REGISTER]; ACCUMULATORS];
        // SAFETY: the CPU has the instructions, and the code stays within aligned, whole grains.
        unsafe { (self.code)(passes, data.as_mut_ptr(), data.len(), &mut results) };
        results
    }
}
