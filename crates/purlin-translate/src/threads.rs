//! Threads and children: each gets its state and counts before its first instruction.

use crate::cache::Place;
use crate::engine::{self, Arrival, Engine, Next};
use crate::hooks::{self, Hooks, Saved};
use crate::host::{Host, Mode};
use crate::signals;
use crate::stream::Simulation;
use crate::x86_64::glue::{self, ACTIVE};
use crate::x86_64::kernel;
use crate::x86_64::state::{COUNTS, MAX_COUNTERS, PAGE, STACK_BYTES, TABLES, Thread, register};
use crate::{is_active, syscalls};
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::Range;
use core::ptr::null_mut;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicU64};
use purlin_format::system;
use rustix::mm::{MapFlags, MprotectFlags, MremapFlags, ProtFlags};
use rustix::process::{Resource, getrlimit};

pub const CLONE_VM: usize = 0x100;
pub const CLONE_VFORK: usize = 0x4000;
const CLONE_SIGHAND: usize = 0x800;
const CLONE_SETTLS: usize = 0x8_0000;
const CLONE_CLEAR_SIGHAND: usize = 1 << 32;
const FIRST_COUNTERS: usize = 4096;
/// Room for counts is reserved in each thread, and `ulimit -v` takes that from the program.
const MAX_COUNTERS_UNDER_LIMIT: usize = 1 << 20;
pub const TOO_MANY_BLOCKS: &str = "the program has too many blocks of code";
const UNRECORDED: &str = "the counts cannot be recorded";

/// The newest state. A signal handler follows the list from here without a lock.
static NEWEST: AtomicPtr<Thread> = AtomicPtr::new(null_mut());

fn all() -> impl Iterator<Item = *mut Thread> {
    // SAFETY: states are never freed, and this field never changes.
    let older =
        |&thread: &*mut Thread| Some(unsafe { (*thread).older }).filter(|older| !older.is_null());
    core::iter::successors(Some(NEWEST.load(Acquire)).filter(|newest| !newest.is_null()), older)
}

/// The calling thread's state, unless it runs natively for good.
pub fn current() -> Option<*mut Thread> {
    if is_active() {
        return Some(glue::current());
    }
    let tid = kernel::tid();
    // SAFETY: the first two fields are atomic, and the third is then this thread's own.
    all().find(|&thread| unsafe {
        (*thread).in_use.load(Acquire) && (*thread).tid.load(Relaxed) == tid && !(*thread).detached
    })
}

/// How many counters there are, and the ranges of them that every state has pages for.
pub struct Threads {
    counters: usize,
    /// Every state has addresses for this many.
    capacity: usize,
    mapped: Vec<Range<usize>>,
    sets: u32,
}

impl Threads {
    pub fn new() -> Self {
        NEWEST.store(null_mut(), Release);
        Self { counters: 0, capacity: MAX_COUNTERS, mapped: Vec::new(), sets: 0 }
    }

    pub fn counters(&self) -> u32 {
        self.counters as u32
    }

    pub fn add_counters(&mut self, host: &mut dyn Host, count: usize) -> Result<(), &'static str> {
        let limit = self.mapped.last().map_or(0, |last| last.end);
        if self.counters + count > limit {
            let more = limit..(2 * limit).max(FIRST_COUNTERS);
            if more.end > self.capacity {
                return Err(TOO_MANY_BLOCKS);
            }
            all().try_for_each(|thread| map_counts(host, thread, &more)).ok_or(UNRECORDED)?;
            self.mapped.push(more);
        }
        self.counters += count;
        Ok(())
    }

    fn counts(&self, thread: *mut Thread) -> &[AtomicU64] {
        // SAFETY: every state has pages for all counters.
        unsafe { core::slice::from_raw_parts((thread as usize + COUNTS) as _, self.counters) }
    }
}

fn map_counts(host: &mut dyn Host, thread: *mut Thread, counters: &Range<usize>) -> Option<()> {
    let address = |counter| thread as usize + COUNTS + 8 * counter;
    // SAFETY: the pages are within the state's reservation, and its set never changes.
    unsafe {
        host.map_counts(
            (*thread).set,
            counters.start as u32,
            address(counters.start)..address(counters.end),
        )
    }
}

