//! The time of some code: its samples in plain translations, scaled up for its simulated runs.

use super::Estimate;
use super::blocks::{Block, Blocks};
use crate::stacks::call_address;
use purlin_format::read::{Process, SampledStack};
use purlin_format::records::{ModuleId, ThreadId};
use purlin_format::samples::{Activity, PlaceId};

/// Fewer samples give no time.
const FEWEST_SAMPLES: u64 = 20;
/// A block's samples speak for all its runs if this part of those was plain.
const LEAST_PLAIN: f64 = 0.2;
/// Code gets no time unless this part of its instructions lies in such blocks of sampled threads.
const LEAST_TIMED: f64 = 0.5;
/// A thread is sampled if its samples hold this part of its CPU time.
const LEAST_SAMPLED: f64 = 0.8;
/// A thread with fewer instructions in some code, and no sample, has no part in that code's time.
const FEWEST_INSTRUCTIONS: f64 = 1e6;
/// The most of a time that is in doubt for the translation of its branches.
const MOST_BLURRED: f64 = 0.5;

/// The time that some code takes without the simulation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Time {
    /// The seconds of all threads together. Rates are over a [`crate::roofs::Crew`]'s share of it.
    pub cpu_s: Estimate,
    /// The samples that it rests on.
    pub samples: u64,
    /// The threads that have a part in it, in order.
    pub threads: Vec<ThreadTime>,
}

/// One thread's part of a [`Time`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ThreadTime {
    /// Its index in [`super::Work::threads`].
    pub thread: usize,
    /// Its CPU time; from few samples, a rough figure.
    pub seconds: f64,
    /// The samples behind that.
    pub samples: u64,
    /// Its instructions in the code.
    instructions: f64,
    /// Those of them for which no sample could speak.
    untimed: f64,
    /// The seconds in the translator's code for its branches, which are no part of `seconds`.
    branching_s: f64,
}

/// The samples of one thread at one instruction.
#[derive(Default)]
pub(super) struct Sample {
    pub place: PlaceId,
    pub function: usize,
    pub module: ModuleId,
    pub address: u64,
    /// With those of the instruction's simulated runs, had they been plain.
    pub seconds: f64,
    pub is_branching: bool,
    samples: u64,
}

/// Not so a thread that lived for a few ticks, or with recording off: its counts go on.
pub(super) fn is_sampled(process: &Process, thread: ThreadId) -> bool {
    let usage = process.samples.threads.get(&thread);
    usage.is_some_and(|usage| usage.sampled_ns as f64 >= LEAST_SAMPLED * usage.cpu_ns as f64)
}

pub(super) fn samples<'a>(
    process: &'a Process,
    blocks: &'a Blocks,
) -> impl Iterator<Item = Sample> {
    samples_among(process, blocks, process.samples.stacks.iter())
}

pub(super) fn samples_among<'a>(
    process: &'a Process,
    blocks: &'a Blocks,
    stacks: impl Iterator<Item = (&'a PlaceId, &'a SampledStack)>,
) -> impl Iterator<Item = Sample> {
    let own = stacks.filter(|(_, it)| {
        it.thread == blocks.thread && matches!(it.activity, Activity::Compute | Activity::Branching)
    });
    own.filter_map(|(&place, stack)| {
        let frame = stack.frames.first()?;
        let address = call_address(frame);
        let mut twins = twins(process, frame.module);
        let module = twins.find(|&module| blocks.holding(module, address).next().is_some())?;
        let holders = blocks.holding(module, address).filter(|block| is_timed(block));
        let function = holders.clone().next()?.site.function;
        let (runs, plain) = holders.fold((0.0, 0.0), |(runs, plain), block| {
            (runs + block.all_runs(), plain + block.plain_runs())
        });
        let seconds = stack.cpu_ns as f64 / 1e9 * runs / plain;
        let (is_branching, samples) = (stack.activity == Activity::Branching, stack.samples);
        Some(Sample { place, function, module, address, seconds, is_branching, samples })
    })
}

/// A module, and then its other records: the sampler and the translator may know it by different
/// names.
fn twins(process: &Process, id: ModuleId) -> impl Iterator<Item = ModuleId> {
    let own = process.modules.get(&id);
    let same = process.modules.values().filter(move |other| {
        own.is_some_and(|own| {
            (own.start, own.end) == (other.start, other.end) && own.build_id == other.build_id
        })
    });
    std::iter::once(id).chain(same.map(|module| module.id))
}

