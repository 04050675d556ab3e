//! Pairs the program's own messages, which name no peer: by communicator and tag, in order of time.
//!
//! The pairs go to a temporary file. Only messages in flight are held in memory.

use purlin_analysis::timeline::{Step, Steps, Timeline};
use purlin_format::event::Event;
use purlin_format::user::UserMessage;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, VecDeque};
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

/// The other side of a message.
#[derive(Clone, Copy)]
pub struct Partner {
    /// Its process's number.
    pub process: usize,
    /// Its thread's number.
    pub thread: usize,
    /// The same on both sides, and for no other message.
    pub pair: u64,
}

/// A word for each side of a message: 0, or its partner's slot plus 1.
#[derive(Default)]
pub struct Pairs {
    slots: Option<File>,
    /// Process, thread and first slot of each thread that has messages; all ascend.
    threads: Vec<(usize, usize, u64)>,
}

fn next_message(steps: &mut Steps) -> Option<(u64, UserMessage)> {
    steps.find_map(|(time, step)| match step {
        Step::Event(Event::UserMessage(message)) => Some((time, message)),
        _ => None,
    })
}

impl Pairs {
    /// Reads those of the ascending `processes` that have such messages. `folder` lends the room.
    pub fn find(timeline: Timeline, processes: &[usize], folder: &Path) -> io::Result<Self> {
        let comms_of = |process: usize| &timeline.run.processes[process].user_comms;
        let (mut threads, mut readers, mut count) = (Vec::new(), Vec::new(), 0);
        for &process in processes.iter().filter(|&&process| !comms_of(process).is_empty()) {
            let twice = timeline.threads(process).into_iter().zip(timeline.threads(process));
            for (thread, (mut counted, steps)) in twice.enumerate() {
                let own = std::iter::from_fn(|| next_message(&mut counted)).count() as u64;
                if own > 0 {
                    threads.push((process, thread, count));
                    readers.push((steps, count..count + own, None));
                    count += own;
                }
            }
        }
        if count == 0 {
            return Ok(Self::default());
        }
        let slots = tempfile::tempfile_in(folder)?;
        slots.set_len(8 * count)?;

        let mut in_flight = HashMap::<_, (bool, VecDeque<u64>)>::new();
        let mut due = BinaryHeap::from_iter((0..readers.len()).map(|index| Reverse((0, index))));
        while let Some(Reverse((_, index))) = due.pop() {
            let (steps, free, head) = &mut readers[index];
            let next = next_message(steps);
            due.extend(next.map(|(time, _)| Reverse((time, index))));
            let Some((_, message)) = std::mem::replace(head, next) else { continue };
            let comm = comms_of(threads[index].0).get(&message.comm);
            let Some((slot, comm)) = free.next().zip(comm) else { continue };
            let channel = (&comm.name, message.tag);
            let (side, waiting) =
                in_flight.entry(channel).or_insert((message.received, VecDeque::new()));
            if *side == message.received {
                waiting.push_back(slot);
            } else if let Some(other) = waiting.pop_front() {
                slots.write_all_at(&(other + 1).to_le_bytes(), 8 * slot)?;
                slots.write_all_at(&(slot + 1).to_le_bytes(), 8 * other)?;
            }
            if waiting.is_empty() {
                in_flight.remove(&channel);
            }
        }
        // The end, for the last thread's range.
        threads.push((usize::MAX, 0, count));
        Ok(Self { slots: Some(slots), threads })
    }

    /// The partner of a thread's message with this index, from 0, if it has one.
    pub fn partner(
        &self,
        process: usize,
        thread: usize,
        index: u64,
    ) -> io::Result<Option<Partner>> {
        let found = self.threads.binary_search_by_key(&(process, thread), |&(p, t, _)| (p, t));
        let (Some(slots), Ok(found)) = (&self.slots, found) else { return Ok(None) };
        let slot = self.threads[found].2 + index;
        // A running job has gone on meanwhile.
        if slot >= self.threads[found + 1].2 {
            return Ok(None);
        }
        let mut word = [0; 8];
        slots.read_exact_at(&mut word, 8 * slot)?;
        Ok(u64::from_le_bytes(word).checked_sub(1).map(|other| {
            let owner = self.threads.partition_point(|&(.., first)| first <= other) - 1;
            let (process, thread, _) = self.threads[owner];
            Partner { process, thread, pair: slot.min(other) }
        }))
    }
}