impl Engine {
    /// A state whose counts are zero. Only the engine's holder and the new thread may use it.
    fn new_thread(&mut self) -> Option<&'static mut Thread> {
        // SAFETY: a state that is not in use belongs to the engine.
        unsafe {
            let thread = all()
                .find(|&thread| !(*thread).in_use.load(Acquire))
                .or_else(|| self.map_thread())?;
            (*thread).in_use.store(true, Relaxed);
            (*thread).tid.store(0, Relaxed);
            ((*thread).vfork_parent, (*thread).interruptions) = Default::default();
            ((*thread).serving, (*thread).owes_sample) = Default::default();
            (*thread).backlog.clear();
            (*thread).marks.clear();
            (*thread).saved = Saved::NotInHook;
            Some(&mut *thread)
        }
    }

    fn map_thread(&mut self) -> Option<*mut Thread> {
        if getrlimit(Resource::As).current.is_some() {
            let mapped = self.threads.mapped.last().map_or(0, |last| last.end);
            self.threads.capacity = MAX_COUNTERS_UNDER_LIMIT.max(mapped);
        }
        let size = PAGE + STACK_BYTES + COUNTS + 8 * self.threads.capacity;
        // SAFETY: all of this is within a new reservation. Remapping no bytes of shared memory
        // makes a second mapping of it. Zeros are a valid state.
        unsafe {
            let start = rustix::mm::mmap_anonymous(
                null_mut(),
                size,
                ProtFlags::empty(),
                MapFlags::PRIVATE | MapFlags::NORESERVE,
            )
            .ok()?;
            rustix::mm::mprotect(
                start.add(PAGE),
                STACK_BYTES + TABLES,
                MprotectFlags::READ | MprotectFlags::WRITE,
            )
            .ok()?;
            let base = start.add(PAGE + STACK_BYTES);
            rustix::mm::mremap_fixed(
                self.cache.tables.as_ptr() as _,
                0,
                size_of_val(self.cache.tables),
                MremapFlags::MAYMOVE,
                base.add(TABLES),
            )
            .ok()?;
            let thread = base.cast::<Thread>();
            self.threads.sets += 1;
            ((*thread).this, (*thread).set, (*thread).older) =
                (thread, self.threads.sets, NEWEST.load(Relaxed));
            (*thread).filter = syscalls::FILTER;
            self.threads
                .mapped
                .iter()
                .try_for_each(|counters| map_counts(&mut *self.host, thread, counters))?;
            NEWEST.store(thread, Release);
            Some(thread)
        }
    }

    /// Makes `thread` the calling thread's state.
    fn adopt(&mut self, thread: &mut Thread) {
        thread.tid.store(kernel::tid(), Relaxed);
        thread.pid = system::pid();
        let parent = Some(thread.vfork_parent).filter(|&set| set != 0);
        thread.counting = kernel::set_gs(thread.this as usize)
            && self.host.begin_tally(thread.set, thread.this as usize + COUNTS, parent).is_some();
        if !thread.counting {
            self.give_up(thread, UNRECORDED);
        } else if self.simulation != Simulation::Off
            && parent.is_none()
            && let Some(consumer) = self.host.consumer(thread.set)
        {
            thread.open_stream(consumer, self.simulation);
        }
    }

    /// Hands a thread's counts to the host. Says whether its state can serve another.
    fn end_tally(&mut self, thread: *mut Thread) -> bool {
        // SAFETY: only the engine's holder uses these fields.
        let (counting, set) = unsafe { (core::mem::take(&mut (*thread).counting), (*thread).set) };
        let counts = &mut self.threads.counts(thread).iter().map(|count| count.load(Relaxed));
        !counting || self.host.end_tally(set, counts).is_some()
    }

    fn retire(&mut self, thread: *mut Thread) {
        if self.end_tally(thread) {
            let counts = self.threads.counts(thread).iter();
            counts
                .filter(|count| count.load(Relaxed) != 0)
                .for_each(|count| count.store(0, Relaxed));
        } else {
            // SAFETY: its thread is the caller, or gone.
            self.give_up(unsafe { &*thread }, UNRECORDED);
        }
    }

    /// Hands over the counts of all threads of a process that exits, which gives them a checksum.
    pub fn end_process(&mut self, pid: u32) {
        // SAFETY: only the engine's holder uses this field.
        all()
            .filter(|&thread| unsafe { (*thread).pid } == pid)
            .for_each(|thread| _ = self.end_tally(thread));
    }
}

/// Starts translating the process, which must have one thread, at the next [`crate::resume`].
/// Until then the caller runs natively, as the host. If it fails, the host has been told why.
///
/// Restartable sequences are refused, unless the C library `has_rseq` already.
pub fn start(mut host: Box<dyn Host>, has_rseq: bool, hooks: Option<&'static Hooks>) {
    syscalls::ALLOWS_RSEQ.store(has_rseq, Relaxed);
    if !glue::can_save_registers() {
        return host.incomplete("this processor lacks XSAVE", true);
    }
    if kernel::gs() != 0 {
        return host.incomplete("the program uses the GS register", true);
    }
    // A sample must not find the translator active before GS is set.
    let mask = kernel::set_signal_mask(u64::MAX);
    if let Some(thread) = first_thread(host) {
        hooks.into_iter().for_each(hooks::install);
        thread.native = true;
        thread.actions = signals::take_over();
        engine::lock().adopt(thread);
    }
    kernel::set_signal_mask(mask);
}

