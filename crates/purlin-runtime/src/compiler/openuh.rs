//! OpenUH's `-fb_create`: functions and loops.

use super::named;
use crate::arch::Registers;
use crate::recorder::Region;
use alloc::format;
use core::ffi::c_char;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::{Acquire, Release};
use purlin_format::system::base_name;

#[cfg(guest)]
crate::arch::hook!(__profile_invoke, enter);
#[cfg(guest)]
crate::arch::hook!(__profile_invoke_exit, leave);
#[cfg(guest)]
crate::arch::hook!(__profile_loop, begin_loop);
#[cfg(guest)]
crate::arch::hook!(__profile_loop_exit, end_loop);

#[cfg(guest)]
crate::arch::empty_hooks! {
    __profile_init, __profile_finish, __profile_branch, __profile_loop_iter, __profile_call_entry,
    __profile_call_exit, __profile_icall_entry, __profile_icall_exit, __profile_compgoto,
    __profile_switch, __profile_switch_exit, __profile_short_circuit, __profile_value,
}

/// What the compiler keeps for each place that it instruments.
#[repr(C)]
struct Place {
    _unit: i64,
    file: *const c_char,
    function: *const c_char,
    id: i32,
    line: i32,
    last_line: i32,
    loop_kind: i32,
    _of_branches_and_calls: [u64; 4],
    /// Ours; 0 at first.
    region: AtomicUsize,
}

impl Place {
    fn region(&self, define: fn(&Self) -> Option<&'static Region>) -> Option<&'static Region> {
        Region::from_handle(self.region.load(Acquire) as u32).or_else(|| {
            define(self).inspect(|region| self.region.store(region.handle() as usize, Release))
        })
    }

    fn define_function(&self) -> Option<&'static Region> {
        // SAFETY: the compiler has put C strings there, or nulls.
        let (name, file) = unsafe { (named::text(self.function), named::text(self.file)) };
        named::function(name, b"", file, self.line.into())
    }

    fn define_loop(&self) -> Option<&'static Region> {
        let kind = match self.loop_kind {
            1 => "do_loop",
            2 => "while_do",
            3 => "do_while",
            _ => "loop",
        };
        // SAFETY: as above.
        let file = unsafe { named::text(self.file) };
        let name = if file.is_empty() {
            format!("{kind}{}", self.id).into_bytes()
        } else {
            let lines = format!(":{}-{}", self.line, self.last_line);
            [kind.as_bytes(), b" @", base_name(file), lines.as_bytes()].concat()
        };
        named::a_loop(&name, file, self.line.into())
    }
}

extern "C" fn enter(place: &Place, _: usize, _: usize, _: usize, at: &Registers) {
    named::enter(place.region(Place::define_function), at);
}

extern "C" fn leave(place: &Place, _: usize, _: usize, _: usize, at: &Registers) {
    named::leave(place.region(Place::define_function), at);
}

extern "C" fn begin_loop(place: &Place, _: usize, _: usize, _: usize, at: &Registers) {
    named::begin(place.region(Place::define_loop), at);
}

extern "C" fn end_loop(place: &Place, _: usize, _: usize, _: usize, at: &Registers) {
    named::end(place.region(Place::define_loop), at);
}
