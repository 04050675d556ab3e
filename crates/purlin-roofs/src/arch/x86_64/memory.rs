//! Each turn of a loop handles eight vectors at `rax`. In `Add`, `r8` walks the second half.

use std::arch::{is_x86_feature_detected, naked_asm};

use super::clean_up;
use crate::kernel::{Memory, Pattern, Results};

macro_rules! kernel {
    ($pattern:ident, $extension:tt, $v:literal, $reg:literal, $width:literal,
     before: $before:literal, each: [$($step:expr),*], after: $after:expr) => {{
        #[unsafe(naked)]
        unsafe extern "C" fn code(_: usize, _: *mut u8, _: usize, _: *mut Results) {
            naked_asm!(
                $before,
                "add rdx, rsi",
                "2:",
                "mov rax, rsi",
                "mov r8, rdx",
                ".p2align 6",
                "3:",
                ".irp i,0,1,2,3,4,5,6,7",
                concat!($v, "movapd ", $reg, r"\i, [rax + \i * ", $width, "]"),
                $($step,)*
                ".endr",
                $after,
                concat!("add rax, 8 * ", $width),
                "cmp rax, rdx",
                "jb 3b",
                "dec rdi",
                "jnz 2b",
                ".irp i,0,1,2,3,4,5,6,7",
                concat!($v, r"movupd [rcx + 64 * \i], ", $reg, r"\i"),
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
    ($extension:tt, $v:literal, $reg:literal, $width:literal, $add:literal) => {
        [
            kernel!(Load, $extension, $v, $reg, $width, before: "", each: [], after: ""),
            kernel!(Update, $extension, $v, $reg, $width,
                before: "",
                each: [concat!($v, r"movapd [rax + \i * ", $width, "], ", $reg, r"\i")],
                after: ""
            ),
            kernel!(Add, $extension, $v, $reg, $width,
                before: "shr rdx, 1",
                each: [
                    concat!($add, r", [r8 + \i * ", $width, "]"),
                    concat!($v, r"movapd [r8 + \i * ", $width, "], ", $reg, r"\i")
                ],
                after: concat!("add r8, 8 * ", $width)
            ),
        ]
    };
}

/// Every pattern at each width, the widest first.
pub const MEMORY: &[[Memory; 3]] = &[
    patterns!("avx512f", "v", "zmm", 64, r"vaddpd zmm\i, zmm\i"),
    patterns!("avx", "v", "ymm", 32, r"vaddpd ymm\i, ymm\i"),
    patterns!("sse2", "", "xmm", 16, r"addpd xmm\i"),
];
