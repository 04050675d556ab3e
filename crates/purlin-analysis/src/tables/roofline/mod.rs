//! The table `roofline`, and what its verdicts rest on.

mod row;

pub use row::{BY_CORE, BY_TIME, BY_TRAFFIC, FUNCTION, LOOP, PROGRAM, RooflineRow, THREAD};

use super::roofs::RoofRow;
use crate::job::{command_of, rank_of};
use crate::work::{Amount, PRECISIONS, ThreadWork, WIDTHS, is_partial};
use crate::{Analysis, roofs};
use purlin_format::read::Process;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The program, its threads in order, then its functions with most FLOPs first.
pub fn rows(analysis: &Analysis) -> Vec<RooflineRow> {
    let (run, work) = (&analysis.run, analysis.work());
    let Some(busiest) = busiest_process(analysis) else {
        return Vec::new();
    };
    let (total, workers) = (work.total(), roofs::workers_per_host(run, work));
    let partial =
        work.uncounted.is_some() || !run.damage.is_empty() || run.processes.iter().any(is_partial);
    let row = |scope, name: Arc<str>, amount: &Amount| {
        let ridge = analysis.roofs.ridge(amount.precision(), workers);
        RooflineRow {
            flops_share: total.share(amount.flops),
            partial,
            ..RooflineRow::new(scope, name, amount, ridge)
        }
    };

    let end = |process: &Process| process.clock.time_s(process.end);
    let time_s = run.processes.iter().map(end).reduce(f64::max).filter(|&time| time > 0.0);
    let mut rows = vec![RooflineRow {
        time_s,
        gflops: time_s.filter(|_| !partial).map(|time| total.flops as f64 / time / 1e9),
        mpi_instructions: Some(work.threads.iter().map(|one| one.mpi_instructions).sum()),
        openmp_instructions: Some(work.threads.iter().map(|one| one.openmp_instructions).sum()),
        ..row(PROGRAM, command_of(busiest).into(), &total)
    }];

    rows.extend(work.threads.iter().map(|thread| {
        let process = &run.processes[thread.process];
        RooflineRow {
            partial: is_partial(process),
            process: Some(thread.process),
            rank: rank_of(process),
            thread: Some(thread.thread),
            mpi_instructions: Some(thread.mpi_instructions),
            openmp_instructions: Some(thread.openmp_instructions),
            ..row(THREAD, thread_name(analysis, thread).into(), &thread.program)
        }
    }));

    let first_function = rows.len();
    rows.extend(work.by_function.iter().map(|(&index, amount)| {
        let function = &work.functions.list[index];
        RooflineRow {
            file: function.file.clone(),
            line: function.line,
            module: function.module.clone(),
            ..row(FUNCTION, function.name.clone(), amount)
        }
    }));
    rows[first_function..].sort_by_key(|row| Reverse((row.flops, row.instructions)));
    rows
}

/// The process that stands for the program: a script's shell does not.
pub fn busiest_process(analysis: &Analysis) -> Option<&Process> {
    let weight = |thread: &&ThreadWork| thread.program.flops + thread.program.instructions;
    let busiest = analysis.work().threads.iter().max_by_key(weight)?;
    Some(&analysis.run.processes[busiest.process])
}

fn thread_name(analysis: &Analysis, thread: &ThreadWork) -> String {
    let number = thread.thread;
    let has_one_job = analysis.jobs.iter().filter(|job| job.size.is_some()).count() == 1;
    match rank_of(&analysis.run.processes[thread.process]) {
        Some(rank) if has_one_job => format!("rank {rank} thread {number}"),
        _ if analysis.run.processes.len() == 1 => format!("thread {number}"),
        _ => format!("process {} thread {number}", thread.process),
    }
}

/// What the program's verdict rests on.
#[derive(Clone, Debug, Default)]
pub struct Basis {
    /// The processor that it ran on.
    pub cpu_model: String,
    /// The threads that shared a host.
    pub workers: usize,
    /// The roof of its precision.
    pub compute: Option<RoofRow>,
    /// The roof of memory.
    pub bandwidth: Option<RoofRow>,
    /// The precisions that it used, with their parts of its FLOPs, largest first.
    pub precisions: Vec<(&'static str, f64)>,
    /// The same for vector widths.
    pub widths: Vec<(&'static str, f64)>,
}

/// None for a run that was not counted.
pub fn basis(analysis: &Analysis) -> Option<Basis> {
    let (run, work) = (&analysis.run, analysis.work());
    let (total, workers) = (work.total(), roofs::workers_per_host(run, work));
    let mix = |names: [&'static str; 5], counts: [u128; 5]| {
        let used = names.into_iter().zip(counts).filter(|&(_, count)| count > 0);
        let mut shares: Vec<_> =
            used.filter_map(|(name, count)| Some((name, total.share(count)?))).collect();
        shares.sort_by(|a, b| b.1.total_cmp(&a.1));
        shares
    };
    Some(Basis {
        cpu_model: roofs::cpu_model(run)?,
        workers,
        compute: analysis.roofs.compute(total.precision(), workers),
        bandwidth: analysis.roofs.bandwidth(workers),
        precisions: mix(PRECISIONS, total.by_precision),
        widths: mix(WIDTHS, total.by_width),
    })
}

/// Threads with one verdict.
pub struct ThreadGroup<'a> {
    /// They, in order.
    pub members: Vec<&'a RooflineRow>,
    /// Their work together, by their first's ridge.
    pub sum: RooflineRow,
    /// The least and the most intensity among them.
    pub intensities: Option<(f64, f64)>,
}

/// Groups threads by verdict, most FLOPs first.
pub fn grouped<'a>(threads: &[&'a RooflineRow]) -> Vec<ThreadGroup<'a>> {
    let mut by_verdict = BTreeMap::<_, Vec<_>>::new();
    threads.iter().for_each(|&row| by_verdict.entry(row.verdict).or_default().push(row));
    let group = |members: Vec<&'a RooflineRow>| {
        let add = |figure: fn(&RooflineRow) -> u128| members.iter().map(|row| figure(row)).sum();
        let amount = Amount {
            instructions: add(|row| row.instructions),
            flops: add(|row| row.flops),
            bytes: add(|row| row.bytes),
            stack_bytes: add(|row| row.stack_bytes),
            ..Amount::default()
        };
        let shared = |name: fn(&RooflineRow) -> Option<&'static str>| {
            name(members[0]).filter(|&first| members.iter().all(|row| name(row) == Some(first)))
        };
        let sum = RooflineRow {
            verdict: members[0].verdict,
            flops_share: members.iter().map(|row| row.flops_share).sum(),
            precision: shared(|row| row.precision),
            width: shared(|row| row.width),
            partial: members.iter().any(|row| row.partial),
            ..RooflineRow::new(THREAD, "".into(), &amount, members[0].ridge)
        };
        let each = || members.iter().filter_map(|row| row.intensity);
        let intensities = each().reduce(f64::min).zip(each().reduce(f64::max));
        ThreadGroup { members, sum, intensities }
    };
    let mut groups: Vec<_> = by_verdict.into_values().map(group).collect();
    groups.sort_by_key(|group| Reverse(group.sum.flops));
    groups
}
