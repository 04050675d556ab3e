//! One pass over a job's threads in order of time, which finds who pairs with whom.
//!
//! A call is read whole before it is entered. Entering it lets others find what it begins; so when
//! a call is left, all that can have held it up is known. No thread ever stalls for another.

mod collectives;
mod foresight;
mod members;
mod messages;
mod mpi;
mod threads;

pub use members::Members;

use super::calls::{Action, Calls, Stay};
use super::observer::{Cause, Observer, Point};
use super::spots::Spots;
use super::{Kind, Location, traced};
use crate::Analysis;
use crate::job::Job;
use crate::timeline::Steps;
use mpi::{Mpi, Need};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use threads::Threads;

/// A program may probe for several messages before it receives one.
const MOST_PROBES: usize = 4;
/// With more threads, whole chunks of each would take much memory.
const MOST_WIDE_READERS: usize = 32;
/// Progress is told after this many steps.
const PROGRESS_STEPS: usize = 1 << 16;

struct Thread<'a, M> {
    calls: Calls<'a>,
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
    threads: Vec<Thread<'a, O::Mark>>,
    mpi: Mpi<'a, O>,
    /// By process.
    within: Vec<Threads<O>>,
    observer: &'o mut O,
}

/// Tells the observer of all calls of these threads, and gives what was left over.
pub fn run<'a, O: Observer>(
    analysis: &'a Analysis,
    job: &Job,
    spots: &'a Spots,
    threads: Vec<(Location, Steps)>,
    observer: &mut O,
    progress: impl Fn(),
) -> Members<'a> {
    let first = job.processes.start;
    let members = Members::of(analysis, job, threads.iter().map(|(it, _)| it.process - first));
    let mut within = Vec::from_iter(job.processes.clone().map(|_| Threads::new()));
    let is_crowded = threads.len() > MOST_WIDE_READERS;
    let threads = threads.into_iter().enumerate().map(|(number, (location, mut steps))| {
        if is_crowded {
            steps.narrow();
        }
        let process = location.process - first;
        let tid = members.processes[process].threads[location.thread].record.tid;
        within[process].by_tid.insert(tid, number);
        let mut calls = Calls::new(analysis, spots, location, steps);
        calls.advance();
        Thread { calls, process, needs: Vec::new(), probes: Vec::new(), open_probe: None }
    });
    let threads = Vec::from_iter(threads);
    // At one time, entering comes before leaving.
    let entries = threads.iter().map(|thread| thread.calls.call.stay.enter).zip(0u32..);
    let mut due = BinaryHeap::from_iter(entries.map(|(time, it)| Reverse((time, false, it))));
    let mut pass = Pass { spots, threads, mpi: Mpi::new(members, is_crowded), within, observer };
    for step in 0usize.. {
        let Some(mut next) = due.peek_mut() else { break };
        let Reverse((_, leaves, number)) = *next;
        match if leaves { Some(pass.leave(number as usize)) } else { pass.enter(number as usize) } {
            Some(time) => *next = Reverse((time, !leaves, number)),
            None => _ = PeekMut::pop(next),
        }
        if step % PROGRESS_STEPS == 0 {
            progress();
        }
    }
    pass.mpi.finish()
}

impl<O: Observer> Pass<'_, '_, O> {
    /// Gives the time at which the call is left, unless the thread's events end.
    fn enter(&mut self, number: usize) -> Option<u64> {
        let Thread { calls, process, needs, probes, open_probe } = &mut self.threads[number];
        let (call, process) = (&calls.call, *process);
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
        self.mpi.prepare(process, call);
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

        let mark = self.observer.enter(number, call);
        let at = Point { thread: number, spot: call.stay.spot, time: call.stay.enter, mark };
        self.mpi.begin(process, &at, needs, self.observer);
        self.within[process].enter(call, at);
        (call.action != Action::End).then_some(call.stay.leave)
    }

    /// Gives the time at which the next call is entered.
    fn leave(&mut self, number: usize) -> u64 {
        let Thread { calls, process, needs, probes, open_probe } = &mut self.threads[number];
        let call = &calls.call;
        if !call.events.is_empty() {
            self.mpi.leave((*process, number), call, needs, self.observer);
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
        calls.advance();
        calls.call.stay.enter
    }
}
