//! A thread's `perf_event` counters. They are the only descriptors that the runtime keeps: at the
//! top of the range, closed by `exec`, and checked before each use.

use super::perf_names::Event;
use crate::guest::KeepErrno;
use crate::guest::message::describe;
use alloc::format;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;
use purlin_format::Errno;
use rustix::fd::{AsRawFd, BorrowedFd, FromRawFd, IntoRawFd, OwnedFd};
use rustix::process::{Resource, getrlimit};

const DISABLED: u64 = 1;
/// Never multiplexed: the group counts all the time, or reads fail.
const PINNED: u64 = 1 << 2;
const USER_ONLY: u64 = 1 << 5 | 1 << 6;
/// A read gives the number of events, the time enabled, the time running, and each value.
const READ_FORMAT: u64 = 1 | 2 | 8;
const HEAD: usize = 3;
const CLOSE_ON_EXEC: usize = 8;
const ENABLE: usize = 0x2400;
const GET_ID: usize = 0x8008_2407;
/// A higher number would make the kernel's table, which each `fork` copies, too large.
const HIGHEST_NUMBER: u64 = 16_384;

const CLOSED: &str = "the program has closed its descriptor";
const CROWDED: &str = "the processor cannot count it all the time, as its counters are taken; \
                       ask for fewer events";

/// `perf_event_attr` in its first version.
#[repr(C)]
#[derive(Default)]
struct Attributes {
    kind: u32,
    size: u32,
    config: u64,
    sampling: [u64; 2],
    read_format: u64,
    flags: u64,
    rest: [u64; 2],
}

/// A descriptor, which may since have become one of the program's.
struct Kept {
    number: i32,
    /// The kernel's id of the event.
    id: u64,
}

impl Kept {
    fn new(low: OwnedFd) -> Result<Self, Errno> {
        let top = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX).min(HIGHEST_NUMBER);
        let floors = (top / 2..top).rev().step_by(16);
        let mut copies = floors.map(|floor| rustix::io::fcntl_dupfd_cloexec(&low, floor as i32));
        let high = copies.find_map(Result::ok).ok_or(Errno::MFILE)?;
        let id = id_of(high.as_raw_fd()).ok_or(Errno::NOSYS)?;
        Ok(Self { number: high.into_raw_fd(), id })
    }

    fn get(&self) -> Option<BorrowedFd<'_>> {
        // SAFETY: it has just been found to be open, and ours.
        (id_of(self.number) == Some(self.id))
            .then(|| unsafe { BorrowedFd::borrow_raw(self.number) })
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        if self.get().is_some() {
            // SAFETY: it is still ours.
            drop(unsafe { OwnedFd::from_raw_fd(self.number) });
        }
    }
}

fn id_of(number: i32) -> Option<u64> {
    let (_errno, mut id) = (KeepErrno::new(), 0u64);
    // SAFETY: only perf's descriptors know the request, which writes one word.
    (unsafe { libc::syscall(libc::SYS_ioctl, number, GET_ID, &raw mut id) } == 0).then_some(id)
}

/// Events of the calling thread that count, and are read, together.
#[derive(Default)]
pub struct Group {
    /// The first leads.
    members: Vec<Kept>,
    reading: Vec<[u8; 8]>,
}

impl Group {
    /// The error says why the event cannot be counted.
    pub fn add(&mut self, event: Event) -> Result<(), String> {
        // Like PAPI, count the processor's events in user mode.
        let opened = match self.open(event, if event.is_software() { 0 } else { USER_ONLY }) {
            Err(Errno::ACCESS) if event.is_software() && !event.needs_kernel() => {
                self.open(event, USER_ONLY)
            }
            opened => opened,
        };
        let kept = opened.and_then(Kept::new).map_err(|error| self.explain(event, error))?;
        self.members.push(kept);
        self.reading = vec![[0; 8]; HEAD + self.members.len()];
        Ok(())
    }

    fn open(&self, event: Event, flags: u64) -> Result<OwnedFd, Errno> {
        let _errno = KeepErrno::new();
        let leader = self.members.first().map(|leader| leader.number);
        let attributes = Attributes {
            kind: event.kind,
            size: size_of::<Attributes>() as u32,
            config: event.config,
            read_format: READ_FORMAT,
            flags: flags | if leader.is_none() { DISABLED | PINNED } else { 0 },
            ..Default::default()
        };
        let (thread, any_cpu, leader) = (0, -1, leader.unwrap_or(-1));
        // SAFETY: the kernel only reads the attributes, and gives a new descriptor or sets `errno`.
        unsafe {
            let call = libc::SYS_perf_event_open;
            match libc::syscall(call, &raw const attributes, thread, any_cpu, leader, CLOSE_ON_EXEC)
            {
                ..0 => Err(Errno::from_raw_os_error(*libc::__errno_location())),
                number => Ok(OwnedFd::from_raw_fd(number as i32)),
            }
        }
    }

    fn explain(&self, event: Event, error: Errno) -> String {
        let has_counters = || {
            ["cpu", "cpu_core"].iter().any(|unit| {
                rustix::fs::stat(format!("/sys/bus/event_source/devices/{unit}")).is_ok()
            })
        };
        match error {
            Errno::ACCESS if event.needs_kernel() => {
                "it needs kernel.perf_event_paranoid at 1 or less; VT_RUSAGE and VT_CPUIDTRACE do not"
            }
            Errno::ACCESS => "it needs kernel.perf_event_paranoid at 2 or less",
            Errno::PERM => "perf_event_open is forbidden here, as it is in many containers",
            Errno::NOSYS => "this kernel has no perf_event",
            Errno::MFILE => "no descriptor is free for it; raise `ulimit -n`",
            _ if event.is_software() => return describe(error),
            _ if !has_counters() => "this machine has no hardware counters",
            Errno::INVAL | Errno::NOSPC if Self::default().open(event, USER_ONLY).is_ok() => CROWDED,
            Errno::NOENT | Errno::INVAL | Errno::OPNOTSUPP => "this processor does not count it",
            _ => return describe(error),
        }
        .into()
    }

    /// Starts counting, once all events have been added.
    pub fn start(&self) {
        if let Some(leader) = self.members.first().and_then(Kept::get) {
            let _errno = KeepErrno::new();
            // SAFETY: the request takes no pointer.
            unsafe { libc::syscall(libc::SYS_ioctl, leader.as_raw_fd(), ENABLE, 0usize) };
        }
    }

    /// The counts in the order of [`Self::add`]. The error says why they would be wrong.
    pub fn read(&mut self) -> Result<impl Iterator<Item = u64>, &'static str> {
        let leader = self.members.first().and_then(Kept::get).ok_or(CLOSED)?;
        let length = rustix::io::read(leader, self.reading.as_flattened_mut());
        let mut words = self.reading.iter().map(|&word| u64::from_ne_bytes(word));
        let (count, enabled, running) = (words.next(), words.next(), words.next());
        match length {
            Ok(0) => Err(CROWDED),
            Ok(_) if count != Some(self.members.len() as u64) => Err(CLOSED),
            Ok(_) if enabled != running => Err(CROWDED),
            Ok(_) => Ok(words),
            Err(_) => Err(CLOSED),
        }
    }
}
