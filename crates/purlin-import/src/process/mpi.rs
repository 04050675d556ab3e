//! Messages, collectives and one-sided operations, numbered as Purlin's recorder would have.

use super::Converter;
use super::comms::On;
use super::foresight::{Foresight, Outcome};
use super::requests::Requests;
use super::thread::Moved;
use crate::otf2::encoding::{UNDEFINED, collective};
use crate::otf2::{self, Joint};
use purlin_format::event::*;
use purlin_format::records::{CommId, Flow, RegionId};
use purlin_format::user::UserMessage;
use std::collections::{BTreeMap, HashMap};

/// A program that never reuses a tag would else grow the counts without end.
const MAX_CHANNELS: usize = 500_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Channel {
    is_out: bool,
    comm: CommId,
    peer: u32,
    tag: u32,
    lane: u32,
}

/// A request, by our number.
#[derive(Clone, Copy)]
enum Begun {
    Send { request: u64, channel: Channel, sequence: u64 },
    Receive { request: u64, order: u64 },
    Other { request: u64 },
}

#[derive(Default)]
pub struct Traffic {
    /// Messages and bytes by sending thread and world rank.
    pub peers: BTreeMap<(usize, u32), [u64; 2]>,
    /// `None`: the count is lost.
    channels: HashMap<Channel, Option<u64>>,
    requests: u64,
    open: Requests<Begun>,
    accesses: Requests<u64>,
    foresight: Option<Foresight>,
}

impl Traffic {
    pub fn new_request(&mut self) -> u64 {
        self.requests += 1;
        self.requests
    }
}

impl Begun {
    fn request(self) -> u64 {
        let (Self::Send { request, .. } | Self::Receive { request, .. } | Self::Other { request }) =
            self;
        request
    }
}

