//! CPU samples as stacks of named source lines. An id means the same in every process of a run.

mod code;
mod doubts;
mod naming;
mod totals;
mod tree;

pub use code::{Code, Function, FunctionId, Line, LineId, StackId};
pub use doubts::FEW_SAMPLES;
pub(crate) use doubts::unsampled;
pub use purlin_format::samples::Activity;
pub use totals::{Amount, FunctionTime};
pub use tree::Branch;

use crate::Analysis;
use crate::job::{Job, rank_of};
use crate::mpi::Site;
use crate::symbols::{SampleCache, Trouble};
use crate::work::simulation::restored_ns;
use naming::{Modules, Namer};
use purlin_format::samples::{PlaceId, Sample};
use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

/// The samples that one thread has with one stack.
#[derive(Clone, Debug)]
pub struct Sampled {
    /// Within an MPI call, the innermost line is the call's name with its site's file and line.
    pub stack: StackId,
    /// What the thread was in.
    pub activity: Activity,
    /// The MPI call that it was in.
    pub site: Option<Arc<Site>>,
    /// Whether a region or a recorded call was open, whose measured time covers these samples.
    pub is_in_region: bool,
    /// How often, and for how long.
    pub amount: Amount,
}

/// One thread's samples.
#[derive(Clone, Debug)]
pub struct ThreadSamples {
    /// The process's number.
    pub process: usize,
    /// Its job's number.
    pub job: u32,
    /// Its world rank.
    pub rank: Option<u32>,
    /// The thread's number.
    pub thread: usize,
    /// In no order; several may have the same stack.
    pub stacks: Vec<Sampled>,
}

impl ThreadSamples {
    /// The stacks of the program's own work.
    pub fn compute(&self) -> impl Iterator<Item = &Sampled> {
        self.stacks.iter().filter(|sampled| sampled.activity == Activity::Compute)
    }
}

/// A run's samples.
#[derive(Default)]
pub struct Samples {
    /// What the ids stand for, and sums by function.
    pub code: Code,
    /// The threads that have samples, in order of process and thread.
    pub threads: Vec<ThreadSamples>,
    /// The modules whose files could not supply names.
    pub troubles: Vec<(Arc<str>, Trouble)>,
    /// Why new names could not be stored in the run directory.
    pub store_error: Option<io::Error>,
    /// Whether the stored names were damaged, and so looked up afresh.
    pub store_was_damaged: bool,
    /// By process, and in order: each recorded place, the index of its thread and its index there.
    places: Vec<Vec<(PlaceId, u32, u32)>>,
}

impl Samples {
    pub(crate) fn of(analysis: &Analysis) -> Samples {
        let modules = Modules::of(&analysis.run);
        let mut cache = SampleCache::load(&analysis.run.path);
        let troubles = cache.resolve(&modules.wanted, &analysis.progress);
        let troubles = modules.paths.iter().zip(troubles);
        let mut samples = Samples {
            troubles: troubles.filter_map(|(path, why)| Some((path.clone(), why?))).collect(),
            store_error: cache.store().err(),
            store_was_damaged: cache.was_damaged(),
            ..Samples::default()
        };
        let mut namer = Namer::new(&modules, &cache);
        analysis.processes().for_each(|(number, _)| samples.add(analysis, number, &mut namer));
        Samples { code: namer.code, ..samples }
    }

    fn add(&mut self, analysis: &Analysis, number: usize, namer: &mut Namer) {
        let process = &analysis.run.processes[number];
        let mut places = Vec::with_capacity(process.samples.stacks.len());
        let mut by_thread = BTreeMap::<_, Vec<_>>::new();
        for (&place, recorded) in &process.samples.stacks {
            by_thread.entry(recorded.thread).or_default().push((place, recorded));
        }
        for (thread, info) in process.threads.iter().enumerate() {
            let Some(recorded) = by_thread.remove(&info.record.id) else { continue };
            let restored_ns = restored_ns(analysis, number, thread);
            let stacks = recorded.into_iter().enumerate().map(|(index, (place, recorded))| {
                places.push((place, self.threads.len() as u32, index as u32));
                let site = analysis.sites.of(number, recorded.node);
                let site = site.filter(|_| recorded.activity == Activity::Mpi).cloned();
                let (stack, activity) = namer.stack((number, process), recorded, site.as_deref());
                let nanoseconds = restored_ns.get(&place).copied().unwrap_or(recorded.cpu_ns);
                let amount = Amount { nanoseconds, samples: recorded.samples };
                let is_in_region = process.region_of(recorded.node).is_some();
                Sampled { stack, activity, site, is_in_region, amount }
            });
            let (stacks, job, rank) = (stacks.collect(), process.job, rank_of(process));
            self.threads.push(ThreadSamples { process: number, job, rank, thread, stacks });
        }
        places.sort_unstable();
        self.places.push(places);
    }

    /// Where a sample event of the process with this number fell. The amount is that of all the
    /// samples there; the event has its own.
    pub fn of_event(&self, process: usize, sample: &Sample) -> Option<&Sampled> {
        let places = self.places.get(process)?;
        let (_, thread, index) =
            places[places.binary_search_by_key(&sample.place, |it| it.0).ok()?];
        Some(&self.threads[thread as usize].stacks[index as usize])
    }

    /// The stacks of a job's own work.
    pub fn compute_of_job(&self, job: &Job) -> impl Iterator<Item = &Sampled> {
        job.processes.clone().flat_map(|process| self.compute(process))
    }

    /// Those of [`Self::threads`] that belong to the process with this number.
    pub fn of_process(&self, process: usize) -> &[ThreadSamples] {
        let start = self.threads.partition_point(|thread| thread.process < process);
        &self.threads[start..self.threads.partition_point(|thread| thread.process <= process)]
    }

    /// The stacks of a process's own work, over all its threads.
    pub fn compute(&self, process: usize) -> impl Iterator<Item = &Sampled> {
        self.of_process(process).iter().flat_map(ThreadSamples::compute)
    }
}
