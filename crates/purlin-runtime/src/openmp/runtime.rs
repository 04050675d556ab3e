//! Which OpenMP runtime a call is meant for. Python's packages each bring a copy of their own, and
//! a team that one copy starts is unknown to the others.

use super::gomp::slots;
use super::{is_wanted, locks, ompt};
use crate::arch::threads::locals;
use crate::arch::{CallFrame, Position, Route};
use crate::guest::KeepErrno;
use crate::guest::dynamic::{self, was_loaded_with_program};
use crate::guest::loader::{self, Object, Scope, is_own_code, with_object_at};
use crate::guest::lock::Once;
use crate::guest::message::say;
use crate::interpose::{PerModule, Slot};
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ffi::CStr;
use core::sync::atomic::Ordering::{Acquire, Release};
use core::sync::atomic::{AtomicBool, AtomicPtr};
use purlin_format::records::Role;

/// Every runtime has it, and we do not export it.
const SIGN: &CStr = c"GOMP_single_start";

/// The runtime that was loaded with the program, which the loader gives to every caller.
static FOR_ALL: Once<Option<&'static Runtime>> = Once::new();
static BY_CALLER: PerModule<Option<&'static Runtime>> = PerModule::new();
static NEWEST: AtomicPtr<Runtime> = AtomicPtr::new(core::ptr::null_mut());

type Query = unsafe extern "C" fn() -> u32;

/// A library with GCC's entry points. They are looked up without the loader, which a constructor
/// that runs or awaits a parallel region keeps busy.
pub struct Runtime {
    /// Its address of [`SIGN`].
    identity: usize,
    /// By slot; 0 for those that it lacks.
    functions: Vec<usize>,
    /// The thread's number, the team's size, the next team's size, and the level of nesting.
    queries: Option<[Query; 4]>,
    /// It is LLVM's or Intel's, which tells of these calls through its tool interface.
    has_tools: bool,
    is_pinned: AtomicBool,
    older: Option<&'static Self>,
}

/// Keeps the runtimes that are in use loaded, because their addresses are remembered. For just
/// before `dlclose`, which would wait for the loader anyway.
pub fn pin_runtimes() {
    let unpinned = Runtime::all().filter(|runtime| !runtime.is_pinned.load(Acquire));
    for runtime in unpinned {
        Scope::of_library_at(runtime.identity).into_iter().for_each(Scope::pin);
        runtime.is_pinned.store(true, Release);
    }
}

/// What a module's own imports say of its runtime.
enum Evidence {
    /// It makes no OpenMP call, so the call is a tail call from elsewhere.
    None,
    /// The loader has bound one of its calls to this address.
    Bound(usize),
    Unbound,
}

fn evidence(object: &Object) -> Evidence {
    let mut found = Evidence::None;
    for import in object.imports() {
        if import.starts_with("GOMP_") || import.starts_with("omp_") {
            match object.target_of(&import) {
                Some(target @ 1..) if !is_own_code(target) && !object.contains(target) => {
                    return Evidence::Bound(target);
                }
                _ => found = Evidence::Unbound,
            }
        }
    }
    found
}

