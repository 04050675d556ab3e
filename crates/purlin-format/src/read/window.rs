//! Reading a file in pieces, so that memory does not follow its size.

use rustix::fs::{SeekFrom, seek};
use rustix::io::Errno;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

/// A file and the piece of it that was read last.
pub(super) struct Window {
    file: File,
    length: u64,
    start: u64,
    bytes: Vec<u8>,
    step: usize,
}

impl Window {
    /// Opens a file, to be read at least `step` bytes at a time.
    pub(super) fn open(path: &Path, step: usize) -> io::Result<Self> {
        // Opening a pipe would wait for ever.
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let file = File::open(path)?;
        Ok(Self { length: file.metadata()?.len(), file, start: 0, bytes: Vec::new(), step })
    }

    pub(super) fn length(&self) -> u64 {
        self.length
    }

    /// Drops what was read, to see what a running process has written since.
    pub(super) fn refresh(&mut self) {
        self.bytes.clear();
        self.length = self.file.metadata().map_or(self.length, |metadata| metadata.len());
    }

    /// Where a search for anything but zeros goes on from `offset`. Now and then it asks for the
    /// end of a hole, so that a file that only claims to be huge takes no time.
    pub(super) fn past_hole(&self, offset: u64) -> u64 {
        if !offset.is_multiple_of(1 << 20) {
            return offset;
        }
        match seek(&self.file, SeekFrom::Data(offset)) {
            Ok(data) => data.max(offset),
            Err(Errno::NXIO) => self.length.max(offset),
            Err(_) => offset,
        }
    }

    /// Exactly `count` bytes at `offset`, or `None` if the file ends or fails before.
    pub(super) fn get(&mut self, offset: u64, count: usize) -> Option<&[u8]> {
        let end = offset.checked_add(count as u64).filter(|&end| end <= self.length)?;
        if offset < self.start || end > self.start + self.bytes.len() as u64 {
            let size = (self.length - offset).min(count.max(self.step) as u64);
            self.bytes.resize(size as usize, 0);
            self.start = offset;
            if self.file.read_exact_at(&mut self.bytes, offset).is_err() {
                self.bytes.clear();
                return None;
            }
        }
        self.bytes.get((offset - self.start) as usize..(end - self.start) as usize)
    }

    /// Decodes bytes that a running process may be changing, and tries again while that fails.
    pub(super) fn settled<T>(
        &mut self,
        (offset, count): (u64, usize),
        decode: impl Fn(&[u8]) -> Option<T>,
    ) -> Option<T> {
        if let Some(value) = decode(self.get(offset, count)?) {
            return Some(value);
        }
        let mut bytes = vec![0; count];
        (0..200).find_map(|_| {
            self.file.read_exact_at(&mut bytes, offset).ok().and_then(|()| decode(&bytes))
        })
    }
}
