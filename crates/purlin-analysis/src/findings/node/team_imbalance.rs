//! Imbalance in an OpenMP team: some threads work on while the others wait at a barrier.

use super::subject::Subject;
use super::teams::{Part, Teams, source_of};
use super::{Fault, greatest, most};
use crate::findings::wording::{call_at, place, seconds};
use crate::findings::{Finding, Source};
use crate::units::counted;

/// What a barrier may take by itself, if it has to wake a thread.
const BARRIER_S: f64 = 100e-6;
/// A team that waits for less of its time is as even as CPUs' speeds are.
const LEAST_SHARE: f64 = 0.08;

pub struct TeamImbalance {
    teams: Teams,
    /// Never empty.
    constructs: Vec<Uneven>,
}

struct Uneven {
    construct: usize,
    gain_s: f64,
    /// The thread that is always last. Without one, the delay moves from thread to thread.
    slowest: Option<Part>,
}

/// The time that a part's work would take on a core of its own.
fn own_pace_s(subject: &Subject, part: &Part) -> f64 {
    let lost_s = subject.threads[part.thread].queued_during(part.cpu_s);
    (part.work_s() - lost_s).max(part.cpu_s.min(part.work_s()))
}

fn mean(parts: &[Part], figure: impl Fn(&Part) -> f64) -> f64 {
    parts.iter().map(figure).sum::<f64>() / parts.len() as f64
}

impl Uneven {
    fn of(subject: &Subject, construct: usize, parts: &[Part]) -> Option<Uneven> {
        let pace_s = |part: &Part| own_pace_s(subject, part);
        let slowest = *greatest(parts, |part| pace_s(part))?;
        let waiting_s = mean(parts, |part| part.barrier_s);
        let crowded_s = parts.iter().map(|part| part.cpu_s).sum::<f64>() / subject.cpus() as f64;
        let is_one_team = parts.iter().all(|part| part.runs == slowest.runs);
        let steady_s = pace_s(&slowest) - mean(parts, pace_s).max(crowded_s);
        let steady_s = if is_one_team { steady_s.min(waiting_s) } else { 0.0 };
        // Threads also wait for one that has no CPU, or is in MPI, or waits for a lock.
        let held_up = |part: &Part| {
            subject.threads[part.thread].queued_s() + part.mpi_s + part.lock_s + part.other_s
        };
        let explained_s =
            parts.iter().map(held_up).sum::<f64>() + BARRIER_S * slowest.barriers as f64;
        let moving_s = waiting_s - explained_s;
        let is_steady = steady_s >= 0.7 * moving_s;
        let gain_s = steady_s.max(moving_s);
        (gain_s > LEAST_SHARE * (mean(parts, pace_s) + gain_s)).then_some(Uneven {
            construct,
            gain_s,
            slowest: is_steady.then_some(slowest),
        })
    }
}

impl Fault for TeamImbalance {
    fn measure(subject: &Subject) -> Option<Self> {
        let teams = Teams::of(subject);
        let uneven = |(&construct, parts): (&usize, &Vec<_>)| Uneven::of(subject, construct, parts);
        let constructs = Vec::from_iter(teams.parts.iter().filter_map(uneven));
        (!constructs.is_empty()).then_some(Self { teams, constructs })
    }

    fn gain_s(&self) -> f64 {
        self.constructs.iter().map(|uneven| uneven.gain_s).sum()
    }

    fn tell(self, subject: &Subject) -> Option<Finding> {
        let worst = greatest(&self.constructs, |uneven| uneven.gain_s)?;
        let parts = &self.teams.parts[&worst.construct];
        let construct = source_of(&subject.analysis.regions()[worst.construct]);
        let (region, name) = (call_at("the parallel region", &construct), subject.name());
        let cause = self.cause(subject, worst);
        let function = cause.as_ref().and_then(place).map(|it| format!(", mostly in {it}"));
        let function = function.unwrap_or_default();
        let waiting = seconds(mean(parts, |part| part.barrier_s));
        let text = match worst.slowest {
            Some(slowest) => {
                let others = parts.iter().filter(|part| part.thread != slowest.thread);
                let others = Vec::from_iter(others.copied());
                format!(
                    "Thread {} of {name} holds up its team in {region}: it works for {}{function}, the {} for {}.",
                    slowest.thread,
                    seconds(own_pace_s(subject, &slowest)),
                    if others.len() == 1 { "other" } else { "others" },
                    seconds(mean(&others, |part| own_pace_s(subject, part))),
                )
            }
            None => format!(
                "The threads of {name} hold each other up in {region}: now one works longer, \
                 now another{function}. Each waits for {waiting}."
            ),
        };
        let mut evidence = vec![format!(
            "In {} of the region, its {} threads wait at barriers for {waiting} on average, and for up to {}.",
            counted(parts.iter().map(|part| part.runs).max()?, "run"),
            parts.len(),
            seconds(most(parts.iter().map(|part| part.barrier_s))),
        )];
        if let more @ 1.. = self.constructs.len() as u64 - 1 {
            let rest = seconds(self.gain_s() - worst.gain_s);
            evidence.push(format!("Of the gain, {rest} lie in {}.", counted(more, "other region")));
        }
        Some(Finding {
            kind: "thread-imbalance",
            source: cause.unwrap_or(construct),
            text,
            remedy: "Balancing the team",
            evidence,
            next_step: "Give the loop `schedule(dynamic)` or smaller chunks, and share out what \
                        one thread does in `single` or `master`."
                .into(),
            ..Finding::default()
        })
    }
}

impl TeamImbalance {
    /// The function in which the slowest thread spends most more than the others do.
    fn cause(&self, subject: &Subject, uneven: &Uneven) -> Option<Source> {
        let hottest = |is_wanted: &dyn Fn(usize) -> bool| {
            let threads = subject.threads.iter().filter(|thread| is_wanted(thread.number()));
            let work = threads.flat_map(|thread| &thread.work);
            let within =
                work.filter(|(node, _)| self.teams.construct_of(*node) == Some(uneven.construct));
            subject.hottest(within.map(|&(_, sampled)| sampled))
        };
        let is_slow = |thread| uneven.slowest.is_none_or(|slowest| slowest.thread == thread);
        let theirs = hottest(&|thread| !is_slow(thread));
        let others = (self.teams.parts[&uneven.construct].len() - 1) as f64;
        let excess = hottest(&is_slow).into_iter().map(|(source, time_s)| {
            let same = theirs.iter().find(|(other, _)| other.function == source.function);
            (source, time_s - same.map_or(0.0, |(_, time_s)| time_s / others))
        });
        let (source, excess_s) = greatest(excess, |(_, excess_s)| *excess_s)?;
        (excess_s >= 0.5 * uneven.gain_s).then_some(source)
    }
}
