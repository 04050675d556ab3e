//! The traffic and the time of the program, and of each thread, function and loop.

use super::Work;
use super::blocks::{Block, Blocks};
use super::time::{self, Time};
use super::traffic::{self, Pool, Traffic};
use purlin_format::read::Run;
use std::collections::BTreeMap;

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
}

#[derive(Clone, Default)]
struct Sums {
    traffic: traffic::Sum,
    time: time::Sum,
}

/// The sums of the pieces of code that all threads share.
struct Pieces {
    program: Sums,
    functions: BTreeMap<usize, Sums>,
    loops: Vec<Sums>,
}

impl Pieces {
    /// Changes the sums of every piece that holds this address of a block.
    fn update(&mut self, work: &Work, block: &Block, address: u64, change: impl Fn(&mut Sums)) {
        change(&mut self.program);
        change(self.functions.entry(block.site.function).or_default());
        work.loops.around(block.site.function, address).for_each(|it| change(&mut self.loops[it]));
    }
}

impl Measures {
    pub(crate) fn of(run: &Run, work: &Work) -> Measures {
        let pool = Pool::of(run, work);
        let stacks = run.processes.iter().flat_map(|process| process.samples.stacks.values());
        let all_samples = stacks.map(|stack| stack.samples).fold(0, u64::saturating_add);
        let measure = |sums: Sums| Measure {
            traffic: pool.traffic(&sums.traffic),
            time: sums.time.finish(all_samples),
        };
        let loops = vec![Sums::default(); work.loops.list.len()];
        let mut pieces = Pieces { program: Sums::default(), functions: BTreeMap::new(), loops };
        let mut threads = Vec::new();
        for (index, thread) in work.threads.iter().enumerate() {
            let process = &run.processes[thread.process];
            let (blocks, mut own) = (Blocks::of(&work.functions, process, thread), Sums::default());
            let is_sampled = time::is_sampled(process, blocks.thread);
            let mut add = |block: &Block, address, change: &dyn Fn(&mut Sums)| {
                change(&mut own);
                pieces.update(work, block, address, change);
            };
            for block in blocks.iter() {
                let traffic = pool.scale(block);
                add(block, block.site.address, &|sums| {
                    sums.traffic += &traffic;
                    sums.time.add_block(index, block, is_sampled);
                });
            }
            for sample in time::samples(process, &blocks).filter(|_| is_sampled) {
                add(sample.block, sample.address, &|sums| sums.time.add_sample(index, &sample));
            }
            threads.push(measure(own));
        }
        Measures {
            program: measure(pieces.program),
            threads,
            functions: pieces.functions.into_iter().map(|(it, sums)| (it, measure(sums))).collect(),
            loops: pieces.loops.into_iter().map(measure).collect(),
        }
    }
}
