//! The calls that Dyninst inserts for VampirTrace. They come from trampolines, whose frames say
//! nothing of the function's, so each start is paired with its end by index alone.

use super::named;
use crate::arch::{PreservedCall, Registers};
use crate::guest::hash::hash_of;
use crate::recorder::{Region, Registry};
use core::ffi::c_char;

#[cfg(guest)]
crate::arch::preserving_hooks! {
    VT_Dyn_start = start,
    vt_dyn_start = start,
}
#[cfg(guest)]
crate::arch::hook!(VT_Dyn_end, end);
#[cfg(guest)]
crate::arch::hook!(vt_dyn_end, end);
#[cfg(guest)]
crate::arch::empty_hooks!(VT_Dyn_attach, vt_dyn_attach, VT_Dyn_finalize);

static REGIONS: Registry<(u32, &Region)> = Registry::new();

fn known(index: u32) -> Option<&'static Region> {
    REGIONS.find(hash_of(index), |known| known.0 == index).map(|known| known.1)
}

extern "C" fn start(call: &PreservedCall) {
    let [index, name, file, line, is_loop, _] = call.arguments;
    let (index, line) = (index as u32, i64::from(line as u32));
    let define = || {
        // SAFETY: Dyninst passes C strings, or nulls.
        let [name, file] = [name, file].map(|text| unsafe { named::text(text as *const c_char) });
        let region = match is_loop as u32 {
            0 => named::function(name, b"", file, line)?,
            _ => named::a_loop(name, file, line)?,
        };
        REGIONS
            .intern(hash_of(index), |known| known.0 == index, |_| (index, region))
            .map(|known| known.1)
    };
    named::begin(known(index).or_else(define), &call.caller);
}

extern "C" fn end(index: u32, _: usize, _: usize, _: usize, at: &Registers) {
    named::end(known(index), at);
}
