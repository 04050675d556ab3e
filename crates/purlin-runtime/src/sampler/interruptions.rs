//! A sample that falls due within a system call waits for its end. If one of the program's signals
//! ends that call, the kernel delivers ours first, and by ours decides how the call goes on.
//! This makes it go on as it would have alone.

use super::signal::{BIT, action_of};
use crate::arch::signal::SystemCall;
use crate::arch::threads::locals;
use crate::guest::KeepErrno;
use crate::guest::loader::Next;
use core::ffi::{c_int, c_void};
use libc::sigset_t;

/// The calls that `SA_RESTART` is about.
const RESTARTABLE: [libc::c_long; 23] = {
    use libc::*;
    [
        SYS_read,
        SYS_readv,
        SYS_write,
        SYS_writev,
        SYS_ioctl,
        SYS_open,
        SYS_openat,
        SYS_wait4,
        SYS_waitid,
        SYS_accept,
        SYS_accept4,
        SYS_connect,
        SYS_recvfrom,
        SYS_recvmsg,
        SYS_recvmmsg,
        SYS_sendto,
        SYS_sendmsg,
        SYS_flock,
        SYS_fcntl,
        SYS_mq_timedsend,
        SYS_mq_timedreceive,
        SYS_splice,
        SYS_sendfile,
    ]
};

fn pending() -> u64 {
    let (_errno, mut set) = (KeepErrno::new(), 0u64);
    // SAFETY: the set is a local of the size that is given.
    unsafe { libc::syscall(libc::SYS_rt_sigpending, &raw mut set, 8usize) };
    set & !BIT
}

fn is_restartable(number: libc::c_long, second_argument: usize) -> bool {
    let waits = [libc::FUTEX_WAIT, libc::FUTEX_WAIT_BITSET];
    RESTARTABLE.contains(&number)
        || number == libc::SYS_futex && waits.contains(&(second_argument as c_int & 0x7f))
}

/// For the end of the handler.
///
/// # Safety
/// `context` must be the one that the kernel has given it.
pub unsafe fn mend(context: *mut c_void) {
    // SAFETY: the caller vouches for it.
    let context = unsafe { &mut *context.cast::<libc::ucontext_t>() };
    match SystemCall::of(context) {
        Some(SystemCall::Interrupted) => locals().sample_came_first.set(true),
        Some(SystemCall::Restarting { number, second_argument })
            if is_restartable(number, second_argument) =>
        {
            // SAFETY: a set of signals starts with the kernel's word.
            let due = pending() & !unsafe { (&raw const context.uc_sigmask).cast::<u64>().read() };
            let actions = (0..64).filter(|bit| due >> bit & 1 == 1).map(|bit| action_of(bit + 1));
            let first = actions.flatten().find(|action| action.handler > libc::SIG_IGN);
            if first.is_some_and(|action| !action.restarts()) {
                SystemCall::interrupt(context);
            }
        }
        _ => {}
    }
}

/// Makes a call that waits with a mask of its own. Our handler's return puts the usual mask back,
/// which may hold off the very signal that ended the wait. Calling again lets that one in at once.
///
/// # Safety
/// `mask` must be null, or the one that `call` gives the kernel.
#[inline(always)]
unsafe fn waiting_with(mask: *const sigset_t, call: impl Fn() -> c_int) -> c_int {
    loop {
        locals().sample_came_first.set(false);
        let result = call();
        if result != -1 || mask.is_null() || !locals().sample_came_first.take() {
            return result;
        }
        // SAFETY: the C library gives each thread a valid address. After that error, the kernel
        // has read the mask.
        let is_held_off = unsafe {
            *libc::__errno_location() == libc::EINTR
                && pending() & !mask.cast::<u64>().read_unaligned() != 0
        };
        if !is_held_off {
            return result;
        }
    }
}

/// Exports functions whose arguments are machine words, with the mask after the first list.
macro_rules! masked_waits {
    ($($name:ident = $symbol:literal ($($before:ident),*) ($($after:ident),*);)*) => {
        $(mod $name {
            use super::*;

            type Real = unsafe extern "C" fn($($before: usize,)* *const sigset_t, $($after: usize),*) -> c_int;
            pub static REAL: Next<Real> = Next::new($symbol);

            #[cfg_attr(guest, unsafe(no_mangle))]
            unsafe extern "C" fn $name($($before: usize,)* mask: *const sigset_t, $($after: usize),*) -> c_int {
                // SAFETY: the program's arguments go to the function that it meant.
                unsafe {
                    waiting_with(mask, || REAL.for_program().map_or(-1, |real| real($($before,)* mask, $($after),*)))
                }
            }
        })*

        pub fn prepare() {
            $($name::REAL.prepare();)*
        }
    };
}

masked_waits! {
    sigsuspend = c"sigsuspend" () ();
    ppoll = c"ppoll" (descriptors, count, timeout) ();
    __ppoll_chk = c"__ppoll_chk" (descriptors, count, timeout) (size);
    pselect = c"pselect" (count, readable, writable, exceptional, timeout) ();
    epoll_pwait = c"epoll_pwait" (descriptor, events, count, timeout) ();
}
