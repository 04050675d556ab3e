//! The table `waits`.

use crate::Analysis;
use crate::table::row;
use crate::waits::{JobWaits, Root};
use std::sync::Arc;

/// What explains less of a delay may be chance.
const LEAST_SHARE: f64 = 0.25;

row! {
    /// One thread's waits of one kind in one place, with one cause and one root.
    pub struct WaitRow {
        /// What it waited for, such as `late-sender`.
        pub kind: &'static str,
        /// The rank that waited.
        pub rank: Option<u32>,
        /// The MPI function, or the barrier or lock.
        pub call: Option<Arc<str>>,
        /// The source file.
        pub file: Option<Arc<str>>,
        /// The line there.
        pub line: Option<u32>,
        /// The rank whose arrival ended the waits.
        pub cause_rank: Option<u32>,
        /// The rank at the start of the chain.
        pub root_rank: Option<u32>,
        /// The time.
        pub time_s: f64,
        /// The calls that waited.
        pub calls: u64,
        /// The function that makes an MPI call.
        pub function: Option<Arc<str>>,
        /// The number of its site.
        pub site: Option<u32>,
        /// The thread that waited.
        pub thread: usize,
        /// The thread whose arrival ended the waits.
        pub cause_thread: Option<usize>,
        /// The thread at the start of the chain.
        pub root_thread: Option<usize>,
        /// The call at which that arrived late.
        pub root_call: Option<Arc<str>>,
        /// What most of its delay went into.
        pub root_function: Option<Arc<str>>,
        /// That function's source file.
        pub root_file: Option<Arc<str>>,
        /// The line there.
        pub root_line: Option<u32>,
        /// The process that waited.
        pub process: usize,
        /// Its job.
        pub job: u32,
    }
}

/// A function or region, with its file and line.
type Work = (Option<Arc<str>>, Option<Arc<str>>, Option<u32>);

/// The sampled function that explains most of a root's delay, or else the region or call.
fn work_of(analysis: &Analysis, root: &Root) -> Work {
    let code = &analysis.samples().code;
    let mut lines =
        Vec::from_iter(root.stacks.iter().map(|it| (code.program_line(it.what), it.share)));
    lines.sort_by_key(|&(line, _)| code[line].function);
    let functions = lines.chunk_by(|a, b| code[a.0].function == code[b.0].function);
    let functions = functions.map(|lines| (lines[0].0, lines.iter().map(|it| it.1).sum::<f64>()));
    match (functions.max_by(|a, b| a.1.total_cmp(&b.1)), root.spots.first()) {
        (Some((line, share)), _) if share >= LEAST_SHARE => {
            (Some(code.function(line).name.clone()), code[line].file.clone(), code[line].line)
        }
        (_, Some(spot)) if spot.share >= LEAST_SHARE => {
            (spot.what.name.clone(), spot.what.file.clone(), spot.what.line)
        }
        _ => Work::default(),
    }
}

fn of_job(analysis: &Analysis, job: &JobWaits) -> impl Iterator<Item = WaitRow> {
    let works = Vec::from_iter(job.roots.iter().map(|root| work_of(analysis, root)));
    job.waits.iter().map(move |wait| {
        let root = wait.root.map(|index| &job.roots[index]);
        let work = wait.root.map(|index| works[index].clone());
        let (root_function, root_file, root_line) = work.unwrap_or_default();
        WaitRow {
            kind: wait.kind.name(),
            rank: wait.waiter.rank,
            call: wait.spot.name.clone(),
            file: wait.spot.file.clone(),
            line: wait.spot.line,
            cause_rank: wait.cause.and_then(|cause| cause.rank),
            root_rank: root.and_then(|root| root.location.rank),
            time_s: wait.time_s,
            calls: wait.calls,
            function: wait.spot.function.clone(),
            site: wait.spot.site.as_ref().map(|site| site.number),
            thread: wait.waiter.thread,
            cause_thread: wait.cause.map(|cause| cause.thread),
            root_thread: root.map(|root| root.location.thread),
            root_call: root.and_then(|root| root.spot.name.clone()),
            root_function,
            root_file,
            root_line,
            process: wait.waiter.process,
            job: job.job,
        }
    })
}

/// In order of job, the longest first.
pub fn rows(analysis: &Analysis) -> Vec<WaitRow> {
    analysis.waits().jobs.iter().flat_map(|job| of_job(analysis, job)).collect()
}
