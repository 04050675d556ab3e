//! Where full chunks go. The kernel takes as long over one as it takes to fill it, so a long file
//! gets a thread that writes while the next chunks are filled.

use rustix::fs::{Advice, fadvise};
use std::fs::File;
use std::io::{self, Seek, Write};
use std::num::NonZero;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};

/// Chunks that are written before a thread is worth starting.
const SHORT_FILE: usize = 4;
/// Chunks that may wait for that thread.
const AHEAD: usize = 8;
const FLUSH_STEP: u64 = 8 << 20;

type Chunk = Box<[u8]>;

pub struct Sink {
    file: Arc<File>,
    chunks: usize,
    behind: Option<Behind>,
}

struct Behind {
    full: Sender<Chunk>,
    empty: Receiver<Chunk>,
    thread: JoinHandle<io::Result<()>>,
}

impl Sink {
    pub fn new(file: File) -> Self {
        Self { file: Arc::new(file), chunks: 0, behind: None }
    }

    /// Writes a chunk, and may leave another of its size in its place.
    pub fn write(&mut self, chunk: &mut Chunk) -> io::Result<()> {
        self.chunks += 1;
        if self.chunks == SHORT_FILE {
            self.behind = Behind::start(self.file.clone(), chunk.len());
        }
        let Some(behind) = &self.behind else { return self.file.write_all(chunk) };
        // The thread ends only if it fails.
        let sent =
            behind.empty.recv().map(|empty| behind.full.send(std::mem::replace(chunk, empty)));
        if matches!(sent, Ok(Ok(()))) { Ok(()) } else { self.catch_up() }
    }

    /// Writes the end of the file.
    pub fn finish(mut self, last: &[u8]) -> io::Result<()> {
        self.catch_up()?;
        self.file.write_all(last)
    }

    fn catch_up(&mut self) -> io::Result<()> {
        let Some(Behind { full, thread, .. }) = self.behind.take() else { return Ok(()) };
        drop(full);
        thread.join().unwrap_or_else(|why| std::panic::resume_unwind(why))
    }
}

impl Behind {
    fn start(mut file: Arc<File>, chunk_size: usize) -> Option<Self> {
        let ((full, to_write), (written, empty)) = (mpsc::channel::<Chunk>(), mpsc::channel());
        (0..AHEAD).try_for_each(|_| written.send(vec![0; chunk_size].into())).ok()?;
        let write = move || {
            let mut flushed = 0;
            for chunk in to_write {
                file.write_all(&chunk)?;
                _ = written.send(chunk);
                let length = file.stream_position()? - flushed;
                if length >= FLUSH_STEP {
                    // This sets the disk going, so that little is left for the final sync.
                    _ = fadvise(&file, flushed, NonZero::new(length), Advice::DontNeed);
                    flushed += length;
                }
            }
            Ok(())
        };
        Some(Self { full, empty, thread: thread::Builder::new().spawn(write).ok()? })
    }
}
