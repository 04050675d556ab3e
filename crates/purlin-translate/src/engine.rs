//! The translator proper: what a thread does when it leaves the cache.

use crate::cache::{Cache, ExitKind, Place};
use crate::hooks::{self, Hook};
use crate::host::{Code, Host, Mode, Region};
use crate::stream::{self, Access, Simulation};
use crate::threads::{TOO_MANY_BLOCKS, Threads};
use crate::x86_64::glue::ACTIVE;
use crate::x86_64::state::{FULL_EXIT, HOOK_EXITS, Table, Thread};
use crate::x86_64::trace::{Builder, Obstacle, Workspace};
use crate::x86_64::{kernel, keys};
use crate::{is_active, signals, syscalls};
use alloc::boxed::Box;
use alloc::format;
use core::ops::Range;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Release};
use spin::mutex::{SpinMutex, SpinMutexGuard};

/// The holder may be waiting for this very processor.
pub struct Yield;

impl spin::RelaxStrategy for Yield {
    fn relax() {
        _ = rustix::thread::nanosleep(&rustix::time::Timespec { tv_sec: 0, tv_nsec: 1 });
    }
}

static ENGINE: AtomicPtr<SpinMutex<Engine, Yield>> = AtomicPtr::new(core::ptr::null_mut());

/// What all threads share.
pub struct Engine {
    pub host: Box<dyn Host>,
    pub cache: Cache,
    pub threads: Threads,
    pub simulation: Simulation,
    workspace: Workspace,
}

/// Where a thread goes on.
#[derive(Clone, Copy)]
pub enum Next {
    /// In the cache, or at an address where it will fault.
    At(usize),
    /// At the program's own address, for good.
    Natively(usize),
}

/// How a thread comes to an address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arrival {
    Direct,
    Loop,
    /// Through a table, which then gets an entry for it.
    Indirect(Table),
}

/// Takes the engine's lock. Signals must be blocked.
pub fn lock() -> SpinMutexGuard<'static, Engine> {
    // SAFETY: `install` has leaked an engine before any code runs that leads here.
    unsafe { &*ENGINE.load(Acquire) }.lock()
}

/// The same, unless another thread holds it.
pub fn try_lock() -> Option<SpinMutexGuard<'static, Engine>> {
    // SAFETY: as in `lock`.
    unsafe { &*ENGINE.load(Acquire) }.try_lock()
}

/// The engine of a forked child's parent, whose lock the forking thread held.
///
/// # Safety
/// Only for the one thread of that child.
pub unsafe fn inherited() -> &'static mut Engine {
    // SAFETY: no other thread runs, and the frame that holds the guard has been abandoned.
    unsafe { &mut *(*ENGINE.load(Acquire)).as_mut_ptr() }
}

impl Engine {
    /// Makes a new engine the process's.
    pub fn install(mut host: Box<dyn Host>) -> Option<()> {
        let simulation = host.simulation();
        let Some(cache) = Cache::new(simulation) else {
            host.incomplete("there is no memory for the translator", true);
            return None;
        };
        let engine = Self {
            host,
            cache,
            threads: Threads::new(),
            simulation,
            workspace: Workspace::default(),
        };
        ENGINE.store(Box::into_raw(Box::new(SpinMutex::new(engine))), Release);
        Some(())
    }

    /// Ends translation in all threads: each runs on natively from its next branch.
    pub fn give_up(&mut self, thread: &Thread, why: &str) {
        if is_active() {
            ACTIVE.store(false, Release);
            self.cache.withdraw_all();
            signals::hand_back(thread);
            self.host.incomplete(why, true);
        }
    }

    /// Says that the code at these addresses, if any, is going or changing.
    pub fn forget(&mut self, range: Range<usize>) {
        self.cache.withdraw(range.clone());
        self.host.forget(range);
    }

    /// Finds or makes the translation of `place`: the simulating one if the thread is in a burst.
    pub fn go_to(&mut self, thread: &Thread, place: Place, arrival: Arrival) -> Next {
        if !is_active() {
            return Next::Natively(place.address);
        }
        let place = place.simulating(thread.stream.is_simulating());
        match keys::allowing_all(|| self.translate(place, arrival)) {
            Ok(start) => Next::At(start),
            Err(why) => {
                self.give_up(thread, &format!("{why} at {:#x}", place.address));
                Next::Natively(place.address)
            }
        }
    }

    fn translate(&mut self, place: Place, arrival: Arrival) -> Result<usize, &'static str> {
        let table = if let Arrival::Indirect(table) = arrival { Some(table) } else { None };
        let table = table.map(|table| table.simulating(place.is_simulating()));
        const NO_ROOM: &str = "the code cache cannot grow";
        let (address, first_counter) = (place.address, self.threads.counters());
        let simulation = if place.is_simulating() { self.simulation } else { Simulation::Off };
        if let Some(start) = self.cache.translation(place) {
            if let Some(table) = table.filter(|&table| self.cache.entry(table, address).is_none()) {
                self.cache.make_room(Some(start)).ok_or(NO_ROOM)?;
                let mut builder = Builder::new(
                    &mut self.cache,
                    &mut self.workspace,
                    place.mode(),
                    simulation,
                    first_counter,
                );
                builder.entry(table, address);
                let built = builder.link(place);
                self.cache.publish(built, None);
            }
            return Ok(start);
        }

