//! When each rank does what, in nanoseconds. In a step it computes, sends to the next rank of a
//! ring, receives from the one before, and joins a reduction. One rank is always the slowest.

use std::f64::consts::TAU;

pub const START: u64 = 1_000_000_000;
/// What a call takes without waiting.
pub const CALL: u64 = 2000;

/// The made-up program.
#[derive(Clone, Copy)]
pub struct Solver {
    /// Its size.
    pub ranks: u32,
    /// Its length.
    pub steps: u64,
    /// What each step takes.
    pub step: u64,
}

impl Solver {
    pub(crate) fn start_of(self, step: u64) -> u64 {
        START + (step + 1) * self.step
    }

    /// The rank that all wait for.
    pub fn slowest(self) -> u32 {
        self.ranks / 3
    }

    pub(crate) fn before(self, rank: u32) -> u32 {
        rank.checked_sub(1).unwrap_or(self.ranks - 1)
    }

    pub(crate) fn after(self, rank: u32) -> u32 {
        (rank + 1) % self.ranks
    }

    /// A wave of load travels through the ranks, with some noise on it.
    pub fn end_of_work(self, rank: u32, step: u64) -> u64 {
        let phase = f64::from(rank) / f64::from(self.ranks) - 2.0 * step as f64 / self.steps as f64;
        let noise = (step << 32 | u64::from(rank)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48;
        let usual = (600e3 + 200e3 * (TAU * phase).sin()) as u64 + noise;
        let millionths = if rank == self.slowest() { 900_000 } else { usual };
        self.start_of(step) + millionths * self.step / 1_000_000
    }
}
