//! The code in which a late rank spends more time than punctual ones.

use super::Source;
use super::ranks::Rank;
use crate::Analysis;
use crate::regions::Tree;
use crate::samples::ThreadSamples;
use purlin_format::records::Paradigm;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Fewer samples could as well lie in the next function.
const FEWEST_SAMPLES: u64 = 10;
/// So many punctual ranks stand for all in the search.
const MOST_COMPARED: usize = 64;

/// What times functions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    Samples,
    Regions,
}

/// A rank's time in a function.
struct Spent {
    source: Source,
    own_s: f64,
    inclusive_s: f64,
}

/// The function that makes a rank late.
pub struct Culprit {
    pub source: Source,
    pub basis: Basis,
    /// Whether its time includes its callees'.
    pub is_inclusive: bool,
}

impl Culprit {
    /// The function that holds most of `excess_s`, by which `late` works longer than `others`.
    pub fn find(analysis: &Analysis, late: &Rank, others: &[&Rank], excess_s: f64) -> Option<Self> {
        let others =
            Vec::from_iter(others.iter().step_by(others.len().div_ceil(MOST_COMPARED).max(1)));
        [Basis::Samples, Basis::Regions].into_iter().find_map(|basis| {
            if basis == Basis::Samples && samples(analysis, late) < FEWEST_SAMPLES {
                return None;
            }
            let mut excess = spent(analysis, late, basis);
            for (name, theirs) in others.iter().flat_map(|rank| spent(analysis, rank, basis)) {
                if let Some(ours) = excess.get_mut(&name) {
                    ours.own_s -= theirs.own_s / others.len() as f64;
                    ours.inclusive_s -= theirs.inclusive_s / others.len() as f64;
                }
            }
            // Samples see only the part that is on a CPU, which is worth naming from a fifth on.
            let seen_s: f64 = excess.values().map(|spent| spent.own_s).sum();
            let excess_s = match basis {
                Basis::Samples => seen_s.min(excess_s).max(0.4 * excess_s),
                Basis::Regions => excess_s,
            };
            let by_itself = excess.values().max_by(|a, b| a.own_s.total_cmp(&b.own_s));
            let by_itself = by_itself.filter(|spent| spent.own_s >= 0.5 * excess_s);
            // Of the callers that hold it, the one with the least time is the nearest.
            let whole = spent(analysis, late, basis);
            let callers = excess.iter().filter(|(_, spent)| spent.inclusive_s >= 0.7 * excess_s);
            let nearest = callers
                .min_by(|a, b| whole[a.0].inclusive_s.total_cmp(&whole[b.0].inclusive_s))
                .map(|(_, spent)| spent);
            let source = by_itself.or(nearest)?.source.clone();
            Some(Culprit { source, basis, is_inclusive: by_itself.is_none() })
        })
    }

    /// A rank's time in it.
    pub fn time_s(&self, analysis: &Analysis, rank: &Rank) -> f64 {
        let spent = spent(analysis, rank, self.basis);
        let found = self.source.function.as_ref().and_then(|name| spent.get(name));
        found.map_or(0.0, |spent| if self.is_inclusive { spent.inclusive_s } else { spent.own_s })
    }
}

/// How many samples there are of a rank's computing.
pub fn samples(analysis: &Analysis, rank: &Rank) -> u64 {
    let stacks = analysis.samples().compute(rank.process);
    stacks.map(|sampled| sampled.amount.samples).fold(0, u64::saturating_add)
}

/// The thread that computes longest sets the pace of a rank that has several.
pub fn busiest_thread<'a>(analysis: &'a Analysis, rank: &Rank) -> Option<&'a ThreadSamples> {
    let threads = analysis.samples().of_process(rank.process).iter();
    threads.max_by(|a, b| computing_s(a).total_cmp(&computing_s(b)))
}

pub fn computing_s(thread: &ThreadSamples) -> f64 {
    thread.compute().map(|sampled| sampled.amount.seconds()).sum()
}

fn spent(analysis: &Analysis, rank: &Rank, basis: Basis) -> BTreeMap<Arc<str>, Spent> {
    match basis {
        Basis::Samples => sampled(analysis, rank),
        Basis::Regions => in_regions(analysis, rank),
    }
}

fn sampled(analysis: &Analysis, rank: &Rank) -> BTreeMap<Arc<str>, Spent> {
    let code = &analysis.samples().code;
    let stacks = busiest_thread(analysis, rank).into_iter().flat_map(ThreadSamples::compute);
    let times = code.by_program_function(stacks).into_iter();
    let times = times.map(|time| {
        let (name, line) = (code[time.function].name.clone(), &code[time.hottest]);
        let source =
            Source { function: Some(name.clone()), file: line.file.clone(), line: line.line };
        (name, Spent { source, own_s: time.own.seconds(), inclusive_s: time.inclusive.seconds() })
    });
    // Of functions with one name, the one with the most time stays.
    times.rev().collect()
}

fn in_regions(analysis: &Analysis, rank: &Rank) -> BTreeMap<Arc<str>, Spent> {
    let (process, regions) = (&analysis.run.processes[rank.process], analysis.regions());
    let trees = Tree::all_of(rank.process, process, regions);
    let Some(mut tree) = trees.into_iter().find(|tree| tree.thread == rank.thread) else {
        return BTreeMap::new();
    };
    // A region's time in MPI is waiting, and would hide the difference in work.
    let mut in_mpi = vec![0; tree.paths.len()];
    for (index, path) in tree.paths.iter_mut().enumerate().rev() {
        if let Some(times) = &mut path.figures.times {
            if regions[path.region].paradigm == Paradigm::Mpi {
                in_mpi[index] = times.inclusive;
            }
            times.inclusive = times.inclusive.saturating_sub(in_mpi[index]);
        }
        if let Some(parent) = path.parent {
            in_mpi[parent] = in_mpi[index].saturating_add(in_mpi[parent]);
        }
    }
    let times = tree.by_region().into_iter().filter_map(|(index, figures)| {
        let region = &regions[index];
        let times = figures.times.filter(|_| region.paradigm != Paradigm::Mpi)?;
        let function = Some(region.name.clone());
        let source = Source { function, file: region.file.clone(), line: region.line };
        let [own_s, inclusive_s] =
            [times.exclusive, times.inclusive].map(|ticks| process.clock.seconds(ticks));
        Some((region.name.clone(), Spent { source, own_s, inclusive_s }))
    });
    times.collect()
}
