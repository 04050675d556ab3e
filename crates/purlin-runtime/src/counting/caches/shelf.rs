//! Keeps a thread's tallies apart by phase.

use crate::guest::hash::Map;
use crate::recorder::Lane;
use alloc::sync::Arc;
use alloc::vec::Vec;
use purlin_caches::Tally;
use purlin_format::caches::{GROUPS, Measured};
use purlin_format::phases::PhaseId;

/// One phase's tallies, by group and by counter.
pub type Tallies = [Vec<Option<&'static Tally>>; GROUPS];

/// Those of all phases, as lists: a table for each would take too much memory.
pub struct Shelf {
    lane: Option<Arc<Lane>>,
    phase: PhaseId,
    kept: Map<PhaseId, Vec<(usize, usize, &'static Tally)>>,
}

impl Shelf {
    pub fn new(lane: Option<Arc<Lane>>) -> Self {
        Self { lane, phase: PhaseId::NONE, kept: Map::default() }
    }

    /// Gives the phase of the accesses that wait, and fills `tallies` with that one's.
    pub fn turn(&mut self, tallies: &mut Tallies) -> PhaseId {
        let phase = self.lane.as_ref().map_or(PhaseId::NONE, |lane| lane.phase_of_accesses());
        let old = core::mem::replace(&mut self.phase, phase);
        if old != phase {
            let of = |phase| self.kept.get(&phase).into_iter().flatten();
            of(old).for_each(|&(group, counter, _)| tallies[group][counter] = None);
            of(phase).for_each(|&(group, counter, tally)| tallies[group][counter] = Some(tally));
        }
        phase
    }

    /// Takes note of a tally that has been added to the table.
    #[cold]
    pub fn keep(&mut self, record: &Measured, tally: &'static Tally) {
        let entry = (record.group as usize, record.counter as usize, tally);
        self.kept.entry(record.phase).or_default().push(entry);
    }

    /// No accesses wait.
    pub fn drained(&self) {
        self.lane.iter().for_each(|lane| lane.drained());
    }
}
