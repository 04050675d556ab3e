//! Which file each descriptor stands for. Many calls that we never see close and open descriptors,
//! so the kernel is asked before each call that is likely to reach it anyway.

use super::files::{File, Files};
use super::names::{self, Status};
use super::stream::{Buffered, Stream};
use crate::arch::thread_identity;
use crate::guest::lock::Once;
use alloc::boxed::Box;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize};

const PAGE: usize = 128;
const PAGES: usize = 8192;
/// [`Descriptor::user`] of a stream that several threads have used.
const SHARED: usize = 1;
/// [`Descriptor::unread`] during a call.
const NO_MARK: usize = usize::MAX;

pub struct Descriptors {
    pages: Box<[Once<Box<[Descriptor]>>]>,
    handles: AtomicU64,
}

#[derive(Default)]
#[repr(align(64))]
pub struct Descriptor {
    /// As in [`Status`]; 0 if nothing is known.
    identity: AtomicU64,
    file: AtomicPtr<File>,
    handle: AtomicU64,
    /// The stream on it, and the thread that uses that.
    stream: AtomicUsize,
    user: AtomicUsize,
    /// What the stream's buffer held after the last call.
    unread: AtomicUsize,
    unwritten: AtomicUsize,
    /// Bytes that have been counted, and that `ungetc` will have read again.
    pushed_back: AtomicU64,
}

/// Which descriptors are worth a row, if they are not known yet.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Interest {
    None,
    /// Regular files, but not the kernel's or those in shared memory.
    Data,
    All,
}

/// An open descriptor.
#[derive(Clone, Copy)]
pub struct Handle {
    pub file: &'static File,
    pub number: u64,
    pub descriptor: &'static Descriptor,
}

impl Descriptors {
    pub fn new() -> Self {
        Self { pages: (0..PAGES).map(|_| Once::new()).collect(), handles: AtomicU64::new(0) }
    }

    /// The page for a number. Those past a million share pages with lower ones: they then take
    /// turns, as descriptors that are reused do.
    #[inline(always)]
    fn page(&self, number: i32) -> Option<&Once<Box<[Descriptor]>>> {
        self.pages.get(usize::try_from(number).ok()? / PAGE % PAGES)
    }

    #[inline(always)]
    pub fn get(&self, number: i32) -> Option<&'static Descriptor> {
        self.page(number)?.get()?.get(number as usize % PAGE)
    }

    fn get_or_make(&self, number: i32) -> Option<&'static Descriptor> {
        self.get(number).or_else(|| {
            let page = self.page(number)?.set((0..PAGE).map(|_| Default::default()).collect());
            page.get(number as usize % PAGE)
        })
    }
}

impl Files {
    /// What a descriptor stands for now.
    pub fn handle(&self, number: i32, interest: Interest) -> Option<Handle> {
        let known = self.descriptors.get(number).and_then(Descriptor::handle);
        if known.is_none() && interest == Interest::None {
            return None;
        }
        let status = Status::of(number);
        if let Some(known) = known {
            if status.is_some_and(|now| now.identity == known.descriptor.identity.load(Acquire)) {
                return Some(known);
            }
            known.descriptor.forget();
        }
        let status = status.filter(|status| match interest {
            Interest::None => false,
            Interest::Data => status.is_regular,
            Interest::All => true,
        })?;
        let name = names::name(number, status, false);
        let is_system = ["/dev/", "/proc/", "/sys/", "/memfd:", "<"]
            .iter()
            .any(|start| name.starts_with(start.as_bytes()));
        if interest == Interest::Data && is_system {
            return None;
        }
        self.assign(number, status, self.named(&name)?)
    }

    /// The same for a stream. One with bytes in its buffer has been looked at since it was last empty.
    #[inline(always)]
    pub fn stream_handle(
        &self,
        stream: &Stream,
        number: i32,
        interest: Interest,
    ) -> Option<Handle> {
        let is_its = |descriptor: &&Descriptor| descriptor.stream.load(Relaxed) == stream.address();
        let is_in_use = stream.buffered().is_some_and(|buffered| buffered != Buffered::default());
        let known = self.descriptors.get(number).filter(is_its).filter(|_| is_in_use);
        known.and_then(Descriptor::handle).or_else(|| self.handle(number, interest))
    }

