//! Exports that cost one jump while they are not recorded, and calls with variable arguments.

use super::{CallFrame, Position};

/// Exports a symbol that jumps, with `$slot` in `r11`, to the address in the slot's third word:
/// a [`super::dispatcher`], or the function that the symbol stands in front of.
macro_rules! jumping_entry_point {
    ($symbol:ident, $slot:ident) => {
        // SAFETY: it changes only `r11`, which carries no argument.
        #[cfg(guest)]
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        #[unsafe(link_section = "purlin_entry")]
        unsafe extern "C" fn $symbol() {
            core::arch::naked_asm!("lea r11, [rip + {slot}]", "jmp [r11 + 16]", slot = sym $slot)
        }
    };
}

/// The argument registers, as a `va_list` wants them.
#[repr(C, align(16))]
pub struct SavedArguments {
    words: [usize; 6],
    vectors: [u128; 8],
}

/// Defines a dispatcher's handler that saves the floating-point arguments too, and calls `$body`,
/// an `extern "C" fn(CallFrame, &Slot, &mut SavedArguments) -> usize`.
macro_rules! variadic_handler {
    ($name:ident, $body:path) => {
        /// # Safety
        /// Only a dispatcher may call it.
        // SAFETY: it only fills a `SavedArguments` on the stack, which it keeps aligned.
        #[unsafe(naked)]
        unsafe extern "C" fn $name() {
            core::arch::naked_asm!(
                ".cfi_startproc",
                "sub rsp, 184",
                ".cfi_adjust_cfa_offset 184",
                ".irp n, 0, 1, 2, 3, 4, 5",
                "mov rax, [rdi + 8 * \\n]",
                "mov [rsp + 8 * \\n], rax",
                ".endr",
                ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
                "movups [rsp + 48 + 16 * \\n], xmm\\n",
                ".endr",
                "mov rdx, rsp",
                "call {body}",
                "add rsp, 184",
                ".cfi_adjust_cfa_offset -184",
                "ret",
                ".cfi_endproc",
                body = sym $body,
            )
        }
    };
}

/// What C's `va_list` points to.
#[repr(C)]
pub struct ArgumentList<'a> {
    next_word: u32,
    next_vector: u32,
    next_on_stack: usize,
    saved: &'a SavedArguments,
}

impl<'a> ArgumentList<'a> {
    /// The arguments after the first `fixed`, which are words.
    pub fn new(frame: CallFrame, saved: &'a SavedArguments, fixed: u8) -> Self {
        let next_on_stack = frame.caller().stack;
        Self { next_word: 8 * u32::from(fixed), next_vector: 48, next_on_stack, saved }
    }

    /// Puts the list in place of the argument after the first `fixed`, as `vprintf` takes it.
    pub fn pass(&mut self, frame: CallFrame, fixed: u8) {
        frame.set(Position::new(fixed), &raw mut *self as usize);
    }
}

pub(crate) use {jumping_entry_point, variadic_handler};
