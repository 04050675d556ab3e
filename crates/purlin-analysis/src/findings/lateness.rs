//! Ranks that keep others waiting, as the profile shows them: they are longer outside MPI.

use super::comparison::{Comparison, the_others};
use super::culprit::{Basis, Culprit, samples};
use super::ranks::{Rank, Ranks, mean};
use super::wording::{agreeing, call_at, capital, place, seconds, who};
use super::{Finding, Nature, Source, is_worth_telling, traced};
use crate::Analysis;
use crate::mpi::Site;
use crate::mpi::is_poll;
use crate::units::count;
use purlin_format::records::Role;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Equal work on equal cores still differs by some percent.
const LEAST_SHARE_OF_WORK: f64 = 0.08;
/// Where the others spend this share of the late rank's time in its function, they do the same job.
const SAME_JOB: f64 = 0.15;

/// How the others wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Waiting {
    Together,
    ForSender,
    ForReceiver,
}

impl Waiting {
    pub fn kind(self) -> &'static str {
        match self {
            Waiting::Together => "imbalance",
            Waiting::ForSender => "late-sender",
            Waiting::ForReceiver => "late-receiver",
        }
    }

    /// Such as `Rank 2 arrives late`.
    pub fn headline(self, ranks: &[u32]) -> String {
        let verb = match self {
            Waiting::Together => "arrive",
            Waiting::ForSender => "send",
            Waiting::ForReceiver => "receive",
        };
        format!("{} {verb}{} late", capital(&who(ranks)), agreeing(ranks, "s", ""))
    }

    pub fn next_step(self, source: &Source) -> String {
        let work = place(source).map_or("that work".into(), |place| format!("the work of {place}"));
        match self {
            Waiting::Together => format!("Share {work} out evenly among the ranks."),
            Waiting::ForSender => format!(
                "Share {work} out, or send before it, or give the receivers work to do between \
                 MPI_Irecv and MPI_Wait."
            ),
            Waiting::ForReceiver => format!(
                "Share {work} out, or post the receives before it, or let the senders go on with \
                 MPI_Isend."
            ),
        }
    }

    fn at(site: &Site, late: &Rank) -> Waiting {
        let sends = |rank: &Rank| {
            rank.sites.values().any(|at| at.sending > 0 && at.site.role == Role::PointToPoint)
        };
        match site.role {
            Role::PointToPoint if site.call.to_lowercase().ends_with("send") => {
                Waiting::ForReceiver
            }
            Role::Completion if !sends(late) => Waiting::ForReceiver,
            Role::PointToPoint | Role::Completion => Waiting::ForSender,
            _ => Waiting::Together,
        }
    }
}

/// A job's ranks, split by whether they are late.
pub struct Split<'a> {
    pub worst: &'a Rank,
    pub late: Vec<&'a Rank>,
    pub others: Vec<&'a Rank>,
    /// The greatest time less the mean.
    pub gain_s: f64,
    /// The greatest time less the others' mean.
    pub excess_s: f64,
}

