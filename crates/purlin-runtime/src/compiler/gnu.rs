//! `-finstrument-functions`, and Cray's hooks of the same form.

use crate::arch::Registers;
use crate::thread;

#[cfg(guest)]
crate::arch::function_hooks! {
    __cyg_profile_func_enter = enter,
    __cyg_profile_func_exit = leave,
    __pat_tp_func_entry = enter,
    __pat_tp_func_return = leave,
}

extern "C" fn enter(function: usize, hook: usize, stack: usize, first: usize, second: usize) {
    #[inline(never)]
    extern "C" fn slowly(function: usize, hook: usize, stack: usize, first: usize, second: usize) {
        let at = Registers { return_address: hook, stack, bases: [first, second] };
        if thread::with(|state| state.recorder.enter_function(function, at)).is_none() {
            thread::enter_missed(function);
        }
    }
    thread::enter_function(function, stack, || slowly(function, hook, stack, first, second));
}

extern "C" fn leave(function: usize, hook: usize, stack: usize, first: usize, second: usize) {
    #[inline(never)]
    extern "C" fn slowly(function: usize, hook: usize, stack: usize, first: usize, second: usize) {
        let at = Registers { return_address: hook, stack, bases: [first, second] };
        if thread::with(|state| state.recorder.leave_function(function, at)).is_none() {
            thread::leave_missed(function);
        }
    }
    thread::leave_function(function, stack, || slowly(function, hook, stack, first, second));
}
