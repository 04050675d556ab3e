//! What an MPI call begins as it is entered, and what it has waited for when it is left.

use super::collectives::{Collectives, Part};
use super::members::Members;
use super::messages::{Channel, End, Messages, Pair, RECEIVE, SEND};
use crate::waits::call::{Call, Operation, Share, Stay};
use crate::waits::observer::{Cause, Envelope, Group, Observer, Point};
use crate::waits::{Kind, Orphan, Reason};
use purlin_format::event::Message;
use purlin_format::records::CommId;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// With this many bytes, libraries wait for the receive.
const RENDEZVOUS_BYTES: u64 = 32 << 10;

/// What has to happen elsewhere before an operation completes.
pub enum Need<M> {
    Send(Rc<Pair<M>>, Envelope),
    Post { pair: Rc<Pair<M>>, is_large: bool },
    Others(Part),
    Nothing,
}

/// An operation that a call begins, with its request or 0.
enum Begun {
    Message { end: Option<End>, request: u64, bytes: u64 },
    Collective(Share),
}

/// A process's requests.
struct Requests<M> {
    /// Each with the time of its start.
    open: FxHashMap<u64, (u64, Need<M>)>,
    /// Sends that will be cancelled. Until then, their channels' numbers are too high.
    doomed: FxHashMap<u64, Channel>,
    /// The patterns of receives that may have taken a message without being counted.
    unseen: FxHashSet<(CommId, Option<u32>, Option<u32>)>,
}

pub struct Mpi<'a, O: Observer> {
    pub members: Members<'a>,
    messages: Messages<O::Mark>,
    collectives: Collectives<O>,
    requests: Vec<Requests<O::Mark>>,
    begun: Vec<Begun>,
    /// Past this many operations in flight, the older half is given up.
    capacity: usize,
}

impl<'a, O: Observer> Mpi<'a, O> {
    pub fn new(members: Members<'a>) -> Self {
        let requests = members.list.iter().map(|_| {
            let (open, doomed, unseen) = Default::default();
            Requests { open, doomed, unseen }
        });
        let messages = Messages::new(members.list.len());
        Mpi {
            requests: requests.collect(),
            capacity: (1 << 17) + 256 * members.list.len(),
            members,
            messages,
            collectives: Collectives::new(),
            begun: Vec::new(),
        }
    }

    /// Works out the channels and numbers of what a call begins. [`Self::begin`] follows.
    pub fn prepare(&mut self, process: usize, operations: &[Operation]) {
        for operation in operations {
            match *operation {
                Operation::Send(message) => self.prepare_send(process, message),
                Operation::DoomedSend(message) => {
                    let end = self.end_of(process, SEND, &message);
                    self.requests[process]
                        .doomed
                        .extend(end.map(|it| (message.request, it.channel)));
                }
                Operation::Receive(message) => self.prepare_receive(process, message),
                Operation::UnseenReceive(post) => {
                    self.requests[process].unseen.insert((post.comm, post.peer, post.tag));
                }
                Operation::Collective(collective) => self.begun.push(Begun::Collective(collective)),
                Operation::Completed(_) | Operation::Cancelled(_) => {}
            }
        }
    }

    #[inline(always)]
    fn end_of(&mut self, process: usize, side: usize, message: &Message) -> Option<End> {
        let orphan = if side == SEND { Orphan::Send } else { Orphan::Receive };
        let Some(peer) = self.members.with_rank(message.peer) else {
            self.members.add_orphan(process, orphan, Reason::Untraced);
            return None;
        };
        let Some((comm, _)) = self.members.comm(process, message.comm) else {
            self.members.add_orphan(process, orphan, Reason::Gap);
            return None;
        };
        let mut processes = [peer as u32; 2];
        processes[side] = process as u32;
        let channel = Channel { comm, processes, tag: message.tag, lane: message.lane };
        Some(End { channel, side, sequence: message.sequence })
    }

