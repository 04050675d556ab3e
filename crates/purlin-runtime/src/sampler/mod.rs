//! CPU sampling: a timer on each thread's CPU clock, and a handler that notes where the thread is.
//!
//! The handler may interrupt anything, the loader and the recorder too. So it waits for no lock,
//! allocates nothing, and runs on a stack of its own.

mod code;
mod exec;
mod exports;
mod interruptions;
mod limits;
mod memory;
mod places;
mod relay;
mod signal;
mod source;
mod stack;
mod usage;

pub use exec::around_exec;
pub use exports::prepare;
pub use signal::{checked, keep_handler};
pub use usage::{is_sampled, take_stock};

use crate::arch::threads::locals;
use crate::guest::lock::Lock;
use crate::guest::message::describe;
use crate::guest::{BlockSignals, KeepErrno};
use crate::recorder::{Lane, Process, Remark, SIDE_EVENTS_ENDED, SideStream};
use crate::thread;
use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicU64, compiler_fence};
use memory::Stacks;
use places::Places;
use purlin_format::caches::CacheSim;
use purlin_format::phases::PhaseId;
use purlin_format::records::ThreadId;
use purlin_format::samples::{Sample, UNSAMPLED};
use source::{Kind, Source};
use stack::{Interrupted, Unwinder};
use usage::Usage;

/// What ended threads leave to later ones, which saves mapping it anew.
static IDLE: Lock<Vec<Gear>> = Lock::new(Vec::new());
const MAX_IDLE: usize = 64;
/// The threads that have a sampler.
static LIVING: AtomicU64 = AtomicU64::new(0);
/// The process has recorded its exit.
static HAS_ENDED: AtomicBool = AtomicBool::new(false);

static DISARMING_STACK: Remark = Remark::new(
    UNSAMPLED,
    "a thread's own signal stack has SS_AUTODISARM, so that thread is not sampled",
);

static DISPLACED: Remark = Remark::new(
    UNSAMPLED,
    "sampling ended early: the C library took its signal for a first thread that \
     pthread_create did not start",
);

struct Gear {
    stacks: Stacks,
    unwinder: Unwinder,
    events: SideStream,
}

/// One thread's sampler. While [`current`] gives it, only the handler changes it.
struct Sampler {
    process: &'static Process,
    thread: ThreadId,
    lane: Option<Arc<Lane>>,
    kind: Kind,
    source: core::cell::Cell<Option<Source>>,
    /// `None` if its signals only start the cache model's bursts.
    usage: Option<Usage>,
    /// The program's CPU time just before a burst, which goes to its first sample after that.
    before_burst: u64,
    is_in_burst: bool,
    places: Places,
    gear: Gear,
}

fn current() -> *mut Sampler {
    locals().sampler.get() as *mut Sampler
}

fn set_current(sampler: *mut Sampler) {
    compiler_fence(SeqCst);
    locals().sampler.set(sampler as usize);
    compiler_fence(SeqCst);
}

/// Takes the sampler away from the handler.
fn take_current() -> Option<Box<Sampler>> {
    let sampler = current();
    set_current(core::ptr::null_mut());
    // SAFETY: `begin` made the box, and the handler can no longer find it.
    (!sampler.is_null()).then(|| unsafe { Box::from_raw(sampler) })
}

/// Starts sampling a process's first thread. It must come before the translator starts.
pub fn start(process: &'static Process) {
    start_child(process);
    if signal::is_installed() {
        signal::unblock();
        if process.options.translates() {
            signal::reserve();
        }
    }
}

/// The same in a forked child. It leaves the signal mask alone.
pub fn start_child(process: &'static Process) {
    // A thread that records already is sampled already, and must not be announced as another.
    if process.options.ticks()
        && !thread::is_registered()
        && let Some((thread, _)) = process.announce_thread()
    {
        start_thread(process, thread);
    }
}

/// Starts sampling the calling thread, unless that has been done.
pub fn start_thread(process: &'static Process, thread: ThreadId) {
    if !process.options.ticks() || !current().is_null() {
        return;
    }
    let _errno = KeepErrno::new();
    if let Err(why) = begin(process, thread) {
        process.note(UNSAMPLED, &format!("CPU time is not sampled in every thread: {why}"));
    }
}

fn begin(process: &'static Process, thread: ThreadId) -> Result<(), String> {
    limits::admit_thread(LIVING.load(Relaxed))?;
    let idle = IDLE.try_lock().and_then(|mut idle| idle.pop());
    let mut gear = idle.or_else(Gear::new).ok_or("memory has run out")?;
    gear.unwinder.move_to_this_thread();
    signal::install().map_err(|error| format!("no handler can be set: {}", describe(error)))?;
    let kind = Kind::chosen(process)?;
    if !gear.stacks.take_over() {
        process.remark(&DISARMING_STACK);
        return Ok(());
    }
    let usage = process.options.sample.then(|| Usage::begin(process, thread)).flatten();
    if process.options.sample && usage.is_none() {
        if !gear.stacks.withdraw() {
            core::mem::forget(gear);
        }
        return Ok(());
    }
    let (source, places, before_burst, is_in_burst) = Default::default();
    let lane = process.lane(thread);
    let sampler = Sampler {
        process,
        thread,
        lane,
        kind,
        source,
        usage,
        before_burst,
        is_in_burst,
        places,
        gear,
    };
    LIVING.fetch_add(1, Relaxed);
    set_current(Box::into_raw(Box::new(sampler)));
    let source = Source::start(kind)?;
    // SAFETY: it has just been made, and the handler leaves this field alone.
    unsafe { (*current()).source.set(Some(source)) };
    admit_to_bursts();
    Ok(())
}

