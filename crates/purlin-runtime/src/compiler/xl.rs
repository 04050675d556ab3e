//! IBM XL's `-qdebug=function_trace`.
//!
//! Newer compilers pass a cache as a fourth argument. Nothing tells their calls from older ones,
//! where that register holds anything, so the cache is never touched and the name is looked up.

use super::named;
use crate::arch::Registers;
use crate::recorder::Region;
use core::ffi::{c_char, c_int};
use purlin_format::records::Paradigm;

#[cfg(guest)]
crate::arch::hook!(__func_trace_enter, enter);
#[cfg(guest)]
crate::arch::hook!(__func_trace_exit, leave);

/// # Safety
/// `name` must be a C string.
unsafe fn known(name: *const c_char) -> Option<&'static Region> {
    // SAFETY: the caller vouches for it.
    Region::find(unsafe { named::text(name) }, b"Application", Paradigm::Compiler)
}

unsafe extern "C" fn enter(
    name: *const c_char,
    file: *const c_char,
    line: c_int,
    _: usize,
    at: &Registers,
) {
    // SAFETY: the compiler passes C strings.
    let region = unsafe {
        known(name)
            .or_else(|| named::function(named::text(name), b"@$", named::text(file), line.into()))
    };
    named::enter(region, at);
}

unsafe extern "C" fn leave(name: *const c_char, _: usize, _: usize, _: usize, at: &Registers) {
    // SAFETY: the compiler passes a C string.
    named::leave(unsafe { known(name) }, at);
}
