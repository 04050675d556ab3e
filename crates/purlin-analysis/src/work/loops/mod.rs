//! Loops, recovered from the blocks that ran.
//!
//! The blocks of all processes are cut into pieces that do not overlap, and each function's pieces
//! make one graph. What a loop did in a thread is then a sum over that thread's counts.

mod flow;
mod nest;
mod pieces;
mod recovery;
#[cfg(test)]
mod tests;

use super::{Amount, Functions, Kind};
use crate::Progress;
use crate::symbols::LoopCache;
use flow::Sum;
use pieces::{Blocks, Pieces};
use purlin_format::read::{Process, Run};
use purlin_format::records::ModuleId;
use purlin_format::work::Counter;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::sync::Arc;

/// A loop of the machine code, the same in every process.
#[derive(Clone, Debug, Default)]
pub struct Loop {
    /// Its index in [`Functions::list`].
    pub function: usize,
    /// The loop around it, which comes earlier in [`Loops::list`].
    pub parent: Option<usize>,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// The address in the module's file at which each round begins.
    pub header: u64,
    /// The code that ran in it and in its inner loops, ascending.
    pub ranges: Vec<Range<u64>>,
    /// Its source file.
    pub file: Option<Arc<str>>,
    /// Its first line.
    pub line: Option<u32>,
    /// Its last line.
    pub last_line: Option<u32>,
    /// The function whose source holds it, if that was inlined.
    pub inlined_from: Option<Arc<str>>,
    /// What it did in all threads.
    pub total: LoopWork,
    entries: Option<Sum>,
    iterations: Sum,
    header_piece: usize,
}

/// What a loop did, its callees left out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoopWork {
    /// How often it was entered; none if the counts allow several answers.
    pub entries: Option<u128>,
    /// Its rounds.
    pub iterations: u128,
    /// The work with that of its inner loops.
    pub inclusive: Amount,
    /// The work without it.
    pub exclusive: Amount,
}

impl Default for LoopWork {
    fn default() -> Self {
        let (inclusive, exclusive) = Default::default();
        LoopWork { entries: Some(0), iterations: 0, inclusive, exclusive }
    }
}

impl LoopWork {
    /// The mean number of rounds from an entry to the exit.
    pub fn trips(&self) -> Option<f64> {
        let entries = self.entries.filter(|&entries| entries > 0)?;
        Some(self.iterations as f64 / entries as f64)
    }
}

/// The loops in a run's work of [`Kind::Program`].
#[derive(Default)]
pub struct Loops {
    /// By module and function, each before its inner loops.
    pub list: Vec<Loop>,
    /// Why new lines could not be stored in the run directory.
    pub store_error: Option<io::Error>,
    /// Whether the stored lines were damaged, and so looked up afresh.
    pub store_was_damaged: bool,
    code: BTreeMap<Code, Pieces>,
    /// For each process, its modules' code.
    modules: Vec<FxHashMap<ModuleId, Code>>,
}

/// Code within which an address means the same.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Code {
    /// By its index among those of [`Functions`].
    Module(usize),
    /// By the number of its process.
    Generated(usize),
}

impl Loops {
    pub(super) fn of(run: &Run, functions: &Functions, progress: &Progress) -> Loops {
        let mut loops = Loops::default();
        let mut blocks = BTreeMap::<Code, Blocks>::new();
        for (number, process) in run.processes.iter().enumerate() {
            let modules = functions.modules_of(number).map(|(id, index)| (id, Code::Module(index)));
            let mut modules: FxHashMap<_, _> = modules.collect();
            modules.insert(ModuleId::NONE, Code::Generated(number));
            for (counter, count) in counts(process).flat_map(|(_, counts)| counts) {
                let function = functions.index_of(number, counter);
                let is_own = functions.list[function].kind == Kind::Program && !counter.within_mpi;
                if let Some(&code) = modules.get(&counter.module).filter(|_| is_own) {
                    blocks.entry(code).or_default().add(counter, function, count);
                }
            }
            loops.modules.push(modules);
        }

        let (mut cache, all) = (LoopCache::load(&run.path), blocks.len());
        for (done, (code, blocks)) in blocks.into_iter().enumerate() {
            progress("finding loops", done, all);
            let module = match code {
                Code::Module(index) => Some(functions.module_id(index)),
                Code::Generated(_) => None,
            };
            let mut pieces = blocks.cut();
            let file = module.map(|module| (&mut cache, module));
            recovery::add_loops(&mut loops.list, &mut pieces, &functions.list, file);
            for (index, total) in totals(&loops.list, &pieces) {
                loops.list[index].total = total;
            }
            loops.code.insert(code, pieces);
        }
        progress("finding loops", all, all);
        (loops.store_was_damaged, loops.store_error) = (cache.was_damaged(), cache.store().err());
        loops
    }

    /// The innermost loop at an address of a module of the process with this number.
    pub fn at(&self, process: usize, module: ModuleId, address: u64) -> Option<usize> {
        self.pieces(process, module)?.1.at(address)?.innermost
    }

