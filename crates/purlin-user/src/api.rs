//! The runtime's functions, if it is in this process. Where there is text, these are the entry
//! points for Fortran, which take lengths, so that no string is copied.

use std::ffi::{CStr, c_int, c_void};
use std::sync::LazyLock;

type Text = *const u8;
type Length = c_int;

macro_rules! api {
    ($($field:ident = $symbol:literal: $type:ty,)*) => {
        pub struct Api { $(pub $field: $type,)* }

        fn find_all() -> Option<Api> {
            // SAFETY: Purlin's runtime exports each symbol with that signature, and stays loaded.
            unsafe {
                Some(Api { $($field: std::mem::transmute::<*mut c_void, $type>(find($symbol)?),)* })
            }
        }
    };
}

api! {
    // VampirTrace has the others too, but not this one, and its Fortran `def` is broken.
    _memhooks_off = c"VT_User_memhooks_off__": extern "C" fn(),
    define = c"vt_user_def__":
        unsafe extern "C" fn(Text, Text, Text, &u32, &mut u32, Length, Length, Length),
    start = c"VT_User_start2__": extern "C" fn(u32),
    end = c"VT_User_end2__": extern "C" fn(u32),
    on = c"VT_User_trace_on__": extern "C" fn(),
    off = c"VT_User_trace_off__": extern "C" fn(),
    is_on = c"VT_User_is_trace_on__": extern "C" fn() -> c_int,
    define_counter = c"vt_user_count_def__":
        unsafe extern "C" fn(Text, Text, &c_int, &u32, &mut u32, Length, Length),
    signed = c"VT_User_count_signed_val__": extern "C" fn(u32, i64),
    unsigned = c"VT_User_count_unsigned_val__": extern "C" fn(u32, u64),
    float = c"VT_User_count_float_val__": extern "C" fn(u32, f32),
    double = c"VT_User_count_double_val__": extern "C" fn(u32, f64),
    define_marker = c"vt_user_marker_def__": unsafe extern "C" fn(Text, &c_int, &mut u32, Length),
    marker = c"vt_user_marker__": unsafe extern "C" fn(&u32, Text, Length),
    comment = c"vt_user_comment__": unsafe extern "C" fn(Text, Length),
}

#[inline]
pub fn api() -> Option<&'static Api> {
    static API: LazyLock<Option<Api>> = LazyLock::new(find_all);
    API.as_ref()
}

pub fn length(text: &str) -> Length {
    text.len().try_into().unwrap_or(Length::MAX)
}

#[cfg(all(target_os = "linux", target_env = "gnu", not(target_feature = "crt-static"), not(miri)))]
fn find(symbol: &CStr) -> Option<*mut c_void> {
    use std::ffi::c_char;
    unsafe extern "C" {
        fn dlsym(handle: *mut c_void, symbol: *const c_char) -> *mut c_void;
        safe fn dlerror() -> *mut c_char;
    }
    // SAFETY: the null handle is `RTLD_DEFAULT`, and the name is a C string.
    let address = unsafe { dlsym(std::ptr::null_mut(), symbol.as_ptr()) };
    if address.is_null() {
        // Our failure is not for the program's next `dlerror`.
        dlerror();
        return None;
    }
    Some(address)
}

#[cfg(not(all(
    target_os = "linux",
    target_env = "gnu",
    not(target_feature = "crt-static"),
    not(miri)
)))]
fn find(_: &CStr) -> Option<*mut c_void> {
    None
}