        let region = match self.host.code_at(address) {
            Code::Program(region) => Some(self.with_overhang(region, address)),
            Code::Host => None,
            Code::Absent => return Ok(address),
            Code::Hidden(why) => return Err(why),
        };
        let in_executable = region.as_ref().is_some_and(|region| region.is_executable);
        let mode = if in_executable { Mode::Program } else { place.mode() };
        // MPI's call of the executable has one translation for all threads, in a burst or not.
        let always_simulates = mode != place.mode() && self.simulation == Simulation::Full;
        let simulation = if always_simulates { Simulation::Full } else { simulation };
        let near = region.as_ref().filter(|region| !region.near_stack).map(|_| address);
        self.cache.make_room(near).ok_or(NO_ROOM)?;
        let mut builder =
            Builder::new(&mut self.cache, &mut self.workspace, mode, simulation, first_counter);
        if let Some(table) = table {
            builder.entry(table, address);
        }
        let built = match &region {
            Some(region) => builder.trace(&mut *self.host, region, place, arrival == Arrival::Loop),
            None => {
                // A retpoline calls by `ret`.
                let by_ret = table.is_some_and(Table::is_for_returns);
                Ok(builder.host(address, by_ret && !self.host.starts_function(address)))
            }
        };
        let built = match built {
            Ok(built) => built,
            Err(Obstacle::CutOff) => return Ok(address),
            Err(Obstacle::Unknown) => {
                return Err("there is an unknown instruction (APX and AVX10.2 are not supported)");
            }
            Err(Obstacle::UsesGs) => return Err("the program uses the GS register"),
            Err(Obstacle::Unsupported) => {
                return Err("there is an instruction that cannot be moved");
            }
        };

        let counters = &mut self.workspace.counters;
        if simulation != Simulation::Off
            && first_counter as usize + counters.len() > Access::COUNTERS
        {
            return Err(TOO_MANY_BLOCKS);
        }
        if !counters.is_empty() {
            self.threads.add_counters(&mut *self.host, counters.len())?;
            self.host.describe(first_counter, counters).ok_or("the counts cannot be recorded")?;
        }
        if core::mem::take(&mut self.workspace.incomplete) {
            self.host
                .incomplete("the work of some instructions, such as AMX's, is not counted", false);
        }
        let start = built.start;
        self.cache.publish(built, Some(place));
        Ok(start)
    }

    /// Adds the start of the next region, into which the instruction at `address` may reach.
    fn with_overhang(&mut self, mut region: Region, address: usize) -> Region {
        const LONGEST_INSTRUCTION: usize = 15;
        if region.range.end - address < LONGEST_INSTRUCTION
            && let Code::Program(next) = self.host.code_at(region.range.end)
        {
            region.range.end += LONGEST_INSTRUCTION;
            region.volatile |= next.volatile;
        }
        region
    }
}

impl Thread {
    /// Sets where the thread goes on when it leaves the translator.
    pub fn go(&mut self, next: Next) {
        self.next = match next {
            Next::At(address) => address,
            Next::Natively(address) => {
                self.detached = true;
                kernel::set_gs(0);
                address
            }
        };
    }
}

/// Called by the gate, with the program's registers in `thread`.
pub extern "C" fn on_exit(thread: &mut Thread) {
    thread.serving = 0;
    let had_signal = signals::end_deferral(thread);
    if let Some(number) = thread.exit.checked_sub(HOOK_EXITS) {
        return hooks::run(thread, Hook::ALL[number as usize]);
    }
    let next = match thread.exit {
        FULL_EXIT => stream::on_full(thread),
        _ => follow_exit(thread, had_signal),
    };
    if matches!(next, Next::Natively(_)) {
        thread.close_stream();
    }
    thread.go(next);
}

fn follow_exit(thread: &mut Thread, had_signal: bool) -> Next {
    let mut engine = lock();
    match thread.exit.checked_sub(Table::COUNT) {
        None => {
            let table = Table(thread.exit);
            engine.go_to(thread, Place::new(thread.next, table.mode()), Arrival::Indirect(table))
        }
        Some(number) => {
            let exit = engine.cache.exit(number);
            match exit.kind {
                ExitKind::Branch(place, backwards) => {
                    let arrival = if backwards { Arrival::Loop } else { Arrival::Direct };
                    // It stays diverted, for the other threads that run the same loop.
                    let stream = &thread.stream;
                    let is_new_to_burst = place.mode() == Mode::Program && stream.can_join();
                    if exit.is_diverted && stream.wants_simulating() || is_new_to_burst {
                        drop(engine);
                        thread.begin_burst();
                        return lock().go_to(thread, place, arrival);
                    }
                    let next = engine.go_to(thread, place, arrival);
                    if is_active() {
                        engine.cache.link(number, place);
                    }
                    next
                }
                ExitKind::Changed(place, length) => {
                    engine.cache.withdraw(place.address..place.address + length as usize);
                    engine.go_to(thread, place, Arrival::Direct)
                }
                ExitKind::Syscall(after) => {
                    drop(engine);
                    syscalls::intercept(thread, exit.end, after, had_signal)
                }
            }
        }
    }
}
