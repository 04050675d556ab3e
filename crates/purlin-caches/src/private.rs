//! One thread's view of the caches, and the loop over its accesses.

use crate::first::{First, Sizes, Time};
use crate::last::LastLevel;
use crate::outer::{Need, Outer, Request, Tally, add};
use alloc::boxed::Box;
use core::hint::cold_path;
use core::ops::RangeInclusive;
use core::slice::Iter;
use core::sync::atomic::AtomicU64;
use purlin_format::caches::{Geometry, word};
use purlin_translate::{Access, AccessKind};

/// The requests that the outer levels take at a time.
const BATCH: usize = 128;
/// Those of one access, in the smallest lines.
const MOST_REQUESTS: usize = Access::MAX_BYTES / 16 + 1;

/// The caches as one thread sees them.
pub struct Core<'a> {
    line_bytes: u64,
    time: Time,
    first: Box<First>,
    outer: Outer<'a>,
}

impl<'a> Core<'a> {
    /// Empty private levels above `last`.
    pub fn new(geometry: &Geometry, last: LastLevel<'a>) -> Self {
        Self {
            line_bytes: geometry.line.into(),
            time: Time::default(),
            first: Box::new(First::new(geometry.l1, geometry.line)),
            outer: Outer::new(geometry, last),
        }
    }

    /// The thread may have moved to a CPU with another last level.
    pub fn move_to(&mut self, last: LastLevel<'a>) {
        self.outer.last = last;
    }

    /// Its last level.
    pub fn last_level(&self) -> &LastLevel<'a> {
        &self.outer.last
    }

    /// Simulates accesses, and adds what they do to their counters' tallies. Without a `burst` the
    /// model has seen all earlier ones, and has no doubts. Gives the lines that arrived in the
    /// last level.
    pub fn run<'t>(
        &mut self,
        accesses: &[Access],
        burst: Option<u32>,
        mut tally_of: impl FnMut(u32) -> &'t Tally,
    ) -> u32 {
        (self.outer.burst, self.outer.arrivals) = (burst, 0);
        static UNUSED: Tally = [const { AtomicU64::new(0) }; _];
        let mut requests = [Request { line: 0, need: Need::Fill, tally: &UNUSED }; BATCH];
        let (accesses, requests, tally_of) = (&mut accesses.iter(), &mut requests, &mut tally_of);
        while accesses.len() > 0 {
            let count = match (self.line_bytes, self.first.shape.ways) {
                (64, 8) => self.run_in_first::<64, 8>(accesses, requests, tally_of),
                (64, 12) => self.run_in_first::<64, 12>(accesses, requests, tally_of),
                _ => self.run_in_first::<0, 0>(accesses, requests, tally_of),
            };
            self.outer.serve(&mut requests[..count]);
        }
        self.outer.arrivals
    }

    /// Takes accesses until it has a batch of requests, and gives their number. The constants
    /// are the [`Sizes`], or 0 for any.
    #[inline(never)]
    fn run_in_first<'t, const LINE: u64, const WAYS: usize>(
        &mut self,
        accesses: &mut Iter<Access>,
        requests: &mut [Request<'t>; BATCH],
        tally_of: &mut impl FnMut(u32) -> &'t Tally,
    ) -> usize {
        let sizes = match LINE {
            0 => Sizes { line: self.line_bytes, ways: self.first.shape.ways },
            _ => Sizes { line: LINE, ways: WAYS },
        };
        let (first, line_bits) = (&mut *self.first, sizes.line.trailing_zeros());
        let (mut time, mut rest, mut count) = (self.time, accesses.clone(), 0);
        while count + MOST_REQUESTS <= BATCH
            && let Some(access) = first.take_hits(&mut rest, &mut time, sizes)
        {
            let (address, tag) = (access.address() as u64, access.tag());
            let last = address.wrapping_add((tag & Access::LAST_BYTE).into()) >> line_bits;
            let (mut line, tally) = (address >> line_bits, tally_of(access.counter()));
            if tag & Access::IS_UNUSUAL != 0 {
                cold_path();
                if access.kind() == AccessKind::NonTemporal {
                    add(tally, word::NON_TEMPORAL_BYTES, access.bytes() as u64);
                    count = bypass(first, sizes, line..=last, tally, requests, count);
                }
                continue;
            }
            loop {
                if let Some(need) = first.touch(line, tag & Access::STORES != 0, &mut time, sizes) {
                    requests[count] = Request { line, need, tally };
                    count += 1;
                }
                if line >= last {
                    break;
                }
                line += 1;
            }
        }
        (self.time, *accesses) = (time, rest);
        count
    }
}

/// Takes lines out of every level. Gives the new number of requests.
#[inline(never)]
fn bypass<'t>(
    first: &mut First,
    sizes: Sizes,
    lines: RangeInclusive<u64>,
    tally: &'t Tally,
    requests: &mut [Request<'t>],
    mut count: usize,
) -> usize {
    for line in lines {
        // Several stores in a row fill one line.
        let latest = requests[..count].last().map(|latest| (latest.need, latest.line));
        if latest != Some((Need::Removal, line)) {
            first.remove(line, sizes);
            requests[count] = Request { line, need: Need::Removal, tally };
            count += 1;
        }
    }
    count
}
