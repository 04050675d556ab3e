//! One initial-exec thread-local word. Rust's own thread-locals go through `__tls_get_addr`,
//! which is slower and may call `malloc`.

use core::arch::{asm, global_asm};

global_asm!(
    ".pushsection .tbss,\"awT\",@nobits",
    ".p2align 3",
    ".globl purlin_thread_word",
    ".hidden purlin_thread_word",
    ".type purlin_thread_word, @tls_object",
    "purlin_thread_word: .zero 8",
    ".popsection",
);

/// This thread's word; 0 in a new thread.
#[inline(always)]
pub fn thread_word() -> usize {
    let word;
    // SAFETY: it reads the word declared above, which the loader gives every thread.
    unsafe {
        asm!(
            "mov {0}, qword ptr [rip + purlin_thread_word@GOTTPOFF]",
            "mov {0}, qword ptr fs:[{0}]",
            out(reg) word,
            options(nostack, preserves_flags, readonly),
        );
    }
    word
}

/// Sets this thread's word.
pub fn set_thread_word(word: usize) {
    // SAFETY: it writes only the word declared above.
    unsafe {
        asm!(
            "mov {0}, qword ptr [rip + purlin_thread_word@GOTTPOFF]",
            "mov qword ptr fs:[{0}], {1}",
            out(reg) _,
            in(reg) word,
            options(nostack, preserves_flags),
        );
    }
}

/// A number other than 0 that no other living thread has.
#[inline(always)]
pub fn thread_identity() -> usize {
    let address;
    // SAFETY: by the ABI, the first word of a thread's control block points to itself.
    unsafe {
        asm!("mov {0}, qword ptr fs:[0]", out(reg) address, options(nostack, preserves_flags, pure, nomem))
    };
    address
}
