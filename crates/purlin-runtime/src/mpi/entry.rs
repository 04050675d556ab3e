//! The exported MPI symbols, and finding what each would have meant without them.

use super::library::Library;
use super::spelling::{C_SPELLINGS, SPELLINGS, symbol};
use super::table::{COUNT, FUNCTIONS, Function};
use super::{fortran, weak, wrappers};
use crate::arch::{CallFrame, Route};
use crate::guest::loader::{Scope, definition, with_object_at};
use crate::guest::message::say;
use crate::recorder::Process;
use alloc::ffi::CString;
use alloc::format;
use core::ffi::CStr;
use core::sync::atomic::Ordering::{Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};

/// What is known of one exported symbol. The dispatcher reads the first two words.
#[repr(C)]
pub struct Slot {
    handler: AtomicUsize,
    /// A function that only shares the name, such as a serial stub. It gets its calls untouched.
    stranger: AtomicUsize,
    real: AtomicUsize,
    function: AtomicPtr<Function>,
}

impl Slot {
    #[inline(always)]
    pub fn function(&self) -> &'static Function {
        // SAFETY: `resolve` stores a row of the table before any handler gets the slot.
        unsafe { &*self.function.load(Relaxed) }
    }

    /// Makes the program's call, with this many arguments.
    #[inline(always)]
    pub fn forward(&self, frame: CallFrame, arity: u8) -> usize {
        let real =
            purlin_translate::through(self.real.load(Relaxed), purlin_translate::Mode::Apart);
        // SAFETY: `resolve` stores the library's function before any handler gets the slot.
        unsafe { frame.forward(real, arity) }
    }
}

static SLOTS: [Slot; COUNT * SPELLINGS] = [const {
    Slot {
        handler: AtomicUsize::new(0),
        stranger: AtomicUsize::new(0),
        real: AtomicUsize::new(0),
        function: AtomicPtr::new(core::ptr::null_mut()),
    }
}; _];

crate::arch::dispatcher!(dispatch, resolve);

#[cfg(guest)]
include!(concat!(env!("OUT_DIR"), "/mpi_exports.rs"));

/// Whether `target`, found in `scope`, belongs to an MPI library that can be recorded.
fn is_mpi(target: usize, scope: &Scope, is_fortran: bool) -> bool {
    // Serial stubs have no profiling interface.
    let Some(identity) = scope.find(c"PMPI_Init") else { return false };
    // A library of the program's may have a function of its own called `mpi_send`.
    let beside_target = |name| {
        scope.find(name).is_some_and(|found| {
            with_object_at(target, |object| object.contains(found)) == Some(true)
        })
    };
    if is_fortran
        && ![c"mpi_finalize_", c"mpi_finalize_f08_", c"MPI_FINALIZE"].into_iter().any(beside_target)
    {
        return false;
    }
    let first = Library::get().is_none();
    let known = Library::detect(identity).is_some_and(|library| library.identity == identity);
    if known && first {
        weak::hide_missing_functions();
    }
    let text = "calls to this MPI library are not recorded: it is not the first in the process, \
                or neither Open MPI, the MPICH ABI nor the standard ABI";
    if !known && Process::start().is_some_and(|process| process.note("unknown-mpi", text)) {
        say(text);
    }
    known
}

extern "C" fn resolve(frame: CallFrame, slot: &'static Slot) -> Route {
    let index = (&raw const *slot as usize - SLOTS.as_ptr() as usize) / size_of::<Slot>();
    let (function, spelling) = (&FUNCTIONS[index / SPELLINGS % COUNT], index % SPELLINGS);
    let name = CString::new(symbol(function.region.name, spelling).unwrap_or_default())
        .unwrap_or_default();
    let Some((target, for_all)) = definition(&name, frame.return_address()) else {
        return missing(&name);
    };

    let scope = Scope::of_library_at(target);
    let is_fortran = spelling >= C_SPELLINGS;
    let (route, remembered) =
        if scope.as_ref().is_some_and(|scope| is_mpi(target, scope, is_fortran)) {
            slot.real.store(target, Relaxed);
            slot.function.store((&raw const *function).cast_mut(), Relaxed);
            let handler = if is_fortran {
                fortran::forward
            } else {
                wrappers::choose(index / SPELLINGS, function)
            };
            (Route { target: handler as usize, is_handler: 1 }, &slot.handler)
        } else {
            (Route { target, is_handler: 0 }, &slot.stranger)
        };
    if for_all {
        remembered.store(route.target, Release);
        scope.into_iter().for_each(Scope::pin);
    }
    route
}

/// The program found our symbol, by `dlsym` say, where it would have found none.
fn missing(name: &CStr) -> Route {
    static SAID: AtomicBool = AtomicBool::new(false);
    extern "C" fn fail() -> i32 {
        // MPI_ERR_OTHER or its neighbour, depending on the family.
        16
    }
    if !SAID.swap(true, Relaxed) {
        let text = format!(
            "the program called {}, which no loaded library has; the call failed",
            name.to_string_lossy()
        );
        Process::running().map(|process| process.note("missing-function", &text));
        say(text);
    }
    Route { target: fail as *const () as usize, is_handler: 0 }
}
