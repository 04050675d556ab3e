//! Putting the records of phases together.

use super::live_file::{Cells, Located};
use super::process::Process;
use crate::caches::{GROUPS, Lines};
use crate::live::cell_words;
use crate::phases::*;
use crate::records::{Record, RegionId, ThreadId};
use std::collections::{BTreeMap, HashMap};

/// A process's counted work by the user's regions.
#[derive(Clone, Debug, Default)]
pub struct Phases {
    /// What was done within regions.
    pub work: BTreeMap<(ThreadId, PhaseId), PhaseWork>,
    /// The regions of which that lacks some calls.
    pub uncounted: BTreeMap<RegionId, Excess>,
}

/// What one thread did in one phase.
#[derive(Clone, Debug, Default)]
pub struct PhaseWork {
    /// The regions that it counts for.
    pub members: Vec<Member>,
    /// Numbers of [`super::Work::counters`] outside MPI, with counts. One may come more than once.
    pub counts: Vec<(u32, u64)>,
    /// By counter: its part of [`super::Caches::measured`], which has its runs in either mode.
    pub measured: Vec<(u32, [Lines; GROUPS])>,
}

/// Fills in the process's phases, after its work, and says how many records could not be used.
pub(super) fn read(process: &mut Process, records: &[Located], cells: &mut Cells) -> usize {
    let mut reader = Reader {
        process,
        cells,
        phases: Phases::default(),
        current: HashMap::new(),
        settled: HashMap::new(),
    };
    let unusable = records.iter().filter(|record| reader.add(record).is_none()).count();
    process.phases = reader.finish();
    unusable
}

struct Reader<'a> {
    process: &'a Process,
    cells: &'a mut Cells,
    phases: Phases,
    current: HashMap<ThreadId, PhaseId>,
    /// By counter, for the threads that are within a region: the counts of all their phases.
    settled: HashMap<(ThreadId, u32), u64>,
}

impl Reader<'_> {
    fn add(&mut self, record: &Located) -> Option<()> {
        match record.framing.tag {
            Phase::TAG => {
                let Phase { thread, id, members } = record.decode()?;
                let is_known = |member: &Member| self.process.regions.contains_key(&member.region);
                members.iter().all(is_known).then_some(())?;
                self.phases.work.entry((thread, id)).or_default().members = members.into_owned();
            }
            CurrentPhase::TAG => {
                let CurrentPhase { thread } = record.decode()?;
                let [_, phase] = self.cells.read(record.changing(cell_words(2))?)?;
                self.current.extend((phase != 0).then_some((thread, PhaseId(phase as u32))));
            }
            PhaseCounts::TAG => self.add_counts(record)?,
            UncountedRegion::TAG => {
                let UncountedRegion { region, excess } = record.decode()?;
                self.process.regions.get(&region)?;
                self.phases.uncounted.insert(region, excess);
            }
            _ => {}
        }
        Some(())
    }

    fn add_counts(&mut self, record: &Located) -> Option<()> {
        let PhaseCounts { thread, phase, first } = record.decode()?;
        let (at, bytes) = record.changing(CHUNK)?;
        let words = self.cells.window.get(at, bytes)?.as_chunks().0;
        let counts = (first..u32::MAX).zip(words.iter().map(|&word| u64::from_le_bytes(word)));
        let mut work = self.phases.work.get_mut(&(thread, phase));
        for (number, count) in counts.filter(|&(_, count)| count != 0) {
            if self.current.contains_key(&thread) {
                let settled = self.settled.entry((thread, number)).or_default();
                *settled = settled.saturating_add(count);
            }
            work.iter_mut().for_each(|work| work.counts.push((number, count)));
        }
        Some(())
    }

    fn finish(mut self) -> Phases {
        let counted = &self.process.work;
        for (thread, counts) in &counted.tallies {
            let current = self.current.get(thread).map(|&phase| (*thread, phase));
            let Some(work) = current.and_then(|key| self.phases.work.get_mut(&key)) else {
                continue;
            };
            for &(number, count) in counts {
                // A running thread may have settled more since its tally was read.
                let settled = self.settled.entry((*thread, number)).or_default();
                let taken = count.min(*settled);
                *settled -= taken;
                work.counts.extend((count > taken).then_some((number, count - taken)));
            }
        }
        let is_own = |number: &u32| counted.counters.get(number).is_some_and(|it| !it.within_mpi);
        for work in self.phases.work.values_mut() {
            work.counts.retain(|(number, _)| is_own(number));
        }
        self.phases
    }
}
