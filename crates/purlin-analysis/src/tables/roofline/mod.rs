//! The table `roofline`, and what its verdicts rest on.

mod basis;
mod groups;
mod judge;
mod kernels;
mod row;

pub use basis::{Basis, Ceiling, Simulation, basis};
pub use groups::{ThreadGroup, grouped};
pub use kernels::{kernels, weight};
pub use row::{BY_CORE, BY_TIME, BY_TRAFFIC, FUNCTION, LOOP, PROGRAM, REGION, RooflineRow, THREAD};

use crate::Analysis;
use crate::job::{command_of, rank_of};
use crate::roofs::Crew;
use crate::work::{Amount, Function, Measure, ThreadWork, is_partial};
use judge::{Figures, Judge};
use purlin_format::read::Process;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

/// The program, its threads in order, its functions with most FLOPs first, their loops, then the
/// user's regions.
pub fn rows(analysis: &Analysis) -> Vec<RooflineRow> {
    measured_rows(analysis).into_iter().map(|(row, _)| row).collect()
}

/// The rows, each with the measure that it comes from.
pub(crate) fn measured_rows(analysis: &Analysis) -> Vec<(RooflineRow, &Measure)> {
    let Some(busiest) = busiest_process(analysis) else {
        return Vec::new();
    };
    let (run, work) = (&analysis.run, analysis.work());
    let (measures, crews, total) = (analysis.measures(), analysis.crews(), work.total());
    let partial =
        work.uncounted.is_some() || !run.damage.is_empty() || run.processes.iter().any(is_partial);
    let workers = crews.program.threads;
    let judge = Judge { roofs: &analysis.roofs, simulation: Simulation::of(run), workers };
    let (mut rows, mut sources) = (Vec::new(), Vec::new());
    let judged = |scope, name: Arc<str>, figures: Figures| RooflineRow {
        flops_share: total.share(figures.amount.flops),
        ..judge.row(scope, name, &figures)
    };
    let code =
        |scope, name, function: &Function, amount: &Amount, measure: &Measure, crew| RooflineRow {
            function: Some(function.name.clone()),
            module: function.module.clone(),
            ..judged(scope, name, Figures::of(amount, measure, crew, partial))
        };

    let figures = Figures::inclusive(&total, &measures.program, crews.program, partial);
    sources.push(&measures.program);
    rows.push(RooflineRow {
        mpi_instructions: Some(work.threads.iter().map(|one| one.mpi_instructions).sum()),
        openmp_instructions: Some(work.threads.iter().map(|one| one.openmp_instructions).sum()),
        ..judged(PROGRAM, command_of(busiest).into(), figures)
    });

    for (thread, measure) in work.threads.iter().zip(&measures.threads) {
        let (process, crew) = (&run.processes[thread.process], Crew { threads: workers, lanes: 1 });
        let figures = Figures::of(&thread.program, measure, crew, is_partial(process));
        sources.push(measure);
        rows.push(RooflineRow {
            process: Some(thread.process),
            rank: rank_of(process),
            thread: Some(thread.thread),
            mpi_instructions: Some(thread.mpi_instructions),
            openmp_instructions: Some(thread.openmp_instructions),
            ..judged(THREAD, thread_name(analysis, thread).into(), figures)
        });
    }

    let mut functions = Vec::from_iter(&work.by_function);
    functions.sort_by_key(|(_, amount)| Reverse((amount.flops, amount.instructions)));
    let mut row_of_function = HashMap::new();
    for (&index, amount) in functions {
        let function = &work.functions.list[index];
        let measure = measures.functions.get(&index).unwrap_or(&UNMEASURED);
        row_of_function.insert(index, rows.len());
        sources.push(measure);
        rows.push(RooflineRow {
            file: function.file.clone(),
            line: function.line,
            ..code(
                FUNCTION,
                function.name.clone(),
                function,
                amount,
                measure,
                crews.functions[index],
            )
        });
    }

    let (first_loop, mut parents) = (rows.len(), vec![None; rows.len()]);
    for ((id, one), measure) in work.loops.list.iter().enumerate().zip(&measures.loops) {
        let function = &work.functions.list[one.function];
        let name = format!("{} loop {id}", function.name).into();
        let outer = one.parent.map(|parent| first_loop + parent);
        parents.push(outer.or(row_of_function.get(&one.function).copied()));
        sources.push(measure);
        rows.push(RooflineRow {
            file: one.file.clone(),
            line: one.line,
            loop_id: Some(id),
            ..code(LOOP, name, function, &one.total.inclusive, measure, crews.loops[id])
        });
    }
    kernels::mark(&mut rows, &parents);

    for ((region, measure), &crew) in work.regions.iter().zip(&measures.regions).zip(&crews.regions)
    {
        let figures = Figures::inclusive(&region.total, measure, crew, partial);
        sources.push(measure);
        rows.push(RooflineRow {
            file: region.file.clone(),
            line: region.line,
            ..judged(REGION, region.name.clone(), figures)
        });
    }
    rows.into_iter().zip(sources).collect()
}

static UNMEASURED: Measure = Measure { traffic: None, time: None };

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
