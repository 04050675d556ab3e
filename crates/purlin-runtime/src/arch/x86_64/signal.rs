//! Signal handlers as the kernel sees them.

use super::Registers;
use core::ffi::{c_int, c_void};
use core::ops::Range;
use purlin_translate::Relayed;

const SA_RESTORER: u64 = 0x0400_0000;
/// The index of each of DWARF's registers in a signal's context.
const CONTEXT_INDEX: [u8; 17] = [13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7, 16];
/// The offset of those registers in a `ucontext_t`.
const CONTEXT_REGISTERS: usize = 40;
/// The bytes below the stack pointer that a signal leaves alone.
pub const RED_ZONE: usize = 128;

pub type Handler = unsafe extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

/// The kernel's `struct sigaction`.
#[repr(C)]
#[derive(Default)]
pub struct Action {
    pub handler: usize,
    flags: u64,
    restorer: usize,
    mask: u64,
}

impl Action {
    /// Runs `handler` on the signal stack, with all signals blocked.
    pub fn new(handler: Handler) -> Self {
        let flags = (libc::SA_SIGINFO | libc::SA_RESTART | libc::SA_ONSTACK) as u64 | SA_RESTORER;
        let restorer = restore as *const () as usize + 1;
        Self { handler: handler as usize, flags, restorer, mask: u64::MAX }
    }

    pub fn is_on_signal_stack(&self) -> bool {
        self.flags & libc::SA_ONSTACK as u64 != 0
    }

    pub fn restarts(&self) -> bool {
        self.flags & libc::SA_RESTART as u64 != 0
    }
}

/// Debuggers and unwinders know these very bytes. They look a return address up one byte early.
// SAFETY: only a handler's return leads here, with the kernel's frame on the stack.
#[unsafe(naked)]
unsafe extern "C" fn restore() {
    core::arch::naked_asm!("nop", "mov rax, 15", "syscall")
}

/// Chooses a signal's handler, and may move its frame.
pub trait Relay {
    /// # Safety
    /// `context` must be 0, or that of a frame which the kernel has just made.
    unsafe extern "C" fn relay(signal: c_int, context: usize) -> Relayed;
}

/// A handler that goes on in the one which `R` chooses, as if the kernel had called that.
// SAFETY: the arguments and the stack pointer move with the frame.
#[unsafe(naked)]
pub unsafe extern "C" fn enter_relayed<R: Relay>() {
    core::arch::naked_asm!(
        ".cfi_startproc",
        "push rdi; .cfi_adjust_cfa_offset 8",
        "push rsi; .cfi_adjust_cfa_offset 8",
        "push rdx; .cfi_adjust_cfa_offset 8",
        // Another handler may call this one, and then no frame lies above the return address.
        "lea rsi, [rsp + 32]",
        "xor eax, eax",
        "cmp rsi, rdx",
        "cmovne rsi, rax",
        "call {relay}",
        "mov r11, rax",
        "mov rcx, rdx",
        "pop rdx; .cfi_adjust_cfa_offset -8",
        "pop rsi; .cfi_adjust_cfa_offset -8",
        "pop rdi; .cfi_adjust_cfa_offset -8",
        "add rdx, rcx",
        "add rsi, rcx",
        "add rsp, rcx",
        "xor eax, eax",
        "jmp r11",
        ".cfi_endproc",
        relay = sym R::relay,
    )
}

/// # Safety
/// `context` must be a signal's.
pub unsafe fn stack_pointer(context: usize) -> usize {
    let context = context as *const libc::ucontext_t;
    // SAFETY: the caller vouches for it.
    unsafe { (*context).uc_mcontext.gregs[libc::REG_RSP as usize] as usize }
}

/// Copies a signal's frame to the top of `room`, if it fits, and has the copy name `stack` as the
/// signal stack. Gives the distance.
///
/// # Safety
/// The frame must hold `context` and reach up to `end`, a page's. `room` must be free.
pub unsafe fn move_frame(
    context: usize,
    end: usize,
    room: Range<usize>,
    stack: libc::stack_t,
) -> Option<usize> {
    const STATE_ALIGNMENT: usize = 64;
    let start = context - size_of::<usize>();
    let new_start = (room.end & !(STATE_ALIGNMENT - 1)).checked_sub(end - start)?;
    let shift = (new_start >= room.start).then_some(new_start.wrapping_sub(start))?;
    // SAFETY: the caller vouches for both places.
    unsafe {
        // Not `memcpy`, which may be a sanitizer's, or not yet bound.
        core::arch::asm!(
            "rep movsb",
            inout("rdi") new_start => _,
            inout("rsi") start => _,
            inout("rcx") end - start => _,
            options(nostack, preserves_flags),
        );
        let moved = context.wrapping_add(shift) as *mut libc::ucontext_t;
        (*moved).uc_mcontext.fpregs = (*moved).uc_mcontext.fpregs.wrapping_byte_add(shift);
        (*moved).uc_stack = stack;
    }
    Some(shift)
}

/// Where a signal's context holds the register with this number of DWARF's.
pub fn register_place(context: usize, number: u16) -> Option<usize> {
    let index = usize::from(*CONTEXT_INDEX.get(usize::from(number))?);
    Some(context.wrapping_add(CONTEXT_REGISTERS + 8 * index))
}

/// The registers that a signal has interrupted, as if a call ended with the instruction's first byte.
pub fn interrupted(
    context: usize,
    mut word: impl FnMut(usize) -> Option<usize>,
) -> Option<Registers> {
    let mut get = |number| word(register_place(context, number)?);
    Some(Registers {
        return_address: get(super::DWARF_RETURN_ADDRESS)?.wrapping_add(1),
        stack: get(super::DWARF_STACK_POINTER)?,
        bases: [get(super::DWARF_BASES[0])?, get(super::DWARF_BASES[1])?],
    })
}

/// Whether this code ends with a system call.
pub fn is_system_call(code: [u8; 2]) -> bool {
    code == [0x0f, 0x05]
}

/// What the kernel has made of a system call that a signal ended.
pub enum SystemCall {
    /// It has failed with `EINTR`.
    Interrupted,
    /// It is set to be made again.
    Restarting { number: libc::c_long, second_argument: usize },
}

impl SystemCall {
    /// The instruction leaves its own end in `rcx`, and the flags in `r11`.
    pub fn of(context: &libc::ucontext_t) -> Option<Self> {
        use libc::{REG_EFL, REG_R11, REG_RAX, REG_RCX, REG_RIP, REG_RSI};
        let [pc, end, flags, kept_flags, number, second] =
            [REG_RIP, REG_RCX, REG_EFL, REG_R11, REG_RAX, REG_RSI]
                .map(|index| context.uc_mcontext.gregs[index as usize]);
        match end.wrapping_sub(pc) {
            _ if flags != kept_flags => None,
            0 if number == -i64::from(libc::EINTR) => Some(Self::Interrupted),
            2 => Some(Self::Restarting { number, second_argument: second as usize }),
            _ => None,
        }
    }

    /// Has a call that is restarting fail instead.
    pub fn interrupt(context: &mut libc::ucontext_t) {
        let registers = &mut context.uc_mcontext.gregs;
        registers[libc::REG_RIP as usize] = registers[libc::REG_RCX as usize];
        registers[libc::REG_RAX as usize] = -i64::from(libc::EINTR);
    }
}
