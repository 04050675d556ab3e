//! The temporary file that holds all trees' blocks. It has no name, so it goes with the process.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

const LENGTH_BITS: u32 = 18;

/// Where a block lies: its offset, then its length.
#[derive(Clone, Copy)]
pub struct Block(u64);

/// After an error it writes nothing and reads empty blocks, and [`Self::check`] fails.
pub struct Store {
    file: File,
    end: Mutex<(BufWriter<File>, u64)>,
    error: OnceLock<io::Error>,
}

impl Store {
    /// No block may be as long.
    pub const BLOCK_BYTES: usize = 1 << LENGTH_BITS;

    pub fn new(folder: &Path) -> io::Result<Store> {
        let file = tempfile::tempfile_in(folder)?;
        let writer = BufWriter::with_capacity(1 << 20, file.try_clone()?);
        Ok(Store { file, end: Mutex::new((writer, 0)), error: OnceLock::new() })
    }

    fn end(&self) -> MutexGuard<'_, (BufWriter<File>, u64)> {
        self.end.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn attempt(&self, work: impl FnOnce() -> io::Result<()>) -> bool {
        self.error.get().is_none() && work().map_err(|error| self.error.set(error)).is_ok()
    }

    /// It can be read after [`Self::flush`].
    pub fn append(&self, bytes: &[u8]) -> Block {
        let (writer, offset) = &mut *self.end();
        self.attempt(|| writer.write_all(bytes));
        let block = Block(*offset << LENGTH_BITS | bytes.len() as u64);
        *offset += bytes.len() as u64;
        block
    }

    pub fn flush(&self) {
        self.attempt(|| self.end().0.flush());
    }

    pub fn read(&self, Block(place): Block, bytes: &mut Vec<u8>) {
        bytes.resize(place as usize % Self::BLOCK_BYTES, 0);
        if !self.attempt(|| self.file.read_exact_at(bytes, place >> LENGTH_BITS)) {
            bytes.clear();
        }
    }

    /// Gives a result only if all that it rests on was written and read.
    pub fn check<T>(&self, result: T) -> io::Result<T> {
        match self.error.get() {
            Some(error) => Err(io::Error::new(error.kind(), error.to_string())),
            None => Ok(result),
        }
    }
}
