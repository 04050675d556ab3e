//! A thread's state, which lies behind the GS base: Linux programs leave that unused.
//!
//! From low to high: a guard page, the translator's stack, [`Thread`] at the base, the lookup
//! tables (the same pages in every thread), and the thread's counts.

use super::kernel::SignalInfo;
use crate::backlog::Backlog;
use crate::hooks::{Marks, Saved};
use crate::host::Mode;
use crate::signals::{Actions, Interruption};
use crate::stream::Stream;
use core::mem::offset_of;
use core::sync::atomic::{AtomicBool, AtomicU32};

pub const PAGE: usize = 4096;
pub const STACK_BYTES: usize = 128 << 10;
/// Each table has an entry for each value of an address's low 16 bits.
pub const TABLE_ENTRIES: usize = 1 << 16;
pub const TABLES: usize = size_of::<Thread>().next_multiple_of(PAGE);
pub const TABLES_BYTES: usize = Table::COUNT as usize * 8 * TABLE_ENTRIES;
pub const COUNTS: usize = TABLES + TABLES_BYTES;
pub const MAX_COUNTERS: usize = 8 << 20;
/// [`Thread::exit`] is this plus a hook's number if the translator is entered to run that.
pub const HOOK_EXITS: u32 = u32::MAX - 3;
/// And this if the buffer of accesses is full.
pub const FULL_EXIT: u32 = HOOK_EXITS - 1;

/// The numbers of the general registers.
pub mod register {
    pub const RAX: usize = 0;
    pub const RCX: usize = 1;
    pub const RDX: usize = 2;
    pub const RBX: usize = 3;
    pub const RSP: usize = 4;
    pub const RBP: usize = 5;
    pub const RSI: usize = 6;
    pub const RDI: usize = 7;
    pub const R8: usize = 8;
    pub const R9: usize = 9;
    pub const R10: usize = 10;
    pub const R11: usize = 11;
}

/// One of the tables that take an indirect branch to the translation of its target.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Table(pub u32);

impl Table {
    /// Their number. [`Thread::exit`] is below it after a miss in that table.
    pub const COUNT: u32 = 6;
    /// The number of those for plain translations, which come first.
    pub const PLAIN: u32 = 4;

    pub const fn jumps(mode: Mode) -> Self {
        Self(mode as u32)
    }

    /// Returns have tables of their own, so that each finds the entry that the processor predicts.
    pub const fn returns(mode: Mode) -> Self {
        Self(2 + mode as u32)
    }

    pub fn is_for_returns(self) -> bool {
        matches!(self.0, 2 | 3 | 5)
    }

    /// The same table for simulating translations, which only the program has, or for plain ones.
    pub fn simulating(self, simulating: bool) -> Self {
        match (self.mode(), simulating) {
            (Mode::Apart, _) => self,
            (Mode::Program, true) => Self(Self::PLAIN + u32::from(self.is_for_returns())),
            (Mode::Program, false) => Self(2 * u32::from(self.is_for_returns())),
        }
    }

    pub fn mode(self) -> Mode {
        if matches!(self.0, 1 | 3) { Mode::Apart } else { Mode::Program }
    }

    pub const fn offset(self) -> usize {
        TABLES + self.0 as usize * 8 * TABLE_ENTRIES
    }
}

/// The program's registers while the translator runs.
#[derive(Clone)]
#[repr(C, align(64))]
pub struct Registers {
    /// The `xsave` area of the x87, SSE, AVX and AVX-512 registers.
    pub extended: [u8; 2688],
    pub general: [usize; 16],
    pub flags: usize,
    pub signal_mask: u64,
}

/// All zeros is a valid value.
#[repr(C)]
pub struct Thread {
    /// Where translated code keeps RAX, or another scratch register, and RCX.
    pub spill: [usize; 2],
    /// Going in: the target of a branch that missed. Coming out: where to go on.
    pub next: usize,
    /// Why the translator is entered: a [`Table`], or that many plus an exit's number.
    pub exit: u32,
    pub last_syscall: u32,
    pub this: *mut Thread,
    /// The host's code is running natively.
    pub native: bool,
    pub saved: Saved,
    /// The mode of the code that last called the host, or returned to it.
    pub caller: Mode,
    /// A signal is being kept waiting, and `deferred_mask` is the program's own mask.
    pub deferring: bool,
    /// It shares another running thread's thread-local storage, so its calls are not reported.
    pub borrows_storage: bool,
    pub deferred_mask: u64,
    /// The program's stack pointer during a hook.
    pub stack: usize,
    /// The start and end of the alternate signal stack, as of the latest handler.
    pub alternate_stack: [usize; 2],
    /// Whether a system call goes to the translator, by its number's low byte.
    pub filter: [bool; 256],
    pub registers: Registers,
    /// Where a check of code keeps RDX and the rights to protection keys.
    pub key_spill: [usize; 2],

    /// A SIGTRAP of the program's that is being kept waiting; its number is 0 if there is none.
    pub held_trap: SignalInfo,
    pub backlog: Backlog,
    /// The address after the system call that the translator has just made for the program, or 0.
    pub serving: usize,
    /// The next sample stands for time in the translator.
    pub owes_sample: bool,
    pub interruptions: [Interruption; 16],
    pub actions: *mut Actions,
    /// The thread has left the cache for good.
    pub detached: bool,
    pub tid: AtomicU32,
    pub pid: u32,
    pub set: u32,
    /// The set of the thread that is waiting for this `vfork` child, or 0.
    pub vfork_parent: u32,
    pub counting: bool,
    /// The child that is being made starts without signal handlers.
    pub clears_actions: bool,
    /// A thread that exits clears this as its very last store.
    pub in_use: AtomicBool,
    /// The state that was made before this one. None is ever freed.
    pub older: *mut Thread,
    pub marks: Marks,
    pub stream: Stream,
}

pub const SPILL_A: usize = offset_of!(Thread, spill);
pub const SPILL_C: usize = SPILL_A + 8;
pub const NEXT: usize = offset_of!(Thread, next);
pub const EXIT: usize = offset_of!(Thread, exit);
pub const LAST_SYSCALL: usize = offset_of!(Thread, last_syscall);
pub const NATIVE: usize = offset_of!(Thread, native);
pub const CALLER: usize = offset_of!(Thread, caller);
pub const MARKS: usize = offset_of!(Thread, marks);
pub const FILTER: usize = offset_of!(Thread, filter);
