//! Each turn of the inner loop handles eight vectors at `rax`.

use std::arch::{is_x86_feature_detected, naked_asm};

use super::clean_up;
use crate::kernel::{Memory, Pattern, Results};

macro_rules! kernel {
    ($pattern:ident, $extension:tt, $move:literal, $reg:literal, $width:literal, $then:expr) => {{
        #[unsafe(naked)]
        unsafe extern "C" fn code(_: usize, _: *mut u8, _: usize, _: *mut Results) {
            naked_asm!(
                "add rdx, rsi",
                // The outer loop's one instruction ends where the aligned inner loop begins.
                ".p2align 6",
                ".nops 61",
                "2:",
                "mov rax, rsi",
                "3:",
                ".irp i,0,1,2,3,4,5,6,7",
                concat!($move, " ", $reg, r"\i, [rax + \i * ", $width, "]"),
                $then,
                ".endr",
                concat!("add rax, 8 * ", $width),
                "cmp rax, rdx",
                "jb 3b",
                "dec rdi",
                "jnz 2b",
                ".irp i,0,1,2,3,4,5,6,7",
                concat!($move, r" [rcx + 64 * \i], ", $reg, r"\i"),
                ".endr",
                clean_up!($extension),
                "ret",
            )
        }
        let is_supported = || is_x86_feature_detected!($extension);
        Memory { pattern: Pattern::$pattern, width: $width, is_supported, code }
    }};
}

macro_rules! patterns {
    ($extension:tt, $move:literal, $reg:literal, $width:literal) => {
        [
            kernel!(Load, $extension, $move, $reg, $width, ""),
            kernel!(
                Update,
                $extension,
                $move,
                $reg,
                $width,
                concat!($move, r" [rax + \i * ", $width, "], ", $reg, r"\i")
            ),
        ]
    };
}

/// Every pattern at each width, the widest first.
pub const MEMORY: &[[Memory; 2]] = &[
    patterns!("avx512f", "vmovups", "zmm", 64),
    patterns!("avx", "vmovups", "ymm", 32),
    patterns!("sse2", "movups", "xmm", 16),
];
