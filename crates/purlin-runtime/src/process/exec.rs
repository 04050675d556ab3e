//! The `exec` family and `posix_spawn`. A child with an environment of its own gets our variables.

use super::calls::{as_region, slots};
use crate::arch::threads::argument;
use crate::arch::{CallFrame, FIRST_LIBC, Position};
use crate::guest::environment::{self, entries_of, value_of};
use crate::guest::imports::Import;
use crate::guest::loader::{self, Scope};
use crate::guest::lock::Once;
use crate::interpose::{Slot, arguments, call, forward, with_state};
use crate::recorder::Process;
use alloc::ffi::CString;
use alloc::vec::Vec;
use core::ffi::CStr;
use core::ptr;
use libc::pid_t;
use purlin_format::options;

const PRELOAD: &str = "LD_PRELOAD";
const SANITIZER: &str = "ASAN_OPTIONS";
/// Without it, a program that was built with AddressSanitizer refuses a preloaded library.
const ALLOWS_PRELOAD: &[u8] = b"verify_asan_link_order=0";
/// This many pointers stay on the stack: what a `vfork` child allocates is lost to its parent.
const FEW: usize = 128;

/// The variables that keep a child in the run, each as `NAME=value`.
struct Ours {
    settings: Vec<CString>,
    /// This library and the variables that load it, if it was preloaded.
    preload: Option<(CString, [CString; 2])>,
}

static OURS: Once<Ours> = Once::new();

/// Takes a copy of our variables, before the program can change them.
pub fn remember_variables() {
    let is_setting = |entry: &&CStr| {
        let is_ours = ["PURLIN_", "VT_", "MPIP="].iter().any(|start| starts_with(entry, start));
        // Without the launcher's own variables, this one would make the child its helper.
        is_ours && value_of(entry, options::LAUNCHER).is_none()
    };
    let entry = |name: &str, value: &[u8]| CString::new([name.as_bytes(), value].join(&b'=')).ok();
    let preload = || {
        let library = loader::with_object_at(loader::own_address(), |own| CString::from(own.name))?;
        contains(&environment::get(PRELOAD)?, b"libpurlin").then_some(())?;
        let entries = [entry(PRELOAD, library.to_bytes())?, entry(SANITIZER, ALLOWS_PRELOAD)?];
        Some((library, entries))
    };
    let settings = environment::entries().filter(is_setting).map(CString::from).collect();
    OURS.set(Ours { settings, preload: preload() });
}

fn starts_with(entry: &CStr, start: &str) -> bool {
    entry.to_bytes().starts_with(start.as_bytes())
}

fn contains(text: &[u8], part: &[u8]) -> bool {
    text.windows(part.len()).any(|window| window == part)
}

/// Lends `work` an array of the pointers, ended by a null pointer.
#[inline(never)]
fn with_array(pointers: impl Iterator<Item = usize>, work: impl FnOnce(usize) -> usize) -> usize {
    let (mut few, mut pointers) = ([0; FEW + 1], pointers.fuse().peekable());
    few[..FEW].iter_mut().zip(&mut pointers).for_each(|(place, pointer)| *place = pointer);
    if pointers.peek().is_none() {
        return work(few.as_ptr() as usize);
    }
    let all: Vec<_> = few[..FEW].iter().copied().chain(pointers).chain([0]).collect();
    work(all.as_ptr() as usize)
}

/// Lends `work` the environment `given`, with our variables if it has been made without them.
/// One that has only lost `LD_PRELOAD` is a user's way of leaving a child out, and stays so.
///
/// # Safety
/// `given` must be null, or an array of C strings that ends with a null pointer.
unsafe fn with_ours(given: usize, work: impl FnOnce(usize) -> usize) -> usize {
    // SAFETY: the caller vouches for it.
    let entries = || unsafe { entries_of(given as _) };
    let value = |name| entries().find_map(|entry| value_of(entry, name));
    let Some(ours) = OURS.get().filter(|_| value(options::OUTPUT).is_none()) else {
        return work(given);
    };
    let preload = ours.preload.as_ref().filter(|(library, _)| {
        // After `chroot` or `setuid`, the loader would complain of a library that it cannot open.
        value(PRELOAD).is_none()
            && value(SANITIZER).is_none_or(|options| contains(options, ALLOWS_PRELOAD))
            && rustix::fs::access(library.as_c_str(), rustix::fs::Access::READ_OK).is_ok()
    });
    let is_missing = |ours: &&CString| {
        let name = ours.to_bytes().split_inclusive(|&byte| byte == b'=').next().unwrap_or_default();
        !entries().any(|entry| entry.to_bytes().starts_with(name))
    };
    let added = ours.settings.iter().chain(preload.iter().flat_map(|(_, entries)| entries));
    let all = entries().chain(added.filter(is_missing).map(CString::as_c_str));
    with_array(all.map(|entry| entry.as_ptr() as usize), work)
}

