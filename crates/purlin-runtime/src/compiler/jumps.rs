//! `longjmp` and `catch` skip frames without their exit hooks. Seeing them closes those frames
//! when it happens, and not at the thread's next call.

use crate::arch::{CallFrame, Position, Route, jump_target};
use crate::guest::dynamic;
use crate::guest::loader::{Next, Object, with_object_at};
use crate::interpose::PerModule;
use crate::thread;
use core::ffi::CStr;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

/// The slots stay empty, so that the dispatcher asks [`route`] and then jumps on.
type Slot = [AtomicUsize; 2];
static SLOTS: [Slot; 5] = [const { [const { AtomicUsize::new(0) }; 2] }; _];

static JUMPS: [Next<()>; 4] = [
    Next::new(c"longjmp"),
    Next::new(c"_longjmp"),
    Next::new(c"siglongjmp"),
    Next::new(c"__longjmp_chk"),
];

const BEGIN_CATCH: &CStr = c"__cxa_begin_catch";
/// That of a C++ library that was loaded with the program, or 0.
static COMMON_CATCH: AtomicUsize = AtomicUsize::new(0);

crate::arch::dispatcher!(dispatch, route);

#[cfg(guest)]
crate::arch::entry_points! {
    SLOTS, dispatch;
    longjmp = 0, _longjmp = 1, siglongjmp = 2, __longjmp_chk = 3, __cxa_begin_catch = 4,
}

/// Does now what is not safe in a signal handler.
pub fn prepare() {
    JUMPS.iter().for_each(Next::prepare);
    COMMON_CATCH.store(dynamic::for_every_caller(BEGIN_CATCH).unwrap_or(0), Relaxed);
}

/// A plug-in may bring its own C++ library: the one whose personality routine has led to the handler.
fn begin_catch_for(caller: usize) -> Option<usize> {
    static BY_CALLER: PerModule<Option<usize>> = PerModule::new();
    if let common @ 1.. = COMMON_CATCH.load(Relaxed) {
        return Some(common);
    }
    let personality = |object: &Object| object.binding_of(c"__gxx_personality_v0");
    let beside = |routine: Option<usize>| with_object_at(routine?, |it| it.function(BEGIN_CATCH))?;
    let own = BY_CALLER.get_in_two_steps(caller, personality, beside);
    own.or_else(|| dynamic::all_functions(BEGIN_CATCH).first().copied())
}

extern "C" fn route(frame: CallFrame, slot: &Slot) -> Route {
    let index = (&raw const *slot as usize - SLOTS.as_ptr() as usize) / size_of::<Slot>();
    let target = if let Some(jump) = JUMPS.get(index) {
        // SAFETY: the program passes a buffer that `setjmp` has filled.
        let stack = unsafe { jump_target(frame.get(Position::new(0))) };
        thread::before_jump(stack, |recorder| recorder.jumped_to(stack));
        jump.address()
    } else {
        let stack = frame.caller().stack;
        let open = || super::catches::open_functions(frame.return_address());
        thread::before_jump(stack, |recorder| recorder.caught(stack, open));
        begin_catch_for(frame.return_address())
    };
    Route { target: target.unwrap_or(0), is_handler: 0 }
}
