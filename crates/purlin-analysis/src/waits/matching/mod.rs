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
use super::feed::{Batch, Parts};
use super::observer::{Cause, Observer, Point};
use super::spots::Spots;
use super::{Kind, Location, traced};
use crate::Analysis;
use crate::job::Job;
use mpi::{Mpi, Need};
use threads::Threads;

/// A program may probe for several messages before it receives one.
const MOST_PROBES: usize = 4;
/// With more threads, so many turns' data are fetched ahead at a time.
const MOST_CACHED_THREADS: usize = 256;
const WARM_TURNS: usize = 64;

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
        for turns in batch.turns.chunks(WARM_TURNS) {
            if locations.len() > MOST_CACHED_THREADS {
                pass.warm(&batch, done, turns.len());
            }
            turns.iter().for_each(|_| pass.take_turn(batch.take(&mut done)));
        }
    }
    pass.mpi.finish()
}

impl<O: Observer> Pass<'_, '_, O> {
    /// See [`Observer::warm`].
    #[inline(never)]
    fn warm(&self, batch: &Batch, mut done: [usize; 4], turns: usize) {
        let warm = |_| {
            let (turn, _, before, operations) = batch.take(&mut done);
            let thread = &self.threads[turn.thread as usize];
            let own = thread.call.stay.enter ^ (thread.needs.len() + thread.probes.len()) as u64;
            own ^ self.observer.warm(turn.thread as usize, before)
                ^ self.mpi.warm(thread.process, operations)
        };
        std::hint::black_box((0..turns).map(warm).fold(0, |a, b| a ^ b));
    }

    #[inline]
    fn take_turn(&mut self, (turn, call, before, operations): Parts) {
        match call {
            Some(call) => self.enter(turn.thread as usize, call, before, operations),
            None => self.leave(turn.thread as usize, operations),
        }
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