/// Runs `exec` with `environment`, within a region that only a failure leaves.
///
/// # Safety
/// As for [`with_ours`].
unsafe fn replace(
    slot: &'static Slot,
    environment: usize,
    exec: impl FnOnce(usize) -> usize,
) -> usize {
    if let Some(process) = Process::running().filter(|process| process.is_this_one()) {
        // The last chance to read this image's peak memory and counters.
        crate::thread::update_counters(process);
        crate::sampler::take_stock();
        with_state(|_| process.pulse(u64::MAX));
    }
    let exec = |environment| crate::sampler::around_exec(|| exec(environment));
    // SAFETY: the caller vouches for it.
    as_region(slot, || unsafe { with_ours(environment, exec) }, |_| 0)
}

/// The form with a vector and an environment that the C library's other forms come down to.
fn basic_form(slot: &Slot) -> usize {
    let searches = ptr::eq(slot, &slots::execlp) || ptr::eq(slot, &slots::execvp);
    if searches { slots::execvpe.real() } else { slots::execve.real() }
}

/// A form whose argument number `AT` is the environment.
pub unsafe extern "C" fn with_environment<const AT: u8>(
    frame: CallFrame,
    slot: &'static Slot,
) -> usize {
    let position = Position::new(AT);
    // SAFETY: the program's arguments go to the function that it meant.
    unsafe {
        replace(slot, frame.get(position), |environment| {
            frame.set(position, environment);
            forward(frame, slot.real())
        })
    }
}

/// `execv` and `execvp`.
pub unsafe extern "C" fn from_vector(frame: CallFrame, slot: &'static Slot) -> usize {
    let [file, vector] = arguments(frame);
    // SAFETY: this is what the function that the program meant would do.
    unsafe {
        replace(slot, environment::array() as usize, |environment| {
            call(basic_form(slot), [file, vector, environment])
        })
    }
}

/// `execl`, `execle` and `execlp`.
pub unsafe extern "C" fn from_list(frame: CallFrame, slot: &'static Slot) -> usize {
    // SAFETY: the list ends with a null pointer, which in `execle` the environment follows.
    // The rest is what the function that the program meant would do.
    unsafe {
        let list = || (1..).map(|index| argument(frame, index)).take_while(|&word| word != 0);
        let environment = match ptr::eq(slot, &slots::execle) {
            true => argument(frame, list().count() + 2),
            false => environment::array() as usize,
        };
        with_array(list(), |vector| {
            replace(slot, environment, |environment| {
                call(basic_form(slot), [argument(frame, 0), vector, environment])
            })
        })
    }
}

/// `posix_spawn` and `posix_spawnp`.
pub unsafe extern "C" fn spawn(frame: CallFrame, slot: &'static Slot) -> usize {
    // The first version also runs scripts that lack `#!`.
    let is_old =
        |import: &Import| import.name() == slot.name && import.version() == Some(FIRST_LIBC);
    let old = slot.has_old_caller(frame, is_old);
    let old = old.then(|| Scope::NEXT.find_version(slot.name, FIRST_LIBC)).flatten();
    let [pid, .., given] = arguments::<6>(frame);
    // SAFETY: the program's arguments go to the function that it meant, which on success has
    // stored the child's id if it was asked to.
    unsafe {
        let spawn = |environment| {
            frame.set(Position::new(5), environment);
            forward(frame, old.unwrap_or(slot.real()))
        };
        let child = |error| if error as i32 == 0 && pid != 0 { *(pid as *const pid_t) } else { 0 };
        as_region(slot, || with_ours(given, spawn), child)
    }
}
