//! Many tiny messages, each of which pays the full latency.

use super::ranks::{Calls, Rank, Ranks};
use super::wording::{agreeing, call_at, capital, seconds, who};
use super::{Finding, Nature, Source};
use crate::Analysis;
use crate::units::{bytes, count, duration};
use purlin_format::records::Role;

const FEWEST_MESSAGES: u64 = 5000;
/// What a call takes beyond this, for each hop, is a wait for the other side and no latency.
pub const LONGEST_LATENCY_S: f64 = 10e-6;

pub fn detect(analysis: &Analysis) -> Vec<Finding> {
    let of_job = |ranks| [false, true].map(|collective| in_job(&ranks, collective));
    Ranks::of_jobs(analysis).flat_map(of_job).flatten().collect()
}

fn sites(rank: &Rank, collective: bool) -> impl Iterator<Item = &Calls> {
    rank.sites.values().filter(move |calls| match calls.site.role {
        Role::PointToPoint | Role::Completion => !collective && !calls.are_polls(),
        role => collective && role.is_collective(),
    })
}

fn sum(rank: &Rank, collective: bool, figure: fn(&Calls) -> u64) -> f64 {
    sites(rank, collective).map(|calls| figure(calls) as f64).sum()
}

fn in_job(ranks: &Ranks, collective: bool) -> Option<Finding> {
    let tiny = |rank: &Rank| sum(rank, collective, |calls| calls.tiny);
    let (sending, worst) = ranks.most_affected(tiny)?;
    if tiny(worst) < FEWEST_MESSAGES as f64 {
        return None;
    }
    let over_ranks =
        |figure| -> f64 { ranks.all.iter().map(|rank| sum(rank, collective, figure)).sum() };
    // The profile does not say which message a receive or a wait was for.
    let tiny_share = over_ranks(|calls| calls.tiny) / over_ranks(|calls| calls.sending);
    let hops = if collective { (ranks.all.len() as f64).log2().max(1.0) } else { 1.0 };
    let site_cost_s = |calls: &Calls, on_cpu: f64| {
        let share = match calls.sending {
            0 if calls.site.role == Role::Barrier => 0.0,
            0 => tiny_share,
            sending => calls.tiny as f64 / sending as f64,
        };
        share * (on_cpu * calls.time_s).min(calls.calls as f64 * hops * LONGEST_LATENCY_S)
    };
    let cost_s = |rank: &Rank| {
        let on_cpu = 1.0 - rank.mpi_lost_share.unwrap_or(0.0);
        sites(rank, collective).map(|calls| site_cost_s(calls, on_cpu)).sum::<f64>()
    };

    let busiest = sites(worst, collective).max_by_key(|calls| calls.tiny)?;
    let source = Source::from(&*busiest.site);
    let noun = if collective { "collectives" } else { "messages" };
    Some(Finding {
        kind: "tiny-messages",
        job: ranks.job.number,
        rank: Some(worst.rank),
        gain_s: ranks.shortening_s(cost_s),
        text: format!(
            "{} {} many tiny {noun}: {} of {} {}from {}.",
            capital(&who(&sending)),
            match collective {
                true => agreeing(&sending, "calls", "call"),
                false => agreeing(&sending, "sends", "send"),
            },
            count(busiest.tiny),
            bytes(busiest.tiny_bytes / busiest.tiny.max(1)),
            agreeing(&sending, "", &format!("on rank {}, ", worst.rank)),
            call_at(&busiest.site.call, &source),
        ),
        remedy: "Combining them",
        evidence: vec![format!(
            "Rank {} has {} {noun} under 256 B in all. With the calls that complete them they \
             take {}, or {} each.",
            worst.rank,
            count(tiny(worst) as u64),
            seconds(cost_s(worst)),
            duration(cost_s(worst) / tiny(worst)),
        )],
        next_step: match collective {
            true => "Put several values into one collective, or call it less often.",
            false => {
                "Pack the values for each peer into one buffer, or describe them with a derived \
                 datatype, and send it once."
            }
        }
        .into(),
        nature: Nature::Communication,
        source,
        ranks: sending,
    })
}
