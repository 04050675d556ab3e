//! The fixed machine code between the cache, the translator, the host and the kernel.
//!
//! The translator runs with all signals blocked, on its own stack. Were one delivered there, the
//! kernel would take an alternate signal stack for unused, and overwrite a handler's frame.

use super::kernel::{TRAP_FLAG, number};
use super::state::{
    EXIT, HOOK_EXITS, MARKS, NATIVE, NEXT, Registers, SPILL_A, SPILL_C, TABLE_ENTRIES, TABLES,
    Table, Thread,
};
use crate::hooks::{self, Hook, Saved};
use crate::host::Mode;
use core::arch::{asm, global_asm, naked_asm};
use core::mem::offset_of;
use core::ops::Range;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

/// Set from the start of translation until it is given up. While it is, GS is ours in every thread.
pub static ACTIVE: AtomicBool = AtomicBool::new(false);
/// Set once an instruction has been translated that may set the direction flag.
pub static MAY_RUN_DOWNWARDS: AtomicBool = AtomicBool::new(false);
static ALL_SIGNALS: u64 = u64::MAX;
/// The parts of `xsave` that the translator's own code may change: x87, SSE, AVX and AVX-512.
const SAVED_STATE: u32 = 0xe7;
const REGISTERS: usize = offset_of!(Thread, registers);
const _: () = assert!(offset_of!(Thread, saved) == NATIVE + 1, "one store sets both");

