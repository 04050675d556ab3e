//! Kernels of every class of instruction, on one thread.

use super::count;
use super::kernel::{Kernel, assert_calls, driver};

fn check(file: &str) {
    let mut kernels = Kernel::in_file(file);
    kernels.retain(Kernel::runs_or_is_skipped);
    if kernels.is_empty() {
        return;
    }
    // A first call runs fresh translations, and later ones run linked code.
    for (flags, calls) in [(&[][..], 1), (&[], 1000), (&["-no-pie"], 7)] {
        assert_calls(&count(driver(flags, "plain", calls, &kernels)).0, &kernels, calls);
    }
}

#[test]
fn integer_stack_and_string_kernels_match_exactly() {
    check("counts/general.S");
}

#[test]
fn x87_sse_and_avx_kernels_match_exactly() {
    check("counts/vectors.S");
}

#[test]
fn avx512_fp16_and_bf16_kernels_match_exactly() {
    check("counts/avx512.S");
}
