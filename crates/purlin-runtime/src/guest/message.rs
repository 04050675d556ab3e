//! The few lines that the runtime prints.

use super::lock::Once;
use super::{BlockSignals, KeepErrno};
use alloc::format;
use alloc::string::String;
use purlin_format::Errno;
use rustix::fd::BorrowedFd;

pub static STANDARD_OUTPUT: Stream = Stream { number: 1, first: Once::new() };
pub static STANDARD_ERROR: Stream = Stream { number: 2, first: Once::new() };

/// A standard descriptor. The program may give its number to a file of its own.
pub struct Stream {
    number: i32,
    first: Once<Option<(u64, u64)>>,
}

impl Stream {
    fn descriptor(&self) -> BorrowedFd<'static> {
        // SAFETY: a closed descriptor only makes the calls on it fail.
        unsafe { BorrowedFd::borrow_raw(self.number) }
    }

    /// Whether it is open, and what it was at the first call.
    pub fn is_unchanged(&self) -> bool {
        let now = rustix::fs::fstat(self.descriptor()).ok().map(|stat| (stat.st_dev, stat.st_ino));
        *self.first.get().unwrap_or_else(|| self.first.set(now)) == now && now.is_some()
    }
}

/// Prints a line to standard error.
pub fn say(text: impl core::fmt::Display) {
    if !STANDARD_ERROR.is_unchanged() {
        return;
    }
    let (_errno, _signals) = (KeepErrno::new(), BlockSignals::new());
    let raised = match rustix::io::write(
        STANDARD_ERROR.descriptor(),
        format!("purlin: {text}\n").as_bytes(),
    ) {
        Err(Errno::PIPE) => libc::SIGPIPE,
        Err(Errno::FBIG) => libc::SIGXFSZ,
        _ => return,
    };
    // The program must not get a signal that our write raised.
    let (set, no_wait) = (1u64 << (raised - 1), libc::timespec { tv_sec: 0, tv_nsec: 0 });
    // SAFETY: it only reads the two locals.
    unsafe {
        libc::syscall(libc::SYS_rt_sigtimedwait, &raw const set, 0usize, &raw const no_wait, 8usize)
    };
}

/// An error in the usual words. `strerror` takes locks and calls `malloc` to translate them, and
/// the translator may have stopped the program in the middle of either.
pub fn describe(error: Errno) -> String {
    String::from(match error {
        Errno::ACCESS => "Permission denied",
        Errno::AGAIN => "Resource temporarily unavailable",
        Errno::DQUOT => "Disk quota exceeded",
        Errno::EXIST => "File exists",
        Errno::FBIG => "File too large",
        Errno::INVAL => "Invalid argument",
        Errno::IO => "Input/output error",
        Errno::ISDIR => "Is a directory",
        Errno::LOOP => "Too many levels of symbolic links",
        Errno::MFILE => "Too many open files",
        Errno::NAMETOOLONG => "File name too long",
        Errno::NFILE => "Too many open files in system",
        Errno::NODEV => "No such device",
        Errno::NOENT => "No such file or directory",
        Errno::NOMEM => "Cannot allocate memory",
        Errno::NOSPC => "No space left on device",
        Errno::NOSYS => "Function not implemented",
        Errno::NOTDIR => "Not a directory",
        Errno::NOTEMPTY => "Directory not empty",
        Errno::OPNOTSUPP => "Operation not supported",
        Errno::PERM => "Operation not permitted",
        Errno::ROFS => "Read-only file system",
        Errno::STALE => "Stale file handle",
        _ => return format!("system error {}", error.raw_os_error()),
    })
}

/// A path or name that cannot disturb a terminal.
pub fn printable(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace(char::is_control, "?")
}
