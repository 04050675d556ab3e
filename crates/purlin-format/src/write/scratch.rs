//! Files that are recorded on a host's own disk, and moved to the run directory afterwards.
//!
//! Until then a symbolic link stands in for the live file. So the host itself reads and writes
//! the run as usual, and any other can tell what is missing.

use crate::directory::{EVENTS, LIVE, image_stem, join, make_directories};
use crate::system::{self, base_name, open};
use alloc::vec::Vec;
use alloc::{format, vec};
use rustix::fd::OwnedFd;
use rustix::fs::{Mode, OFlags};
use rustix::io::{Errno, Result, retry_on_intr};

/// Starts the name of each image's folder.
const FOLDER: &str = "purlin-scratch.";
const STEM: &str = "image";
const COPY_BYTES: usize = 1 << 20;

/// One image's folder in the scratch directory.
pub(super) struct Folder(Vec<u8>);

impl Folder {
    /// It is new and private, since others may write to `scratch`.
    pub fn create(scratch: &[u8]) -> Result<Self> {
        // A variable that is not set here.
        if scratch.contains(&b'$') {
            return Err(Errno::NOENT);
        }
        make_directories(scratch)?;
        let path = join(scratch, &format!("{FOLDER}{}.{:x}", system::pid(), system::wall()));
        rustix::fs::mkdir(&path[..], Mode::RWXU).map(|()| Self(path))
    }

    /// The one that `link` leads to. Any other link is the user's, and is left alone.
    fn behind(link: &[u8]) -> Option<Self> {
        let target = rustix::fs::readlink(link, Vec::new()).ok()?.into_bytes();
        let folder = target.strip_suffix(format!("/{STEM}{LIVE}").as_bytes())?;
        base_name(folder).starts_with(FOLDER.as_bytes()).then(|| Self(folder.into()))
    }

    pub fn file(&self, extension: &str) -> Vec<u8> {
        join(&self.0, &format!("{STEM}{extension}"))
    }

    pub fn remove(&self) {
        for extension in [LIVE, EVENTS] {
            _ = rustix::fs::unlink(self.file(extension));
        }
        _ = rustix::fs::rmdir(&self.0[..]);
    }
}

/// Whether this live file of a run is still in a host's scratch directory.
pub fn is_in_scratch(live: &[u8]) -> bool {
    Folder::behind(live).is_some()
}

/// Moves the files of this host's process `pid` from scratch to the run, and says whether there
/// were any. The process must have stopped recording. After a failure nothing is lost.
pub fn collect(directory: &[u8], pid: u32) -> Result<bool> {
    let mut has_moved = false;
    for image in 0.. {
        let stem = image_stem(directory, pid, image);
        let link = [&stem, LIVE.as_bytes()].concat();
        if rustix::fs::lstat(&link[..]).is_err() {
            break;
        }
        let Some(folder) = Folder::behind(&link) else { continue };
        match move_image(&folder, &stem) {
            // Another process may have done it meanwhile.
            Err(error) if is_in_scratch(&link) => return Err(error),
            moved => has_moved |= moved.is_ok(),
        }
    }
    Ok(has_moved)
}

fn move_image(folder: &Folder, stem: &[u8]) -> Result<()> {
    // In the reverse of the order in which they are removed, so that absent events never were.
    let events = open(&folder.file(EVENTS), OFlags::RDONLY);
    let live = open(&folder.file(LIVE), OFlags::RDONLY)?;
    match events {
        Err(Errno::NOENT) => {}
        events => replace(&[stem, EVENTS.as_bytes()].concat(), &events?)?,
    }
    replace(&[stem, LIVE.as_bytes()].concat(), &live)?;
    folder.remove();
    Ok(())
}

/// Puts a copy of `source` at `path`, whole or not at all.
fn replace(path: &[u8], source: &OwnedFd) -> Result<()> {
    let part = [path, format!(".{}.{:x}.part", system::tid(), system::wall()).as_bytes()].concat();
    let copy = || {
        let file = open(&part, OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL)?;
        let (mut bytes, mut offset) = (vec![0; COPY_BYTES], 0);
        while let count @ 1.. = retry_on_intr(|| rustix::io::pread(source, &mut bytes[..], offset))?
        {
            system::write_at(&file, bytes.get(..count).unwrap_or_default(), offset)?;
            offset += count as u64;
        }
        // A network file system reports a lack of room only when the data is sent.
        rustix::fs::fdatasync(&file)?;
        rustix::fs::rename(&part[..], path)
    };
    copy().inspect_err(|_| _ = rustix::fs::unlink(&part[..]))
}