    /// A loop, and then those around it.
    pub fn outwards(&self, innermost: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(innermost), |&index| self.list[index].parent)
    }

    /// The parts of a counter that lie in loops, since a block may begin before a loop and run on
    /// into it. Each has its innermost loop, and what one run of it costs: one count stands for
    /// `counter.rounds` runs, or for one of a lane or repetition.
    pub fn parts<'a>(
        &'a self,
        process: usize,
        counter: &'a Counter<'static>,
    ) -> impl Iterator<Item = (usize, &'a Counter<'static>)> {
        let pieces = self.pieces(process, counter.module).filter(|_| !counter.within_mpi);
        pieces.into_iter().flat_map(|(_, pieces)| pieces.parts(counter))
    }

    /// One process's work by thread number and loop. It is not kept: a large job has millions of
    /// such entries.
    pub fn breakdown(
        &self,
        number: usize,
        process: &Process,
    ) -> BTreeMap<(usize, usize), LoopWork> {
        let mut threads = BTreeMap::<usize, BTreeMap<Code, Vec<_>>>::new();
        for (thread, counts) in counts(process) {
            let thread = threads.entry(thread).or_default();
            for (counter, count) in counts.filter(|(counter, _)| !counter.within_mpi) {
                if let Some((code, _)) = self.pieces(number, counter.module) {
                    thread.entry(code).or_default().push((counter, count));
                }
            }
        }
        let mut all = BTreeMap::new();
        for (thread, by_code) in threads {
            for (code, counts) in by_code {
                let found = tally(&self.list, &self.code[&code], &counts);
                all.extend(found.into_iter().map(|(index, work)| ((thread, index), work)));
            }
        }
        all
    }

    fn pieces(&self, process: usize, module: ModuleId) -> Option<(Code, &Pieces)> {
        let code = *self.modules.get(process)?.get(&module)?;
        Some((code, self.code.get(&code)?))
    }
}

/// Each tally's thread number, and its counters with their counts.
fn counts(
    process: &Process,
) -> impl Iterator<Item = (usize, impl Iterator<Item = (&Counter<'static>, u64)>)> {
    let threads: FxHashMap<_, _> =
        process.threads.iter().map(|one| one.record.id).zip(0..).collect();
    process.work.tallies.iter().filter_map(move |(thread, counts)| {
        let counters = &process.work.counters;
        let counts = counts.iter().filter_map(|(id, count)| Some((counters.get(id)?, *count)));
        Some((*threads.get(thread)?, counts))
    })
}

/// What one thread's counts in one module mean for each loop.
fn tally(
    loops: &[Loop],
    pieces: &Pieces,
    counts: &[(&Counter<'static>, u64)],
) -> FxHashMap<usize, LoopWork> {
    let mut runs = FxHashMap::<usize, u128>::default();
    let mut exclusive = FxHashMap::<usize, Amount>::default();
    for &(counter, count) in counts {
        let count = count.saturating_mul(counter.rounds.max(1).into());
        for piece in pieces.covered_by(counter) {
            *runs.entry(piece).or_default() += u128::from(count);
        }
        for (innermost, cost) in pieces.parts(counter) {
            exclusive.entry(innermost).or_default().count(cost, count);
        }
    }
    sum_up(loops, exclusive, |piece| runs.get(&piece).copied().unwrap_or(0))
}

/// The same for all threads at once, in a time that does not grow with their number.
fn totals(loops: &[Loop], pieces: &Pieces) -> FxHashMap<usize, LoopWork> {
    let mut exclusive = FxHashMap::<usize, Amount>::default();
    let blocks = pieces.list.iter().map(|piece| (&piece.cost, piece.runs));
    for (cost, mut count) in blocks.chain(pieces.probes.iter().map(|(cost, &count)| (cost, count)))
    {
        let Some(innermost) = pieces.at(cost.address).and_then(|piece| piece.innermost) else {
            continue;
        };
        while count > 0 {
            let part = u64::try_from(count).unwrap_or(u64::MAX);
            exclusive.entry(innermost).or_default().count(cost, part);
            count -= u128::from(part);
        }
    }
    sum_up(loops, exclusive, |piece| pieces.list[piece].runs)
}

/// From the loops' exclusive work and the pieces' runs.
fn sum_up(
    loops: &[Loop],
    exclusive: FxHashMap<usize, Amount>,
    runs: impl Fn(usize) -> u128 + Copy,
) -> FxHashMap<usize, LoopWork> {
    let mut found = FxHashMap::<usize, LoopWork>::default();
    for (innermost, amount) in exclusive {
        for index in std::iter::successors(Some(innermost), |&index| loops[index].parent) {
            found.entry(index).or_default().inclusive += &amount;
        }
        found.entry(innermost).or_default().exclusive = amount;
    }
    for (&index, work) in &mut found {
        let Loop { entries, iterations, header_piece, .. } = &loops[index];
        let most = runs(*header_piece);
        // A forked child or a coroutine may find itself in a loop that it never entered.
        let is_possible = |entries: &u128| (1..=most).contains(entries);
        work.entries = entries.as_ref().and_then(|sum| sum.value(runs)).filter(is_possible);
        work.iterations = iterations.value(runs).map_or(most, |rounds| rounds.min(most));
    }
    found
}