impl Converter<'_> {
    /// `None` for `MPI_PROC_NULL`, which some writers record as a negative rank.
    fn message(&mut self, from: otf2::Message, is_out: bool) -> Option<(Message, Channel)> {
        let otf2::Message { peer, comm, tag, bytes } = from;
        if (peer as i32) < 0 {
            return None;
        }
        let (comm, lane) = (self.comm(On::Comm, comm), self.attributes.lane);
        let channel = Channel { is_out, comm, peer, tag, lane };
        let (sequence, peer) = (self.next_in(channel), self.world_rank(comm, peer));
        Some((Message { comm, peer, tag, bytes, sequence, request: 0, lane }, channel))
    }

    /// Says whether the message is one of the program's own, and none of MPI's.
    fn take_user_message(&mut self, from: otf2::Message, received: bool) -> bool {
        let Some(comm) = self.user_comm(from.comm) else { return false };
        let bytes = from.bytes.try_into().unwrap_or(u32::MAX);
        self.emit(&UserMessage { comm, tag: from.tag, bytes, received });
        true
    }

    fn next_in(&mut self, channel: Channel) -> u64 {
        let channels = &mut self.mpi.channels;
        if channels.len() >= MAX_CHANNELS && !channels.contains_key(&channel) {
            return self.attributes.sequence.unwrap_or(0);
        }
        let count = channels.entry(channel).or_insert(Some(0));
        *count = match self.attributes.sequence {
            Some(given) => Some(given).filter(|&given| given > 0),
            None => count.filter(|_| !self.life.has_gap).map(|count| count.saturating_add(1)),
        };
        count.unwrap_or(0)
    }

    pub(super) fn send(&mut self, from: otf2::Message, id: Option<u64>) {
        if self.take_user_message(from, false) {
            return;
        }
        let Some((mut message, channel)) = self.message(from, true) else {
            return self.charge(Moved::default());
        };
        if let Some(id) = id {
            message.request = self.mpi.new_request();
            let Message { request, sequence, .. } = message;
            self.mpi.open.insert(id, self.current, Begun::Send { request, channel, sequence });
        }
        let members = self.comms.get(message.comm).size;
        self.charge(Moved { flow: Flow::Sent, bytes: message.bytes, members });
        match message.peer {
            Some(rank) => {
                let [messages, bytes] = self.mpi.peers.entry((self.current, rank)).or_default();
                (*messages, *bytes) = (*messages + 1, bytes.saturating_add(message.bytes));
            }
            None => self.doubts.without_receiver += 1,
        }
        self.emit(&Send { message });
    }

    fn foresee(&mut self) -> Outcome {
        if self.mpi.foresight.is_none() {
            let foresight = Foresight::of(self.events(), self.directory);
            self.mpi.foresight = foresight.map_err(|error| self.error = Some(error)).ok();
        }
        let outcome = self.mpi.foresight.as_mut().map_or(Ok(Outcome::Unknown), Foresight::next);
        let outcome = outcome.map_err(|error| self.error = Some(error)).unwrap_or_default();
        self.doubts.never_completed += u64::from(matches!(outcome, Outcome::Unknown));
        outcome
    }

    fn next_receive(&mut self, comm: CommId) -> u64 {
        let count = &mut self.comms.get(comm).receives;
        *count += 1;
        *count
    }

    pub(super) fn post(&mut self, id: u64) {
        let mut post = Post { request: self.mpi.new_request(), ..Post::default() };
        if let Outcome::Received { comm, peer, tag } = self.foresee() {
            post.comm = self.comm(On::Comm, comm);
            (post.peer, post.tag) = (self.world_rank(post.comm, peer), Some(tag));
            post.order = self.next_receive(post.comm);
        }
        let Post { request, order, .. } = post;
        self.mpi.open.insert(id, self.current, Begun::Receive { request, order });
        self.emit(&post);
    }

    pub(super) fn receive(&mut self, from: otf2::Message, id: Option<u64>) {
        if self.take_user_message(from, true) {
            return;
        }
        let begun = id.and_then(|id| self.mpi.open.take(id, self.current));
        let Some((mut message, _)) = self.message(from, false) else {
            return begun.into_iter().for_each(|it| self.emit(&Cancel { request: it.request() }));
        };
        let order = match begun {
            Some(Begun::Receive { request, order }) => {
                message.request = request;
                order
            }
            _ => self.next_receive(message.comm),
        };
        self.emit(&Receive { order, message });
    }

    pub(super) fn complete(&mut self, id: u64) {
        if let Some(begun) = self.mpi.open.take(id, self.current) {
            self.emit(&Complete { request: begun.request() });
        }
    }

    pub(super) fn cancel(&mut self, id: u64) {
        let Some(begun) = self.mpi.open.take(id, self.current) else { return };
        // The receiver never counts it, so only the newest number can be taken back.
        if let Begun::Send { channel, sequence, .. } = begun
            && let Some(count) = self.mpi.channels.get_mut(&channel)
        {
            *count = count.filter(|&count| count == sequence).and_then(|it| it.checked_sub(1));
        }
        self.emit(&Cancel { request: begun.request() });
    }

    pub(super) fn end_collective(&mut self, joint: Joint, on: On) {
        let since = self.thread().collective_since.take().unwrap_or(self.now);
        let event = self.collective(joint, on, self.attributes.sequence);
        let waits_for_all = [collective::BARRIER, collective::ALLREDUCE].contains(&joint.operation)
            && (joint.operation == collective::BARRIER || joint.sent > 0);
        if waits_for_all && on == On::Comm && !self.life.has_gap {
            let record = &self.comms.get(event.comm).record;
            self.shared.clocks.meet(record, event.sequence, since..self.now);
        }
        self.emit_at(since, &event);
    }

    pub(super) fn start_collective(&mut self, id: u64) {
        let outcome = self.foresee();
        if let Outcome::Collective(joint, sequence) = outcome {
            let (event, request) =
                (self.collective(joint, On::Comm, sequence), self.mpi.new_request());
            self.mpi.open.insert(id, self.current, Begun::Other { request });
            self.emit(&Collective { request, ..event });
        }
    }

    fn collective(&mut self, joint: Joint, on: On, given: Option<u64>) -> Collective {
        let (id, has_gap) = (self.comm(on, joint.on), self.life.has_gap);
        let comm = self.comms.get(id);
        comm.collectives = given.unwrap_or(comm.collectives.saturating_add(1));
        let sequence = if has_gap && given.is_none() { 0 } else { comm.collectives };
        // On a window or a file, the accesses carry the bytes.
        if joint.operation < collective::CREATE_HANDLE && on == On::Comm {
            let is_barrier = joint.operation == collective::BARRIER;
            let flow = if is_barrier { Flow::None } else { Flow::Contributed };
            let members = comm.size;
            self.charge(Moved { flow, bytes: if is_barrier { 0 } else { joint.sent }, members });
            self.shared.has_collective_bytes |= joint.sent > 0;
        }
        Collective {
            comm: id,
            sequence,
            operation: self.operation(joint.operation),
            root: self.world_root(id, joint.root),
            sent: joint.sent,
            received: joint.received,
            request: 0,
            repetition: 0,
        }
    }

    /// The function that the thread is in, unless that only starts what another has defined.
    fn operation(&mut self, operation: u8) -> RegionId {
        let thread = &self.threads[self.current];
        let site = thread.site.and_then(|site| self.tree.region_of(thread.stack[site].node));
        let own = site.filter(|region| !region.name.starts_with(b"MPI_Start")).map(|it| it.id);
        own.or_else(|| self.tree.operation(operation)).unwrap_or_default()
    }

    pub(super) fn access(&mut self, window: u32, to: u32, flow: Flow, bytes: u64, id: Option<u64>) {
        let comm = self.comm(On::Window, window);
        let target = if to == UNDEFINED { None } else { self.world_rank(comm, to) };
        // Operations that end together may share an id.
        let id = id.filter(|&id| !self.mpi.accesses.contains(id, self.current));
        let request = id.map_or(0, |id| {
            let request = self.mpi.new_request();
            self.mpi.accesses.insert(id, self.current, request);
            request
        });
        let members = self.comms.get(comm).size;
        self.charge(Moved { flow, bytes, members });
        self.emit(&Access { comm, target, flow, bytes, request });
    }

    pub(super) fn complete_access(&mut self, id: u64) {
        if let Some(request) = self.mpi.accesses.take(id, self.current) {
            self.emit(&Complete { request });
        }
    }
}
