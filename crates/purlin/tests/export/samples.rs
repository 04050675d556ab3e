//! Runs whose events are known beforehand.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::support::{Mpi, Run, Scratch, source};
use crate::words;

pub const EVERY_CALL: &[&str] = &["--trace", "--no-throttle"];

/// Builds a program that marks its regions by hand.
pub fn marked(scratch: &Scratch, name: &str) -> PathBuf {
    let built = scratch.join(source(name).file_stem().unwrap());
    let flags = words!["-vt:inst", "manual", "-DVTRACE", "-o", built];
    scratch.purlin(words!["vtcc", source(name)]).args(flags).succeed();
    built
}

/// `export/stages.c` with this many calls in each stage.
pub fn stages(scratch: &Scratch, calls: u64) -> Run {
    scratch.measure(EVERY_CALL, words![marked(scratch, "export/stages.c"), calls.to_string()])
}

/// A traced run of a command that kills itself.
pub fn killed(scratch: &Scratch, command: Vec<OsString>) -> Run {
    let directory = scratch.join("killed.purlin");
    let job = scratch.purlin(words!["run", "-q", "-o", directory]).args(EVERY_CALL).args(command);
    let output = job.env("OMP_WAIT_POLICY", "passive").run();
    assert!(!output.status.success(), "{output}");
    Run { directory, output }
}

/// An MPI program on two ranks.
pub fn on_two_ranks(scratch: &Scratch, options: &[&str], name: &str, flags: &[&str]) -> Run {
    let mpi = Mpi::mpich();
    scratch.measure(options, mpi.launch(2, mpi.compile(name, flags)))
}
