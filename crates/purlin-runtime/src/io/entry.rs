//! The exported symbols, and where each leads: to the C library, or with `--io` to a handler.

use super::call;
use super::files::Files;
use super::names;
use super::table::{Effect, FUNCTIONS, Function};
use crate::arch::{ArgumentList, CallFrame, Route, SavedArguments};
use crate::guest::KeepErrno;
use crate::guest::loader::with_object_at;
use crate::recorder::Region;
use alloc::vec::Vec;
use core::ffi::{CStr, c_long};
use core::ops::Range;
use core::sync::atomic::Ordering::{Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicUsize};
use purlin_format::records::{Paradigm, Role};
use purlin_format::system;

/// What is known of one exported symbol. Machine code reads the first three words.
#[repr(C)]
pub struct Slot {
    handler: AtomicUsize,
    /// The function that the symbol stands in front of.
    real: AtomicUsize,
    /// Where the symbol jumps.
    target: AtomicPtr<()>,
    /// What the handler calls: `real`, or its form that takes a `va_list`.
    callee: AtomicUsize,
    region: AtomicPtr<Region>,
    pub function: &'static Function,
    /// Names end with a zero byte.
    symbol: &'static str,
    /// The number of fixed arguments, and the name of `callee`.
    variadic: Option<(u8, &'static str)>,
    since: Option<(u32, Substitute)>,
}

/// What does the work of a function that this C library lacks, for a program that finds our symbol.
#[derive(Clone, Copy)]
pub enum Substitute {
    /// The `__isoc99_` function in place of the `__isoc23_` one.
    C99,
    Preadv2,
    Pwritev2,
    CopyFileRange,
    /// Older versions have it in a library that may be loaded later.
    AioReturn,
}

crate::arch::dispatcher!(dispatch, resolve);
crate::arch::variadic_handler!(record_variadic, with_argument_list);

impl Slot {
    pub const fn new(symbol: &'static str, function: &'static Function) -> Self {
        Self {
            handler: AtomicUsize::new(0),
            real: AtomicUsize::new(0),
            target: AtomicPtr::new(dispatch as *mut ()),
            callee: AtomicUsize::new(0),
            region: AtomicPtr::new(core::ptr::null_mut()),
            function,
            symbol,
            variadic: None,
            since: None,
        }
    }

    pub const fn variadic(mut self, fixed: u8, callee: &'static str) -> Self {
        self.variadic = Some((fixed, callee));
        self
    }

    pub const fn since(mut self, minor_version: u32, substitute: Substitute) -> Self {
        self.since = Some((minor_version, substitute));
        self
    }

    #[inline(always)]
    pub fn region(&self) -> &'static Region {
        // SAFETY: `start` stores a region, which lasts for good, before any handler gets the slot.
        unsafe { &*self.region.load(Relaxed) }
    }

    /// Makes the program's call.
    #[inline(always)]
    pub fn forward(&self, frame: CallFrame) -> usize {
        let callee =
            purlin_translate::through(self.callee.load(Relaxed), purlin_translate::Mode::Program);
        // SAFETY: `start` stores the function before any handler gets the slot, and none of the
        // table's takes more than six arguments.
        unsafe { frame.forward(callee, 6) }
    }

    /// Finds this symbol or its `callee`. A search that fails would call the program's `malloc`.
    fn find(&self, name: &str) -> usize {
        match self.since.filter(|&(minor_version, _)| libc_minor_version() < minor_version) {
            None => next(name),
            Some((_, Substitute::C99)) => next(&name.replace("23", "99")),
            Some((_, Substitute::Preadv2)) => vectored::<{ libc::SYS_preadv2 }> as *const () as _,
            Some((_, Substitute::Pwritev2)) => vectored::<{ libc::SYS_pwritev2 }> as *const () as _,
            Some((_, Substitute::CopyFileRange)) => copy_range as *const () as _,
            Some((_, Substitute::AioReturn)) => request_result as *const () as _,
        }
    }
}

