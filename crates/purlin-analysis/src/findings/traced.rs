//! What a trace adds on late ranks: chains of waits, and lateness that the totals hide.

use super::lateness::Waiting;
use super::ranks::{Rank, Ranks, mean};
use super::tiny_messages::LONGEST_LATENCY_S;
use super::wording::{agreeing, call_at, capital, place, seconds, who};
use super::{Finding, Nature, Source};
use crate::Analysis;
use crate::mpi::is_poll;
use crate::units::counted;
use crate::waits::{JobWaits, Kind, Root, Spot, Wait};
use std::collections::{BTreeMap, BTreeSet};

/// Ranks with equal work still arrive at different times in each step.
const LEAST_SHARE: f64 = 0.1;
/// Among many ranks, the times without a CPU overlap, and at most this many add up.
const MOST_LOSSES: f64 = 4.0;

/// A first cause, with the waits that it led to.
struct Delay<'a> {
    root: &'a Root,
    rank: u32,
    waits: Vec<&'a Wait>,
}

impl Delay<'_> {
    /// The gain from the part that is the root's own work, and no latency of messages.
    fn gain_s(&self) -> f64 {
        let calls: f64 = self.waits.iter().map(|wait| wait.calls as f64).sum();
        let in_mpi = self.root.spots.iter().filter(|excess| excess.what.site.is_some());
        let own_share = 1.0 - in_mpi.map(|excess| excess.share).sum::<f64>();
        if self.root.total_s < calls * LONGEST_LATENCY_S {
            0.0
        } else {
            self.root.gain_s * own_share
        }
    }

    /// The code that holds most of the delay, and its lines' shares.
    fn lines(&self, analysis: &Analysis) -> Vec<(Source, f64)> {
        let code = &analysis.samples().code;
        let sampled = self.root.stacks.iter().map(|excess| {
            let line = code.program_line(excess.what);
            let function = Some(code.function(line).name.clone());
            (
                Source { function, file: code[line].file.clone(), line: code[line].line },
                excess.share,
            )
        });
        let regions = self.root.spots.iter().filter(|excess| excess.what.region.is_some());
        let regions = regions.map(|excess| {
            (Source { function: excess.what.name.clone(), ..source_of(&excess.what) }, excess.share)
        });
        let sampled = Vec::from_iter(sampled);
        if sampled.iter().map(|(_, share)| share).sum::<f64>() < 0.3 {
            regions.collect()
        } else {
            sampled
        }
    }
}

fn source_of(spot: &Spot) -> Source {
    Source { function: spot.function.clone(), file: spot.file.clone(), line: spot.line }
}

fn call_of(spot: &Spot) -> String {
    call_at(spot.name.as_deref().unwrap_or("MPI"), &source_of(spot))
}

/// The key with the greatest sum.
fn heaviest<K: Ord>(weights: impl IntoIterator<Item = (K, f64)>) -> Option<K> {
    let mut sums = BTreeMap::new();
    weights.into_iter().for_each(|(key, weight)| *sums.entry(key).or_insert(0.0) += weight);
    sums.into_iter().rev().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(key, _)| key)
}

fn delays(waits: &JobWaits) -> Vec<Delay<'_>> {
    let mut by_root = vec![Vec::new(); waits.roots.len()];
    for wait in &waits.waits {
        if let Some(own) = wait.root.and_then(|root| by_root.get_mut(root)) {
            own.push(wait);
        }
    }
    let roots = waits.roots.iter().zip(by_root).filter(|(root, _)| root.is_mpi);
    roots
        .filter_map(|(root, waits)| Some(Delay { root, rank: root.location.rank?, waits }))
        .collect()
}

/// Sentences on the waits that these delays led to.
fn evidence(delays: &[&Delay], late: &[u32]) -> Vec<String> {
    let waits = || delays.iter().flat_map(|delay| &delay.waits);
    let total_s: f64 = waits().map(|wait| wait.time_s).sum();
    let calls = waits().map(|wait| wait.calls).fold(0, u64::saturating_add);
    let mut chained = BTreeMap::<u32, f64>::new();
    for delay in delays {
        let indirect = delay.waits.iter().filter(|wait| wait.cause != Some(delay.root.location));
        for (rank, time_s) in indirect.filter_map(|wait| Some((wait.waiter.rank?, wait.time_s))) {
            *chained.entry(rank).or_default() += time_s;
        }
    }
    let most_s = chained.values().copied().fold(0.0, f64::max);
    chained.retain(|_, time_s| *time_s >= 0.1 * most_s);
    let (chained_s, object) = (chained.values().sum::<f64>(), agreeing(late, "it", "them"));
    let chained = Vec::from_iter(chained.into_keys());
    let all = format!(
        "The trace follows {} of waiting, summed over ranks and {}, back to {object}.",
        seconds(total_s),
        counted(calls, "call"),
    );
    let chain = format!(
        "{} {} for {object} through other ranks, which only pass the delay on: {} of that.",
        capital(&who(&chained)),
        agreeing(&chained, "waits", "wait"),
        seconds(chained_s),
    );
    [(total_s > 0.0, all), (chained_s > 0.1 * total_s, chain)]
        .into_iter()
        .filter_map(|(holds, sentence)| holds.then_some(sentence))
        .collect()
}

