//! The functions whose calls are reported, and which branches to them are calls.

use crate::loops::{Approach, Nest};
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::Range;
use core::ptr;
use spin::mutex::SpinMutex;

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

/// What is known of a function's loops.
#[derive(Debug, Default)]
struct Survey {
    has_begun: bool,
    nest: Option<&'static Nest>,
}

/// Those of one module, in order.
#[derive(Clone, Debug, Default)]
pub struct Functions {
    list: Arc<[Function]>,
    /// One for each, if loops are wanted. Only the holder of the engine's lock uses them.
    surveys: Arc<[SpinMutex<Survey>]>,
    loop_depth: u32,
}

impl Functions {
    /// Of those that start at the same address, the first is kept. Their loops are reported down to
    /// `loop_depth`.
    pub fn new(mut list: Vec<Function>, loop_depth: u32) -> Self {
        list.sort_by_key(|function| function.range.start);
        list.dedup_by_key(|function| function.range.start);
        let surveys = list.iter().filter(|_| loop_depth > 0).map(|_| SpinMutex::default());
        Self { surveys: surveys.collect(), list: list.into(), loop_depth }
    }

    fn up_to(&self, address: usize) -> usize {
        self.list.partition_point(|function| function.range.start <= address)
    }

    fn last_from(&self, address: usize) -> Option<&Function> {
        self.list[..self.up_to(address)].last()
    }

    pub(crate) fn around(&self, address: usize) -> Option<&Function> {
        self.last_from(address).filter(|function| function.range.contains(&address))
    }

    /// The function whose calls begin at `address`.
    pub(crate) fn entered_at(&self, address: usize) -> Option<&Function> {
        self.last_from(address)
            .filter(|function| function.range.start == address && function.piece != Piece::Cold)
    }

    /// Where the next function starts, or the innermost loop changes.
    pub(crate) fn next_border(&self, address: usize) -> Option<usize> {
        let start = self.list.get(self.up_to(address)).map(|function| function.range.start);
        start
            .into_iter()
            .chain(self.nest_at(address).and_then(|nest| nest.next_border(address)))
            .min()
    }

    /// Whether a branch to the start of a function only goes on with the call that is under way.
    pub(crate) fn continues(&self, from: usize, to: usize, is_call: bool) -> bool {
        let (Some(to), Some(from)) = (self.entered_at(to), self.around(from)) else { return false };
        from.family == to.family
            && (!is_call || to.piece == Piece::Rest && from.piece != Piece::Rest)
    }

    pub(crate) fn loop_depth(&self) -> u32 {
        self.loop_depth
    }

    pub(crate) fn starts_in_family(&self, member: &Function) -> Vec<usize> {
        let family = self.list.iter().filter(|function| function.family == member.family);
        family.map(|function| function.range.start).collect()
    }

    fn survey_at(&self, address: usize) -> Option<(&Function, &SpinMutex<Survey>)> {
        let index = (!self.surveys.is_empty()).then(|| self.up_to(address))?.checked_sub(1)?;
        let function = &self.list[index];
        function.range.contains(&address).then(|| (function, &self.surveys[index]))
    }

    /// The function at `address`, if its loops are still to be looked for.
    pub(crate) fn begin_survey(&self, address: usize) -> Option<&Function> {
        let (function, survey) = self.survey_at(address)?;
        let is_new = !core::mem::replace(&mut survey.lock().has_begun, true);
        (is_new && function.piece != Piece::Cold).then_some(function)
    }

    pub(crate) fn set_nest(&self, parts: &[Range<usize>], nest: &'static Nest) {
        for (_, survey) in parts.iter().filter_map(|part| self.survey_at(part.start)) {
            survey.lock().nest = Some(nest);
        }
    }

    pub(crate) fn nest_at(&self, address: usize) -> Option<&'static Nest> {
        self.survey_at(address)?.1.lock().nest
    }

    /// What a jump says about the loop at its target.
    pub(crate) fn approach(&self, from: usize, to: usize) -> Approach {
        match self.nest_at(from).zip(self.nest_at(to)).filter(|&(one, other)| ptr::eq(one, other)) {
            None => Approach::Unknown,
            Some((nest, _)) if nest.are_in_one_loop(from, to) => Approach::Within,
            Some(_) => Approach::Across,
        }
    }
}
