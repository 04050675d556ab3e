//! What the compilers that pass names to their hooks have in common.

use crate::arch::Registers;
use crate::recorder::Region;
use crate::thread;
use core::ffi::{CStr, c_char};
use purlin_format::records::{Paradigm, Role};

/// A null pointer is an empty text.
///
/// # Safety
/// Any other must lead to a C string that outlives the result.
pub unsafe fn text<'a>(pointer: *const c_char) -> &'a [u8] {
    // SAFETY: the caller vouches for it.
    if pointer.is_null() { b"" } else { unsafe { CStr::from_ptr(pointer) }.to_bytes() }
}

/// `None` for a routine without a name, or with one of the `marks` of those that the compiler
/// made up. A line that is not positive is unknown.
pub fn function(name: &[u8], marks: &[u8], file: &[u8], line: i64) -> Option<&'static Region> {
    if name.is_empty() || name.iter().any(|byte| marks.contains(byte)) {
        return None;
    }
    let line = line.try_into().unwrap_or(0);
    Region::named(name, b"Application", file, line, Role::Function, Paradigm::Compiler)
}

pub fn a_loop(name: &[u8], file: &[u8], line: i64) -> Option<&'static Region> {
    Region::named(name, b"LOOP", file, line.try_into().unwrap_or(0), Role::Loop, Paradigm::Compiler)
}

pub fn enter(region: Option<&'static Region>, at: &Registers) {
    if let Some(region) = region {
        thread::with(|state| state.recorder.enter(region, *at));
    }
}

pub fn leave(region: Option<&'static Region>, at: &Registers) {
    if let Some(region) = region {
        thread::with(|state| state.recorder.leave(region, *at));
    }
}

/// For a region that has no frame of its own on the machine's stack.
pub fn begin(region: Option<&'static Region>, at: &Registers) {
    if let Some(region) = region {
        thread::with(|state| state.recorder.begin_region(region, *at));
    }
}

pub fn end(region: Option<&'static Region>, at: &Registers) {
    if region.is_some() {
        thread::with(|state| state.recorder.end_region(region, *at));
    }
}
