//! The moments of a process that are known to come before or after moments on other hosts.

use super::Places;
use crate::job::rank_of;
use crate::team::Feed;
use purlin_format::event::{Collective, Event, Message};
use purlin_format::read::{Events, Process, Scale};
use purlin_format::records::{CommId, CommKind, GroupId, Role};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

const BATCH: usize = 64;
/// A receive that lasts so many nanoseconds for so few bytes has waited for its send. Every library
/// sends as little at once.
const LONG_CALL: u64 = 1_000_000;
const SMALL_MESSAGE: u64 = 1 << 10;
/// A call's crossings are passed on before it ends if there are more, as may be after damage.
const MOST_HELD: usize = 1 << 16;

/// A process's part in an exchange. No taker is done before all givers have begun.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Crossing {
    /// The recorded nanoseconds since the run's start.
    pub time: u64,
    /// Names the exchange in the run, and is spread evenly.
    pub key: u64,
    pub givers: u32,
    pub takers: u32,
    pub is_take: bool,
    /// Whether this take came soon after the last give; whether this send left at once.
    pub is_prompt: bool,
}

/// Those of one process, in order of time.
pub struct Crossings<'a> {
    context: Context<'a>,
    threads: Vec<ThreadReader>,
}

struct Context<'a> {
    places: &'a Places<'a>,
    process: &'a Process,
    host: usize,
    /// Each one's key and size, if it is a plain communicator with members on other hosts.
    spread_comms: FxHashMap<CommId, Option<(u64, u32)>>,
}

struct ThreadReader {
    events: Events,
    scale: Scale,
    ready: VecDeque<Crossing>,
    /// When the current call began, how many operations it has had, and its collective's take.
    entered: u64,
    operations: u32,
    due: Option<Crossing>,
    /// The takes of nonblocking collectives.
    by_request: FxHashMap<u64, Crossing>,
}

