//! The traffic and the time of the program, and of each thread, function, loop and region.

use super::blocks::{Block, Blocks};
use super::time::{self, Time};
use super::traffic::{self, Pool, Traffic};
use super::{RegionPart, RegionWork, Work};
use purlin_format::read::Run;
use purlin_format::work::Counter;
use std::collections::BTreeMap;

/// A thread's samples speak for a region unless its recording was off for this part of their time.
const MOST_PAUSED: f64 = 0.1;
const WIDEST_OPERAND: f64 = 64.0;

/// What is known of a piece of code besides its counts.
#[derive(Clone, Debug, Default)]
pub struct Measure {
    /// None without a cache model, or if that saw too little of the code.
    pub traffic: Option<Traffic>,
    /// None if it has too few samples, or ran mostly in the simulation.
    pub time: Option<Time>,
}

/// The measures of the program's own work.
#[derive(Clone, Debug, Default)]
pub struct Measures {
    /// Of all of it.
    pub program: Measure,
    /// In the order of [`Work::threads`].
    pub threads: Vec<Measure>,
    /// For each function of [`Work::by_function`], without its callees.
    pub functions: BTreeMap<usize, Measure>,
    /// In the order of [`Work::loops`], each with the loops in it and without its callees.
    pub loops: Vec<Measure>,
    /// In the order of [`Work::regions`], each with its callees.
    pub regions: Vec<Measure>,
}

#[derive(Clone, Default)]
struct Sums {
    traffic: traffic::Sum,
    time: time::Sum,
}

impl Sums {
    /// Adds parts of a block's bytes and of its instructions.
    fn add(&mut self, block: &Scaled, [bytes, instructions]: [f64; 2]) {
        self.traffic.add(&block.traffic, bytes);
        self.time.add_instructions(block.thread, instructions * block.instructions, block.is_timed);
    }
}

/// What one thread's block adds to the code that holds it.
struct Scaled {
    thread: usize,
    traffic: traffic::Sum,
    instructions: f64,
    is_timed: bool,
}

impl Scaled {
    fn new(thread: usize, block: &Block, traffic: traffic::Sum, is_sampled: bool) -> Self {
        let is_timed = is_sampled && time::is_timed(block);
        // One string instruction takes as long as many others.
        let instructions = block.instructions.max(block.all_bytes() / WIDEST_OPERAND);
        Scaled { thread, traffic, instructions, is_timed }
    }
}

/// The sums of the code that threads share.
#[derive(Default)]
struct Shared {
    program: Sums,
    functions: BTreeMap<usize, Sums>,
    loops: Vec<Sums>,
}

impl Shared {
    /// Adds the thread with this index, and gives its own sums.
    fn add_thread(&mut self, run: &Run, work: &Work, pool: &Pool, index: usize) -> Sums {
        let (thread, loops) = (&work.threads[index], &work.loops);
        let process = &run.processes[thread.process];
        let (blocks, mut own) = (Blocks::of(&work.functions, process, thread), Sums::default());
        let is_sampled = time::is_sampled(process, blocks.thread);
        for block in blocks.iter() {
            let scaled = Scaled::new(index, block, pool.scale(block), is_sampled);
            let function = self.functions.entry(block.site.function).or_default();
            for sums in [&mut own, &mut self.program, function] {
                sums.add(&scaled, [1.0; 2]);
            }
            // A block may begin before a loop and run on into it.
            let Some(counter) = process.work.counters.get(&block.counter) else { continue };
            for (innermost, part) in loops.parts(thread.process, counter) {
                let shares = shares(part, counter);
                loops.outwards(innermost).for_each(|it| self.loops[it].add(&scaled, shares));
            }
        }
        for sample in time::samples(process, &blocks).filter(|_| is_sampled) {
            let function = self.functions.entry(sample.function).or_default();
            for sums in [&mut own, &mut self.program, function] {
                sums.time.add_sample(index, &sample);
            }
            let innermost = loops.at(thread.process, sample.module, sample.address);
            for around in innermost.into_iter().flat_map(|it| loops.outwards(it)) {
                self.loops[around].time.add_sample(index, &sample);
            }
        }
        own
    }
}

/// The shares of a block's bytes and of its instructions that one run of a part of it has.
fn shares(part: &Counter, block: &Counter) -> [f64; 2] {
    let share = |part: u32, whole: u32| {
        (f64::from(part) * f64::from(block.rounds.max(1)) / f64::from(whole.max(1))).min(1.0)
    };
    let instructions = share(part.instructions, block.instructions);
    [if block.bytes > 0 { share(part.bytes, block.bytes) } else { instructions }, instructions]
}

/// A region rests on its own bursts and samples alone: elsewhere its code may have other data.
fn of_region(run: &Run, work: &Work, region: &RegionWork, all_samples: u64) -> Measure {
    let parts = region.parts.iter();
    let parts = parts.map(|part| (&run.processes[work.threads[part.thread].process], part));
    let blocks_of = |part: &RegionPart| {
        let thread = &work.threads[part.thread];
        Blocks::of_phases(&work.functions, &run.processes[thread.process], thread, &part.phases)
    };
    let (pool, mut sums) = (Pool::of(parts.clone(), blocks_of), Sums::default());
    for (process, part) in parts {
        let (blocks, stacks) = (blocks_of(part), process.samples.stacks.iter());
        let stacks = stacks.filter(|(_, it)| part.phases.binary_search(&it.phase).is_ok());
        let samples = Vec::from_iter(time::samples_among(process, &blocks, stacks));
        // Counts go on while recording is off, and that may have been within the region.
        let paused_ns = process.samples.threads.get(&blocks.thread).map_or(0, |it| it.paused_ns);
        let sampled_s: f64 = samples.iter().map(|sample| sample.seconds).sum();
        let is_sampled = time::is_sampled(process, blocks.thread)
            && paused_ns as f64 / 1e9 <= MOST_PAUSED * sampled_s;
        for block in blocks.iter() {
            let traffic = pool.scale_in_region(block);
            sums.add(&Scaled::new(part.thread, block, traffic, is_sampled), [1.0; 2]);
        }
        for sample in samples.iter().filter(|_| is_sampled) {
            sums.time.add_sample(part.thread, sample);
        }
    }
    Measure { traffic: pool.traffic(&sums.traffic), time: sums.time.finish(all_samples) }
}

impl Measures {
    pub(crate) fn of(run: &Run, work: &Work) -> Measures {
        let threads = work.threads.iter().map(|thread| (&run.processes[thread.process], thread));
        let pool = Pool::of(threads, |thread| {
            Blocks::of(&work.functions, &run.processes[thread.process], thread)
        });
        let stacks = run.processes.iter().flat_map(|process| process.samples.stacks.values());
        let all_samples = stacks.map(|stack| stack.samples).fold(0, u64::saturating_add);
        let measure = |sums: Sums| Measure {
            traffic: pool.traffic(&sums.traffic),
            time: sums.time.finish(all_samples),
        };
        let loops = vec![Sums::default(); work.loops.list.len()];
        let mut shared = Shared { loops, ..Shared::default() };
        let threads = 0..work.threads.len();
        let threads = threads.map(|it| measure(shared.add_thread(run, work, &pool, it))).collect();
        Measures {
            program: measure(shared.program),
            threads,
            functions: shared.functions.into_iter().map(|(it, sums)| (it, measure(sums))).collect(),
            loops: shared.loops.into_iter().map(measure).collect(),
            regions: work.regions.iter().map(|it| of_region(run, work, it, all_samples)).collect(),
        }
    }
}
