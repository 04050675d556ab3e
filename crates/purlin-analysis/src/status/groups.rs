//! Ranks that do the same, as one row.

use super::state::*;
use crate::findings::{Source, wording};
use crate::mpi::Site;
use crate::units::rank_list;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Ranks at one call site that have more kinds of peers than this stay together.
const MOST_KINDS: usize = 4;

/// Ranks that do the same.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RankGroup {
    /// Ascending. A rank with several threads in MPI is in several groups.
    pub ranks: Vec<u32>,
    /// Their pending call, or else such as `outside MPI`.
    pub state: String,
    /// Whom the call waits for, such as `from rank+1, tag 5`.
    pub peers: String,
    /// The call's place in the program, or where they are outside MPI.
    pub place: String,
    /// The longest of their waits, and whether it may have been longer still.
    pub waited_s: Option<(f64, bool)>,
    /// How they ended, or that they are stopped; empty if they run.
    pub fate: String,
}

pub(super) fn of(ranks: &[RankState], size: u32) -> Vec<RankGroup> {
    let mut by_place = BTreeMap::<_, Vec<(u32, Option<&Call>)>>::new();
    // Ranks that die with their job stay together, though a launcher sees only some of them die.
    let died_with_job = |rank: &RankState| matches!(rank.life, Life::Ended(_)) && !rank.is_gone;
    let fates = ranks.iter().filter(|rank| died_with_job(rank)).map(RankState::fate);
    let fates_differ = BTreeSet::from_iter(fates).len() > 1;
    for rank in ranks {
        let fate = match fates_differ && died_with_job(rank) && rank.world_size > 0 {
            true => "killed".to_owned(),
            false => rank.fate().unwrap_or_default().replace("killed by ", ""),
        };
        let mut add = |(state, place): (String, String), call| {
            by_place.entry((state, place, fate.clone())).or_default().push((rank.rank, call));
        };
        let is_mpi = rank.world_size > 0;
        match &rank.doing {
            Doing::Calls(calls) => {
                calls
                    .iter()
                    .for_each(|it| add((it.site.call.to_string(), place(&it.site)), Some(it)));
            }
            Doing::Busy(site) => add(("outside MPI".into(), after(site)), None),
            Doing::Polling(site) => add((format!("polling {}", site.call), place(site)), None),
            Doing::Outside { last_call, place } => {
                let state = match rank.life {
                    _ if is_mpi => "outside MPI",
                    Life::Ended(_) => "ended",
                    _ => "running",
                };
                let place = place.clone().or(last_call.as_ref().map(after));
                add((state.into(), place.unwrap_or_default()), None);
            }
            Doing::Finished if is_mpi => add(("past MPI_Finalize".into(), String::new()), None),
            Doing::Finished => add(("ended".into(), String::new()), None),
            Doing::Unrecorded => add(("recording stopped".into(), String::new()), None),
        }
    }
    let mut groups = Vec::new();
    for ((state, place, fate), members) in by_place {
        for (peers, members) in by_peers(&members, size) {
            let calls = members.iter().filter_map(|(_, call)| *call);
            let longest = calls.max_by(|a, b| a.waited_s.total_cmp(&b.waited_s));
            let mut ranks = Vec::from_iter(members.iter().map(|(rank, _)| *rank));
            ranks.dedup();
            let (state, place, fate) = (state.clone(), place.clone(), fate.clone());
            let waited_s = longest.map(|call| (call.waited_s, call.at_least));
            groups.push(RankGroup { ranks, state, peers, place, waited_s, fate });
        }
    }
    groups.sort_by_key(|group| group.ranks[0]);
    groups
}

fn place(site: &Site) -> String {
    wording::place(&Source::from(site)).unwrap_or_default()
}

fn after(site: &Arc<Site>) -> String {
    format!("after {}", call_at(site))
}

type Member<'a> = (u32, Option<&'a Call>);

/// Splits ranks by their peers, named outright or by their distance: whichever makes fewer groups.
fn by_peers<'a>(members: &[Member<'a>], size: u32) -> BTreeMap<String, Vec<Member<'a>>> {
    let split = |is_relative: bool, with_tags: bool| {
        let mut groups = BTreeMap::<String, Vec<Member>>::new();
        for &(rank, call) in members {
            let name =
                |peer| if is_relative { relative(rank, peer, size) } else { peer.to_string() };
            let peers = call.map(|call| peers(call, name, with_tags)).unwrap_or_default();
            groups.entry(peers).or_default().push((rank, call));
        }
        groups
    };
    let fewest = |with_tags| {
        let [outright, by_distance] =
            [false, true].map(|is_relative| split(is_relative, with_tags));
        let groups = if by_distance.len() < outright.len() { by_distance } else { outright };
        (groups.len() <= MOST_KINDS).then_some(groups)
    };
    (fewest(true).or_else(|| fewest(false)))
        .unwrap_or_else(|| [("various".into(), members.to_vec())].into())
}

/// `rank+1`, the shorter way round a ring of all ranks.
fn relative(rank: u32, peer: u32, size: u32) -> String {
    let size = i64::from(size.max(1));
    match (i64::from(peer) - i64::from(rank)).rem_euclid(size) {
        0 => "itself".into(),
        ahead if 2 * ahead <= size => format!("rank+{ahead}"),
        ahead => format!("rank-{}", size - ahead),
    }
}

fn peers(call: &Call, name: impl Fn(u32) -> String, with_tags: bool) -> String {
    let messages = match &call.need {
        Need::Unknown => return String::new(),
        Need::Collective(meeting) => {
            return meeting.root.map(|root| format!("root {root}")).unwrap_or_default();
        }
        Need::Messages(messages) => messages,
    };
    let known = || messages.iter().filter(|it| it.is_known).map(|message| message.endpoint);
    let side = |is_send: bool, word: &str| {
        let endpoints = known().filter(|endpoint| endpoint.is_send == is_send);
        let names = endpoints.filter_map(|endpoint| match endpoint.rank {
            Some(peer) => Some(name(peer)),
            // A request with neither may be a collective's.
            None => (!is_send && (call.is_point_to_point() || endpoint.tag.is_some()))
                .then(|| "any".into()),
        });
        let names = Vec::from_iter(BTreeSet::from_iter(names));
        (!names.is_empty()).then(|| format!("{word} {}", names.join(",")))
    };
    let tags = Vec::from_iter(BTreeSet::from_iter(known().filter_map(|endpoint| endpoint.tag)));
    let tags = (with_tags && !tags.is_empty()).then(|| format!("tag {}", rank_list(&tags)));
    let more = messages.iter().any(|message| !message.is_known).then(|| "and more".into());
    let parts = [side(false, "from"), side(true, "to"), tags, more];
    Vec::from_iter(parts.into_iter().flatten()).join(", ")
}