pub(super) fn is_timed(block: &Block) -> bool {
    block.plain_runs() > 0.0 && block.plain_runs() >= LEAST_PLAIN * block.all_runs()
}

/// The samples and instructions of some code. Threads are added one after the other.
#[derive(Clone, Default)]
pub(super) struct Sum {
    threads: Vec<ThreadTime>,
    /// The threads that are not worth an entry: a large job has millions of those.
    rest: ThreadTime,
}

impl Sum {
    fn of_thread(&mut self, thread: usize) -> &mut ThreadTime {
        if self.threads.last().is_none_or(|last| last.thread != thread) {
            self.drop_slight();
            self.threads.push(ThreadTime { thread, ..ThreadTime::default() });
        }
        let last = self.threads.len() - 1;
        &mut self.threads[last]
    }

    fn drop_slight(&mut self) {
        let is_slight =
            |it: &mut ThreadTime| it.samples == 0 && it.instructions < FEWEST_INSTRUCTIONS;
        if let Some(slight) = self.threads.pop_if(is_slight) {
            self.rest.instructions += slight.instructions;
            self.rest.untimed += slight.untimed;
        }
    }

    pub fn add_instructions(&mut self, thread: usize, instructions: f64, are_timed: bool) {
        let part = self.of_thread(thread);
        part.instructions += instructions;
        part.untimed += if are_timed { 0.0 } else { instructions };
    }

    pub fn add_sample(&mut self, thread: usize, sample: &Sample) {
        let part = self.of_thread(thread);
        if sample.is_branching {
            part.branching_s += sample.seconds;
        } else {
            part.seconds += sample.seconds;
            part.samples = part.samples.saturating_add(sample.samples);
        }
    }

    /// The CPU time, as a part of a run with so many samples. Instructions that were not timed are
    /// taken to be as fast as the others.
    pub fn finish(mut self, all_samples: u64) -> Option<Time> {
        self.drop_slight();
        let total = |figure: fn(&ThreadTime) -> f64| {
            self.threads.iter().map(figure).sum::<f64>() + figure(&self.rest)
        };
        let (instructions, untimed) = (total(|it| it.instructions), total(|it| it.untimed));
        let (timed_s, samples) = (total(|it| it.seconds), total(|it| it.samples as f64));
        let branching_s = total(|it| it.branching_s);
        let is_known = samples >= FEWEST_SAMPLES as f64
            && timed_s > 0.0
            && instructions - untimed >= LEAST_TIMED * instructions;
        is_known.then_some(())?;

        let each_s = timed_s / (instructions - untimed).max(1.0);
        self.threads.iter_mut().for_each(|part| part.seconds += each_s * part.untimed);
        let elsewhere = (1.0 - samples / all_samples.max(1) as f64).max(0.0);
        let scatter = 2.0 * (samples * elsewhere + 1.0).sqrt() / samples;
        let value = timed_s + each_s * untimed;
        // The processor overlaps the added code with the program's, so samples part them roughly.
        let blurred = (branching_s / 2.0 / timed_s).min(MOST_BLURRED);
        let error = value * scatter.hypot(untimed / instructions.max(1.0)).hypot(blurred);
        Some(Time {
            cpu_s: Estimate { value, error },
            samples: samples as u64,
            threads: self.threads,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The CPU time of blocks with these plain shares of 10⁹ instructions, and these samples.
    fn cpu_s(blocks: &[(f64, u64)]) -> Option<f64> {
        let mut sum = Sum::default();
        for &(plain_runs, samples) in blocks {
            let block = Block { runs: [plain_runs, 1.0 - plain_runs], ..Block::default() };
            sum.add_instructions(0, 1e9, is_timed(&block));
            sum.add_sample(0, &Sample { seconds: samples as f64, samples, ..Sample::default() });
        }
        sum.finish(1000).map(|time| time.cpu_s.value.round())
    }

    #[test]
    fn few_samples_or_mostly_simulated_code_give_no_time() {
        assert_eq!(cpu_s(&[(1.0, 20)]), Some(20.0));
        assert_eq!(cpu_s(&[(1.0, 19)]), None);
        assert_eq!(cpu_s(&[(1.0, 20), (1.0, 40), (0.0, 0)]), Some(90.0));
        assert_eq!(cpu_s(&[(1.0, 60), (0.1, 0), (0.0, 0)]), None);
    }
}
