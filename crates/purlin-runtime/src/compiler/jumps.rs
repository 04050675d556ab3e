//! `longjmp` and `catch` skip frames without their exit hooks. Seeing them closes those frames
//! when it happens, and not at the thread's next call.

use crate::arch::{CallFrame, Position, Route, jump_target};
use crate::guest::loader::Next;
use crate::thread;
use core::sync::atomic::AtomicUsize;

/// The slots stay empty, so that the dispatcher asks [`route`] and then jumps on.
type Slot = [AtomicUsize; 2];
static SLOTS: [Slot; 5] = [const { [const { AtomicUsize::new(0) }; 2] }; _];

static JUMPS: [Next<()>; 4] = [
    Next::new(c"longjmp"),
    Next::new(c"_longjmp"),
    Next::new(c"siglongjmp"),
    Next::new(c"__longjmp_chk"),
];
static CATCH: Next<()> = Next::new(c"__cxa_begin_catch");

crate::arch::dispatcher!(dispatch, route);

#[cfg(guest)]
crate::arch::entry_points! {
    SLOTS, dispatch;
    longjmp = 0, _longjmp = 1, siglongjmp = 2, __longjmp_chk = 3, __cxa_begin_catch = 4,
}

/// Does now what is not safe in a signal handler.
pub fn prepare() {
    JUMPS.iter().for_each(Next::prepare);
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
        CATCH.address_for(frame.return_address())
    };
    Route { target: target.unwrap_or(0), is_handler: 0 }
}