global_asm!(
    ".pushsection .text.purlin_glue,\"ax\",@progbits",
    ".macro label name",
    ".globl purlin_\\name",
    ".hidden purlin_\\name",
    "purlin_\\name:",
    ".endm",
    // Calls `op` with each register that a system call takes or changes, or with each other one.
    ".macro syscall_registers op",
    "\\op rax, 0; \\op rcx, 1; \\op rdx, 2; \\op rsi, 6; \\op rdi, 7; \\op r10, 10; \\op r11, 11",
    ".endm",
    ".macro other_registers op",
    "\\op rbp, 5; \\op r8, 8; \\op r9, 9; \\op r12, 12; \\op r13, 13; \\op r14, 14; \\op r15, 15; \\op rbx, 3",
    ".endm",
    ".macro save name, number; mov gs:[{general} + 8 * \\number], \\name; .endm",
    ".macro load name, number; mov \\name, gs:[{general} + 8 * \\number]; .endm",
    ".macro load_plain name, number; mov \\name, [rbx + {general} + 8 * \\number]; .endm",
    // The start of `rt_sigprocmask(SIG_SETMASK, ...)`; it leaves the flags alone.
    ".macro set_mask; mov eax, {sigprocmask}; mov edi, 2; mov r10d, 8; .endm",
    ".macro extended op; mov eax, {saved_state}; mov edx, 0; \\op [rbx + {extended}]; .endm",

    // From the cache into the translator. It touches neither the program's stack nor its flags.
    "label gate",
    "syscall_registers save",
    "set_mask",
    "lea rsi, [rip + {all_signals}]",
    "mov rdx, gs:[{this}]",
    "lea rdx, [rdx + {mask}]",
    "syscall",
    "label gate_blocked",
    "other_registers save",
    "save rsp, 4",
    "mov rbx, gs:[{this}]",
    "mov rsp, rbx",
    "pushfq",
    "pop qword ptr [rbx + {flags}]",
    "cld",
    "extended xsave64",
    "mov rdi, rbx",
    "call {on_exit}",
    // And back, for the thread in RBX.
    "purlin_leave:",
    "extended xrstor64",
    "push qword ptr [rbx + {flags}]",
    "cmp byte ptr [rbx + {detached}], 0",
    "jne 2f",
    "popfq",
    "set_mask",
    "lea rsi, [rbx + {mask}]",
    "other_registers load",
    "load rsp, 4",
    "syscall",
    "label unblocked",
    "syscall_registers load",
    "jmp qword ptr gs:[{next}]",
    // Leaving for good. GS is the program's again, so `iretq` sets the last three registers.
    "2:",
    // The alternate stack may be left only with signals blocked, so go back below its red zone.
    "mov rax, [rbx + {general} + 8 * 4]",
    "cmp rax, [rbx + {alternate_stack}]",
    "jb 3f",
    "cmp rax, [rbx + {alternate_stack} + 8]",
    "jae 3f",
    "lea rsp, [rax - 128]",
    "3: set_mask",
    "lea rsi, [rbx + {mask}]",
    "syscall",
    "mov eax, ss",
    "push rax",
    "push qword ptr [rbx + {general} + 8 * 4]",
    "push qword ptr [rbx + {flags}]",
    "mov eax, cs",
    "push rax",
    "push qword ptr [rbx + {next}]",
    "syscall_registers load_plain",
    "other_registers load_plain",
    "iretq",

    // The end of each chain of a table's entries. The target is in RAX.
    ".irp table, 0, 1, 2, 3, 4, 5",
    "label miss_\\table",
    "mov gs:[{next}], rax",
    "mov rax, gs:[{spill_a}]",
    "mov rcx, gs:[{spill_c}]",
    "mov dword ptr gs:[{exit}], \\table",
    "jmp purlin_gate",
    ".endr",

    // The light gate. It calls a hook with the argument in RCX, and then jumps to RAX. It changes
    // only these two. Legacy SSE instructions leave the upper halves of their registers alone.
    ".macro each_xmm op",
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15; \\op \\n; .endr",
    ".endm",
    ".macro save_xmm n; movaps [rsp + 16 * \\n], xmm\\n; .endm",
    ".macro load_xmm n; movaps xmm\\n, [rsp + 16 * \\n]; .endm",
    ".macro load_flags; add al, 127; sahf; .endm",
    ".macro light_gate number, hook",
    ".balign 64",
    "label hook_\\number",
    "mov gs:[{next}], rax",
    "lahf; seto al",
    "cmp rsp, gs:[{alternate_stack} + 8]",
    "jb 4f",
    "2: mov word ptr gs:[{native}], 1 + ({light} << 8)",
    "mov gs:[{stack}], rsp",
    "mov rsp, gs:[{this}]",
    "cmp byte ptr [rip + {may_run_downwards}], 0",
    "jne 8f",
    "22: push rax; push rdx; push rsi; push rdi; push r8; push r9; push r10; push r11",
    "lea rdi, [rsp + 64]",
    "sub rsp, 256",
    "each_xmm save_xmm",
    "mov rsi, gs:[{stack}]",
    "mov rdx, rbp",
    "mov r8, rbx",
    "call \\hook",
    "cmp byte ptr gs:[{saved}], {light}",
    "jne 5f",
    "3: each_xmm load_xmm",
    "add rsp, 256",
    "pop r11; pop r10; pop r9; pop r8; pop rdi; pop rsi; pop rdx; pop rax",
    "mov word ptr gs:[{native}], 0",
    "cmp byte ptr gs:[{deferring}], 0",
    "jne 6f",
    "7: load_flags",
    "mov rsp, gs:[{stack}]",
    "jmp qword ptr gs:[{next}]",
    // The alternate stack may be left only with signals blocked.
    "4: cmp rsp, gs:[{alternate_stack}]",
    "jb 2b",
    "9: load_flags",
    "mov dword ptr gs:[{exit}], {hook_exits} + \\number",
    "jmp purlin_gate",
    // The full gate also sees to the direction flag, which is slow even to read.
    "8: pushfq; test dword ptr [rsp], {direction_flag}; lea rsp, [rsp + 8]",
    "jz 22b",
    "mov rsp, gs:[{stack}]",
    "mov word ptr gs:[{native}], 0",
    "jmp 9b",
    "5: mov eax, {saved_state}; xor edx, edx; xrstor64 gs:[{extended}]",
    "jmp 3b",
    // A signal is waiting: step to where the registers are the program's.
    "6: pushfq; or dword ptr [rsp], {trap_flag}; popfq",
    "jmp 7b",
    ".endm",
    "light_gate 0, {on_entered}",
    "light_gate 1, {on_returned}",
    "light_gate 2, {on_moved}",
    "light_gate 3, {on_crossed}",

    ".macro native_glue mode, returns",
    // Calls the host's function natively, and then returns for it. Flags are dead on both sides.
    "label call_host_\\mode",
    ".cfi_startproc",
    "mov byte ptr gs:[{native}], 1",
    "push rax",
    ".cfi_adjust_cfa_offset 8",
    "call qword ptr gs:[{next}]",
    "add rsp, 8",
    ".cfi_adjust_cfa_offset -8",
    "label resume_\\mode",
    "cmp byte ptr [rip + {active}], 0",
    "je 2f",
    "mov gs:[{spill_a}], rax",
    "mov gs:[{spill_c}], rcx",
    "mov byte ptr gs:[{native}], 0",
    // A reported function may have jumped to the host's.
    ".if \\mode == 0",
    "movzx ecx, sp",
    "cmp qword ptr gs:[rcx + {marks}], 0",
    "je 4f",
    "lea rax, [rip + 4f]",
    "jmp purlin_hook_1",
    ".endif",
    "4: mov rax, [rsp]",
    "movzx ecx, ax",
    ".if \\mode == 0; add rcx, gs:[{table_shifts} + 8]; .endif",
    "mov rcx, gs:[{tables} + \\returns * {table_bytes} + 8 * rcx]",
    "cmp byte ptr gs:[{deferring}], 0",
    "je 3f",
    "lea rcx, [rip + purlin_miss_\\returns]",
    "3: mov [rsp], rcx",
    "2: ret",
    ".cfi_endproc",
    // Called by the host in place of a function of the program's.
    "label call_program_\\mode",
    "mov gs:[{spill_a}], rax",
    "mov gs:[{spill_c}], rcx",
    "mov rax, gs:[{next}]",
    "mov byte ptr gs:[{native}], 0",
    "cmp byte ptr gs:[{deferring}], 0",
    "jne purlin_miss_\\mode",
    "movzx ecx, ax",
    ".if \\mode == 0; add rcx, gs:[{table_shifts}]; .endif",
    "jmp qword ptr gs:[{tables} + \\mode * {table_bytes} + 8 * rcx]",
    ".endm",
    "native_glue 0, 2",
    "native_glue 1, 3",
    "label glue_end",

    // The handler of every signal that the program handles.
    "label signal",
    "push rdi; push rsi; push rdx",
    "call {on_signal}",
    "mov rcx, rdx",
    "pop rdx; pop rsi; pop rdi",
    // The frame may have moved.
    "add rdx, rcx; add rsi, rcx; add rsp, rcx",
    "mov r11, rax",
    "xor eax, eax",
    "test r11, r11",
    "jz 2f",
    "jmp r11",
    "2: add rsp, 8",
    "label restorer",
    "mov eax, {sigreturn}",
    "syscall",

    // Makes the clone call of the thread in RDI. The child goes on with the state in RSI.
    "label clone",
    "push rbx; push rbp",
    "mov rbx, rdi",
    "mov rbp, rsi",
    "load_plain rax, 0; load_plain rdi, 7; load_plain rsi, 6; load_plain rdx, 2; load_plain r10, 10; load_plain r8, 8",
    "mov r9, rsp",
    "syscall",
    "test rax, rax",
    "jz 2f",
    "pop rbp; pop rbx",
    "ret",
    "2:",
    // The kernel has changed the stack pointer if the program gave the child a stack.
    "mov rdx, [rbx + {general} + 8 * 4]",
    "cmp rsp, r9",
    "cmovne rdx, rsp",
    "mov rsp, rbp",
    "mov rdi, rbp",
    "cmp rbx, rbp",
    "sete sil",
    "movzx esi, sil",
    "call {on_child}",
    "mov rbx, rax",
    "jmp purlin_leave",
    ".irp name, label, syscall_registers, other_registers, save, load, load_plain, set_mask, extended, native_glue, each_xmm, save_xmm, load_xmm, load_flags, light_gate",
    ".purgem \\name",
    ".endr",
    ".popsection",
    spill_a = const SPILL_A,
    spill_c = const SPILL_C,
    next = const NEXT,
    exit = const EXIT,
    native = const NATIVE,
    this = const offset_of!(Thread, this),
    deferring = const offset_of!(Thread, deferring),
    saved = const offset_of!(Thread, saved),
    light = const Saved::Light as u8,
    stack = const offset_of!(Thread, stack),
    alternate_stack = const offset_of!(Thread, alternate_stack),
    marks = const MARKS,
    hook_exits = const HOOK_EXITS,
    trap_flag = const TRAP_FLAG,
    direction_flag = const 0x400,
    on_entered = sym hooks::on_entered,
    on_returned = sym hooks::on_returned,
    on_moved = sym hooks::on_moved,
    on_crossed = sym hooks::on_crossed,
    detached = const offset_of!(Thread, detached),
    extended = const REGISTERS + offset_of!(Registers, extended),
    general = const REGISTERS + offset_of!(Registers, general),
    flags = const REGISTERS + offset_of!(Registers, flags),
    mask = const REGISTERS + offset_of!(Registers, signal_mask),
    tables = const TABLES,
    table_shifts = const offset_of!(Thread, stream.table_shifts),
    table_bytes = const 8 * TABLE_ENTRIES,
    saved_state = const SAVED_STATE,
    sigprocmask = const number::SIGPROCMASK,
    sigreturn = const number::SIGRETURN,
    all_signals = sym ALL_SIGNALS,
    active = sym ACTIVE,
    may_run_downwards = sym MAY_RUN_DOWNWARDS,
    on_exit = sym crate::engine::on_exit,
    on_signal = sym crate::signals::on_signal,
    on_child = sym crate::threads::on_child,
);

