//! Lock contention: threads that wait for a critical section, a mutex or another lock.

use super::subject::{Subject, Thread};
use super::teams::{Teams, source_of};
use super::{Fault, greatest, lock_holder, most};
use crate::findings::wording::{call_at, seconds};
use crate::findings::{Finding, Source};
use crate::owner::Owner;
use crate::regions::Tree;
use crate::text::base_name;
use crate::units::counted;
use purlin_format::records::Role;
use purlin_format::threads::LockSite;
use std::collections::BTreeMap;

/// By how much recording lengthens a critical section.
const RECORDING_S: f64 = 40e-9;
/// A thread that does no work and waits more seldom may use its lock as a signal.
const FEWEST_WAITS: u64 = 5;
/// Of the threads that wait for no lock, only the busiest can set the pace.
const MOST_BYSTANDERS: usize = 64;

pub struct Contention {
    gain_s: f64,
}

/// One of some threads that run side by side.
#[derive(Clone, Copy)]
struct Rival {
    work_s: f64,
    cpu_s: f64,
    wait_s: f64,
}

/// How much sooner the last would finish if none waited.
fn gain_among(rivals: &[Rival], cpus: usize) -> f64 {
    let crowded_s = rivals.iter().map(|rival| rival.cpu_s).sum::<f64>() / cpus as f64;
    let unhindered_s = most(rivals.iter().map(|rival| rival.work_s)).max(crowded_s);
    (most(rivals.iter().map(|rival| rival.work_s + rival.wait_s)) - unhindered_s).max(0.0)
}

fn gain_in_teams(subject: &Subject, teams: &Teams) -> f64 {
    let gains = teams.parts.values().map(|parts| {
        // A wait beyond the others' work is a spinning thread's wait for a CPU.
        let all_s: f64 = parts.iter().map(|part| part.work_s() + part.mpi_s).sum();
        let rivals = parts.iter().map(|part| Rival {
            work_s: part.work_s() + part.mpi_s,
            cpu_s: part.cpu_s,
            wait_s: part.lock_s.min(all_s - part.work_s() - part.mpi_s),
        });
        let recording_s = parts.iter().map(|part| part.critical_sections as f64 * RECORDING_S);
        (gain_among(&Vec::from_iter(rivals), subject.cpus()) - recording_s.sum::<f64>()).max(0.0)
    });
    gains.sum()
}

/// Threads that are started anew for each phase of the program gain in each.
fn gain_outside_teams(subject: &Subject, teams: &Teams) -> f64 {
    let mut waits = Vec::from_iter(subject.threads.iter().map(|thread| thread.activity.lock_s));
    teams.parts.values().flatten().for_each(|part| waits[part.thread] -= part.lock_s);
    let (mut waiters, mut bystanders): (Vec<_>, Vec<_>) =
        subject.threads.iter().partition(|thread| waits[thread.number()] > 1e-6);
    bystanders.sort_by(|a, b| b.work_s.total_cmp(&a.work_s));
    bystanders.truncate(MOST_BYSTANDERS);
    let life = |thread: &Thread| thread.life(subject.process);
    waiters.sort_by_key(|thread| life(thread));

    let longest = greatest(&waiters, |thread| waits[thread.number()]);
    let may_be_signal = longest.is_some_and(|thread| may_await_signal(subject, thread));
    let rival = |thread: &Thread, (start, end): (u64, u64)| {
        let (since, until) = life(thread);
        let share =
            until.min(end).saturating_sub(since.max(start)) as f64 / (until - since).max(1) as f64;
        let time = thread.activity;
        let awake_s = match may_be_signal && thread.is_main() {
            true => Some(time.span_s - time.thread_wait_s - time.lock_s - time.mpi_s),
            false => time.useful_s.filter(|_| thread.usage.is_none()),
        };
        Rival {
            work_s: share * (awake_s.unwrap_or(thread.work_s) + thread.activity.mpi_s),
            cpu_s: share * thread.work_s,
            wait_s: share * waits[thread.number()].max(0.0),
        }
    };
    let mut phases: Vec<((u64, u64), Vec<&Thread>)> = Vec::new();
    for thread in waiters {
        match phases.last_mut() {
            Some(((_, end), members)) if life(thread).0 < *end => {
                *end = life(thread).1.max(*end);
                members.push(thread);
            }
            _ => phases.push((life(thread), vec![thread])),
        }
    }
    let cpus = subject.cpus();
    let gains = phases.iter().map(|(window, members)| {
        let rivals = members.iter().chain(&bystanders).map(|thread| rival(thread, *window));
        gain_among(&Vec::from_iter(rivals), cpus)
    });
    gains.sum()
}

fn may_await_signal(subject: &Subject, thread: &Thread) -> bool {
    let id = subject.process.threads[thread.number()].record.id;
    let sites = subject.process.lock_sites.iter().filter(|(site, _)| site.thread == id);
    let waits = sites.fold(0, |sum: u64, (_, [waits, _])| sum.saturating_add(*waits));
    waits < FEWEST_WAITS && thread.work_s < 0.05 * thread.activity.lock_s
}

