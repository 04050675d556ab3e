//! The functions whose calls are reported, and which branches to them are calls.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::Range;

/// What a compiler has made of a function of the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece {
    /// All of it, or a copy for certain arguments.
    Whole,
    /// All but its first tests, which its callers or a `Whole` make.
    Rest,
    /// Blocks that seldom run. No call starts there.
    Cold,
}

/// The code of one symbol.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its addresses.
    pub range: Range<usize>,
    /// The same for all pieces of one function of the source.
    pub family: u64,
    /// Which of them it is.
    pub piece: Piece,
    /// What [`crate::Hooks::entered`] is told.
    pub token: usize,
}

/// Those of one module, in order.
#[derive(Clone, Debug, Default)]
pub struct Functions(Arc<[Function]>);

impl Functions {
    /// Of those that start at the same address, the first is kept.
    pub fn new(mut list: Vec<Function>) -> Self {
        list.sort_by_key(|function| function.range.start);
        list.dedup_by_key(|function| function.range.start);
        Self(list.into())
    }

    fn up_to(&self, address: usize) -> usize {
        self.0.partition_point(|function| function.range.start <= address)
    }

    fn last_from(&self, address: usize) -> Option<&Function> {
        self.0[..self.up_to(address)].last()
    }

    pub(crate) fn around(&self, address: usize) -> Option<&Function> {
        self.last_from(address).filter(|function| function.range.contains(&address))
    }

    /// The function whose calls begin at `address`.
    pub(crate) fn entered_at(&self, address: usize) -> Option<&Function> {
        self.last_from(address)
            .filter(|function| function.range.start == address && function.piece != Piece::Cold)
    }

    pub(crate) fn next_start(&self, address: usize) -> Option<usize> {
        self.0.get(self.up_to(address)).map(|function| function.range.start)
    }

    /// Whether a branch to the start of a function only goes on with the call that is under way.
    pub(crate) fn continues(&self, from: usize, to: usize, is_call: bool) -> bool {
        let (Some(to), Some(from)) = (self.entered_at(to), self.around(from)) else { return false };
        from.family == to.family
            && (!is_call || to.piece == Piece::Rest && from.piece != Piece::Rest)
    }
}
