//! A test's own folder, and the run directories made in it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use tempfile::TempDir;

use super::{Job, Output, PURLIN, Table};
use crate::words;

/// An empty folder in which jobs run. It is kept if the test fails.
pub struct Scratch {
    folder: TempDir,
    /// Each job's TMPDIR: Open MPI jobs that share one race to create and remove its subfolders.
    temporary: TempDir,
    runs: AtomicUsize,
}

impl Scratch {
    pub fn new() -> Self {
        let folder = || TempDir::with_prefix("purlin-test-").unwrap();
        Self { folder: folder(), temporary: folder(), runs: AtomicUsize::new(0) }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.path().join(name)
    }

    /// The sorted names of what the folder holds.
    pub fn names(&self) -> Vec<String> {
        let entries = self.path().read_dir().unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Any command, to run in this folder.
    pub fn job(&self, words: impl IntoIterator<Item: AsRef<OsStr>>) -> Job {
        let temporary = TempDir::with_prefix_in("", self.temporary.path()).unwrap().keep();
        Job::new(self.path(), words).env("TMPDIR", temporary)
    }

    /// `purlin` with these arguments.
    pub fn purlin(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Job {
        self.job([PURLIN]).args(arguments)
    }

    /// Runs `purlin run -q -o NEW_DIRECTORY OPTIONS -- COMMAND`, which must succeed.
    #[track_caller]
    pub fn measure(&self, options: &[&str], command: impl IntoIterator<Item: AsRef<OsStr>>) -> Run {
        let directory =
            self.join(format!("run{}.purlin", self.runs.fetch_add(1, Ordering::Relaxed)));
        let job = self
            .purlin(words!["run", "-q", "-o", directory])
            .args(options)
            .args(["--"])
            .args(command);
        Run { output: job.succeed(), directory }
    }

    /// A table of the run directory `directory`, which is relative to this folder.
    #[track_caller]
    pub fn table(&self, directory: impl AsRef<Path>, name: &str) -> Table {
        Table::read(&self.join(directory), name)
    }

    /// The library to preload, as `purlin config --preload` names it.
    pub fn runtime_library(&self) -> PathBuf {
        self.purlin(["config", "--preload"]).succeed().stdout.trim_end().into()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.folder.disable_cleanup(true);
            eprintln!("kept {}", self.path().display());
        }
    }
}

/// A measured run that has ended.
pub struct Run {
    pub directory: PathBuf,
    pub output: Output,
}

impl Run {
    #[track_caller]
    pub fn table(&self, name: &str) -> Table {
        Table::read(&self.directory, name)
    }
}
