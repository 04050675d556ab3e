//! The built-in workload for the roofline: two loops over one array, on either side of the ridge.
#![no_std]
#![no_main]

use core::ffi::{c_char, c_int};
use core::hint::black_box;

/// 256 MiB: beyond the last level of most CPUs.
const LENGTH: usize = 1 << 25;
const SWEEPS: usize = 24;
/// Values that stay in registers together.
const LANES: usize = 8;
const STEPS: usize = 1000;

#[link(name = "c")]
unsafe extern "C" {
    fn printf(format: *const c_char, ...) -> c_int;
    safe fn abort() -> !;
}

/// 2 FLOPs for each 16 bytes.
#[inline(never)]
#[unsafe(no_mangle)]
fn rescale(values: &mut [f64]) {
    for value in values {
        *value = 0.5 * *value + 0.25;
    }
}

/// 3 FLOPs a step of the logistic map, and no traffic between the steps.
#[inline(never)]
#[unsafe(no_mangle)]
fn iterate(values: &mut [f64], rate: f64) {
    for group in values.as_chunks_mut::<LANES>().0 {
        let mut lanes = *group;
        for _ in 0..STEPS {
            lanes = lanes.map(|x| rate * x * (1.0 - x));
        }
        *group = lanes;
    }
}

#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    static mut VALUES: [f64; LENGTH] = [0.0; _];
    // SAFETY: `main` runs once, and nothing else names VALUES.
    let values = unsafe { core::slice::from_raw_parts_mut((&raw mut VALUES).cast(), LENGTH) };
    for _ in 0..SWEEPS {
        rescale(black_box(values));
    }
    iterate(black_box(&mut values[..LENGTH / 16]), black_box(2.5));
    // SAFETY: the argument matches the format.
    unsafe { printf(c"kernels: the logistic map settles at %.3f\n".as_ptr(), values[0]) };
    0
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    abort()
}
