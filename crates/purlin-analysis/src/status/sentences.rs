//! Waits and ranks in words.

use super::graph::{Node, Subject};
use super::state::*;
use crate::findings::wording::{agreeing, capital, who};
use crate::units::{count, counted};

/// A longer way is told by its ends.
const MOST_SENTENCES: usize = 4;
/// So many ranks in a row that wait at one site make one sentence.
const LEAST_ALIKE: usize = 3;

/// `0 → 1 → 2 → … → 9 → 0`.
pub fn chain(ranks: &[u32]) -> String {
    let words = |ranks: &[u32]| Vec::from_iter(ranks.iter().map(u32::to_string)).join(" → ");
    match ranks.len() {
        ..=6 => words(ranks),
        all => format!("{} → … → {}", words(&ranks[..3]), words(&ranks[all - 2..])),
    }
}

/// What each of these nodes waits for.
pub fn about_waits(nodes: &[Node], way: &[usize]) -> Vec<String> {
    let receiver = |index: usize| match nodes[index].subject {
        Subject::Rank(rank) => {
            Some((rank, rank.calls().iter().find(|call| !call.messages().is_empty())?))
        }
        _ => None,
    };
    let peer_of = |index: usize| match nodes[nodes[index].next?].subject {
        Subject::Rank(rank) => Some(rank.rank),
        Subject::Unmeasured(rank) => Some(rank),
        _ => None,
    };
    let site_of = |index| Some(receiver(index)?.1.site.number).filter(|_| peer_of(index).is_some());
    let mut sentences = Vec::new();
    for run in way.chunk_by(|&a, &b| site_of(a).is_some() && site_of(a) == site_of(b)) {
        if let Some((_, call)) = receiver(run[0]).filter(|_| run.len() >= LEAST_ALIKE) {
            let mut ranks = Vec::from_iter(run.iter().filter_map(|&it| Some(receiver(it)?.0.rank)));
            let order = chain(&[&ranks[..], peer_of(run[run.len() - 1]).as_slice()].concat());
            ranks.sort_unstable();
            let (subject, call) = (capital(&who(&ranks)), call_at(&call.site));
            sentences.push(format!("{subject} wait in {call}, each for the next: {order}."));
            continue;
        }
        sentences.extend(run.iter().filter_map(|&index| match &nodes[index].subject {
            Subject::Meeting { call, present, absent } => {
                Some(about_meeting(call, present, absent))
            }
            _ => {
                receiver(index).map(|(rank, call)| about_messages(rank.rank, call, peer_of(index)))
            }
        }));
    }
    if sentences.len() > MOST_SENTENCES {
        let left_out = sentences.len() - (MOST_SENTENCES - 1);
        let gap = format!("{} more such waits follow, each for the next.", count(left_out as u64));
        sentences.splice(MOST_SENTENCES - 2..sentences.len() - 1, [gap]);
    }
    sentences
}

fn about_meeting(call: &Call, present: &[u32], absent: &[u32]) -> String {
    let root = match &call.need {
        Need::Collective(Meeting { root: Some(root), .. }) => format!(" with root {root}"),
        _ => String::new(),
    };
    let (subject, wait) = (capital(&who(present)), agreeing(present, "waits", "wait"));
    format!("{subject} {wait} in {}{root} for {}.", call_at(&call.site), who(absent))
}

fn about_messages(rank: u32, call: &Call, peer: Option<u32>) -> String {
    let messages = call.messages();
    let message = messages.iter().find(|message| message.endpoint.rank == peer);
    let Message { endpoint, is_known, .. } = message.unwrap_or(&messages[0]);
    let tag = endpoint.tag.map(|tag| format!(" with tag {tag}")).unwrap_or_default();
    let what = match (endpoint.rank, endpoint.is_send) {
        (Some(peer), true) => format!("rank {peer} to receive its message{tag}"),
        (Some(peer), false) => format!("a message{tag} from rank {peer}"),
        (None, false) if *is_known && (call.is_point_to_point() || !tag.is_empty()) => {
            format!("a message{tag} from any rank")
        }
        (None, _) => "a request whose peer is not known".into(),
    };
    let others = match messages.len() - 1 {
        0 => String::new(),
        _ if call.is_point_to_point() => ", or for its other half".into(),
        _ if messages.iter().any(|message| !message.is_known) => ", or for other requests".into(),
        more => format!(", or for {}", counted(more as u64, "other request")),
    };
    format!("Rank {rank} waits in {} for {what}{others}.", call_at(&call.site))
}

/// What a rank does that waits for nobody.
pub fn about_rank(rank: &RankState) -> String {
    let place = match &rank.doing {
        Doing::Calls(calls) => format!("in {}", call_at(&calls[0].site)),
        Doing::Busy(site) => format!("making other calls, such as {}", call_at(site)),
        Doing::Polling(site) => format!("polling in {}", call_at(site)),
        Doing::Outside { last_call, place } => {
            let place = place.as_ref().map(|place| format!(", {place}")).unwrap_or_default();
            let last =
                last_call.as_ref().map(|site| format!("; its last call was {}", call_at(site)));
            format!("outside MPI{place}{}", last.unwrap_or_default())
        }
        Doing::Finished => "past MPI_Finalize".into(),
        Doing::Unrecorded => "no longer recorded".into(),
    };
    match rank.fate() {
        Some(fate) if rank.is_gone || rank.life == Life::Stopped => {
            let verb = if fate.starts_with("exited") || fate == "aborted" { "" } else { "was " };
            format!("Rank {} {verb}{fate}. It was {place}.", rank.rank)
        }
        _ => format!("Rank {} is {place}.", rank.rank),
    }
}
