//! Reads ahead in a process's events, to tell at a request's start how it will end.
//!
//! Only its completion says what a wildcard received, or that a request was cancelled. And receives
//! are numbered as they complete, but MPI matches them as they were posted.

use purlin_format::event::{Cancel, Complete, Event, Message, Receive};
use purlin_format::read::{Events, Process};
use purlin_format::records::CommId;
use rustc_hash::{FxHashMap, FxHashSet};

/// Beyond this many outcomes, a second reader looks for the open requests alone.
const MOST_AHEAD: usize = 1 << 12;
/// A matched probe takes its turn some calls before its receive is recorded.
const LEAST_AHEAD: usize = 8;
/// So many events are decoded at once.
const BATCH: usize = 32;

/// Communicator, source, tag and lane.
type Channel = (CommId, Option<u32>, u32, u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ticket {
    /// By its place among the communicator's receives.
    Receive(CommId, u64),
    /// By its request.
    Send(u64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// With the sequence number of its send.
    Received(Message),
    Cancelled,
    /// A send has completed, or the request was freed.
    Completed,
    /// It is still open where the events end.
    Open,
    Unknown,
}

#[derive(Clone)]
struct Reader {
    threads: Vec<(Option<(u64, Event)>, Events)>,
    batch: Vec<Event>,
    /// How many of those have been given.
    taken: usize,
}

pub struct Foresight {
    reader: Reader,
    /// Only then do sends have tickets.
    pub cancels: bool,
    open: FxHashMap<u64, Ticket>,
    /// Each receive with the order of the one before it in its channel.
    outcomes: FxHashMap<Ticket, (Outcome, u64)>,
    /// The highest order among each channel's outcomes.
    last: FxHashMap<Channel, u64>,
    /// The requests that the second reader found, and how many of them each channel has.
    early: FxHashSet<u64>,
    shifts: FxHashMap<Channel, u64>,
}

fn channel_of(message: &Message) -> Channel {
    (message.comm, message.peer, message.tag, message.lane)
}

impl Reader {
    #[inline]
    fn next(&mut self) -> Option<&Event> {
        if self.taken == self.batch.len() {
            self.refill();
        }
        self.batch.get(self.taken).inspect(|_| self.taken += 1)
    }

    /// Reads on in the earliest thread, while it stays the earliest.
    #[inline(never)]
    fn refill(&mut self) {
        self.batch.clear();
        self.taken = 0;
        let time = |head: &Option<(u64, Event)>| head.as_ref().map_or(u64::MAX, |(time, _)| *time);
        let times = || self.threads.iter().map(|(head, _)| time(head)).enumerate();
        let Some((earliest, _)) = times().min_by_key(|(_, time)| *time) else { return };
        let others = times().filter(|(thread, _)| *thread != earliest);
        let limit = others.map(|(_, time)| time).min().unwrap_or(u64::MAX);
        let (head, events) = &mut self.threads[earliest];
        let Some((_, first)) = head.take() else { return };
        self.batch.push(first);
        while self.batch.len() < BATCH {
            events.pass_calls();
            if events.next_matched(limit, &mut self.batch).is_none() {
                break;
            }
        }
        *head = events.next_other();
    }
}

impl Foresight {
    pub fn of(process: &Process, is_crowded: bool) -> Foresight {
        let threads = process.mpi_events().map(|mut events| {
            if is_crowded {
                events.narrow();
            }
            (events.next_other(), events)
        });
        Foresight {
            reader: Reader { threads: threads.collect(), batch: Vec::new(), taken: 0 },
            cancels: process.regions.values().any(|region| *region.name == *b"MPI_Cancel"),
            open: FxHashMap::default(),
            outcomes: FxHashMap::default(),
            last: FxHashMap::default(),
            early: FxHashSet::default(),
            shifts: FxHashMap::default(),
        }
    }

    /// Each ticket can be claimed once.
    pub fn claim(&mut self, ticket: Ticket) -> Outcome {
        while self.outcomes.len() < LEAST_AHEAD && self.advance() {}
        loop {
            if let Some((outcome, _)) = self.outcomes.remove(&ticket) {
                if let (Outcome::Received(message), Ticket::Receive(_, order)) = (outcome, ticket)
                    && self.last.get(&channel_of(&message)) == Some(&order)
                {
                    self.last.remove(&channel_of(&message));
                }
                return outcome;
            }
            if self.outcomes.len() > MOST_AHEAD + 2 * self.open.len() || !self.advance() {
                if self.open.is_empty() {
                    return Outcome::Unknown;
                }
                self.settle_open();
            }
        }
    }

    #[inline(always)]
    fn advance(&mut self) -> bool {
        let Some(event) = self.reader.next() else { return false };
        match *event {
            Event::Post(post) if post.comm != CommId::NONE => {
                self.open.insert(post.request, Ticket::Receive(post.comm, post.order));
            }
            Event::Send(send) if self.cancels && send.message.request != 0 => {
                self.open.insert(send.message.request, Ticket::Send(send.message.request));
            }
            Event::Receive(mut receive) => {
                let (channel, request) = (channel_of(&receive.message), receive.message.request);
                if request != 0 {
                    self.open.remove(&request);
                }
                if !self.early.is_empty() {
                    if self.early.remove(&request) {
                        self.shifts.entry(channel).and_modify(|it| *it = it.saturating_sub(1));
                        return true;
                    }
                    if let sequence @ 1.. = receive.message.sequence {
                        let shift = self.shifts.get(&channel).copied().unwrap_or(0);
                        receive.message.sequence = sequence.saturating_add(shift);
                    }
                }
                self.take_turn(receive);
            }
            Event::Cancel(Cancel { request }) => self.close(request, Outcome::Cancelled),
            Event::Complete(Complete { request }) => self.close(request, Outcome::Completed),
            // What is open may complete unseen.
            Event::Gap(_) => self.close_all(Outcome::Unknown),
            _ => {}
        }
        true
    }

    fn close(&mut self, request: u64, outcome: Outcome) {
        if let Some(ticket) = self.open.remove(&request) {
            self.outcomes.insert(ticket, (outcome, 0));
        }
    }

    fn close_all(&mut self, outcome: Outcome) {
        self.outcomes.extend(self.open.drain().map(|(_, ticket)| (ticket, (outcome, 0))));
    }

    /// Keeps a channel's sequence numbers in the order of posting.
    #[inline(always)]
    fn take_turn(&mut self, Receive { order, mut message }: Receive) {
        let (comm, last) = (message.comm, self.last.entry(channel_of(&message)).or_default());
        let mut before = *last;
        *last = before.max(order);
        while before > order
            && let Some((Outcome::Received(later), link)) =
                self.outcomes.get_mut(&Ticket::Receive(comm, before))
        {
            std::mem::swap(&mut later.sequence, &mut message.sequence);
            before = if *link < before { *link } else { 0 };
            *link = before.max(order);
        }
        self.outcomes.insert(Ticket::Receive(comm, order), (Outcome::Received(message), before));
    }

    /// Finds how the open requests end, and takes them as ending now.
    #[cold]
    fn settle_open(&mut self) {
        let mut reader = self.reader.clone();
        let mut next = FxHashMap::default();
        while !self.open.is_empty() {
            match reader.next() {
                Some(&Event::Receive(mut receive)) => {
                    let message = &mut receive.message;
                    let channel = channel_of(message);
                    if message.sequence > 0 {
                        message.sequence = *next.entry(channel).or_insert(message.sequence);
                    }
                    if self.open.remove(&message.request).is_some() {
                        self.early.insert(message.request);
                        if message.sequence > 0 {
                            let shift = self.shifts.entry(channel).or_default();
                            message.sequence = message.sequence.saturating_add(*shift);
                            *shift += 1;
                        }
                        self.take_turn(receive);
                    }
                }
                Some(Event::Cancel(it)) => self.close(it.request, Outcome::Cancelled),
                Some(Event::Complete(it)) => self.close(it.request, Outcome::Completed),
                Some(Event::Gap(_)) => self.close_all(Outcome::Unknown),
                Some(_) => {}
                None => self.close_all(Outcome::Open),
            }
        }
    }
}