    fn prepare_send(&mut self, process: usize, message: Message) {
        let Message { request, bytes, .. } = message;
        let Some(mut end) = self.end_of(process, SEND, &message) else { return };
        let doomed = &self.requests[process].doomed;
        if doomed.values().any(|channel| *channel == end.channel) {
            end.sequence = 0;
        }
        self.begun.push(Begun::Message { end: Some(end), request, bytes });
    }

    #[inline(always)]
    fn prepare_receive(&mut self, process: usize, message: Message) {
        let Message { comm, peer, tag, request, bytes, .. } = message;
        let mut end = self.end_of(process, RECEIVE, &message);
        let unseen = &self.requests[process].unseen;
        let patterns = [(peer, Some(tag)), (peer, None), (None, Some(tag)), (None, None)];
        if !unseen.is_empty()
            && patterns.iter().any(|&(peer, tag)| unseen.contains(&(comm, peer, tag)))
            && let Some(end) = end.take()
        {
            end.channel.add_orphan(RECEIVE, &mut self.members);
        }
        self.begun.push(Begun::Message { end, request, bytes });
    }

    /// The send of the first receive that was prepared, if it has begun.
    pub fn probed(&self) -> Option<Point<O::Mark>> {
        let end = self.begun.iter().find_map(|begun| match begun {
            Begun::Message { end: Some(end), .. } if end.side == RECEIVE => Some(end),
            _ => None,
        });
        self.messages.send_for(end?, &self.members).cloned()
    }

    /// Lets others find what was prepared. `needs` gets those that the call itself completes.
    pub fn begin(
        &mut self,
        process: usize,
        at: &Point<O::Mark>,
        needs: &mut Vec<Need<O::Mark>>,
        observer: &mut O,
    ) {
        let mut begun = std::mem::take(&mut self.begun);
        for begun in begun.drain(..) {
            let (request, need) = match begun {
                Begun::Message { end, request, bytes } => {
                    (request, end.and_then(|end| self.begin_message(end, bytes, at, observer)))
                }
                Begun::Collective(event) => {
                    let members = &mut self.members;
                    let part = self.collectives.arrive(process, &event, at, members, observer);
                    (event.request, part.map(Need::Others))
                }
            };
            let need = need.unwrap_or(Need::Nothing);
            match request {
                0 => needs.push(need),
                _ => _ = self.requests[process].open.insert(request, (at.time, need)),
            }
        }
        self.begun = begun;
        self.make_room(process);
    }

    fn begin_message(
        &mut self,
        end: End,
        bytes: u64,
        at: &Point<O::Mark>,
        observer: &mut O,
    ) -> Option<Need<O::Mark>> {
        let pair = self.messages.add(end, at, &mut self.members)?;
        let envelope = Envelope { bytes, tag: end.channel.tag };
        if let [Some(send), Some(post)] = pair.points.each_ref().map(|point| point.get()) {
            observer.paired(send, post);
            if let Some((thread, stay)) = pair.overdue.take() {
                self.members.check_clocks(send.time, stay.leave);
                observer.delivered(thread, stay.leave, send, envelope);
                if self.members.outlasts_skew(stay) {
                    observer.waited(thread, Kind::LateSender, stay, Cause::Overdue(send));
                }
            }
        }
        Some(match end.side {
            SEND => Need::Post { pair, is_large: bytes >= RENDEZVOUS_BYTES },
            _ => Need::Send(pair, envelope),
        })
    }

    fn make_room(&mut self, process: usize) {
        let median = |mut times: Vec<u64>| {
            let middle = times.len() / 2;
            (!times.is_empty()).then(|| *times.select_nth_unstable(middle).1)
        };
        if self.messages.count > self.capacity {
            self.messages.give_up(median(self.messages.times().collect()), &mut self.members);
        }
        if self.collectives.count > self.capacity {
            self.collectives.give_up(median(self.collectives.times().collect()), &mut self.members);
        }
        let open = &mut self.requests[process].open;
        if open.len() > self.capacity {
            let until = median(open.values().map(|(time, _)| *time).collect());
            open.retain(|_, (time, _)| Some(*time) > until);
            self.members.list[process].has_overflowed = true;
        }
    }

