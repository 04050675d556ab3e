//! The allocator's functions, and the entry points that stand in for them.

use super::calls::handle;
use super::divert::{self, Diversion};
use crate::arch::heap::{STUB_BYTES, marked_return, stubs};
use crate::arch::{CallFrame, Route};
use crate::recorder::Region;
use alloc::vec::Vec;
use core::ffi::CStr;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;
use purlin_format::records::{Paradigm, Role};

/// What a function does with its arguments.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// `(size)`
    Malloc,
    /// `(alignment, size)`
    Aligned,
    /// `(count, size)`
    Calloc,
    /// `(&block, alignment, size)`, giving an error number.
    PosixMemalign,
    /// `(block, size)`
    Realloc,
    /// `(block, count, size)`
    ReallocArray,
    /// `(block, ...)`
    Free,
    /// `(size, ...)`. It may call the program's new-handler, and may throw.
    New,
}

pub struct Function {
    symbol: &'static CStr,
    pub shape: Shape,
    pub region: &'static Region,
}

macro_rules! functions {
    ($($name:literal, $shape:ident: $($symbol:literal)+;)+) => {
        const COUNT: usize = [$($($symbol,)+)+].len();
        static FUNCTIONS: [Function; COUNT] = [$($(Function {
            symbol: $symbol,
            shape: Shape::$shape,
            region: {
                static REGION: Region = Region::new($name, "LIBC-MALLOC", Role::Other, Paradigm::Heap);
                &REGION
            },
        },)+)+];
    };
}

functions! {
    "malloc", Malloc: c"malloc";
    "free", Free: c"free";
    "calloc", Calloc: c"calloc";
    "realloc", Realloc: c"realloc";
    "reallocarray", ReallocArray: c"reallocarray";
    "posix_memalign", PosixMemalign: c"posix_memalign";
    "aligned_alloc", Aligned: c"aligned_alloc";
    "memalign", Aligned: c"memalign";
    "valloc", Malloc: c"valloc";
    "pvalloc", Malloc: c"pvalloc";
    "free_sized", Free: c"free_sized";
    "free_aligned_sized", Free: c"free_aligned_sized";
    "operator new", New:
        c"_Znwm" c"_ZnwmRKSt9nothrow_t"
        c"_ZnwmSt11align_val_t" c"_ZnwmSt11align_val_tRKSt9nothrow_t";
    "operator new[]", New:
        c"_Znam" c"_ZnamRKSt9nothrow_t"
        c"_ZnamSt11align_val_t" c"_ZnamSt11align_val_tRKSt9nothrow_t";
    "operator delete", Free:
        c"_ZdlPv" c"_ZdlPvm" c"_ZdlPvRKSt9nothrow_t"
        c"_ZdlPvSt11align_val_t" c"_ZdlPvmSt11align_val_t" c"_ZdlPvSt11align_val_tRKSt9nothrow_t";
    "operator delete[]", Free:
        c"_ZdaPv" c"_ZdaPvm" c"_ZdaPvRKSt9nothrow_t"
        c"_ZdaPvSt11align_val_t" c"_ZdaPvmSt11align_val_t" c"_ZdaPvSt11align_val_tRKSt9nothrow_t";
}

/// The symbols of the functions that entry points stand in for.
pub fn symbols() -> impl Iterator<Item = &'static [u8]> {
    FUNCTIONS.iter().map(|function| function.symbol.to_bytes())
}

impl Function {
    fn is_operator(&self) -> bool {
        self.symbol.to_bytes().starts_with(b"_Z")
    }
}

/// An entry point's data. The dispatcher knows the first two words.
#[repr(C)]
pub struct Slot {
    handler: extern "C" fn(CallFrame, &Slot) -> usize,
    unused: usize,
    pub function: &'static Function,
    /// The bounds of the real function's code.
    pub start: AtomicUsize,
    end: AtomicUsize,
}

static SLOTS: [Slot; COUNT] = {
    const fn slot(function: &'static Function) -> Slot {
        let (start, end) = (AtomicUsize::new(0), AtomicUsize::new(0));
        Slot { handler: handle, unused: 0, function, start, end }
    }
    let (mut slots, mut index) = ([const { slot(&FUNCTIONS[0]) }; COUNT], 0);
    while index < COUNT {
        slots[index] = slot(&FUNCTIONS[index]);
        index += 1;
    }
    slots
};

/// The bounds of all the code of the real `new`s.
static NEW_START: AtomicUsize = AtomicUsize::new(usize::MAX);
static NEW_END: AtomicUsize = AtomicUsize::new(0);

crate::arch::dispatcher!(dispatch, route);
stubs!(entry_points, SLOTS, dispatch, COUNT);

extern "C" fn route(_: CallFrame, slot: &Slot) -> Route {
    Route { target: slot.handler as usize, is_handler: 1 }
}

/// Whether a real `new` makes this call, for a block that its own entry point will count. A flag
/// could not say so: the new-handler is the program's again, and an exception would leave it set.
#[inline(always)]
pub fn is_made_by_new(return_address: usize) -> bool {
    let within = |start: &AtomicUsize, end: &AtomicUsize| {
        start.load(Relaxed) < return_address && return_address <= end.load(Relaxed)
    };
    let is_caller =
        |slot: &Slot| slot.function.shape == Shape::New && within(&slot.start, &slot.end);
    return_address == marked_return() || within(&NEW_START, &NEW_END) && SLOTS.iter().any(is_caller)
}

/// Leads the program's calls to the entry points, or says why that cannot be done.
pub fn divert_all() -> Result<(), &'static str> {
    let found = FUNCTIONS.each_ref().map(|function| divert::find(function.symbol));
    let replaced = || {
        let is_replaced =
            |index: &usize| found[*index].as_ref().is_some_and(|it| !it.can_be_diverted);
        (0..COUNT).filter(is_replaced).map(|index| &FUNCTIONS[index])
    };
    if replaced().any(|function| [c"malloc", c"free"].contains(&function.symbol)) {
        return Err("the executable has its own malloc, whose calls cannot be seen");
    }
    // The program's own operators are seen through the `malloc` that they call.
    let skips_operators = replaced().any(Function::is_operator);

    let mut diversions = Vec::new();
    for (index, (slot, definition)) in SLOTS.iter().zip(found).enumerate() {
        let Some(code) = definition.filter(|it| it.can_be_diverted).map(|it| it.code) else {
            continue;
        };
        if skips_operators && slot.function.is_operator() {
            continue;
        }
        slot.start.store(code.start, Relaxed);
        slot.end.store(code.end, Relaxed);
        if slot.function.shape == Shape::New {
            NEW_START.fetch_min(code.start, Relaxed);
            NEW_END.fetch_max(code.end, Relaxed);
        }
        let to = entry_points as *const () as usize + index * STUB_BYTES;
        diversions.push(Diversion { name: slot.function.symbol, from: code.start, to });
    }
    divert::divert(&diversions)
        .then_some(())
        .ok_or("the system does not let calls of malloc be diverted")
}
