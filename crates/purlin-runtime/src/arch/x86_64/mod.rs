//! x86-64 under the System V ABI.

mod bytes;
mod constants;
mod entry;
mod flow;
mod forwarding;
pub mod heap;
mod hooks;
mod preserving;
pub mod signal;
mod stack;
pub mod threads;
mod tls;
mod weak;

pub use constants::{Constant, constants_in};
#[cfg(guest)]
pub(crate) use entry::entry_points;
pub use entry::{CallFrame, Position, Registers, Route};
pub(crate) use entry::{constructor, dispatcher};
pub use flow::{Flow, flow_at};
pub use forwarding::{ArgumentList, SavedArguments};
pub(crate) use forwarding::{jumping_entry_point, variadic_handler};
#[cfg(guest)]
pub(crate) use hooks::{function_hooks, hook};
pub use hooks::{jump_target, stack_pointer};
pub use preserving::PreservedCall;
#[cfg(guest)]
pub(crate) use preserving::{dispatch_preserving, empty_hooks, preserving_hooks};
pub use stack::on_stack;
pub use tls::{set_thread_word, thread_identity, thread_word};
pub(crate) use weak::weak_address;

/// DWARF's number of the stack pointer.
pub const DWARF_STACK_POINTER: u16 = 7;
/// DWARF's numbers of the registers in [`Registers::bases`].
pub const DWARF_BASES: [u16; 2] = [6, 3];
/// DWARF's column of the return address.
pub const DWARF_RETURN_ADDRESS: u16 = 16;
/// The relocations that store a symbol's address: `R_X86_64_64` and `R_X86_64_GLOB_DAT`.
pub const ADDRESS_RELOCATIONS: [u32; 2] = [1, 6];
/// The first version of the C library's symbols.
pub const FIRST_LIBC: &core::ffi::CStr = c"GLIBC_2.2.5";
/// The size of a page.
pub const PAGE: usize = 4096;

/// Reads the time-stamp counter.
#[inline(always)]
pub fn cycle_counter() -> u64 {
    // SAFETY: every x86-64 processor has the instruction, and it touches no memory.
    unsafe { core::arch::x86_64::_rdtsc() }
}

// The precompiled `alloc` crate refers to Rust's unwinding support, which this library lacks.
// This personality lets the program's exceptions pass (`_URC_CONTINUE_UNWIND`), so no landing pad
// ever runs and nothing resumes. Both are hidden, and so stand in for nobody else's.
#[cfg(guest)]
core::arch::global_asm!(
    ".globl rust_eh_personality, _Unwind_Resume",
    ".hidden rust_eh_personality, _Unwind_Resume",
    "rust_eh_personality: mov eax, 8",
    "ret",
    "_Unwind_Resume: ud2",
);
