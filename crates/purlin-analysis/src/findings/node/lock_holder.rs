//! Who holds the lock that others wait for.

use super::greatest;
use super::subject::Subject;
use crate::findings::wording::{place, seconds};
use purlin_format::event::Event;
use purlin_format::records::{Paradigm, Role};
use std::collections::HashMap;

/// `critical` is a critical section's entry, whose body the profile knows. Other locks take a trace.
pub fn sentence(subject: &Subject, critical: Option<usize>) -> Option<String> {
    match critical {
        Some(entry) => in_section(subject, entry),
        None if subject.process.image.trace => in_trace(subject),
        None => Some("With --trace, this also says which thread holds the lock.".into()),
    }
}

fn in_section(subject: &Subject, entry: usize) -> Option<String> {
    let (process, regions) = (subject.process, subject.analysis.regions());
    let entry = &regions[entry];
    let is_body = |node| {
        let region = process.nodes.get(&node).and_then(|it| regions.of(subject.number, it.region));
        region.is_some_and(|it| {
            it.role == Role::CriticalBody && (&it.file, it.line) == (&entry.file, entry.line)
        })
    };
    let mut held = HashMap::<_, u64>::new();
    for (node, calls) in process.calls.iter().filter(|(node, _)| is_body(**node)) {
        let sum = held.entry(process.nodes[node].thread).or_default();
        *sum = sum.saturating_add(calls.ticks);
    }
    let (thread, ticks) = held.into_iter().max_by_key(|&(thread, ticks)| (ticks, thread))?;
    let work = subject.threads.iter().flat_map(|thread| &thread.work);
    let hottest = subject.hottest(work.filter(|(node, _)| is_body(*node)).map(|(_, it)| *it));
    let function = hottest.first().and_then(|(source, _)| place(source));
    Some(format!(
        "Thread {} holds it longest, for {}{}.",
        process.thread_number(thread)?,
        seconds(subject.seconds(ticks)),
        function.map(|it| format!("; most of the work within it is in {it}")).unwrap_or_default(),
    ))
}

fn in_trace(subject: &Subject) -> Option<String> {
    let process = subject.process;
    let numbers: HashMap<_, _> =
        process.threads.iter().enumerate().map(|(number, it)| (it.record.tid, number)).collect();
    let mut held = vec![0.0; process.threads.len()];
    for (number, thread) in process.trace().threads.iter().enumerate() {
        let (mut entered, mut taken) = (None, HashMap::new());
        thread.for_each(|ticks, event| {
            // A POSIX lock names its holder to the one who waits; OpenMP's have their own events.
            let hold = match event {
                Event::Enter(_) => {
                    entered = Some(ticks);
                    None
                }
                Event::Acquire(it) if it.paradigm == Paradigm::OpenMp => {
                    taken.insert(it.lock, ticks);
                    None
                }
                Event::Acquire(it) => {
                    it.holder.and_then(|tid| numbers.get(&tid).copied()).zip(entered)
                }
                Event::Release(it) => Some(number).zip(taken.remove(&it.lock)),
                _ => None,
            };
            if let Some((holder, since)) = hold {
                held[holder] += subject.seconds(ticks.saturating_sub(since));
            }
        });
    }
    let holder = greatest(&subject.threads, |thread| held[thread.number()])?;
    let held_s = Some(held[holder.number()]).filter(|&time_s| time_s > 0.0)?;
    let function = subject.hottest(holder.samples()).first().and_then(|(source, _)| place(source));
    Some(format!(
        "Thread {} holds it longest, for {}{}.",
        holder.number(),
        seconds(held_s),
        function.map(|it| format!("; that thread works mostly in {it}")).unwrap_or_default(),
    ))
}