/// The finaliser of SplitMix64, over each word.
fn key_of(words: &[u64]) -> u64 {
    words.iter().fold(0u64, |key, &word| {
        let key = (key ^ word).wrapping_add(0x9e37_79b9_7f4a_7c15);
        let key = (key ^ key >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let key = (key ^ key >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        key ^ key >> 31
    })
}

impl Context<'_> {
    fn is_elsewhere(&self, rank: u32) -> bool {
        let process = self.places.process_of(self.process, rank);
        process.is_some_and(|process| self.places.host_of[process] != self.host)
    }

    /// The n-th receive of a channel to complete follows its n-th send, whichever it got.
    fn message(&self, message: &Message, is_take: bool) -> Option<Crossing> {
        let peer = message.peer.filter(|&peer| message.sequence > 0 && self.is_elsewhere(peer))?;
        let comm = self.process.communicators.get(&message.comm).filter(|it| !it.ambiguous)?;
        let mut ranks = [rank_of(self.process)?, peer];
        ranks.rotate_left(is_take.into());
        let pair = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
        let (ranks, channel) = (pair(ranks[0], ranks[1]), pair(message.tag, message.lane));
        let key = key_of(&[self.process.job.into(), comm.key, ranks, channel, message.sequence]);
        let is_prompt = message.bytes <= SMALL_MESSAGE;
        Some(Crossing { time: 0, key, givers: 1, takers: 1, is_take, is_prompt })
    }

    fn spread_comm(&self, id: CommId) -> Option<(u64, u32)> {
        let comm = self.process.communicators.get(&id)?;
        let is_plain = comm.kind == CommKind::Communicator && comm.remote == GroupId::NONE;
        let group = self.process.groups.get(&comm.group).filter(|_| is_plain && !comm.ambiguous)?;
        let size = group.members.iter().try_fold(0u32, |sum, it| sum.checked_add(it.count))?;
        let mut ranks = group.ranks().take(self.places.run.processes.len()).flatten();
        ranks.any(|rank| self.is_elsewhere(rank)).then_some((comm.key, size))
    }

    /// Its give and its take.
    fn collective(&mut self, event: &Collective) -> Option<[Option<Crossing>; 2]> {
        if !self.spread_comms.contains_key(&event.comm) {
            self.spread_comms.insert(event.comm, self.spread_comm(event.comm));
        }
        let (comm, size) = self.spread_comms[&event.comm].filter(|_| event.sequence > 0)?;
        let region = self.process.regions.get(&event.operation)?;
        let mut words = region.name.split(|&byte| byte == b'_').skip(1);
        // Where counts vary, a member may need nothing from some other.
        let is_even = !matches!(words.next()?.last(), Some(b'v' | b'w'))
            && words.next().is_none_or(|word| word != b"scatter");
        let has_data = is_even && event.sent.max(event.received) > 0;
        let is_root = event.root.is_some() && event.root == rank_of(self.process);
        let ([givers, takers], parts) = match region.role {
            Role::Barrier => ([size, size], [true, true]),
            Role::AllToAll if has_data => ([size, size], [true, true]),
            Role::OneToAll if has_data => ([1, size - 1], [is_root, !is_root]),
            Role::AllToOne if has_data => ([size - 1, 1], [!is_root, is_root]),
            _ => return None,
        };
        let key = key_of(&[self.process.job.into(), comm, event.sequence, event.repetition]);
        let give = Crossing { key, givers, takers, ..Crossing::default() };
        let is_prompt = parts == [true, true] && event.request == 0;
        let take = Crossing { is_take: true, is_prompt, ..give };
        Some([parts[0].then_some(give), parts[1].then_some(take)])
    }
}

impl ThreadReader {
    fn push(&mut self, ticks: u64, crossing: Option<Crossing>) {
        self.ready
            .extend(crossing.map(|it| Crossing { time: self.scale.nanoseconds(ticks), ..it }));
    }

    /// Reads to the end of the next call that has crossings.
    fn read_call(&mut self, context: &mut Context) {
        while self.ready.len() < MOST_HELD {
            let call = self.events.next_call();
            let call = call.map(|(ticks, node)| (ticks, node.map_or(Event::Leave, Event::Enter)));
            let Some((ticks, event)) = call.or_else(|| self.events.next()) else { break };
            match event {
                Event::Enter(_) => (self.entered, self.operations) = (ticks, 0),
                Event::Leave if self.ready.is_empty() && self.due.is_none() => {}
                Event::Leave => return self.leave(ticks),
                Event::Gap(_) | Event::Switch(_) => self.due = None,
                event => self.operate(ticks, &event, context),
            }
        }
        self.ready.iter_mut().for_each(|crossing| crossing.is_prompt = false);
    }

    fn operate(&mut self, ticks: u64, event: &Event, context: &mut Context) {
        let crossing = match event {
            Event::Send(send) => context.message(&send.message, false),
            Event::Receive(receive) => context.message(&receive.message, true),
            Event::Complete(complete) => self.by_request.remove(&complete.request),
            Event::Collective(collective) => {
                let [give, take] = context.collective(collective).unwrap_or_default();
                match collective.request {
                    0 => self.due = take,
                    _ if self.by_request.len() >= MOST_HELD => self.by_request.clear(),
                    request => self.by_request.extend(take.map(|take| (request, take))),
                }
                give
            }
            _ => return,
        };
        self.operations = self.operations.saturating_add(1);
        self.push(ticks, crossing);
    }

    fn leave(&mut self, ticks: u64) {
        let [entered, left] = [self.entered, ticks].map(|ticks| self.scale.nanoseconds(ticks));
        let (is_long, is_only) = (left.saturating_sub(entered) >= LONG_CALL, self.operations == 1);
        self.ready.iter_mut().for_each(|it| it.is_prompt &= is_only && it.is_take == is_long);
        let due = self.due.take();
        self.push(ticks, due);
    }
}

impl<'a> Crossings<'a> {
    pub(super) fn of(places: &'a Places<'a>, number: usize) -> Self {
        let process = &places.run.processes[number];
        let (host, spread_comms) = (places.host_of[number], FxHashMap::default());
        let mut context = Context { places, process, host, spread_comms };
        let threads = process.mpi_events().map(|mut events| {
            let scale = process.clock.scale();
            events.narrow();
            let (ready, by_request) = Default::default();
            let mut reader = ThreadReader {
                events,
                scale,
                ready,
                entered: 0,
                operations: 0,
                due: None,
                by_request,
            };
            reader.read_call(&mut context);
            reader
        });
        Crossings { threads: threads.collect(), context }
    }
}

impl Iterator for Crossings<'_> {
    type Item = Crossing;

    fn next(&mut self) -> Option<Crossing> {
        let running = self.threads.iter_mut().filter(|thread| !thread.ready.is_empty());
        let earliest = running.min_by_key(|thread| thread.ready[0].time)?;
        let crossing = earliest.ready.pop_front();
        if earliest.ready.is_empty() {
            earliest.read_call(&mut self.context);
        }
        crossing
    }
}

impl Feed for Crossings<'_> {
    type Batch = Vec<Crossing>;

    fn fill(&mut self, batch: &mut Vec<Crossing>) -> bool {
        batch.clear();
        batch.extend(self.take(BATCH));
        !batch.is_empty()
    }
}