fn next(name: &str) -> usize {
    let (_errno, _own) = (KeepErrno::new(), crate::guest::OwnCall::new());
    // SAFETY: all names here end with a zero byte.
    unsafe { libc::dlsym(libc::RTLD_NEXT, name.as_ptr().cast()) as usize }
}

fn libc_minor_version() -> u32 {
    // SAFETY: it gives a constant C string.
    let version = unsafe { CStr::from_ptr(libc::gnu_get_libc_version()) };
    version.to_bytes().split(|&byte| byte == b'.').nth(1).and_then(system::number).unwrap_or(0)
}

type Word = usize;

unsafe extern "C" fn vectored<const CALL: c_long>(
    descriptor: Word,
    vectors: Word,
    count: Word,
    offset: Word,
    flags: Word,
) -> c_long {
    // SAFETY: the program's arguments go to the system call that it meant.
    unsafe { libc::syscall(CALL, descriptor, vectors, count, offset, 0usize, flags) }
}

unsafe extern "C" fn copy_range(a: Word, b: Word, c: Word, d: Word, e: Word, f: Word) -> c_long {
    // SAFETY: the program's arguments go to the system call that it meant.
    unsafe { libc::syscall(libc::SYS_copy_file_range, a, b, c, d, e, f) }
}

unsafe extern "C" fn request_result(request: *const isize) -> isize {
    // SAFETY: the program passes an `aiocb`, whose `__return_value` is this word.
    unsafe { request.add(15).read() }
}

fn slots() -> impl Iterator<Item = &'static Slot> {
    FUNCTIONS.iter().flat_map(|function| function.symbols).copied()
}

/// For a call that comes before this library's constructor.
extern "C" fn resolve(_: CallFrame, slot: &Slot) -> Route {
    Route { target: slot.find(slot.symbol), is_handler: 0 }
}

/// Has each symbol jump straight on. Looking one up later would not be safe in a signal handler.
pub fn pass_through() {
    for slot in slots() {
        let real = slot.find(slot.symbol);
        slot.real.store(real, Relaxed);
        slot.target.store(real as *mut (), Release);
    }
}

/// The C library, and the tools that stand in front of it as we do.
fn implementers() -> Vec<Range<usize>> {
    let witnesses = ["gnu_get_libc_version\0", "open\0", "read\0", "write\0", "fopen\0"];
    let addresses = witnesses.map(next).into_iter().chain([dispatch as *const () as usize]);
    addresses.filter_map(|address| with_object_at(address, |object| object.span())).collect()
}

/// Starts recording I/O, after [`pass_through`].
pub fn start() {
    names::remember_standard_streams();
    Files::current();
    let implementers = implementers();
    // A library of the program's may have a `getline` of its own, with other arguments.
    let is_standard = |address| implementers.iter().any(|span| span.contains(&address));
    for slot in slots().filter(|slot| is_standard(slot.real.load(Relaxed))) {
        let (handler, callee) = match slot.variadic {
            Some((_, callee)) => (record_variadic as *const (), slot.find(callee)),
            None => (record as *const (), slot.real.load(Relaxed)),
        };
        let role = match slot.function.effect {
            Effect::Read(_) | Effect::Write(_) | Effect::Copy { .. } | Effect::Finish => {
                Role::FileData
            }
            _ => Role::FileControl,
        };
        let name = slot.function.name.as_bytes();
        let region = Region::named(name, b"LIBC-I/O", b"", 0, role, Paradigm::Io);
        if let Some(region) = region.filter(|_| is_standard(callee)) {
            slot.callee.store(callee, Relaxed);
            slot.region.store((&raw const *region).cast_mut(), Relaxed);
            slot.handler.store(handler as usize, Release);
            slot.target.store(dispatch as *mut (), Release);
        }
    }
}

extern "C" fn record(frame: CallFrame, slot: &Slot) -> usize {
    call::record(frame, slot)
}

extern "C" fn with_argument_list(frame: CallFrame, slot: &Slot, saved: &SavedArguments) -> usize {
    let fixed = slot.variadic.map_or(0, |(fixed, _)| fixed);
    let mut list = ArgumentList::new(frame, saved, fixed);
    list.pass(frame, fixed);
    call::record(frame, slot)
}
