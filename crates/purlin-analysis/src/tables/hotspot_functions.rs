//! The table `hotspot-functions`.

use crate::Analysis;
use crate::job::Job;
use crate::mpi::share;
use crate::samples::{Amount, Code, FunctionId, LineId, Sampled, Samples};
use crate::table::row;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

row! {
    /// One function's part in the computing of a job.
    pub struct FunctionRow {
        /// The job.
        pub job: u32,
        /// The executable or library.
        pub module: Option<Arc<str>>,
        /// The function, inlined or not.
        pub function: Arc<str>,
        /// The file of its hottest line.
        pub file: Option<Arc<str>>,
        /// That line.
        pub line: Option<u32>,
        /// Its own CPU time, over all threads.
        pub time_s: f64,
        /// The samples behind that.
        pub samples: u64,
        /// `time_s` over that of all the job's functions.
        pub share: Option<f64>,
        /// Its time with its callees.
        pub inclusive_s: f64,
        /// The least own time of a rank.
        pub rank_min_s: Option<f64>,
        /// The first rank that has it.
        pub min_rank: Option<u32>,
        /// The most.
        pub rank_max_s: Option<f64>,
        /// The first rank that has it.
        pub max_rank: Option<u32>,
        /// For a library's function: the program's function that most of its time is spent for.
        pub caller: Option<Arc<str>>,
        /// The file of the call.
        pub caller_file: Option<Arc<str>>,
        /// The line of the call.
        pub caller_line: Option<u32>,
        /// That line's part of `time_s`.
        pub caller_share: Option<f64>,
    }
}

/// In order of job, then most own time first.
pub fn rows(analysis: &Analysis) -> Vec<FunctionRow> {
    analysis.jobs.iter().flat_map(|job| of_job(analysis.samples(), job)).collect()
}

fn of_job(samples: &Samples, job: &Job) -> Vec<FunctionRow> {
    let code = &samples.code;
    let stacks = samples.compute_of_job(job);
    let times =
        code.sum_by_function(stacks.map(|it| (code.without_inlined_library(it.stack), it.amount)));
    let whole: Amount = times.iter().map(|time| time.own).sum();
    let (ranks, callers) = (Ranks::of(samples, job), callers(samples, job));
    let rows = times.into_iter().map(|time| {
        let caller = callers.get(&time.function);
        let (least, most) = ranks.extremes(time.function).unzip();
        FunctionRow {
            job: job.number,
            module: code[time.function].module.clone(),
            function: code[time.function].name.clone(),
            file: code[time.hottest].file.clone(),
            line: code[time.hottest].line,
            time_s: time.own.seconds(),
            samples: time.own.samples,
            share: share(time.own.seconds(), whole.seconds()),
            inclusive_s: time.inclusive.seconds(),
            rank_min_s: least.map(|(_, amount)| amount.seconds()),
            min_rank: least.map(|(rank, _)| rank),
            rank_max_s: most.map(|(_, amount)| amount.seconds()),
            max_rank: most.map(|(rank, _)| rank),
            caller: caller.map(|&(line, _)| code.function(line).name.clone()),
            caller_file: caller.and_then(|&(line, _)| code[line].file.clone()),
            caller_line: caller.and_then(|&(line, _)| code[line].line),
            caller_share: caller.and_then(|(_, part)| share(part.seconds(), time.own.seconds())),
        }
    });
    rows.collect()
}

fn running(code: &Code, sampled: &Sampled) -> LineId {
    code.innermost(code.without_inlined_library(sampled.stack))
}

/// For each library function, the program's line that most of its own time is spent for.
fn callers(samples: &Samples, job: &Job) -> HashMap<FunctionId, (LineId, Amount)> {
    let (code, mut calls) = (&samples.code, HashMap::<_, Amount>::new());
    for sampled in samples.compute_of_job(job) {
        let (innermost, own) = (running(code, sampled), code.program_line(sampled.stack));
        if own != innermost {
            *calls.entry((code[innermost].function, own)).or_default() += sampled.amount;
        }
    }
    let mut calls = Vec::from_iter(calls);
    calls.sort_by_key(|&(call, amount)| (amount, call));
    // The last of a function stays.
    calls.into_iter().map(|((function, line), amount)| (function, (line, amount))).collect()
}

/// A rank, and its own time in a function.
type Part = (u32, Amount);

struct Ranks {
    /// Those with samples, ascending.
    all: Vec<u32>,
    /// In the same order, without the ranks that have none there.
    by_function: HashMap<FunctionId, Vec<Part>>,
}

impl Ranks {
    fn of(samples: &Samples, job: &Job) -> Ranks {
        let mut ranks = Ranks { all: Vec::new(), by_function: HashMap::new() };
        for thread in job.processes.clone().flat_map(|process| samples.of_process(process)) {
            let Some(rank) = thread.rank else { continue };
            if ranks.all.last() != Some(&rank) {
                ranks.all.push(rank);
            }
            for sampled in thread.compute() {
                let function = samples.code[running(&samples.code, sampled)].function;
                let parts = ranks.by_function.entry(function).or_default();
                match parts.last_mut() {
                    Some((last, sum)) if *last == rank => *sum += sampled.amount,
                    _ => parts.push((rank, sampled.amount)),
                }
            }
        }
        ranks
    }

    fn extremes(&self, function: FunctionId) -> Option<(Part, Part)> {
        let parts = self.by_function.get(&function)?;
        let has_part = |(at, rank): &(usize, &u32)| parts.get(*at).is_some_and(|it| it.0 == **rank);
        let absent = self.all.iter().enumerate().find(|rank| !has_part(rank));
        let least = absent.map(|(_, &rank)| (rank, Amount::default()));
        let least = least.or_else(|| parts.iter().copied().min_by_key(|part| part.1))?;
        Some((least, parts.iter().copied().min_by_key(|part| Reverse(part.1))?))
    }
}
