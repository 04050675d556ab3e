//! The levels beyond the first. Each takes a batch of requests in a loop of its own, so that the
//! real processor works on several at once.
//!
//! No level is inclusive: each keeps the lines that it was last asked for. A write-back is counted
//! at once where a level's copy becomes dirty, so that the code which wrote is charged with it.

use crate::last::{Knowledge, LastLevel};
use crate::sets::{Found, Set, Shape};
use alloc::boxed::Box;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU32, AtomicU64};
use purlin_format::caches::{Geometry, word};
use purlin_translate::Access;

/// What one counter's code has done, by [`word`]. One thread writes it, while a reader may look.
pub type Tally = [AtomicU64; word::COUNT];

#[inline(always)]
pub fn add(tally: &Tally, word: usize, count: u64) {
    tally[word].store(tally[word].load(Relaxed).wrapping_add(count), Relaxed);
}

/// Adds the runs that begin among some accesses to their counters' tallies.
pub fn count_runs<'t>(accesses: &[Access], mut tally_of: impl FnMut(u32) -> &'t Tally) {
    for access in accesses.iter().filter(|access| access.starts_run()) {
        add(tally_of(access.counter()), word::RUNS, 1);
    }
}

/// What one level has to ask of the next.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u64)]
pub enum Need {
    Fill,
    /// A fill, and the write-back that it will lead to.
    FillToWrite,
    /// The line was there, and has become dirty.
    WriteBack,
    /// A non-temporal store takes its line out of every level.
    Removal,
}

#[derive(Clone, Copy)]
pub struct Request<'t> {
    pub line: u64,
    pub need: Need,
    /// Of the code that is charged with it.
    pub tally: &'t Tally,
}

impl Request<'_> {
    /// Counts it at the level whose [`word`] this is.
    #[inline(always)]
    fn count(&self, level: usize, need: Need) {
        if matches!(need, Need::Fill | Need::FillToWrite) {
            add(self.tally, level, 1);
        }
        if matches!(need, Need::FillToWrite | Need::WriteBack) {
            add(self.tally, level + 1, 1);
        }
    }
}

/// What a level asks of the next, given what it was asked and has found.
#[inline(always)]
fn pass_on(need: Need, found: Found) -> Option<Need> {
    match found {
        Found { is_hit: false, .. } => Some(need),
        Found { was_dirty: false, .. } if need != Need::Fill => Some(Need::WriteBack),
        _ => None,
    }
}

/// Calls a method with the usual numbers of vectors as constants.
macro_rules! unrolled {
    ($vectors:expr, $this:ident.$method:ident($($argument:expr),*)) => {
        match $vectors {
            2 => $this.$method::<2>($($argument),*),
            3 => $this.$method::<3>($($argument),*),
            4 => $this.$method::<4>($($argument),*),
            _ => $this.$method::<0>($($argument),*),
        }
    };
}

pub struct Outer<'a> {
    /// L2, unless that is the last level.
    middle: Option<(Shape, Box<[AtomicU32]>)>,
    pub last: LastLevel<'a>,
    pub burst: Option<u32>,
    /// Lines that the burst had not used before, or had lost again.
    pub arrivals: u32,
}

impl<'a> Outer<'a> {
    pub fn new(geometry: &Geometry, last: LastLevel<'a>) -> Self {
        let middle = geometry.has_l3().then(|| Shape::new(geometry.l2, geometry.line));
        let empty = |shape: Shape| (0..shape.words()).map(|_| AtomicU32::new(0)).collect();
        Self { middle: middle.map(|shape| (shape, empty(shape))), last, burst: None, arrivals: 0 }
    }

    /// Serves the first level's requests, in order, and overwrites them.
    pub fn serve(&mut self, requests: &mut [Request]) {
        let (left, level) = match &self.middle {
            None => (requests.len(), word::L2),
            Some((shape, _)) => {
                (unrolled!(shape.vectors(), self.serve_in_middle(requests)), word::L3)
            }
        };
        unrolled!(self.last.shape.vectors(), self.serve_in_last(&requests[..left], level));
    }

    /// Leaves its own requests at the front, and gives their number.
    #[inline(never)]
    fn serve_in_middle<const VECTORS: usize>(&self, requests: &mut [Request]) -> usize {
        let Some((shape, tags)) = &self.middle else { return requests.len() };
        let (shape, tags, last, mut left) = (*shape, &**tags, self.last, 0);
        let vectors = if VECTORS == 0 { shape.vectors() } else { VECTORS };
        for index in 0..requests.len() {
            let request = requests[index];
            let set = Set::of(request.line, shape, vectors, tags);
            let answer = |need, found| {
                request.count(word::L2, need);
                pass_on(need, found)
            };
            let need = if request.need == Need::Fill {
                answer(Need::Fill, set.touch(false))
            } else if request.need == Need::FillToWrite {
                answer(Need::FillToWrite, set.touch(true))
            } else if request.need == Need::WriteBack {
                answer(Need::WriteBack, set.soil())
            } else {
                set.remove();
                Some(Need::Removal)
            };
            if let Some(need) = need {
                last.prefetch(request.line);
                requests[left] = Request { need, ..request };
                left += 1;
            }
        }
        left
    }

    #[inline(never)]
    fn serve_in_last<const VECTORS: usize>(&mut self, requests: &[Request], level: usize) {
        let (last, burst) = (self.last, self.burst);
        let vectors = if VECTORS == 0 { last.shape.vectors() } else { VECTORS };
        for request in requests {
            let set = last.set(request.line, vectors);
            let answer = |need, found| {
                request.count(level, need);
                if let Some(need) = pass_on(need, found) {
                    request.count(word::DRAM, need);
                }
                found
            };
            let found = if request.need == Need::Fill {
                answer(Need::Fill, set.touch(false))
            } else if request.need == Need::FillToWrite {
                answer(Need::FillToWrite, set.touch(true))
            } else if request.need == Need::WriteBack {
                answer(Need::WriteBack, set.soil());
                continue;
            } else {
                last.remove(request.line, burst);
                continue;
            };
            if let Some(burst) = burst {
                let knowledge = last.learn(request.line, found, burst);
                self.arrivals += u32::from(knowledge != Knowledge::Hit);
                if knowledge == Knowledge::Doubtful {
                    let doubt =
                        if found.is_hit { word::DOUBTFUL_HITS } else { word::DOUBTFUL_MISSES };
                    add(request.tally, doubt, 1);
                }
            }
        }
    }
}
