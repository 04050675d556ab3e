//! Who waits for whom, and who can never go on.
//!
//! A collective and "any rank" are nodes too, so that the edges stay linear in the ranks.

use super::state::*;
use purlin_format::live::Endpoint;
use std::collections::HashMap;

/// What a blocking send may take: its size is not known until it returns.
const UNSIZED_SEND_S: f64 = 30.0;
/// The collectives that no member leaves before all have come.
const SYNCHRONISING: [&str; 7] = [
    "MPI_Barrier",
    "MPI_Allreduce",
    "MPI_Allgather",
    "MPI_Alltoall",
    "MPI_Comm_split",
    "MPI_Comm_dup",
    "MPI_Finalize",
];

/// Why a rank that looks blocked may not be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// How long it waited is not known.
    Untimed,
    /// Data may be under way; it would have arrived after this many seconds.
    Transfer(u32),
    /// Its call and its peer's fit each other.
    Matched,
    /// Another of its threads may call MPI.
    FreeThread,
    /// All those whom its collective lacks may have been there already.
    Passed,
}

pub enum Subject<'a> {
    Rank(&'a RankState),
    /// The ranks that are in one collective call, and those that they wait for.
    Meeting {
        call: &'a Call,
        present: Vec<u32>,
        absent: Vec<u32>,
    },
    AnyRank,
    /// A rank of which there is no data.
    Unmeasured(u32),
}

pub struct Node<'a> {
    pub subject: Subject<'a>,
    /// Whom it waits for, the likeliest first; nobody if it is free or gone.
    targets: Vec<usize>,
    /// Whether it needs all of them, or may get on with any one.
    needs_all: bool,
    is_gone: bool,
    pub doubt: Option<Doubt>,
    /// The target that best explains its wait.
    pub next: Option<usize>,
    /// Whether it can never go on, whatever is in doubt.
    pub is_stuck: bool,
}

impl<'a> Node<'a> {
    fn new(subject: Subject<'a>) -> Self {
        let (needs_all, is_gone, is_stuck) = (false, false, false);
        Node { subject, targets: Vec::new(), needs_all, is_gone, doubt: None, next: None, is_stuck }
    }
}

/// The ranks' nodes, in their order, and then the others.
pub fn build(ranks: &[RankState]) -> Vec<Node<'_>> {
    let mut nodes = Vec::from_iter(ranks.iter().map(|rank| Node::new(Subject::Rank(rank))));
    nodes.push(Node::new(Subject::AnyRank));
    let by_rank = ranks.iter().enumerate().map(|(index, rank)| (rank.rank, index)).collect();
    let transfers_s = ranks.iter().map(|rank| rank.transfers_s).fold(0.0, f64::max);
    let mut builder = Builder { ranks, nodes, by_rank, meetings: HashMap::new(), transfers_s };
    (0..ranks.len()).for_each(|index| builder.add_rank(index));
    builder.add_meetings();
    builder.add_any_rank();

    let mut nodes = builder.nodes;
    let sure = order_of_release(&nodes, |node| node.doubt.is_some());
    let order = order_of_release(&nodes, |_| false);
    for index in 0..nodes.len() {
        // One that is released later cannot be the cause; stuck ones all come last.
        let is_cause = |&target: &usize| match order[index] {
            None => order[target].is_none(),
            Some(own) => order[target].is_some_and(|other| other < own),
        };
        let causes = || nodes[index].targets.iter().copied().filter(is_cause);
        let gone = causes().find(|&target| nodes[index].needs_all && nodes[target].is_gone);
        nodes[index].next = gone.or(causes().next());
        nodes[index].is_stuck = sure[index].is_none();
    }
    nodes
}

/// For each node its place in an order in which all could go on; none if it never can.
fn order_of_release(nodes: &[Node], is_free: impl Fn(&Node) -> bool) -> Vec<Option<usize>> {
    let mut waiters = vec![Vec::new(); nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        node.targets.iter().for_each(|&target| waiters[target].push(index));
    }
    let lacks = |node: &Node| match node.targets.len() {
        _ if node.is_gone => 1,
        _ if is_free(node) => 0,
        all if node.needs_all => all,
        all => all.min(1),
    };
    let mut lacking = Vec::from_iter(nodes.iter().map(lacks));
    let mut released = Vec::from_iter((0..nodes.len()).filter(|&index| lacking[index] == 0));
    let mut order = vec![None; nodes.len()];
    let mut place = 0;
    while let Some(&index) = released.get(place) {
        order[index] = Some(place);
        place += 1;
        for &waiter in &waiters[index] {
            released.extend((lacking[waiter] == 1).then_some(waiter));
            lacking[waiter] = lacking[waiter].saturating_sub(1);
        }
    }
    order
}

/// Whether `receive`, which is `receiver`'s, takes what `sender` sends.
pub fn fits((sender, send): (u32, Endpoint), (receiver, receive): (u32, Endpoint)) -> bool {
    send.is_send
        && !receive.is_send
        && send.rank == Some(receiver)
        && receive.rank.is_none_or(|source| source == sender)
        && receive.tag.is_none_or(|tag| send.tag == Some(tag))
}

pub fn endpoints(rank: &RankState) -> impl Iterator<Item = (u32, Endpoint)> {
    let messages = rank.calls().iter().flat_map(Call::messages);
    messages.filter(|message| message.is_known).map(|message| (rank.rank, message.endpoint))
}

