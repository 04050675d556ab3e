//! Runs the program although nothing can be recorded: a job may have queued for days.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::{env, fmt};

use super::{executable, signals};
use crate::{cache, terminal};

/// An error that costs the measurement, and not the job. Its text ends with the cure.
#[derive(Debug)]
pub struct CannotRecord(pub String);

impl fmt::Display for CannotRecord {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for CannotRecord {}

/// The error of a library that found no place. A `PURLIN_CACHE` that could never work is refused.
pub fn lacking_library(error: anyhow::Error) -> anyhow::Error {
    match env::var_os("PURLIN_CACHE").map(|chosen| cache::check_spelling(Path::new(&chosen))) {
        Some(Err(_)) => error,
        _ => CannotRecord(format!("{error:#}")).into(),
    }
}

/// Replaces `purlin` by the command if `error` is a [`CannotRecord`]. Otherwise gives it back.
pub fn fall_back(error: anyhow::Error, words: &[OsString]) -> anyhow::Error {
    let Some(cause) = error.downcast_ref::<CannotRecord>() else { return error };
    // Rank 0 most likely has the same error. If it has not, its report names the missing ranks.
    if !error.is::<OtherRank>() {
        terminal::warning(format_args!("the program runs unmeasured: {cause}"));
    }
    let mut command = Command::new(&words[0]);
    signals::start_in_our_place(command.args(&words[1..]));
    executable::not_started(&words[0], &command.exec()).into()
}

/// Says that an error is that of a rank other than 0.
#[derive(Debug)]
pub struct OtherRank(pub u32);

impl fmt::Display for OtherRank {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "rank {}", self.0)
    }
}
