//! The built-in workload: `heat.c` for two ranks, on the stand-in for MPI.
//!
//! `build.rs` compiles it with line tables. It is `no_std` to keep the `purlin` binary small.
#![no_std]
#![no_main]

use core::ffi::{c_char, c_int, c_void};
use core::ptr::null_mut;

const STEPS: c_int = 1000;
const STEPS_PER_CHECK: c_int = 10;
/// Shared out badly, so that rank 0 waits for rank 1.
const CELLS: [usize; 2] = [200_000, 600_000];

// The values of the MPICH ABI.
const COMM_WORLD: c_int = 0x4400_0000;
const DOUBLE: c_int = 0x4c00_080b;
const SUM: c_int = 0x5800_0003;

// Sound to call safely as this program calls them: with a count of one double.
#[link(name = "standin")]
unsafe extern "C" {
    safe fn MPI_Init(argc: *mut c_int, argv: *mut c_void) -> c_int;
    safe fn MPI_Comm_rank(comm: c_int, rank: &mut c_int) -> c_int;
    safe fn MPI_Send(data: &f64, n: c_int, of: c_int, to: c_int, tag: c_int, comm: c_int) -> c_int;
    safe fn MPI_Recv(
        data: &mut f64,
        n: c_int,
        of: c_int,
        from: c_int,
        tag: c_int,
        comm: c_int,
        status: &mut [c_int; 5],
    ) -> c_int;
    safe fn MPI_Allreduce(
        part: &f64,
        total: &mut f64,
        n: c_int,
        of: c_int,
        operation: c_int,
        comm: c_int,
    ) -> c_int;
    safe fn MPI_Finalize() -> c_int;
}

#[link(name = "c")]
unsafe extern "C" {
    fn printf(format: *const c_char, ...) -> c_int;
    safe fn abort() -> !;
}

fn exchange_halo(rod: &mut [f64], rank: c_int) {
    let last = rod.len() - 1;
    let (edge, halo) = if rank == 0 { (last - 1, last) } else { (1, 0) };
    let other = 1 - rank;
    MPI_Send(&rod[edge], 1, DOUBLE, other, 0, COMM_WORLD);
    MPI_Recv(&mut rod[halo], 1, DOUBLE, other, 0, COMM_WORLD, &mut [0; 5]);
}

/// Returns how much the rod changed.
fn diffuse(rod: &mut [f64]) -> f64 {
    let (mut change, mut before) = (0.0, rod[0]);
    for i in 1..rod.len() - 1 {
        let step = 0.25 * (before - 2.0 * rod[i] + rod[i + 1]);
        before = rod[i];
        rod[i] += step;
        change += step.abs();
    }
    change
}

fn total_change(change: f64) -> f64 {
    let mut total = 0.0;
    MPI_Allreduce(&change, &mut total, 1, DOUBLE, SUM, COMM_WORLD);
    total
}

#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    static mut ROD: [f64; CELLS[1] + 2] = [0.0; _];
    let mut rank = 0;
    MPI_Init(null_mut(), null_mut());
    MPI_Comm_rank(COMM_WORLD, &mut rank);
    let length = CELLS[rank as usize] + 2;
    // SAFETY: `main` runs once, nothing else names ROD, and it is long enough for either rank.
    let rod = unsafe { core::slice::from_raw_parts_mut((&raw mut ROD).cast::<f64>(), length) };
    for (i, cell) in rod.iter_mut().enumerate() {
        *cell = (20 + i % 100) as f64;
    }

    let mut total = 0.0;
    for step in 1..=STEPS {
        exchange_halo(rod, rank);
        let change = diffuse(rod);
        if step % STEPS_PER_CHECK == 0 {
            total = total_change(change);
        }
    }
    if rank == 0 {
        let format = c"heat: the last of %d steps changed the rod by %.0f degrees in all\n";
        // SAFETY: the arguments match the format.
        unsafe { printf(format.as_ptr(), STEPS, total) };
    }
    MPI_Finalize()
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    abort()
}