macro_rules! address {
    ($label:literal) => {{
        let address: usize;
        // SAFETY: it only computes an address.
        unsafe {
            asm!(concat!("lea {}, [rip + purlin_", $label, "]"), out(reg) address, options(pure, nomem, nostack, preserves_flags));
        }
        address
    }};
}

/// The way into the translator, up to where it has blocked signals.
pub fn gate() -> Range<usize> {
    address!("gate")..address!("gate_blocked")
}

/// Where the signals arrive that have waited for the translator.
pub fn unblocked() -> usize {
    address!("unblocked")
}

/// The code that runs between the program's instructions.
pub fn all() -> Range<usize> {
    address!("gate")..address!("glue_end")
}

pub fn miss(table: Table) -> usize {
    [
        address!("miss_0"),
        address!("miss_1"),
        address!("miss_2"),
        address!("miss_3"),
        address!("miss_4"),
        address!("miss_5"),
    ][(table.0 % Table::COUNT) as usize]
}

pub fn call_host(mode: Mode) -> usize {
    [address!("call_host_0"), address!("call_host_1")][mode as usize]
}

pub fn hook(hook: Hook) -> usize {
    [address!("hook_0"), address!("hook_1"), address!("hook_2"), address!("hook_3")][hook as usize]
}

/// Saves what the light gate has not.
///
/// # Safety
/// `thread` must be the caller's state, within a hook.
pub unsafe fn save_extended(thread: *mut Thread) {
    // SAFETY: the area is aligned and large enough, and only the translator uses it otherwise.
    unsafe {
        let area = &raw mut (*thread).registers.extended;
        asm!("xsave64 [{}]", in(reg) area, in("eax") SAVED_STATE, in("edx") 0, options(nostack, preserves_flags));
    }
}

