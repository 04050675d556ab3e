//! Gives each thread's accesses to the cache model, and keeps what that measures in the live file.

mod shared;
mod shelf;

use crate::guest::allocator;
use crate::guest::lock::Once;
use crate::guest::message::say;
use crate::recorder::Process;
use crate::sampler;
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::sync::atomic::AtomicU64;
use purlin_caches::{Core, LastLevel, Machine, SYSFS, Tally, Turn, count_runs};
use purlin_format::caches::{CacheModel, CacheSim, INEXACT, Measured, word};
use purlin_format::phases::PhaseId;
use purlin_format::records::ThreadId;
use purlin_format::system;
use purlin_translate::{Access, Consumer, Simulation};
use shared::Shared;
use shelf::{Shelf, Tallies};

/// Under `full`, a thread looks which CPU it is on once in so many drains.
const DRAINS_PER_LOOK: u32 = 256;

/// A forked child keeps its parent's.
static SHARED: Once<Option<Shared>> = Once::new();
/// Takes what cannot be recorded any more.
static DISCARDED: Tally = [const { AtomicU64::new(0) }; word::COUNT];

/// A process's cache model.
#[derive(Clone, Copy)]
pub struct Model {
    process: &'static Process,
    shared: &'static Shared,
    /// Tells its lines from those of other processes.
    space: u64,
}

fn warn(process: &Process, text: &str) {
    if process.note(INEXACT, text) && process.rank().is_none_or(|rank| rank == 0) {
        say(text);
    }
}

fn share(process: &Process) -> Option<Shared> {
    let machine = Machine::read(SYSFS);
    let Some(geometry) = process.options.caches.or(machine.geometry) else {
        warn(
            process,
            "the kernel does not describe the caches, so none are modelled: use --caches",
        );
        return None;
    };
    let shared = Shared::join(process, machine, geometry);
    if shared.is_none() {
        warn(process, "there is no memory for the cache model, so it is off");
    }
    shared
}

impl Model {
    /// `None` if it is off.
    pub fn start(process: &'static Process) -> Option<Self> {
        let mode = Some(process.options.cache_sim).filter(|&mode| mode != CacheSim::Off)?;
        let shared = SHARED.get().unwrap_or_else(|| SHARED.set(share(process))).as_ref()?;
        let is_chosen = process.options.caches.is_some();
        process.try_append(&CacheModel { mode, is_chosen, geometry: shared.geometry })?;
        if let Some(doubt) = &shared.doubt {
            warn(process, doubt);
        }
        let space = crate::guest::hash::hash_of((system::pid(), system::monotonic()));
        Some(Self { process, shared, space })
    }

    pub fn simulation(&self) -> Simulation {
        if self.is_sampled() { Simulation::Sampled } else { Simulation::Full }
    }

    pub fn consumer(self, thread: ThreadId) -> Box<dyn Consumer> {
        let (core, tallies, drains, has_samples) = Default::default();
        // A burst that begins before its first sample waits for it too.
        let turn = Turn::default();
        turn.promise(self.shared.schedule, system::monotonic());
        let shelf = Shelf::new(self.process.lane(thread));
        Box::new(Simulator { model: self, thread, core, turn, tallies, shelf, drains, has_samples })
    }

    fn is_sampled(&self) -> bool {
        self.process.options.cache_sim == CacheSim::Sampled
    }

    /// That of the CPU which the thread is on.
    fn last_level(&self) -> Option<LastLevel<'static>> {
        self.shared.last_level(rustix::thread::sched_getcpu(), self.space)
    }
}

/// One thread's part of the model.
struct Simulator {
    model: Model,
    thread: ThreadId,
    /// Made at its first accesses: most short threads meet no burst.
    core: Option<Core<'static>>,
    turn: Turn,
    tallies: Tallies,
    shelf: Shelf,
    drains: u32,
    has_samples: bool,
}

#[cold]
fn new_tally(
    process: &Process,
    record: Measured,
    tallies: &mut Vec<Option<&'static Tally>>,
    shelf: &mut Shelf,
) -> Option<&'static Tally> {
    if process.is_locked_here() || allocator::is_running_out() {
        return None;
    }
    let tally = process.append_words(&record, word::COUNT)?.first_chunk()?;
    let counter = record.counter as usize;
    if tallies.len() <= counter {
        tallies.resize(counter + 1, None);
    }
    tallies[counter] = Some(tally);
    shelf.keep(&record, tally);
    Some(tally)
}

impl Simulator {
    fn follow_cpu(&mut self) {
        if let (Some(core), Some(last)) = (&mut self.core, self.model.last_level()) {
            core.move_to(last);
        }
    }
}

impl Consumer for Simulator {
    fn wants_burst(&self) -> bool {
        if self.model.process.has_stopped() {
            return false;
        }
        let (schedule, now) = (self.model.shared.schedule, system::monotonic());
        self.turn.promise(schedule, now);
        schedule.is_due(now)
    }

    fn can_join(&self) -> bool {
        !self.model.process.has_stopped() && self.model.shared.schedule.is_on(system::monotonic())
    }

    fn begin_burst(&mut self) {
        self.shelf.drained();
        if self.model.is_sampled() {
            let (schedule, now) = (self.model.shared.schedule, system::monotonic());
            schedule.start_if_due(now);
            self.turn.goes_on(schedule, now);
            self.follow_cpu();
            self.has_samples = self.has_samples || sampler::is_sampled();
        }
        if self.has_samples {
            sampler::begin_burst();
        }
    }

    fn consume(&mut self, accesses: &[Access]) {
        let (model, thread) = (self.model, self.thread);
        if self.core.is_none() && !allocator::is_running_out() {
            self.core = model.last_level().map(|last| Core::new(&model.shared.geometry, last));
        }
        let Some(core) = &mut self.core else { return };
        let burst = model.is_sampled().then(|| self.turn.burst());
        let arrivals = match if burst.is_some() { self.turn.group() } else { Some(0) } {
            None => {
                let unkept = Tally::default();
                core.run(accesses, burst, |_| &unkept)
            }
            Some(group) => {
                let phase = self.shelf.turn(&mut self.tallies);
                let (tallies, shelf) = (&mut self.tallies[group], &mut self.shelf);
                let mut tally_of = |counter: u32| match tallies.get(counter as usize) {
                    Some(&Some(tally)) => tally,
                    _ => {
                        let record = Measured { thread, counter, group: group as u32, phase };
                        new_tally(model.process, record, tallies, shelf).unwrap_or(&DISCARDED)
                    }
                };
                // Under `full` the counts say as much, but not which runs a phase has had measured.
                if burst.is_some() || phase != PhaseId::NONE {
                    count_runs(accesses, &mut tally_of);
                }
                core.run(accesses, burst, tally_of)
            }
        };
        if burst.is_some() {
            self.turn.advance(core.last_level(), accesses.len(), arrivals);
        }
    }

    fn goes_on(&mut self) -> bool {
        self.shelf.drained();
        if self.model.is_sampled() {
            return self.turn.goes_on(self.model.shared.schedule, system::monotonic());
        }
        self.drains = self.drains.wrapping_add(1);
        if self.drains.is_multiple_of(DRAINS_PER_LOOK) {
            self.follow_cpu();
        }
        true
    }

    fn end_burst(&mut self) {
        if self.has_samples {
            sampler::end_burst();
        }
    }
}
