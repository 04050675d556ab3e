//! Barriers, locks, teams and joins among the threads of one process.

use crate::waits::Kind;
use crate::waits::call::{Action, Call, Signal, Stay};
use crate::waits::observer::{Cause, Group, Observer, Point};
use purlin_format::records::Paradigm;
use purlin_format::threads::Barrier;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::hash::Hash;

/// For each thing that threads wait at: how many do, and the last arrival that concerns them.
type Waiting<K, M> = FxHashMap<K, (usize, Option<Point<M>>)>;

pub struct Threads<O: Observer> {
    /// The job's numbers of the threads, by the kernel's ids.
    pub by_tid: FxHashMap<u32, usize>,
    barriers: Waiting<Barrier, O::Mark>,
    locks: Waiting<u64, O::Mark>,
    signals: FxHashMap<Signal, Point<O::Mark>>,
}

fn stop_waiting<K: Hash + Eq, M: Clone>(waiting: &mut Waiting<K, M>, key: K) -> Option<Point<M>> {
    let Entry::Occupied(mut entry) = waiting.entry(key) else { return None };
    entry.get_mut().0 -= 1;
    if entry.get().0 == 0 { entry.remove().1 } else { entry.get().1.clone() }
}

impl<O: Observer> Threads<O> {
    pub fn new() -> Self {
        let (by_tid, barriers, locks, signals) = Default::default();
        Threads { by_tid, barriers, locks, signals }
    }

    pub fn enter(&mut self, call: &Call, at: Point<O::Mark>) {
        match call.action {
            Action::Barrier(barrier) => {
                let (inside, latest) = self.barriers.entry(barrier).or_insert((0, None));
                let mut at = at;
                latest.iter().for_each(|earlier| O::merge(&mut at.mark, &earlier.mark));
                (*inside, *latest) = (*inside + 1, Some(at));
            }
            Action::Acquire(acquire) => self.locks.entry(acquire.lock).or_insert((0, None)).0 += 1,
            Action::Release(lock) => _ = self.locks.entry(lock).and_modify(|it| it.1 = Some(at)),
            Action::Gives(signal) => _ = self.signals.insert(signal, at),
            Action::Withdraws(signal) => _ = self.signals.remove(&signal),
            _ => {}
        }
    }

    pub fn leave(&mut self, process: usize, thread: usize, call: &Call, observer: &mut O) {
        let (stay, group) = (call.stay, Group::Process(process));
        let mut wait_for = |kind, cause: &Point<O::Mark>| {
            observer.depends(thread, cause);
            if cause.time > stay.enter {
                let stay = Stay { leave: cause.time, ..stay };
                observer.waited(thread, kind, stay, Cause::Arrival(cause));
            }
        };
        match call.action {
            Action::Barrier(barrier) => {
                let Some(latest) = stop_waiting(&mut self.barriers, barrier) else { return };
                let is_openmp = barrier.paradigm == Paradigm::OpenMp;
                wait_for(if is_openmp { Kind::OmpBarrier } else { Kind::ThreadBarrier }, &latest);
                observer.met(thread, group, latest.time);
            }
            Action::Acquire(acquire) => {
                let release = stop_waiting(&mut self.locks, acquire.lock);
                if acquire.paradigm == Paradigm::OpenMp {
                    release.iter().for_each(|release| wait_for(Kind::OmpLock, release));
                } else {
                    let holder = acquire.holder.and_then(|tid| self.by_tid.get(&tid).copied());
                    observer.waited(thread, Kind::ThreadLock, stay, Cause::Holder(holder));
                }
            }
            Action::Gives(Signal::Team(_) | Signal::Created(_)) => {
                observer.met(thread, group, stay.enter)
            }
            Action::Wakes(signal) => {
                let Some(from) = self.signals.get(&signal) else { return };
                observer.follows(thread, from);
                observer.met(thread, group, from.time);
                if let Signal::Created(_) = signal {
                    self.signals.remove(&signal);
                }
            }
            Action::Joins(signal) => {
                let Some(end) = self.signals.remove(&signal) else { return };
                observer.depends(thread, &end);
                if end.time > stay.enter {
                    observer.follows(thread, &end);
                }
            }
            _ => {}
        }
    }
}
