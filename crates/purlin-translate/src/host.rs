//! What the translator asks of the library that it is part of.

use crate::{Consumer, Functions, Simulation};
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::Range;
use purlin_format::work::Counter;

/// On whose behalf code runs. Each mode has its own translations, and so its own counters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Mode {
    /// The program's.
    Program = 0,
    /// A communication library's, whose waiting says nothing about the program.
    Apart = 1,
}

/// Executable memory.
#[derive(Clone, Debug)]
pub struct Region {
    /// Its addresses.
    pub range: Range<usize>,
    /// It can change without a system call, so its translations check it each time.
    pub volatile: bool,
    /// It may be the stack, or lie just above that: memory below it must stay free.
    pub near_stack: bool,
    /// Its instructions are counted.
    pub counted: bool,
    /// It is the executable's, which always runs in [`Mode::Program`]. That ends
    /// [`Mode::Apart`] when an exception has left the library.
    pub is_executable: bool,
    /// Those whose calls in [`Mode::Program`] go to the [`crate::Hooks`].
    pub functions: Functions,
}

/// Calls whose exceptions are caught, or cleaned up after, in their own function.
pub struct CallSite {
    /// Their addresses.
    pub range: Range<usize>,
    /// Where the function then goes on.
    pub landing_pad: usize,
}

/// What lies at an address that the program jumps to.
pub enum Code {
    /// Code to translate. It must be readable.
    Program(Region),
    /// The host's, to run natively.
    Host,
    /// Nothing that can be executed: the jump will fault.
    Absent,
    /// Code that cannot be read, or not be looked for, and why.
    Hidden(&'static str),
}

/// The translator calls these one at a time, with signals blocked, on a stack of its own.
/// They must not enter code that takes the program's locks. `None` means that recording has failed.
pub trait Host: Send {
    /// Looks at an address.
    fn code_at(&mut self, address: usize) -> Code;

    /// Says that these addresses are being remapped.
    fn forget(&mut self, range: Range<usize>);

    /// Whether RBP is the frame pointer at an instruction that [`Self::code_at`] has just placed.
    fn is_frame_pointer(&mut self, address: usize) -> bool;

    /// Whether one of the host's functions starts at an address that [`Self::code_at`] has just placed.
    fn starts_function(&mut self, address: usize) -> bool;

    /// Those of the function, or the cold part of one, that begins at `start`.
    fn call_sites(&mut self, _start: usize) -> Vec<CallSite> {
        Vec::new()
    }

    /// Whether the function that the module of `caller` imports through `slot` never returns.
    fn never_returns(&mut self, _caller: usize, _slot: usize) -> bool {
        false
    }

    /// Says that the loops of the function at `start` cannot be found.
    fn unknown_loops(&mut self, _start: usize) {}

    /// Records new counters, of code in one region. Their addresses are those in the process.
    fn describe(&mut self, first: u32, counters: &mut [Counter]) -> Option<()>;

    /// Maps zeroed memory for a set's counts from `first` on.
    ///
    /// # Safety
    /// `pages` must be whole pages that the translator has reserved.
    unsafe fn map_counts(&mut self, set: u32, first: u32, pages: Range<usize>) -> Option<()>;

    /// Says that the calling thread begins to count in a set, or a `vfork` child does so on behalf
    /// of the thread that counts in `parent`. The set's first count is at the address `counts`.
    fn begin_tally(&mut self, set: u32, counts: usize, parent: Option<u32>) -> Option<()>;

    /// Which code is simulated. It is asked once, before any is translated.
    fn simulation(&self) -> Simulation {
        Simulation::Off
    }

    /// What takes the accesses of the calling thread, which has just begun to count in `set`.
    /// Without one it is never simulated, and neither is a `vfork` child.
    fn consumer(&mut self, _set: u32) -> Option<Box<dyn Consumer>> {
        None
    }

    /// Takes a set's last counts.
    fn end_tally(&mut self, set: u32, counts: &mut dyn Iterator<Item = u64>) -> Option<()>;

    /// Says that the counts lack some work, and why. If `stopped`, the program runs on natively.
    fn incomplete(&mut self, why: &str, stopped: bool);

    /// Says that a thread is starting whose calls cannot go to the [`crate::Hooks`].
    fn unreported_thread(&mut self);

    /// Says that the program is about to try `execve` on this file.
    fn executing(&mut self, path: &[u8]);

    /// In a forked child: the child's host. This one is not used again.
    fn forked(&mut self) -> Option<Box<dyn Host>>;
}
