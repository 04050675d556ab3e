//! Reads a whole trace through `purlin_format`, and checks that its parts fit together.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use purlin_format::event::{Event, Message};
use purlin_format::read::{self, Process, ThreadTrace};
use purlin_format::records::{CommId, NodeId, RegionId};

use super::expected::{Traffic, add_to, assert_same, traffic};
use crate::support::{Run, Table};

/// Messages on one channel never overtake each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Channel {
    pub comm: u64,
    pub sender: u64,
    pub receiver: u64,
    pub tag: u32,
    pub lane: u32,
}

/// One rank's part in a collective operation.
#[derive(Debug)]
pub struct Part {
    pub rank: u64,
    pub operation: String,
    pub root: Option<u32>,
    pub sent: u64,
    /// The world ranks of the communicator, both groups.
    members: BTreeSet<u64>,
}

/// Calls by rank and name.
pub type Calls = BTreeMap<(u64, String), [u64; 1]>;

/// What the events of all ranks amount to.
#[derive(Default)]
pub struct Timeline {
    /// Bytes by channel and sequence number.
    pub sends: BTreeMap<(Channel, u64), u64>,
    pub receives: BTreeMap<(Channel, u64), u64>,
    /// By communicator, sequence number and repetition.
    pub collectives: BTreeMap<(u64, u64, u64), Vec<Part>>,
    /// Calls with an enter and a leave event.
    pub left: Calls,
    /// Calls within runs of polls.
    pub folded: Calls,
    /// Rank and name of calls that were entered and never left.
    pub open: Vec<(u64, String)>,
    /// Ranks that marked a pause.
    pub gaps: BTreeSet<u64>,
    pub events: u64,
    pub most_chunks: usize,
    /// Posting order, sequence number and bytes of each channel's receives.
    completed: BTreeMap<Channel, Vec<[u64; 3]>>,
    /// Rank and number of each request, with how often it began and ended.
    requests: BTreeMap<(u64, u64), [u64; 2]>,
}

impl Timeline {
    pub fn read(directory: &Path) -> Self {
        let run = read::Run::open(directory).unwrap();
        assert!(run.damage.is_empty(), "{:?}", run.damage);
        let mut timeline = Self::default();
        for process in &run.processes {
            assert!(process.damage.is_empty(), "{:?}", process.damage);
            if let Some(rank) = &process.rank {
                let source = Source { process, rank: rank.rank.into() };
                process
                    .trace()
                    .threads
                    .iter()
                    .for_each(|thread| timeline.add_thread(source, thread));
            }
        }
        timeline.number_receives();
        timeline
    }

    fn add_thread(&mut self, source: Source, thread: &ThreadTrace) {
        let (mut stack, mut before) = (Vec::new(), 0);
        let lost = thread.for_each(|time, event| {
            // A sample may lie within the run of polls that comes before it.
            if matches!(event, Event::Sample(_)) {
                return;
            }
            assert!(before <= time, "time runs backwards at {event:?}");
            before = time;
            self.events += 1;
            match event {
                Event::Enter(node) => stack.push(node),
                Event::Leave if stack.pop_if(|node| !source.is_mpi(*node)).is_some() => {}
                Event::Spawn(_)
                | Event::ThreadCreate(_)
                | Event::ThreadBegin(_)
                | Event::ThreadEnd(_)
                | Event::ThreadJoin(_)
                | Event::Barrier(_)
                | Event::Acquire(_) => {}
                Event::Leave => {
                    let node = stack.pop().expect("a leave has its enter");
                    add_to(&mut self.left, source.call(node), [1]);
                }
                Event::Polls(polls) => {
                    before += polls.span;
                    for site in polls.sites.iter() {
                        add_to(&mut self.folded, source.call(site.node), [site.calls]);
                    }
                }
                Event::Gap(_) => _ = self.gaps.insert(source.rank),
                event => {
                    assert!(!stack.is_empty(), "outside any call: {event:?}");
                    self.add_communication(source, event);
                }
            }
        });
        assert_eq!(lost, 0, "chunks lost on rank {}", source.rank);
        self.open.extend(
            stack.into_iter().filter(|&node| source.is_mpi(node)).map(|node| source.call(node)),
        );
        self.most_chunks = self.most_chunks.max(thread.chunks.len());
    }

