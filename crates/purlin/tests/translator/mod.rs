//! The proof that a program cannot tell that it is translated: it prints the same and ends the
//! same as it does alone, and is counted to its end.

/// Makes a test of each `name: "file" flags...`, a program of `tests/programs/translator/`.
macro_rules! cannot_tell {
    ($($name:ident: $file:literal $($flag:literal)*,)*) => {$(
        #[test]
        fn $name() {
            super::check(&super::build($file, &[$($flag),*]));
        }
    )*};
}

mod applications;
mod code;
mod installed;
mod limits;
mod processes;
mod samples;
mod signals;
mod simulated;
mod untranslatable;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use purlin_format::work::PARTIAL;

use crate::support::{Job, Output, PURLIN, Run, Scratch, Table, compile};
use crate::words;

const LIMIT: Duration = Duration::from_secs(60);

fn build(file: &str, flags: &[&str]) -> PathBuf {
    compile(&format!("translator/{file}"), &[&["-pthread"], flags].concat())
}

/// A command's run alone and its run under `purlin roofline -q`, each in an empty folder.
struct Pair {
    native: Output,
    counted: Run,
    /// Where the counted run took place.
    folder: Scratch,
    _records: Scratch,
}

impl Pair {
    fn run(command: Vec<OsString>) -> Self {
        Self::run_with(command, |job| job)
    }

    fn run_with(command: Vec<OsString>, adjust: impl Fn(Job) -> Job) -> Self {
        let native = adjust(Scratch::new().job(&command).limit(LIMIT)).run();
        let (folder, records) = (Scratch::new(), Scratch::new());
        let directory = records.join("run.purlin");
        let purlin = folder.job(words![PURLIN, "roofline", "-q", "-o", directory, "--"]);
        let output = adjust(purlin.args(command).limit(LIMIT)).run();
        Self { native, counted: Run { directory, output }, folder, _records: records }
    }

    #[track_caller]
    fn assert_same_result(&self) {
        let (native, counted) = (&self.native, &self.counted.output);
        let is_same = counted.status == native.status && counted.stdout == native.stdout;
        assert!(is_same, "{counted}\n=== but alone\n{native}");
    }

    /// Returns the table `work`, which must be whole.
    #[track_caller]
    fn assert_unnoticed(&self) -> Table {
        self.assert_same_result();
        assert_eq!(self.counted.output.stderr, self.native.stderr);
        whole_work(&self.counted)
    }

    /// The same for a program that includes `check.h`, whose own counts must agree.
    #[track_caller]
    fn assert_checked(&self) -> Table {
        assert!(self.native.stdout.ends_with("ok\n"), "it fails alone: {}", self.native);
        let work = self.assert_unnoticed();
        assert_eq!(flops(&work, "tick"), self.ticks(), "FLOPs and calls of `tick`");
        assert_eq!(flops(&work, "ran_last"), 1, "FLOPs of `ran_last`");
        work
    }

    /// How often all processes of the counted run called `tick`, by their own count.
    fn ticks(&self) -> u64 {
        u64::from_le_bytes(fs::read(self.folder.join("ticks")).unwrap().try_into().unwrap())
    }
}

#[track_caller]
fn whole_work(run: &Run) -> Table {
    let partial = run.table("warnings").with("kind", PARTIAL);
    assert!(partial.is_empty(), "{partial:?}");
    let work = run.table("work");
    assert!(work.sum("instructions") > 0, "nothing was counted: {}", run.output);
    work
}

fn flops(work: &Table, function: &str) -> u64 {
    work.with("function", function).sum("flops")
}

/// Runs a program that includes `check.h`, and returns its table `work`.
#[track_caller]
fn check(program: &Path) -> Table {
    Pair::run(words![program]).assert_checked()
}
