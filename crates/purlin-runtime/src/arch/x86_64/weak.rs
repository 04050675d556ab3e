//! Weak references, which stable Rust has only in assembly.

/// Whether the program, or a library that was loaded with this one, defines the symbol. The
/// reference also makes the linker export it from a program that is linked against this library.
macro_rules! is_defined {
    ($symbol:literal) => {{
        let address: usize;
        // SAFETY: it reads a word of the global offset table, which the loader has filled.
        unsafe {
            core::arch::asm!(
                concat!(".weak ", $symbol),
                concat!("mov {}, [rip + ", $symbol, "@GOTPCREL]"),
                out(reg) address,
                options(pure, readonly, nostack, preserves_flags),
            )
        };
        address != 0
    }};
}
pub(crate) use is_defined;
