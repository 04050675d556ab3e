//! The harness itself: a test that hangs must end, and leave nothing running.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use crate::support::{Mpi, Scratch};

#[test]
fn a_job_over_its_limit_fails_and_loses_its_descendants() {
    let scratch = Scratch::new();
    let script = "setsid sleep 600 & echo $! > pid; echo started; wait";
    let mut job = scratch.job(["sh", "-c", script]).limit(Duration::from_secs(2)).start();
    job.await_output("started", 1);
    assert!(catch_unwind(AssertUnwindSafe(|| job.wait())).is_err());
    let pid = std::fs::read_to_string(scratch.join("pid")).unwrap();
    let command = std::fs::read(format!("/proc/{}/cmdline", pid.trim())).unwrap_or_default();
    assert!(command.is_empty(), "process {pid} survived");
}

#[test]
fn both_mpis_run_a_program_without_purlin() {
    for mpi in Mpi::debian() {
        let output = Scratch::new().job(mpi.launch(2, mpi.compile("ring.c", &[]))).succeed();
        assert_eq!(output.stdout, "ok 20\n", "{output}");
    }
}