pub fn signal_handler() -> usize {
    address!("signal")
}

pub fn restorer() -> usize {
    address!("restorer")
}

unsafe extern "C" {
    /// With `child` equal to `parent`, the child must have a copy of the memory.
    #[link_name = "purlin_clone"]
    #[expect(improper_ctypes, reason = "the code uses only the fields whose offsets it is given")]
    pub fn clone(parent: *mut Thread, child: *mut Thread) -> usize;
}

/// Whether the program is being translated.
#[inline(always)]
pub fn is_active() -> bool {
    ACTIVE.load(Relaxed)
}

/// The state of the calling thread, while [`is_active`].
pub fn current() -> *mut Thread {
    let thread;
    // SAFETY: GS is ours.
    unsafe {
        asm!("mov {}, gs:[{}]", out(reg) thread, const offset_of!(Thread, this), options(nostack, readonly, preserves_flags))
    };
    thread
}

/// What the host must call, at once and with the same arguments, in place of a function of the
/// program's, so that it is translated. What code in [`Mode::Apart`] has asked for stays in that mode.
#[inline(always)]
pub fn through(function: usize, mode: Mode) -> usize {
    // A hook is on the translator's stack, so all that it leads to must run natively.
    // SAFETY: it is this thread's state.
    if !is_active() || unsafe { (*current()).saved } != Saved::NotInHook {
        return function;
    }
    // SAFETY: GS is ours, and signals wait while the host runs, so the word stays until the call.
    unsafe {
        asm!("mov gs:[{}], {}", const NEXT, in(reg) function, options(nostack, preserves_flags))
    };
    // SAFETY: it is this thread's state.
    let mode = if unsafe { (*current()).caller } == Mode::Apart { Mode::Apart } else { mode };
    [address!("call_program_0"), address!("call_program_1")][mode as usize]
}

/// Returns, into translated code if [`crate::start`] has succeeded.
///
/// # Safety
/// Jump here in place of the `ret` of the function that the program called.
// SAFETY: the glue changes only the flags, which no caller expects to be kept.
#[unsafe(naked)]
pub unsafe extern "C" fn resume() {
    naked_asm!("jmp purlin_resume_0")
}

/// Has the kernel restore the signal frame at `context`.
///
/// # Safety
/// The program must have asked for that.
pub unsafe fn return_from_signal(context: usize) -> ! {
    // SAFETY: nothing on the translator's stack is needed again.
    unsafe { asm!("mov rsp, {}", "jmp purlin_restorer", in(reg) context, options(noreturn)) }
}

/// Frees the thread's state, and ends the thread without touching that again.
///
/// # Safety
/// Signals must be blocked.
pub unsafe fn exit_thread(in_use: &AtomicBool, status: usize) -> ! {
    // SAFETY: nothing runs after the store but the system call.
    unsafe {
        asm!("mov byte ptr [{}], 0", "syscall", in(reg) in_use, in("rax") number::EXIT, in("rdi") status, options(noreturn))
    }
}

/// Whether the processor and the kernel offer `xsave`.
pub fn can_save_registers() -> bool {
    core::arch::x86_64::__cpuid(1).ecx >> 27 & 1 == 1
}
