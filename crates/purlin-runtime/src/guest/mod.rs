//! What stands in for the standard library inside someone else's process.

pub mod allocator;
pub mod environment;
pub mod hash;
pub mod helper;
pub mod loader;
pub mod lock;
pub mod message;

/// Puts `errno` back when it is dropped. Take one before calling into the C library.
pub struct KeepErrno(libc::c_int);

impl KeepErrno {
    pub fn new() -> Self {
        // SAFETY: the C library gives each thread a valid address.
        Self(unsafe { *libc::__errno_location() })
    }
}

impl Drop for KeepErrno {
    fn drop(&mut self) {
        // SAFETY: as above.
        unsafe { *libc::__errno_location() = self.0 }
    }
}

/// Blocks this thread's signals until it is dropped.
pub struct BlockSignals(libc::sigset_t);

impl BlockSignals {
    pub fn new() -> Self {
        // SAFETY: signal sets are plain bits, and both pointers are to locals.
        unsafe {
            let (mut all, mut before) = core::mem::zeroed();
            libc::sigfillset(&mut all);
            libc::pthread_sigmask(libc::SIG_BLOCK, &all, &mut before);
            Self(before)
        }
    }
}

impl Drop for BlockSignals {
    fn drop(&mut self) {
        // SAFETY: the set is the one that `new` got.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, core::ptr::null_mut()) };
    }
}
