//! Standing in front of a table of functions, for the process, thread and OpenMP adapters.

mod per_module;

pub use per_module::PerModule;

use crate::arch::{CallFrame, FIRST_LIBC, Registers, Route};
use crate::guest::KeepErrno;
use crate::guest::imports::Import;
use crate::guest::loader::Scope;
use crate::recorder::{Process, Recorder, Region};
use crate::thread::{self, State};
use core::ffi::CStr;
use core::sync::atomic::Ordering::{Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicUsize};
use purlin_format::event::Payload;
use purlin_translate::{Mode, through};

pub type Handler = unsafe extern "C" fn(CallFrame, &'static Slot) -> usize;

/// One row of a table. Its first two words are the dispatcher's.
#[repr(C)]
pub struct Slot {
    installed: AtomicUsize,
    real: AtomicUsize,
    pub handler: Handler,
    pub name: &'static CStr,
    /// Its place in the table.
    pub index: usize,
    pub region: Region,
    asks_for_old: PerModule<bool>,
}

impl Slot {
    /// `name` ends with a zero byte.
    pub const fn new(name: &'static str, index: usize, handler: Handler, region: Region) -> Self {
        let Ok(name) = CStr::from_bytes_with_nul(name.as_bytes()) else { unreachable!() };
        let (installed, real) = (AtomicUsize::new(0), AtomicUsize::new(0));
        Self { installed, real, handler, name, index, region, asks_for_old: PerModule::new() }
    }

    /// The function that calls go on to; 0 until it is known.
    #[inline(always)]
    pub fn real(&self) -> usize {
        self.real.load(Relaxed)
    }

    /// Has calls jump straight to `real`, until the handler is installed.
    pub fn set_real(&self, real: usize) {
        self.real.store(real, Release);
    }

    pub fn install(&self) {
        self.installed.store(self.handler as usize, Release);
    }

    /// Finds the C library's function, or that of another library in front of it.
    /// This is not safe in a signal handler, so it is done at load time.
    pub fn prepare(&self) -> Option<usize> {
        let mut real = Scope::NEXT.find(self.name).or_else(|| Scope::GLOBAL.find(self.name))?;
        // Before glibc 2.36, that search gives a symbol's oldest version.
        if let Some(current) = current_version(self.name)
            && Scope::NEXT.find_version(self.name, FIRST_LIBC) == Some(real)
        {
            real = Scope::NEXT.find_version(self.name, current).unwrap_or(real);
        }
        self.set_real(real);
        Some(real)
    }

    /// Whether the caller's module has an import that `is_old`. Our exports have no versions, so
    /// they also get the calls of programs that were built for an older function of the same name.
    #[inline(always)]
    pub fn has_old_caller(&self, frame: CallFrame, is_old: impl Fn(&Import) -> bool) -> bool {
        let caller = frame.return_address();
        self.asks_for_old.get(caller, |object| object.imports().any(|import| is_old(&import)))
    }
}

/// For the functions whose first version works otherwise.
fn current_version(name: &CStr) -> Option<&'static CStr> {
    match name.to_bytes() {
        b"pthread_cond_wait" | b"pthread_cond_timedwait" => Some(c"GLIBC_2.3.2"),
        b"posix_spawn" | b"posix_spawnp" => Some(c"GLIBC_2.15"),
        _ => None,
    }
}

/// Defines a module `slots` with a static for each row and the list `ALL`, and exports the rows'
/// symbols. A row is `symbol => handler, Role;`, and its region has the symbol's name.
macro_rules! table {
    ($dispatcher:path, $group:expr, $paradigm:ident; $($symbol:ident => $handler:path, $role:ident;)*) => {
        #[allow(non_upper_case_globals, non_camel_case_types, non_snake_case)]
        pub mod slots {
            use super::*;
            use purlin_format::records::{Paradigm, Role};
            use $crate::interpose::Slot;

            enum Index { $($symbol,)* }

            $(pub static $symbol: Slot = Slot::new(
                concat!(stringify!($symbol), "\0"),
                Index::$symbol as usize,
                $handler,
                $crate::recorder::Region::new(stringify!($symbol), $group, Role::$role, Paradigm::$paradigm),
            );)*

            #[allow(dead_code, reason = "a table of one function is never gone through")]
            pub static ALL: &[&Slot] = &[$(&$symbol,)*];

            #[cfg(guest)]
            mod exports {
                $($crate::arch::threads::slot_entry!($symbol, super::$symbol, $dispatcher);)*
            }
        }
    };
}
pub(crate) use table;