    /// For a descriptor that the program has just opened by a path.
    pub fn opened(&self, number: i32) -> Option<Handle> {
        self.descriptors.get(number).map(Descriptor::forget);
        let status = Status::of(number)?;
        self.assign(number, status, self.named(&names::name(number, status, true))?)
    }

    /// For a descriptor that has just been made a copy of `original`.
    pub fn duplicated(&self, number: i32, original: Handle) -> Option<Handle> {
        self.assign(number, Status::of(number)?, original.file)
    }

    fn assign(&self, number: i32, status: Status, file: &'static File) -> Option<Handle> {
        let descriptor = self.descriptors.get_or_make(number)?;
        let number = self.descriptors.handles.fetch_add(1, Relaxed) + 1;
        descriptor.forget();
        descriptor.file.store((&raw const *file).cast_mut(), Release);
        descriptor.handle.store(number, Relaxed);
        descriptor.identity.store(status.identity, Release);
        Some(Handle { file, number, descriptor })
    }
}

impl Descriptor {
    #[inline(always)]
    pub fn handle(&'static self) -> Option<Handle> {
        (self.identity.load(Acquire) != 0).then_some(())?;
        // SAFETY: the pointer is null or a leaked box.
        let file = unsafe { self.file.load(Acquire).as_ref() }?;
        Some(Handle { file, number: self.handle.load(Relaxed), descriptor: self })
    }

    pub fn forget(&self) {
        self.identity.store(0, Release);
        self.forget_stream();
    }

    pub fn forget_stream(&self) {
        self.stream.store(0, Relaxed);
    }

    /// Begins a call on a stream, and says what has been read and written since the last one
    /// without a call, by an inlined `getc_unlocked` or `putc_unlocked`. With another thread
    /// at work on the stream, that cannot be told.
    #[inline(always)]
    pub fn begin(&self, stream: &Stream) -> Option<Buffered> {
        let thread = thread_identity();
        if self.stream.load(Relaxed) != stream.address() {
            self.user.store(thread, Relaxed);
            self.unread.store(NO_MARK, Relaxed);
            self.pushed_back.store(0, Relaxed);
            self.stream.store(stream.address(), Release);
        }
        let now = stream.buffered();
        match self.user.load(Acquire) {
            user if user == thread => {}
            SHARED => return None,
            _ => {
                self.user.store(SHARED, Release);
                return None;
            }
        }
        let (unread, unwritten) = (self.unread.load(Relaxed), self.unwritten.load(Relaxed));
        self.unread.store(NO_MARK, Relaxed);
        Some(now.filter(|_| unread != NO_MARK).map_or_else(Buffered::default, |now| Buffered {
            unread: unread.saturating_sub(now.unread),
            unwritten: now.unwritten.saturating_sub(unwritten),
        }))
    }

    /// Ends a call on a stream that is still open.
    #[inline(always)]
    pub fn end(&self, stream: &Stream) {
        if let Some(now) = stream.buffered().filter(|_| self.is_used_here(stream)) {
            self.unwritten.store(now.unwritten, Relaxed);
            self.unread.store(now.unread, Release);
        }
    }

    /// Whether this thread alone has used the stream.
    #[inline(always)]
    pub fn is_used_here(&self, stream: &Stream) -> bool {
        self.stream.load(Relaxed) == stream.address()
            && self.user.load(Relaxed) == thread_identity()
    }

    pub fn push_back(&self) {
        self.pushed_back.fetch_add(1, Relaxed);
    }

    pub fn drop_pushed_back(&self) {
        self.pushed_back.store(0, Relaxed);
    }

    /// Those of the bytes read from the stream that have not been read before.
    #[inline(always)]
    pub fn fresh(&self, bytes: u64) -> u64 {
        if self.pushed_back.load(Relaxed) == 0 {
            return bytes;
        }
        let less = |again: u64| Some(again.saturating_sub(bytes));
        bytes.saturating_sub(self.pushed_back.fetch_update(Relaxed, Relaxed, less).unwrap_or(0))
    }
}