    /// The arrival that a need is met by, if it has been, and whether the call depends on it even
    /// without having waited.
    fn met_by<'b>(&'b self, need: &'b Need<O::Mark>) -> Option<(Kind, &'b Point<O::Mark>, bool)> {
        match need {
            Need::Send(pair, _) => Some((Kind::LateSender, pair.points[SEND].get()?, true)),
            Need::Post { pair, is_large } => {
                Some((Kind::LateReceiver, pair.points[RECEIVE].get()?, *is_large))
            }
            Need::Others(part) => {
                Some((part.kind?, self.collectives.awaited(part, &self.members)?, part.is_strict))
            }
            Need::Nothing => None,
        }
    }

    /// A call has one wait: the longest of those of its operations.
    pub fn leave(
        &mut self,
        thread: usize,
        call: &Call,
        needs: &mut Vec<Need<O::Mark>>,
        observer: &mut O,
    ) {
        let stay = call.stay;
        let mut longest: Option<(Kind, &Point<O::Mark>)> = None;
        for (kind, point, binds) in needs.iter().filter_map(|need| self.met_by(need)) {
            let has_waited = call.blocks && point.time > stay.enter;
            if binds || has_waited {
                observer.depends(thread, point);
            }
            // An exchange that is late on both counts has a late sender.
            if has_waited && longest.is_none_or(|(it, last)| (point.time, it) > (last.time, kind)) {
                longest = Some((kind, point));
            }
        }
        let mut rest = Stay { enter: if call.blocks { stay.enter } else { stay.leave }, ..stay };
        if let Some((kind, point)) = longest {
            rest.enter = point.time.min(stay.leave);
            let stay = Stay { leave: rest.enter, ..stay };
            observer.waited(thread, kind, stay, Cause::Arrival(point));
        }
        // The rest of the call is waiting too, if one that it needs has yet to come.
        let mut take_rest = || (thread, Stay { enter: replace_start(&mut rest), ..stay });
        for need in needs.drain(..) {
            let time = self.met_by(&need).map(|(_, point, _)| point.time);
            match need {
                Need::Send(pair, envelope) => match pair.points[SEND].get() {
                    Some(send) => observer.delivered(thread, stay.leave, send, envelope),
                    None => pair.overdue.set(Some(take_rest())),
                },
                Need::Others(part) => {
                    if let Some((comm, time)) = part.meeting(&self.members).zip(time) {
                        observer.met(thread, Group::Communicator(comm), time);
                    }
                    let is_early = time.is_none() && part.is_strict && part.kind.is_some();
                    self.collectives.leave(part, is_early.then(&mut take_rest), &mut self.members);
                }
                _ => {}
            }
        }
    }

    /// Adds to `needs` those of the requests that a call ends. [`Self::leave`] follows.
    pub fn end(
        &mut self,
        process: usize,
        operations: &[Operation],
        needs: &mut Vec<Need<O::Mark>>,
    ) {
        let requests = &mut self.requests[process];
        for operation in operations {
            if let Operation::Cancelled(request) = operation {
                requests.doomed.remove(request);
            }
            if let Operation::Completed(request) | Operation::Cancelled(request) = operation {
                needs.extend(requests.open.remove(request).map(|(_, need)| need));
            }
        }
    }

    /// The events have ended: what is still in flight has no partner.
    pub fn finish(mut self) -> Members<'a> {
        self.messages.give_up(None, &mut self.members);
        self.collectives.give_up(None, &mut self.members);
        self.members
    }
}

/// Empties a stay, and gives its start.
fn replace_start(stay: &mut Stay) -> u64 {
    std::mem::replace(&mut stay.enter, stay.leave)
}
