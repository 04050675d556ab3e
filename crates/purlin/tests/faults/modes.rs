//! The ways to measure a program, and its run alone to compare them with.

use std::ffi::OsString;
use std::path::Path;

use crate::support::{Output, PURLIN, Run, Scratch};
use crate::words;

/// The arguments of `purlin`; none for a plain `LD_PRELOAD`.
#[derive(Clone, Copy, Debug)]
pub struct Mode(&'static [&'static str]);

pub const MODES: [Mode; 6] = [
    Mode(&["run"]),
    Mode(&["run", "--trace"]),
    Mode(&["run", "--trace", "--heap", "--io"]),
    Mode(&["run", "--functions", "*"]),
    Mode(&["roofline"]),
    Mode(&[]),
];

impl Mode {
    pub fn has(self, word: &str) -> bool {
        self.0.contains(&word)
    }

    pub fn is_preloaded(self) -> bool {
        self.0.is_empty()
    }

    /// The command that measures `command` into `directory`.
    pub fn command(
        self,
        scratch: &Scratch,
        directory: &Path,
        command: &[OsString],
    ) -> Vec<OsString> {
        let start = if self.is_preloaded() {
            let library = format!("LD_PRELOAD={}", scratch.runtime_library().display());
            words!["env", library, format!("PURLIN_OUTPUT={}", directory.display())]
        } else {
            let arguments = self.0.iter().map(OsString::from).collect();
            [words![PURLIN], arguments, words!["-q", "-o", directory, "--"]].concat()
        };
        [&start, command].concat()
    }
}

#[track_caller]
pub fn assert_unchanged(measured: &Output, alone: &Output) {
    let is_same = measured.status == alone.status && measured.stdout == alone.stdout;
    assert!(is_same, "{measured}\n=== but alone\n{alone}");
}

/// Runs `command` alone, where it must end with `code`, and then in each mode, where it must do
/// the same. All run behind `wrapper`, each in a folder of its own that `prepare` has seen.
#[track_caller]
pub fn in_every_mode(
    wrapper: &[OsString],
    command: &[OsString],
    code: i32,
    prepare: impl Fn(&Scratch),
    check: impl Fn(Mode, &Run, &Scratch),
) {
    let scratch = Scratch::new();
    prepare(&scratch);
    let alone = scratch.job([wrapper, command].concat()).run().expect_code(code);
    for mode in MODES {
        let scratch = Scratch::new();
        prepare(&scratch);
        let directory = scratch.join("run");
        let measuring = mode.command(&scratch, &directory, command);
        let output = scratch.job([wrapper, &measuring].concat()).run();
        assert_unchanged(&output, &alone);
        check(mode, &Run { directory, output }, &scratch);
    }
}
