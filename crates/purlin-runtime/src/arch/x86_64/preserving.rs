//! Entry points for code that keeps values in every register, also across a call.

use super::Registers;
use core::sync::atomic::AtomicU8;

/// A call of such an entry point, as [`dispatch_preserving`] has stored it.
#[repr(C)]
pub struct PreservedCall {
    pub caller: Registers,
    pub arguments: [usize; 6],
}

/// 0 until it is known; then 1 without `xsave`, and 2 with it.
static SAVING: AtomicU8 = AtomicU8::new(0);

/// Calls the `extern "C" fn(&PreservedCall)` in `r11`, and then returns with all registers and
/// flags as they were. The stack need not be aligned.
///
/// # Safety
/// Only entry points may jump here, after they have pushed `r11`.
// SAFETY: it restores all that it or the body may change.
#[unsafe(naked)]
#[unsafe(link_section = "purlin_entry")]
pub unsafe extern "C" fn dispatch_preserving() {
    core::arch::naked_asm!(
        ".cfi_startproc",
        ".cfi_adjust_cfa_offset 8",
        "pushfq",
        ".cfi_adjust_cfa_offset 8",
        ".irp register, r10, rax, r9, r8, rcx, rdx, rsi, rdi, rbx, rbp",
        "push \\register",
        ".cfi_adjust_cfa_offset 8",
        ".endr",
        "lea rax, [rsp + 104]",
        "push rax",
        "push [rax - 8]",
        "mov rbp, rsp",
        ".cfi_def_cfa rbp, 120",
        ".cfi_offset rbp, -104",
        ".cfi_offset rbx, -96",
        "cmp byte ptr [rip + {saving}], 0",
        "jne 2f",
        "mov eax, 1",
        "cpuid",
        "shr ecx, 27",
        "and ecx, 1",
        "inc ecx",
        "mov [rip + {saving}], cl",
        "2:",
        // Room for the x87, SSE, AVX and AVX-512 state, which is all that a library may change.
        "sub rsp, 2688",
        "and rsp, -64",
        "mov rdi, rbp",
        "cmp byte ptr [rip + {saving}], 2",
        "jne 3f",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "mov qword ptr [rsp + 512 + 8 * \\n], 0",
        ".endr",
        "mov eax, 0xe7",
        "xor edx, edx",
        "xsave64 [rsp]",
        "call r11",
        "mov eax, 0xe7",
        "xor edx, edx",
        "xrstor64 [rsp]",
        "jmp 4f",
        "3:",
        "fxsave64 [rsp]",
        "call r11",
        "fxrstor64 [rsp]",
        "4:",
        "lea rsp, [rbp + 16]",
        ".cfi_def_cfa rsp, 104",
        ".irp register, rbp, rbx, rdi, rsi, rdx, rcx, r8, r9, rax, r10",
        "pop \\register",
        ".cfi_adjust_cfa_offset -8",
        ".endr",
        ".cfi_restore rbp",
        ".cfi_restore rbx",
        "popfq",
        ".cfi_adjust_cfa_offset -8",
        "pop r11",
        ".cfi_adjust_cfa_offset -8",
        "ret",
        ".cfi_endproc",
        saving = sym SAVING,
    )
}

/// Exports functions that change no register. Each body is an `extern "C" fn(&PreservedCall)`.
#[cfg(guest)]
macro_rules! preserving_hooks {
    ($($symbol:ident = $body:path,)*) => {$(
        // SAFETY: the dispatcher puts `r11` back.
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        #[unsafe(link_section = "purlin_entry")]
        unsafe extern "C" fn $symbol() {
            core::arch::naked_asm!(
                ".cfi_startproc",
                "push r11",
                ".cfi_adjust_cfa_offset 8",
                "lea r11, [rip + {body}]",
                "jmp {dispatch}",
                ".cfi_endproc",
                body = sym $body,
                dispatch = sym $crate::arch::dispatch_preserving,
            )
        }
    )*};
}

/// Exports functions that do nothing at all.
#[cfg(guest)]
macro_rules! empty_hooks {
    ($($symbol:ident),* $(,)?) => {$(
        // SAFETY: it only returns.
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        #[unsafe(link_section = "purlin_entry")]
        unsafe extern "C" fn $symbol() {
            core::arch::naked_asm!(".cfi_startproc", "ret", ".cfi_endproc")
        }
    )*};
}

#[cfg(guest)]
pub(crate) use {empty_hooks, preserving_hooks};
