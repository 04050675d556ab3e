//! All of the analysis of waits that one process's events suffice for. It is what a team splits.
//!
//! Its outcome is the process's calls, entered and left in order of time. They come in batches,
//! which also keeps a reader's state in the cache while there are thousands of readers.

mod calls;
mod foresight;
mod merge;
mod stretch;

pub use merge::{Merge, Merged};

use super::call::{Action, Call, Item, Operation, Share};
use super::spots::Spots;
use crate::mpi::Sites;
use crate::samples::Samples;
use crate::team::Feed;
use crate::timeline::Timeline;
use calls::Calls;
use foresight::{Foresight, Outcome, Ticket};
use purlin_format::event::{Collective, Event, Message, Post, Receive};
use purlin_format::read::Process;
use purlin_format::records::{CommId, Role};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

/// With more threads in the job, whole chunks of each would take much memory.
const MOST_WIDE_READERS: usize = 32;
const TURNS: usize = 96;

/// A thread enters a call, or leaves it. At one time, entering comes first.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Turn {
    pub time: u64,
    pub leaves: bool,
    /// Its number in the job.
    pub thread: u32,
    /// How many of the batch's next entries and operations are this turn's.
    pub entries: u32,
    pub operations: u32,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Batch {
    pub turns: Vec<Turn>,
    /// One for each turn that enters.
    pub calls: Vec<Call>,
    /// The nanoseconds that a thread spent on each item before it entered a call.
    pub entries: Vec<(Item, u64)>,
    pub operations: Vec<Operation>,
}

/// A turn, the call that it enters, what came before that, and the operations that it begins or ends.
type Parts<'a> = (Turn, Option<&'a Call>, &'a [(Item, u64)], &'a [Operation]);

impl Batch {
    fn clear(&mut self) {
        self.turns.clear();
        self.calls.clear();
        self.entries.clear();
        self.operations.clear();
    }

    /// The next turn after so many turns, calls, entries and operations, which it counts on.
    #[inline(always)]
    pub fn take(&self, done: &mut [usize; 4]) -> Parts<'_> {
        let [turns, calls, entries, operations] = *done;
        let turn = self.turns[turns];
        let call = (!turn.leaves).then(|| &self.calls[calls]);
        let before = &self.entries[entries..][..turn.entries as usize];
        let own = &self.operations[operations..][..turn.operations as usize];
        let calls = calls + usize::from(!turn.leaves);
        *done = [turns + 1, calls, entries + before.len(), operations + own.len()];
        (turn, call, before, own)
    }
}

/// What a feed reads, in any thread.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    pub timeline: Timeline<'a>,
    pub sites: &'a Sites,
    pub samples: &'a Samples,
    pub spots: &'a Spots,
}

pub struct ProcessFeed<'a> {
    first_thread: u32,
    /// The length of its next batch.
    turns: usize,
    threads: Vec<Calls<'a>>,
    due: BinaryHeap<Reverse<(u64, bool, u32)>>,
    requests: Requests<'a>,
}

struct Requests<'a> {
    process: &'a Process,
    is_crowded: bool,
    foresight: Option<Foresight>,
    /// The receives whose messages were told as they were posted.
    posted: FxHashSet<u64>,
}

impl<'a> ProcessFeed<'a> {
    /// `first_thread` is the number that its first has among `all_threads` of the job.
    pub fn new(sources: Sources<'a>, number: usize, first_thread: u32, all_threads: usize) -> Self {
        let is_crowded = all_threads > MOST_WIDE_READERS;
        let threads = sources.timeline.threads(number).into_iter().enumerate();
        let threads = Vec::from_iter(threads.map(|(thread, mut steps)| {
            if is_crowded {
                steps.narrow();
            }
            let mut calls = Calls::new(sources, (number, thread), steps);
            calls.advance();
            calls
        }));
        let entries =
            threads.iter().zip(0..).map(|(it, number)| (it.call.stay.enter, false, number));
        let (process, posted) = (&sources.timeline.run.processes[number], FxHashSet::default());
        let requests = Requests { process, is_crowded, foresight: None, posted };
        // Else ranks that go in step would all be read at once, while the matching stands idle.
        let turns = TURNS - number % TURNS;
        ProcessFeed { turns, due: entries.map(Reverse).collect(), threads, first_thread, requests }
    }
}

