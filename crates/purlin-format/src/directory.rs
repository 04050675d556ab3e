//! The run directory's files, and how the ranks of a job agree on one without communicating.

use crate::VERSION;
use crate::job::Launched;
use crate::live::check;
use crate::system::{self, open, write_at};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use rustix::fd::OwnedFd;
use rustix::fs::{Mode, OFlags};
use rustix::io::{Errno, Result};
use xxhash_rust::xxh3::xxh3_64;

/// The file that makes a directory a run: its first line is `purlin-run VERSION`.
pub const MANIFEST: &str = "purlin-run";
/// The folder of the processes' files.
pub const PROCESSES: &str = "processes";
/// The file that holds the last time at which `purlin run` saw the job alive.
pub const HEARTBEAT: &str = "heartbeat";
/// The extension of a live file.
pub const LIVE: &str = ".live";
/// The extension of an events file.
pub const EVENTS: &str = ".events";
/// The extension of a default run directory.
pub const EXTENSION: &str = ".purlin";

/// The path of `name` in `directory`.
pub fn join(directory: &[u8], name: &str) -> Vec<u8> {
    [directory, name.as_bytes()].join(&b'/')
}

/// This host's name, as a part of a file's.
pub fn host() -> String {
    let plain =
        |&byte: &u8| if byte.is_ascii_alphanumeric() || byte == b'-' { byte as char } else { '_' };
    system::host().iter().map(plain).collect()
}

/// The path of a process image's files, less the extension.
pub fn image_stem(directory: &[u8], pid: u32, image: u32) -> Vec<u8> {
    join(directory, &format!("{PROCESSES}/{}.{pid}.{image}", host()))
}

/// `wanted` as an absolute path, then its numbered siblings: `a.2.purlin` for `a.purlin`,
/// `out.2` for `out`.
pub fn candidates(wanted: &[u8]) -> Result<impl Iterator<Item = Vec<u8>> + use<>> {
    let mut parts = Vec::new();
    let current = match wanted.first() {
        Some(b'/') => Vec::new(),
        _ => rustix::process::getcwd(Vec::new())?.into_bytes(),
    };
    for path in [&current[..], wanted] {
        parts.extend(path.split(|&byte| byte == b'/').filter(|part| !matches!(part, [] | [b'.'])));
    }
    let path = [&b"/"[..], &parts.join(&b'/')].concat();
    let stem = path.strip_suffix(EXTENSION.as_bytes()).unwrap_or(&path).len();
    Ok((1u32..).map(move |number| match number {
        1 => path.clone(),
        _ => [&path[..stem], format!(".{number}").as_bytes(), &path[stem..]].concat(),
    }))
}

/// Claims `wanted`, or its first sibling that no other job holds, and gives the absolute path.
///
/// All ranks of a launched job get the same directory. A rank that comes a second time starts
/// a new run, which also keeps a job out of an older one that happened to have its key.
pub fn claim(wanted: &[u8], launched: Option<&Launched>) -> Result<Vec<u8>> {
    claim_first(candidates(wanted)?.map(Ok), launched)
}

/// The same among other absolute paths.
pub fn claim_first(
    candidates: impl Iterator<Item = Result<Vec<u8>>>,
    launched: Option<&Launched>,
) -> Result<Vec<u8>> {
    let job = launched.map_or(0, |launched| xxh3_64(&launched.key));
    let manifest = format!("{MANIFEST} {VERSION}\njob {job:016x}\n");
    for directory in candidates {
        let directory = directory?;
        make_directories(&directory)?;
        let path = join(&directory, MANIFEST);
        let ours = match open(&path, OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL) {
            Ok(file) => {
                let written = write_at(&file, manifest.as_bytes(), 0);
                written.inspect_err(|_| _ = rustix::fs::unlink(&path[..]))?;
                true
            }
            Err(Errno::EXIST) => launched.is_some() && await_text(&path) == manifest.as_bytes(),
            Err(error) => return Err(error),
        };
        if !ours {
            continue;
        }
        if let Some(launched) = launched
            && !RankSet::open(&directory, "ranks")?.insert(launched.rank)?
        {
            continue;
        }
        make_directories(&join(&directory, PROCESSES))?;
        return Ok(directory);
    }
    Err(Errno::EXIST)
}

