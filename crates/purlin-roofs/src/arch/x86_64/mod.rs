//! Kernels for SSE2, AVX, FMA and AVX-512.

mod arithmetic;
mod memory;

pub use arithmetic::ARITHMETIC;
pub use memory::MEMORY;

/// The instruction that spares later SSE code a penalty, if the extension needs it.
macro_rules! clean_up {
    ("sse2") => {
        ""
    };
    ($extension:tt) => {
        "vzeroupper"
    };
}
use clean_up;

#[cfg(test)]
mod tests;
