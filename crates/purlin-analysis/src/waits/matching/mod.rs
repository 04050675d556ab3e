//! One pass over a job's threads in order of time, which finds who pairs with whom.
//!
//! A call is read whole before it is entered. Entering it lets others find what it begins; so when
//! a call is left, all that can have held it up is known. No thread ever stalls for another.

mod collectives;
mod members;
mod messages;
mod mpi;
mod threads;

pub use members::Members;

use super::call::{Action, Call, Item, Operation, Stay};
use super::feed::{Batch, Turn};
use super::observer::{Cause, Observer, Point};
use super::spots::Spots;
use super::{Kind, Location, traced};
use crate::Analysis;
use crate::job::Job;
use crate::team::Refill;
use mpi::{Mpi, Need};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use threads::Threads;

/// A program may probe for several messages before it receives one.
const MOST_PROBES: usize = 4;
/// Progress is told after this many steps.
const PROGRESS_STEPS: usize = 1 << 16;

struct Thread<M> {
    /// The one that it entered last.
    call: Call,
    /// Its process, counted from the job's first.
    process: usize,
    needs: Vec<Need<M>>,
    /// Its last blocking probes whose messages it has not received.
    probes: Vec<Stay>,
    /// A probe does not say what it found, so it is left only when the next call is known.
    open_probe: Option<Stay>,
}

struct Pass<'a, 'o, O: Observer> {
    spots: &'a Spots,
    threads: Vec<Thread<O::Mark>>,
    mpi: Mpi<'a, O>,
    /// By process.
    within: Vec<Threads<O>>,
    observer: &'o mut O,
}

/// One process's batch, and how many of its turns, calls, entries and operations are done.
#[derive(Default)]
struct Queue {
    first_thread: usize,
    batch: Batch,
    done: [usize; 4],
}

impl Queue {
    /// Its entry among those that are due, unless the process's events have ended.
    #[inline]
    fn due(&mut self, stream: u32, refill: Refill<Batch>) -> Option<Reverse<(u64, bool, u32)>> {
        if self.done[0] == self.batch.turns.len() {
            self.done = [0; 4];
            refill(stream as usize, &mut self.batch).then_some(())?;
        }
        let Turn { time, leaves, .. } = self.batch.turns[self.done[0]];
        Some(Reverse((time, leaves, stream)))
    }
}

/// Tells the observer of all calls of these threads, and gives what was left over. Their processes
/// are the streams, in order.
pub fn run<'a, O: Observer>(
    (analysis, job, spots): (&'a Analysis, &Job, &'a Spots),
    locations: &[Location],
    refill: Refill<Batch>,
    observer: &mut O,
    progress: impl Fn(),
) -> Members<'a> {
    let first = job.processes.start;
    let members = Members::of(analysis, job, locations.iter().map(|it| it.process - first));
    let mut within = Vec::from_iter(job.processes.clone().map(|_| Threads::new()));
    let mut queues = Vec::new();
    let threads = locations.iter().enumerate().map(|(number, location)| {
        let process = location.process - first;
        let tid = members.processes[process].threads[location.thread].record.tid;
        within[process].by_tid.insert(tid, number);
        if location.thread == 0 {
            queues.push(Queue { first_thread: number, ..Queue::default() });
        }
        let (call, needs, probes) = Default::default();
        Thread { call, process, needs, probes, open_probe: None }
    });
    let threads = Vec::from_iter(threads);
    let mut pass = Pass { spots, threads, mpi: Mpi::new(members), within, observer };
    let firsts = queues.iter_mut().zip(0..).filter_map(|(queue, stream)| queue.due(stream, refill));
    let mut due = BinaryHeap::from_iter(firsts);
    for step in 0usize.. {
        let Some(mut next) = due.peek_mut() else { break };
        let Reverse((.., stream)) = *next;
        let queue = &mut queues[stream as usize];
        pass.take_turn(queue);
        match queue.due(stream, refill) {
            Some(entry) => *next = entry,
            None => _ = PeekMut::pop(next),
        }
        if step % PROGRESS_STEPS == 0 {
            progress();
        }
    }
    pass.mpi.finish()
}

impl<O: Observer> Pass<'_, '_, O> {
    #[inline]
    fn take_turn(&mut self, Queue { first_thread, batch, done }: &mut Queue) {
        let [turns, calls, entries, operations] = *done;
        let turn = batch.turns[turns];
        let before = &batch.entries[entries..][..turn.entries as usize];
        let own = &batch.operations[operations..][..turn.operations as usize];
        let thread = *first_thread + turn.thread as usize;
        match turn.leaves {
            true => self.leave(thread, own),
            false => self.enter(thread, &batch.calls[calls], before, own),
        }
        let calls = calls + usize::from(!turn.leaves);
        *done = [turns + 1, calls, entries + before.len(), operations + own.len()];
    }

    fn enter(&mut self, number: usize, call: &Call, before: &[(Item, u64)], begun: &[Operation]) {
        self.threads[number].call = *call;
        let Thread { process, needs, probes, open_probe, .. } = &mut self.threads[number];
        let process = *process;
        let member = &mut self.mpi.members.list[process];
        member.has_gap |= call.has_gap;
        match call.action {
            Action::Started => member.has_started = true,
            Action::Mpi | Action::Finishing => member.has_gap |= !member.has_started,
            Action::End => {
                member.running -= 1;
                let is_unbroken = traced::is_unbroken(&self.mpi.members.processes[process]);
                member.has_gap |= !is_unbroken || !member.has_started && member.running == 0;
            }
            _ => {}
        }
        self.mpi.prepare(process, begun);
        if !probes.is_empty()
            && let Some(send) = self.mpi.probed()
            && let Some(index) = probes.iter().position(|probe| send.time <= probe.leave)
            && let probe = probes.remove(index)
            && probe.enter < send.time
        {
            let is_open = open_probe.is_some_and(|open| open.enter == probe.enter);
            let cause = if is_open { Cause::Arrival(&send) } else { Cause::Overdue(&send) };
            let stay = Stay { leave: send.time, ..probe };
            self.observer.waited(number, Kind::LateSender, stay, cause);
        }
        if let Some(probe) = open_probe.take() {
            self.observer.leave(number, probe);
        }

        let mark = self.observer.enter(number, call, before);
        let at = Point { thread: number, spot: call.stay.spot, time: call.stay.enter, mark };
        self.mpi.begin(process, &at, needs, self.observer);
        self.within[process].enter(call, at);
    }

    fn leave(&mut self, number: usize, ended: &[Operation]) {
        let Thread { call, process, needs, probes, open_probe } = &mut self.threads[number];
        self.mpi.end(*process, ended, needs);
        if !needs.is_empty() {
            self.mpi.leave(number, call, needs, self.observer);
        }
        self.within[*process].leave(*process, number, call, self.observer);
        if call.blocks && self.spots.traits(call.stay.spot).is_probe {
            if probes.len() == MOST_PROBES {
                probes.remove(0);
            }
            probes.push(call.stay);
            *open_probe = Some(call.stay);
        } else {
            self.observer.leave(number, call.stay);
        }
    }
}
