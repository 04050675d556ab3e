//! NEC's `-ftrace`. Two helpers in the program give the name of the routine that calls a hook.

use super::named;
use crate::arch::{Registers, weak_address};
use crate::recorder::{Process, Region};
use core::ffi::c_int;
use core::mem::transmute;
use purlin_translate::{Mode, through};

#[cfg(guest)]
crate::arch::hook!(_ftrace_enter2_, enter);
#[cfg(guest)]
crate::arch::hook!(_ftrace_exit2_, leave);
#[cfg(guest)]
crate::arch::empty_hooks!(_ftrace_stop2_);

fn calling_routine() -> Option<&'static Region> {
    let helpers = [weak_address!("vftr_getname"), weak_address!("vftr_getname_len")];
    if helpers.contains(&0) {
        let text = "calls from -ftrace are not recorded: the program lacks vftr_getname or \
                    vftr_getname_len";
        Process::running()?.warn("no-names", text);
        return None;
    }
    // SAFETY: these are the helpers' signatures, and the name has the length that they give.
    let name = unsafe {
        let start =
            transmute::<usize, extern "C" fn() -> *const u8>(through(helpers[0], Mode::Program))();
        let length =
            transmute::<usize, extern "C" fn() -> c_int>(through(helpers[1], Mode::Program))();
        core::slice::from_raw_parts((!start.is_null()).then_some(start)?, length.try_into().ok()?)
    };
    named::function(name, b"$", b"", 0)
}

extern "C" fn enter(_: usize, _: usize, _: usize, _: usize, at: &Registers) {
    named::enter(calling_routine(), at);
}

extern "C" fn leave(_: usize, _: usize, _: usize, _: usize, at: &Registers) {
    named::leave(calling_routine(), at);
}
