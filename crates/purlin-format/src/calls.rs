//! The calls of a node that is not an MPI site: three words, each kept twice.
//!
//! A call counts when it is entered. Its start is taken from the ticks then, and its end added
//! later, so the ticks are negative while it is open. Each step is one store to each copy: a kill
//! at any instruction leaves the first copy right, and damage shows as copies that disagree.

/// The changing words of such a [`crate::records::Node`].
pub const WORDS: usize = 6;
/// The index of the calls that were only counted. Each word's copy follows it.
pub const UNTIMED: usize = 0;
/// The index of the timed calls.
pub const TIMED: usize = 2;
/// The index of their ticks.
pub const TICKS: usize = 4;

/// A node's calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Calls {
    /// Calls that were entered and timed.
    pub timed: u64,
    /// Calls that were only counted.
    pub untimed: u64,
    /// The timed calls' time, callees included. An open call's runs to the process's end.
    pub ticks: u64,
    /// Whether a timed call had not returned.
    pub open: bool,
}

impl Calls {
    /// Decodes the words, unless the copies differ by more than one step. The ticks of an open
    /// call need [`Self::close`].
    pub fn from_words(words: [u64; WORDS]) -> Option<Self> {
        let [untimed, untimed_copy, timed, timed_copy, ticks, ticks_copy] = words;
        let is_open = |ticks: u64| (ticks as i64) < 0;
        let steps = [
            untimed.wrapping_sub(untimed_copy),
            timed.wrapping_sub(timed_copy),
            match is_open(ticks) == is_open(ticks_copy) {
                true => 2 * u64::from(ticks != ticks_copy),
                false => 1,
            },
        ];
        let whole = steps.into_iter().fold(0, u64::saturating_add) <= 1;
        whole.then_some(Self { timed, untimed, ticks, open: is_open(ticks) })
    }

    /// The earliest moment at which the open call can have begun.
    pub fn open_since(&self) -> Option<u64> {
        self.open.then(|| self.ticks.wrapping_neg())
    }

    /// Times the open call up to `end`.
    pub fn close(&mut self, end: u64) {
        if let Some(since) = self.open_since() {
            self.ticks = end.saturating_sub(since);
        }
    }
}
