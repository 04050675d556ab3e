//! Machine code for starting threads and processes. It lies with the entry points, since it jumps
//! on to the program's code.

use super::CallFrame;
use core::arch::{asm, global_asm};
use core::cell::Cell;

/// What a thread must remember where it has no state, or may not use it.
#[repr(C)]
pub struct Locals {
    /// During a recorded `vfork`, where it returns to: the child overwrites the stack.
    pub vfork_return: Cell<usize>,
    /// The thread word, which is hidden from that child.
    pub vfork_word: Cell<usize>,
    /// The thread is a helper of MPI's.
    pub is_excluded: Cell<bool>,
    /// The OpenMP runtime that it has used last.
    pub openmp_runtime: Cell<usize>,
    /// Its sampler, or 0.
    pub sampler: Cell<usize>,
    /// A sample was delivered ahead of the signal that ended a system call.
    pub sample_came_first: Cell<bool>,
}

global_asm!(
    ".pushsection .tbss,\"awT\",@nobits",
    ".p2align 3",
    ".globl purlin_thread_locals",
    ".hidden purlin_thread_locals",
    ".type purlin_thread_locals, @tls_object",
    "purlin_thread_locals: .zero {size}",
    ".popsection",
    size = const size_of::<Locals>(),
);

/// This thread's; zeros in a new thread.
#[inline(always)]
pub fn locals() -> &'static Locals {
    let address: *const Locals;
    // SAFETY: the loader gives every thread the words declared above, and a reference to cells
    // cannot be sent to another.
    unsafe {
        asm!(
            "mov {0}, qword ptr fs:[0]",
            "add {0}, qword ptr [rip + purlin_thread_locals@GOTTPOFF]",
            out(reg) address,
            options(nostack, readonly),
        );
        &*address
    }
}

/// ThreadSanitizer's `__tsan_init`, in a program that has it. It is a weak reference, because a
/// `dlsym` that fails allocates.
pub fn thread_sanitizer() -> Option<unsafe extern "C" fn()> {
    let start;
    // SAFETY: it reads a word that the loader has filled in, with that function's address or 0.
    unsafe {
        asm!(
            ".weak __tsan_init",
            "mov {}, qword ptr [rip + __tsan_init@GOTPCREL]",
            out(reg) start,
            options(nostack, readonly, preserves_flags),
        );
        core::mem::transmute::<usize, Option<unsafe extern "C" fn()>>(start)
    }
}

/// The argument at `index`, from 0.
///
/// # Safety
/// The caller must have passed as many, all of them machine words.
#[inline(always)]
pub unsafe fn argument(frame: CallFrame, index: usize) -> usize {
    match index.checked_sub(6) {
        None => frame.get(super::Position::new(index as u8)),
        // SAFETY: further arguments lie above the return address.
        Some(further) => unsafe { (frame.caller().stack as *const usize).add(further).read() },
    }
}

/// A function of one argument, and that argument.
#[repr(C)]
pub struct Routine {
    pub function: usize,
    pub argument: usize,
}

/// Exports a symbol that jumps to a dispatcher with a static slot.
#[cfg(guest)]
macro_rules! slot_entry {
    ($symbol:ident, $slot:path, $dispatcher:path) => {
        // SAFETY: it changes only `r11`, which carries no argument.
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        #[unsafe(link_section = "purlin_entry")]
        unsafe extern "C" fn $symbol() {
            core::arch::naked_asm!("lea r11, [rip + {}]", "jmp {}", sym $slot, sym $dispatcher)
        }
    };
}

/// Defines a thread's start routine. It passes its argument to `$begin` and jumps to the
/// [`Routine`] that this gives, so no frame of ours stays on the thread's stack.
macro_rules! start_routine {
    ($name:ident, $begin:path) => {
        // SAFETY: it leaves the stack and the callee-saved registers as it found them.
        #[unsafe(naked)]
        #[unsafe(link_section = "purlin_entry")]
        unsafe extern "C" fn $name() {
            core::arch::naked_asm!(
                ".cfi_startproc",
                "push rax",
                ".cfi_adjust_cfa_offset 8",
                "call {begin}",
                "pop rcx",
                ".cfi_adjust_cfa_offset -8",
                "mov rdi, rdx",
                "jmp rax",
                ".cfi_endproc",
                begin = sym $begin,
            )
        }
    };
}

/// Defines a `vfork`, which returns twice and so can keep nothing on the stack. `$before` gets the
/// return address and gives a [`Routine`]: the real function, and 0 for just jumping to it.
/// Else `$after` gets its result, in child and parent, and gives the return address back.
macro_rules! vfork {
    ($name:ident, $before:path, $after:path) => {
        // SAFETY: both returns find the stack pointer and the callee-saved registers as they were.
        #[unsafe(naked)]
        #[cfg_attr(guest, unsafe(no_mangle))]
        #[unsafe(link_section = "purlin_entry")]
        unsafe extern "C" fn $name() {
            core::arch::naked_asm!(
                ".cfi_startproc",
                "mov rdi, [rsp]",
                "push rax",
                ".cfi_adjust_cfa_offset 8",
                "call {before}",
                "pop rcx",
                ".cfi_adjust_cfa_offset -8",
                "test rdx, rdx",
                "jnz 2f",
                "jmp rax",
                "2:",
                ".cfi_undefined rip",
                "pop rcx",
                "call rax",
                "push rax",
                "push rax",
                "mov edi, eax",
                "call {after}",
                "mov [rsp + 8], rax",
                "pop rax",
                "ret",
                ".cfi_endproc",
                before = sym $before,
                after = sym $after,
            )
        }
    };
}

/// The distance between the functions that [`numbered_entries`] defines.
pub const NUMBERED_ENTRY_BYTES: usize = 16;

/// Defines `$count` functions of one argument from `$name` on. Each passes that and its own number
/// to `$body`.
macro_rules! numbered_entries {
    ($name:ident, $count:expr, $body:path) => {
        // SAFETY: each changes only `rsi`, which carries no argument of its own.
        #[unsafe(naked)]
        #[unsafe(link_section = "purlin_entry")]
        unsafe extern "C" fn $name() {
            core::arch::naked_asm!(
                ".cfi_startproc",
                "2:",
                ".set .Lpurlin_entry_number, 0",
                ".rept {count}",
                ".org 2b + {bytes} * .Lpurlin_entry_number, 0xcc",
                // mov esi, number
                ".byte 0xbe",
                ".long .Lpurlin_entry_number",
                "jmp {body}",
                ".set .Lpurlin_entry_number, .Lpurlin_entry_number + 1",
                ".endr",
                ".cfi_endproc",
                count = const $count,
                bytes = const $crate::arch::threads::NUMBERED_ENTRY_BYTES,
                body = sym $body,
            )
        }
    };
}

#[cfg(guest)]
pub(crate) use slot_entry;
pub(crate) use {numbered_entries, start_routine, vfork};
