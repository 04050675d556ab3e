//! Pairs sends with receives as both begin. Only those that await a partner are kept.

use super::members::Members;
use crate::waits::call::Stay;
use crate::waits::observer::Point;
use crate::waits::{Orphan, Reason};
use rustc_hash::FxHashMap;
use std::cell::{Cell, OnceCell};
use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::rc::Rc;

pub const SEND: usize = 0;
pub const RECEIVE: usize = 1;
const ORPHANS: [Orphan; 2] = [Orphan::Send, Orphan::Receive];
/// Up to so many channels are kept while they are empty, as the next message is likely to come.
const KEPT_CHANNELS: usize = 1 << 10;
const KEPT_FOR_A_PROCESS: usize = 8;

/// Messages that MPI keeps in order.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Channel {
    pub comm: u32,
    /// The sending process, then the receiving one.
    pub processes: [u32; 2],
    pub tag: u32,
    pub lane: u32,
}

/// One side of a message.
#[derive(Clone, Copy)]
pub struct End {
    pub channel: Channel,
    pub side: usize,
    /// 0 if it has no number.
    pub sequence: u64,
}

/// A message, shared by the two calls or requests that will complete it.
pub struct Pair<M> {
    /// Where the send began, and where the receive was posted.
    pub points: [OnceCell<Point<M>>; 2],
    /// The thread and the time of a receive that has ended while its send was not known.
    pub overdue: Cell<Option<(usize, Stay)>>,
}

/// In order of sequence.
type Queue<M> = VecDeque<(u64, Rc<Pair<M>>)>;

pub struct Messages<M> {
    channels: FxHashMap<Channel, [Queue<M>; 2]>,
    spare: Vec<[Queue<M>; 2]>,
    pub count: usize,
    kept: usize,
}

/// Where the partner of this sequence number is, or else how many come before it.
fn find<M>(queue: &Queue<M>, sequence: u64, is_whole: bool) -> Result<usize, usize> {
    match queue.front() {
        None => Err(0),
        Some(&(first, _)) if first == 0 || sequence == 0 => is_whole.then_some(0).ok_or(0),
        Some(&(first, _)) if first == sequence => Ok(0),
        Some(_) => queue.binary_search_by_key(&sequence, |(sequence, _)| *sequence),
    }
}

impl Channel {
    fn reason(&self, members: &Members) -> Reason {
        Members::reason(&self.processes.map(|process| &members.list[process as usize]))
    }

    /// Whether no message can have gone by unseen.
    fn is_whole(&self, members: &Members) -> bool {
        !matches!(self.reason(members), Reason::Gap | Reason::Overflow)
    }

    pub fn add_orphan(&self, side: usize, members: &mut Members) {
        members.add_orphan(self.processes[side] as usize, ORPHANS[side], self.reason(members));
    }
}

impl<M: Clone> Messages<M> {
    pub fn new(processes: usize) -> Self {
        let kept = KEPT_CHANNELS + KEPT_FOR_A_PROCESS * processes;
        Messages { channels: FxHashMap::default(), spare: Vec::new(), count: 0, kept }
    }

    /// The send that this receive will get, if it has begun.
    pub fn send_for(&self, end: &End, members: &Members) -> Option<&Point<M>> {
        let sends = &self.channels.get(&end.channel)?[SEND];
        let index = find(sends, end.sequence, end.channel.is_whole(members)).ok()?;
        sends[index].1.points[SEND].get()
    }

    /// None if it cannot have a partner.
    pub fn add(&mut self, end: End, at: &Point<M>, members: &mut Members) -> Option<Rc<Pair<M>>> {
        let End { channel, side, sequence } = end;
        let is_whole = channel.is_whole(members);
        let is_crowded = self.channels.len() > self.kept;
        let mut entry = match self.channels.entry(channel) {
            Entry::Occupied(entry) => entry,
            Entry::Vacant(entry) => entry.insert_entry(self.spare.pop().unwrap_or_default()),
        };
        let queues = entry.get_mut();
        let found = find(&queues[1 - side], sequence, is_whole);
        let mut pair = found.ok().and_then(|index| queues[1 - side].remove(index)).map(|it| it.1);
        self.count -= usize::from(pair.is_some());
        if !is_whole {
            // This side has gone past their partners.
            for _ in queues[1 - side].drain(..found.unwrap_or_else(|before| before)) {
                channel.add_orphan(1 - side, members);
                self.count -= 1;
            }
        }
        let has_ended = members.list[channel.processes[1 - side] as usize].running == 0;
        if pair.is_none() && (has_ended || sequence == 0 && !is_whole) {
            channel.add_orphan(side, members);
        } else if pair.is_none() {
            let new = Rc::new(Pair { points: Default::default(), overdue: Cell::new(None) });
            let own = &mut queues[side];
            // Threads may number their sends in one order, and begin them in another.
            let later = own.iter().rev().take_while(|(it, _)| sequence > 0 && *it > sequence);
            match later.count() {
                0 => own.push_back((sequence, new.clone())),
                later => own.insert(own.len() - later, (sequence, new.clone())),
            }
            self.count += 1;
            pair = Some(new);
        }
        if is_crowded && queues.iter().all(VecDeque::is_empty) {
            self.spare.push(entry.remove());
        }
        pair.inspect(|pair| _ = pair.points[side].set(at.clone()))
    }

    /// When each of those without a partner began.
    pub fn times(&self) -> impl Iterator<Item = u64> {
        let pairs = self.channels.values().flatten().flatten();
        pairs.flat_map(|(_, pair)| &pair.points).filter_map(|point| Some(point.get()?.time))
    }

    /// Counts those as unmatched that began up to a time; without one, all, as the events end.
    pub fn give_up(&mut self, until: Option<u64>, members: &mut Members) {
        self.channels.retain(|channel, queues| {
            for (side, queue) in queues.iter_mut().enumerate() {
                queue.retain(|(_, pair)| {
                    let time = pair.points[side].get().map(|point| point.time);
                    let is_kept = until.is_some() && time > until;
                    if !is_kept {
                        for process in channel.processes {
                            members.list[process as usize].has_overflowed |= until.is_some();
                        }
                        channel.add_orphan(side, members);
                        self.count -= 1;
                    }
                    is_kept
                });
            }
            !queues.iter().all(VecDeque::is_empty)
        });
        self.spare.clear();
    }
}
