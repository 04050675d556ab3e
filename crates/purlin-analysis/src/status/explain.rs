//! Following waits to their first cause, and saying what it is.

use super::graph::{self, Doubt, Node, Subject, endpoints, fits};
use super::sentences::{about_rank, about_waits, chain};
use super::state::*;
use crate::findings::wording::{agreeing, capital, who};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// A rank that ran for less of a wait may not have looked for its message.
const LEAST_RUN_S: f64 = 0.01;

/// What holds ranks up, the gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Trouble {
    /// They wait for each other.
    Deadlock,
    /// They wait for a rank that has ended.
    PeerGone,
    /// They seem to wait for each other, but may still get on.
    Cycle,
    /// They wait for a rank that is not blocked.
    Late,
    /// Nothing happens but polling.
    Polling,
}

/// One cause, with the ranks that it holds up.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnosis {
    /// Its kind.
    pub trouble: Trouble,
    /// False if it rests on waits that may have been about to end.
    pub is_certain: bool,
    /// One line.
    pub title: String,
    /// The evidence, in sentences.
    pub sentences: Vec<String>,
}

/// The way from a waiting rank to its cause.
struct Way {
    /// The nodes before `cause`.
    tail: Vec<usize>,
    /// A cycle, or one node that waits for nothing.
    cause: Vec<usize>,
    /// Every rank that waits because of it.
    held: Vec<u32>,
}

pub(super) fn all(ranks: &[RankState]) -> Vec<Diagnosis> {
    let nodes = graph::build(ranks);
    // Ten thousand ranks may make five thousand cycles that are all alike.
    let mut found: Vec<(Diagnosis, usize, Vec<u32>)> = Vec::new();
    let mut by_sites = HashMap::new();
    for way in ways(&nodes) {
        let Some(diagnosis) = diagnose(&nodes, &way) else { continue };
        let calls = ranks_of(&nodes, &way.cause).chain(ranks_of(&nodes, &way.tail));
        let sites = BTreeSet::from_iter(calls.flat_map(RankState::calls).map(|it| it.site.number));
        let key = (diagnosis.trouble, diagnosis.is_certain, sites);
        let index = *by_sites.entry(key).or_insert(found.len());
        match found.get_mut(index) {
            Some((.., alike)) => alike.extend(way.held),
            None => found.push((diagnosis, way.held.len(), Vec::new())),
        }
    }
    found.sort_by_key(|(it, held, alike)| (it.trouble, std::cmp::Reverse(held + alike.len())));
    let diagnoses = found.into_iter().map(|(mut diagnosis, _, mut alike)| {
        alike.sort_unstable();
        if !alike.is_empty() {
            diagnosis.sentences.push(format!("The same happens to {}.", who(&alike)));
        }
        diagnosis
    });
    diagnoses.chain(polling(ranks)).collect()
}

fn rank_at<'a>(nodes: &[Node<'a>], index: usize) -> Option<&'a RankState> {
    match nodes[index].subject {
        Subject::Rank(rank) => Some(rank),
        _ => None,
    }
}

fn ranks_of<'a>(nodes: &[Node<'a>], way: &[usize]) -> impl Iterator<Item = &'a RankState> {
    way.iter().filter_map(|&index| rank_at(nodes, index))
}

/// One for each cause, from the waiting rank that is farthest from it.
fn ways(nodes: &[Node]) -> Vec<Way> {
    // Each node's cause, by the first of its nodes that was met, and how far away that is.
    let mut found: Vec<Option<(usize, usize)>> = vec![None; nodes.len()];
    let mut is_met = vec![false; nodes.len()];
    let mut by_cause = BTreeMap::<usize, Vec<usize>>::new();
    let waiting = |&index: &usize| nodes[index].next.is_some() && rank_at(nodes, index).is_some();
    for start in (0..nodes.len()).filter(waiting) {
        let (mut path, mut at) = (Vec::new(), start);
        while !std::mem::replace(&mut is_met[at], true) {
            path.push(at);
            at = nodes[at].next.unwrap_or(at);
        }
        if found[at].is_none() {
            let first = path.iter().position(|&index| index == at).unwrap_or(0);
            path.drain(first..).for_each(|index| found[index] = Some((at, 0)));
        }
        let (cause, distance) = found[at].unwrap_or((at, 0));
        for (index, distance) in path.into_iter().rev().zip(distance + 1..) {
            found[index] = Some((cause, distance));
        }
        by_cause.entry(cause).or_default().push(start);
    }
    let distance = |index: usize| found[index].map_or(0, |(_, distance)| distance);
    let from = |start| std::iter::successors(Some(start), |&index: &usize| nodes[index].next);
    let ways = by_cause.into_iter().map(|(cause, held)| {
        let farthest = held.iter().copied().rev().max_by_key(|&it| distance(it)).unwrap_or(cause);
        let rest = from(cause).skip(1).take_while(|&index| index != cause);
        let mut cause = Vec::from_iter(std::iter::once(cause).chain(rest));
        let lowest = (0..cause.len()).min_by_key(|&place| cause[place]).unwrap_or(0);
        cause.rotate_left(lowest);
        Way {
            tail: from(farthest).take(distance(farthest)).collect(),
            cause,
            held: ranks_of(nodes, &held).map(|rank| rank.rank).collect(),
        }
    });
    ways.collect()
}

