//! Signals, and the state that a program inherits. All the `unsafe` of launching is here.
#![allow(unsafe_code)]

use std::io;
use std::mem::MaybeUninit;
use std::os::unix::process::CommandExt;
use std::process::{self, Command};
use std::ptr;
use std::sync::OnceLock;
use std::time::Duration;

use libc::{SIG_DFL, SIG_IGN, SIGCHLD, SIGPIPE, SIGXFSZ, c_int, sighandler_t};
use rustix::process::{DumpableBehavior, getpid, getppid, set_dumpable_behavior};

/// The dispositions that `purlin` needs for itself: a closed pipe or a file size limit must be an
/// error that it can report, and its children must be waitable.
const OWN_DISPOSITIONS: [(c_int, sighandler_t); 3] =
    [(SIGPIPE, SIG_IGN), (SIGXFSZ, SIG_IGN), (SIGCHLD, SIG_DFL)];

/// What this process was started with, and a measured program would have had.
struct Inherited {
    dispositions: [(c_int, sighandler_t); 3],
    blocked: SignalSet,
    is_closed: [bool; 3],
}

static INHERITED: OnceLock<Inherited> = OnceLock::new();

// Before `main`, Rust ignores SIGPIPE and opens /dev/null on closed standard descriptors.
// Only a constructor sees how they were.
#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: extern "C" fn() = remember_inherited;

extern "C" fn remember_inherited() {
    INHERITED.get_or_init(|| Inherited {
        dispositions: OWN_DISPOSITIONS.map(|(signal, own)| (signal, set_disposition(signal, own))),
        blocked: SignalSet::of([]).change_mask(libc::SIG_BLOCK),
        // SAFETY: F_GETFD only asks, and fails on a closed descriptor.
        is_closed: [0, 1, 2]
            .map(|descriptor| unsafe { libc::fcntl(descriptor, libc::F_GETFD) } < 0),
    });
}

/// Makes `command` start as if our parent had started it, and be killed if we are.
pub fn start_in_our_place(command: &mut Command) {
    let parent = getpid();
    let prepare = move || {
        // A command that replaces us has our own parent.
        if getpid() != parent {
            rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
            if getppid() != Some(parent) {
                return Err(io::Error::from_raw_os_error(libc::ESRCH));
            }
        }
        if let Some(inherited) = INHERITED.get() {
            for (signal, disposition) in inherited.dispositions {
                set_disposition(signal, disposition);
            }
            for (descriptor, _) in (0..).zip(inherited.is_closed).filter(|(_, closed)| *closed) {
                // SAFETY: it is Rust's /dev/null, which nothing uses between here and exec.
                unsafe { libc::close(descriptor) };
            }
            inherited.blocked.change_mask(libc::SIG_SETMASK);
        }
        Ok(())
    };
    // SAFETY: `prepare` only makes system calls; it neither allocates nor locks.
    unsafe { command.pre_exec(prepare) };
}

/// Makes `command` start with every signal blocked.
pub fn start_blocked(command: &mut Command) {
    let block = || {
        SignalSet::all().change_mask(libc::SIG_SETMASK);
        Ok(())
    };
    // SAFETY: `block` only makes a system call.
    unsafe { command.pre_exec(block) };
}

/// While this lives, signals wait for [`Held::next`] and have no effect of their own.
pub struct Held {
    previous: SignalSet,
}

impl Held {
    /// Holds signals for this thread, and for the threads that it starts afterwards.
    pub fn all() -> Self {
        Self { previous: SignalSet::all().change_mask(libc::SIG_BLOCK) }
    }

    /// Waits for a signal that somebody else sent.
    pub fn next(&self) -> c_int {
        loop {
            match SignalSet::all().take(Duration::from_secs(3600)) {
                Some((signal, sender)) if sender != getpid().as_raw_pid() => return signal,
                _ => {}
            }
        }
    }

    /// Lets a stop signal act on this process, and returns once it is continued.
    pub fn stop_by(&self, signal: c_int) {
        // With SIGTSTP unblocked, one that came right after the SIGCONT would stop us alone.
        // The terminal sends the other two to the whole group.
        if signal == libc::SIGTSTP {
            return raise(libc::SIGSTOP);
        }
        raise(signal);
        SignalSet::of([signal]).change_mask(libc::SIG_UNBLOCK).change_mask(libc::SIG_SETMASK);
    }
}

