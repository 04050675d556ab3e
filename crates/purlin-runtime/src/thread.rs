//! Each thread's state, and the guard that gives one wrapper at a time the right to use it.

use crate::arch::threads::locals;
use crate::arch::{CallFrame, set_thread_word, stack_pointer, thread_word};
use crate::guest::lock::Once;
use crate::guest::{BlockSignals, KeepErrno, OwnCall, on_spare_stack};
use crate::recorder::{
    Birth, Glimpse, Missed, Pending, Process, Recorder, Region, Rest, generation, metrics,
};
use crate::{mpi, openmp, sampler, threads};
use alloc::boxed::Box;
use core::cell::{Cell, UnsafeCell};
use core::ffi::c_void;
use core::ops::Range;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicUsize, compiler_fence};

/// The thread word of a thread that is being registered, or that does not record.
const REFUSED: usize = 1;
/// Added to [`Thread::inside`] for a use of the state that calls nothing of the program's.
const BRIEF: usize = 1;
/// A generation that never comes.
const STALE: u64 = u64::MAX;

/// In a forked child: the state of the thread that forked, if it was not in use.
static FORKED_FROM: AtomicUsize = AtomicUsize::new(0);

/// The recorder, and what each adapter keeps per thread.
pub struct State {
    pub recorder: Recorder,
    pub mpi: mpi::PerThread,
    pub threads: threads::PerThread,
    pub openmp: openmp::PerThread,
}

struct Thread {
    /// 0, or the stack address of the call that uses the state. Calls within it are not recorded.
    inside: Cell<usize>,
    /// The generation up to which the recorder needs no attention.
    fresh: Cell<u64>,
    /// An MPI call's return address, by which to tell whether it is still under way.
    returns_to: Cell<usize>,
    call: Cell<Option<CallFrame>>,
    /// The one call within it that takes its place.
    delegate: Cell<Option<u16>>,
    exit_rounds: Cell<u8>,
    /// Whether the MPI call works on the contents of a file.
    in_mpi_io: Cell<bool>,
    stack: Range<usize>,
    missed: Missed,
    state: UnsafeCell<State>,
}

/// The permission to record an MPI call. Dropping it lets the next call in.
pub struct Guard {
    thread: &'static Thread,
    /// The call as the program made it.
    pub frame: CallFrame,
    outer: usize,
}

#[inline(always)]
fn current() -> Option<&'static Thread> {
    let word = thread_word();
    // SAFETY: a greater word is this thread's box, which is freed only after the word is cleared.
    (word > REFUSED).then(|| unsafe { &*(word as *const Thread) })
}

impl Guard {
    /// `None` if the call is not to be recorded. `function` is matched against [`Self::delegate`].
    #[inline(always)]
    pub fn take(frame: CallFrame, function: Option<u16>) -> Option<Self> {
        let thread = current().or_else(register)?;
        let outer = thread.inside.get();
        if outer != 0 {
            if function.is_some() && thread.delegate.get() == function && frame.address() < outer {
                thread.delegate.set(None);
                return Some(Self { thread, frame: thread.call.get()?, outer });
            }
            thread.take_over(frame.address())?;
        }
        thread.returns_to.set(frame.return_address());
        thread.call.set(Some(frame));
        thread.set_inside(frame.address());
        Some(Self { thread, frame, outer: 0 })
    }

    #[inline(always)]
    pub fn state(&mut self) -> &mut State {
        // SAFETY: a second guard exists only within `delegate`, which borrows this one meanwhile.
        unsafe { &mut *self.thread.state.get() }
    }

    /// Runs `call`, within which the first call of `function` is recorded, at this one's site.
    /// Also says whether that call came.
    #[inline(always)]
    pub fn delegate<T>(&mut self, function: u16, call: impl FnOnce() -> T) -> (T, bool) {
        self.thread.delegate.set(Some(function));
        (call(), self.thread.delegate.take().is_none())
    }
}

impl Drop for Guard {
    #[inline(always)]
    fn drop(&mut self) {
        self.thread.set_inside(self.outer);
    }
}

