//! A run with its jobs and call sites worked out: what every table starts from.

use crate::activity::{self, ThreadActivity};
use crate::clocks::Clocks;
use crate::events::Scan;
use crate::heap::Heap;
use crate::job::Job;
use crate::mpi::{Moment, Profile, Sites};
use crate::reading::Reading;
use crate::regions::{Regions, Totals, Tree};
use crate::roofs::{Crews, Roofs};
use crate::samples::Samples;
use crate::stacks::Stacks;
use crate::stored::Stored;
use crate::team::Team;
use crate::waits::{self, Waits, Witness};
use crate::work::{Measures, Work};
use purlin_format::read::{Process, Run};
use std::cell::OnceCell;
use std::io;
use std::sync::Arc;

/// Hears of long work: what it is, and how many of how many steps are done.
pub type Progress = Box<dyn Fn(&'static str, usize, usize)>;

/// A run, ready for its tables.
pub struct Analysis {
    /// What the run directory holds.
    pub run: Run,
    /// Its jobs, in order of their numbers.
    pub jobs: Vec<Job>,
    /// The source positions of its addresses.
    pub stacks: Stacks,
    /// Its MPI call sites.
    pub sites: Sites,
    /// The roofs that its work is judged by; none until the caller supplies them.
    pub roofs: Roofs,
    /// What readers of its timeline have met.
    pub reading: Arc<Reading>,
    activity: OnceCell<Vec<ThreadActivity>>,
    clocks: OnceCell<Clocks>,
    regions: OnceCell<Regions>,
    waits: OnceCell<Waits>,
    work: OnceCell<Work>,
    measures: OnceCell<Measures>,
    crews: OnceCell<Crews>,
    heap: OnceCell<Heap>,
    samples: OnceCell<Samples>,
    profiles: OnceCell<Vec<Profile>>,
    region_totals: OnceCell<Totals>,
    scans: OnceCell<Vec<Scan>>,
    /// Hears of long work.
    pub progress: Progress,
}

impl Analysis {
    /// Resolves the run's symbols, and stores them in its directory if that can be written.
    pub fn new(run: Run, progress: Progress) -> Analysis {
        let jobs = Job::all_of(&run);
        let stacks = Stacks::resolve(&run, &jobs, &progress);
        let sites = Sites::merge(&run, &stacks);
        Analysis {
            run,
            jobs,
            stacks,
            sites,
            roofs: Roofs::default(),
            reading: Arc::default(),
            activity: OnceCell::new(),
            clocks: OnceCell::new(),
            regions: OnceCell::new(),
            waits: OnceCell::new(),
            work: OnceCell::new(),
            measures: OnceCell::new(),
            crews: OnceCell::new(),
            heap: OnceCell::new(),
            samples: OnceCell::new(),
            profiles: OnceCell::new(),
            region_totals: OnceCell::new(),
            scans: OnceCell::new(),
            progress,
        }
    }

    /// Each process with the number that users see.
    pub fn processes(&self) -> impl Iterator<Item = (usize, &Process)> {
        self.run.processes.iter().enumerate()
    }

    /// The MPI profile of each job at its end, in the order of [`Self::jobs`].
    pub fn profiles(&self) -> &[Profile] {
        self.profiles.get_or_init(|| {
            self.jobs.iter().map(|job| Profile::new(self, job, Moment::End)).collect()
        })
    }

    /// How each thread's time divides, in order of process and thread.
    pub fn activity(&self) -> &[ThreadActivity] {
        self.activity.get_or_init(|| activity::of(self))
    }

    /// Its regions. The first call names them, and stores the names.
    pub fn regions(&self) -> &Regions {
        self.regions.get_or_init(|| Regions::resolve(&self.run, &self.progress))
    }

    /// The call trees, in order of process and thread. They are built a process at a time.
    pub fn trees(&self) -> impl Iterator<Item = Tree> {
        self.processes().flat_map(|(number, process)| Tree::all_of(number, process, self.regions()))
    }

    /// The sums of the call trees.
    pub fn region_totals(&self) -> &Totals {
        self.region_totals.get_or_init(|| Totals::of(self))
    }

    /// The allocations, by stack.
    pub fn heap(&self) -> &Heap {
        self.heap.get_or_init(|| Heap::of(self))
    }

    /// The CPU samples. The first call names their code, and stores the names.
    pub fn samples(&self) -> &Samples {
        self.samples.get_or_init(|| Samples::of(self))
    }

    /// The common time of its events. With a trace from several hosts, the first call reads them.
    pub fn clocks(&self) -> &Clocks {
        let found = || Clocks::of(self, Team::default());
        self.clocks.get_or_init(|| Stored::Clocks.load(self).unwrap_or_else(found))
    }

    /// Who waits for whom. The first call reads every event.
    pub fn waits(&self) -> &Waits {
        self.waits.get_or_init(|| Waits::of(self, None))
    }

    /// Reads every event, and tells `witness`. If it comes first, [`Self::waits`] needs no pass.
    pub fn witness_waits(&self, witness: &mut dyn Witness) {
        _ = self.waits.set(Waits::of(self, Some(witness)));
    }

    /// The counted work. The first call names its functions, and stores the names.
    pub fn work(&self) -> &Work {
        self.work.get_or_init(|| Work::of(&self.run, &self.progress))
    }

    /// The traffic and the time of the counted work.
    pub fn measures(&self) -> &Measures {
        self.measures.get_or_init(|| Measures::of(&self.run, self.work()))
    }

    /// How many threads ran each piece of the counted work at once.
    pub fn crews(&self) -> &Crews {
        self.crews.get_or_init(|| Crews::of(&self.run, self.work()))
    }

    /// One for each process. The first call reads every event.
    pub(crate) fn scans(&self) -> &[Scan] {
        let found = || Scan::all(self, Team::default());
        self.scans.get_or_init(|| Stored::Scans.load(self).unwrap_or_else(found))
    }

    /// Differs for a member of a team that sees other data or other names.
    pub fn digest(&self) -> u64 {
        Stored::Waits.digest(self)
    }

    /// Does all passes over the events, together with the team, whose leader stores the results.
    pub fn store_results(&self, team: Team) -> io::Result<()> {
        let clocks = self.clocks.get_or_init(|| Clocks::of(self, team));
        let (scans, waits) = (Scan::all(self, team), waits::find(self, team, None));
        if !team.is_leader() {
            return Ok(());
        }
        Stored::Clocks.store(self, clocks)?;
        Stored::Scans.store(self, &scans)?;
        Stored::Waits.store(self, &waits)?;
        _ = (self.scans.set(scans), self.waits.set(Waits::named(self, waits).unwrap_or_default()));
        Ok(())
    }
}
