//! Entry points that serve any function whose arguments are machine words.
//!
//! Each exported symbol loads the address of its slot and jumps to one dispatcher, which stores
//! the argument registers beside the caller's stack arguments and calls the slot's handler.
//! They have a section of their own: the translator runs these from its cache, since they may
//! jump on to the program's code, and all our other code natively.

use core::mem::transmute;
use core::ptr::NonNull;

/// The words that the dispatcher pushes, lowest first: six arguments, `rax`, `rbp` and `rbx`.
/// The return address and the caller's stack arguments follow.
const PUSHED: usize = 9;
const MAX_ARGUMENTS: usize = 16;

/// Where an argument lies in a [`CallFrame`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Position(u8);

impl Position {
    /// For an argument that the function lacks. Reading it gives a meaningless word.
    pub const ABSENT: Self = Self(6);

    /// The argument at `index`, from 0.
    pub const fn new(index: u8) -> Self {
        Self(if index < 6 { index } else { index - 6 + PUSHED as u8 + 1 })
    }

    /// Whether the function has the argument.
    #[inline(always)]
    pub fn exists(self) -> bool {
        self != Self::ABSENT
    }
}

/// What unwinding needs of a function that is in the middle of a call.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Registers {
    /// Where it will go on.
    pub return_address: usize,
    /// Its stack pointer then.
    pub stack: usize,
    /// The registers that compilers find frames by: `rbp`, and for Intel's also `rbx`.
    pub bases: [usize; 2],
}

/// An intercepted call. Only the dispatcher makes one, and it lasts until its handler returns.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct CallFrame(NonNull<usize>);

impl CallFrame {
    /// The frame's address, which is lower for deeper calls.
    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.as_ptr() as usize
    }

    /// An argument of the intercepted function.
    #[inline(always)]
    pub fn get(self, position: Position) -> usize {
        // SAFETY: positions come from the called function's row, so the caller passed that word.
        unsafe { self.0.add(position.0.into()).read() }
    }

    /// Replaces an argument for [`Self::forward`].
    #[inline(always)]
    pub fn set(self, position: Position, word: usize) {
        // SAFETY: as in `get`; by the ABI a callee may overwrite its stack arguments.
        unsafe { self.0.add(position.0.into()).write(word) }
    }

    /// Where the call returns to.
    #[inline(always)]
    pub fn return_address(self) -> usize {
        self.get(Position(PUSHED as u8))
    }

    /// The address of that word.
    pub fn return_place(self) -> usize {
        self.address() + 8 * PUSHED
    }

    /// The caller's registers.
    #[inline(always)]
    pub fn caller(self) -> Registers {
        Registers {
            return_address: self.return_address(),
            stack: self.address() + 8 * (PUSHED + 1),
            bases: [self.get(Position(7)), self.get(Position(8))],
        }
    }

    /// Calls `target` with the frame's first `arity` arguments.
    ///
    /// # Safety
    /// `target` must be the function that the caller meant, with at most `arity` arguments.
    #[inline(always)]
    pub unsafe fn forward(self, target: usize, arity: u8) -> usize {
        type W = usize;
        let a = |index| self.get(Position::new(index));
        // SAFETY: a callee ignores extra arguments. One word past the caller's arguments is
        // still the caller's stack, which holds at least its own return address.
        unsafe {
            match arity {
                0..=6 => {
                    let target =
                        transmute::<W, unsafe extern "C" fn(W, W, W, W, W, W) -> W>(target);
                    target(a(0), a(1), a(2), a(3), a(4), a(5))
                }
                7..=8 => {
                    let target =
                        transmute::<W, unsafe extern "C" fn(W, W, W, W, W, W, W, W) -> W>(target);
                    target(a(0), a(1), a(2), a(3), a(4), a(5), a(6), a(7))
                }
                _ => self.forward_many(target, arity),
            }
        }
    }

    /// # Safety
    /// As for [`Self::forward`].
    #[inline(never)]
    unsafe fn forward_many(self, target: usize, arity: u8) -> usize {
        type W = usize;
        /// Passed by value, it lies on the stack just as single words would.
        #[repr(C)]
        struct Rest([W; MAX_ARGUMENTS - 6]);
        let a = |index| if index < arity { self.get(Position::new(index)) } else { 0 };
        let rest = Rest(core::array::from_fn(|index| a(index as u8 + 6)));
        // SAFETY: as in `forward`.
        unsafe {
            let target = transmute::<W, unsafe extern "C" fn(W, W, W, W, W, W, Rest) -> W>(target);
            target(a(0), a(1), a(2), a(3), a(4), a(5), rest)
        }
    }
}