impl Feed for ProcessFeed<'_> {
    type Batch = Batch;

    fn fill(&mut self, batch: &mut Batch) -> bool {
        batch.clear();
        let Batch { turns, calls, entries, operations } = batch;
        let length = std::mem::replace(&mut self.turns, TURNS);
        while turns.len() < length
            && let Some(mut next) = self.due.peek_mut()
        {
            let Reverse((time, leaves, thread)) = *next;
            let (reader, before) =
                (&mut self.threads[thread as usize], [entries.len(), operations.len()]);
            if leaves {
                reader.events.iter().for_each(|event| self.requests.end(event, operations));
                reader.advance();
                *next = Reverse((reader.call.stay.enter, false, thread));
            } else {
                calls.push(reader.call);
                reader.before.entries().iter().for_each(|&entry| entries.push(entry));
                reader.events.iter().for_each(|event| self.requests.begin(event, operations));
                match reader.call.action {
                    Action::End => _ = PeekMut::pop(next),
                    _ => *next = Reverse((reader.call.stay.leave, true, thread)),
                }
            }
            let [entries, operations] = [entries.len() - before[0], operations.len() - before[1]];
            let (entries, operations) = (entries as u32, operations as u32);
            turns.push(Turn {
                time,
                leaves,
                thread: self.first_thread + thread,
                entries,
                operations,
            });
        }
        !turns.is_empty()
    }
}

impl Requests<'_> {
    fn foresight(&mut self) -> &mut Foresight {
        self.foresight.get_or_insert_with(|| Foresight::of(self.process, self.is_crowded))
    }

    #[inline(always)]
    fn begin(&mut self, event: &Event, operations: &mut Vec<Operation>) {
        match *event {
            Event::Send(send) => operations.push(self.send(send.message)),
            Event::Post(post) if post.comm != CommId::NONE => operations.extend(self.post(post)),
            Event::Receive(Receive { order, mut message }) => {
                if message.request != 0 && self.posted.remove(&message.request) {
                    return;
                }
                let ticket = Ticket::Receive(message.comm, order);
                if let Outcome::Received(turn) = self.foresight().claim(ticket) {
                    message.sequence = turn.sequence;
                }
                operations.push(Operation::Receive(message));
            }
            Event::Collective(collective) => operations.push(self.collective(collective)),
            _ => {}
        }
    }

    fn collective(&self, event: Collective) -> Operation {
        let region = self.process.regions.get(&event.operation);
        let role = region.map_or(Role::Other, |region| region.role);
        let is_reduction = || region.is_some_and(|region| *region.name == *b"MPI_Allreduce");
        let is_barrier = role == Role::Barrier || event.sent > 0 && is_reduction();
        let Collective { comm, sequence, repetition, root, request, .. } = event;
        let comm = comm.0;
        Operation::Collective(Share { comm, sequence, repetition, root, request, role, is_barrier })
    }

    fn send(&mut self, message: Message) -> Operation {
        let is_doomed = message.request != 0 && {
            let foresight = self.foresight();
            foresight.cancels
                && foresight.claim(Ticket::Send(message.request)) == Outcome::Cancelled
        };
        if is_doomed { Operation::DoomedSend(message) } else { Operation::Send(message) }
    }

    fn post(&mut self, post: Post) -> Option<Operation> {
        let foresight = self.foresight();
        let is_unseen = match foresight.claim(Ticket::Receive(post.comm, post.order)) {
            Outcome::Received(message) => {
                self.posted.insert(message.request);
                return Some(Operation::Receive(message));
            }
            Outcome::Completed => post.peer.is_none() || post.tag.is_none(),
            Outcome::Open => !foresight.cancels,
            Outcome::Cancelled | Outcome::Unknown => false,
        };
        is_unseen.then_some(Operation::UnseenReceive(post))
    }

    #[inline(always)]
    fn end(&self, event: &Event, operations: &mut Vec<Operation>) {
        match *event {
            Event::Receive(receive) if receive.message.request != 0 => {
                operations.push(Operation::Completed(receive.message.request))
            }
            Event::Complete(complete) => operations.push(Operation::Completed(complete.request)),
            Event::Cancel(cancel) => operations.push(Operation::Cancelled(cancel.request)),
            _ => {}
        }
    }
}