struct Builder<'a> {
    ranks: &'a [RankState],
    nodes: Vec<Node<'a>>,
    by_rank: HashMap<u32, usize>,
    /// By communicator, number, function and root.
    meetings: HashMap<(u64, u64, &'a str, Option<u32>), usize>,
    transfers_s: f64,
}

impl<'a> Builder<'a> {
    fn node_of(&mut self, rank: u32) -> usize {
        *self.by_rank.entry(rank).or_insert_with(|| {
            self.nodes.push(Node::new(Subject::Unmeasured(rank)));
            self.nodes.len() - 1
        })
    }

    /// A rank gets on if any of its calls does. So does a call with several requests, as far as
    /// anybody can tell: all but one may have completed.
    fn add_rank(&mut self, index: usize) {
        let (rank, any_rank) = (&self.ranks[index], self.ranks.len());
        let mut targets = Vec::new();
        let mut is_blocked = rank.life != Life::Stopped && !rank.is_gone;
        for call in rank.calls() {
            is_blocked &= !call.is_fresh && (call.waited_s >= LEAST_WAIT_S || call.at_least);
            match &call.need {
                Need::Unknown => is_blocked = false,
                Need::Collective(meeting) => targets.push(self.join(rank.rank, call, meeting)),
                Need::Messages(messages) => {
                    for Message { endpoint, .. } in messages {
                        is_blocked &= endpoint.rank.is_some() || !rank.knows_strangers;
                        targets.push(endpoint.rank.map_or(any_rank, |peer| self.node_of(peer)));
                    }
                }
            }
        }
        self.nodes[index].is_gone = rank.is_gone;
        if is_blocked && !targets.is_empty() {
            self.nodes[index].targets = targets;
            self.nodes[index].doubt = self.doubt(rank);
        }
    }

    fn join(&mut self, rank: u32, call: &'a Call, meeting: &Meeting) -> usize {
        let key = (meeting.key, meeting.sequence, plain_name(&call.site.call), meeting.root);
        let index = *self.meetings.entry(key).or_insert_with(|| {
            let (present, absent) = (Vec::new(), Vec::new());
            self.nodes.push(Node::new(Subject::Meeting { call, present, absent }));
            self.nodes.len() - 1
        });
        if let Subject::Meeting { present, .. } = &mut self.nodes[index].subject {
            present.push(rank);
        }
        index
    }

    fn doubt(&self, rank: &RankState) -> Option<Doubt> {
        let waited_s = rank.calls().iter().map(|call| call.waited_s).fold(f64::INFINITY, f64::min);
        let mut needed_s = LEAST_WAIT_S + self.transfers_s;
        let sending = rank.calls().iter().filter(|call| call.is_point_to_point());
        for send in sending.flat_map(Call::messages).filter(|message| message.endpoint.is_send) {
            let peer =
                send.endpoint.rank.and_then(|peer| self.ranks.get(*self.by_rank.get(&peer)?));
            let Some(peer) = peer.filter(|peer| !peer.is_gone) else { continue };
            if endpoints(peer).any(|receive| fits((rank.rank, send.endpoint), receive)) {
                return Some(Doubt::Matched);
            }
            if peer.posts_receives {
                needed_s = needed_s.max(UNSIZED_SEND_S);
            }
        }
        if waited_s < LEAST_WAIT_S {
            Some(Doubt::Untimed)
        } else if rank.has_free_thread {
            Some(Doubt::FreeThread)
        } else {
            (waited_s < needed_s).then_some(Doubt::Transfer(needed_s.ceil() as u32))
        }
    }

    /// A member may leave a collective while others are still in it. One that has finished more
    /// such calls than they have is taken to have done so.
    fn add_meetings(&mut self) {
        for index in self.ranks.len()..self.nodes.len() {
            let Subject::Meeting { call, present, .. } = &self.nodes[index].subject else {
                continue;
            };
            let call: &'a Call = call;
            let Need::Collective(Meeting { members, .. }) = &call.need else { continue };
            let (here, away): (Vec<(u32, u64)>, Vec<_>) =
                members.finished.iter().partition(|(rank, _)| present.binary_search(rank).is_ok());
            let before = here.iter().map(|&(_, finished)| finished).max().unwrap_or(0);
            let (late, passed): (Vec<(u32, u64)>, Vec<_>) =
                away.into_iter().partition(|&(_, finished)| finished <= before);
            let all_passed = late.is_empty();
            let lacked =
                Vec::from_iter((if all_passed { passed } else { late }).iter().map(|it| it.0));
            let targets = Vec::from_iter(lacked.iter().map(|&rank| self.node_of(rank)));
            let node = &mut self.nodes[index];
            if let Subject::Meeting { absent, .. } = &mut node.subject {
                *absent = lacked;
            }
            node.needs_all = SYNCHRONISING.contains(&plain_name(&call.site.call));
            node.doubt = (all_passed || members.is_bridge).then_some(Doubt::Passed);
            node.targets = targets;
        }
    }

    /// The communicator of a wildcard is not known, so every rank may be its sender.
    fn add_any_rank(&mut self) {
        let any_rank = self.ranks.len();
        let size = self.ranks.iter().map(|rank| rank.world_size).max().unwrap_or(0);
        let mut targets = Vec::from_iter(0..any_rank);
        let first_missing =
            (0..size).find(|rank| self.by_rank.get(rank).is_none_or(|&at| at > any_rank));
        targets.extend(first_missing.map(|rank| self.node_of(rank)));
        targets.sort_by_key(|&target| self.nodes[target].targets.contains(&any_rank));
        self.nodes[any_rank].targets = targets;
    }
}
