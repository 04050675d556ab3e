//! Unfinished files, and their removal when a signal ends the command.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::launch::signals;

static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// From now on, a signal that ends the command first removes what is [`Unfinished`]. Call it before
/// any thread is started, and not in a command that starts programs.
pub fn clean_up_on_signals() {
    signals::before_ending(|| {
        let paths = hold();
        for path in paths.iter() {
            // Under another name, a folder gets no more files from the threads that still write.
            let aside = path.with_extension("gone.part");
            let path = fs::rename(path, &aside).map_or(path, |()| &aside);
            _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
        }
        // Those threads must neither finish nor complain.
        std::mem::forget(paths);
    });
}

/// While this lives, such a signal waits.
pub fn hold() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// While this lives, such a signal removes a file or folder.
pub struct Unfinished(PathBuf);

impl Unfinished {
    pub fn new(path: &Path) -> Self {
        hold().push(path.to_owned());
        Self(path.to_owned())
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        hold().retain(|path| *path != self.0);
    }
}