    fn add_communication(&mut self, source: Source, event: Event) {
        const BEGINS: [u64; 2] = [1, 0];
        const ENDS: [u64; 2] = [0, 1];
        let (request, change) = match event {
            Event::Send(send) => {
                let message = send.message;
                let channel = source.channel(&message, true);
                let earlier = self.sends.insert((channel, message.sequence), message.bytes);
                assert_eq!(earlier, None, "two sends share a number: {message:?}");
                (message.request, BEGINS)
            }
            Event::Receive(receive) => {
                let message = receive.message;
                let list = self.completed.entry(source.channel(&message, false)).or_default();
                list.push([receive.order, message.sequence, message.bytes]);
                (message.request, ENDS)
            }
            Event::Collective(event) => {
                let key = (source.key(event.comm), event.sequence, event.repetition);
                self.collectives.entry(key).or_default().push(Part {
                    rank: source.rank,
                    operation: source.name(event.operation),
                    root: event.root,
                    sent: event.sent,
                    members: source.members(event.comm),
                });
                (event.request, BEGINS)
            }
            Event::Post(post) => (post.request, BEGINS),
            Event::Access(access) => (access.request, BEGINS),
            Event::Complete(complete) => (complete.request, ENDS),
            Event::Cancel(cancel) => (cancel.request, ENDS),
            other => panic!("an MPI trace has no {other:?}"),
        };
        if request != 0 {
            add_to(&mut self.requests, (source.rank, request), change);
        }
    }

    /// MPI matches receives in the order of their posting, whenever they complete.
    fn number_receives(&mut self) {
        for (channel, mut list) in std::mem::take(&mut self.completed) {
            let numbers: BTreeSet<u64> = list.iter().map(|[_, sequence, _]| *sequence).collect();
            assert_eq!(numbers.len(), list.len(), "two receives share a number on {channel:?}");
            list.sort();
            for (sequence, [.., bytes]) in numbers.into_iter().zip(list) {
                self.receives.insert((channel, sequence), bytes);
            }
        }
    }

    /// Calls that returned, folded or not.
    pub fn calls(&self) -> Calls {
        let mut calls = self.left.clone();
        self.folded.iter().for_each(|(call, count)| add_to(&mut calls, call.clone(), *count));
        calls
    }

    /// All that must hold for a run that ended well and was never paused.
    #[track_caller]
    pub fn assert_whole(&self, run: &Run) {
        assert_eq!(self.open, [], "calls without a leave");
        assert_same(
            "calls, profile against trace",
            &calls_in(&run.table("mpi-sites")),
            &self.calls(),
        );
        assert_same("bytes, sends against receives", &self.sends, &self.receives);
        let mut sent = Traffic::new();
        for ((channel, _), bytes) in &self.sends {
            add_to(&mut sent, (channel.sender, channel.receiver), [1, *bytes]);
        }
        assert_same("messages, profile against trace", &traffic(&run.table("messages")), &sent);
        for (key, parts) in &self.collectives {
            let mut ranks: Vec<u64> = parts.iter().map(|part| part.rank).collect();
            ranks.sort();
            let roots: BTreeSet<u32> = parts.iter().filter_map(|part| part.root).collect();
            let agree = |part: &Part| {
                part.members.iter().eq(&ranks) && part.operation == parts[0].operation
            };
            assert!(roots.len() <= 1 && parts.iter().all(agree), "collective {key:?}: {parts:?}");
        }
        // Collective I/O names its request twice, as a collective and as an access.
        let unbalanced: Vec<_> =
            self.requests.iter().filter(|(_, [began, ended])| *began == 0 || *ended != 1).collect();
        assert!(unbalanced.is_empty(), "(rank, request), [began, ended]: {unbalanced:?}");
    }
}

/// The `mpi-sites` table, summed by rank and call; without processes that have no rank.
pub fn calls_in(sites: &Table) -> Calls {
    let mut calls = Calls::new();
    for row in sites.iter().filter(|row| !row["rank"].is_null() && row.int("calls") > 0) {
        add_to(&mut calls, (row.int("rank"), row.text("call").into()), [row.int("calls")]);
    }
    calls
}

/// The process whose events are being read.
#[derive(Clone, Copy)]
struct Source<'a> {
    process: &'a Process,
    rank: u64,
}

impl Source<'_> {
    fn name(self, region: RegionId) -> String {
        String::from_utf8_lossy(&self.process.regions[&region].name).into_owned()
    }

    fn is_mpi(self, node: NodeId) -> bool {
        self.process.region_of(node).unwrap().paradigm == purlin_format::records::Paradigm::Mpi
    }

    fn call(self, node: NodeId) -> (u64, String) {
        (self.rank, self.name(self.process.nodes[&node].region))
    }

    fn key(self, comm: CommId) -> u64 {
        self.process.communicators[&comm].key
    }

    fn members(self, comm: CommId) -> BTreeSet<u64> {
        let comm = &self.process.communicators[&comm];
        let groups =
            [comm.group, comm.remote].into_iter().filter_map(|id| self.process.groups.get(&id));
        groups.flat_map(|group| group.ranks()).map(|rank| rank.unwrap().into()).collect()
    }

    fn channel(self, message: &Message, sending: bool) -> Channel {
        let peer = message.peer.expect("the peer is in this job").into();
        let (sender, receiver) = if sending { (self.rank, peer) } else { (peer, self.rank) };
        Channel {
            comm: self.key(message.comm),
            sender,
            receiver,
            tag: message.tag,
            lane: message.lane,
        }
    }
}
