//! Weak references, which stable Rust has only in assembly.

/// The symbol's address, or 0 unless the program or a library that was loaded with this one defines
/// it. The reference also makes the linker export it from a program that is linked against us.
macro_rules! weak_address {
    ($symbol:literal) => {{
        let address: usize;
        // SAFETY: it only reads this library's table of addresses.
        unsafe {
            core::arch::asm!(
                concat!(".weak ", $symbol),
                concat!("mov {}, [rip + ", $symbol, "@GOTPCREL]"),
                out(reg) address,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        address
    }};
}

pub(crate) use weak_address;
