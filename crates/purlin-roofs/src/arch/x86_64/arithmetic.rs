//! Registers 0 to 13 accumulate, which covers the latency of every x86 CPU's arithmetic units.
//! Register 14 holds ones, and 15 the operand.

use std::arch::{is_x86_feature_detected, naked_asm};

use super::clean_up;
use crate::kernel::{Arithmetic, REGISTER, Results};

macro_rules! kernel {
    ($extension:tt, $move:literal, $reg:literal, $precision:literal x $lanes:literal,
     fused: $fused:literal, $($round:expr),+) => {{
        #[unsafe(naked)]
        unsafe extern "C" fn code(_: usize, _: *const [[u8; REGISTER]; 2], _: *mut Results) {
            naked_asm!(
                ".irp i,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14",
                concat!($move, " ", $reg, r"\i, [rsi]"),
                ".endr",
                concat!($move, " ", $reg, "15, [rsi + 64]"),
                ".p2align 6",
                "2:",
                $($round,)+
                "dec rdi",
                "jnz 2b",
                ".irp i,0,1,2,3,4,5,6,7,8,9,10,11,12,13",
                concat!($move, r" [rdx + 64 * \i], ", $reg, r"\i"),
                ".endr",
                clean_up!($extension),
                "ret",
            )
        }
        let is_supported = || is_x86_feature_detected!($extension);
        Arithmetic { precision: $precision, lanes: $lanes, fused: $fused, is_supported, code }
    }};
}

macro_rules! fused {
    ($extension:tt, $type:literal, $reg:literal, $precision:literal x $lanes:literal) => {
        kernel!($extension, "vmovups", $reg, $precision x $lanes, fused: true,
            ".irp i,0,1,2,3,4,5,6,7,8,9,10,11,12,13",
            concat!("vfmadd231", $type, " ", $reg, r"\i, ", $reg, "14, ", $reg, "15"),
            ".endr"
        )
    };
}

/// Even registers add, and odd ones multiply.
macro_rules! separate {
    ("avx", $type:literal, $precision:literal x $lanes:literal) => {
        kernel!("avx", "vmovups", "ymm", $precision x $lanes, fused: false,
            ".irp i,0,1,2,3,4,5,6,7,8,9,10,11,12,13",
            r".if \i & 1",
            concat!("vmul", $type, r" ymm\i, ymm\i, ymm15"),
            ".else",
            concat!("vadd", $type, r" ymm\i, ymm\i, ymm15"),
            ".endif",
            ".endr"
        )
    };
    ("sse2", $type:literal, $precision:literal x $lanes:literal) => {
        kernel!("sse2", "movups", "xmm", $precision x $lanes, fused: false,
            ".irp i,0,1,2,3,4,5,6,7,8,9,10,11,12,13",
            r".if \i & 1",
            concat!("mul", $type, r" xmm\i, xmm15"),
            ".else",
            concat!("add", $type, r" xmm\i, xmm15"),
            ".endif",
            ".endr"
        )
    };
}

/// For each roof, the first kernel that the CPU supports is the one to use.
pub const ARITHMETIC: &[Arithmetic] = &[
    fused!("avx512f", "pd", "zmm", 64 x 8),
    fused!("fma", "pd", "ymm", 64 x 4),
    separate!("avx", "pd", 64 x 4),
    fused!("fma", "pd", "xmm", 64 x 2),
    separate!("sse2", "pd", 64 x 2),
    fused!("fma", "sd", "xmm", 64 x 1),
    separate!("sse2", "sd", 64 x 1),
    fused!("avx512f", "ps", "zmm", 32 x 16),
    fused!("fma", "ps", "ymm", 32 x 8),
    separate!("avx", "ps", 32 x 8),
    fused!("fma", "ps", "xmm", 32 x 4),
    separate!("sse2", "ps", 32 x 4),
    fused!("fma", "ss", "xmm", 32 x 1),
    separate!("sse2", "ss", 32 x 1),
];
