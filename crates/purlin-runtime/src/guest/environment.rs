//! The environment, reached directly: shells define a `getenv` and `setenv` of their own,
//! which do not work before their `main`.

use alloc::vec::Vec;
use core::ffi::{CStr, c_char};

unsafe extern "C" {
    static mut environ: *const *const c_char;
}

/// Stands in for the C library's constructor, if that is still to run. Says whether it is.
///
/// # Safety
/// `initial` must be the environment that the loader passes to constructors.
pub unsafe fn adopt(initial: *const *const c_char) -> bool {
    // SAFETY: before the C library's constructor there is one thread, and this is what it will set.
    unsafe {
        let early = environ.is_null();
        if early {
            environ = initial;
        }
        early
    }
}

pub fn array() -> *const *const c_char {
    // SAFETY: reading the pointer races only with a `setenv`, as `getenv` would.
    unsafe { environ }
}

/// Each `NAME=value`. Use them before the program runs again.
pub fn entries<'a>() -> impl Iterator<Item = &'a CStr> {
    // SAFETY: it is the process's own environment.
    unsafe { entries_of(array()) }
}

/// # Safety
/// `array` must be an environment, or null.
pub unsafe fn entries_of<'a>(array: *const *const c_char) -> impl Iterator<Item = &'a CStr> {
    (0..).map_while(move |index| {
        // SAFETY: the array is null, or C strings up to a null pointer, where this stops.
        unsafe {
            let entry =
                array.as_ref().map(|_| *array.add(index)).filter(|entry| !entry.is_null())?;
            Some(CStr::from_ptr(entry))
        }
    })
}

/// The value in `entry`, if it is the variable `name`.
pub fn value_of<'a>(entry: &'a CStr, name: &str) -> Option<&'a [u8]> {
    entry.to_bytes().strip_prefix(name.as_bytes())?.strip_prefix(b"=")
}

pub fn get(name: &str) -> Option<Vec<u8>> {
    entries().find_map(|entry| value_of(entry, name)).map(Vec::from)
}

/// Sets a variable for this process's children. Only for a constructor.
pub fn set(name: &str, value: &[u8]) {
    if get(name).as_deref() == Some(value) {
        return;
    }
    let entry = [name.as_bytes(), b"=", value, b"\0"].concat().leak();
    let others = entries().filter(|entry| value_of(entry, name).is_none()).map(CStr::as_ptr);
    let array: Vec<_> = others.chain([entry.as_ptr().cast(), core::ptr::null()]).collect();
    // SAFETY: POSIX lets a program replace the array; the new one and its strings last for good.
    unsafe { environ = array.leak().as_ptr() };
}

/// The path that was given to `exec`. For a script, that is the script.
pub fn program() -> &'static [u8] {
    // SAFETY: the kernel's string, if there is one, lies above the first stack frame for good.
    unsafe {
        let name = libc::getauxval(libc::AT_EXECFN) as *const c_char;
        if name.is_null() { b"" } else { CStr::from_ptr(name).to_bytes() }
    }
}

/// The running executable.
pub fn executable() -> Vec<u8> {
    rustix::fs::readlink(c"/proc/self/exe", Vec::new())
        .map_or(program().into(), |path| path.into_bytes())
}
