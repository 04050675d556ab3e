//! One thread's blocks of the program's own code, each with all its translations.

use super::traffic::Measured;
use super::{Functions, Kind, ThreadWork};
use purlin_format::caches::{GROUPS, Lines};
use purlin_format::phases::PhaseId;
use purlin_format::read::Process;
use purlin_format::records::{ModuleId, ThreadId};
use purlin_format::work::Counter;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// Names a block alike in every process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Site {
    pub function: usize,
    pub address: u64,
}

/// What one thread did in a block. Each pair is of its plain and its simulating translations.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub site: Site,
    /// The number of one of its counters.
    pub counter: u32,
    /// The bytes of its code.
    pub length: u64,
    pub instructions: f64,
    pub runs: [f64; 2],
    /// At the core, with those of its masks, gathers and strings.
    pub bytes: [f64; 2],
    pub measured: Option<Box<Measured>>,
}

impl Block {
    pub fn all_runs(&self) -> f64 {
        self.runs[0] + self.runs[1]
    }

    pub fn plain_runs(&self) -> f64 {
        self.runs[0]
    }

    pub fn all_bytes(&self) -> f64 {
        self.bytes[0] + self.bytes[1]
    }

    fn count(&mut self, counter: &Counter, count: f64) {
        let kind = usize::from(counter.simulated);
        self.length = self.length.max(counter.length.into());
        self.instructions += count * f64::from(counter.instructions);
        self.runs[kind] += count * f64::from(counter.rounds.max(1));
        self.bytes[kind] += count * f64::from(counter.bytes);
    }

    fn holds(&self, address: u64) -> bool {
        address.wrapping_sub(self.site.address) < self.length
    }
}

pub struct Blocks {
    pub thread: ThreadId,
    by_address: BTreeMap<(ModuleId, u64), Block>,
    longest: u64,
}

impl Blocks {
    pub fn of(functions: &Functions, process: &Process, work: &ThreadWork) -> Blocks {
        let thread = process.threads[work.thread].record.id;
        let tallies = process.work.tallies.iter().filter(|(owner, _)| *owner == thread);
        let all = process.caches.iter().map(|caches| &caches.measured);
        let measured = all.flat_map(|all| all.range((thread, 0)..=(thread, u32::MAX)));
        let measured = measured.map(|((_, number), groups)| (number, groups));
        Self::new(functions, process, work, tallies.flat_map(|(_, counts)| counts), measured)
    }

    /// Only what the thread did in these phases.
    pub fn of_phases(
        functions: &Functions,
        process: &Process,
        work: &ThreadWork,
        phases: &[PhaseId],
    ) -> Blocks {
        let thread = process.threads[work.thread].record.id;
        let phases = phases.iter().filter_map(|&phase| process.phases.work.get(&(thread, phase)));
        let measured = phases.clone().flat_map(|phase| &phase.measured);
        let measured = measured.map(|(number, groups)| (number, groups));
        Self::new(functions, process, work, phases.flat_map(|phase| &phase.counts), measured)
    }

    fn new<'a>(
        functions: &Functions,
        process: &Process,
        work: &ThreadWork,
        counts: impl Iterator<Item = &'a (u32, u64)>,
        measured: impl Iterator<Item = (&'a u32, &'a [Lines; GROUPS])>,
    ) -> Blocks {
        let (thread, counters) = (process.threads[work.thread].record.id, &process.work.counters);
        let (mut blocks, mut probes) =
            (Blocks { thread, by_address: BTreeMap::new(), longest: 0 }, Vec::new());
        for (number, count) in counts {
            let Some(counter) = counters.get(number) else { continue };
            let function = functions.index_of(work.process, counter);
            if counter.within_mpi || functions.list[function].kind != Kind::Program {
                continue;
            }
            if counter.instructions == 0 {
                probes.push((counter, *count as f64));
                continue;
            }
            let site = Site { function, address: counter.address };
            let block = blocks.by_address.entry((counter.module, site.address));
            block
                .or_insert_with(|| Block { site, counter: *number, ..Block::default() })
                .count(counter, *count as f64);
            blocks.longest = blocks.longest.max(counter.length.into());
        }
        probes.into_iter().for_each(|(counter, count)| blocks.add_probe(counter, count));

        let Some(caches) = &process.caches else { return blocks };
        for (number, groups) in measured {
            let place = counters.get(number).map(|counter| (counter.module, counter.address));
            let block = place.and_then(|place| blocks.by_address.get_mut(&place));
            if let Some(block) = block.filter(|block| block.runs[1] > 0.0) {
                let each = block.bytes[1] / block.runs[1];
                block.measured.get_or_insert_default().add(groups, each, caches.geometry.line);
            }
        }
        blocks
    }

    /// The model charges an instruction's lanes and repetitions to its block.
    fn add_probe(&mut self, counter: &Counter, count: f64) {
        let (kind, Counter { module, address, .. }) = (usize::from(counter.simulated), counter);
        let runs: f64 = self.holding(*module, *address).map(|block| block.runs[kind]).sum();
        let near = self.by_address.range_mut(self.near(*module, *address));
        for (_, block) in near.filter(|(_, block)| runs > 0.0 && block.holds(*address)) {
            block.bytes[kind] += count * f64::from(counter.bytes) * (block.runs[kind] / runs);
        }
    }

    fn near(&self, module: ModuleId, address: u64) -> RangeInclusive<(ModuleId, u64)> {
        (module, address.saturating_sub(self.longest))..=(module, address)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Block> {
        self.by_address.values()
    }

    /// The blocks that hold an instruction. Those that begin at different places may overlap.
    pub fn holding(&self, module: ModuleId, address: u64) -> impl Iterator<Item = &Block> + Clone {
        let near = self.by_address.range(self.near(module, address)).map(|(_, block)| block);
        near.filter(move |block| block.holds(address))
    }
}
