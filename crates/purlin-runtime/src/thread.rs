//! Each thread's state, and the guard that gives one wrapper at a time the right to use it.

use crate::arch::{CallFrame, set_thread_word, thread_word};
use crate::guest::KeepErrno;
use crate::guest::lock::Once;
use crate::mpi;
use crate::recorder::{Process, Recorder, unwind};
use alloc::boxed::Box;
use core::cell::{Cell, OnceCell, UnsafeCell};
use core::ffi::c_void;
use core::ops::Range;

/// The thread word of a thread that is being registered, or that does not record.
const REFUSED: usize = 1;

/// The recorder, and what each adapter keeps per thread.
pub struct State {
    pub recorder: Recorder,
    pub mpi: mpi::PerThread,
}

struct Thread {
    /// The outermost intercepted call that is under way. Calls within it are not recorded.
    inside: Cell<Option<CallFrame>>,
    /// Its return address, by which to tell whether it is still under way.
    returns_to: Cell<usize>,
    /// The one call within it that takes its place.
    delegate: Cell<Option<u16>>,
    exit_rounds: Cell<u8>,
    stack: OnceCell<Range<usize>>,
    state: UnsafeCell<State>,
}

/// The permission to record a call. Dropping it lets the next call in.
pub struct Guard {
    thread: &'static Thread,
    /// The call as the program made it.
    pub frame: CallFrame,
    outer: Option<CallFrame>,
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
        if let Some(outer) = thread.inside.get() {
            if function.is_some()
                && thread.delegate.get() == function
                && frame.address() < outer.address()
            {
                thread.delegate.set(None);
                return Some(Self { thread, frame: outer, outer: Some(outer) });
            }
            take_over(thread, outer, frame)?;
        }
        thread.inside.set(Some(frame));
        thread.returns_to.set(frame.return_address());
        Some(Self { thread, frame, outer: None })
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
        self.thread.inside.set(self.outer);
    }
}

/// Succeeds if an exception or a `longjmp` has left the `outer` call, so that it will never
/// drop its guard. That can be told only on the thread's own stack.
#[cold]
fn take_over(thread: &Thread, outer: CallFrame, frame: CallFrame) -> Option<()> {
    let deeper = frame.address() < outer.address();
    let stack = thread.stack.get_or_init(unwind::own_stack);
    let on_stack = stack.contains(&outer.address()) && stack.contains(&frame.address());
    if !on_stack || deeper && outer.return_address() == thread.returns_to.get() {
        return None;
    }
    thread.delegate.set(None);
    // SAFETY: the only other user of the state was the call whose frame is gone.
    unsafe { &mut *thread.state.get() }.recorder.abandon_call();
    Some(())
}

#[cold]
fn register() -> Option<&'static Thread> {
    if thread_word() == REFUSED {
        return None;
    }
    set_thread_word(REFUSED);
    let _errno = KeepErrno::new();
    let state = State { recorder: Recorder::new(Process::start()?)?, mpi: Default::default() };
    let thread = Box::into_raw(Box::new(Thread {
        inside: Cell::new(None),
        returns_to: Cell::new(0),
        delegate: Cell::new(None),
        exit_rounds: Cell::new(0),
        stack: OnceCell::new(),
        state: UnsafeCell::new(state),
    }));
    set_thread_word(thread as usize);
    set_destructor();
    current()
}

/// Has [`on_thread_exit`] called when this thread ends.
fn set_destructor() {
    static KEY: Once<Option<libc::pthread_key_t>> = Once::new();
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
    // The program's own destructors may still make calls. The C library makes four rounds.
    if thread.exit_rounds.replace(thread.exit_rounds.get() + 1) < 2 {
        return set_destructor();
    }
    let word = thread_word();
    set_thread_word(0);
    // SAFETY: `register` made the box, and no frame of this thread that could use it is left.
    let mut recorder = unsafe { Box::from_raw(word as *mut Thread) }.state.into_inner().recorder;
    recorder.abandon_call();
    recorder.close();
}

/// Writes this thread's newest events out, unless the process exits from within a call.
pub fn flush() {
    if let Some(thread) = current().filter(|thread| thread.inside.get().is_none()) {
        // SAFETY: no guard exists.
        unsafe { &mut *thread.state.get() }.recorder.flush();
    }
}

/// In a forked child: makes the next call register the thread anew.
pub fn forget() {
    set_thread_word(0);
}