/// Adds the trace's evidence to what the totals have shown, and finds what they have not.
pub fn complete(analysis: &Analysis, ranks: &Ranks, mut known: Option<Finding>) -> Vec<Finding> {
    let Some(waits) = analysis.waits().of_job(ranks.job.number) else {
        return Vec::from_iter(known);
    };
    let delays = delays(waits);
    let late = known.as_ref().filter(|known| known.nature != Nature::Symptom);
    let (late, mut told_s) = late.map(|it| (it.ranks.clone(), it.gain_s)).unwrap_or_default();
    let is_late = |delay: &&Delay| late.binary_search(&delay.rank).is_ok();
    if let Some(known) = &mut known {
        known.evidence.extend(evidence(&Vec::from_iter(delays.iter().filter(is_late)), &late));
    }

    let mut by_function = BTreeMap::<_, Vec<&Delay>>::new();
    for delay in &delays {
        let lines = delay.lines(analysis).into_iter();
        let function = heaviest(lines.map(|(source, share)| (source.function, share)));
        by_function.entry(function.flatten()).or_default().push(delay);
    }
    let sum = |delays: &[&Delay]| delays.iter().map(|delay| delay.gain_s()).sum::<f64>();
    let mut groups = Vec::from_iter(by_function);
    groups.sort_by(|a, b| sum(&b.1).total_cmp(&sum(&a.1)));
    let all_s: f64 = groups.iter().map(|(_, group)| sum(group)).sum();
    let noise_share = noise_s(ranks) / all_s.max(f64::MIN_POSITIVE);

    let mut findings = Vec::new();
    for (function, group) in groups {
        let told_here_s = told_s.min(sum(&Vec::from_iter(group.iter().copied().filter(is_late))));
        told_s -= told_here_s;
        let gain_s = sum(&group) * (1.0 - noise_share) - told_here_s;
        if gain_s < LEAST_SHARE * ranks.length_s {
            continue;
        }
        let is_same = |known: &&mut Finding| !late.is_empty() && known.source.function == function;
        match known.as_mut().filter(is_same) {
            Some(known) => {
                known.gain_s += gain_s;
                known.evidence.push(format!(
                    "Other ranks are late there in other steps, which is {} of the gain.",
                    seconds(gain_s)
                ));
            }
            None => findings.extend(in_steps(analysis, ranks, &group, gain_s)),
        }
    }
    known.into_iter().chain(findings).collect()
}

/// The mean waiting that ranks without a CPU may have caused.
fn noise_s(ranks: &Ranks) -> f64 {
    let loss_s = |rank: &Rank| rank.lost_s.max(rank.doubt_s);
    let size = ranks.all.len() as f64;
    let most_s = ranks.all.iter().map(loss_s).fold(0.0, f64::max);
    (mean(&ranks.all, loss_s) * (size - 1.0)).min(MOST_LOSSES * most_s)
}

/// Lateness in some steps or phases, which other steps make up for.
fn in_steps(analysis: &Analysis, ranks: &Ranks, group: &[&Delay], gain_s: f64) -> Option<Finding> {
    let mut by_rank = BTreeMap::<u32, f64>::new();
    group.iter().for_each(|delay| *by_rank.entry(delay.rank).or_default() += delay.gain_s());
    let worst = heaviest(by_rank.clone())?;
    let late = by_rank.iter().filter(|(_, gain_s)| **gain_s >= 0.25 * by_rank[&worst]);
    let late = Vec::from_iter(late.map(|(rank, _)| *rank));
    let source = heaviest(group.iter().flat_map(|delay| {
        delay.lines(analysis).into_iter().map(|(source, share)| (source, share * delay.gain_s()))
    }));
    let source = source.unwrap_or_default();

    let waits = || group.iter().flat_map(|delay| &delay.waits);
    let how = heaviest(waits().map(|wait| match wait.kind {
        Kind::LateSender => (Waiting::ForSender, wait.time_s),
        Kind::LateReceiver => (Waiting::ForReceiver, wait.time_s),
        _ => (Waiting::Together, wait.time_s),
    }))?;
    let is_polled = |wait: &Wait| wait.spot.site.as_deref().is_some_and(|site| is_poll(&site.call));
    let (call, is_polled) =
        heaviest(waits().map(|wait| ((call_of(&wait.spot), is_polled(wait)), wait.time_s)))?;
    let arrival = heaviest(group.iter().map(|delay| (call_of(&delay.root.spot), delay.gain_s())))?;
    let waiters = BTreeSet::from_iter(waits().filter_map(|wait| wait.waiter.rank));
    let wait_s = waits().map(|wait| wait.time_s).sum::<f64>() / waiters.len().max(1) as f64;

    let cause = format!(
        "{} {}, after {}.",
        how.headline(&late),
        agreeing(&late, "in some steps", "by turns"),
        place(&source).unwrap_or(format!("the code before {arrival}")),
    );
    let waiting = format!("A waiting rank spends {} on that, most in {call}.", seconds(wait_s));
    let mut evidence = evidence(group, &late);
    evidence.push("The ranks' totals do not show it: only the trace does.".into());
    Some(Finding {
        kind: how.kind(),
        job: ranks.job.number,
        rank: Some(worst),
        ranks: late,
        gain_s,
        text: format!("{cause} {waiting}"),
        remedy: "Balancing each step",
        evidence,
        next_step: match how {
            Waiting::Together => {
                "Share each step's work out evenly, or synchronise less often, so that a rank \
                 can catch up."
                    .into()
            }
            _ => how.next_step(&source),
        },
        nature: Nature::Lateness { cause, waiting, is_polled },
        source,
    })
}