impl Thread {
    /// A signal handler sees the word change exactly between the uses of the state.
    #[inline(always)]
    fn set_inside(&self, word: usize) {
        compiler_fence(SeqCst);
        self.inside.set(word);
        compiler_fence(SeqCst);
    }

    /// Succeeds if an exception or a `longjmp` has left the call that used the state, so that it
    /// will never give it back. That can be told only on the thread's own stack.
    #[cold]
    fn take_over(&self, stack: usize) -> Option<()> {
        let outer = self.inside.get();
        let is_brief = outer & BRIEF != 0;

        let still_returns = || self.call.get().map(CallFrame::return_address);
        if stack < outer && is_brief || !self.stack.contains(&outer) || !self.stack.contains(&stack)
        {
            return None;
        }
        if stack < outer && still_returns() == Some(self.returns_to.get()) {
            return None;
        }
        self.delegate.set(None);
        self.set_inside(stack_pointer() | BRIEF);
        // SAFETY: the only other user of the state was the call whose frame is gone.
        let recorder = &mut unsafe { &mut *self.state.get() }.recorder;
        if is_brief {
            recorder.recover()
        } else {
            recorder.abandon_call()
        }
        self.set_inside(0);
        Some(())
    }

    /// Uses the state, which must be free.
    #[inline(always)]
    fn briefly<T>(&self, work: impl FnOnce(&mut State) -> T) -> T {
        self.set_inside(stack_pointer() | BRIEF);
        // SAFETY: the state was free, and the word keeps signal handlers away from it.
        let result = work(unsafe { &mut *self.state.get() });
        self.set_inside(0);
        result
    }

    #[cold]
    fn refresh(&self, recorder: &mut Recorder) -> Option<()> {
        self.fresh.set(recorder.catch_up()?.into());
        recorder.count_missed(&self.missed);
        Some(())
    }

    #[inline(always)]
    fn is_fresh(&self) -> bool {
        self.fresh.get() == generation().into()
    }
}

/// Uses this thread's state, for work that calls nothing of the program's and never blocks.
/// `None` within an MPI call or another use, and without recording.
#[inline(always)]
pub fn with<T>(work: impl FnOnce(&mut State) -> T) -> Option<T> {
    let thread = current().or_else(register)?;
    if thread.inside.get() != 0 {
        thread.take_over(stack_pointer())?;
    }
    thread.briefly(|state| {
        if !thread.is_fresh() {
            thread.refresh(&mut state.recorder)?;
        }
        Some(work(state))
    })
}

/// The same just before a jump to `stack`, for a thread that records already.
pub fn before_jump(stack: usize, work: impl FnOnce(&mut Recorder)) {
    let is_free = |thread: &Thread| {
        let outer = thread.inside.get();
        outer == 0 || outer < stack && thread.take_over(stack).is_some()
    };
    if current().is_some_and(is_free) {
        with(|state| work(&mut state.recorder));
    }
}

/// Whether this thread is within an MPI call or the recorder, or cannot record.
#[inline(always)]
pub fn is_busy() -> bool {
    thread_word() == REFUSED || current().is_some_and(|thread| thread.inside.get() != 0)
}

#[inline(always)]
pub fn is_in_mpi() -> bool {
    current().is_some_and(|thread| thread.inside.get() != 0 && thread.inside.get() & BRIEF == 0)
}

/// What a signal handler that may have interrupted anything can tell of its thread.
#[derive(Default)]
pub struct Seen {
    pub recorder: Glimpse,
    /// The stack address of a brief use of the state.
    pub recording_at: Option<usize>,
    /// The MPI call and its return address. An exception may have left it.
    pub call: Option<(CallFrame, usize)>,
}

pub fn glimpse() -> Seen {
    let Some(thread) = current() else { return Seen::default() };
    let inside = thread.inside.get();
    let call = thread.call.get().filter(|_| is_in_mpi());
    Seen {
        // SAFETY: it is this thread's.
        recorder: unsafe { Recorder::glimpse(&raw const (*thread.state.get()).recorder) },
        recording_at: (inside & BRIEF != 0).then_some(inside),
        call: call.map(|call| (call, thread.returns_to.get())),
    }
}

