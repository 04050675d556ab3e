//! Finding the run directory that a command is about.

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs};

use anyhow::{Context, Result};
use purlin_format::directory::MANIFEST;

/// The directory that the user named, or else the newest run in the current folder.
pub fn named_or_newest(named: Option<PathBuf>) -> Result<PathBuf> {
    if let Some(directory) = named {
        return Ok(directory);
    }
    let entries = fs::read_dir(".").context("cannot list the current folder")?;
    let paths = entries.flatten().map(|e| PathBuf::from(e.file_name()));
    let newest = paths.filter_map(|path| Some((start_of(&path)?, path))).max();
    newest.map(|(_, path)| path).context(
        "there is no run in the current folder. Name its directory, or make one with \
         `purlin run -- COMMAND`.",
    )
}

/// When the run in `directory` began; `None` if it is no run.
fn start_of(directory: &Path) -> Option<SystemTime> {
    // Written once, when the directory is claimed.
    fs::metadata(directory.join(MANIFEST)).ok()?.modified().ok()
}

/// `directory` from the current folder, if it is below it.
pub fn shortened(directory: &Path) -> &Path {
    let here = env::current_dir().ok();
    let below = here.and_then(|here| directory.strip_prefix(here).ok());
    let is_plain = |path: &&Path| !matches!(path.as_os_str().as_encoded_bytes(), [] | [b'-', ..]);
    below.filter(is_plain).unwrap_or(directory)
}
