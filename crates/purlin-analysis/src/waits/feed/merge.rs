//! Several streams of turns as one, in order of time. How they are grouped does not change it.

use super::{Batch, Turn};
use crate::team::{Feed, Refill};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

const TURNS: usize = 1024;

/// One stream's batch, and how many of its turns, calls, entries and operations are done.
#[derive(Default)]
struct Queue {
    batch: Batch,
    done: [usize; 4],
}

/// Time, whether it leaves, thread and stream.
type Due = Reverse<(u64, bool, u32, u32)>;

impl Queue {
    /// Its next turn, unless the stream has ended.
    #[inline]
    fn due(&mut self, stream: u32, refill: Refill<Batch>) -> Option<Due> {
        if self.done[0] == self.batch.turns.len() {
            self.done = [0; 4];
            refill(stream as usize, &mut self.batch).then_some(())?;
        }
        let Turn { time, leaves, thread, .. } = self.batch.turns[self.done[0]];
        Some(Reverse((time, leaves, thread, stream)))
    }
}

pub struct Merge {
    queues: Vec<Queue>,
    due: BinaryHeap<Due>,
}

impl Merge {
    pub fn new(streams: usize, refill: Refill<Batch>) -> Self {
        let mut queues = Vec::from_iter((0..streams).map(|_| Queue::default()));
        let due = queues.iter_mut().zip(0..).filter_map(|(it, stream)| it.due(stream, refill));
        Merge { due: due.collect(), queues }
    }

    /// As [`Feed::fill`].
    pub fn fill(&mut self, out: &mut Batch, refill: Refill<Batch>) -> bool {
        out.clear();
        while out.turns.len() < TURNS {
            let is_last = self.due.len() == 1;
            let Some(mut next) = self.due.peek_mut() else { break };
            let Reverse((.., stream)) = *next;
            let queue = &mut self.queues[stream as usize];
            if is_last && queue.done[0] == 0 {
                if !out.turns.is_empty() {
                    break;
                }
                std::mem::swap(out, &mut queue.batch);
            } else {
                let (turn, call, before, operations) = queue.batch.take(&mut queue.done);
                out.turns.push(turn);
                out.calls.extend(call);
                // There are mostly one or two, which `memcpy` would take longer for.
                before.iter().for_each(|&entry| out.entries.push(entry));
                operations.iter().for_each(|&operation| out.operations.push(operation));
            }
            match queue.due(stream, refill) {
                Some(entry) => *next = entry,
                None => _ = PeekMut::pop(next),
            }
        }
        !out.turns.is_empty()
    }
}

/// Feeds that are merged where they are read.
pub struct Merged<F> {
    feeds: Vec<F>,
    merge: Merge,
}

impl<F: Feed<Batch = Batch>> Merged<F> {
    pub fn new(mut feeds: Vec<F>) -> Self {
        let merge = Merge::new(feeds.len(), &mut |stream, batch| feeds[stream].fill(batch));
        Merged { feeds, merge }
    }
}

impl<F: Feed<Batch = Batch>> Feed for Merged<F> {
    type Batch = Batch;

    fn fill(&mut self, out: &mut Batch) -> bool {
        self.merge.fill(out, &mut |stream, batch| self.feeds[stream].fill(batch))
    }
}
