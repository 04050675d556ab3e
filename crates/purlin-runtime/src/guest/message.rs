//! The few lines that the runtime prints.

use super::lock::Once;
use super::{BlockSignals, KeepErrno};
use alloc::format;
use alloc::string::String;
use core::ffi::CStr;
use purlin_format::Errno;
use rustix::fd::BorrowedFd;

static STANDARD_ERROR: Once<Option<(u64, u64)>> = Once::new();

fn standard_error() -> BorrowedFd<'static> {
    // SAFETY: a closed descriptor only makes the calls on it fail.
    unsafe { BorrowedFd::borrow_raw(2) }
}

/// Whether descriptor 2 is what it was at the first call. The program may have given the
/// number to a file of its own.
pub fn standard_error_is_unchanged() -> bool {
    let now = rustix::fs::fstat(standard_error()).ok().map(|stat| (stat.st_dev, stat.st_ino));
    *STANDARD_ERROR.get().unwrap_or_else(|| STANDARD_ERROR.set(now)) == now
}

/// Prints a line to standard error.
pub fn say(text: impl core::fmt::Display) {
    if !standard_error_is_unchanged() {
        return;
    }
    let (_errno, _signals) = (KeepErrno::new(), BlockSignals::new());
    let raised = match rustix::io::write(standard_error(), format!("purlin: {text}\n").as_bytes()) {
        Err(Errno::PIPE) => libc::SIGPIPE,
        Err(Errno::FBIG) => libc::SIGXFSZ,
        _ => return,
    };
    // The program must not get a signal that our write raised.
    // SAFETY: the set and the timeout are locals, for which zeros are valid.
    unsafe {
        let (mut set, no_wait) = core::mem::zeroed();
        libc::sigaddset(&mut set, raised);
        libc::sigtimedwait(&set, core::ptr::null_mut(), &no_wait);
    }
}

/// An error in the C library's words.
pub fn describe(error: Errno) -> String {
    let _errno = KeepErrno::new();
    let mut text = [0u8; 128];
    // SAFETY: it writes at most the given length.
    unsafe { libc::strerror_r(error.raw_os_error(), text.as_mut_ptr().cast(), text.len() - 1) };
    printable(CStr::from_bytes_until_nul(&text).unwrap_or_default().to_bytes())
}

/// A path or name that cannot disturb a terminal.
pub fn printable(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace(char::is_control, "?")
}