crate::arch::dispatcher!(dispatch_libc, route_libc);

/// Serves the calls that come before our constructor, and those of a function that this C library
/// is too old for.
extern "C" fn route_libc(_: CallFrame, slot: &'static Slot) -> Route {
    extern "C" fn unsupported() -> i32 {
        // SAFETY: the C library gives each thread a valid address.
        unsafe { *libc::__errno_location() = libc::ENOSYS };
        -1
    }
    unsafe extern "C" fn lock_by_trying(mutex: *mut libc::pthread_mutex_t) -> i32 {
        // SAFETY: it is the program's argument.
        let tries = core::iter::repeat_with(|| unsafe { libc::pthread_mutex_trylock(mutex) });
        tries.into_iter().find(|&error| error != libc::EBUSY).unwrap_or(0)
    }
    // Before glibc 2.34 the first `dlsym` allocates, and an allocator may lock a mutex for that.
    static IS_LOOKING: AtomicBool = AtomicBool::new(false);
    let target = if IS_LOOKING.swap(true, Relaxed) && slot.name == c"pthread_mutex_lock" {
        lock_by_trying as *const () as usize
    } else {
        let real = slot.prepare();
        IS_LOOKING.store(false, Relaxed);
        real.unwrap_or(unsupported as *const () as usize)
    };
    Route { target, is_handler: 0 }
}

/// Makes the program's call, of at most six arguments.
///
/// # Safety
/// `target` must be the function that the program meant.
#[inline(always)]
pub unsafe fn forward(frame: CallFrame, target: usize) -> usize {
    // SAFETY: the caller vouches for it.
    unsafe { frame.forward(through(target, Mode::Program), 6) }
}

/// Calls a function of the program's, of at most six arguments, on its behalf.
///
/// # Safety
/// The arguments must be right for `target`.
#[inline(always)]
pub unsafe fn call<const N: usize>(target: usize, arguments: [usize; N]) -> usize {
    type W = usize;
    let a = |index| arguments.get(index).copied().unwrap_or(0);
    // SAFETY: the caller vouches for it, and a callee ignores extra arguments.
    unsafe {
        let target = through(target, Mode::Program);
        let target = core::mem::transmute::<W, unsafe extern "C" fn(W, W, W, W, W, W) -> W>(target);
        target(a(0), a(1), a(2), a(3), a(4), a(5))
    }
}

/// The first `N` arguments, of at most six.
#[inline(always)]
pub fn arguments<const N: usize>(frame: CallFrame) -> [usize; N] {
    let mut words = [0; N];
    for (index, word) in words.iter_mut().enumerate() {
        *word = frame.get(crate::arch::Position::new(index as u8));
    }
    words
}

/// As [`thread::with`], for calls that every program makes, also in signal handlers: it neither
/// starts a process recording nor waits for the code that was interrupted.
#[inline(always)]
pub fn with_state<T>(work: impl FnOnce(&mut State) -> T) -> Option<T> {
    Process::running().filter(|process| !process.is_locked_here())?;
    thread::with(work)
}

/// Adds an event now, if a trace is being kept.
#[inline(always)]
pub fn trace(recorder: &mut Recorder, event: &impl Payload) {
    if recorder.is_tracing() {
        recorder.event(recorder.now(), event);
    }
}

/// Runs `call` within `region`. `first` and `last` add events on the inside of its ends.
#[inline(always)]
pub fn within(
    region: &'static Region,
    first: impl FnOnce(&mut Recorder),
    call: impl FnOnce() -> usize,
    last: impl FnOnce(&mut Recorder, usize),
) -> usize {
    let at = Registers::here();
    let entered = with_state(|State { recorder, .. }| {
        let _errno = KeepErrno::new();
        recorder.enter(region, at);
        first(recorder);
        recorder.process
    });
    if entered.is_none() {
        thread::count_if_interrupting(region);
    }
    let result = call();
    // A child that was forked meanwhile has a process of its own, and never entered the region.
    if entered.zip(Process::running()).is_some_and(|(then, now)| core::ptr::eq(then, now)) {
        with_state(|State { recorder, .. }| {
            let _errno = KeepErrno::new();
            last(recorder, result);
            recorder.leave(region, at);
        });
    }
    result
}
