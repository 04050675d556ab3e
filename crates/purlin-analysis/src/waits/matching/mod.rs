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
use super::feed::Batch;
use super::observer::{Cause, Observer, Point};
use super::spots::Spots;
use super::{Kind, Location, traced};
use crate::Analysis;
use crate::job::Job;
use mpi::{Mpi, Need};
use threads::Threads;

/// A program may probe for several messages before it receives one.
const MOST_PROBES: usize = 4;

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

/// Tells the observer of all calls of these threads, and gives what was left over. `fill` is as
/// [`crate::team::Feed::fill`].
pub fn run<'a, O: Observer>(
    (analysis, job, spots): (&'a Analysis, &Job, &'a Spots),
    locations: &[Location],
    mut fill: impl FnMut(&mut Batch) -> bool,
    observer: &mut O,
) -> Members<'a> {
    let first = job.processes.start;
    let members = Members::of(analysis, job, locations.iter().map(|it| it.process - first));
    let mut within = Vec::from_iter(job.processes.clone().map(|_| Threads::new()));
    let threads = locations.iter().enumerate().map(|(number, location)| {
        let process = location.process - first;
        let tid = members.processes[process].threads[location.thread].record.tid;
        within[process].by_tid.insert(tid, number);
        let (call, needs, probes) = Default::default();
        Thread { call, process, needs, probes, open_probe: None }
    });
    let threads = Vec::from_iter(threads);
    let mut pass = Pass { spots, threads, mpi: Mpi::new(members), within, observer };
    let mut batch = Batch::default();
    while fill(&mut batch) {
        let mut done = [0; 4];
        for _ in &batch.turns {
            match batch.take(&mut done) {
                (turn, Some(call), before, begun) => {
                    pass.enter(turn.thread as usize, call, before, begun)
                }
                (turn, None, _, ended) => pass.leave(turn.thread as usize, ended),
            }
        }
    }
    pass.mpi.finish()
}

impl<O: Observer> Pass<'_, '_, O> {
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
