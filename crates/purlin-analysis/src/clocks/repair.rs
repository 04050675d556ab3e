//! Moves a host's clock on wherever something would arrive there before it was sent.
//!
//! It is one pass over all crossings in order of time. A host stands still at a take until the
//! gives are known, so whatever it gives afterwards has its repairs in it.

use super::HostClock;
use super::crossings::Crossing;
use crate::Progress;
use crate::team::Refill;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A give that is not found within so many nanoseconds is taken to be unrecorded.
const PATIENCE: u64 = 250_000_000;
/// Less than any message between hosts takes. It keeps a slow drift from needing a repair each time.
const MARGIN: u64 = 100;
/// Past so many exchanges in flight, the older half is forgotten.
const MOST_OPEN: usize = 1 << 21;
/// What would need more is left as it is, and the analysis of waits tells of it.
const MOST_REPAIRS: usize = 1 << 22;
const TASK: &str = "ordering messages";

#[derive(Default)]
struct Host {
    /// Each process's next crossing: its time by the line, whether it is a give, and the process.
    next: BinaryHeap<Reverse<(u64, bool, usize)>>,
    lift: u64,
    repairs: Vec<(u64, u64)>,
    /// Tells its entry among those that are due from earlier ones.
    turn: u64,
    is_waiting: bool,
}

#[derive(Default)]
struct Exchange {
    /// The time of the last give.
    given: u64,
    givers: u32,
    takers: u32,
    waiting: Vec<usize>,
}

struct Pass<'a> {
    clocks: &'a [HostClock],
    refill: Refill<'a, Vec<Crossing>>,
    /// By process: a batch, and how much of it is done.
    batches: Vec<(Vec<Crossing>, usize)>,
    hosts: Vec<Host>,
    /// Time, host and turn.
    due: BinaryHeap<Reverse<(u64, usize, u64)>>,
    open: FxHashMap<u64, Exchange>,
    repairs: usize,
    ended: usize,
}

pub fn run(
    host_of: &[usize],
    clocks: &mut [HostClock],
    refill: Refill<Vec<Crossing>>,
    progress: &Progress,
) {
    let batches = vec![Default::default(); host_of.len()];
    let hosts = clocks.iter().map(|_| Host::default()).collect();
    let (due, open) = Default::default();
    let mut pass = Pass { clocks, refill, batches, hosts, due, open, repairs: 0, ended: 0 };
    host_of.iter().enumerate().for_each(|(process, &host)| pass.line_up(host, process));
    (0..pass.hosts.len()).for_each(|host| pass.schedule(host, false));
    for step in 0usize.. {
        let Some(Reverse((_, host, turn))) = pass.due.pop() else { break };
        if turn == pass.hosts[host].turn {
            pass.step(host);
        }
        if step % (1 << 18) == 0 {
            progress(TASK, pass.ended, host_of.len() + 1);
        }
    }
    progress(TASK, 1, 1);
    let hosts = pass.hosts;
    clocks.iter_mut().zip(hosts).for_each(|(clock, host)| clock.repairs = host.repairs.into());
}

impl Pass<'_> {
    fn line_up(&mut self, host: usize, process: usize) {
        let (batch, done) = &mut self.batches[process];
        if *done == batch.len() {
            *done = 0;
            if !(self.refill)(process, batch) {
                self.ended += 1;
                return;
            }
        }
        let Crossing { time, is_take, .. } = batch[*done];
        // A repair holds from its time on, so at one time the takes come first.
        self.hosts[host].next.push(Reverse((
            self.clocks[host].line.apply(time),
            !is_take,
            process,
        )));
    }

    fn schedule(&mut self, number: usize, is_waiting: bool) {
        let host = &mut self.hosts[number];
        (host.turn, host.is_waiting) = (host.turn + 1, is_waiting);
        if let Some(&Reverse((time, ..))) = host.next.peek() {
            let delay = host.lift + if is_waiting { PATIENCE } else { 0 };
            self.due.push(Reverse((time.saturating_add(delay), number, host.turn)));
        }
    }

    fn step(&mut self, number: usize) {
        let host = &mut self.hosts[number];
        let Some(&Reverse((by_line, _, process))) = host.next.peek() else { return };
        let (batch, done) = &mut self.batches[process];
        let (crossing, time) = (batch[*done], by_line.saturating_add(host.lift));
        let exchange = self.open.entry(crossing.key).or_default();
        let mut woken = Vec::new();
        if !crossing.is_take {
            (exchange.given, exchange.givers) = (time.max(exchange.given), exchange.givers + 1);
            if exchange.givers >= crossing.givers {
                woken = std::mem::take(&mut exchange.waiting);
            }
        } else if exchange.givers < crossing.givers && !host.is_waiting {
            exchange.waiting.push(number);
            return self.schedule(number, true);
        } else {
            let lag = exchange.given.saturating_sub(time);
            if (1..=PATIENCE).contains(&lag) && self.repairs < MOST_REPAIRS {
                host.lift += lag + MARGIN;
                let last = host.repairs.last().map_or(0, |&(from, _)| from);
                host.repairs.push((by_line.max(last), host.lift));
                self.repairs += 1;
            }
            exchange.waiting.retain(|&waiting| waiting != number);
            exchange.takers += 1;
            if exchange.takers >= crossing.takers {
                self.open.remove(&crossing.key);
            }
        }
        host.next.pop();
        *done += 1;
        self.line_up(number, process);
        woken.into_iter().chain([number]).for_each(|host| self.schedule(host, false));
        if self.open.len() > MOST_OPEN {
            let mut times = Vec::from_iter(self.open.values().map(|exchange| exchange.given));
            let median = *times.select_nth_unstable(MOST_OPEN / 2).1;
            self.open.retain(|_, exchange| exchange.given > median);
        }
    }
}
