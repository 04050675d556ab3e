//! What sends a thread its signal. Either source does so only when the thread is in its own code or
//! returns to it, so no system call is interrupted, and neither needs a descriptor kept.

use super::signal::{SIGNAL, checked};
use crate::arch::PAGE;
use crate::guest::KeepErrno;
use crate::guest::lock::Once;
use crate::guest::message::describe;
use crate::recorder::Process;
use alloc::format;
use alloc::string::String;
use core::ffi::c_int;
use purlin_format::samples::UNSAMPLED;
use purlin_format::{Errno, system};
use rustix::fd::{AsRawFd, FromRawFd, OwnedFd};
use rustix::mm::{MapFlags, ProtFlags};

/// The kernel looks at CPU timers only at its tick, which commonly has this rate.
const TICK_RATE: u32 = 250;
/// From this version on, a CPU timer is handled on the way back to the program.
const QUIET_TIMERS: (u32, u32) = (5, 10);

static CHOSEN: Once<Result<Kind, String>> = Once::new();

/// Each has its period in nanoseconds.
#[derive(Clone, Copy)]
pub enum Kind {
    /// A POSIX timer on the thread's CPU clock.
    Timer(u64),
    /// A `perf_event` task clock, which does not fire within the kernel.
    TaskClock(u64),
}

impl Kind {
    pub fn chosen(process: &Process) -> Result<Self, String> {
        CHOSEN.get().unwrap_or_else(|| CHOSEN.set(Self::choose(process))).clone()
    }

    fn choose(process: &Process) -> Result<Self, String> {
        let rate = process.options.sample_rate.unwrap_or(TICK_RATE);
        let period = 1_000_000_000 / u64::from(rate.max(1));
        // Somewhat under a tick, so that none is missed.
        let timer = Self::Timer(period - period.min(1_000_000_000 / u64::from(TICK_RATE)) / 8);
        let has_timers = kernel_version() >= Some(QUIET_TIMERS);
        if has_timers && rate <= TICK_RATE {
            return Ok(timer);
        }
        // A round period would keep step with a program that has one too.
        let period = period - period / 61;
        let admitted = super::limits::admit_task_clock().map_err(String::from);
        match admitted.and_then(|()| open_task_clock(period).map_err(describe)) {
            Ok(_) => Ok(Self::TaskClock(period)),
            Err(why) if has_timers => {
                let text = format!(
                    "--sample-rate is held to the kernel's tick, because perf_event_open fails: {why}"
                );
                process.note(UNSAMPLED, &text);
                Ok(timer)
            }
            Err(why) => {
                Err(format!("before Linux 5.10 that needs perf_event_open, which fails: {why}"))
            }
        }
    }

    /// A task clock's sample does not stand for the time in the kernel that came before it.
    pub fn most_per_sample(self) -> u64 {
        match self {
            Self::Timer(_) => u64::MAX,
            Self::TaskClock(period) => period,
        }
    }
}

fn kernel_version() -> Option<(u32, u32)> {
    let name = rustix::system::uname();
    let mut numbers = name.release().to_bytes().split(|byte| !byte.is_ascii_digit());
    Some((system::number(numbers.next()?)?, system::number(numbers.next()?)?))
}

/// Signals the thread that started it, until it is dropped.
pub enum Source {
    Timer(c_int),
    /// The mapping that keeps the event alive.
    TaskClock(usize),
}

impl Source {
    pub fn start(kind: Kind) -> Result<Self, String> {
        let call = match kind {
            Kind::Timer(_) => "timer_create",
            Kind::TaskClock(_) => "perf_event_open",
        };
        Self::start_now(kind).map_err(|error| format!("{call} fails: {}", describe(error)))
    }

    /// The same without allocating, so that a signal handler may do it.
    pub fn start_now(kind: Kind) -> Result<Self, Errno> {
        match kind {
            Kind::Timer(period) => start_timer(period),
            Kind::TaskClock(period) => start_task_clock(period),
        }
    }
}

