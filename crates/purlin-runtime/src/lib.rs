//! Purlin's preloaded recorder. Internal: no item here is a stable API.
//!
//! It is a guest in the user's process, and keeps these rules:
//!
//! - The program behaves as it does alone: `errno`, signals and descriptors are left as they are.
//! - It has its own heap and makes raw system calls; the C library may lead back into a wrapper.
//! - A recorded call takes no lock, allocates nothing and makes no system call once its site is
//!   known. Only a trace's bookkeeping and persistent requests take a short lock.
//! - Nothing waits for exit: what a call adds is in the file when the call returns.
//! - If recording fails, it stops and says so once.
//!
//! The exports exist only in the build that becomes `libpurlin.so` (`cfg(guest)`).
#![no_std]
#![cfg_attr(not(guest), expect(dead_code, reason = "only the exports lead to most of the code"))]

extern crate alloc;

mod arch;
mod compiler;
mod counting;
mod guest;
mod heap;
mod interpose;
mod io;
mod mpi;
mod mpip;
mod openmp;
mod process;
mod recorder;
mod regions;
mod sampler;
mod thread;
mod threads;
mod user;

pub use mpi::table::{FUNCTIONS as MPI_FUNCTIONS, Function as MpiFunction};
pub use recorder::RegionName;

/// Only a lack of memory or a fault in the runtime leads here, and there is no way to go on.
#[cfg(guest)]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    let text = b"purlin: the runtime cannot go on: it is out of memory, or has a fault\n";
    // SAFETY: the text outlives the call.
    unsafe {
        libc::syscall(libc::SYS_write, 2, text.as_ptr(), text.len());
        libc::abort()
    }
}