fn first_thread(host: Box<dyn Host>) -> Option<&'static mut Thread> {
    Engine::install(host)?;
    let mut engine = engine::lock();
    let thread = engine.new_thread();
    if thread.is_none() {
        engine.host.incomplete("there is no memory for the translator", true);
    }
    ACTIVE.store(thread.is_some(), Release);
    thread
}

/// Makes the program's `clone`, `fork` or `vfork` call. `None` if it must be made natively.
pub fn clone(thread: &mut Thread, flags: usize, after: Place) -> Option<usize> {
    let mut engine = engine::lock();
    (thread.next, thread.exit, thread.clears_actions) =
        (after.address, after.mode() as u32, flags & CLONE_CLEAR_SIGHAND != 0);
    if flags & CLONE_VM == 0 {
        // The lock is held, so that the child's copy of the signal actions is whole.
        // SAFETY: the child has a copy of the memory.
        return Some(unsafe { glue::clone(thread, thread) });
    }
    let Some(child) = engine.new_thread() else {
        engine.give_up(thread, "there is no room for another thread's counts");
        return None;
    };
    (child.next, child.exit, child.clears_actions) =
        (thread.next, thread.exit, thread.clears_actions);
    child.registers.clone_from(&thread.registers);
    child.actions = if flags & CLONE_SIGHAND != 0 { thread.actions } else { signals::copy(thread) };
    child.vfork_parent = if flags & CLONE_VFORK != 0 { thread.set } else { 0 };
    child.alternate_stack = if flags & CLONE_VFORK != 0 { thread.alternate_stack } else { [0; 2] };
    child.borrows_storage =
        flags & CLONE_SETTLS == 0 && (flags & CLONE_VFORK == 0 || thread.borrows_storage);
    if child.borrows_storage && hooks::installed().is_some() {
        engine.host.unreported_thread();
    }
    let (child, actions) = (child.this, child.actions);
    drop(engine);

    // SAFETY: the child has a state and a stack of its own. Afterwards, a `vfork` child has let
    // go of this memory, and a failed call has made no child.
    unsafe {
        let result = glue::clone(thread, child);
        if kernel::failed(result) || flags & CLONE_VFORK != 0 {
            hooks::after_child(thread, &*child);
            engine::lock().retire(child);
            if actions != thread.actions {
                drop(Box::from_raw(actions));
            }
            (*child).in_use.store(false, Release);
        }
        Some(result)
    }
}

/// The first code of a child, which gives the state that it goes on with.
///
/// A forked child starts afresh, since the cache counts into its parent's files. Nothing refers
/// to the old cache: the stack and signal frames hold only the program's own addresses.
pub extern "C" fn on_child(
    mut thread: &'static mut Thread,
    forked: bool,
    stack: usize,
) -> *mut Thread {
    let place = Place::new(
        thread.next,
        if thread.exit == 0 || forked { Mode::Program } else { Mode::Apart },
    );
    let registers = &mut thread.registers;
    (registers.general[register::RAX], registers.general[register::RSP]) = (0, stack);
    if thread.clears_actions {
        signals::clear(thread);
    }
    if forked {
        // SAFETY: this is the child's one thread.
        let host = unsafe { engine::inherited() }.host.forked();
        let Some(fresh) = host.filter(|_| is_active()).and_then(first_thread) else {
            ACTIVE.store(false, Release);
            signals::hand_back(thread);
            thread.go(Next::Natively(place.address));
            return thread;
        };
        fresh.registers.clone_from(&thread.registers);
        fresh.marks.inherit(&thread.marks);
        (fresh.actions, fresh.alternate_stack) = (thread.actions, thread.alternate_stack);
        thread = fresh;
    }
    let mut engine = engine::lock();
    engine.adopt(thread);
    let next = engine.go_to(thread, place, Arrival::Direct);
    thread.go(next);
    thread
}

/// Makes the program's `exit` call, which ends one thread.
pub fn exit(thread: &mut Thread, status: usize) -> ! {
    thread.close_stream();
    engine::lock().retire(thread);
    // A waiting `vfork` parent frees the state itself.
    let unused = Default::default();
    // SAFETY: the translator runs with signals blocked.
    unsafe {
        glue::exit_thread(if thread.vfork_parent == 0 { &thread.in_use } else { &unused }, status)
    }
}
