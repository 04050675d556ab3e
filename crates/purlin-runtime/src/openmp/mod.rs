//! The OpenMP adapter. GCC's libgomp is recorded at its entry points, and LLVM's libomp through
//! its tool interface; both lead to [`teams`].

mod gomp;
mod locks;
mod ompt;
mod runtime;
mod tasks;
mod teams;

pub use runtime::pin_runtimes;
pub use teams::{PerThread, at_exit};

use crate::recorder::{Process, Region};
use purlin_format::records::{Paradigm, Role};

const WORK: &str = "OMP";
const SYNC: &str = "OMP-SYNC";

/// A kind of region of which each place in the source has its own. The names are VampirTrace's.
#[derive(Clone, Copy)]
struct Construct(&'static str, &'static str, Role);

const PARALLEL: Construct = Construct("!$omp parallel ", "OMP-PREG", Role::Parallel);
const BARRIER: Construct = Construct("!$omp barrier ", SYNC, Role::ThreadBarrier);
const IMPLICIT_BARRIER: Construct = Construct("!$omp ibarrier ", SYNC, Role::ImplicitBarrier);
const CRITICAL: Construct = Construct("!$omp critical ", SYNC, Role::Critical);
const CRITICAL_BODY: Construct = Construct("!$omp critical sblock ", WORK, Role::CriticalBody);
const ORDERED: Construct = Construct("!$omp ordered ", SYNC, Role::Ordered);

// These have no place: with two of them, a recursive program's paths would double at each level.
static TASK: Region = Region::new("!$omp task", WORK, Role::Task, Paradigm::OpenMp);
static TASKWAIT: Region = Region::new("!$omp taskwait", SYNC, Role::TaskWait, Paradigm::OpenMp);
static TASKGROUP: Region = Region::new("!$omp taskgroup", SYNC, Role::TaskWait, Paradigm::OpenMp);

impl Construct {
    #[inline(always)]
    fn at(self, place: usize) -> Option<&'static Region> {
        Region::at(place, self.0, self.1, self.2, Paradigm::OpenMp)
    }
}

fn is_wanted() -> bool {
    Process::running().is_some_and(|process| process.options.openmp_regions)
}
