//! The lookup functions of `mpiP-API.h`. They work with or without MPI.

use crate::arch::{CallFrame, Position, Route};
use crate::guest::hash::{Map, map};
use crate::guest::lock::Lock;
use crate::guest::{environment, helper};
use crate::recorder::Loaded;
use crate::recorder::unwind::Unwinder;
use alloc::ffi::CString;
use alloc::format;
use alloc::vec::Vec;
use core::ffi::{CStr, c_char, c_int};
use core::sync::atomic::AtomicUsize;
use purlin_format::system;
use rustix::fd::AsFd;
use rustix::fs::MemfdFlags;

/// Function, file and line. The texts are the program's for good, as mpiP's are.
type Location = (&'static CStr, &'static CStr, c_int);

/// A module's path and an address in its file.
type Place = (Vec<u8>, usize);

/// Each lookup runs a process, so none is made twice.
static LOCATIONS: Lock<Map<Place, Option<Location>>> = Lock::new(map());

/// A slot that stays empty, so that the dispatcher asks [`route`].
type Slot = [AtomicUsize; 2];
static SLOTS: [Slot; 1] = [[const { AtomicUsize::new(0) }; 2]];

crate::arch::dispatcher!(dispatch, route);

// An entry point, because the walk must start from the caller's registers.
#[cfg(guest)]
crate::arch::entry_points! { SLOTS, dispatch; mpiP_record_traceback = 0, }

extern "C" fn route(_: CallFrame, _: &Slot) -> Route {
    Route { target: record_traceback as *const () as usize, is_handler: 1 }
}

extern "C" fn record_traceback(frame: CallFrame, _: &Slot) -> usize {
    let (array, room) =
        (frame.get(Position::new(0)) as *mut usize, frame.get(Position::new(1)) as c_int);
    if array.is_null() || room <= 0 {
        return 0;
    }
    // SAFETY: the caller lends an array of that many pointers.
    let addresses = unsafe { core::slice::from_raw_parts_mut(array, room as usize) };
    addresses.fill(0);
    let mut count = 0;
    Unwinder::new().walk(frame.caller(), addresses.len(), |address| {
        // An address within the call instruction has the caller's line.
        addresses[count] = address - 1;
        count += 1;
    });
    count
}

fn locate(path: &[u8], address: usize) -> Option<Location> {
    let output = rustix::fs::memfd_create(c"purlin", MemfdFlags::CLOEXEC).ok()?;
    let arguments = [b"locate", path, &format!("{address:x}").into_bytes()];
    helper::run_purlin(&arguments, Some(output.as_fd())).filter(|&succeeded| succeeded)?;
    let mut text = alloc::vec![0; rustix::fs::fstat(&output).ok()?.st_size as usize];
    rustix::io::pread(&output, &mut text[..], 0).ok()?;
    let mut lines = text.split(|&byte| byte == b'\n');
    let (function, file) = (keep(lines.next()?)?, keep(lines.next()?)?);
    Some((function, file, system::number(lines.next()?)?))
}

fn keep(text: &[u8]) -> Option<&'static CStr> {
    Some(alloc::boxed::Box::leak(CString::new(text).ok()?.into_boxed_c_str()))
}

#[cfg_attr(guest, unsafe(export_name = "mpiP_find_src_loc"))]
extern "C" fn find_source_location(
    address: usize,
    file: Option<&mut *const c_char>,
    line: Option<&mut c_int>,
    function: Option<&mut *const c_char>,
) -> c_int {
    let Some(module) = Loaded::at(address) else { return 1 };
    let key = (module.path(), address.wrapping_sub(module.bias));
    let known = LOCATIONS.lock().get(&key).copied();
    let location = known.unwrap_or_else(|| locate(&key.0, key.1));
    LOCATIONS.lock().insert(key, location);
    let Some(location) = location else { return 1 };
    for (place, text) in [(function, location.0), (file, location.1)] {
        place.into_iter().for_each(|place| *place = text.as_ptr());
    }
    line.into_iter().for_each(|line| *line = location.2);
    0
}

/// Lookups find the right file by themselves, so this only checks that it can be read.
#[cfg_attr(guest, unsafe(export_name = "mpiP_open_executable"))]
unsafe extern "C" fn open_executable(path: *const c_char) -> c_int {
    // SAFETY: the caller passes a C string.
    let path = (!path.is_null()).then(|| unsafe { CStr::from_ptr(path) });
    if path.is_some_and(|path| rustix::fs::access(path, rustix::fs::Access::READ_OK).is_ok()) {
        0
    } else {
        -1
    }
}

/// There is nothing to close.
#[cfg_attr(guest, unsafe(export_name = "mpiP_close_executable"))]
extern "C" fn close_executable() {}

/// There is nothing to prepare.
#[cfg_attr(guest, unsafe(export_name = "mpiP_init_api"))]
extern "C" fn init_api() {}

#[cfg_attr(guest, unsafe(export_name = "mpiP_format_address"))]
unsafe extern "C" fn format_address(address: usize, buffer: *mut c_char) -> *mut c_char {
    let text = format!("{address:#x}\0");
    if !buffer.is_null() {
        // SAFETY: the header asks for 19 bytes, which is the longest that this can be.
        unsafe { buffer.copy_from_nonoverlapping(text.as_ptr().cast(), text.len()) };
    }
    buffer
}

#[cfg_attr(guest, unsafe(export_name = "mpiP_gettime"))]
extern "C" fn microseconds() -> f64 {
    system::monotonic() as f64 / 1e3
}

/// The result is the caller's to free, as mpiP's is.
#[cfg_attr(guest, unsafe(export_name = "mpiP_get_executable_name"))]
extern "C" fn executable_name() -> *mut c_char {
    let path = CString::new(environment::executable()).unwrap_or_default();
    // SAFETY: it is a C string.
    unsafe { libc::strdup(path.as_ptr()) }
}