impl Runtime {
    fn all() -> impl Iterator<Item = &'static Self> {
        // SAFETY: the pointer is null or a leaked box.
        core::iter::successors(unsafe { NEWEST.load(Acquire).as_ref() }, |runtime| runtime.older)
    }

    /// The runtime whose [`SIGN`] is at `identity`.
    fn at(identity: usize) -> &'static Self {
        if let Some(known) = Self::all().find(|known| known.identity == identity) {
            return known;
        }
        let own = |name| with_object_at(identity, |object| object.function(name)).flatten();
        let find = |slot: &&Slot| dynamic::for_every_caller(slot.name).or_else(|| own(slot.name));
        // SAFETY: each of these takes no argument and gives an `int`.
        let query = |name| own(name).map(|at| unsafe { core::mem::transmute::<usize, Query>(at) });
        let queries = || {
            let [number, size] = [c"omp_get_thread_num", c"omp_get_num_threads"].map(query);
            Some([number?, size?, query(c"omp_get_max_threads")?, query(c"omp_get_level")?])
        };
        let runtime = Box::leak(Box::new(Self {
            identity,
            functions: slots::ALL.iter().map(|slot| find(slot).unwrap_or(0)).collect(),
            queries: queries(),
            has_tools: own(c"__kmpc_fork_call").is_some(),
            is_pinned: AtomicBool::new(false),
            older: Self::all().next(),
        }));
        NEWEST.store(runtime, Release);
        runtime
    }

    #[inline(always)]
    fn for_all() -> Option<&'static Self> {
        #[cold]
        fn find() -> &'static Option<&'static Runtime> {
            FOR_ALL.set(dynamic::for_every_caller(SIGN).map(Runtime::at))
        }
        *FOR_ALL.get().unwrap_or_else(find)
    }

    /// The one that the loader has given to the module at `caller`, or would give it now.
    fn for_module(caller: usize) -> Option<&'static Self> {
        // Where there is a choice, only the loader knows which libraries are global.
        let only = || {
            let [identity] = dynamic::all_functions(SIGN)[..] else { return None };
            let is_needed = |module: &Object| with_object_at(identity, |it| module.needs(it));
            with_object_at(caller, is_needed)??.then_some(identity)
        };
        let of_library = |address| Scope::of_library_at(address)?.find(SIGN);
        let unbound = || only().or_else(|| Scope::NEXT.find(SIGN)).or_else(|| of_library(caller));
        BY_CALLER.get_in_two_steps(caller, evidence, |evidence| {
            let identity = match evidence {
                Evidence::None => None,
                Evidence::Bound(target) => {
                    let beside = with_object_at(target, |object| object.function(SIGN)).flatten();
                    beside.or_else(|| of_library(target)).or_else(unbound)
                }
                Evidence::Unbound => unbound(),
            };
            identity.map(Self::at)
        })
    }

    #[inline(never)]
    fn for_private_call(frame: CallFrame, slot: &Slot) -> Option<&'static Self> {
        // The outlined function tells more than the return address, which a tail call hides.
        let caller = match slot.region.role {
            Role::Parallel | Role::Task => frame.get(Position::new(0)),
            _ => frame.return_address(),
        };
        // SAFETY: the word is 0, or was set by `make_current`.
        let current = || unsafe { (locals().openmp_runtime.get() as *const Self).as_ref() };
        let runtime = Self::for_module(caller).or_else(current)?;
        runtime.make_current();
        Some(runtime)
    }

    #[inline(always)]
    fn for_call(frame: CallFrame, slot: &Slot) -> Option<&'static Self> {
        Self::for_all().or_else(|| Self::for_private_call(frame, slot))
    }

    /// The runtime and its function, for a call that [`route`] has given to a handler.
    #[inline(always)]
    pub fn for_handler(frame: CallFrame, slot: &Slot) -> (&'static Self, usize) {
        static NONE: Runtime = Runtime {
            identity: 0,
            functions: Vec::new(),
            queries: None,
            has_tools: false,
            is_pinned: AtomicBool::new(true),
            older: None,
        };
        let runtime = Self::for_call(frame, slot).unwrap_or(&NONE);
        (runtime, runtime.function(slot).unwrap_or_else(|| elsewhere(frame, slot)))
    }

    pub fn make_current(&'static self) {
        locals().openmp_runtime.set(&raw const *self as usize);
    }

    #[inline(always)]
    pub fn function(&self, slot: &Slot) -> Option<usize> {
        self.functions.get(slot.index).copied().filter(|&address| address != 0)
    }

    /// These calls are ours, so the translator does not count them.
    #[inline(always)]
    fn query(&self, index: usize) -> u32 {
        // SAFETY: the library is pinned, and they only read the thread's state.
        self.queries.map_or(0, |queries| unsafe { queries[index]() })
    }

    pub fn thread_number(&self) -> u32 {
        self.query(0)
    }

    pub fn team_size(&self) -> u32 {
        self.query(1)
    }

    pub fn max_threads(&self) -> u32 {
        self.query(2)
    }

    pub fn level(&self) -> usize {
        self.query(3) as usize
    }

    fn records(&self, slot: &Slot) -> bool {
        let is_ours = match slot.region.role {
            Role::Lock => locks::needs_handler(slot) && (!self.has_tools || ompt::is_recording()),
            _ => !self.has_tools,
        };
        is_ours && self.queries.is_some() && is_wanted()
    }
}

/// The function where the caller has no whole runtime: a library of stubs, say.
#[cold]
fn elsewhere(frame: CallFrame, slot: &Slot) -> usize {
    extern "C" fn missing() -> ! {
        // SAFETY: it has no preconditions. The loader would have ended the program like this.
        unsafe { libc::_exit(127) }
    }
    loader::definition(slot.name, frame.return_address()).map(|(found, _)| found).unwrap_or_else(
        || {
            say(format_args!(
                "the program called {}, which no library has",
                slot.name.to_string_lossy()
            ));
            missing as *const () as usize
        },
    )
}

/// A program that is linked with this library may have all its OpenMP calls satisfied by us, and
/// the linker then leaves the runtime out.
#[cold]
fn load_missing_runtime(frame: CallFrame, slot: &Slot) -> Option<&'static Runtime> {
    loader::definition(slot.name, frame.return_address()).is_none().then_some(())?;
    let _errno = KeepErrno::new();
    // SAFETY: the name is a C string, and the program was built to run this library's code.
    unsafe { libc::dlopen(c"libgomp.so.1".as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL) };
    let runtime = Runtime::at(Scope::NEXT.find(SIGN)?);
    runtime.make_current();
    Some(runtime)
}

crate::arch::dispatcher!(dispatch, route);

extern "C" fn route(frame: CallFrame, slot: &'static Slot) -> Route {
    let runtime = Runtime::for_call(frame, slot).or_else(|| load_missing_runtime(frame, slot));
    let Some((runtime, real)) =
        runtime.and_then(|runtime| Some((runtime, runtime.function(slot)?)))
    else {
        let target = elsewhere(frame, slot);
        if was_loaded_with_program(target) {
            slot.set_real(target);
        }
        return Route { target, is_handler: 0 };
    };
    let records = runtime.records(slot);
    if Runtime::for_all().is_some() {
        if records { slot.install() } else { slot.set_real(real) }
    }
    Route { target: if records { slot.handler as usize } else { real }, is_handler: records.into() }
}