impl Drop for Held {
    /// Signals still waiting were meant for a program that has ended.
    fn drop(&mut self) {
        while SignalSet::all().take(Duration::ZERO).is_some() {}
        self.previous.change_mask(libc::SIG_SETMASK);
    }
}

/// Has a thread run `clean_up` before a hang-up, an interrupt or a termination ends this process.
/// A signal that was ignored at the start, as under `nohup`, stays so.
pub fn before_ending(clean_up: fn()) {
    let ending = [libc::SIGHUP, libc::SIGINT, libc::SIGTERM];
    let previous = SignalSet::of(ending).change_mask(libc::SIG_BLOCK);
    let ignored = ending.map(|signal| (signal, set_disposition(signal, SIG_DFL) == SIG_IGN));
    let wait = move || loop {
        if let Some((signal, _)) = SignalSet::of(ending).take(Duration::from_secs(3600))
            && ignored.contains(&(signal, false))
        {
            clean_up();
            die_by(signal);
        }
    };
    if std::thread::Builder::new().spawn(wait).is_err() {
        for (signal, _) in ignored.into_iter().filter(|(_, is_ignored)| *is_ignored) {
            set_disposition(signal, SIG_IGN);
        }
        previous.change_mask(libc::SIG_SETMASK);
    }
}

/// Takes one blocked `signal`, waiting up to `patience` for it. True if there was one.
pub fn take(signal: c_int, patience: Duration) -> bool {
    SignalSet::of([signal]).take(patience).is_some()
}

/// Sends any signal, real-time ones included.
pub fn send(child: &process::Child, signal: c_int) {
    // SAFETY: kill takes no pointers.
    unsafe { libc::kill(child.id().cast_signed(), signal) };
}

/// Ends this process by `signal`, without a core dump that would replace the program's.
pub fn die_by(signal: c_int) -> ! {
    let _ = set_dumpable_behavior(DumpableBehavior::NotDumpable);
    set_disposition(signal, SIG_DFL);
    raise(signal);
    SignalSet::of([signal]).change_mask(libc::SIG_UNBLOCK);
    // A container's first process cannot signal itself.
    process::exit(128 + signal)
}

fn raise(signal: c_int) {
    // SAFETY: raise takes no pointers.
    unsafe { libc::raise(signal) };
}

/// Returns the disposition that it replaced.
fn set_disposition(signal: c_int, disposition: sighandler_t) -> sighandler_t {
    // SAFETY: callers pass SIG_DFL, SIG_IGN or what this returned earlier.
    unsafe { libc::signal(signal, disposition) }
}

#[derive(Clone, Copy)]
struct SignalSet(libc::sigset_t);

impl SignalSet {
    fn all() -> Self {
        let mut set = Self::of([]);
        // SAFETY: the pointer is to a valid set.
        unsafe { libc::sigfillset(&mut set.0) };
        set
    }

    fn of<const N: usize>(signals: [c_int; N]) -> Self {
        // SAFETY: on Linux, all zeros is the empty set.
        let mut set = Self(unsafe { MaybeUninit::zeroed().assume_init() });
        for signal in signals {
            // SAFETY: the pointer is to a valid set.
            unsafe { libc::sigaddset(&mut set.0, signal) };
        }
        set
    }

    /// Changes this thread's mask and returns the previous one.
    fn change_mask(&self, how: c_int) -> Self {
        let mut previous = Self::of([]);
        // SAFETY: both pointers are to valid sets.
        unsafe { libc::pthread_sigmask(how, &self.0, ptr::from_mut(&mut previous.0)) };
        previous
    }

    /// One pending signal of the set, and the id of the process that sent it.
    fn take(&self, patience: Duration) -> Option<(c_int, libc::pid_t)> {
        let timeout = libc::timespec {
            tv_sec: patience.as_secs().cast_signed(),
            tv_nsec: patience.subsec_nanos().into(),
        };
        let mut details = MaybeUninit::<libc::siginfo_t>::zeroed();
        // SAFETY: all three pointers are valid for the call.
        let signal = unsafe { libc::sigtimedwait(&self.0, details.as_mut_ptr(), &timeout) };
        // SAFETY: it is plain integers, all initialised.
        (signal > 0).then(|| (signal, unsafe { details.assume_init().si_pid() }))
    }
}
