//! CPU samples as stacks of named source lines. An id means the same in every process of a run.

mod code;
mod totals;

pub use code::{Code, Function, FunctionId, Line, LineId, StackId};
pub use totals::{Amount, FunctionTime};

use crate::Analysis;
use crate::mpi::Site;
use crate::symbols::Trouble;
use std::io;
use std::sync::Arc;

/// What a thread was in when it was sampled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Activity {
    /// The program's own work, in whatever library.
    Compute,
    /// An MPI call, or a thread of the MPI library's.
    Mpi,
    /// The OpenMP runtime.
    OpenMp,
    /// Purlin's recording.
    Purlin,
}

impl Activity {
    /// Its name in tables.
    pub fn name(self) -> &'static str {
        match self {
            Activity::Compute => "compute",
            Activity::Mpi => "mpi",
            Activity::OpenMp => "openmp",
            Activity::Purlin => "purlin",
        }
    }
}

/// The samples that one thread has with one stack.
#[derive(Clone, Debug)]
pub struct Sampled {
    /// Within an MPI call, the innermost line is the call's name with its site's file and line.
    pub stack: StackId,
    /// What the thread was in.
    pub activity: Activity,
    /// The MPI call that it was in.
    pub site: Option<Arc<Site>>,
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
}

impl Samples {
    pub(crate) fn of(_analysis: &Analysis) -> Samples {
        Samples::default()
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
