//! A first pass over a process's threads together, in order of time, for what OTF2's events must
//! say and one thread does not know. Threads can then be written one at a time.

mod handles;
mod notes;
mod teams;

pub use handles::Handle;
pub use notes::{NoteReader, Scratch};

use super::requests::Requests;
use handles::Handles;
use notes::Notes;
use purlin_format::event::Event;
use purlin_format::read::Process;
use purlin_format::records::Paradigm;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};
use std::io;
use teams::Teams;

#[derive(Default)]
pub struct Survey {
    /// For each thread, in the order of its events: a seat for each team, the number and turn of
    /// each OpenMP lock, the thread of each join, the handles of each operation on a file, and
    /// with `shares_requests` what each ended request was.
    pub notes: Vec<Notes>,
    /// Whether a request may end on another thread than its own.
    pub shares_requests: bool,
    pub teams: Teams,
    pub handles: Handles,
    /// The threads that are joined, by the numbers of their creation.
    pub joined: HashSet<u64>,
    /// Whether any thread's creation or start is among the events.
    pub creates_threads: bool,
}

/// What is needed only during the pass.
#[derive(Default)]
struct Present {
    requests: Requests,
    /// Each lock's number, and how often it was taken.
    locks: HashMap<u64, [u64; 2]>,
    /// The `pthread_t` of each running thread, and the last thread to end with each.
    running: HashMap<u64, u64>,
    ended: HashMap<u64, u64>,
}

impl Survey {
    pub fn of(process: &Process, scratch: &Scratch) -> io::Result<Survey> {
        let is_simple = process.threads.len() <= 1
            && process.files.is_empty()
            && process.regions.values().all(|region| region.paradigm != Paradigm::OpenMp);
        if is_simple {
            return Ok(Survey::default());
        }
        let shares_requests = threads_in_mpi(process) > 1;
        let notes = process.threads.iter().map(|_| Notes::default()).collect();
        let mut survey = Survey { notes, shares_requests, ..Survey::default() };
        let mut present = Present::default();

        // A thread holds a chunk only from its start to its end.
        let threads = process.trace().threads;
        let starts = threads.iter().enumerate().filter_map(|(number, thread)| {
            Some(Reverse((thread.chunks.first()?.header.start, number)))
        });
        let (mut queue, mut reading): (BinaryHeap<_>, _) = (starts.collect(), HashMap::new());
        while let Some(Reverse((_, thread))) = queue.pop() {
            let (events, due) =
                reading.entry(thread).or_insert_with(|| (threads[thread].events(), Event::Leave));
            survey.follow(&mut present, thread, due);
            let next = std::iter::from_fn(|| events.next_other())
                .find(|(_, event)| matters(event, shares_requests));
            survey.notes[thread].spill(scratch, next.is_none())?;
            match next {
                Some((ticks, event)) => {
                    *due = event;
                    queue.push(Reverse((ticks, thread)));
                }
                None => _ = reading.remove(&thread),
            }
        }
        survey.teams.finish();
        Ok(survey)
    }

    fn follow(&mut self, present: &mut Present, thread: usize, event: &Event) {
        let notes = &mut self.notes[thread];
        match *event {
            Event::TeamBegin(begin) => notes.add(&[self.teams.begin(thread, begin) as u64]),
            Event::TeamEnd(end) => self.teams.end(thread, end.team),
            Event::Acquire(acquire) if acquire.paradigm == Paradigm::OpenMp => {
                let next = present.locks.len() as u64;
                let lock = present.locks.entry(acquire.lock).or_insert([next, 0]);
                notes.add(lock);
                lock[1] += 1;
            }
            Event::ThreadCreate(_) => self.creates_threads = true,
            Event::ThreadBegin(begin) => {
                self.creates_threads = true;
                present.running.insert(begin.number, begin.handle);
            }
            Event::ThreadEnd(end) => {
                let handle = present.running.remove(&end.number);
                present.ended.extend(handle.map(|handle| (handle, end.number)));
            }
            Event::ThreadJoin(join) => {
                let number = present.ended.remove(&join.handle);
                self.joined.extend(number);
                notes.add(&[number.unwrap_or(u64::MAX)]);
            }
            Event::FileOperation(operation) => notes.add(&self.handles.follow(&operation)),
            _ => {
                if let Some(request) = present.requests.follow(event) {
                    notes.add(&request.to_numbers());
                }
            }
        }
    }
}

#[inline(always)]
fn matters(event: &Event, shares_requests: bool) -> bool {
    use Event::*;
    match event {
        Send(_) | Post(_) | Receive(_) | Collective(_) | Access(_) => shares_requests,
        Complete(_) | Cancel(_) => shares_requests,
        ThreadCreate(_) | ThreadBegin(_) | ThreadEnd(_) | ThreadJoin(_) => true,
        TeamBegin(_) | TeamEnd(_) | Acquire(_) | FileOperation(_) => true,
        _ => false,
    }
}

fn threads_in_mpi(process: &Process) -> usize {
    let is_mpi = |node| process.region_of(node).is_some_and(|it| it.paradigm == Paradigm::Mpi);
    let calls = process.nodes.values().filter(|node| is_mpi(node.id));
    calls.map(|node| node.thread).collect::<HashSet<_>>().len()
}