pub fn is_registered() -> bool {
    current().is_some()
}

/// Whether this thread stays out of the results.
#[inline(always)]
pub fn is_refused() -> bool {
    thread_word() == REFUSED
}

/// Whether this thread's MPI call works on the contents of a file.
pub fn is_in_mpi_io() -> bool {
    current().is_some_and(|thread| thread.in_mpi_io.get())
}

pub fn set_in_mpi_io(is_in: bool) {
    current().inspect(|thread| thread.in_mpi_io.set(is_in));
}

/// The thread, if its recorder is free and needs no attention.
#[inline(always)]
fn ready() -> Option<(&'static Thread, &'static Recorder)> {
    let thread = current().filter(|thread| thread.inside.get() == 0 && thread.is_fresh())?;
    // SAFETY: nothing uses the state. The quick paths change only cells, and a signal handler
    // that interrupts them leaves every frame that they have read in place.
    Some((thread, &unsafe { &*thread.state.get() }.recorder))
}

/// Enters a function by the quickest way. `slowly` must do it where there is none.
#[inline(always)]
pub fn enter_function(address: usize, stack: usize, slowly: impl FnOnce()) {
    let Some((thread, recorder)) = ready() else { return slowly() };
    match recorder.enter_quickly(address, stack) {
        Rest::Nothing => {}
        Rest::Timing(frame) => finish_entering(thread, frame, stack),
        Rest::Everything => slowly(),
    }
}

#[inline(never)]
fn finish_entering(thread: &Thread, frame: Pending, stack: usize) {
    thread.briefly(|state| state.recorder.finish_entering(frame, stack));
}

#[inline(always)]
pub fn leave_function(address: usize, stack: usize, slowly: impl FnOnce()) {
    let Some((thread, recorder)) = ready() else { return slowly() };
    match recorder.leave_quickly(address, stack) {
        Rest::Nothing => {}
        Rest::Timing(frame) => finish_leaving(thread, frame),
        Rest::Everything => slowly(),
    }
}

#[inline(never)]
fn finish_leaving(thread: &Thread, frame: Pending) {
    thread.briefly(|state| state.recorder.finish_leaving(frame));
}

/// Counts, for later, a call that came from a signal handler or from within an MPI call.
#[cold]
pub fn enter_missed(address: usize) {
    let Some(thread) = current() else { return };
    if !thread.missed.enter(address) && is_in_mpi() {
        let text = "some calls of functions from within MPI calls were not counted";
        Process::running().map(|process| process.note("uncounted", text));
    }
    thread.fresh.set(STALE);
}

/// Counts, for later, a region that could not be entered, if that is because a signal handler has
/// interrupted the recorder. Within an MPI call it is most likely the library's own.
#[cold]
pub fn count_if_interrupting(region: &'static Region) {
    if let Some(thread) = current().filter(|thread| thread.inside.get() & BRIEF != 0) {
        thread.missed.count(region);
        thread.fresh.set(STALE);
    }
}

#[cold]
pub fn leave_missed(address: usize) {
    current().inspect(|thread| thread.missed.leave(address));
}

/// Has this thread record nothing, and gives the thread word that undoes that.
pub fn hide() -> usize {
    let word = thread_word();
    set_thread_word(REFUSED);
    word
}

/// Keeps this new thread out of the results.
pub fn exclude() {
    if thread_word() == 0 {
        hide();
        locals().is_excluded.set(true);
    }
}

/// Lets it record after all.
#[inline(always)]
pub fn include() {
    if locals().is_excluded.take() {
        set_thread_word(0);
    }
}

pub fn is_excluded() -> bool {
    locals().is_excluded.get()
}

/// Registers this new thread, unless a signal handler has been first.
pub fn register_created(birth: Birth) {
    current().or_else(|| register_as(Some(birth)));
}

