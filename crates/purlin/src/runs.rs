//! Finding the run directory that a command is about.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};

/// The directory that the user named, or else the newest run in the current folder.
pub fn named_or_newest(named: Option<PathBuf>) -> Result<PathBuf> {
    if let Some(directory) = named {
        return Ok(directory);
    }
    let entries = fs::read_dir(".").context("cannot list the current folder")?;
    let paths = entries.flatten().map(|e| PathBuf::from(e.file_name()));
    let newest = paths
        .filter_map(|path| Some((start_of(&path)?, path)))
        .max();
    newest.map(|(_, path)| path).context(
        "there is no run in the current folder. Name its directory, or make one with \
         `purlin run -- COMMAND`.",
    )
}

/// When the run in `directory` began; `None` if it is no run.
fn start_of(directory: &Path) -> Option<SystemTime> {
    directory.extension().filter(|end| *end == "purlin")?;
    fs::metadata(directory).ok()?.modified().ok()
}