/// The waits at one line, over all threads.
#[derive(Default)]
struct Waits {
    calls: u64,
    time_s: f64,
    /// The number among the regions of a critical section's entry.
    critical: Option<usize>,
}

fn waits_by_line(subject: &Subject) -> BTreeMap<Source, Waits> {
    let mut lines: BTreeMap<Source, Waits> = BTreeMap::new();
    let mut add = |source, calls, ticks, critical| {
        let waits = lines.entry(source).or_default();
        waits.calls = waits.calls.saturating_add(calls);
        waits.time_s += subject.seconds(ticks);
        waits.critical = critical;
    };
    for (site, [waits, ticks]) in &subject.process.lock_sites {
        add(program_line(subject, site), *waits, *ticks, None);
    }
    let regions = subject.analysis.regions();
    for path in
        Tree::all_of(subject.number, subject.process, regions).iter().flat_map(|it| &it.paths)
    {
        if let (Role::Critical, Some(times)) = (regions[path.region].role, path.figures.times) {
            let source = source_of(&regions[path.region]);
            add(source, path.figures.calls, times.exclusive, Some(path.region));
        }
    }
    lines
}

/// The innermost line that is no standard library's.
fn program_line(subject: &Subject, site: &LockSite) -> Source {
    let stacks = &subject.analysis.stacks;
    let places = site.frames.iter().flat_map(|frame| {
        let address = stacks.address(subject.number, frame);
        let module = address.0.map_or("", |index| base_name(&stacks.modules[index].path));
        stacks.places_at(address).into_iter().map(move |(place, _)| (module, place))
    });
    let places = Vec::from_iter(places);
    let own = places.iter().find(|(module, place)| {
        let owner = Owner::of(module, &place.function, place.file.as_deref());
        matches!(owner, Owner::Executable | Owner::Library)
            && !place.function.starts_with("__gthread")
    });
    own.or(places.first()).map(|(_, place)| Source::from(place)).unwrap_or_default()
}

impl Fault for Contention {
    fn measure(subject: &Subject) -> Option<Self> {
        subject.threads.iter().any(|thread| thread.activity.lock_s > 0.0).then_some(())?;
        let teams = Teams::of(subject);
        Some(Self { gain_s: gain_in_teams(subject, &teams) + gain_outside_teams(subject, &teams) })
    }

    fn gain_s(&self) -> f64 {
        self.gain_s
    }

    fn tell(self, subject: &Subject) -> Option<Finding> {
        let lines = waits_by_line(subject);
        let (source, waits) = greatest(&lines, |(_, waits)| waits.time_s)?;
        let all_s: f64 = subject.threads.iter().map(|thread| thread.activity.lock_s).sum();
        // A wait that never ended is a hang, and `purlin status` tells of those.
        (lines.values().map(|waits| waits.time_s).sum::<f64>() >= 0.5 * all_s).then_some(())?;
        let longest = greatest(&subject.threads, |thread| thread.activity.lock_s)?;
        let lock = if waits.critical.is_some() { "a critical section" } else { "a lock" };
        let within = source.function.as_deref().filter(|_| source.line.is_some());
        let within = within.map(|name| format!(" in {}", crate::text::bare_function(name)));
        let mut evidence = vec![format!(
            "Over all threads, {} there wait for {}, of {} at all locks.",
            counted(waits.calls, "call"),
            seconds(waits.time_s),
            seconds(all_s.max(waits.time_s)),
        )];
        evidence.extend(lock_holder::sentence(subject, waits.critical));
        Some(Finding {
            kind: "lock-contention",
            text: format!(
                "The threads of {} take turns at {}: thread {} waits for {}.",
                subject.name(),
                call_at(&format!("{lock}{}", within.unwrap_or_default()), source),
                longest.number(),
                seconds(longest.activity.lock_s),
            ),
            remedy: "Ending the contention",
            evidence,
            next_step: match waits.critical {
                Some(_) => {
                    "Move the work out of the section, or replace it by a reduction or by `omp atomic`."
                }
                None => {
                    "Move the work out of the locked code, or give each thread data of its own and \
                     merge them at the end."
                }
            }
            .into(),
            source: source.clone(),
            ..Finding::default()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_are_gained_once_and_only_as_far_as_cpus_and_other_threads_allow() {
        let gain = |threads: &[(f64, f64)], cpus| {
            let rival = |&(work_s, wait_s)| Rival { work_s, cpu_s: work_s, wait_s };
            gain_among(&Vec::from_iter(threads.iter().map(rival)), cpus)
        };
        assert_eq!(gain(&[(1.0, 3.0); 4], 4), 3.0);
        assert_eq!(gain(&[(1.0, 0.0), (1.0, 1.0), (1.0, 2.0), (1.0, 3.0)], 4), 3.0);
        assert_eq!(gain(&[(1.0, 3.0); 4], 2), 2.0);
        assert_eq!(gain(&[(4.0, 0.0), (0.0, 4.0)], 2), 0.0);
    }
}