impl Split<'_> {
    pub fn by<'a>(ranks: &'a Ranks, time_s: fn(&Rank) -> f64) -> Option<Split<'a>> {
        let worst = ranks.all.iter().rev().max_by(|a, b| time_s(a).total_cmp(&time_s(b)))?;
        let (most_s, mean_s) = (time_s(worst), mean(&ranks.all, time_s));
        let (late, others): (Vec<_>, Vec<_>) =
            ranks.all.iter().partition(|rank| time_s(rank) > (most_s + mean_s) / 2.0);
        let (gain_s, excess_s) = (most_s - mean_s, most_s - mean(others.iter().copied(), time_s));
        let stands_out = is_worth_telling(gain_s, ranks.length_s)
            && gain_s.min(excess_s - worst.doubt_s) >= LEAST_SHARE_OF_WORK * most_s;
        stands_out.then_some(Split { worst, late, others, gain_s, excess_s })
    }

    fn numbers(&self) -> Vec<u32> {
        self.late.iter().map(|rank| rank.rank).collect()
    }

    /// The sites at which the others spend longer than the worst rank, and by how much on average.
    fn waits(&self) -> Vec<(Arc<Site>, f64)> {
        let mut waits = BTreeMap::new();
        for (number, calls) in self.others.iter().flat_map(|rank| &rank.sites) {
            let own_s = self.worst.sites.get(number).map_or(0.0, |calls| calls.time_s);
            waits.entry(number).or_insert((calls.site.clone(), -own_s)).1 +=
                calls.time_s / self.others.len() as f64;
        }
        let mut waits = Vec::from_iter(waits.into_values());
        waits.retain(|(_, wait_s)| *wait_s >= 0.1 * self.excess_s);
        waits.sort_by(|a, b| b.1.total_cmp(&a.1));
        waits
    }

    /// Such as `They wait for it in MPI_Allreduce (solver.c:21).`
    fn waiting(&self, waits: &[(Arc<Site>, f64)]) -> String {
        let subject = match self.others[..] {
            [other] => format!("Rank {} waits", other.rank),
            _ => "They wait".into(),
        };
        let object = match (&self.late[..], &self.others[..]) {
            ([_], _) => "it",
            (_, [_]) => "them",
            _ => "these",
        };
        let calls = waits.iter().take(2).filter(|(_, wait_s)| *wait_s >= 0.5 * waits[0].1);
        let calls = calls.map(|(site, _)| call_at(&site.call, &Source::from(&**site)));
        match Vec::from_iter(calls).join(" and ") {
            calls if calls.is_empty() => {
                format!("{subject} for {object} in many places, or at the end.")
            }
            calls => format!("{subject} for {object} in {calls}."),
        }
    }

    /// Such as `it spends 4.1 s in poly (solver.c:11), the others 1.0 s`.
    fn spending(&self, doing: &str, time_s: impl Fn(&Rank) -> f64) -> String {
        let about = |ranks: &[&Rank]| {
            let times = Vec::from_iter(ranks.iter().map(|rank| time_s(rank)));
            let mean_s = times.iter().sum::<f64>() / times.len() as f64;
            let is_even = times.iter().all(|time_s| (time_s - mean_s).abs() < 0.1 * self.excess_s);
            match mean_s {
                0.0 => ("none".into(), ""),
                _ => (seconds(mean_s), if is_even { "" } else { " on average" }),
            }
        };
        let ((ours, our_note), (theirs, their_note)) = (about(&self.late), about(&self.others));
        let subject = if self.late.len() > 1 { "each" } else { "it" };
        let others = the_others(&self.others);
        // `rank 0 60 ms` would run two numbers together.
        let only = if self.others.len() == 1 && theirs != "none" { " only" } else { "" };
        format!("{subject} spends {ours}{our_note} {doing}, {others}{only} {theirs}{their_note}")
    }
}

