//! Looking into a stdio stream. Its layout is part of the C library's ABI, since the `getc_unlocked`
//! and `putc_unlocked` that compilers inline use it.

use super::names;
use crate::guest::KeepErrno;
use core::cell::Cell;
use core::ffi::{c_int, c_void};
use core::mem::MaybeUninit;
use core::sync::atomic::Ordering::{Acquire, Relaxed};
use core::sync::atomic::{AtomicI32, AtomicI64, AtomicUsize};

const ERROR_SEEN: i32 = 0x20;
const IN_BACKUP: i32 = 0x100;
const IS_FILE: i32 = 0x2000;
const CALLER_LOCKS: i32 = 0x8000;
const UNKNOWN_OFFSET: i64 = -1;

/// `struct _IO_FILE`. Other threads may be changing it.
#[repr(C)]
pub struct Stream {
    flags: AtomicI32,
    read_next: AtomicUsize,
    read_end: AtomicUsize,
    _read_start: AtomicUsize,
    write_start: AtomicUsize,
    write_next: AtomicUsize,
    _write_end: AtomicUsize,
    buffer: AtomicUsize,
    _buffer_end: AtomicUsize,
    /// What is left of the buffer while pushed-back bytes are read.
    saved_start: AtomicUsize,
    _backup: AtomicUsize,
    saved_end: AtomicUsize,
    _markers: AtomicUsize,
    next: AtomicUsize,
    descriptor: AtomicI32,
    _between: [AtomicUsize; 3],
    offset: AtomicI64,
    _wide: [AtomicUsize; 5],
    orientation: AtomicI32,
}

const _: () = assert!(core::mem::offset_of!(Stream, offset) == 144);
const _: () = assert!(core::mem::offset_of!(Stream, orientation) == 192);

/// The bytes in a stream's buffer.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Buffered {
    pub unread: usize,
    pub unwritten: usize,
}

type Cleanup = MaybeUninit<[usize; 4]>;

unsafe extern "C" {
    static mut stdin: usize;
    static mut stdout: usize;
    fn flockfile(stream: *mut c_void);
    fn funlockfile(stream: *mut c_void);
    fn _IO_list_lock();
    fn _IO_list_unlock();
    fn _IO_iter_begin() -> usize;
    fn _pthread_cleanup_push(
        cleanup: *mut Cleanup,
        routine: unsafe extern "C" fn(*mut c_void),
        argument: *mut c_void,
    );
    fn _pthread_cleanup_pop(cleanup: *mut Cleanup, execute: c_int);
}

pub fn standard_input() -> usize {
    // SAFETY: reading it races only where the program's own call would.
    unsafe { stdin }
}

pub fn standard_output() -> usize {
    // SAFETY: as above.
    unsafe { stdout }
}

/// Visits the open streams under the lock that `exit` and `fflush(NULL)` take too.
pub fn each(mut visit: impl FnMut(&Stream)) {
    // SAFETY: a stream leaves the list, under this lock, before it is freed.
    unsafe {
        _IO_list_lock();
        let first = Stream::at(_IO_iter_begin());
        core::iter::successors(first, |stream| Stream::at(stream.next.load(Relaxed)))
            .for_each(&mut visit);
        _IO_list_unlock();
    }
}

impl Stream {
    /// # Safety
    /// `address` is null or a `FILE`, which stays open while the result is used.
    #[inline(always)]
    pub unsafe fn at<'a>(address: usize) -> Option<&'a Self> {
        // SAFETY: the caller vouches for it.
        unsafe { (address as *const Self).as_ref() }
    }

    #[inline(always)]
    pub fn address(&self) -> usize {
        &raw const *self as usize
    }

    #[inline(always)]
    fn has(&self, flag: i32) -> bool {
        self.flags.load(Relaxed) & flag != 0
    }

    /// `None` for a stream in memory, or one with the program's own functions.
    #[inline(always)]
    pub fn descriptor(&self) -> Option<i32> {
        self.has(IS_FILE).then(|| self.descriptor.load(Relaxed)).filter(|&number| number >= 0)
    }

    #[inline(always)]
    pub fn has_failed(&self) -> bool {
        self.has(ERROR_SEEN)
    }

    /// `None` for a stream that has no buffer yet, or is one of wide characters.
    #[inline(always)]
    pub fn buffered(&self) -> Option<Buffered> {
        let between = |start: &AtomicUsize, end: &AtomicUsize| {
            end.load(Acquire).saturating_sub(start.load(Acquire))
        };
        let saved =
            if self.has(IN_BACKUP) { between(&self.saved_start, &self.saved_end) } else { 0 };
        (self.buffer.load(Relaxed) != 0 && self.orientation.load(Relaxed) <= 0).then(|| Buffered {
            unread: between(&self.read_next, &self.read_end).wrapping_add(saved),
            unwritten: between(&self.write_start, &self.write_next),
        })
    }

    /// `None` on a pipe, a socket or a terminal.
    pub fn position(&self) -> Option<u64> {
        let _errno = KeepErrno::new();
        // SAFETY: the stream is open.
        u64::try_from(unsafe { libc::ftello(self.address() as _) }).ok()
    }

    /// Runs `scan`, which reads without saying how much, and says how much. Other threads are
    /// kept out meanwhile, as `scan` itself would do.
    pub fn consumed_by<T>(&self, scan: impl FnOnce() -> T) -> (T, u64) {
        let is_locked = !self.has(CALLER_LOCKS);
        let loan = Loan { stream: self, is_locked, has_offset: Cell::new(false) };
        let mut cleanup = Cleanup::uninit();
        // SAFETY: the stream is open. The C library drops the cleanup, and runs it, also if a
        // cancellation or a `longjmp` leaves this frame.
        unsafe {
            if is_locked {
                flockfile(self.address() as _);
            }
            _pthread_cleanup_push(&mut cleanup, end_loan, (&raw const loan).cast_mut().cast());
            let result = self.measure(&loan, scan);
            _pthread_cleanup_pop(&mut cleanup, 1);
            result
        }
    }

    fn measure<T>(&self, loan: &Loan, scan: impl FnOnce() -> T) -> (T, u64) {
        if let Some(before) = self.position() {
            let result = scan();
            return (result, self.position().map_or(0, |after| after.saturating_sub(before)));
        }
        let unread = || self.buffered().unwrap_or_default().unread as u64;
        let before = unread();
        // A call that empties the buffer and meets the end has fetched at least these.
        let waiting = self.descriptor().filter(|_| before < 256).and_then(names::waiting_bytes);
        // Until the end, the C library adds what it fetches to an offset that it knows.
        let lent = self.offset.compare_exchange(UNKNOWN_OFFSET, 0, Relaxed, Relaxed);
        loan.has_offset.set(lent.is_ok());
        let result = scan();
        let fetched = lent.ok().and_then(|_| u64::try_from(self.offset.load(Relaxed)).ok());
        (result, (before + fetched.or(waiting).unwrap_or(0)).saturating_sub(unread()))
    }
}

/// What [`Stream::consumed_by`] must undo.
struct Loan<'a> {
    stream: &'a Stream,
    is_locked: bool,
    has_offset: Cell<bool>,
}

unsafe extern "C" fn end_loan(loan: *mut c_void) {
    // SAFETY: the loan's frame is still there, and its stream open.
    unsafe {
        let Loan { stream, is_locked, has_offset } = &*loan.cast::<Loan>();
        if has_offset.get() {
            stream.offset.store(UNKNOWN_OFFSET, Relaxed);
        }
        if *is_locked {
            funlockfile(stream.address() as _);
        }
    }
}