/// Reads a file that another process may have created a moment ago and not yet filled.
fn await_text(path: &[u8]) -> Vec<u8> {
    for _ in 0..500 {
        match system::read(path) {
            Ok(text) if text.is_empty() => {}
            result => return result.unwrap_or_default(),
        }
        _ = rustix::thread::nanosleep(&rustix::time::Timespec { tv_sec: 0, tv_nsec: 10_000_000 });
    }
    Vec::new()
}

pub(crate) fn make_directories(path: &[u8]) -> Result<()> {
    let make = || match rustix::fs::mkdir(path, Mode::from_raw_mode(0o777)) {
        Err(Errno::EXIST) => Ok(()),
        result => result,
    };
    match (make(), path.iter().rposition(|&byte| byte == b'/')) {
        (Err(Errno::NOENT), Some(slash @ 1..)) => {
            make_directories(&path[..slash]).and_then(|()| make())
        }
        (result, _) => result,
    }
}

/// A file with one byte per rank. Each rank writes only its own, so none needs a lock.
struct RankSet(OwnedFd);

impl RankSet {
    fn open(directory: &[u8], name: &str) -> Result<Self> {
        // Unless writes are synchronous, an NFS client sends whole pages, neighbours' bytes included.
        let on_nfs = rustix::fs::statfs(directory)?.f_type == rustix::fs::NFS_SUPER_MAGIC;
        let sync = if on_nfs { OFlags::SYNC } else { OFlags::empty() };
        open(&join(directory, name), OFlags::RDWR | OFlags::CREATE | sync).map(Self)
    }

    /// Adds a rank, and says whether it was new.
    fn insert(&self, rank: u32) -> Result<bool> {
        let mut present = [0];
        rustix::io::pread(&self.0, &mut present, rank.into())?;
        write_at(&self.0, b"x", rank.into())?;
        Ok(present == [0])
    }
}

/// Marks a rank as done, and says whether all `size` ranks of the job now are.
/// Ranks that finish together may all hear so; [`take_reports`] then picks one.
pub fn mark_done(directory: &[u8], job: &[u8], rank: u32, size: u32) -> Result<bool> {
    let name = format!("done.{:016x}", xxh3_64(job));
    RankSet::open(directory, &name)?.insert(rank)?;
    let done = system::read(&join(directory, &name))?;
    Ok(done.iter().filter(|&&byte| byte != 0).count() >= size as usize)
}

/// Takes on the files that are due at a job's end. True for the first caller only.
pub fn take_reports(directory: &[u8], job: &[u8]) -> Result<bool> {
    let path = join(directory, &format!("reported.{:016x}", xxh3_64(job)));
    match open(&path, OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL) {
        Err(Errno::EXIST) => Ok(false),
        result => result.map(|_| true),
    }
}

/// Names a monotonic clock. Hosts that share a kernel may each have their own.
pub fn clock_key(boot_id: &[u8], host: &[u8]) -> u64 {
    xxh3_64(&[boot_id, host].concat())
}

/// Notes that the job is alive now, so that one killed whole has a known last time.
pub fn heartbeat(directory: &[u8]) -> Result<()> {
    let value =
        [clock_key(&system::boot_id(), &system::host()), system::monotonic(), system::wall()];
    let words = [value[0], value[1], value[2], check(&value)].map(u64::to_le_bytes);
    let file = open(&join(directory, HEARTBEAT), OFlags::WRONLY | OFlags::CREATE)?;
    write_at(&file, words.as_flattened(), 0)
}
