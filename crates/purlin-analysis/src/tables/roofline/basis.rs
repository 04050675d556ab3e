//! What the verdicts rest on, and the roofs for a plot.

use super::{RooflineRow, kernels};
use crate::Analysis;
use crate::roofs::{self, LEVELS, Peaks, Roofs};
use crate::tables::roofs::RoofRow;
use crate::work::{PRECISIONS, WIDTHS};
use purlin_format::caches::CacheSim;
use purlin_format::read::Run;
use std::collections::{BTreeMap, BTreeSet};

/// Code with less than this of the run brings no roofs of its own to the plot.
const NOTABLE: f64 = 0.05;

/// How a run's traffic was found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Simulation {
    /// Whether there was a cache model.
    pub is_on: bool,
    /// Whether it saw every access.
    pub is_full: bool,
    /// Whether the user chose its caches, which need not be those that the times were taken on.
    pub is_chosen: bool,
}

impl Simulation {
    pub(super) fn of(run: &Run) -> Simulation {
        let models = || run.processes.iter().filter_map(|process| process.caches.as_ref());
        Simulation {
            is_on: models().next().is_some(),
            is_full: models().any(|model| model.mode == CacheSim::Full),
            is_chosen: models().any(|model| model.is_chosen),
        }
    }
}

/// A roof over all hosts.
#[derive(Clone, Debug, PartialEq)]
pub struct Ceiling {
    /// Its name in the table `roofs`.
    pub name: String,
    /// GFLOP/s or GB/s.
    pub value: f64,
    /// The threads that reach it together on a host.
    pub threads: usize,
    /// The same on all hosts.
    pub lanes: usize,
}

/// What the program's verdict rests on.
#[derive(Clone, Debug, Default)]
pub struct Basis {
    /// The processor that it ran on.
    pub cpu_model: String,
    /// The counted run's wall time.
    pub wall_s: Option<f64>,
    /// The threads that shared a host.
    pub workers: usize,
    /// The roof of its precision.
    pub compute: Option<RoofRow>,
    /// The roof of memory.
    pub bandwidth: Option<RoofRow>,
    /// The roofs that the user gave.
    pub peaks: Peaks,
    /// The caches' roofs in GB/s for those threads, as far as they are known.
    pub caches: Vec<(&'static str, f64)>,
    /// How its traffic was found.
    pub simulation: Simulation,
    /// The precisions that it used, with their parts of its FLOPs, largest first.
    pub precisions: Vec<(&'static str, f64)>,
    /// The same for vector widths.
    pub widths: Vec<(&'static str, f64)>,
    /// After [`Self::with_ceilings`], the roofs of most of its code, then the outermost ones of
    /// code that had other threads.
    pub ceilings: Vec<Ceiling>,
}

/// None for a run that was not counted.
pub fn basis(analysis: &Analysis) -> Option<Basis> {
    let (run, work, roofs) = (&analysis.run, analysis.work(), &analysis.roofs);
    let cpu_model = roofs::cpu_model(run)?;
    let (total, workers) = (work.total(), analysis.crews().program.threads);
    let mix = |names: [&'static str; 5], counts: [u128; 5]| {
        let used = names.into_iter().zip(counts).filter(|&(_, count)| count > 0);
        let mut shares: Vec<_> =
            used.filter_map(|(name, count)| Some((name, total.share(count)?))).collect();
        shares.sort_by(|a, b| b.1.total_cmp(&a.1));
        shares
    };
    let ends = run.processes.iter().map(|process| process.clock.time_s(process.end));
    let caches = LEVELS[..3].iter().filter_map(|&name| Some((name, roofs.height(name, workers)?)));
    Some(Basis {
        cpu_model,
        wall_s: ends.reduce(f64::max).filter(|&time| time > 0.0),
        workers,
        compute: roofs.compute(total.precision(), workers),
        bandwidth: roofs.bandwidth(workers),
        peaks: roofs.given,
        caches: caches.collect(),
        simulation: Simulation::of(run),
        precisions: mix(PRECISIONS, total.by_precision),
        widths: mix(WIDTHS, total.by_width),
        ceilings: Vec::new(),
    })
}

impl Basis {
    /// Adds the roofs that a plot of these rows needs.
    pub fn with_ceilings(self, roofs: &Roofs, rows: &[RooflineRow]) -> Basis {
        let Some(program) = rows.first() else { return self };
        let (mut crews, mut precisions) = (BTreeMap::new(), BTreeSet::new());
        let computing = kernels(rows).into_iter().filter(|(row, _)| row.flops > 0);
        for (row, weight) in computing.filter(|&(_, weight)| weight >= NOTABLE) {
            crews.entry(row.threads).or_insert((row.total_threads, 0.0)).1 += weight;
            precisions.insert(roofs::roof_of(row.precision));
        }
        precisions.insert(roofs::roof_of(program.precision));
        crews.entry(program.threads).or_insert((program.total_threads, 0.0));
        let mut crews = Vec::from_iter(crews);
        crews.sort_by(|a, b| b.1.1.total_cmp(&a.1.1));
        // A given peak is the same for any number of threads.
        crews.truncate(if self.peaks == Peaks::default() { 2 } else { 1 });

        let mut ceilings = Vec::new();
        for (rank, (threads, (lanes, _))) in crews.into_iter().enumerate() {
            let ceiling = |name: &str| {
                let value = roofs.height(name, threads)? * lanes as f64 / threads.max(1) as f64;
                Some(Ceiling { name: name.into(), value, threads, lanes })
            };
            for precision in &precisions {
                let widths = ["512", "256", "128", "scalar"].iter().filter(|_| rank == 0);
                let before = ceilings.len();
                ceilings.extend(widths.filter_map(|it| ceiling(&format!("{precision}-{it}"))));
                if ceilings.len() == before {
                    ceilings.extend(ceiling(precision));
                }
            }
            let levels = if rank == 0 { &LEVELS[..] } else { &LEVELS[3..] };
            ceilings.extend(levels.iter().filter_map(|name| ceiling(name)));
        }
        Basis { ceilings, ..self }
    }
}
