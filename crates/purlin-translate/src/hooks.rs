//! Telling the host of calls, returns and loops.
//!
//! A function that ends with a jump returns by another's `ret`, which may lie anywhere. So a call
//! marks the stack slot of its return address, and every `ret` looks for a mark.

use crate::loops::Crossing;
use crate::threads;
use crate::x86_64::glue;
use crate::x86_64::state::{Thread, register::*};
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;

/// The host's functions for calls. They run natively on the translator's stack, without its lock,
/// and signals wait for them. They may use the general registers and SSE's; before code that may
/// use any others, they must call [`save_all_registers`].
pub struct Hooks {
    /// At a function's first instruction, with its token, the stack pointer, RBP and RBX.
    pub entered: fn(usize, usize, [usize; 2]),
    /// At a `ret` that may end a reported call, with the stack pointer.
    pub returned: fn(usize),
    /// At a jump with a new stack pointer, as in `longjmp` and unwinders, with that.
    pub jumped: fn(usize),
    /// After the stack pointer has been loaded in any other way, as for a coroutine.
    pub switched: fn(),
    /// Where a function may have entered or left loops, with the stack pointer, RBP and RBX.
    pub crossed: fn(&'static Crossing, usize, [usize; 2]),
}

static HOOKS: AtomicPtr<Hooks> = AtomicPtr::new(core::ptr::null_mut());

pub fn install(hooks: &'static Hooks) {
    HOOKS.store(core::ptr::from_ref(hooks).cast_mut(), Relaxed);
}

#[inline(always)]
pub fn installed() -> Option<&'static Hooks> {
    // SAFETY: it is null or a static, which is never changed.
    unsafe { HOOKS.load(Relaxed).as_ref() }
}

/// Which of the [`Hooks`] translated code asks for.
#[derive(Clone, Copy)]
pub enum Hook {
    Entered,
    Returned,
    /// Its argument is 1 before a jump.
    Moved,
    /// Its argument is the address of a [`Crossing`].
    Crossed,
}

impl Hook {
    /// By their numbers.
    pub const ALL: [Self; 4] = [Self::Entered, Self::Returned, Self::Moved, Self::Crossed];
}

/// Whether a thread is in a hook, and how much of the program's registers is safe.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Saved {
    NotInHook = 0,
    Light = 1,
    All = 2,
}

/// By a stack address's low 16 bits: 0, the one such address that holds the return address of a
/// reported call, or [`Self::SHARED`]. A mark too many only costs time. All zeros is a valid value.
#[repr(C)]
pub struct Marks {
    words: [u8; (1 << 16) + 8],
    any: bool,
}

impl Marks {
    /// Two addresses have needed it at once, so it stays.
    const SHARED: usize = usize::MAX;

    #[inline(always)]
    fn change(&mut self, slot: usize, new: impl FnOnce(usize) -> usize) {
        if let Some(word) = self.words[usize::from(slot as u16)..].first_chunk_mut() {
            *word = new(usize::from_ne_bytes(*word)).to_ne_bytes();
        }
    }

    #[inline(always)]
    fn set(&mut self, slot: usize) {
        self.any = true;
        self.change(slot, |old| if old == 0 || old == slot { slot } else { Self::SHARED });
    }

    #[inline(always)]
    fn remove(&mut self, slot: usize) {
        self.change(slot, |old| if old == slot { 0 } else { old });
    }

    pub fn clear(&mut self) {
        if core::mem::take(&mut self.any) {
            self.words.fill(0);
        }
    }

    /// For a child that goes on with a copy of the stack.
    pub fn inherit(&mut self, parent: &Self) {
        if parent.any {
            self.any = true;
            self.words.copy_from_slice(&parent.words);
        }
    }
}

/// # Safety
/// `thread` must be the caller's state, and no reference to it may be in use.
pub unsafe extern "C" fn on_entered(
    thread: *mut Thread,
    stack: usize,
    rbp: usize,
    token: usize,
    rbx: usize,
) {
    // SAFETY: the caller vouches for it. A signal uses other fields.
    if let Some(hooks) = installed().filter(|_| unsafe { !(*thread).borrows_storage }) {
        // SAFETY: as above.
        unsafe { (*thread).marks.set(stack) };
        (hooks.entered)(token, stack, [rbp, rbx]);
    }
}

/// # Safety
/// As for [`on_entered`].
pub unsafe extern "C" fn on_returned(thread: *mut Thread, stack: usize) {
    // SAFETY: the caller vouches for it.
    unsafe { (*thread).marks.remove(stack) };
    if let Some(hooks) = installed() {
        (hooks.returned)(stack);
    }
}

/// # Safety
/// As for [`on_entered`].
pub unsafe extern "C" fn on_moved(thread: *mut Thread, stack: usize, _: usize, jumps: usize) {
    // SAFETY: the caller vouches for it.
    if let Some(hooks) = installed().filter(|_| unsafe { (*thread).marks.any }) {
        if jumps == 1 { (hooks.jumped)(stack) } else { (hooks.switched)() }
    }
}

/// # Safety
/// As for [`on_entered`], and `crossing` must be the address of one that is never freed.
pub unsafe extern "C" fn on_crossed(
    thread: *mut Thread,
    stack: usize,
    rbp: usize,
    crossing: usize,
    rbx: usize,
) {
    // SAFETY: the caller vouches for it.
    if let Some(hooks) = installed().filter(|_| unsafe { !(*thread).borrows_storage }) {
        // SAFETY: as above.
        (hooks.crossed)(unsafe { &*(crossing as *const Crossing) }, stack, [rbp, rbx]);
    }
}

/// Runs a hook from within the translator, which has saved all registers.
pub fn run(thread: &mut Thread, hook: Hook) {
    let registers = thread.registers.general;
    let stack = registers[RSP];
    thread.saved = Saved::All;
    // SAFETY: it is the caller's state, lent for the call.
    unsafe {
        match hook {
            Hook::Entered => {
                on_entered(thread, stack, registers[RBP], registers[RCX], registers[RBX])
            }
            Hook::Returned => on_returned(thread, stack),
            Hook::Moved => on_moved(thread, stack, 0, registers[RCX]),
            Hook::Crossed => {
                on_crossed(thread, stack, registers[RBP], registers[RCX], registers[RBX])
            }
        }
    }
    thread.saved = Saved::NotInHook;
}

/// Ends the calls that a `vfork` child has left open: they were made on its parent's behalf.
pub fn after_child(parent: &mut Thread, child: &Thread) {
    if let Some(hooks) = installed().filter(|_| child.marks.any) {
        parent.saved = Saved::All;
        (hooks.jumped)(parent.registers.general[RSP]);
        parent.saved = Saved::NotInHook;
    }
}

/// Within one of the [`Hooks`], saves the rest of the program's registers. Elsewhere it does nothing.
#[inline(always)]
pub fn save_all_registers() {
    #[cold]
    fn save() {
        // SAFETY: it is this thread's state, whose saved registers only the translator needs.
        unsafe {
            if let Some(thread) =
                threads::current().filter(|&thread| (*thread).saved == Saved::Light)
            {
                glue::save_extended(thread);
                (*thread).saved = Saved::All;
            }
        }
    }
    if installed().is_some() {
        save();
    }
}
