//! Entry points that tell their body where on the stack the caller is.

use super::Registers;
use core::arch::asm;

impl Registers {
    /// Those of the calling function.
    #[inline(always)]
    pub fn here() -> Self {
        let (return_address, stack, first, second);
        // SAFETY: it only reads registers. Without `nostack`, the function's frame is set up.
        unsafe {
            asm!(
                "mov rcx, rbp",
                "mov rdx, rbx",
                "mov rsi, rsp",
                "lea rax, [rip]",
                out("rax") return_address,
                out("rcx") first,
                out("rdx") second,
                out("rsi") stack,
                options(nomem, preserves_flags),
            );
        }
        Self { return_address, stack, bases: [first, second] }
    }
}

#[inline(always)]
pub fn stack_pointer() -> usize {
    let stack;
    // SAFETY: it only reads a register.
    unsafe { asm!("mov {}, rsp", out(reg) stack, options(nomem, nostack, preserves_flags)) };
    stack
}

/// The stack pointer that `longjmp` will restore. glibc scrambles it with a word of the thread's.
///
/// # Safety
/// `buffer` must be a `jmp_buf`.
pub unsafe fn jump_target(buffer: usize) -> usize {
    let secret: usize;
    // SAFETY: every thread has the word, and the caller vouches for the buffer.
    unsafe {
        asm!("mov {}, fs:[0x30]", out(reg) secret, options(nostack, readonly, preserves_flags));
        (buffer as *const usize).add(6).read().rotate_right(17) ^ secret
    }
}

/// Exports hooks that take a function's address. Each body is an `extern "C" fn` of that address
/// and the caller's return address, stack pointer and two base registers.
#[cfg(guest)]
macro_rules! function_hooks {
    ($($symbol:ident = $body:path,)*) => {$(
        // SAFETY: it changes only registers that the caller does not expect to be kept.
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        #[unsafe(link_section = "purlin_entry")]
        unsafe extern "C" fn $symbol() {
            core::arch::naked_asm!(
                ".cfi_startproc",
                "mov rsi, [rsp]",
                "lea rdx, [rsp + 8]",
                "mov rcx, rbp",
                "mov r8, rbx",
                "jmp {body}",
                ".cfi_endproc",
                body = sym $body,
            )
        }
    )*};
}

/// Exports a function of up to four word arguments. Its body is an `extern "C" fn` of four words
/// and the caller's `&Registers`; what that returns is returned.
#[cfg(guest)]
macro_rules! hook {
    ($symbol:ident, $body:path) => {
        // SAFETY: it leaves the stack and the callee-saved registers as it found them.
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        #[unsafe(link_section = "purlin_entry")]
        unsafe extern "C" fn $symbol() {
            core::arch::naked_asm!(
                ".cfi_startproc",
                "sub rsp, 40",
                ".cfi_adjust_cfa_offset 40",
                "mov r8, [rsp + 40]",
                "mov [rsp], r8",
                "lea r8, [rsp + 48]",
                "mov [rsp + 8], r8",
                "mov [rsp + 16], rbp",
                "mov [rsp + 24], rbx",
                "mov r8, rsp",
                "call {body}",
                "add rsp, 40",
                ".cfi_adjust_cfa_offset -40",
                "ret",
                ".cfi_endproc",
                body = sym $body,
            )
        }
    };
}

#[cfg(guest)]
pub(crate) use {function_hooks, hook};
