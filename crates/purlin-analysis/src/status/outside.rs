//! What a process does outside MPI.

use super::glance::Seen;
use crate::Analysis;
use crate::findings::{Source, wording};
use crate::samples::Activity;
use purlin_format::live::Ending;
use purlin_format::read::{Process, ThreadInfo};
use purlin_format::records::{NodeId, Role, ThreadId};
use purlin_format::samples::Sample;
use purlin_format::system::Task;
use std::collections::{HashMap, HashSet};

/// Where a process is outside MPI: by its newest samples, its open regions, or all its samples.
pub fn place(analysis: &Analysis, number: usize, seen: Option<&Seen>) -> Option<String> {
    let process = &analysis.run.processes[number];
    let main = process.threads.first()?.record.id;
    let region = innermost_open(process, main).and_then(|node| {
        let regions = analysis.regions();
        let region = &regions[regions.index_of(number, process.nodes[&node].region)?];
        Some(format!("in {}", region.name))
    });
    match seen {
        Some(seen) => {
            let now = hottest(analysis, number, Some(seen)).map(|place| format!("in {place}"));
            let is_idle = !process.samples.threads.is_empty()
                && process
                    .samples
                    .stacks
                    .iter()
                    .all(|(place, stack)| seen.sampled_ns.get(place) == Some(&stack.cpu_ns));
            now.or(region).or(is_idle.then(|| "using no CPU".into()))
        }
        None => region.or_else(|| {
            hottest(analysis, number, None).map(|place| format!("with most CPU time in {place}"))
        }),
    }
}

/// The program's function with the most samples, of those since an earlier look.
fn hottest(analysis: &Analysis, number: usize, since: Option<&Seen>) -> Option<String> {
    let samples = analysis.samples();
    let stacks = analysis.run.processes[number].samples.stacks.iter();
    let new = stacks.filter_map(|(&place, stack)| {
        let before = since.and_then(|seen| seen.sampled_ns.get(&place)).copied().unwrap_or(0);
        let mut sampled = samples.of_event(number, &Sample { place, cpu_ns: 0 })?.clone();
        sampled.amount.nanoseconds = stack.cpu_ns.checked_sub(before).filter(|&ns| ns > 0)?;
        (sampled.activity == Activity::Compute).then_some(sampled)
    });
    let code = &samples.code;
    let line = code.by_program_function(&Vec::from_iter(new)).first()?.hottest;
    let function = Some(code.function(line).name.clone());
    wording::place(&Source { function, file: code[line].file.clone(), line: code[line].line })
}

fn innermost_open(process: &Process, thread: ThreadId) -> Option<NodeId> {
    let mut open =
        process.calls.iter().rev().filter(|(_, calls)| calls.open).map(|(&node, _)| node);
    open.find(|node| process.nodes.get(node).is_some_and(|it| it.thread == thread))
}

/// Whether a thread is neither in MPI, nor ended, nor waiting for the process's other threads.
pub fn has_free_thread(process: &Process) -> bool {
    let open = process.calls.iter().filter(|(_, calls)| calls.open);
    // A callee has a higher number, so each thread's innermost node stays.
    let innermost: HashMap<ThreadId, NodeId> =
        open.filter_map(|(&node, _)| Some((process.nodes.get(&node)?.thread, node))).collect();
    let waits = |node| {
        process.region_of(node).is_some_and(|region| {
            let name = String::from_utf8_lossy(&region.name);
            let has_limit = ["timed", "clock"].iter().any(|word| name.contains(word));
            let roles = [Role::ThreadWait, Role::Lock, Role::Condition, Role::ThreadBarrier];
            let openmp = [Role::ImplicitBarrier, Role::Critical, Role::TaskWait, Role::Ordered];
            !has_limit && (roles.contains(&region.role) || openmp.contains(&region.role))
        })
    };
    let waiting: HashSet<_> =
        innermost.iter().filter(|(_, node)| waits(**node)).map(|it| it.0).collect();
    let exists = |thread: &ThreadInfo| {
        let task = || Task::of(format_args!("{}/task/{}", process.image.pid, thread.record.tid));
        process.ending != Ending::Running || task().is_some()
    };
    process.threads.iter().any(|thread| {
        thread.pending.is_none()
            && thread.idle_since.is_none()
            && !waiting.contains(&thread.record.id)
            && exists(thread)
    })
}
