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
    Read,
    /// A store.
    Write,
    /// Both, of the same bytes.
    Modify,
    /// A store that goes past the caches.
    NonTemporal,
}

/// At most 64 adjacent bytes, which may lie in two lines. Longer operands and `rep` strings come
/// in pieces, and masked moves, gathers and scatters by their active lanes.
///
/// Translated code stores these as they are, so that no table is needed to read them: 8 bytes of
/// address, and then the [`Self::tag`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, packed(4))]
pub struct Access {
    pub(crate) address: usize,
    /// From the lowest bit: 6 for [`Self::LAST_BYTE`], 1 for the start of a run, 3 for the kind,
    /// and 22 for the counter.
    pub(crate) tag: u32,
}

impl Access {
    /// No access has more bytes.
    pub const MAX_BYTES: usize = 64;
    /// Every [`Self::counter`] is below this.
    pub const COUNTERS: usize = 1 << 22;

    /// In [`Self::tag`]: the distance from the first byte to the last.
    pub const LAST_BYTE: u32 = 0x3f;
    /// In [`Self::tag`]: it stores. This bit and the next are worth at least a line of 256 bytes.
    pub const STORES: u32 = 0x100;
    /// In [`Self::tag`]: it is non-temporal, or has no bytes.
    pub const IS_UNUSUAL: u32 = 0x200;
    const STARTS_RUN: u32 = 0x40;
    const KIND: u32 = 0x380;
    const MODIFY: u32 = Self::STORES | 0x80;
    const NON_TEMPORAL: u32 = Self::IS_UNUSUAL | Self::STORES;
    const EMPTY: u32 = Self::IS_UNUSUAL;
    /// The head of a compound, which has its kind in place of its last byte.
    const COMPOUND: u32 = Self::IS_UNUSUAL | 0x80;

    /// The arguments must be within the limits above.
    pub const fn new(
        address: usize,
        bytes: usize,
        kind: AccessKind,
        counter: u32,
        starts_run: bool,
    ) -> Self {
        let kind = match kind {
            AccessKind::Read => 0,
            AccessKind::Write => Self::STORES,
            AccessKind::Modify => Self::MODIFY,
            AccessKind::NonTemporal => Self::NON_TEMPORAL,
        };
        let what = if bytes == 0 { Self::EMPTY } else { kind | (bytes as u32 - 1) };
        Self { address, tag: counter << 10 | if starts_run { Self::STARTS_RUN } else { 0 } | what }
    }

    /// The first entry of a compound whose pieces are like this access.
    pub(crate) fn into_compound(self) -> Self {
        let rest = self.tag & !(Self::KIND | Self::LAST_BYTE);
        Self { tag: rest | Self::COMPOUND | (self.tag & Self::KIND) >> 7, ..self }
    }

    /// Undoes [`Self::into_compound`], but for the bytes.
    pub(crate) fn as_compound(self) -> Option<Self> {
        let rest = self.tag & !(Self::KIND | Self::LAST_BYTE);
        let tag = rest | self.tag << 7 & Self::KIND;
        (self.tag & Self::KIND == Self::COMPOUND).then_some(Self { tag, ..self })
    }

    /// Of its first byte. It may be any number: an instruction that faults has its access too.
    #[inline(always)]
    pub fn address(self) -> usize {
        self.address
    }

    /// All but the address, for a loop that has no time to take it apart.
    #[inline(always)]
    pub fn tag(self) -> u32 {
        self.tag
    }

    /// 0 if it only [starts a run](Self::starts_run), and touches nothing.
    #[inline(always)]
    pub fn bytes(self) -> usize {
        match self.tag & Self::KIND {
            Self::EMPTY => 0,
            _ => (self.tag & Self::LAST_BYTE) as usize + 1,
        }
    }

    /// What it does.
    #[inline(always)]
    pub fn kind(self) -> AccessKind {
        match self.tag & Self::KIND {
            Self::STORES => AccessKind::Write,
            Self::MODIFY => AccessKind::Modify,
            Self::NON_TEMPORAL => AccessKind::NonTemporal,
            _ => AccessKind::Read,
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
    /// branch soon after that or another thread's sample. It must neither wait nor allocate.
    fn wants_burst(&self) -> bool;

    /// Whether others have begun a burst that is still on. It is asked where code is translated.
    fn can_join(&self) -> bool {
        false
    }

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
