//! Jobs that look as if they had a fault which they have not.

use std::thread::sleep;
use std::time::Duration;

use crate::support::{Mpi, Scratch, wait_until};

/// Runs the job until it has been stuck for long enough to be judged.
fn killed(way: &str, pending: usize) -> Scratch {
    let (scratch, mpi) = (Scratch::new(), Mpi::mpich());
    let launch = mpi.launch(2, mpi.compile("status/lookalikes.c", &[]));
    let mut job = scratch.purlin(["run", "-q", "-o", "run", "--"]).args(launch).args([way]).start();
    job.await_output("ready", 1);
    wait_until("they wait", || scratch.table("run", "pending").len() == pending);
    sleep(Duration::from_millis(900));
    job.kill_all();
    scratch
}

#[test]
fn a_job_that_was_suspended_and_killed_is_no_deadlock() {
    let text = killed("suspend", 2).purlin(["status"]).succeed().stdout;
    assert!(text.contains("Ranks 0-1 may be stuck") && !text.contains("Deadlock"), "{text}");
}

#[test]
fn a_rank_that_spins_for_ever_is_a_hang_and_no_imbalance() {
    let text = killed("spin", 1).purlin(["report"]).succeed().stdout;
    assert!(text.contains("Rank 1 has not reached MPI_Barrier"), "{text}");
    assert!(!text.contains("Balancing"), "{text}");
}