/// Tells the translator, if that has started, that the calling thread is sampled.
pub fn admit_to_bursts() {
    if !current().is_null() && purlin_translate::is_active() {
        purlin_translate::expect_samples();
    }
}

impl Gear {
    fn new() -> Option<Self> {
        Some(Self {
            stacks: Stacks::new()?,
            unwinder: Unwinder::new()?,
            events: Default::default(),
        })
    }
}

/// The calling thread ends.
pub fn end_thread() {
    let (_errno, _signals) = (KeepErrno::new(), BlockSignals::new());
    let Some(mut sampler) = take_current() else { return };
    if !sampler.process.is_this_one() {
        // The timer's number means something else in a child that the C library did not fork.
        return core::mem::forget(sampler);
    }
    drop(sampler.source.take());
    LIVING.fetch_sub(1, Relaxed);
    sampler.usage.iter().for_each(Usage::end);
    sampler.gear.events.finish(sampler.process);
    if !sampler.gear.stacks.withdraw() {
        return core::mem::forget(sampler);
    }
    if let Some(mut idle) = IDLE.try_lock().filter(|idle| idle.len() < MAX_IDLE) {
        idle.push(sampler.gear);
    }
}

/// The process is about to record its exit, maybe in a signal handler.
pub fn end_process(process: &Process) {
    if HAS_ENDED.swap(true, Relaxed) || !signal::is_installed() {
        return;
    }
    let _errno = KeepErrno::new();
    if signal::is_displaced() {
        process.remark(&DISPLACED);
    }
    take_stock();
    // SAFETY: the handler now leaves it alone.
    if let Some(sampler) = unsafe { current().as_mut() } {
        sampler.gear.events.finish(process);
    }
}

/// Drops what a forked child has inherited. It has none of its parent's timers.
///
/// # Safety
/// Only for the child's one thread.
pub unsafe fn after_fork() {
    // SAFETY: the caller vouches for it. Another thread may have been changing the list.
    unsafe {
        core::mem::forget(core::mem::take(&mut *IDLE.seize()));
        usage::after_fork();
    }
    if let Some(sampler) = take_current() {
        core::mem::forget(sampler.source.take());
        // The stacks serve again: a handler may be running there, or put them back as it returns.
        let stacks = sampler.gear.stacks;
        stacks.withdraw();
        match (IDLE.try_lock(), Unwinder::new()) {
            (Some(mut idle), Some(unwinder)) => {
                idle.push(Gear { stacks, unwinder, events: Default::default() });
            }
            _ => core::mem::forget(stacks),
        }
    }
    places::after_fork();
    [&DISARMING_STACK, &DISPLACED, &SIDE_EVENTS_ENDED].into_iter().for_each(Remark::forget);
    HAS_ENDED.store(false, Relaxed);
    LIVING.store(0, Relaxed);
}

/// Runs `work` on the calling thread's sampler, out of its handler's way.
fn with_current(work: impl FnOnce(&mut Sampler)) {
    let _errno = KeepErrno::new();
    if let Some(mut sampler) = take_current() {
        work(&mut sampler);
        set_current(Box::into_raw(sampler));
    }
}

/// A sample stands for all the time since the one before. This and [`end_burst`] keep a burst's
/// time out of the program's samples, and the program's out of the burst's. Only for a thread
/// that [`is_sampled`].
pub fn begin_burst() {
    with_current(|sampler| {
        sampler.before_burst += sampler.advance(thread::glimpse().recorder.is_off);
        sampler.is_in_burst = true;
    });
}

pub fn end_burst() {
    with_current(|sampler| {
        sampler.sample(None);
        sampler.is_in_burst = false;
    });
}

impl Sampler {
    /// The CPU time that a sample now stands for.
    fn advance(&mut self, is_off: bool) -> u64 {
        let (counts, most) = (!is_off && !self.process.is_resting(), self.kind.most_per_sample());
        self.usage.as_mut().map_or(0, |usage| usage.advance(counts, most))
    }

    /// Takes a sample. Without registers, it is Purlin's own time.
    fn sample(&mut self, at: Option<Interrupted>) {
        let process = self.process;
        if HAS_ENDED.load(Relaxed) || process.has_stopped() {
            return;
        }
        process.show_life();
        let seen = thread::glimpse();
        if let (Some(_), Some((_, returns_to))) = (&at, &seen.call)
            && process.options.cache_sim == CacheSim::Sampled
        {
            purlin_translate::join_burst_at(*returns_to);
        }
        let mut cpu_ns = self.advance(seen.recorder.is_off);
        if cpu_ns == 0 {
            return;
        }
        if !self.is_in_burst {
            cpu_ns += core::mem::take(&mut self.before_burst);
        }
        self.places.count_cpu(process, self.thread, cpu_ns);
        // Without the translator, phases no longer change.
        let lane = self.lane.as_ref().filter(|_| purlin_translate::is_active());
        let phase = lane.map_or(PhaseId::NONE, |lane| lane.phase());
        if let Some(stack) = self.gear.unwinder.stack(process, at, &seen)
            && let Some(place) = self.places.count(process, self.thread, phase, &stack, cpu_ns)
            && !seen.recorder.events_ended
        {
            self.gear.events.push(process, self.thread, &Sample { place, cpu_ns });
        }
    }
}
