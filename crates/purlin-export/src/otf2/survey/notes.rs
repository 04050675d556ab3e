//! Numbers that the survey leaves for a thread's writer, one after the other. They wait on disk.

use crate::otf2::encoding::{Decoder, Encoder};
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

const BLOCK: usize = 16 << 10;
/// So many bytes of a thread that has ended may stay in memory.
const FEW: usize = 32;

/// A nameless file that holds all threads' notes.
pub struct Scratch {
    file: File,
    length: AtomicU64,
}

impl Scratch {
    pub fn create(folder: &Path) -> io::Result<Self> {
        Ok(Self { file: tempfile::tempfile_in(folder)?, length: AtomicU64::new(0) })
    }
}

#[derive(Default)]
pub struct Notes {
    /// Offsets and lengths in the [`Scratch`].
    blocks: Vec<(u64, usize)>,
    newest: Vec<u8>,
}

impl Notes {
    pub fn add(&mut self, numbers: &[u64]) {
        numbers.iter().for_each(|&number| _ = Encoder(&mut self.newest).u64(number));
    }

    /// Frees memory, if that is worth a write.
    pub fn spill(&mut self, scratch: &Scratch, has_ended: bool) -> io::Result<()> {
        let length = self.newest.len();
        if length > if has_ended { FEW } else { BLOCK } {
            let offset = scratch.length.fetch_add(length as u64, Ordering::Relaxed);
            scratch.file.write_all_at(&std::mem::take(&mut self.newest), offset)?;
            self.blocks.push((offset, length));
        }
        Ok(())
    }
}

pub struct NoteReader<'a> {
    scratch: &'a Scratch,
    blocks: &'a [(u64, usize)],
    newest: &'a [u8],
    block: Vec<u8>,
    offset: usize,
    pub outcome: io::Result<()>,
}

impl<'a> NoteReader<'a> {
    pub fn new(scratch: &'a Scratch, notes: Option<&'a Notes>) -> Self {
        let (blocks, newest) = notes.map(|it| (&*it.blocks, &*it.newest)).unwrap_or_default();
        Self { scratch, blocks, newest, block: Vec::new(), offset: 0, outcome: Ok(()) }
    }

    /// The next numbers. There are none for events that a running job added after the survey.
    pub fn take<const N: usize>(&mut self) -> Option<[u64; N]> {
        if self.offset == self.block.len() {
            self.load()?;
        }
        let mut decoder = Decoder { bytes: &self.block[self.offset..], big_endian: false };
        let mut numbers = [0; N];
        for number in &mut numbers {
            *number = decoder.u64()?;
        }
        self.offset = self.block.len() - decoder.bytes.len();
        Some(numbers)
    }

    fn load(&mut self) -> Option<()> {
        self.outcome.as_ref().ok()?;
        let mut block = Vec::new();
        match self.blocks.split_off_first() {
            Some(&(offset, length)) => {
                block.resize(length, 0);
                self.outcome = self.scratch.file.read_exact_at(&mut block, offset);
                self.outcome.as_ref().ok()?;
            }
            None => block.extend(std::mem::take(&mut self.newest)),
        }
        (self.block, self.offset) = (block, 0);
        Some(())
    }
}
