//! `exec` drops a timer's waiting signal, but keeps a task clock's, which would kill the next image.

use super::current;
use super::signal::BIT;
use super::source::{Kind, Source};
use crate::guest::{KeepErrno, change_signal_mask};

/// Runs `exec` with no sample waiting or to come. Sampling goes on if it fails.
pub fn around_exec<T>(exec: impl FnOnce() -> T) -> T {
    let sampler = current();
    if sampler.is_null() {
        return exec();
    }
    // SAFETY: it is this thread's, and the handler leaves these fields alone.
    let (process, kind, source) =
        unsafe { ((*sampler).process, (*sampler).kind, &(*sampler).source) };
    if !matches!(kind, Kind::TaskClock(_)) || !process.is_this_one() || source.take().is_none() {
        return exec();
    }
    // The handler takes what has piled up behind a mask that the C library did not set.
    change_signal_mask(libc::SIG_SETMASK, change_signal_mask(libc::SIG_UNBLOCK, BIT));
    let result = exec();
    let _errno = KeepErrno::new();
    source.set(Source::start_now(kind).ok());
    result
}