/// The first call may come from a signal handler or a coroutine, with little stack to spare.
#[cold]
#[inline(never)]
fn register() -> Option<&'static Thread> {
    // Until its signals are blocked, a handler may still register the thread.
    (!is_refused()).then(|| on_spare_stack(|| current().or_else(|| register_as(None))))??
}

#[inline(never)]
fn register_as(birth: Option<Birth>) -> Option<&'static Thread> {
    if thread_word() == REFUSED {
        return None;
    }
    set_thread_word(REFUSED);
    let (_errno, _signals) = (KeepErrno::new(), BlockSignals::new());
    let mut recorder = Recorder::new(Process::start()?, birth)?;
    // SAFETY: a forked child never frees its parent's states.
    if let Some(parent) = unsafe { (FORKED_FROM.load(Relaxed) as *const State).as_ref() }
        && purlin_format::system::is_first_thread()
        && recorder.catch_up().is_some()
    {
        FORKED_FROM.store(0, Relaxed);
        recorder.inherit(&parent.recorder);
    }
    sampler::start_thread(recorder.process, recorder.thread());
    let state = State {
        recorder,
        mpi: Default::default(),
        threads: Default::default(),
        openmp: Default::default(),
    };
    let thread = Box::into_raw(Box::new(Thread {
        inside: Cell::new(0),
        fresh: Cell::new(STALE),
        returns_to: Cell::new(0),
        call: Cell::new(None),
        delegate: Cell::new(None),
        exit_rounds: Cell::new(0),
        in_mpi_io: Cell::new(false),
        stack: state.recorder.own_stack(),
        missed: Default::default(),
        state: UnsafeCell::new(state),
    }));
    // The C library may allocate for this, so it comes while calls are still refused.
    set_destructor();
    set_thread_word(thread as usize);
    current()
}

/// Has [`on_thread_exit`] called when this thread ends.
fn set_destructor() {
    static KEY: Once<Option<libc::pthread_key_t>> = Once::new();
    let _own = OwnCall::new();
    let create = || {
        let mut key = 0;
        // SAFETY: the key is a local, and this library is never unloaded.
        KEY.set(
            (unsafe { libc::pthread_key_create(&mut key, Some(on_thread_exit)) } == 0)
                .then_some(key),
        )
    };
    if let Some(key) = *KEY.get().unwrap_or_else(create) {
        // SAFETY: the key is valid; the value only has to be other than null.
        unsafe { libc::pthread_setspecific(key, core::ptr::dangling()) };
    }
}

extern "C" fn on_thread_exit(_: *mut c_void) {
    let Some(thread) = current() else { return };
    let round = thread.exit_rounds.replace(thread.exit_rounds.get() + 1);
    if round == 0 {
        // No frame of the thread is left, whatever `pthread_exit` or a cancellation has skipped.
        thread.set_inside(0);
        with(|state| {
            openmp::at_exit(state);
            state.recorder.close_all();
        });
    }
    // The program's own destructors may still make calls. The C library makes four rounds.
    if round < 2 {
        return set_destructor();
    }
    sampler::end_thread();
    with(threads::at_exit);
    let word = thread_word();
    // The C library still frees memory after this, which must not register the thread anew.
    set_thread_word(REFUSED);
    // SAFETY: `register` made the box, and no frame of this thread that could use it is left.
    unsafe { Box::from_raw(word as *mut Thread) }.state.get_mut().recorder.finish();
}

/// Reads the sampled counters, if there are any: for the end of the process.
pub fn update_counters(process: &Process) {
    if metrics::are_wanted(process) && !is_busy() {
        with(|state| state.recorder.update_counters());
    }
}

/// Writes this thread's newest events out, unless the process exits from within a call.
pub fn flush() {
    if current().is_some_and(|thread| thread.inside.get() == 0) {
        with(|state| state.recorder.flush());
    }
}

/// In a forked child: makes the next call register the thread anew.
pub fn forget() {
    let free = current().filter(|thread| thread.inside.get() == 0);
    FORKED_FROM.store(free.map_or(0, |thread| thread.state.get() as usize), Relaxed);
    locals().is_excluded.set(false);
    set_thread_word(0);
}
