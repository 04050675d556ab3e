//! A run's totals, and what keeps each from being compared.

use super::items::{Family, variance};
use super::row::{Noise, whole};
use super::side::Items;
use super::{DiffRow, LABELS, Metric, Side, Status};
use crate::Analysis;
use crate::table::Number;
use crate::tables::messages;
use crate::tables::warnings::WarningRow;
use purlin_format::read::Process;
use purlin_format::records::MarkKind;
use purlin_format::{heap, work};
use std::collections::BTreeMap;

/// One total of one run.
pub struct Total {
    /// None if it was not recorded.
    pub value: Option<Number>,
    /// Why it is missing or only a part, in words that follow the run's name.
    pub gap: Option<String>,
    /// The variance that sampling gives it.
    pub variance: f64,
}

const FILTER: &str = "filter";
/// The kinds of warnings that leave calls of MPI, or their bytes, out.
const MPI_GAPS: &[&str] = &[FILTER, "off", "reset", "fortran-bypass", "unknown-mpi"];
const NO_MPI: &str = "has no process that started MPI";
const NO_SAMPLES: &str = "has no samples: record it without --no-sample";
const NO_WORK: &str = "has no counted work: record it with `purlin roofline`";
const NO_HEAP: &str = "has no allocations: record it with `purlin run --heap`";

/// `unfinished` says why the run as a whole is incomplete.
pub fn of(
    analysis: &Analysis,
    items: &Items,
    warnings: &[WarningRow],
    unfinished: Option<&str>,
) -> BTreeMap<Metric, Total> {
    let processes = &analysis.run.processes;
    // Most filters hide only the program's own functions.
    let is_harmless = |row: &WarningRow| {
        let process = row.process.filter(|_| row.kind == FILTER).map(|number| &processes[number]);
        process.is_some_and(|process| {
            !process.totals.is_empty()
                && process.marks.iter().all(|mark| mark.kind != MarkKind::MpiHidden)
        })
    };
    let warned = |kinds: &[&str]| {
        let warning =
            warnings.iter().find(|row| kinds.contains(&&*row.kind) && !is_harmless(row))?;
        Some(format!("has only a part of it ({})", warning.text))
    };
    let ranks = || processes.iter().filter(|process| process.rank.is_some());
    let lacking = |option: &str, has: fn(&Process) -> bool| {
        let is_mixed = processes.iter().any(has) && !ranks().all(has);
        is_mixed.then(|| format!("has only a part of it (some ranks ran without {option})"))
    };
    let paused = ranks().any(|process| process.paused_ticks > 0);
    let paused = paused.then(|| "has only a part of it (MPI_Pcontrol(0) paused recording)".into());
    let mpi = (NO_MPI, warned(MPI_GAPS).or(paused));
    let uncounted = lacking("`purlin roofline`", |process| process.image.counting);
    let work = (NO_WORK, warned(&[work::PARTIAL]).or(uncounted));
    let unwatched = lacking("--heap", |process| process.heap.is_some());
    let heap = (NO_HEAP, warned(&[heap::UNSEEN, heap::STOPPED]).or(unwatched));

    let sum = |family: Family, metric: Metric, varies: Option<bool>| {
        let index = family.metrics().iter().position(|&one| one == metric)?;
        let chosen = items.get(&family)?.iter().filter(|it| varies.is_none_or(|v| v == it.varies));
        Some(chosen.filter_map(|item| item.values[index]).fold(metric.zero(), Number::plus))
    };
    let has_mpi = items.contains_key(&Family::Sites);
    let mpi_s = analysis.profiles().iter().fold(0.0, |sum, profile| sum + profile.mpi_s());
    let messages: u128 = messages::rows(analysis).iter().map(|row| u128::from(row.messages)).sum();
    let totals = [
        (Metric::Time, wall_s(processes).map(Number::Real), &("has no process", None)),
        (Metric::CpuTime, sum(Family::Samples, Metric::CpuTime, None), &(NO_SAMPLES, None)),
        (Metric::MpiTime, has_mpi.then_some(Number::Real(mpi_s)), &mpi),
        (Metric::Messages, has_mpi.then_some(whole(messages)), &mpi),
        (Metric::BytesSent, sum(Family::Sites, Metric::BytesSent, None), &mpi),
        (Metric::Flops, sum(Family::Work, Metric::Flops, None), &work),
        (Metric::Instructions, sum(Family::Work, Metric::Instructions, Some(false)), &work),
        (Metric::SystemInstructions, sum(Family::Work, Metric::Instructions, Some(true)), &work),
        (Metric::Allocations, sum(Family::Heap, Metric::Allocations, None), &heap),
        (Metric::BytesAllocated, sum(Family::Heap, Metric::BytesAllocated, None), &heap),
    ];
    let totals = totals.into_iter().map(|(metric, value, (missing, partial))| {
        let gap = match (value, partial) {
            (None, None) => Some((*missing).to_owned()),
            (None, Some(why)) => Some(why.replace("only a part", "none")),
            (Some(_), _) => unfinished.map(str::to_owned).or(partial.clone()),
        };
        let variance = if metric == Metric::CpuTime { compute_variance(analysis) } else { 0.0 };
        (metric, Total { value, gap, variance })
    });
    totals.collect()
}

fn compute_variance(analysis: &Analysis) -> f64 {
    let threads = || analysis.samples().threads.iter();
    let compute = threads().flat_map(|thread| thread.compute()).map(|it| it.amount).sum();
    variance(compute, threads().flat_map(|thread| &thread.stacks).map(|it| it.amount).sum())
}

/// From the first process's start to the last one's end.
fn wall_s(processes: &[Process]) -> Option<f64> {
    let start = processes.iter().map(|it| it.clock.time_s(it.start())).reduce(f64::min)?;
    let end = processes.iter().map(|it| it.clock.time_s(it.end)).fold(start, f64::max);
    Some(end - start)
}

/// Why the runs' totals of `metric` say nothing about the program's change.
pub fn obstacle(sides: &[Side; 2], metric: Metric) -> Option<String> {
    let gaps = sides.each_ref().map(|side| side.totals.get(&metric)?.gap.as_ref());
    let named = |index: usize| format!("{} ({})", LABELS[index], sides[index].about.directory);
    match gaps {
        [Some(a), Some(b)] if a == b => Some(format!("each run {a}")),
        [Some(gap), _] => Some(format!("{} {gap}", named(0))),
        [_, Some(gap)] => Some(format!("{} {gap}", named(1))),
        _ => super::doubts::other_ending(sides)
            .or_else(|| super::doubts::other_overhead(sides).filter(|_| metric.is_time())),
    }
}

pub fn rows(sides: &[Side; 2], noise: &Noise) -> Vec<DiffRow> {
    let rows = sides[0].totals.keys().filter_map(|&metric| {
        let values = sides.each_ref().map(|side| side.total(metric));
        let variance = sides.iter().map(|side| side.totals[&metric].variance).sum();
        let noise = match metric {
            Metric::Time => noise.of_elapsed_time(values),
            Metric::SystemInstructions => noise.of_instructions(values),
            _ if metric.is_time() => noise.of_summed_time(values, variance),
            _ => 0.0,
        };
        let mut row = DiffRow::new("total", metric, values, noise);
        if obstacle(sides, metric).is_some() {
            row.status = Status::Incomparable;
        }
        (values != [None; 2]).then_some(row)
    });
    rows.collect()
}
