//! The loops of the functions whose calls are reported, and which branches enter or leave them.

use alloc::vec::Vec;
use core::{iter, ptr};
use purlin_format::loops::LoopCode;

/// A loop, or at depth 0 its function's code outside all loops. Like translations, none is freed.
#[derive(Debug)]
pub struct Loop {
    /// What lies around it.
    pub parent: Option<&'static Loop>,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// Its addresses in the process.
    pub code: LoopCode,
    /// The starts of the functions within whose calls it may run: all pieces of its own.
    pub callers: &'static [usize],
    /// It is in a [`crate::Piece::Rest`], which the other pieces' loops may call unreported.
    pub is_in_rest: bool,
}

impl Loop {
    /// It and the loops around it.
    #[inline]
    pub fn outwards(&'static self) -> impl Iterator<Item = &'static Loop> {
        iter::successors(Some(self), |inner| inner.parent).take_while(|found| found.depth > 0)
    }
}

/// A place where the program may have entered or left loops.
pub struct Crossing {
    /// The instruction that is about to run.
    pub address: usize,
    /// The innermost loop from now on.
    pub into: &'static Loop,
}

/// The loops of one function and its cold parts.
#[derive(Debug)]
pub(crate) struct Nest {
    pub outside: &'static Loop,
    /// Ascending: where the innermost loop changes, and to which.
    pub borders: Vec<(usize, &'static Loop)>,
    /// Ascending: the cases of `switch`es that indirect branches reach only from the same loop.
    pub inner_cases: Vec<usize>,
}

impl Nest {
    fn up_to(&self, address: usize) -> usize {
        self.borders.partition_point(|&(start, _)| start <= address)
    }

    pub fn loop_at(&self, address: usize) -> &'static Loop {
        self.borders[..self.up_to(address)].last().map_or(self.outside, |&(_, inner)| inner)
    }

    pub fn next_border(&self, address: usize) -> Option<usize> {
        self.borders.get(self.up_to(address)).map(|&(start, _)| start)
    }

    pub fn are_in_one_loop(&self, one: usize, other: usize) -> bool {
        ptr::eq(self.loop_at(one), self.loop_at(other))
    }
}

/// What a branch says about the loop at its target.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[repr(u8)]
pub(crate) enum Approach {
    /// Nothing: it is indirect, or comes from another function.
    #[default]
    Unknown,
    /// It comes from the same loop, so there is nothing to report.
    Within,
    /// It comes from another.
    Across,
}
