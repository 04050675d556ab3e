//! What the kernel says about hosts, processes and time, through raw system calls,
//! which leave `errno` alone and never lead back into a wrapper.

use alloc::vec::Vec;
use alloc::{format, str};
use rustix::fd::OwnedFd;
use rustix::fs::{Mode, OFlags};
use rustix::io::{Errno, Result, retry_on_intr};
use rustix::time::{ClockId, clock_gettime};

/// Opens a file that no child inherits. A long path is copied to the heap, unless it ends with a
/// zero byte.
pub fn open(path: &[u8], flags: OFlags) -> Result<OwnedFd> {
    let mode = Mode::from_raw_mode(0o666);
    let flags = flags | OFlags::CLOEXEC;
    retry_on_intr(|| match core::ffi::CStr::from_bytes_with_nul(path) {
        Ok(path) => rustix::fs::open(path, flags, mode),
        Err(_) => rustix::fs::open(path, flags, mode),
    })
}

/// Reads a file, or its first 16 MiB.
pub fn read(path: &[u8]) -> Result<Vec<u8>> {
    let file = open(path, OFlags::RDONLY)?;
    let mut bytes = Vec::new();
    while bytes.len() < 1 << 24 {
        let length = bytes.len();
        bytes.resize(length + length.max(2048), 0);
        let count = retry_on_intr(|| rustix::io::read(&file, &mut bytes[length..]))?;
        bytes.truncate(length + count);
        if count == 0 {
            break;
        }
    }
    Ok(bytes)
}

/// Fails where a file of this length would earn the process a SIGXFSZ.
pub fn check_size_limit(length: u64) -> Result<()> {
    match rustix::process::getrlimit(rustix::process::Resource::Fsize).current {
        Some(limit) if length > limit => Err(Errno::FBIG),
        _ => Ok(()),
    }
}

/// Writes all of `bytes` at `offset`.
pub fn write_at(file: &OwnedFd, mut bytes: &[u8], mut offset: u64) -> Result<()> {
    check_size_limit(offset + bytes.len() as u64)?;
    while !bytes.is_empty() {
        match retry_on_intr(|| rustix::io::pwrite(file, bytes, offset))? {
            0 => return Err(Errno::NOSPC),
            count => {
                bytes = bytes.get(count..).unwrap_or_default();
                offset += count as u64;
            }
        }
    }
    Ok(())
}

/// The last component of a path.
pub fn base_name(path: &[u8]) -> &[u8] {
    path.rsplit(|&byte| byte == b'/').next().unwrap_or_default()
}

/// Parses a decimal number.
pub fn number<T: str::FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.trim().parse().ok()
}

/// The host name.
pub fn host() -> Vec<u8> {
    rustix::system::uname().nodename().to_bytes().into()
}

/// The id of this boot of the kernel; empty without `/proc`.
pub fn boot_id() -> Vec<u8> {
    read(b"/proc/sys/kernel/random/boot_id").unwrap_or_default().trim_ascii().into()
}

/// This process's id.
pub fn pid() -> u32 {
    rustix::process::getpid().as_raw_nonzero().get().unsigned_abs()
}

fn nanoseconds(clock: ClockId) -> u64 {
    let time = clock_gettime(clock);
    (time.tv_sec as u64).wrapping_mul(1_000_000_000).wrapping_add(time.tv_nsec as u64)
}

/// `CLOCK_MONOTONIC` in nanoseconds.
pub fn monotonic() -> u64 {
    nanoseconds(ClockId::Monotonic)
}

/// The time in the unit of [`Task::started`], a hundredth of a second.
pub fn ticks_since_boot() -> u64 {
    nanoseconds(ClockId::Boottime) / 10_000_000
}

/// Nanoseconds since 1970.
pub fn wall() -> u64 {
    nanoseconds(ClockId::Realtime)
}

/// A process or thread as `/proc` shows it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Task {
    /// The parent's process id.
    pub parent: u32,
    /// When it started, in the kernel's ticks since boot.
    pub started: u64,
    /// It has ended, and only waits for its parent.
    pub ended: bool,
    /// A signal or a debugger has stopped it.
    pub stopped: bool,
    /// The threads of its process.
    pub threads: u32,
}

impl Task {
    /// Looks at `/proc/NAME`, where the name is a number, `self` or `thread-self`.
    pub fn of(name: impl core::fmt::Display) -> Option<Self> {
        let stat = read(format!("/proc/{name}/stat").as_bytes()).ok()?;
        // The command name comes first, and may itself hold spaces and parentheses.
        let rest = stat.rsplit(|&byte| byte == b')').next()?.trim_ascii();
        let field = |index| rest.split(|&byte| byte == b' ').nth(index);
        // A main thread that has exited shows as a zombie while the others run on.
        let threads: u32 = number(field(17)?)?;
        Some(Self {
            parent: number(field(1)?)?,
            started: number(field(19)?)?,
            ended: matches!(field(0)?, b"Z" | b"X") && threads <= 1,
            stopped: matches!(field(0)?, b"T" | b"t"),
            threads,
        })
    }
}

/// The processor's name, then its family, model and stepping: virtual machines give many
/// processors one name.
#[cfg(target_arch = "x86_64")]
pub fn cpu_model() -> Vec<u8> {
    use core::arch::x86_64::__cpuid;
    let leaves = [0x8000_0002, 0x8000_0003, 0x8000_0004].map(__cpuid);
    let name = leaves.map(|leaf| [leaf.eax, leaf.ebx, leaf.ecx, leaf.edx].map(u32::to_le_bytes));
    let name =
        name.as_flattened().as_flattened().split(|&byte| byte == 0).next().unwrap_or_default();
    let signature = __cpuid(1).eax;
    let family = (signature >> 8 & 15) + (signature >> 20 & 255);
    let model = signature >> 4 & 15 | signature >> 12 & 0xf0;
    [name.trim_ascii(), format!(" ({family}-{model}-{})", signature & 15).as_bytes()].concat()
}

/// The kernel's id of the calling thread.
pub fn tid() -> u32 {
    rustix::thread::gettid().as_raw_nonzero().get().unsigned_abs()
}

/// Whether the calling thread is the one that its process began with.
pub fn is_first_thread() -> bool {
    tid() == pid()
}