fn diagnose(nodes: &[Node], way: &Way) -> Option<Diagnosis> {
    let mut diagnosis = match nodes[way.cause[0]].next {
        Some(_) => of_cycle(nodes, way),
        None => of_chain(nodes, way)?,
    };
    let on_the_way = || way.cause.iter().chain(&way.tail).copied();
    let mut receivers = on_the_way().filter_map(|index| rank_at(nodes, index));
    let unreceived = receivers.find_map(|rank| {
        let [Message { endpoint, sent: 1.., .. }] = rank.calls().first()?.messages() else {
            return None;
        };
        Some((endpoint.rank.filter(|_| rank.has_unreceived)?, rank.rank))
    });
    if let Some((sender, receiver)) = unreceived.filter(|_| diagnosis.trouble <= Trouble::PeerGone)
    {
        diagnosis.sentences.push(format!(
            "A message to rank {receiver} was sent and never received: compare the tag and the \
             communicator of its receive with those of rank {sender}'s sends."
        ));
    }
    let mut told =
        BTreeSet::from_iter(ranks_of(nodes, &Vec::from_iter(on_the_way())).map(|it| it.rank));
    for index in on_the_way() {
        if let Subject::Meeting { present, .. } = &nodes[index].subject {
            told.extend(present);
        }
    }
    let others = Vec::from_iter(way.held.iter().copied().filter(|rank| !told.contains(rank)));
    if !others.is_empty() {
        diagnosis.sentences.push(format!("This also holds up {}.", who(&others)));
    }
    Some(diagnosis)
}

fn of_chain(nodes: &[Node], way: &Way) -> Option<Diagnosis> {
    let (cause, is_gone, last) = match nodes[way.cause[0]].subject {
        Subject::Rank(rank) => (rank.rank, rank.is_gone, about_rank(rank)),
        Subject::Unmeasured(rank) => (rank, false, format!("There is no data from rank {rank}.")),
        // All have come to a collective, which takes its time.
        Subject::Meeting { .. } | Subject::AnyRank => return None,
    };
    let doubts = Vec::from_iter(way.tail.iter().filter_map(|&index| nodes[index].doubt));
    if doubts.contains(&Doubt::Passed) {
        return None;
    }
    let meeting = way.tail.iter().rev().find_map(|&index| match &nodes[index].subject {
        Subject::Meeting { call, absent, .. } => Some((call, absent)),
        _ => None,
    });
    let (held, wait) = (who(&way.held), agreeing(&way.held, "waits", "wait"));
    let title = match meeting {
        _ if is_gone => format!("{} {wait} for rank {cause}, which has ended", capital(&held)),
        Some((call, absent)) => {
            let has = agreeing(absent, "has", "have");
            format!("{} {has} not reached {}", capital(&who(absent)), call_at(&call.site))
        }
        None => format!("Rank {cause} holds up {held}"),
    };
    let mut sentences = about_waits(nodes, &way.tail);
    sentences.push(last);
    let is_certain = is_gone || !doubts.contains(&Doubt::Untimed);
    let trouble = if is_gone { Trouble::PeerGone } else { Trouble::Late };
    Some(Diagnosis { trouble, is_certain, title, sentences })
}

