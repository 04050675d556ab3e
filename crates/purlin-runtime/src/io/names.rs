//! What a descriptor stands for, as the kernel has it.

use crate::guest::hash::mix;
use alloc::format;
use alloc::vec::Vec;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;
use purlin_format::{Errno, system};
use rustix::fd::BorrowedFd;
use rustix::fs::{AtFlags, FileType, StatxFlags};

const STANDARD_NAMES: [&str; 3] = ["<stdin>", "<stdout>", "<stderr>"];
/// The identities of the standard streams that the process started with.
static STANDARD: [AtomicU64; 3] = [const { AtomicU64::new(0) }; 3];

/// An open file, pipe or socket.
#[derive(Clone, Copy)]
pub struct Status {
    /// Its device and inode in one word other than 0.
    pub identity: u64,
    pub is_regular: bool,
}

fn borrow(number: i32) -> Option<BorrowedFd<'static>> {
    // SAFETY: a closed descriptor only makes the calls on it fail.
    (number >= 0).then(|| unsafe { BorrowedFd::borrow_raw(number) })
}

impl Status {
    /// `None` if the descriptor is not open.
    pub fn of(number: i32) -> Option<Self> {
        let descriptor = borrow(number)?;
        // For a size or a time, NFS would write its cache out and Lustre would ask its servers.
        let (flags, wanted) =
            (AtFlags::EMPTY_PATH | AtFlags::STATX_DONT_SYNC, StatxFlags::INO | StatxFlags::TYPE);
        let (device, inode, mode) = match rustix::fs::statx(descriptor, c"", flags, wanted) {
            Ok(status) => {
                let device = rustix::fs::makedev(status.stx_dev_major, status.stx_dev_minor);
                (device, status.stx_ino, status.stx_mode.into())
            }
            Err(Errno::BADF) => return None,
            Err(_) => {
                let status = rustix::fs::fstat(descriptor).ok()?;
                (status.st_dev, status.st_ino, status.st_mode)
            }
        };
        let is_regular = FileType::from_raw_mode(mode) == FileType::RegularFile;
        Some(Self { identity: mix(mix(0, device), inode) | 1, is_regular })
    }
}

/// The flags that a descriptor was opened with.
pub fn flags(number: i32) -> Option<u32> {
    Some(rustix::fs::fcntl_getfl(borrow(number)?).ok()?.bits())
}

/// The bytes that a pipe, a socket or a terminal has ready.
pub fn waiting_bytes(number: i32) -> Option<u64> {
    rustix::io::ioctl_fionread(borrow(number)?).ok()
}

pub fn remember_standard_streams() {
    for (number, identity) in (0..).zip(&STANDARD) {
        identity.store(Status::of(number).map_or(0, |status| status.identity), Relaxed);
    }
}

/// The absolute path, or a name in angle brackets. `by_path`: the program has just opened it.
pub fn name(number: i32, status: Status, by_path: bool) -> Vec<u8> {
    let link = |task| rustix::fs::readlink(format!("/proc/{task}/fd/{number}"), Vec::new()).ok();
    let link = link("thread-self").or_else(|| link("self"));
    let link = link.map(|link| link.into_bytes()).unwrap_or_default();
    let unlinked =
        link.strip_suffix(b" (deleted)").filter(|_| rustix::fs::stat(&link[..]).is_err());

    let has_path = link.starts_with(b"/");
    let is_named_file = has_path && status.is_regular && unlinked.is_none();
    if !is_named_file && !(has_path && (by_path || number > 2 && !status.is_regular)) {
        // The three are often one terminal.
        let is_it = |&index: &usize| {
            STANDARD.get(index).is_some_and(|identity| identity.load(Relaxed) == status.identity)
        };
        if let Some(index) = [number as usize, 1, 2, 0].into_iter().find(is_it) {
            return STANDARD_NAMES[index].into();
        }
    }
    match unlinked {
        // The kernel calls a file that never had a name `#` and its inode.
        Some(path) if system::base_name(path).starts_with(b"#") => {
            [directory(path), b"/<unnamed>"].concat()
        }
        Some(path) => path.into(),
        None if has_path => link,
        None if link.is_empty() => format!("<descriptor {number}>").into(),
        // `pipe:[1234]`, `socket:[1234]` or `anon_inode:[eventfd]`
        None => {
            let kind = link.strip_prefix(b"anon_inode:").unwrap_or(&link);
            let kind = kind.split(|byte| b":[]".contains(byte)).find(|word| !word.is_empty());
            [b"<", kind.unwrap_or_default(), b">"].concat()
        }
    }
}

/// A path without its last component.
pub fn directory(path: &[u8]) -> &[u8] {
    &path[..path.iter().rposition(|&byte| byte == b'/').unwrap_or(0)]
}
