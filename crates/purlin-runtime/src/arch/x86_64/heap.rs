//! The machine code of the heap adapter.

use core::arch::{asm, global_asm};
use core::cell::Cell;

/// The relocation of a call's slot: `R_X86_64_JUMP_SLOT`.
pub const CALL_RELOCATION: u32 = 7;
/// The distance between [`stubs`].
pub const STUB_BYTES: usize = 16;

/// What a thread needs around the allocator, also while its other state is in use or gone.
#[repr(C)]
pub struct AllocatorWords {
    /// Its part of the accounts, or 0.
    pub ledger: Cell<usize>,
    /// Whether it is within the allocator, or within the accounts.
    pub inside: Cell<bool>,
    /// How many calls are under way that Purlin makes for itself.
    pub own_calls: Cell<u32>,
    /// How many `VT_MEMHOOKS_OFF` lack their `VT_MEMHOOKS_ON`.
    pub switched_off: Cell<u32>,
}

global_asm!(
    ".pushsection .tbss,\"awT\",@nobits",
    ".p2align 3",
    ".globl purlin_allocator_words, purlin_call_marked, purlin_marked_return",
    ".hidden purlin_allocator_words, purlin_call_marked, purlin_marked_return",
    ".type purlin_allocator_words, @tls_object",
    "purlin_allocator_words: .zero {bytes}",
    ".popsection",
    ".pushsection .text.purlin_call_marked,\"ax\",@progbits",
    "purlin_call_marked:",
    ".cfi_startproc",
    "push rax",
    ".cfi_adjust_cfa_offset 8",
    "call rcx",
    "purlin_marked_return:",
    "pop rcx",
    ".cfi_adjust_cfa_offset -8",
    "ret",
    ".cfi_endproc",
    ".popsection",
    bytes = const size_of::<AllocatorWords>(),
);

unsafe extern "C" {
    /// Calls `function` with three arguments, so that it returns to [`marked_return`].
    #[link_name = "purlin_call_marked"]
    pub fn call_marked(a: usize, b: usize, c: usize, function: usize) -> usize;
    static purlin_marked_return: u8;
}

/// The return address of a function that [`call_marked`] called, and of its tail calls.
#[inline(always)]
pub fn marked_return() -> usize {
    &raw const purlin_marked_return as usize
}

/// This thread's words; zeros in a new thread.
#[inline(always)]
pub fn allocator_words() -> &'static AllocatorWords {
    let address: *const AllocatorWords;
    // SAFETY: the loader gives every thread the words declared above, and zeros are valid for
    // them. The reference cannot leave the thread, because cells are not `Sync`.
    unsafe {
        asm!(
            "mov {0}, qword ptr fs:[0]",
            "add {0}, qword ptr [rip + purlin_allocator_words@GOTTPOFF]",
            out(reg) address,
            options(nostack, pure, nomem),
        );
        &*address
    }
}

/// Defines `$count` entry points without symbols, [`STUB_BYTES`] apart from `$name` on. Each jumps
/// to a dispatcher with its slot of a static array.
macro_rules! stubs {
    ($name:ident, $slots:ident, $dispatcher:ident, $count:expr) => {
        // SAFETY: each changes only `r11`, which carries no argument.
        #[unsafe(naked)]
        #[unsafe(link_section = "purlin_entry")]
        unsafe extern "C" fn $name() {
            core::arch::naked_asm!(
                "2:",
                ".set .Lpurlin_stub, 0",
                ".rept {count}",
                "lea r11, [rip + {slots} + .Lpurlin_stub * {slot_bytes}]",
                "jmp {dispatcher}",
                ".set .Lpurlin_stub, .Lpurlin_stub + 1",
                ".org 2b + .Lpurlin_stub * {stub_bytes}, 0xcc",
                ".endr",
                count = const $count,
                slots = sym $slots,
                slot_bytes = const size_of::<Slot>(),
                stub_bytes = const $crate::arch::heap::STUB_BYTES,
                dispatcher = sym $dispatcher,
            )
        }
    };
}
pub(crate) use stubs;