/// The ranks that have more work than the others.
pub fn of_work(analysis: &Analysis, ranks: &Ranks) -> Option<Finding> {
    let mut split = Split::by(ranks, Rank::work_s)?;
    let mut evidence = Vec::new();
    let culprit = Culprit::find(analysis, split.worst, &split.others, split.excess_s);
    let (mut doing, mut is_same_job) = (split.spending("outside MPI", Rank::work_s), false);
    if let Some(culprit) = &culprit {
        let times = ranks.all.iter().map(|rank| (rank.process, culprit.time_s(analysis, rank)));
        let times: BTreeMap<_, _> = times.collect();
        let time_s = |rank: &Rank| times[&rank.process];
        let (most_s, others_s) = (time_s(split.worst), mean(split.others.clone(), time_s));
        let elsewhere: Vec<_> = split
            .late
            .extract_if(.., |rank| time_s(rank) < (most_s + others_s) / 2.0)
            .map(|rank| rank.rank)
            .collect();
        evidence.push(capital(&split.spending("outside MPI in all", Rank::work_s)) + ".");
        if !elsewhere.is_empty() {
            evidence.push(format!("Late too, in other code: {}.", who(&elsewhere)));
        }
        let place = place(&culprit.source).unwrap_or_default();
        doing = split.spending(&format!("in {place}"), time_s);
        is_same_job = others_s >= SAME_JOB * most_s;
        if culprit.basis == Basis::Samples {
            let samples = count(samples(analysis, split.worst));
            evidence
                .push(format!("The latest rank's time by function rests on {samples} samples."));
        }
    }

    let waits = split.waits();
    let how = match waits.first() {
        Some((site, _)) if !is_same_job => Waiting::at(site, split.worst),
        _ => Waiting::Together,
    };
    evidence.extend(waits.iter().take(3).map(|(site, wait_s)| {
        let call = call_at(&site.call, &Source::from(&**site));
        format!("In {call} a punctual rank spends {} more than a late one.", seconds(*wait_s))
    }));
    let comparison = Comparison::of(analysis, &split.late, &split.others, split.excess_s);
    evidence.extend(comparison.evidence);
    let is_sampled = !analysis.run.processes[split.worst.process].samples.threads.is_empty();
    if !is_sampled && split.worst.doubt_s > 0.0 {
        evidence
            .push("The ranks outnumber their CPUs, so these times include waits for one.".into());
    }

    let (numbers, waiting) = (split.numbers(), split.waiting(&waits));
    let reason = comparison.reason.map(|reason| format!(" {reason}")).unwrap_or_default();
    let source = culprit.map(|culprit| culprit.source).unwrap_or_default();
    Some(Finding {
        kind: how.kind(),
        job: ranks.job.number,
        rank: Some(split.worst.rank),
        gain_s: split.gain_s,
        text: format!("{}: {doing}. {waiting}{reason}", how.headline(&numbers)),
        remedy: "Balancing it",
        evidence,
        next_step: match comparison.next_step {
            Some(step) => step.into(),
            None if source.function.is_none() && !is_sampled => {
                "Run it with sampling, which is on unless --no-sample is given, to see the code."
                    .into()
            }
            None => how.next_step(&source),
        },
        nature: Nature::Lateness {
            is_polled: waits.first().is_some_and(|(site, _)| is_poll(&site.call)),
            cause: format!("{}: {doing}.", how.headline(&numbers)),
            waiting,
        },
        ranks: numbers,
        source,
    })
}

/// The ranks that are late only for want of a CPU. This is no finding, but evidence for one.
pub fn of_lost_cpu(ranks: &Ranks) -> Option<Finding> {
    let split = Split::by(ranks, |rank| rank.outside_s)?;
    let doing = split.spending("outside MPI", |rank| rank.outside_s);
    Some(Finding {
        job: ranks.job.number,
        ranks: split.numbers(),
        gain_s: split.gain_s,
        evidence: vec![format!(
            "{}: {doing}. {}",
            Waiting::Together.headline(&split.numbers()),
            split.waiting(&split.waits())
        )],
        nature: Nature::Symptom,
        ..Finding::default()
    })
}

pub fn detect(analysis: &Analysis) -> Vec<Finding> {
    let of_job = |ranks| {
        let in_totals = of_work(analysis, &ranks).or_else(|| of_lost_cpu(&ranks));
        traced::complete(analysis, &ranks, in_totals)
    };
    Ranks::of_jobs(analysis).flat_map(of_job).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::job::Job;

    /// The late ranks and the gain among 10,000 with these times outside MPI, and without a CPU.
    fn split(times_s: impl Fn(u32) -> (f64, f64)) -> Option<(Vec<u32>, f64)> {
        let rank = |rank| {
            let ((outside_s, lost_s), sites) = (times_s(rank), BTreeMap::new());
            Rank {
                process: rank as usize,
                rank,
                thread: 0,
                outside_s,
                lost_s,
                doubt_s: 0.0,
                mpi_lost_share: None,
                sites,
            }
        };
        let job = Job { number: 0, processes: 0..10_000, size: Some(10_000) };
        let ranks = Ranks { job: &job, length_s: 5.0, all: (0..10_000).map(rank).collect() };
        Split::by(&ranks, Rank::work_s).map(|split| (split.numbers(), split.gain_s))
    }

    #[test]
    fn two_late_ranks_stand_out_of_ten_thousand_and_scatter_or_a_lost_cpu_does_not() {
        let (late, gain_s) = split(|rank| (if rank % 5000 == 7 { 4.0 } else { 1.0 }, 0.0)).unwrap();
        assert_eq!(late, [7, 5007]);
        assert!((gain_s - 2.9994).abs() < 1e-9, "{gain_s}");
        assert_eq!(split(|rank| (4.0 + f64::from(rank % 7) / 10.0, 0.0)), None);
        assert_eq!(split(|rank| if rank == 7 { (4.0, 3.0) } else { (1.0, 0.0) }), None);
    }
}