impl Drop for Source {
    fn drop(&mut self) {
        let _errno = KeepErrno::new();
        // SAFETY: either is ours alone.
        unsafe {
            match *self {
                Self::Timer(id) => _ = libc::syscall(libc::SYS_timer_delete, id),
                Self::TaskClock(page) => _ = rustix::mm::munmap(page as _, PAGE),
            }
        }
    }
}

fn start_timer(period: u64) -> Result<Source, Errno> {
    let time = |nanoseconds: u64| libc::timespec {
        tv_sec: (nanoseconds / 1_000_000_000) as _,
        tv_nsec: (nanoseconds % 1_000_000_000) as _,
    };
    // Soon, so that a short thread has its chance, but not so soon that this call sends it.
    let times = libc::itimerspec { it_interval: time(period), it_value: time(period / 16) };
    let mut id: c_int = 0;
    // SAFETY: zeros are a valid `sigevent`, and all pointers are to locals of the kernel's types.
    unsafe {
        let mut event: libc::sigevent = core::mem::zeroed();
        (event.sigev_signo, event.sigev_notify) = (SIGNAL, libc::SIGEV_THREAD_ID);
        event.sigev_notify_thread_id = system::tid().cast_signed();
        let clock = libc::CLOCK_THREAD_CPUTIME_ID;
        checked(libc::syscall(libc::SYS_timer_create, clock, &raw const event, &raw mut id))?;
        let source = Source::Timer(id);
        checked(libc::syscall(libc::SYS_timer_settime, id, 0, &raw const times, 0usize))?;
        Ok(source)
    }
}

fn open_task_clock(period: u64) -> Result<OwnedFd, Errno> {
    const SOFTWARE: u64 = 1;
    const TASK_CLOCK: u64 = 1;
    const USER_ONLY: u64 = 1 << 5 | 1 << 6;
    /// From Linux 5.13 on. Before, the event ends with its mapping.
    const REMOVE_ON_EXEC: u64 = 1 << 36;
    const CLOSE_ON_EXEC: usize = 8;
    let open = |flags: u64| {
        // `perf_event_attr` in its first version, of 64 bytes.
        let attributes: [u64; 8] = [SOFTWARE | 64 << 32, TASK_CLOCK, period, 0, 0, flags, 0, 0];
        let (call, attributes) = (libc::SYS_perf_event_open, attributes.as_ptr());
        // SAFETY: the attributes have the size that they state, and the descriptor is new.
        unsafe {
            let number = checked(libc::syscall(call, attributes, 0, -1, -1, CLOSE_ON_EXEC))?;
            Ok(OwnedFd::from_raw_fd(number as c_int))
        }
    };
    open(USER_ONLY | REMOVE_ON_EXEC).or_else(|_: Errno| open(USER_ONLY))
}

fn start_task_clock(period: u64) -> Result<Source, Errno> {
    const SET_SIGNAL: c_int = 10;
    const SET_OWNER: c_int = 15;
    const THREAD: u32 = 0;
    let (event, owner) = (open_task_clock(period)?, [THREAD, system::tid()]);
    // SAFETY: the kernel picks an address that is not in use, and `owner` is an `f_owner_ex`.
    unsafe {
        let (nowhere, shared) = (core::ptr::null_mut(), MapFlags::SHARED);
        let page = rustix::mm::mmap(nowhere, PAGE, ProtFlags::READ, shared, &event, 0)?;
        let source = Source::TaskClock(page as usize);
        for (request, value) in [
            (SET_OWNER, owner.as_ptr() as usize),
            (SET_SIGNAL, SIGNAL as usize),
            (libc::F_SETFL, libc::O_ASYNC as usize),
        ] {
            checked(libc::syscall(libc::SYS_fcntl, event.as_raw_fd(), request, value))?;
        }
        Ok(source)
    }
}
