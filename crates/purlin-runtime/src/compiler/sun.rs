//! Sun's `-Qoption f90comp -phat`.

use super::named;
use crate::arch::Registers;
use crate::recorder::Region;
use core::ffi::c_char;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Release};

#[cfg(guest)]
crate::arch::hook!(phat_enter, enter);
#[cfg(guest)]
crate::arch::hook!(phat_exit, leave);

/// The routine's id starts as -1, which is no region's handle.
fn cached(id: &AtomicU32) -> Option<&'static Region> {
    Region::from_handle(id.load(Acquire))
}

unsafe extern "C" fn enter(
    name: *const c_char,
    id: &AtomicU32,
    _: usize,
    _: usize,
    at: &Registers,
) {
    let define = || {
        // SAFETY: the compiler passes a C string.
        let region = named::function(unsafe { named::text(name) }, b"$", b"", 0)?;
        id.store(region.handle(), Release);
        Some(region)
    };
    named::enter(cached(id).or_else(define), at);
}

extern "C" fn leave(_: *const c_char, id: &AtomicU32, _: usize, _: usize, at: &Registers) {
    named::leave(cached(id), at);
}
