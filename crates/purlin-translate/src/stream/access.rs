//! What the host gets of a thread's accesses to memory.

/// Which code runs in simulating translations, whose accesses go to a [`Consumer`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Simulation {
    /// None.
    Off,
    /// Bursts, which begin at the sampler's signal.
    Sampled,
    /// All of the program's: each thread has one burst, from its first instruction on.
    Full,
}

/// What an access does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    /// A load.
    Read = 0,
    /// A store.
    Write = 1,
    /// Both, of the same bytes.
    Modify = 2,
    /// A store that goes past the caches.
    NonTemporal = 3,
}

/// At most 64 adjacent bytes, which may lie in two lines. Longer operands and `rep` strings come
/// in pieces, and masked moves, gathers and scatters by their active lanes.
///
/// Translated code stores these as they are, so that no table is needed to read them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, packed(4))]
pub struct Access {
    pub(crate) address: usize,
    /// From the lowest bit: 7 for the bytes, 1 for the start of a run, 2 for the kind, 22 for the counter.
    pub(crate) tag: u32,
}

impl Access {
    /// No access has more bytes.
    pub const MAX_BYTES: usize = 64;
    /// Every [`Self::counter`] is below this.
    pub const COUNTERS: usize = 1 << 22;
    pub(crate) const BYTES: u32 = 0x7f;
    pub(crate) const STARTS_RUN: u32 = 0x80;
    pub(crate) const KIND: u32 = 0x300;

    /// The arguments must be within the limits above.
    pub const fn new(
        address: usize,
        bytes: usize,
        kind: AccessKind,
        counter: u32,
        starts_run: bool,
    ) -> Self {
        let tag = counter << 10 | (kind as u32) << 8 | (starts_run as u32) << 7 | bytes as u32;
        Self { address, tag }
    }

    /// Of its first byte. It may be any number: an instruction that faults has its access too.
    #[inline(always)]
    pub fn address(self) -> usize {
        self.address
    }

    /// 0 if it only [starts a run](Self::starts_run), and touches nothing.
    #[inline(always)]
    pub fn bytes(self) -> usize {
        (self.tag & Self::BYTES) as usize
    }

    /// The number of its [`Self::kind`], for a loop in which that `match` would become a jump.
    #[inline(always)]
    pub fn kind_number(self) -> u64 {
        (self.tag >> 8 & 3).into()
    }

    /// What it does.
    #[inline(always)]
    pub fn kind(self) -> AccessKind {
        match (self.tag & Self::KIND) >> 8 {
            0 => AccessKind::Read,
            1 => AccessKind::Write,
            2 => AccessKind::Modify,
            _ => AccessKind::NonTemporal,
        }
    }

    /// Its block: the number of a simulated counter that stands for one round of that. A block
    /// may have been translated more than once, and so have several, with the same address.
    #[inline(always)]
    pub fn counter(self) -> u32 {
        self.tag >> 10
    }

    /// It is the first of one run of its block, that is of one round of a loop. Every run has
    /// such an access, except under [`Simulation::Full`] that of a block without memory operands.
    #[inline(always)]
    pub fn starts_run(self) -> bool {
        self.tag & Self::STARTS_RUN != 0
    }
}

/// Takes one thread's accesses, and is dropped when that ends.
///
/// The thread itself calls these, with signals blocked, on a stack of about 100 KiB, and but for
/// its first `begin_burst` without the translator's lock. They must not enter code that takes the program's locks, nor compute with
/// floating-point numbers: the program may have unmasked their exceptions.
pub trait Consumer: Send {
    /// Whether a burst should begin now. It is asked in the sampler's handler, and again at a
    /// branch soon after that or another thread's sample. It must change nothing, and not allocate.
    fn wants_burst(&self) -> bool;

    /// The thread enters the simulating translations.
    fn begin_burst(&mut self);

    /// The next accesses, in order. One drain may bring several slices.
    fn consume(&mut self, accesses: &[Access]);

    /// Whether the burst goes on, after each drain. One comes within about 10,000 accesses or
    /// blocks, and before each system call, but none while the thread sleeps or is within MPI.
    fn goes_on(&mut self) -> bool;

    /// The burst is over: as [`Self::goes_on`] has asked, because the thread or its process ends,
    /// or because a signal handler in which it began has returned.
    fn end_burst(&mut self);
}
