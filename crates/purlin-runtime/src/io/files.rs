//! The process's files by name, and their totals.

use super::descriptors::Descriptors;
use super::names::directory;
use crate::arch::thread_identity;
use crate::guest::allocator::ALLOCATOR;
use crate::guest::hash::{Map, hash_of, map};
use crate::guest::lock::{Lock, Once};
use crate::recorder::Process;
use crate::thread;
use alloc::boxed::Box;
use alloc::format;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU64, AtomicUsize};
use purlin_format::io::{self, FileId, FileTotals};
use purlin_format::write::Cell;

/// Past this many, a process's files are summed by directory.
const MAX_FILES: usize = 20_000;
/// Past this many more, they are summed in one row.
const MAX_DIRECTORIES: usize = 1_000;

static FILES: Once<Files> = Once::new();

pub struct Files {
    pub process: &'static Process,
    pub descriptors: Descriptors,
    /// By the hash of the name.
    known: Lock<Map<u64, &'static File>>,
}

/// One row of totals. Any thread or signal handler adds to it without waiting.
#[repr(align(64))]
pub struct File {
    pub id: FileId,
    totals: [AtomicU64; FileTotals::WORDS],
    /// Additions that the cell may lack. Whoever raises it from 0 writes the cell until it is 0 again.
    unpublished: AtomicU64,
    /// The thread that is at it.
    publisher: AtomicUsize,
    cell: Cell<{ 1 + FileTotals::WORDS }>,
}

impl File {
    #[inline(always)]
    pub fn add(&self, more: FileTotals) {
        for (total, more) in self.totals.iter().zip(more.to_words()) {
            if more != 0 {
                total.fetch_add(more, Relaxed);
            }
        }
        let mut additions = 1;
        if self.unpublished.fetch_add(additions, AcqRel) == 0 {
            while additions != 0 {
                self.publisher.store(thread_identity(), Release);
                self.publish();
                self.publisher.store(0, Release);
                additions = self.unpublished.fetch_sub(additions, AcqRel) - additions;
            }
        } else if self.publisher.load(Acquire) == thread_identity() {
            // A signal handler has interrupted that, and may have left it for good by `longjmp`.
            self.publish();
        }
    }

    #[inline(always)]
    fn publish(&self) {
        self.cell.update(|[serial, ..]| {
            core::array::from_fn(|index| match index.checked_sub(1) {
                Some(index) => self.totals[index].load(Acquire),
                None => serial + 1,
            })
        });
    }
}

impl Files {
    /// Those of this process, and not of the one that it was forked from.
    #[inline(always)]
    pub fn existing() -> Option<&'static Self> {
        let process = Process::running()?;
        FILES.get().filter(|files| core::ptr::eq(files.process, process))
    }

    /// `None` if the process does not record.
    #[inline(always)]
    pub fn current() -> Option<&'static Self> {
        Self::existing().or_else(Self::begin)
    }

    #[cold]
    fn begin() -> Option<&'static Self> {
        let process =
            Process::running().or_else(|| thread::with(|state| state.recorder.process))?;
        if FILES.get().is_some_and(|files| !core::ptr::eq(files.process, process)) {
            FILES.forget();
        }
        Some(FILES.set(Self { process, descriptors: Descriptors::new(), known: Lock::new(map()) }))
    }

    /// False in a signal handler that has interrupted the holder of a lock that [`Self::named`] needs.
    pub fn may_wait(&self) -> bool {
        !(self.known.is_held_here() || self.process.is_locked_here() || ALLOCATOR.is_locked_here())
    }

    /// Says once that the totals are coarse or too low.
    #[cold]
    pub fn doubt(&self, text: &str) {
        if self.may_wait() {
            self.process.note(io::PARTIAL, text);
        }
    }

    /// The row for a name. `None` if recording has stopped.
    pub fn named(&self, name: &[u8]) -> Option<&'static File> {
        self.may_wait().then_some(())?;
        let mut known = self.known.lock();
        let mut row = |name: &[u8], limit: usize| {
            let key = hash_of(name);
            if !known.contains_key(&key) && known.len() < limit {
                let id = FileId(known.len() as u32 + 1);
                let cell = self.process.append_cell(&io::File { id, path: name.into() })?;
                let (totals, unpublished, publisher) = Default::default();
                let file = File { id, totals, unpublished, publisher, cell };
                known.insert(key, Box::leak(Box::new(file)));
            }
            known.get(&key).copied()
        };
        // The names that are not paths are few.
        let limit = if name.starts_with(b"/") { MAX_FILES } else { MAX_FILES + MAX_DIRECTORIES };
        row(name, limit).or_else(|| {
            self.process.note(
                io::PARTIAL,
                &format!("it used over {MAX_FILES} files; the later ones are summed by directory"),
            );
            row(&[directory(name), b"/*"].concat(), MAX_FILES + MAX_DIRECTORIES)
                .or_else(|| row(b"<other files>", usize::MAX))
        })
    }
}
