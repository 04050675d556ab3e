//! Counted work: the translator's counts, multiplied out and put to threads and functions.

mod amount;
mod blocks;
mod estimate;
mod functions;
mod kind;
mod loops;
mod measures;
pub(crate) mod regions;
pub(crate) mod simulation;
mod time;
mod traffic;

pub use amount::{Amount, PRECISIONS, WIDTHS};
pub use estimate::Estimate;
pub use functions::{Function, Functions};
pub use kind::Kind;
pub use loops::{Loop, LoopWork, Loops};
pub use measures::{Measure, Measures};
pub use regions::{RegionPart, RegionWork};
pub use simulation::{STRETCHED, Stretch};
pub use time::{ThreadTime, Time};
pub use traffic::{LevelTraffic, Traffic};

use crate::Progress;
use purlin_format::read::{Process, Run};
use purlin_format::work::PARTIAL;
use std::collections::{BTreeMap, HashMap};
use std::fs;

/// The file in a run directory that says why a program could not be counted at all.
pub const UNCOUNTED: &str = "uncounted";

/// The work of a run.
pub struct Work {
    /// The functions that it was done in.
    pub functions: Functions,
    /// The loops of the program's own work.
    pub loops: Loops,
    /// Each thread that was counted, in order of process and thread.
    pub threads: Vec<ThreadWork>,
    /// The program's own work by index of function, over all threads.
    pub by_function: BTreeMap<usize, Amount>,
    /// The user's regions, with most FLOPs first.
    pub regions: Vec<RegionWork>,
    /// Why the command's program ran without Purlin in it.
    pub uncounted: Option<String>,
}

/// The work of one thread.
#[derive(Clone, Debug, Default)]
pub struct ThreadWork {
    /// Its process's number.
    pub process: usize,
    /// Its number in the process.
    pub thread: usize,
    /// The program's own work.
    pub program: Amount,
    /// Instructions of [`Kind::Mpi`].
    pub mpi_instructions: u128,
    /// Instructions of [`Kind::OpenMp`].
    pub openmp_instructions: u128,
}

/// Amounts by thread number, index of function, and kind.
pub type Breakdown = BTreeMap<(usize, usize, Kind), Amount>;

impl Work {
    pub(crate) fn of(run: &Run, progress: &Progress) -> Work {
        let functions = Functions::resolve(run, progress);
        let (mut threads, mut by_function) = (BTreeMap::new(), BTreeMap::<_, Amount>::new());
        for (number, process) in run.processes.iter().enumerate() {
            for ((thread, function, kind), amount) in breakdown(&functions, number, process) {
                let blank = || ThreadWork { process: number, thread, ..ThreadWork::default() };
                let totals = threads.entry((number, thread)).or_insert_with(blank);
                match kind {
                    Kind::Mpi => totals.mpi_instructions += amount.instructions,
                    Kind::OpenMp => totals.openmp_instructions += amount.instructions,
                    Kind::Program => {
                        totals.program += &amount;
                        *by_function.entry(function).or_default() += &amount;
                    }
                }
            }
        }
        let note = run.path.join(UNCOUNTED);
        let uncounted = note.is_file().then(|| fs::read(note).ok()).flatten();
        let threads = Vec::from_iter(threads.into_values());
        Work {
            loops: Loops::of(run, &functions, progress),
            regions: regions::of(run, &functions, &threads),
            functions,
            threads,
            by_function,
            uncounted: uncounted.map(|text| crate::text::from_bytes(text.trim_ascii())),
        }
    }

    /// The program's own work, over all threads.
    pub fn total(&self) -> Amount {
        self.threads.iter().map(|thread| &thread.program).sum()
    }
}

/// One process's work. It is not kept: a large job has millions of such entries.
pub fn breakdown(functions: &Functions, number: usize, process: &Process) -> Breakdown {
    let placed = process.work.counters.iter().map(|(&id, counter)| {
        let function = functions.index_of(number, counter);
        let kind = if counter.within_mpi { Kind::Mpi } else { functions.list[function].kind };
        (id, (counter, function, kind))
    });
    let placed: HashMap<_, _> = placed.collect();
    let threads: HashMap<_, _> = process.threads.iter().map(|one| one.record.id).zip(0..).collect();
    let mut amounts = Breakdown::new();
    for (thread, counts) in &process.work.tallies {
        let Some(&thread) = threads.get(thread) else { continue };
        for (id, count) in counts {
            if let Some(&(counter, function, kind)) = placed.get(id) {
                amounts.entry((thread, function, kind)).or_default().count(counter, *count);
            }
        }
    }
    amounts
}

/// Whether the process did work that its counts lack.
pub fn is_partial(process: &Process) -> bool {
    process.notes.iter().any(|note| *note.kind == *PARTIAL.as_bytes())
        || process.profile_failure.is_some()
        || !process.damage.is_empty()
}