/// Where a call goes whose slot is not filled in.
#[repr(C)]
pub struct Route {
    /// The address.
    pub target: usize,
    /// 1 if it is a handler; 0 if it gets the call untouched.
    pub is_handler: usize,
}

/// Defines a dispatcher for slots that start with two words: a handler
/// `extern "C" fn(CallFrame, &Slot) -> usize`, and without one, a function to jump to.
/// With neither it asks `$resolve`, an `extern "C" fn(CallFrame, &Slot) -> Route`.
macro_rules! dispatcher {
    ($name:ident, $resolve:path) => {
        /// # Safety
        /// Only entry points may jump here, with their slot in `r11`.
        // SAFETY: every path leaves the stack and the callee-saved registers as it found them.
        #[unsafe(naked)]
        #[unsafe(link_section = "purlin_entry")]
        pub unsafe extern "C" fn $name() {
            core::arch::naked_asm!(
                ".cfi_startproc",
                "mov r10, [r11]",
                "test r10, r10",
                "jz 3f",
                "2:",
                ".irp register, rbx, rbp, rax, r9, r8, rcx, rdx, rsi, rdi",
                "push \\register",
                ".cfi_adjust_cfa_offset 8",
                ".endr",
                "mov rdi, rsp",
                "mov rsi, r11",
                "call r10",
                "add rsp, 72",
                ".cfi_adjust_cfa_offset -72",
                "ret",
                "3:",
                "mov r10, [r11 + 8]",
                "test r10, r10",
                "jz 4f",
                "jmp r10",
                "4:",
                ".irp register, rbx, rbp, rax, r9, r8, rcx, rdx, rsi, rdi",
                "push \\register",
                ".cfi_adjust_cfa_offset 8",
                ".endr",
                "mov rdi, rsp",
                "mov rsi, r11",
                // A function that only shares a name with MPI's may take floating-point arguments.
                "sub rsp, 144",
                ".cfi_adjust_cfa_offset 144",
                "mov [rsp + 128], r11",
                ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
                "movaps [rsp + 16 * \\n], xmm\\n",
                ".endr",
                "call {resolve}",
                "mov r10, rax",
                "mov r11, [rsp + 128]",
                ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
                "movaps xmm\\n, [rsp + 16 * \\n]",
                ".endr",
                "add rsp, 144",
                ".cfi_adjust_cfa_offset -144",
                "test rdx, rdx",
                ".irp register, rdi, rsi, rdx, rcx, r8, r9, rax, rbp, rbx",
                "pop \\register",
                ".cfi_adjust_cfa_offset -8",
                ".endr",
                "jnz 2b",
                "jmp r10",
                ".cfi_endproc",
                resolve = sym $resolve,
            )
        }
    };
}

/// Exports symbols that jump to a dispatcher with their slot of a static array.
#[cfg(guest)]
macro_rules! entry_points {
    ($slots:ident, $dispatcher:ident; $($symbol:ident = $slot:literal,)*) => {$(
        // SAFETY: it changes only `r11`, which carries no argument.
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        #[unsafe(link_section = "purlin_entry")]
        unsafe extern "C" fn $symbol() {
            core::arch::naked_asm!(
                "lea r11, [rip + {slots} + {offset}]",
                "jmp {dispatcher}",
                slots = sym $slots,
                offset = const $slot * size_of::<Slot>(),
                dispatcher = sym $dispatcher,
            )
        }
    )*};
}

/// Defines a constructor that calls `$body`, and returns through the translator.
macro_rules! constructor {
    ($name:ident, $body:path) => {
        // SAFETY: it only keeps the stack aligned around the call.
        #[unsafe(naked)]
        unsafe extern "C" fn $name() {
            core::arch::naked_asm!(
                ".cfi_startproc",
                "push rax",
                ".cfi_adjust_cfa_offset 8",
                "call {body}",
                "pop rax",
                ".cfi_adjust_cfa_offset -8",
                "jmp {resume}",
                ".cfi_endproc",
                body = sym $body,
                resume = sym purlin_translate::resume,
            )
        }
    };
}

#[cfg(guest)]
pub(crate) use entry_points;
pub(crate) use {constructor, dispatcher};
