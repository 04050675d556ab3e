//! What stands in for the standard library inside someone else's process.

pub mod allocator;
pub mod dynamic;
pub mod environment;
pub mod fork_gate;
pub mod hash;
pub mod helper;
pub mod imports;
pub mod loader;
pub mod lock;
pub mod message;
mod own_call;
mod short_path;
mod spare_stack;
pub mod symbol_table;
pub mod symbols;

pub use own_call::OwnCall;
pub use short_path::ShortPath;
pub use spare_stack::on_spare_stack;

/// Puts `errno` back when it is dropped. Take one before calling into the C library: within a
/// hook of the translator's, it also saves the vector registers that the library may change.
pub struct KeepErrno(libc::c_int);

impl KeepErrno {
    pub fn new() -> Self {
        purlin_translate::save_all_registers();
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

/// Whether the kernel can read the word at `address`.
#[cold]
pub fn is_readable(address: usize) -> bool {
    let _errno = KeepErrno::new();
    // SAFETY: the kernel reads the signal set before it rejects the unknown operation,
    // so nothing changes, and the error tells whether it could.
    unsafe {
        libc::syscall(libc::SYS_rt_sigprocmask, -1, address, 0usize, 8usize);
        *libc::__errno_location() == libc::EINVAL
    }
}

/// Blocks this thread's signals until it is dropped. It goes past the C library's function, which
/// may be replaced, and which would unblock that library's own signals within the translator.
pub struct BlockSignals(u64);

impl BlockSignals {
    pub fn new() -> Self {
        // Other threads wait for an answer to these two.
        const LIBC_SIGNALS: u64 = 3 << 31;
        Self(change_signal_mask(libc::SIG_BLOCK, !LIBC_SIGNALS))
    }

    /// Samples too. Only for a moment in which the thread waits for no other.
    pub fn all() -> Self {
        Self(change_signal_mask(libc::SIG_BLOCK, u64::MAX))
    }
}

impl Drop for BlockSignals {
    fn drop(&mut self) {
        change_signal_mask(libc::SIG_SETMASK, self.0);
    }
}

/// Gives the mask as it was.
pub fn change_signal_mask(how: libc::c_int, mask: u64) -> u64 {
    let mut before = 0u64;
    // SAFETY: both pointers are to locals of the size that is given.
    unsafe {
        libc::syscall(libc::SYS_rt_sigprocmask, how, &raw const mask, &raw mut before, 8usize)
    };
    before
}
