//! Polling: tests and probes that mostly find nothing.

use super::ranks::{Calls, Rank, Ranks, mean};
use super::wording::{agreeing, call_at, capital, percent, seconds, who};
use super::{Finding, Nature, Source};
use crate::Analysis;
use crate::units::{count, duration};
use purlin_format::records::Role;

const FEWEST_POLLS: u64 = 1000;
/// With fewer for each message, the polls are how the messages are received.
const POLLS_PER_MESSAGE: u64 = 10;

pub fn detect(analysis: &Analysis) -> Vec<Finding> {
    Ranks::of_jobs(analysis).filter_map(|ranks| in_job(&ranks)).collect()
}

fn polls(rank: &Rank) -> impl Iterator<Item = &Calls> {
    rank.sites.values().filter(|calls| calls.are_polls())
}

/// The calls that start something which a poll could find.
fn operations(rank: &Rank) -> u64 {
    let starts = |calls: &&Calls| {
        !calls.are_polls()
            && (calls.site.role == Role::PointToPoint || calls.site.role.is_collective())
    };
    total(rank.sites.values().filter(starts))
}

fn total<'a>(sites: impl Iterator<Item = &'a Calls>) -> u64 {
    sites.map(|calls| calls.calls).fold(0, u64::saturating_add)
}

fn cost_s(rank: &Rank) -> f64 {
    let fewest = FEWEST_POLLS.max(operations(rank).saturating_mul(POLLS_PER_MESSAGE));
    if total(polls(rank)) < fewest { 0.0 } else { polls(rank).map(|calls| calls.time_s).sum() }
}

/// Time without a CPU cannot be given to work, and has a finding of its own.
fn cpu_cost_s(rank: &Rank) -> f64 {
    cost_s(rank) * (1.0 - rank.mpi_lost_share.unwrap_or(0.0))
}

fn in_job(ranks: &Ranks) -> Option<Finding> {
    let (polling, worst) = ranks.most_affected(cost_s).filter(|(_, worst)| cost_s(worst) > 0.0)?;
    let costliest = polls(worst).max_by(|a, b| a.time_s.total_cmp(&b.time_s))?;
    let source = Source::from(&*costliest.site);
    // Polls either hold up a busy rank, or fill the time of one that could take on work.
    let (shortening_s, idle_s) = (ranks.shortening_s(cpu_cost_s), mean(&ranks.all, cpu_cost_s));
    let holds_up = shortening_s >= idle_s / 2.0;
    let (all, time_s) = (total(polls(worst)), cost_s(worst));
    let call = call_at(&costliest.site.call, &source);
    let spent = match costliest.time_s >= 0.9 * time_s {
        true => {
            format!("{} in {} calls of {call}", seconds(costliest.time_s), count(costliest.calls))
        }
        false => format!("{} in {} polls, most of all in {call}", seconds(time_s), count(all)),
    };
    Some(Finding {
        kind: "polling",
        job: ranks.job.number,
        rank: Some(worst.rank),
        gain_s: if holds_up { shortening_s } else { idle_s },
        text: format!(
            "{} {}: {} spends {spent}.",
            capital(&who(&polling)),
            agreeing(&polling, "polls", "poll"),
            agreeing(&polling, "it", &who(&[worst.rank])),
        ),
        remedy: if holds_up { "Polling less" } else { "Giving that time to work" },
        evidence: vec![
            format!(
                "Rank {} polls {} times, against {} sends, receives and collectives.",
                worst.rank,
                count(all),
                count(operations(worst)),
            ),
            format!(
                "On a CPU, a poll takes {} on average; together they are {} of the run.",
                duration(cpu_cost_s(worst) / all as f64),
                percent(cpu_cost_s(worst) / ranks.length_s),
            ),
        ],
        next_step: match holds_up {
            true => "Poll once in many iterations, or call MPI_Wait where the data is needed.",
            false => {
                "Do useful work between polls, or have the message sent sooner. With nothing to \
                 do, call MPI_Wait or MPI_Probe."
            }
        }
        .into(),
        nature: Nature::Polling,
        source,
        ranks: polling,
    })
}
