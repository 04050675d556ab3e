//! PGI's `-Mprof=func`. Its code expects the hooks to change no register.

use super::named;
use crate::arch::PreservedCall;
use crate::recorder::Region;
use crate::thread;
use core::ffi::c_char;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicI64, AtomicU32};

#[cfg(guest)]
crate::arch::preserving_hooks! {
    ___rouent2 = enter,
    ___rouret2 = leave,
}

#[cfg(guest)]
crate::arch::empty_hooks!(__rouinit, __rouexit, ___linent2);

/// What the compiler keeps for each routine.
#[repr(C)]
struct Routine {
    _counts: [u64; 4],
    is_seen: AtomicI64,
    _before_line: [usize; 2],
    line: i64,
    _after_line: [usize; 2],
    _file_id: u32,
    region: AtomicU32,
    file: *const c_char,
    name: *const c_char,
}

impl Routine {
    #[cold]
    fn define(&self) -> Option<&'static Region> {
        // SAFETY: the compiler has put C strings there.
        let (name, file) = unsafe { (named::text(self.name), named::text(self.file)) };
        // A source that was rewritten before it was compiled is known by its first name.
        let original = file.strip_suffix(b".mod.c").map(|stem| [stem, b".c"].concat());
        let name = if name.is_empty() { b"[unnamed]" } else { name };
        let region = named::function(name, b"", original.as_deref().unwrap_or(file), self.line)?;
        self.region.store(region.handle(), Relaxed);
        self.is_seen.store(1, Release);
        Some(region)
    }
}

extern "C" fn enter(call: &PreservedCall) {
    // SAFETY: the compiler passes the routine's own, writable description.
    let routine = unsafe { &*(call.arguments[0] as *const Routine) };
    let region = match routine.is_seen.load(Acquire) {
        0 => routine.define(),
        _ => Region::from_handle(routine.region.load(Relaxed)),
    };
    named::enter(region, &call.caller);
}

extern "C" fn leave(call: &PreservedCall) {
    thread::with(|state| state.recorder.leave_innermost(call.caller));
}