fn of_cycle(nodes: &[Node], way: &Way) -> Diagnosis {
    let members = Vec::from_iter(ranks_of(nodes, &way.cause));
    let calls = || members.iter().flat_map(|rank| rank.calls());
    // Ranks that died at different times need never have waited together.
    let all_from_s = calls().map(|call| call.entered_s).fold(0.0, f64::max);
    let all_until_s = calls().map(|it| it.entered_s + it.waited_s).fold(f64::INFINITY, f64::min);
    let is_stuck = nodes[way.cause[0]].is_stuck && all_until_s - all_from_s >= LEAST_WAIT_S;
    let has_not_run =
        |rank: &RankState| rank.last_ran_s.is_some_and(|s| s < all_from_s + LEAST_RUN_S);
    let suspended = members.iter().find(|rank| is_stuck && has_not_run(rank));
    let is_certain = is_stuck && suspended.is_none();

    let mut sentences = about_waits(nodes, &way.cause);
    sentences.extend(about_waits(nodes, &way.tail));
    let mut numbers = Vec::from_iter(members.iter().map(|rank| rank.rank));
    numbers.push(numbers.first().copied().unwrap_or(0));
    let any_rank = way.cause.iter().any(|&index| matches!(nodes[index].subject, Subject::AnyRank));
    let finalizing = members.iter().find(|rank| rank.calls().iter().any(Call::is_finalize));
    let what = if let Some(rank) = finalizing {
        format!("rank {} is in MPI_Finalize while others still wait for it", rank.rank)
    } else if have_mismatched_collectives(nodes, &way.cause) {
        sentences
            .push("These are the same operation on one communicator, so they must agree.".into());
        "mismatched collectives".into()
    } else if let Some(sentence) = mismatched_tags(&members) {
        sentences.push(sentence);
        "mismatched tags".into()
    } else if any_rank {
        "no rank is left to end the wait".into()
    } else if members.len() == 1 {
        format!("rank {} waits for itself", numbers[0])
    } else {
        format!("ranks wait for each other in a cycle, {}", chain(&numbers))
    };
    if is_certain {
        let title = format!("Deadlock: {what}");
        return Diagnosis { trouble: Trouble::Deadlock, is_certain, title, sentences };
    }
    let doubt = way.cause.iter().find_map(|&index| nodes[index].doubt);
    sentences.push(match doubt {
        Some(Doubt::Untimed) => {
            "How long they had waited is not known. If the job hung, this is why.".into()
        }
        Some(Doubt::Transfer(needed_s)) => {
            format!("A large message may be under way: only a wait of {needed_s} s rules that out.")
        }
        Some(Doubt::Matched) => "A send and a receive fit each other, so a large message may be \
            under way. If this lasts, check that they use the same communicator."
            .into(),
        Some(Doubt::FreeThread) => {
            "Another thread, which is outside MPI, may still end the wait.".into()
        }
        Some(Doubt::Passed) => "The others may have left the collective already.".into(),
        None => match suspended {
            Some(RankState { rank, .. }) => format!(
                "Rank {rank} used no CPU while they waited, so it may only have been suspended. \
                 If it was not, this is a deadlock."
            ),
            None => "They have not all been seen to wait for long enough, or may get on through \
                others."
                .into(),
        },
    });
    let mut ranks = Vec::from_iter(members.iter().map(|rank| rank.rank));
    ranks.sort_unstable();
    let title = format!("{} may be stuck", capital(&who(&ranks)));
    Diagnosis { trouble: Trouble::Cycle, is_certain, title, sentences }
}

fn have_mismatched_collectives(nodes: &[Node], cycle: &[usize]) -> bool {
    let mut operations = BTreeSet::new();
    cycle.iter().any(|&index| match nodes[index].subject {
        Subject::Meeting { call: Call { need: Need::Collective(meeting), .. }, .. } => {
            !operations.insert((meeting.key, meeting.sequence))
        }
        _ => false,
    })
}

/// A send and a receive between neighbours in a cycle that would fit, but for their tags.
fn mismatched_tags(cycle: &[&RankState]) -> Option<String> {
    let pairs = cycle.iter().zip(cycle.iter().cycle().skip(1));
    pairs.flat_map(|(a, b)| [(a, b), (b, a)]).find_map(|(sender, receiver)| {
        let mut unmatched =
            endpoints(sender).filter(|&send| !endpoints(receiver).any(|other| fits(send, other)));
        unmatched.find_map(|(from, send)| {
            let (to, receive) = endpoints(receiver).find(|&(to, receive)| {
                fits((from, send), (to, purlin_format::live::Endpoint { tag: None, ..receive }))
                    && !endpoints(sender).any(|other| fits(other, (to, receive)))
            })?;
            let (sent, wanted) = (send.tag?, receive.tag?);
            Some(format!(
                "Rank {from} sends with tag {sent}, but rank {to} receives with tag {wanted}."
            ))
        })
    })
}

/// A poll does not say whom it awaits, and its rank may be working between polls.
fn polling(ranks: &[RankState]) -> Option<Diagnosis> {
    let site_of = |rank: &'_ RankState| match &rank.doing {
        Doing::Polling(site) if rank.life == Life::Running => Some(site.clone()),
        _ => None,
    };
    let is_blocked = |rank: &RankState| rank.calls().first().is_some_and(|call| !call.is_fresh);
    if !ranks.iter().all(|rank| rank.is_gone || is_blocked(rank) || site_of(rank).is_some()) {
        return None;
    }
    let site = ranks.iter().find_map(site_of)?;
    let pollers = Vec::from_iter(ranks.iter().filter(|it| site_of(it).is_some()).map(|it| it.rank));
    let (subject, polls) = (capital(&who(&pollers)), agreeing(&pollers, "polls", "poll"));
    Some(Diagnosis {
        trouble: Trouble::Polling,
        is_certain: false,
        title: "Nothing but polling goes on in MPI".into(),
        sentences: vec![
            format!("{subject} {polls}, as in {}, and no other call has returned.", call_at(&site)),
            "Unless there is work between the polls, the job hangs.".into(),
        ],
    })
}
