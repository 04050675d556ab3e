//! A stand-in for an MPI library, so that `purlin demo` has calls to measure on any machine.
//!
//! It has the few functions that `heat.rs` and the runtime call, with the MPICH ABI, for two ranks
//! and doubles only. Messages really travel, over the socket that is each rank's standard input.
//!
//! Safety: every pointer must be valid as the MPI standard requires.
#![no_std]
#![allow(clippy::missing_safety_doc)]

use core::ffi::{c_char, c_int, c_void};

const SOCKET: c_int = 0;
const DOUBLE_BYTES: c_int = 8;
const SUCCESS: c_int = 0;

#[link(name = "c")]
unsafe extern "C" {
    fn getenv(name: *const c_char) -> *const c_char;
    fn recv(socket: c_int, data: *mut f64, bytes: usize, flags: c_int) -> isize;
    fn send(socket: c_int, data: *const f64, bytes: usize, flags: c_int) -> isize;
    safe fn _exit(status: c_int) -> !;
}

fn rank() -> c_int {
    // SAFETY: getenv takes a C string, and gives null or one.
    let first = unsafe { getenv(c"PMI_RANK".as_ptr()).as_ref() };
    c_int::from(first.is_some_and(|&digit| digit as u8 == b'1'))
}

unsafe fn send_doubles(data: *const f64, count: c_int) {
    const MSG_NOSIGNAL: c_int = 0x4000;
    let bytes = (count * DOUBLE_BYTES) as usize;
    // SAFETY: the caller's buffer holds `count` doubles.
    if unsafe { send(SOCKET, data, bytes, MSG_NOSIGNAL) } != bytes as isize {
        _exit(1);
    }
}

unsafe fn receive_doubles(data: *mut f64, count: c_int) {
    const MSG_WAITALL: c_int = 0x100;
    let bytes = (count * DOUBLE_BYTES) as usize;
    // SAFETY: the caller's buffer holds `count` doubles.
    if unsafe { recv(SOCKET, data, bytes, MSG_WAITALL) } != bytes as isize {
        _exit(1);
    }
}

/// MPICH's `MPI_Status`.
#[repr(C)]
pub struct Status {
    bytes: c_int,
    cancelled: c_int,
    source: c_int,
    tag: c_int,
    error: c_int,
}

/// Defines each function under its `MPI_` and its `PMPI_` name. All of them succeed.
macro_rules! functions {
    ($(fn $name:ident($($parameter:tt: $type:ty),* $(,)?) $body:block)*) => {$(
        functions!(@as "MPI_", $name, ($($parameter: $type),*) $body);
        functions!(@as "PMPI_", $name, ($($parameter: $type),*) $body);
    )*};
    (@as $prefix:literal, $name:ident, ($($parameter:tt: $type:ty),*) $body:block) => {
        const _: () = {
            #[unsafe(export_name = concat!($prefix, stringify!($name)))]
            unsafe extern "C" fn function($($parameter: $type),*) -> c_int {
                $body;
                SUCCESS
            }
        };
    };
}

functions! {
    fn Init(_: *mut c_int, _: *mut c_void) {}
    fn Finalize() {}
    fn Comm_rank(_: c_int, result: &mut c_int) { *result = rank() }

    // What the runtime asks. There is one group, which holds both ranks.
    fn Type_size_c(_: c_int, result: &mut i64) { *result = DOUBLE_BYTES.into() }
    fn Get_count_c(status: &Status, _: c_int, bytes: &mut i64) { *bytes = status.bytes.into() }
    fn Test_cancelled(status: &Status, result: &mut c_int) { *result = status.cancelled }
    fn Comm_test_inter(_: c_int, result: &mut c_int) { *result = 0 }
    fn Comm_group(comm: c_int, group: &mut c_int) { *group = comm }
    fn Group_size(_: c_int, result: &mut c_int) { *result = 2 }
    fn Group_rank(_: c_int, result: &mut c_int) { *result = rank() }
    fn Group_free(_: *mut c_int) {}
    fn Group_translate_ranks(_: c_int, count: c_int, from: *const c_int, _: c_int, to: *mut c_int) {
        // SAFETY: both arrays hold `count` ranks.
        unsafe { from.copy_to(to, count as usize) }
    }

    fn Send(data: *const f64, count: c_int, _: c_int, _: c_int, _: c_int, _: c_int) {
        // SAFETY: the standard's rule for buffers.
        unsafe { send_doubles(data, count) }
    }

    fn Recv(
        data: *mut f64, count: c_int, _: c_int, source: c_int, tag: c_int, _: c_int,
        status: &mut Status,
    ) {
        // SAFETY: the standard's rule for buffers.
        unsafe { receive_doubles(data, count) };
        *status = Status { bytes: count * DOUBLE_BYTES, cancelled: 0, source, tag, error: SUCCESS }
    }

    // The sum of one double.
    fn Allreduce(part: &f64, total: &mut f64, _: c_int, _: c_int, _: c_int, _: c_int) {
        // SAFETY: each reference is to one double.
        unsafe {
            send_doubles(part, 1);
            receive_doubles(total, 1);
        }
        *total += part
    }
}

/// The symbol by which the runtime knows the MPICH ABI.
#[unsafe(export_name = "MPIR_Dup_fn")]
extern "C" fn mark_of_mpich() {}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    _exit(1)
}
